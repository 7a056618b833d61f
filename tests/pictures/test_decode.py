import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps, features

from mnist_net.errors import DataError
from mnist_net.outputs.answers import read
from mnist_net.pictures.decode import open_grey
from support.drawings import drawing, saved

SEVEN = drawing("7", (240, 300))


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation(orientation, suffix):
    picture = SEVEN.copy()
    picture.getexif()[0x0112] = orientation
    path = saved(picture, f"turned.{suffix}")
    assert np.array_equal(open_grey(path)[0], ImageOps.exif_transpose(picture))


@pytest.mark.parametrize("tag", [(282, 2, 3, b"72\0\0"), (271, 11, 1, struct.pack("<f", 1.5))])
def test_a_mistyped_tag_does_not_matter(model, tag):
    tags = sorted([tag, (274, 3, 1, b"\6\0\0\0")])
    entries = b"".join(struct.pack("<HHI", *each[:3]) + each[3] for each in tags)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    SEVEN.transpose(Image.Transpose.ROTATE_90).save("turned.jpg", exif=exif)
    [digit] = read(model, "turned.jpg").digits
    assert digit.label == "7"
    assert np.allclose(digit.box, ImageOps.invert(SEVEN).getbbox(), atol=4)


def test_lab_and_avif(model):
    neutral = Image.new("L", SEVEN.size, 128)
    assert read(model, saved(Image.merge("LAB", (SEVEN, neutral, neutral)), "a.tif")).label == "7"
    if "avif" in features.get_supported_modules():
        assert read(model, saved(SEVEN, "a.avif")).label == "7"


def test_files_pictures_and_arrays_are_alike():
    path, grey = saved(SEVEN, "seven.png"), np.asarray(SEVEN)
    colour = np.asarray(SEVEN.convert("RGB"))
    for source in (
        path, str(path), path.read_bytes(), SEVEN, grey, grey / 255, grey > 0, grey[..., None],
        grey.astype(int), grey.astype(np.uint16) * 257, colour, colour / 255, colour[..., ::-1],
    ):  # fmt: skip
        assert np.array_equal(open_grey(source)[0], grey)


@pytest.mark.parametrize("source", [np.zeros(784), np.zeros((5, 28, 28)), Path("absent.png"), b""])
def test_what_is_no_picture_is_refused(model, source):
    with pytest.raises(DataError):
        read(model, source)


def test_boxes_are_in_the_pixels_of_a_large_photo(model):
    picture = drawing("4", (4000, 3000), (2500, 400), 3, 20)
    [digit] = read(model, saved(picture, "large.jpg")).digits
    assert np.allclose(digit.box, ImageOps.invert(picture).getbbox(), atol=8)
