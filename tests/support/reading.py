"""Reading a data file whole and as it is, with no share held out and no model's door."""

from pathlib import Path

from mnist_net.data.pairing import find_parts
from mnist_net.data.parts import Reader
from mnist_net.pictures.preparation import Preparation


def read_set(path, labels=None, shape=None):
    [[part]] = find_parts(Path(path), labels and Path(labels)).values()
    reader = Reader(shape and Preparation(shape, False, "any"))
    return reader.dataset(reader.paired(part))
