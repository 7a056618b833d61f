import gzip
import lzma
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from mnist_net import Splits, load_data
from mnist_net.errors import DataError
from support import QUICK, idx_bytes, idx_header, names_of, run, run_json, write
from support.reading import read_set, same_set

NAMINGS = [
    "{part}-{role}-idx{n}-ubyte.gz",
    "{part}-{role}.idx{n}-ubyte",
    "{part}-{role}-idx{n}-ubyte/{part}-{role}.idx{n}-ubyte",
    "MNIST/raw/{part}-{role}-idx{n}-ubyte",
    "{part}_{role}.IDX",
    "{part}/{role}.idx",
    "{role}-{part}.idx{n}.gz",
]


@pytest.fixture
def sets(few):
    return {"train": few.train.take(slice(60)), "t10k": few.test.take(slice(20))}


def write_idx(sets, naming=NAMINGS[0], packed=None, images=lambda a: a, labels=np.uint8):
    for part, data in sets.items():
        for role, n, array in [
            ("images", 3, images(data.images)),
            ("labels", 1, labels(data.labels)),
        ]:
            write(Path("set", naming.format(part=part, role=role, n=n)), idx_bytes(array), packed)


def assert_same(data, sets):
    for read, written in zip((data.train, data.test), sets.values(), strict=True):
        assert read.images.dtype == np.uint8
        assert np.array_equal(read.images, written.images)
        assert names_of(read) == names_of(written)


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("packed", [False, True])
def test_any_usual_naming_is_read_by_content(sets, naming, packed):
    write_idx(sets, naming, packed)
    assert_same(load_data("set"), sets)


def test_packed_and_unpacked_side_by_side(sets):
    write_idx(sets, NAMINGS[3])
    write_idx(sets, NAMINGS[3] + ".gz")
    assert_same(load_data("set"), sets)


def test_files_named_one_by_one(sets):
    write_idx(sets, NAMINGS[1])
    train = Path("set/train-images.idx3-ubyte")
    train.write_bytes(lzma.compress(train.read_bytes()))
    assert_same(load_data(train, "set/t10k-images.idx3-ubyte"), sets)


@pytest.mark.parametrize("convert", [np.int16, np.int32, np.float32, lambda a: a / 255])
def test_other_number_types(sets, convert):
    write_idx(sets, images=convert)
    assert_same(load_data("set"), sets)


def test_qmnist_labels(sets):
    def eight_columns(labels):
        return np.column_stack([labels, np.full((len(labels), 7), 4)]).astype(np.int32)

    write_idx(sets, "qmnist-{part}-{role}-idx{n}-int.gz", labels=eight_columns)
    assert_same(load_data("set"), sets)


def test_emnist_is_turned_upright(sets):
    write_idx(sets, "emnist-digits-" + NAMINGS[0], images=lambda a: a.swapaxes(1, 2))
    assert_same(load_data("set"), sets)
    assert "upright" in run("train", "--data", "set", *QUICK).stderr
    write_idx(sets, "emnist-letters-" + NAMINGS[0])
    with pytest.raises(DataError, match="several data sets"):
        load_data("set")


def test_other_data_under_mnist_names_is_not_mnist(sets):
    write_idx(sets)
    before = sorted(Path("set").iterdir())
    assert "mnist:" not in run("train", "--data", "set", *QUICK).output.lower()
    assert run_json("eval", "--data", "set")["count"] == 20
    assert sorted(Path("set").iterdir()) == before


@pytest.mark.parametrize(
    "missing", ["train-images", "train-labels", "t10k-images", "t10k-labels", "train"]
)
def test_a_missing_file_is_an_error(sets, missing):
    write_idx(sets)
    for path in Path("set").glob(f"{missing}*"):
        path.unlink()
    with pytest.raises(DataError, match=r"no (images file|labels|training images)"):
        load_data("set")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (idx_header("u1", (59, 28, 28)), "59 images but 60 labels in .*labels"),
        (idx_header("u1", (60, 250, 250)), "promises 60 x 250 x 250"),
        (idx_header("u1", (60, 2, 2)) + bytes(241), "more data follows"),
        (idx_header("u1", (2**32 - 1, 28, 28)), "past the limit"),
        (idx_header("u1", (60, 2**31, 2**31)), "past the limit"),
        (idx_header("u1", (60, 0, 28)), "no images"),
        (gzip.compress(idx_header("u1", (60, 2, 2)) + bytes(240))[:-9], "cut short"),
        (b"<html>", "a web page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("packed", [False, True])
def test_bad_idx_is_named_without_allocating(sets, content, cause, packed):
    write_idx(sets)
    write("set/train-images-idx3-ubyte.gz", content, packed and not content.startswith(b"\x1f"))
    tracemalloc.start()
    with pytest.raises(DataError, match=f"train-images.*{cause}"):
        load_data("set")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        (lambda a: a, lambda t: t),
        (lambda a: a.reshape(len(a), -1) / 255, lambda t: t.astype(float)),
        (lambda a: a[..., None].astype(np.float32), lambda t: np.eye(10)[t]),
        (lambda a: a[:, None].astype(int), lambda t: t[:, None]),
        (lambda a: np.stack([a] * 3, axis=-1), lambda t: t.astype(str)),
        (lambda a: a / 127.5 - 1, lambda t: t),
        (np.asfortranarray, lambda t: t.astype("S2")),
    ],
)
def test_npz(sets, images, labels):
    train, test = sets.values()
    np.savez_compressed(
        "set.npz", x_train=images(train.images), y_train=labels(train.labels),
        X_test=images(test.images), y_test=labels(test.labels),
    )  # fmt: skip
    assert_same(load_data("set.npz"), sets)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"a": [1], "b": [2]}, "found a, b"),
        ({"x": np.ones((3, 4)), "y": [0, 1]}, "3 images but 2 labels"),
        ({"x": np.full((2, 4), -0.5), "y": [0, 1]}, "image 1 has the pixel value -0.5"),
        ({"x": np.full((2, 4), np.nan), "y": [0, 1]}, "pixel value nan"),
        ({"x": np.ones((2, 4)), "y": [0, np.nan]}, "image 2 has no label"),
        ({"x": np.ones((3, 4)), "y": ["a", "None", "b"]}, "image 2 has no label"),
        ({"x": np.ones((2, 4)), "y": [[0, 1], [0, 0]]}, "image 2 are not a single 1"),
        ({"x": np.ones((2, 4)), "y": np.array([0, {}])}, "pickled"),
        ({"x": np.ones((2, 4)), "y": [1, 1]}, "at least two classes"),
        ({"x": np.ones((5001, 4)), "y": np.arange(5001)}, "limit of 5,000 classes"),
        ({"x": np.zeros((2_000_001, 1), np.uint8)}, "limit of 2,000,000"),
    ],
)
def test_bad_npz(arrays, cause):
    np.savez_compressed("set.npz", **arrays)
    with pytest.raises(DataError, match=f"set.npz.*{cause}"):
        load_data("set.npz")


@pytest.mark.parametrize("axis", [1, 3])
def test_colour_images_at_the_size_limit(axis):
    grey = np.random.default_rng(0).integers(256, size=(4, 256, 256), dtype=np.uint8)
    np.savez("set.npz", x=np.stack([grey] * 3, axis), y=[0, 1, 0, 1])
    assert np.array_equal(read_set("set.npz").images, grey)


def test_a_held_out_share_needs_no_second_copy(mnist):
    np.savez("set.npz", x=mnist.train.images[:30_000], y=mnist.train.labels[:30_000])
    tracemalloc.start()
    data = load_data("set.npz")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.4 * 30_000 * 784
    copied = Splits.of(mnist.train.take(slice(30_000)))
    assert same_set(data.train, copied.train)
    assert same_set(data.test, copied.test)
