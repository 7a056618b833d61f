"""One digit, however it was drawn, saved or photographed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

import make_photos
from mnist_net.errors import DataError
from mnist_net.outputs.answers import read
from mnist_net.pictures.preparation import Preparation, bounds
from mnist_net.pictures.sets import prepare_set
from support.drawings import STROKES, blank, drawing, saved


def prepare(path, preparation):
    """As in training, where there is no network to judge."""
    [image] = prepare_set([path], preparation)
    return image


def in_alpha(digit, colour):
    picture = Image.new("RGBA", (300, 300), colour)
    picture.putalpha(ImageOps.invert(drawing(digit)))
    return picture


def sheet_with_clear_margin(digit):
    return ImageOps.expand(drawing(digit).convert("RGBA"), 40, (0, 0, 0, 0))


def rotated(digit):
    picture = drawing(digit).transpose(Image.Transpose.ROTATE_90)
    picture.getexif()[0x0112] = 6
    return picture


def sixteen_bit(digit):
    return Image.fromarray(np.asarray(drawing(digit, ink=20, paper=230), np.uint16) * 257)


def grainy(picture, sigma=5):
    noise = np.random.default_rng(0).normal(0, sigma, picture.size[::-1])
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def shadowed(picture):
    y, x = np.indices(picture.size[::-1])
    return grainy(Image.fromarray((picture * (0.7 + 0.25 * np.tanh((x - y) / 6))).astype(np.uint8)))


def ruled(picture, shade=150, grid=False):
    for at in range(10, 300, 45):
        ImageDraw.Draw(picture).line((0, at, 300, at + 9), shade, 2)
        if grid:
            ImageDraw.Draw(picture).line((at, 0, at - 9, 300), shade, 2)
    return Image.fromarray(np.asarray(picture))


def specked(picture):
    for x, y in [(20, 30), (260, 40), (240, 250), (60, 200), (225, 120)]:
        ImageDraw.Draw(picture).ellipse((x, y, x + 6, y + 6), 0)
    return picture


def dashed(digit):
    pixels = np.array(drawing(digit))
    y, x = np.indices(pixels.shape)
    pixels[(y + x // 2) % 34 < 7] = 255
    return Image.fromarray(pixels)


def under_a_hand(picture):
    light = Image.new("L", picture.size, 255)
    ImageDraw.Draw(light).rectangle((115, 110, 180, 300), 170)
    return ImageChops.multiply(picture, light.filter(ImageFilter.GaussianBlur(8)))


def on_wood(digit):
    table = grainy(Image.new("L", (400, 400), 110), 18)
    table.paste(drawing(digit, paper=230, pen=5), (50, 50))
    return table


def printed(picture, shape, place):
    getattr(ImageDraw.Draw(picture), shape)(
        place, width=3, **{"fill" if shape == "line" else "outline": 0}
    )
    return picture


def on(paper, digit):
    return Image.fromarray(np.minimum(paper, drawing(digit, pen=5, ink=30)))


def cell(picture):
    """Cut carelessly from a grid, so that two of its edges show."""
    ImageDraw.Draw(picture).line([(5, 0), (8, 128)], 30, 6)
    ImageDraw.Draw(picture).line([(0, 120), (128, 124)], 70, 3)
    return grainy(picture, 3)


PICTURES = {
    "plain.png": drawing,
    "light-on-dark.png": lambda d: drawing(d, ink=255, paper=0),
    "chalk.jpg": lambda d: grainy(drawing(d, ink=200, paper=60, pen=6)),
    "rgb.bmp": lambda d: drawing(d, mode="RGB", ink="red", paper="white"),
    "palette.gif": lambda d: drawing(d).convert("P"),
    "one-bit.tiff": lambda d: drawing(d).convert("1"),
    "cmyk.jpg": lambda d: drawing(d).convert("CMYK"),
    "16-bit.png": sixteen_bit,
    "black-alpha.png": lambda d: in_alpha(d, "black"),
    "white-alpha.webp": lambda d: in_alpha(d, "white"),
    "clear-margin.png": sheet_with_clear_margin,
    "exif.jpg": rotated,
    "corner.png": lambda d: drawing(d, (3000, 2000), (2, 2), 0.2, 2),
    "12-megapixels.jpg": lambda d: drawing(
        d, (4000, 3000), (2500, 400), 6, 7, "blue", "ivory", "RGB"
    ),
    "tiny-in-12-megapixels.jpg": lambda d: drawing(d, (4000, 3000), (900, 2000), 0.4, 3, 0, 220),
    "thin-and-cropped.png": lambda d: drawing(d, (400, 561), (0, 0), 4, 4),
    "bold-and-cropped.png": lambda d: drawing(d, (110, 150), (5, 5), 1, 20),
    "small.png": lambda d: drawing(d, (110, 150), (5, 5), 1, 16).resize(
        (12, 16), Image.Resampling.BOX
    ),
    "pencil.jpg": lambda d: grainy(drawing(d, ink=120, paper=160, pen=4), 3),
    "shadow.jpg": lambda d: shadowed(drawing(d, ink=40)),
    "specks.png": lambda d: specked(drawing(d, pen=5)),
    "ruled.jpg": lambda d: on(ruled(blank()), d),
    "dark-rules.png": lambda d: on(ruled(blank(), 30), d),
    "squared.jpg": lambda d: shadowed(on(ruled(blank(), grid=True), d)),
    "framed.png": lambda d: ImageOps.expand(drawing(d), 3, 0),
    "on-a-table.jpg": lambda d: grainy(drawing(d, pen=5).rotate(6, expand=True, fillcolor=50)),
    "dashed.png": dashed,
    "small-in-shadow.png": lambda d: shadowed(drawing(d, ink=40, pen=14)).resize((44, 44)),
    "small-and-framed.png": lambda d: ImageOps.expand(drawing(d).resize((60, 60)), 2, 0),
    "shadow-of-a-hand.png": lambda d: under_a_hand(drawing(d, ink=30, pen=4)),
    "on-wood.png": on_wood,
    "in-a-box.png": lambda d: printed(drawing(d), "rectangle", (60, 40, 240, 240)),
    "touching-its-cell.jpg": lambda d: cell(drawing(d, (128, 128), (14, 26), 0.66, 4, 60, 190)),
    "underlined.png": lambda d: printed(drawing(d), "line", (40, 230, 260, 232)),
}


@pytest.mark.parametrize("name", PICTURES)
def test_every_kind_of_picture_gives_the_same_answer(model, name):
    for digit in STROKES:
        path = saved(PICTURES[name](digit), name)
        assert read(model, path).label == read(model, path, one=True).label == digit
        image = prepare(path, model.preparation)
        plain = prepare(saved(drawing(digit), "reference.png"), model.preparation)
        assert np.corrcoef(image.ravel(), plain.ravel())[0, 1] > 0.6


def test_a_stroke_along_a_dark_line_is_kept(model):
    four = prepare(saved(PICTURES["dark-rules.png"]("4"), "four.png"), model.preparation)
    assert (four > 128).sum(axis=1).max() >= 12


def test_the_result_is_framed_like_mnist_and_keeps_a_detached_bar(model):
    image = prepare(saved(drawing("5", pen=3), "five.png"), model.preparation)
    digit = image[bounds(image > 0)]
    assert max(digit.shape) == 20
    assert digit[:3, -3:].max() > 128
    centre = (np.indices(image.shape) * image).sum(axis=(1, 2)) / image.sum()
    assert np.abs(centre - 14).max() <= 0.5


@pytest.mark.parametrize(
    "picture",
    [
        blank(), blank(0), blank().resize((28, 28)), Image.new("L", (1, 1)),
        Image.new("RGBA", (99, 99)), grainy(blank()), grainy(blank().resize((28, 28))),
        shadowed(blank()).resize((32, 32)),
        shadowed(blank()), ruled(blank()), grainy(ruled(blank(), grid=True)), specked(blank()),
        cell(blank(190).resize((128, 128))), printed(blank(), "rectangle", (60, 40, 240, 240)),
    ],
)  # fmt: skip
def test_a_blank_picture_is_not_guessed(model, picture):
    answer = read(model, picture)
    assert (answer.label, answer.sure, answer.digits) == (None, False, ())
    assert "No digit found" in answer.error
    assert read(model, picture, one=True).label is None
    assert isinstance(prepare(picture, model.preparation), DataError)


def test_a_tightly_cropped_one_is_no_ruled_line(model):
    picture = blank().resize((30, 90))
    ImageDraw.Draw(picture).line((16, 0, 14, 90), 20, 7)
    assert read(model, picture).label == "1"


def test_pictures_exported_from_mnist_are_unchanged(few, model):
    for index, image in enumerate(few.test.images[:200]):
        path = saved(Image.fromarray(255 - image if index % 2 else image), "digit.png")
        assert np.array_equal(prepare(path, model.preparation), image)


def test_photos(few, model):
    rng = np.random.default_rng(7)
    labels = [read(model, make_photos.photograph(x, rng)).label for x in few.train.images[:25]]
    assert (np.array(labels) == few.train.labels[:25].astype(str)).sum() >= 23


def test_a_thing_on_white_is_turned_to_the_models_background():
    picture = Image.new("L", (200, 100), 255)
    ImageDraw.Draw(picture).rectangle((20, 20, 180, 80), 100)
    image = prepare(saved(picture, "shoe.png"), Preparation((28, 28), False, "dark"))
    assert (image[14, 14], image[4, 14]) == (155, 0)


@given(
    pixels=arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9))),
    size=st.tuples(st.integers(1, 130), st.integers(1, 130)),
    look=st.sampled_from(
        [
            Preparation.like_mnist(),
            Preparation.like_mnist((16, 9)),
            Preparation((5, 7), False, "dark"),
        ]
    ),
)
def test_any_picture_is_read_or_refused(model, pixels, size, look):
    picture = Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST)
    image = prepare(picture, look)
    assert isinstance(image, DataError) or (image.shape, image.dtype) == (look.shape, np.uint8)
    for left, top, right, bottom in (digit.box for digit in read(model, picture).digits):
        assert 0 <= left <= right <= size[0]
        assert 0 <= top <= bottom <= size[1]
