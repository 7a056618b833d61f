"""Images and labels are found separately, then paired."""

import bz2
import gzip
import io
import json
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import savemat

from mnist_net import load_data
from mnist_net.errors import DataError
from support import QUICK, csv_rows, csv_text, idx_bytes, names_of, run, run_json, write
from support.reading import png, read_set, same_set, write_csv


@pytest.fixture
def sets(few):
    return {"train": few.train.take(slice(60)), "test": few.test.take(slice(20))}


@pytest.fixture
def data(sets):
    return sets["train"]


def save(name, array):
    path = write(name, b"")
    if path.suffix in (".npy", ".npz"):
        (np.save if path.suffix == ".npy" else np.savez)(path, array)
    elif "idx" in name:
        write(path, idx_bytes(array.astype(np.uint8)))
    else:
        write(path, csv_text(array.reshape(len(array), -1), " "))


PAIRS = [
    ("digits_{}_data.npy", "digits_{}_labels.npy"),
    ("kmnist-{}-imgs.npz", "kmnist-{}-labels.npz"),
    ("X_set_{}-idx3-ubyte.gz", "y_set_{}-idx1-ubyte.gz"),
    ("ARDIS_{}_2828.csv", "ARDIS_{}_labels.csv"),
    ("{}X.npy", "{}Y.npy"),
    ("X_{}.txt", "y_{}.txt"),
    ("{}/images.npy", "{}/labels.csv"),
    ("csv{}Images 60k x 784.csv", "csv{}Label 60k x 1.csv"),
]


@pytest.mark.parametrize(("images", "labels"), PAIRS)
@pytest.mark.parametrize("one_hot", [False, True])
def test_a_pair_is_read_from_its_folder_or_its_images(sets, images, labels, one_hot):
    for part, data in sets.items():
        part = part.title() if images.startswith("csv") else part
        save(f"set/{images.format(part)}", data.images)
        save(f"set/{labels.format(part)}", np.eye(10)[data.labels] if one_hot else data.labels)
    write(
        "set/notes/classmap.csv" if "/" in images else "set/classmap.csv", "index,char\n0,a\n1,b\n"
    )
    write("set/README.txt", "Digits")
    for path in ("set", f"set/{images.format('Train' if images.startswith('csv') else 'train')}"):
        read = load_data(path)
        assert same_set(read.train, sets["train"])
        assert same_set(read.test, sets["test"])


def test_one_training_file_of_two_sets_brings_its_own_test_files(sets):
    for name, shift in (("digits", 0), ("letters", 1)):
        for part, data in sets.items():
            save(f"emnist-{name}-{part}-images-idx3-ubyte.gz", data.images.swapaxes(1, 2))
            save(f"emnist-{name}-{part}-labels-idx1-ubyte.gz", data.labels + shift)
    path = "emnist-digits-train-images-idx3-ubyte.gz"
    assert same_set(load_data(path).test, sets["test"])
    trained = run_json("train", "--data", path, *QUICK)
    assert run_json("eval", "--data", path)["count"] == trained["test_size"] == 20
    assert len(run_json("predict", path)) == 60


LABEL_FILES = {
    "a column": lambda t: csv_text(zip(t)),
    "a row": lambda t: csv_text([t]),
    "a header": lambda t: csv_text(zip(["Ziffer", *t])),
    "a title": lambda t: csv_text(zip(["My labels", "2027", "label", *t])),
    "pandas": lambda t: csv_text([["", 0], *enumerate(t)]),
    "pandas, no index": lambda t: csv_text(zip([0, *t])),
    "numbered": lambda t: csv_text(enumerate(t)),
    "a spreadsheet": lambda t: csv_text([["My labels", ""], ["Id", "Label"], *enumerate(t)], ";"),
    "one-hot with names": lambda t: csv_text([[f"y{k}" for k in range(10)], *np.eye(10)[t]]),
}


@pytest.mark.parametrize("form", LABEL_FILES)
def test_labels_settle_what_names_do_not(data, form):
    np.save("scans.npy", data.images)
    write("answers.txt", LABEL_FILES[form](data.labels))
    assert same_set(read_set("scans.npy", "answers.txt"), data)


def test_the_labels_option(data):
    np.save("scans.npy", data.images)
    words = [f"the digit {t}" for t in data.labels]
    write("answers.txt", csv_text(zip(words)))
    assert "--labels" in run("train", "--data", "scans.npy", status=1).stderr
    options = "--data", "scans.npy", "--labels", "answers.txt"
    run("train", *options, *QUICK, "--epochs", 60)
    assert set(run_json("eval", *options)["classes"]) == set(words)
    write("answers.txt", csv_text(zip(words[1:])))
    assert "60 images but 59 labels in answers.txt" in run("eval", *options, status=1).stderr


def test_a_first_label_of_y_is_not_a_header(data):
    np.save("x.npy", data.images)
    write("y.csv", "y\nn\n" * 30)
    assert names_of(read_set("x.npy")) == ["y", "n"] * 30


def test_ids_pair_the_rows(data):
    header = ["id", *(f"pixel{i}" for i in range(784))]
    write("x.csv", csv_text([header, *csv_rows(data.images, range(60))]))
    write("y.csv", csv_text([["id", "label"], *reversed(list(enumerate(data.labels)))]))
    assert same_set(read_set("x.csv"), data)


def test_a_tables_own_labels_win_over_a_list_of_class_names(data):
    write("labels.csv", "zero\none\n")
    assert same_set(read_set(write_csv("data.csv", data)), data)


def test_images_that_are_not_square_keep_every_column(data):
    save("images.csv", data.images[:, 4:24])
    save("labels.csv", data.labels)
    assert read_set("images.csv").images.shape == (60, 1, 560)


def test_two_labels_files_are_not_guessed_between(data):
    save("a_b_images.npy", data.images)
    save("a_labels.npy", data.labels)
    save("b_labels.npy", data.labels)
    with pytest.raises(DataError, match="Choose with --labels"):
        load_data("a_b_images.npy")


LISTS = {
    "paths": lambda n, t: [f"img/{n}.png", t],
    "windows paths": lambda n, t: [f"C:\\my scans\\img\\{n}.png", t],
    "names, label first": lambda n, t: [t, f"{n}.png"],
    "ids": lambda n, t: [n, t],
}


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize("header", [False, True])
def test_a_list_of_pictures(data, form, header):
    for number, image in enumerate(data.images):
        write(f"set/img/{number}.png", png(image))
    rows = [LISTS[form](*row) for row in enumerate(data.labels)]
    names = ["label", "image"] if "first" in form else ["image", "label"]
    write("set/labels.csv", csv_text([names] * header + rows))
    for path, labels in [("set/labels.csv", None), ("set", None), ("set/img", "set/labels.csv")]:
        read = read_set(path, labels, (28, 28))
        assert same_set(read, data)
        assert read.from_pictures
    Path("set/img/7.png").unlink()
    with pytest.raises(DataError, match=f"labels.csv: line {8 + header}: no pictures"):
        load_data("set")


def test_lists_beside_train_and_test_folders_are_not_two_classes(sets):
    for part, data in sets.items():
        for number, image in enumerate(data.images):
            write(f"set/{part}/{number}.png", png(image))
        rows = [(f"{number}.png", label) for number, label in enumerate(data.labels)]
        write(f"set/{part}.csv", csv_text([["filename", "label"], *rows]))
    read = load_data("set")
    assert [names_of(read.train), names_of(read.test)] == [names_of(s) for s in sets.values()]


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


def test_a_zipped_or_bzipped_table(data):
    text = write_csv("plain.csv", data).read_bytes()
    assert same_set(read_set(zipped("a.csv.zip", {"a.csv": text, "__MACOSX/._a.csv": "\0"})), data)
    assert same_set(read_set(write("a.csv.bz2", bz2.compress(text))), data)
    with pytest.raises(DataError, match="Unpack it"):
        load_data(zipped("two.zip", {"train.csv": text, "test.csv": text}))


PARQUET = {
    "encoded": lambda images: {"image": [{"bytes": png(i), "path": None} for i in images]},
    "bytes": lambda images: {"img": [png(i) for i in images]},
    "columns": lambda images: {f"pixel{i}": c for i, c in enumerate(images.reshape(-1, 784).T)},
    "lists": lambda images: {"pixels": (images.reshape(-1, 784) / 255).tolist()},
    "nested lists": lambda images: {"image": images.tolist()},
}


@pytest.mark.parametrize("form", PARQUET)
def test_parquet(data, form):
    columns = PARQUET[form](data.images) | {"label": data.labels, "id": range(60)}
    pq.write_table(pa.table(columns), "set.parquet", row_group_size=25)
    read = read_set("set.parquet", shape=(28, 28))
    assert same_set(read, data)
    assert read.ids == tuple(map(str, range(60)))


def test_hugging_faces_shards_and_class_names(sets):
    words = [f"class {letter}" for letter in "jihgfedcba"]
    info = {"huggingface": json.dumps({"info": {"features": {"label": {"names": words}}}})}
    Path("set/data").mkdir(parents=True)
    shards = [("train-00000-of-00002", slice(30)), ("train-00001-of-00002", slice(30, 60))]
    for name, rows in [*shards, ("test-00000-of-00001", slice(20))]:
        data = sets[name.partition("-")[0]].take(rows)
        table = pa.table(PARQUET["encoded"](data.images) | {"label": data.labels}, metadata=info)
        pq.write_table(table, f"set/data/{name}.parquet")
    read = load_data("set")
    assert names_of(read.train) == [words[t] for t in sets["train"].labels]
    assert names_of(read.test) == [words[t] for t in sets["test"].labels]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def matlab():
    savemat(content := io.BytesIO(), {"X": np.ones((2, 4))})
    return content.getvalue()


def tar():
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("train.csv"))
    return content.getvalue()


FOREIGN = {
    "pickle": lambda: gzip.compress(pickle.dumps(Trap(), 2)),
    "pickle,": lambda: pickle.dumps([np.ones(3)], 0),
    "MATLAB": matlab,
    "ARFF": lambda: "% digits\n\n@RELATION digits\n@attribute a numeric\n@data\n3\n",
    "LIBSVM": lambda: "3 153:0.2 154:1\n7 203:0.3\n",
    "Git LFS": lambda: "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 4\n",
    "HDF5": lambda: b"\x89HDF\r\n\x1a\n" + bytes(99),
    "Excel": lambda: Path(zipped("a", {"[Content_Types].xml": "", "xl/a.xml": ""})).read_bytes(),
    "PyTorch": lambda: Path(zipped("a", {"set/data.pkl": "", "set/version": ""})).read_bytes(),
    "RAR": lambda: b"Rar!\x1a\x07\x01\0" + bytes(99),
    "tar": tar,
    "JSON": lambda: '[{"label": 1}]',
}


@pytest.mark.parametrize("name", FOREIGN)
@pytest.mark.parametrize("path", ["set/digits.bin", "set"])
def test_a_foreign_format_is_named(name, path):
    write("set/digits.bin", FOREIGN[name]())
    with pytest.raises(DataError, match=f"digits.bin: this is an? {name}"):
        load_data(path)
    assert not Path("unpickled").exists()
