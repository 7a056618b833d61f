import numpy as np

from mnist_net.pictures.preparation import measure_preparation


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
