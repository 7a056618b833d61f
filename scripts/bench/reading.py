"""Reading pictures."""

from pathlib import Path

import numpy as np
from PIL import Image

import make_photos
import mnist_net
from mnist_net.pictures.prepare import prepare

from .measure import print_table, spread

PHOTOS = 1000


def photos(runs: int) -> None:
    """Default models on photo-like pictures of test digits."""
    data = mnist_net.load_dataset()
    models = [mnist_net.train(data, seed=seed) for seed in range(runs)]
    rng = np.random.default_rng(0)
    digits = data.test.take(rng.permutation(len(data.test))[:PHOTOS])
    prepared, resized = np.zeros_like(digits.images), np.zeros_like(digits.images)
    found = np.ones(PHOTOS, bool)
    for row, image in enumerate(digits.images):
        make_photos.photograph(image, rng).save("photo.jpg", quality=int(rng.integers(45, 93)))
        resized[row] = 255 - np.asarray(Image.open("photo.jpg").convert("L").resize((28, 28)))
        try:
            prepared[row] = prepare(Path("photo.jpg"), data.preparation)
        except mnist_net.MnistNetError:
            found[row] = False

    truth = digits.labels.astype(str)
    inputs = {
        "The digits themselves": (digits.images, True),
        "Photos, prepared": (prepared, found),
        "Photos, resized and inverted": (resized, True),
    }
    print_table(
        [f"{PHOTOS:,} test digits", "Accuracy"],
        (
            [name, spread([float(np.mean((m.predict(x) == truth) & usable)) for m in models])]
            for name, (x, usable) in inputs.items()
        ),
    )
