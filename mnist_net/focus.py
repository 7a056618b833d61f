"""Drawing hard samples more often than the many that the network already knows."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from .functions import Floats

# A sample's doubt is the probability of its likeliest wrong class, averaged over recent visits.
# Where the network is sure of another class the label may be wrong, so interest falls again.
DOUBTS = (0, 0.2, 0.6, 0.9)
INTEREST = (0, 1, 1, 0)


class Focus:
    """Chooses each epoch's samples. A hard one is `strength` times as likely as an easy one."""

    def __init__(self, count: int, strength: float, rng: np.random.Generator) -> None:
        self.strength = strength
        self.rng = rng
        self.doubt = np.full(count, DOUBTS[1], np.float32)
        # Batches are made ahead of their use, so an epoch follows the doubts of two epochs before.
        self.finished = deque([self.doubt.copy(), self.doubt.copy()])

    def next_epoch(self) -> NDArray[np.intp]:
        """As many rows as there are samples, shuffled. At a strength of 1, each comes once."""
        doubt, count = self.finished.popleft(), len(self.doubt)
        order = self.rng.permutation(count)
        if self.strength == 1:
            return order
        # Evenly spaced picks along the running total of the odds.
        total = np.cumsum(1 + (self.strength - 1) * np.interp(doubt, DOUBTS, INTEREST))
        picks = (np.arange(count) + self.rng.random()) * (total[-1] / count)
        rows: NDArray[np.intp] = total[:-1].searchsorted(picks, "right")
        return rows[order]

    def observe(self, rows: NDArray[np.intp], outputs: Floats, labels: NDArray[np.intp]) -> None:
        if self.strength > 1:
            wrong = np.arange(outputs.shape[1]) != labels[:, None]
            self.doubt[rows] = (self.doubt[rows] + (outputs * wrong).max(axis=1)) / 2

    def end_epoch(self) -> None:
        self.finished.append(self.doubt.copy())
