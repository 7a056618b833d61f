"""Scoring a network: loss, accuracy and its interval, and the figures for each class."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats, cross_entropy_error
from ..model import TwoLayerNet
from .inputs import as_inputs, in_blocks

Z_95 = 1.959964


@dataclass(frozen=True)
class Epoch:
    """How the network stood after an epoch, on a fixed sample of plain training images too."""

    epoch: int
    train_loss: float
    train_accuracy: float
    held_out_loss: float | None
    held_out_accuracy: float | None
    seconds: float


@dataclass(frozen=True)
class ClassScore:
    """Precision is None for a class never predicted, and recall for one with no images."""

    label: str
    count: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Threshold:
    """The answers given with at least this confidence. Accuracy is None if there are none."""

    min_confidence: float
    count: int
    accuracy: float | None


@dataclass(frozen=True)
class Evaluation:
    count: int
    loss: float
    accuracy: float
    accuracy_interval: tuple[float, float]
    classes: tuple[str, ...]
    confusion: NDArray[np.intp]  # (K, K); rows are true classes
    per_class: list[ClassScore]

    def __repr__(self) -> str:
        return f"<Evaluation: {self.accuracy:.2%} of {self.count:,} images, loss {self.loss:.4f}>"

    @property
    def wrong(self) -> int:
        return self.count - int(self.confusion.trace())

    def commonest_confusions(self, most: int) -> list[tuple[int, int, int]]:
        """(true class, predicted class, count) for the largest cells off the diagonal."""
        cells = zip(*self.confusion.nonzero(), strict=True)
        wrong = [(int(t), int(p), int(self.confusion[t, p])) for t, p in cells if t != p]
        return sorted(wrong, key=lambda cell: -cell[2])[:most]


def probabilities(net: TwoLayerNet, images: NDArray[np.uint8]) -> Floats:
    """The network's outputs, (n, K)."""
    return in_blocks(lambda block: net.forward(as_inputs(block)), images, len(net.params["b1"]))


def loss_and_accuracy(y: Floats, labels: NDArray[np.intp]) -> tuple[float, float]:
    return cross_entropy_error(y, labels), float(np.mean(y.argmax(axis=1) == labels))


def score(y: Floats, labels: NDArray[np.intp], classes: tuple[str, ...]) -> Evaluation:
    """Every figure for the outputs `y` against the true labels."""
    K = len(classes)
    confusion = np.bincount(labels * K + y.argmax(axis=1), minlength=K * K).reshape(K, K)
    counts = confusion.diagonal().tolist(), confusion.sum(1).tolist(), confusion.sum(0).tolist()
    per_class = [
        ClassScore(label, true, right / said if said else None, right / true if true else None)
        for label, right, true, said in zip(classes, *counts, strict=True)
    ]
    loss, accuracy = loss_and_accuracy(y, labels)
    interval = wilson_interval(accuracy, len(labels))
    return Evaluation(len(labels), loss, accuracy, interval, classes, confusion, per_class)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% Wilson score interval, which stays sensible near 0 and 1."""
    weight = Z_95**2 / count
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def by_threshold(
    confidence: Floats, right: NDArray[np.bool_], thresholds: Iterable[float]
) -> list[Threshold]:
    kept = ((least, right[confidence >= least]) for least in thresholds)
    return [Threshold(least, len(r), float(r.mean()) if len(r) else None) for least, r in kept]


def mcnemar(right_a: NDArray[np.bool_], right_b: NDArray[np.bool_]) -> float:
    """McNemar's exact test: the two-sided p-value for two models' scores on the same images.

    If they are equally good, each image that only one gets right is a fair coin's toss.
    """
    only_a, only_b = int(np.sum(right_a & ~right_b)), int(np.sum(right_b & ~right_a))
    n, k = only_a + only_b, np.arange(1, min(only_a, only_b) + 1)
    log_choose = np.cumsum(np.r_[0, np.log((n - k + 1) / k)])  # log C(n, k), from k = 0
    return min(1.0, 2 * float(np.exp(log_choose - n * math.log(2)).sum()))
