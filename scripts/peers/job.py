"""What the peers share: their arguments, the data and the report."""

import argparse
import gzip
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MEAN, STD = 33.32, 78.57  # of MNIST's pixels
WARM_UP = 0.05


def arguments() -> argparse.Namespace:
    """Without --plain: the peer's best recipe. With it: sigmoid, plain SGD, timed by epoch."""
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--bfloat16", action="store_true")
    parser.add_argument("--filters", type=int)
    for name in ("--hidden", "--batch-size", "--epochs", "--seed"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--lr", type=float, required=True)
    return parser.parse_args()


def read(folder: Path, split: str) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    images = gzip.decompress((folder / f"{split}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{split}-labels-idx1-ubyte.gz").read_bytes())
    return (
        np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784),
        np.frombuffer(labels, np.uint8, offset=8).astype(np.int32),
    )


def scaled(pixels: NDArray[np.uint8], plain: bool) -> NDArray[np.float32]:
    x = pixels.astype(np.float32)
    if not plain:
        x -= MEAN
    x /= 255 if plain else STD
    return x


def rates(args: argparse.Namespace, steps: int) -> NDArray[np.float32]:
    """A rate for each step: constant for --plain, else a warm-up and a linear decay."""
    done = (np.arange(steps) + 0.5) / steps
    factor = np.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP))
    return np.asarray(args.lr * (np.ones(steps) if args.plain else factor), np.float32)


def report(accuracy: float, epoch_seconds: list[float]) -> None:
    """Print the keys that `mnist-train --json` prints, so one reader serves all."""
    history = [{"seconds": seconds} for seconds in epoch_seconds]
    print(json.dumps({"test_accuracy": accuracy, "history": history}))
