"""Choosing each epoch's samples. With focus, hard ones are drawn more often than easy ones."""

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats

# A sample's doubt is the probability of its likeliest wrong class, averaged over recent visits.
# Where the network is sure of another class the label may be wrong, so interest falls again.
DOUBTS = (0, 0.2, 0.6, 0.9)
INTEREST = (0, 1, 1, 0)


class Sampler:
    """A hard sample is `focus` times as likely to be drawn as an easy one."""

    def __init__(self, labels: NDArray[np.intp], focus: float, rng: np.random.Generator) -> None:
        self.labels = labels
        self.focus = focus
        self.rng = rng
        self.doubt = np.full(len(labels), DOUBTS[1], np.float32)

    def next_epoch(self) -> NDArray[np.intp]:
        """As many rows as there are samples, shuffled. At a focus of 1, each comes once."""
        count = len(self.labels)
        order = self.rng.permutation(count)
        if self.focus == 1:
            return order
        # Evenly spaced picks along the running total of the odds.
        total = np.cumsum(1 + (self.focus - 1) * np.interp(self.doubt, DOUBTS, INTEREST))
        picks = (np.arange(count) + self.rng.random()) * (total[-1] / count)
        rows: NDArray[np.intp] = total[:-1].searchsorted(picks, "right")
        return rows[order]

    def observe(self, rows: NDArray[np.intp], y: Floats) -> None:
        """Learn from the network's outputs, (n, K), for these rows."""
        if self.focus > 1:
            wrong = np.arange(y.shape[1]) != self.labels[rows, None]
            self.doubt[rows] = (self.doubt[rows] + (y * wrong).max(axis=1)) / 2
