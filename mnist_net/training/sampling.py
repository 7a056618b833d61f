"""Choosing each epoch's samples. With focus, hard ones are drawn more often than easy ones."""

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats

# A sample's doubt is the probability of its likeliest wrong class, averaged over recent visits.
# Where the network is sure of another class the label may be wrong, so interest falls again.
DOUBTS = (0, 0.2, 0.6, 0.9)
INTEREST = (0, 1, 1, 0)


class Sampler:
    """Draws by each sample's `odds`, and a hard one `focus` times as often as an easy one."""

    def __init__(
        self, labels: NDArray[np.intp], odds: Floats, focus: float, rng: np.random.Generator
    ) -> None:
        self.labels = labels
        self.odds = odds
        self.focus = focus
        self.rng = rng
        self.doubt = np.full(len(labels), DOUBTS[1], np.float32)

    def next_epoch(self) -> NDArray[np.intp]:
        """As many rows as there are samples, shuffled. With equal odds, each comes once."""
        count = len(self.labels)
        order = self.rng.permutation(count)
        if self.focus == 1 and np.ptp(self.odds) == 0:
            return order
        # Evenly spaced picks along the running total of the odds.
        interest = np.interp(self.doubt, DOUBTS, INTEREST)
        total = np.cumsum(self.odds * (1 + (self.focus - 1) * interest))
        picks = (np.arange(count) + self.rng.random()) * (total[-1] / count)
        rows: NDArray[np.intp] = total[:-1].searchsorted(picks, "right")
        return rows[order]

    def observe(self, rows: NDArray[np.intp], y: Floats) -> None:
        """Learn from the network's outputs, (n, K), for these rows."""
        if self.focus > 1:
            wrong = np.arange(y.shape[1]) != self.labels[rows, None]
            self.doubt[rows] = (self.doubt[rows] + (y * wrong).max(axis=1)) / 2


def balanced_odds(labels: NDArray[np.intp], balance: float) -> Floats:
    """At a balance of 0 every sample is as likely as any other, and at 1 every class is."""
    odds: Floats = np.bincount(labels)[labels].astype(np.float64) ** -balance
    odds /= odds.mean()
    return odds


def even_sample(labels: NDArray[np.intp], count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Shuffled rows, with as many of each class as there are to be had."""
    turns = rng.random(len(labels)) * np.bincount(labels)[labels]
    return rng.permutation(np.argsort(turns)[:count])
