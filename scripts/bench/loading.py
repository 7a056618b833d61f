"""Reading users' files, each beside the plain library call, and writing the report."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import mnist_net
from mnist_net.data.pixels import Pixels
from mnist_net.data.readers.csv.rows import read_csv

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

    write_csv("train.csv", data.images[:KAGGLE_ROWS], data.labels[:KAGGLE_ROWS])
    times = median_seconds(
        {
            "csv": lambda: read_csv(Path("train.csv")),
            "loadtxt": lambda: np.loadtxt("train.csv", np.uint8, delimiter=",", skiprows=1),
        },
        runs,
    )
    pairs = [
        (f"CSV of {KAGGLE_ROWS:,} rows", "csv", "`numpy.loadtxt(dtype=uint8)`", "loadtxt"),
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

    report = seconds([command("eval", "--report", "report.html") for _ in range(runs)])
    print(
        f"`mnist-eval --report`: {report:.2f} s, {Path('report.html').stat().st_size / 1e6:.2f} MB"
    )
