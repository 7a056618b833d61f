import numpy as np
from PIL import Image, ImageOps
from sklearn.datasets import load_digits

import mnist_net
from mnist_net.outputs.answers import read
from mnist_net.pictures.preparation import measure_preparation
from support import run


def test_handwriting_is_inferred(few):
    digits = few.train.images
    rng = np.random.default_rng(0)
    y, x = np.indices((28, 28)) - 14
    things = (
        np.hypot(y / rng.uniform(8, 13, (99, 1, 1)), x / rng.uniform(5, 12, (99, 1, 1))) < 1
    ) * 180
    assert measure_preparation(digits).handwriting
    assert measure_preparation(255 - digits).background == "light"
    assert measure_preparation(255 - digits).handwriting
    assert not measure_preparation(things.astype(np.uint8)).handwriting
    # Like trousers and shoes: slim and open, but shaded as cloth is.
    legs = np.zeros((99, 28, 28), np.uint8)
    legs[:, :, 9:13] = legs[:, :, 15:19] = legs[:, :9, 9:19] = 1
    assert not measure_preparation(legs * rng.integers(90, 256, legs.shape, np.uint8)).handwriting
    assert not measure_preparation(rng.integers(256, size=(99, 28, 28), dtype=np.uint8)).handwriting


def test_digits_of_eight_by_eight_pixels_are_handwriting():
    digits = load_digits()
    np.savetxt("small.csv", np.column_stack([digits.data, digits.target]), "%d", ",")
    run("train", "--data", "small.csv", "--preset", "fast")
    model = mnist_net.load()
    assert model.preparation.handwriting
    large = (Image.fromarray(np.uint8(255 - 15 * x)).resize((96, 96)) for x in digits.images[:50])
    labels = [read(model, ImageOps.expand(picture, 30, 255)).label for picture in large]
    assert np.mean(np.array(labels) == digits.target[:50].astype(str)) >= 0.8
