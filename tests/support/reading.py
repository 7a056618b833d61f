"""Reading a data file whole and as it is, with no share held out and no model's door."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from mnist_net.data.pairing import find_parts
from mnist_net.data.parts import Reader
from mnist_net.pictures.preparation import Preparation
from support import csv_rows, csv_text, names_of, write


def read_set(path, labels=None, shape=None):
    [[part]] = find_parts(Path(path), labels and Path(labels)).values()
    reader = Reader(shape and Preparation(shape, False, "any"))
    return reader.dataset(reader.paired(part))


def same_set(read, written):
    return np.array_equal(read.images, written.images) and names_of(read) == names_of(written)


def write_csv(name, data, labels=None):
    return write(name, csv_text(csv_rows(data.images, data.labels if labels is None else labels)))


def png(image):
    content = io.BytesIO()
    Image.fromarray(image).save(content, "PNG")
    return content.getvalue()
