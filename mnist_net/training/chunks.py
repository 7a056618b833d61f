"""Making many batches' worth of inputs at once: drawn, warped, projected and mixed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats, one_hot
from .basis import Basis
from .inputs import ToFloats
from .recipes import Recipe
from .sampling import Sampler
from .warps import Warp, pen_terms, random_warps

CHUNK_NUMBERS = 1 << 20  # a chunk holds about this many floats, however large the data
GROUP_PIXELS = 1 << 20  # samples become floats in groups of at most this size
GROUPS_IN_CHUNK = 12  # at least, so that a batch mixes many warps
FADE_FROM, FADE_TO = 0.72, 0.33  # from 72% of the run, distortion weakens to a third


class Chunk(NamedTuple):
    inputs: Floats  # (n, D) or (n, k)
    targets: Floats  # (n, K)
    rows: NDArray[np.intp]  # (n,) places in the training set
    outputs: Floats  # (n, K) room for what the network makes of them


@dataclass(frozen=True)
class ChunkMaker:
    parts: Sequence[NDArray[Any]]  # the samples, (n, height, width) or (n, D), end to end
    to_floats: ToFloats
    classes: int
    recipe: Recipe
    basis: Basis | None
    sampler: Sampler
    rng: np.random.Generator  # for warps and noise

    @property
    def width(self) -> int:
        """The number of inputs that the network in training has."""
        return int(self.basis.P.shape[1] if self.basis else self.parts[0][0].size)

    @property
    def epoch_size(self) -> int:
        return len(self.sampler.labels)

    def chunks(self) -> Iterator[Chunk]:
        """All the epochs, one after another."""
        recipe, smoothing = self.recipe, self.recipe.label_smoothing
        batches = max(1, CHUNK_NUMBERS // (self.width + 2 * self.classes) // recipe.batch_size)
        size = batches * recipe.batch_size
        for epoch in range(recipe.epochs):
            fade = float(np.interp((epoch + 1) / recipe.epochs, [FADE_FROM, 1], [1, FADE_TO]))
            order = self.sampler.next_epoch()
            for start in range(0, len(order), size):
                inputs, rows = self._inputs(order[start : start + size], fade)
                targets = one_hot(self.sampler.labels[rows], self.classes) * (1 - smoothing)
                targets += smoothing / self.classes
                yield Chunk(inputs, targets, rows, np.empty_like(targets))

    def features(self, samples: NDArray[Any], warp: Warp | None = None) -> Floats:
        """The network's inputs for some samples, all moved by one warp if it is given."""
        x = self.to_floats(samples)
        if self.basis is None:
            return warp.move(x) if warp else x
        if warp is None:
            return self.basis.project(x)
        # (x M) P = x (M P): warping the k columns of P stands in for warping every image.
        return Basis(warp.resample(self._pen_terms), self.basis.offset).project(x)

    @cached_property
    def _pen_terms(self) -> Floats:
        assert self.basis
        return pen_terms(self.basis.P, self.parts[0].shape[1:])

    def _inputs(self, rows: NDArray[np.intp], fade: float) -> tuple[Floats, NDArray[np.intp]]:
        recipe, size = self.recipe, GROUP_PIXELS // self.parts[0][0].size
        if recipe.distortion:
            size = min(size, recipe.images_per_warp, len(rows) // GROUPS_IN_CHUNK)
        groups = np.array_split(rows, -(-len(rows) // max(1, size)))
        if recipe.distortion:
            strengths = fade * recipe.distortion, fade * recipe.pen_change
            warps = random_warps(len(groups), self.parts[0].shape[1:], *strengths, self.rng)
            pieces = [
                self.features(self._samples(g), w) for g, w in zip(groups, warps, strict=True)
            ]
            mixed = self.rng.permutation(len(rows))
            inputs, rows = np.concatenate(pieces).take(mixed, axis=0), rows[mixed]
        else:
            pieces = [self.features(self._samples(group)) for group in groups]
            inputs = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        if recipe.noise:
            inputs += (self.rng.random(inputs.shape, np.float32) - 0.5) * recipe.noise
        return inputs, rows

    def _samples(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        """Joining the parts into one array would double their memory."""
        samples, start = self.parts[0].take(rows, axis=0, mode="clip"), len(self.parts[0])
        for part in self.parts[1:]:
            later = rows >= start
            samples[later] = part.take(rows[later] - start, axis=0, mode="clip")
            start += len(part)
        return samples
