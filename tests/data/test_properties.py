"""Whatever is done to a file, reading it gives a usable result or a DataError."""

import io
import json
import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mnist_net
from mnist_net.errors import DataError
from support import csv_rows, csv_text, idx_bytes, names_of, write
from support.models import FORMAT_1, altered
from support.reading import read_set

EXAMPLES = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
IMAGES = np.random.default_rng(0).integers(256, size=(12, 4, 4), dtype=np.uint8)
LABELS = np.arange(12, dtype=np.uint8) % 3
PIECES = [b"", b",", b";", b"\n", b'"', b"-", b".", b"e9", b"\0", b"\xff" * 4, b"nan", b"(", b" "]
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
with np.load(FORMAT_1) as fixture:
    FIELDS = list(json.loads(str(fixture["meta"])))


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


SAMPLES = {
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
    write(name, edited(SAMPLES[name], edits), packed and name != "set.npz")
    with suppress(DataError):
        data = mnist_net.load_data(name.replace("labels", "images")).train
        assert data.images.dtype == np.uint8
        assert data.images.ndim == 3
        assert len(data.images) == len(names_of(data))


@EXAMPLES
@given(edits=EDITS)
def test_a_damaged_model_is_refused_or_unchanged(edits):
    with suppress(DataError):
        model = mnist_net.load(write("model.npz", edited(FORMAT_1.read_bytes(), edits)))
        assert np.array_equal(model.net.params["W1"], mnist_net.load(FORMAT_1).net.params["W1"])


@EXAMPLES
@given(
    field=st.sampled_from(FIELDS),
    value=JSON,
)
def test_any_meta_is_refused_or_usable(few, field, value):
    with suppress(DataError):
        model = mnist_net.load(write("model.npz", altered({field: value})))
        data = model.unseen_part(few.test.take(slice(5))).data
        assert mnist_net.evaluate(model, data).count > 0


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
