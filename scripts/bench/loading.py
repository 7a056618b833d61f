"""Reading users' files, each beside the plain library call, and writing the report."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import make_photos
import mnist_net
from mnist_net.data.pixels import Pixels
from mnist_net.data.readers.csv.rows import read_csv
from mnist_net.pictures.prepare import prepare

from .measure import command, median_seconds, print_table, seconds, train

KAGGLE_ROWS = 42_000
SMALL_PICTURES = 5000


def write_csv(path: str, images: Pixels, labels: NDArray[np.intp]) -> None:
    """In Kaggle's layout."""
    spelled = [str(value) for value in range(256)]
    with Path(path).open("w") as file:
        print("label", *(f"pixel{i}" for i in range(images[0].size)), sep=",", file=file)
        for label, image in zip(labels, images, strict=True):
            print(
                label, ",".join([spelled[value] for value in image.tobytes()]), sep=",", file=file
            )


def loading(runs: int) -> None:
    data = mnist_net.load_dataset().train
    train()
    look = mnist_net.load().preparation

    write_csv("train.csv", data.images[:KAGGLE_ROWS], data.labels[:KAGGLE_ROWS])
    photo = make_photos.photograph(data.images[0], np.random.default_rng(0)).resize((4000, 3000))
    grain = np.random.default_rng(0).normal(0, 3, (3000, 4000, 1))  # a sensor's, at full size
    Image.fromarray((np.asarray(photo) + grain).clip(0, 255).astype(np.uint8)).save(
        "photo.jpg", quality=90
    )
    times = median_seconds(
        {
            "csv": lambda: read_csv(Path("train.csv")),
            "loadtxt": lambda: np.loadtxt("train.csv", np.uint8, delimiter=",", skiprows=1),
            "photo": lambda: prepare(Path("photo.jpg"), look),
            "decode": lambda: Image.open("photo.jpg").load(),
        },
        runs,
    )
    pairs = [
        (f"CSV of {KAGGLE_ROWS:,} rows", "csv", "`numpy.loadtxt(dtype=uint8)`", "loadtxt"),
        ("12-megapixel JPEG, to 28x28", "photo", "Pillow's full decode", "decode"),
    ]
    print_table(
        ["", "Seconds", "Beside", "Seconds", "Ratio"],
        (
            [
                name,
                f"{times[ours]:.3f}",
                other,
                f"{times[theirs]:.3f}",
                f"{times[ours] / times[theirs]:.2f}",
            ]
            for name, ours, other, theirs in pairs
        ),
    )

    Path("small").mkdir()
    for row, image in enumerate(data.images[:SMALL_PICTURES]):
        # Off-centre and dark on light, so that each needs the whole preparation.
        Image.fromarray(255 - np.roll(image, 2, axis=1)).save(f"small/{row}.png")
    small = seconds([command("predict", "small") for _ in range(runs)])
    print(f"`mnist-predict`, small pictures: {SMALL_PICTURES / small:,.0f} a second")
    report = seconds([command("eval", "--report", "report.html") for _ in range(runs)])
    print(
        f"`mnist-eval --report`: {report:.2f} s, {Path('report.html').stat().st_size / 1e6:.2f} MB"
    )
