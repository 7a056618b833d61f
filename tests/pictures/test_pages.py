"""Numbers and pages, composed from MNIST digits."""

import re

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import make_pages
from mnist_net.errors import DataError
from mnist_net.outputs.answers import read
from mnist_net.pictures.preparation import bounds
from support.drawings import STROKES, drawing, written


@pytest.fixture(scope="module")
def page(few, model):
    """Composes pages from digits that are plain to read, so that a failure is the page's."""
    clear = few.test.take(model.confidences(few.test.images).max(axis=1) > 0.97)

    def compose(text, kind="plain", seed=0, **options):
        rng = np.random.default_rng(seed)
        return make_pages.page(text, kind, make_pages.hand_of(clear, rng), rng, **options)

    return compose


def pattern(text):
    return re.sub(r"\d", "0", text)


@pytest.mark.parametrize("kind", [kind for kind in make_pages.KINDS if kind != "touching"])
def test_every_kind_of_page(model, page, kind):
    texts = [make_pages.random_text(kind, np.random.default_rng(seed)) for seed in range(6)]
    answers = [read(model, page(text, kind, seed)) for seed, text in enumerate(texts)]
    assert sum(a.label == text for a, text in zip(answers, texts, strict=True)) >= 4
    assert all(
        pattern(a.label) == pattern(t) for a, t in zip(answers, texts, strict=True) if a.sure
    )
    assert any(answer.sure for answer in answers)


def test_touching_digits_are_cut_apart(model, page):
    texts = ["2038", "5604", "8352", "9024", "3068", "4250"]
    labels = [read(model, page(t, "touching", seed)).label for seed, t in enumerate(texts)]
    assert sum(label == text for label, text in zip(labels, texts, strict=True)) >= 4


@pytest.mark.parametrize("angle", [-20, 20])
def test_a_slope_keeps_the_reading_order_and_the_boxes(model, page, angle):
    picture = page("20358 604\n8352", "slope", angle=angle)
    answer = read(model, picture)
    assert answer.label == "20358 604\n8352"
    for digit in answer.digits:
        inside = np.asarray(picture.crop(digit.box))
        assert np.mean(inside < 0.6 * inside.max()) > 0.1


@pytest.mark.parametrize("kind", ["plain", "ruled", "squared", "slope"])
@pytest.mark.parametrize("text", ["3.25", "-48", "20,5", ".5", "60-", "2.5\n-0,3"])
def test_a_sign_never_vanishes_from_a_sure_answer(model, page, kind, text):
    for seed in range(3):
        answer = read(model, page(text, kind, seed))
        assert not answer.sure or pattern(answer.label) == pattern(text)


def test_a_minus_that_runs_into_its_digit_is_not_lost_in_a_sure_answer(model):
    picture = written("52")
    ImageDraw.Draw(picture).line((50, 150, 118, 148), 0, 10)
    answer = read(model, picture)
    assert answer.label == "-52" or not answer.sure


@pytest.mark.parametrize("text", ["-4", "1.25", "71,1", "71", "12"])
def test_a_number_cropped_to_its_ink(model, text):
    rng, pen = np.random.default_rng(0), np.zeros((300, 700), np.uint8)
    ones = {"1": np.full((140, 14), 255, np.uint8)}
    drawn = {d: ImageOps.invert(drawing(d)) for d in STROKES}
    hand = ones | {d: np.asarray(each.crop(each.getbbox())) for d, each in drawn.items()}
    make_pages.write_line(pen, text, 180, 80, "plain", hand.get, rng)
    assert read(model, 255 - pen[bounds(pen > 0)]).label == text


def test_a_pen_on_the_sheet_does_not_hide_the_writing(model, page):
    picture = Image.fromarray(np.pad(page("20358\n6042", height=40), 300, "edge"))
    ImageDraw.Draw(picture).line((950, 60, 750, 800), 25, 45)
    assert "20358\n6042" in read(model, picture).label


def test_a_point_on_a_black_line_is_kept(model):
    picture = written("27")
    ImageDraw.Draw(picture).line((0, 232, 500, 232), 0, 3)
    ImageDraw.Draw(picture).ellipse((220, 223, 234, 237), 0)
    assert read(model, picture).label == "2.7"


def test_a_word_beside_a_number_is_never_sure(model):
    picture = Image.new("L", (1400, 320), 255)
    picture.paste(written("275"), (750, 0))
    ImageDraw.Draw(picture).text((30, 60), "Hvkw", 0, ImageFont.load_default(190))
    answer = read(model, picture)
    assert (answer.label.split()[-1], answer.sure) == ("275", False)
    assert [digit.label for digit in answer.digits if digit.sure][-3:] == list("275")


def test_letters_and_scribbles_are_seldom_sure(model):
    rng, pictures = np.random.default_rng(0), []
    for letter in "AEFHKMNRVWXY":
        pictures += [Image.new("L", (200, 200), 255) for _ in range(2)]
        ImageDraw.Draw(pictures[-2]).text((50, 30), letter, 0, ImageFont.load_default(110))
        ImageDraw.Draw(pictures[-1]).line(rng.integers(30, 170, 24).tolist(), 0, 5)
    assert sum(read(model, picture).sure for picture in pictures) <= 2


@pytest.mark.parametrize("radius", [1, 3])
def test_thousands_of_specks_are_no_number(model, radius):
    picture = Image.new("L", (1600, 1200), 230)
    for x, y in np.random.default_rng(0).integers(0, picture.size, (3000, 2)).tolist():
        ImageDraw.Draw(picture).ellipse((x - radius, y - radius, x + radius, y + radius), 30)
    assert not read(model, picture).sure


def test_too_many_marks_are_refused(model):
    dashes = np.full((16, 16), 255, np.uint8)
    dashes[3:13, 6:9] = 0
    with pytest.raises(DataError, match="Crop it"):
        read(model, np.tile(dashes, (70, 70)))
