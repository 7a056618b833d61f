import io

import numpy as np
import pytest

from mnist_net.data.readers.csv import rows as reader
from mnist_net.errors import DataError
from support import csv_rows, csv_text, names_of, write
from support.reading import read_set

PIXELS = [f"pixel{i}" for i in range(784)]
KAGGLE = ["label", *PIXELS]


def label_last(rows):
    return [[*row[1:], row[0]] for row in rows]


def indexed(rows, name=""):
    return [[number - 1 if number else name, *row] for number, row in enumerate(rows)]


def scaled(rows, spell=str):
    return [[row[0], *(spell(round(value / 255, 5)) for value in row[1:])] for row in rows]


def with_comma(value):
    return str(value).replace(".", ",")


def hot(label, classes=10):
    return [int(label == k) for k in range(classes)]


def savetxt(rows):
    text = io.StringIO()
    np.savetxt(text, rows)
    return text.getvalue()


LAYOUTS = {
    "kaggle": lambda r: csv_text([KAGGLE, *r]),
    "no header": csv_text,
    "no header, label last": lambda r: csv_text(label_last(r)),
    "1x1": lambda r: csv_text(
        [["label", *(f"{i // 28 + 1}x{i % 28 + 1}" for i in range(784))], *r]
    ),
    "openml": lambda r: csv_text([[f'"{name}"' for name in [*PIXELS, "class"]], *label_last(r)]),
    "another name for the label": lambda r: csv_text([[*PIXELS, "Ziffer"], *label_last(r)]),
    "columns sorted by name": lambda r: csv_text(
        zip(*sorted(zip(KAGGLE, *r, strict=True)), strict=True)
    ),
    "label and notes among the pixels": lambda r: csv_text(
        [[*row[1:9], row[0], "note", *row[9:]] for row in [KAGGLE, *r]]
    ),
    "pandas index": lambda r: csv_text(indexed([KAGGLE, *r])),
    "pandas twice": lambda r: csv_text(indexed(indexed([KAGGLE, *r], "Unnamed: 0"))),
    "pandas numbered columns": lambda r: csv_text([range(785), *r]),
    "pandas numbered columns and index": lambda r: csv_text(indexed([range(785), *label_last(r)])),
    "pandas index, no header": lambda r: csv_text(indexed([KAGGLE, *r])[1:]),
    "spreadsheet": lambda r: (
        "\ufeff"
        + csv_text(
            [["My digits, 2027", *[""] * 784], [], ["Label", *PIXELS], *r, [""] * 785], ";", "\r\n"
        )
    ),
    "BOM, no header": lambda r: "\ufeff" + csv_text(r),
    "title, no header": lambda r: "Digits\n\n" + csv_text(r),
    "title with a year first": lambda r: "2027\n" + csv_text([KAGGLE, *r]),
    "sep line": lambda r: "sep=;\n" + csv_text([KAGGLE, *r], ";"),
    "empty rows": lambda r: csv_text(r, ending="\n\n"),
    "old Mac": lambda r: csv_text(r, ending="\r"),
    "tabs": lambda r: csv_text([KAGGLE, *r], "\t"),
    "spaces after commas": lambda r: csv_text([KAGGLE, *r], ", "),
    "trailing separator": lambda r: csv_text(label_last(r), ending=",\n"),
    "all quoted": lambda r: csv_text([[f'"{cell}"' for cell in row] for row in r]),
    "floats": lambda r: csv_text([[float(cell) for cell in row] for row in r]),
    "0 to 1": lambda r: csv_text(scaled(r)),
    "decimal commas": lambda r: csv_text([KAGGLE, *scaled(r, with_comma)], ";"),
    "quoted decimal commas": lambda r: csv_text(scaled(r, lambda v: f'"{with_comma(v)}"')),
    "numpy.savetxt": savetxt,
    "-1 to 1": lambda r: csv_text([[t, *(round(v / 127.5 - 1, 4) for v in x)] for t, *x in r]),
    "padded": lambda r: csv_text([[f"{cell:4}" for cell in row] for row in r]),
    "aligned by spaces": lambda r: csv_text([[f"{cell:4}" for cell in row] for row in r], ""),
    "leading zeros": lambda r: csv_text([[f"{cell:04}" for cell in row] for row in r]),
    "some trailing separators": lambda r: csv_text([[*x, *[""] * (x[0] % 3)] for x in r]),
    "no final newline": lambda r: csv_text(r).strip(),
    "an id last": lambda r: csv_text([[*KAGGLE, "id"], *([*x, n] for n, x in enumerate(r))]),
    "one-hot last": lambda r: csv_text([[*x, *hot(t)] for t, *x in r], " ", " \n"),
    "one-hot first": lambda r: csv_text([[*hot(t), *x] for t, *x in r]),
    "one-hot, then the digit": lambda r: csv_text([[*x, *hot(t), t] for t, *x in r]),
    "the digit, then one-hot": lambda r: csv_text([[*x, t, *hot(t)] for t, *x in r]),
    "the digit first, one-hot last": lambda r: csv_text([[t, *x, *hot(t)] for t, *x in r]),
    "one-hot, all named alike": lambda r: csv_text(
        [[f"V{i}" for i in range(794)], *([*x, *hot(t)] for t, *x in r)]
    ),
    "one-hot named like the pixels, and a label": lambda r: csv_text(
        [[*range(794), "label"], *([*x, *hot(t), t] for t, *x in r)]
    ),
    "pandas dummies": lambda r: csv_text(
        [
            [*PIXELS, *(f"label_{k}" for k in reversed(range(10)))],
            *([*x, *map(bool, hot(9 - t))] for t, *x in r),
        ]
    ),
}


@pytest.fixture
def data(few, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_CELLS", 785 * 16)  # so that 40 rows span several blocks
    return few.train.take(slice(40))


@pytest.fixture
def rows(data):
    return csv_rows(data.images, data.labels.tolist())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["digits.csv", "digits.csv.gz"])
def test_every_layout_gives_the_same_arrays(data, rows, layout, name):
    read = read_set(write(name, LAYOUTS[layout](rows)))
    assert np.array_equal(read.images, data.images)
    assert names_of(read) == names_of(data)


@pytest.mark.parametrize("header", [[], [PIXELS], [range(784)]])
@pytest.mark.parametrize("count", [1, 40])
def test_unlabelled(data, rows, header, count):
    read = read_set(write("test.csv", csv_text(header + [row[1:] for row in rows[:count]])))
    assert np.array_equal(read.images, data.images[:count])
    assert read.classes == ()


@pytest.mark.parametrize("arrange", [list, label_last])
def test_the_label_is_found_when_sorted_by_class_or_among_noisy_corners(arrange):
    rng = np.random.default_rng(0)
    labels = np.arange(1500) // 700
    for images in (
        np.pad(rng.integers(256, size=(1500, 2, 2)), [(0, 0), (1, 1), (1, 1)]),
        rng.integers(256, size=(1500, 4, 4)),
    ):
        read = read_set(write("set.csv", csv_text(arrange(csv_rows(images, labels)))))
        assert np.array_equal(read.images, images)
        assert np.array_equal(read.labels, labels)


def test_an_ambiguous_label_column_is_refused():
    noise = np.random.default_rng(0).integers(10, size=(300, 17))
    with pytest.raises(DataError, match="first or the last column"):
        read_set(write("set.csv", csv_text(noise)))


def test_a_header_can_give_the_image_shape():
    header = ["label", *(f"{r}x{c}" for r in (1, 2) for c in (1, 2, 3))]
    read = read_set(write("set.csv", csv_text([header, [1, 10, 20, 30, 40, 50, 60]])))
    assert read.images.tolist() == [[[10, 20, 30], [40, 50, 60]]]


def test_a_run_of_faint_rows_is_not_taken_for_the_0_to_1_scale(data, rows):
    faint = [[7, 1, *[0] * 783]] * 20
    read = read_set(write("set.csv", csv_text([KAGGLE, *faint, *rows])))
    assert read.images[:20].max() == 1
    assert np.array_equal(read.images[20:], data.images)


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        (9, -1, "line 25 has the pixel value -1"),
        (9, 256, "line 25 has the pixel value 256"),
        (9, "nan", "line 25 has the pixel value nan"),
        (9, "1e99", "line 25 has the pixel value inf"),
        (9, 1000, "line 25 has the pixel value 1000"),
        (9, "1 2", "line 25, column 10 holds '1 2'"),
        (9, "", "line 25, column 10 is empty"),
        (9, "n/a", "line 25, column 10 holds 'n/a'"),
        (9, "1,2", "line 25 has 786 cells"),
        (9, None, "line 25 has 784 cells"),
        (9, '"1', "line 25 has 10 cells"),
        (0, "", "line 25 has no label"),
        *((0, mark, "line 25 has no label") for mark in ("NaN", "?", "null", "None", "n/a", "-")),
    ],
)
@pytest.mark.parametrize("spell", [list, scaled])
def test_a_fault_is_named_by_line(rows, column, cell, cause, spell):
    rows = spell(rows)
    rows[22][column : column + 1] = [] if cell is None else [cell]
    with pytest.raises(DataError, match=f"set.csv: {cause}"):
        read_set(write("set.csv", csv_text([KAGGLE, [], *rows])))


def test_a_short_first_row_is_not_skipped_as_a_title(rows):
    with pytest.raises(DataError, match="line 1 has 300 cells"):
        read_set(write("set.csv", csv_text([["five", *rows[0][1:300]], *rows])))


def test_one_large_value_does_not_rescale_a_0_to_1_file(rows):
    rows = scaled(rows)
    rows[30][400] = 17
    with pytest.raises(DataError, match="line 31 peaks at 17"):
        read_set(write("set.csv", csv_text(rows)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"0,", "no rows|no pixel"),
        (lambda: csv_text([KAGGLE]), "no rows"),
        (lambda: csv_text([KAGGLE]).encode("utf-16"), "CSV UTF-8"),
        (lambda: b"0," * 5_000_000, "past the limit"),
        (lambda: b"\n" * 5_000_000, "empty rows|past the limit"),
        (lambda: b"label,a1,a2\n" + b"1,2,3\n" * 30_000_000, "past the limit"),
    ],
)
def test_other_refusals(content, cause):
    with pytest.raises(DataError, match=cause):
        read_set(write("set.csv.gz", content()))


@pytest.mark.parametrize("side", [(16, 16), (20, 30)])
@pytest.mark.parametrize("first", [False, True])
def test_one_hot_labels_beside_binary_pixels_sorted_by_class(side, first):
    rng, labels = np.random.default_rng(0), np.arange(1200) // 120
    images = np.pad(rng.integers(2, size=(1200, side[0] - 2, side[1])), [(0, 0), (1, 1), (0, 0)])
    blocks = [images.reshape(1200, -1), np.eye(10, dtype=int)[labels]]
    read = read_set(write("set.data", csv_text(np.hstack(blocks[::-1] if first else blocks), " ")))
    assert np.array_equal(read.images.reshape(1200, -1), 255 * blocks[0])
    assert np.array_equal(read.labels, labels)


def test_a_label_of_1_beside_blank_pixels_is_not_a_one_hot_block(data):
    assert (
        names_of(read_set(write("ones.csv", csv_text(csv_rows(data.images, [1] * 40)))))
        == ["1"] * 40
    )


def test_a_faulty_one_hot_row_is_named(rows):
    rows = [[*x, *hot(t)] for t, *x in rows]
    rows[35][-10:] = [0] * 10
    with pytest.raises(DataError, match=r"line 36 does not have a single 1"):
        read_set(write("set.csv", csv_text(rows)))


@pytest.mark.parametrize("labels", [["?", "!", "-", "+"], ["na", "ki", "none"], ["1", "-", "+"]])
def test_symbols_and_syllables_are_classes(data, labels):
    text = csv_text([KAGGLE, *csv_rows(data.images, (labels * 20)[:40])])
    assert set(read_set(write("set.csv", text)).classes) == set(labels)


@pytest.mark.parametrize("mark", ["", "?"])
def test_an_empty_label_column_is_no_labels(data, mark):
    read = read_set(write("set.csv", csv_text([KAGGLE, *csv_rows(data.images, [mark] * 40)])))
    assert np.array_equal(read.images, data.images)
    assert read.classes == ()


@pytest.mark.parametrize(("name", "kept"), [("id", True), ("ImageId", True), ("", False)])
def test_ids_are_kept_but_not_a_pandas_index(data, name, kept):
    ids = tuple(f"{n:03}" for n in range(40))
    read = read_set(write("set.csv", csv_text([[name, *PIXELS], *csv_rows(data.images, ids)])))
    assert read.ids == (ids if kept else None)
    assert read.take(slice(2, 4)).ids == (ids[2:4] if kept else None)


@pytest.mark.parametrize(("columns", "top"), [(6, 50), (4, 7), (100, 50), (200, 250), (9, 3000)])
def test_measurements_are_not_pixels(columns, top):
    rng = np.random.default_rng(0)
    values = rng.uniform(0.1, top, (200, columns)).round(3)
    values[:, 0] /= top
    rows = [["label", *(f"f{n}" for n in range(columns))], *csv_rows(values, np.arange(200) % 2)]
    with pytest.raises(DataError, match="estimator"):
        read_set(write("set.csv", csv_text(rows)))


def test_resized_images_with_fractions_are_pixels(data):
    halved = data.images.reshape(40, 14, 2, 14, 2).mean(axis=(2, 4))
    read = read_set(write("set.csv", csv_text(csv_rows(halved, data.labels))))
    assert np.array_equal(read.images, np.rint(halved))
