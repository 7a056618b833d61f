import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import mnist_net
from mnist_net import Splits
from mnist_net.errors import SettingsError
from mnist_net.fitting.planning import plan
from mnist_net.training.generated.collage import framed
from mnist_net.training.generated.extras import NOT_A_DIGIT, generate


def as_mnist(picture):
    """Pillow's drawing, which shares nothing with the generator's pen, framed as a digit."""
    ink = picture.crop(picture.getbbox())
    ink.thumbnail((24, 24))
    return (255 * framed(np.pad(np.asarray(ink) / np.float32(255), 2)[None])).astype(np.uint8)


def drawn(*strokes):
    picture = Image.new("L", (140, 140))
    for points in strokes:
        ImageDraw.Draw(picture).line(points, 255, 14, "curve")
    return as_mnist(picture)


def test_generated_images_are_framed_like_the_real_ones(few):
    real = few.train.images, few.train.labels
    images, labels = generate(real, 0.5, 1, np.random.default_rng(0))
    assert np.sum(labels == NOT_A_DIGIT) == pytest.approx(2000, rel=0.05)
    assert set(labels) == set(range(11))
    digits = images[labels != NOT_A_DIGIT].astype(float)
    assert digits.mean() == pytest.approx(few.train.images.mean(), rel=0.25)
    assert 19 <= np.median((digits.max(axis=2) > 50).sum(axis=1)) <= 21
    assert np.abs(digits.sum(axis=2) @ np.arange(28) / digits.sum(axis=(1, 2)) - 14).max() < 1.5


@pytest.mark.parametrize(
    ("digit", "strokes"),
    [
        (1, [[(25, 75), (85, 10), (82, 130)]]),
        (1, [[(40, 40), (72, 10), (70, 128)], [(35, 128), (105, 128)]]),
        (7, [[(25, 12), (105, 10), (62, 130)], [(45, 72), (118, 70)]]),
    ],
)
def test_the_default_model_reads_european_forms(model, digit, strokes):
    assert model.confidences(drawn(*strokes))[0, digit] > 0.7


def test_the_default_model_doubts_letters_more_than_digits(model, mnist):
    threshold = np.quantile(model.confidences(mnist.test.images).max(axis=1), 0.01)
    confidences = []
    for letter in "ACEFHKMNPRUVWXYaehkmnuvwx":
        picture = Image.new("L", (140, 140))
        ImageDraw.Draw(picture).text((20, 0), letter, 255, ImageFont.load_default(100))
        confidences.append(model.confidences(as_mnist(picture)).max())
    assert np.mean(confidences < threshold) >= 0.8
    assert model.confidences(np.zeros((1, 28, 28), np.uint8)).sum() < 0.5


def test_only_a_wide_warped_run_on_mnist_itself_gets_them(mnist, few):
    own = Splits.of(mnist_net.Dataset.from_arrays(few.train.images, few.train.labels))
    with_them = [plan(mnist), plan(mnist, "best")]
    without = [plan(mnist, distortion=0), plan(mnist, hidden=64), plan(mnist, "fast"), plan(own)]
    assert all(each.recipe.forms and each.recipe.non_digits for each in with_them)
    assert not any(each.recipe.forms or each.recipe.non_digits for each in without)
    with pytest.raises(SettingsError, match="MNIST"):
        plan(own, non_digits=0.1)
