"""Test accuracy: what each technique buys, changed settings, clothes and photos."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import make_photos
import mnist_net
from mnist_net.pictures.prepare import prepare

from .measure import accuracy, print_table, process, seconds, spread, train

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
PHOTOS = 1000
WITH_SETTINGS = """
import ast, json, sys
settings = ast.literal_eval(sys.argv[1])
import mnist_net
data = mnist_net.load_dataset()
data = data.of(data.train.take(slice(settings.pop("images", None))), data.test)
model = mnist_net.train(data, **settings)
print(json.dumps({"test_accuracy": mnist_net.evaluate(model, data).accuracy}))
"""


def techniques(runs: int) -> None:
    _variants(
        {
            "`standard`": {},
            "no basis (`--no-basis`)": {"basis": 0},
            "no warps (`--no-distort`)": {"distortion": 0},
            "neither": {"basis": 0, "distortion": 0},
            "no focus": {"focus": 1},
            "no whitening": {"whitening": 0},
            "constant rate": {"schedule": "constant"},
            "no momentum": {"momentum": 0},
            "no weight decay": {"weight_decay": 0},
            "no label smoothing": {"label_smoothing": 0},
            "`book`": {"preset": "book"},
        },
        runs,
    )


def changes(runs: int) -> None:
    tried: list[tuple[str, Any]] = [("hidden", n) for n in (16, 64, 2048)]
    tried += [("batch_size", 16), ("batch_size", 1024), ("epochs", 1), ("epochs", 100)]
    tried += [("activation", "relu"), ("images", 100), ("images", 2000)]
    _variants({f"{name.replace('_', ' ')} {value}": {name: value} for name, value in tried}, runs)


def fashion(runs: int) -> None:
    if not FASHION.exists():
        sys.exit(f"This section reads {FASHION}, from Debian's package dataset-fashion-mnist.")

    def row(preset: str) -> list[str]:
        done = [train("--data", FASHION, "--preset", preset, "--seed", s) for s in range(runs)]
        return [f"`{preset}`", accuracy(done), f"{seconds(done):.1f}"]

    print_table(["", "Test accuracy", "Seconds"], map(row, ["fast", "standard", "best"]))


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


def _variants(variants: Mapping[str, dict[str, Any]], runs: int) -> None:
    def row(name: str) -> list[str]:
        seeded = (variants[name] | {"seed": seed} for seed in range(runs))
        done = [process(sys.executable, "-c", WITH_SETTINGS, settings) for settings in seeded]
        return [name, accuracy(done), f"{seconds(done):.1f}"]

    print_table(["", "Test accuracy", "Seconds"], map(row, variants))
