"""Whatever is done to a file, reading it gives a usable result or a DataError."""

import csv
import io
import json
import os
import zipfile
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mnist_net
from mnist_net.errors import DataError
from support import csv_rows, csv_text, idx_bytes, names_of, write
from support.models import FORMAT_1, FORMAT_2, altered
from support.reading import png, read_set

EXAMPLES = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
IMAGES = np.random.default_rng(0).integers(256, size=(12, 4, 4), dtype=np.uint8)
LABELS = np.arange(12, dtype=np.uint8) % 3
PIECES = [b"", b",", b";", b"\n", b'"', b"-", b".", b"e9", b"\0", b"\xff" * 4, b"nan", b"(", b" "]
PIECES += [b"\t", b"\r", b"1", b"0", b"256", b"|", "\u00a0".encode()]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 400) | st.integers(-400, -1),
        st.integers(0, 4) | st.just(10**6),
        st.sampled_from(PIECES) | st.binary(max_size=4),
    ),
    min_size=1,
    max_size=4,
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=10)
        | st.dictionaries(st.sampled_from(["seed", "cutoffs", "box", "background", "epoch"]), inner)
    ),
    max_leaves=10,
)
with np.load(FORMAT_2) as fixture:
    META = json.loads(str(fixture["meta"]))
# Each field of meta, and each field of the objects in it.
FIELDS = [(key,) for key in META]
FIELDS += [(key, inner) for key in ("preparation", "levels", "split") for inner in META[key]]


def edited(content, edits):
    content = bytearray(content)
    for at, length, piece in edits:
        at %= len(content) + 1
        content[at : at + length] = piece
    return bytes(content)


def npz_bytes():
    buffer = io.BytesIO()
    np.savez(buffer, x=IMAGES, y=LABELS)
    return buffer.getvalue()


def parquet_bytes(columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns | {"label": LABELS}), buffer, compression="none")
    return buffer.getvalue()


def zip_bytes(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("set.csv"), content)
    return buffer.getvalue()


FLAT = IMAGES.reshape(12, 16)
SAMPLES = {
    "one-hot.csv": csv_text(np.hstack([FLAT, np.eye(3, dtype=int)[LABELS]]), " ").encode(),
    "set.zip": zip_bytes(csv_text(csv_rows(IMAGES, LABELS))),
    "columns.parquet": parquet_bytes({f"p{i}": FLAT[:, i] for i in range(4)}),
    "lists.parquet": parquet_bytes({"image": IMAGES.tolist()}),
    "pictures.parquet": parquet_bytes({"image": [{"bytes": png(image)} for image in IMAGES]}),
    "list.csv": csv_text([["file", "label"], *((f"{n}.png", n % 3) for n in range(12))]).encode(),
    "names.csv": csv_text([["id", "label"], *enumerate(LABELS)]).encode(),
    "set-images.idx": idx_bytes(IMAGES),
    "set-labels.idx": idx_bytes(LABELS),
    "plain.csv": csv_text(csv_rows(IMAGES, LABELS)).encode(),
    "header.csv": csv_text(
        [["label", *(f"p{i}" for i in range(16))], *csv_rows(IMAGES / 255, LABELS)], ";"
    ).encode(),
    "set.npz": npz_bytes(),
}


@pytest.mark.parametrize("name", SAMPLES)
@EXAMPLES
@given(edits=EDITS, packed=st.booleans())
def test_damaged_data(name, edits, packed):
    for other in ("set-images.idx", "set-labels.idx"):
        write(other, SAMPLES[other])
    for number, image in enumerate(IMAGES if name == "list.csv" else ()):
        write(f"{number}.png", png(image))
    write(name, edited(SAMPLES[name], edits), packed and name.endswith((".csv", ".idx")))
    labels = name if name in ("names.csv", "set-labels.idx") else None
    with suppress(DataError):
        data = mnist_net.load_data("set-images.idx" if labels else name, labels=labels).train
        assert data.images.dtype == np.uint8
        assert data.images.ndim == 3
        assert len(data.images) == len(names_of(data))


@EXAMPLES
@given(edits=EDITS)
def test_a_damaged_model_is_refused_or_unchanged(edits):
    with suppress(DataError):
        model = mnist_net.load(write("model.npz", edited(FORMAT_1.read_bytes(), edits)))
        assert np.array_equal(model.net.params["W1"], mnist_net.load(FORMAT_1).net.params["W1"])


@pytest.mark.parametrize("start", [FORMAT_1, FORMAT_2])
@EXAMPLES
@given(field=st.sampled_from(FIELDS), value=JSON)
def test_any_meta_is_refused_or_usable(few, start, field, value):
    key, *inner = field
    change = {key: META[key] | {inner[0]: value} if inner else value}
    try:
        model = mnist_net.load(write("model.npz", altered(change, start)))
    except DataError:
        return
    images = few.train.images[:20].reshape(20, *model.preparation.shape)
    data = mnist_net.Dataset(images, few.train.labels[:20], model.classes, name=model.dataset)
    assert mnist_net.evaluate(model, model.unseen_part(data).data).count > 0
    again = mnist_net.load(mnist_net.save(model, "again.npz"))
    assert again.predict(images).tolist() == model.predict(images).tolist()


@EXAMPLES
@given(
    images=arrays(np.uint8, st.tuples(st.integers(1, 6), st.just(3), st.just(3))),
    label=st.text(st.characters(categories=["L"]), min_size=4, max_size=6),
    separator=st.sampled_from(",;\t"),
    divisor=st.sampled_from([1, 255]),
)
def test_a_csv_round_trip(images, label, separator, divisor):
    images[0, 0, 0] = 200
    rows = [
        ["label", *(f"pixel{i}" for i in range(9))],
        *csv_rows(images / divisor, ["a" + label] * len(images)),
    ]
    assert np.array_equal(read_set(write("set.csv", csv_text(rows, separator))).images, images)


@EXAMPLES
@given(cells=st.lists(st.text('0125 ."-e', max_size=4), min_size=4, max_size=4))
def test_a_cell_is_the_number_that_python_reads_or_is_refused(cells):
    text = csv_text([["label", "p1", "p2", "p3", "p4"], [0, 200, 3, 2, 1], [1, *cells]])
    with suppress(DataError):
        read = read_set(write("set.csv", text)).images[1].ravel()
        [row] = csv.reader([",".join(cells)], skipinitialspace=True)
        assert read.tolist() == [round(float(cell)) for cell in row]
