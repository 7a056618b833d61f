"""The training loop: arrays and a recipe go in, and a record comes out after each epoch."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .basis import Basis, fit_basis
from .batches import Chunk, chunks, features, one_ahead
from .blas import one_blas_thread
from .datasets.dataset import as_inputs
from .errors import TrainingError
from .focus import Focus
from .metrics import loss_and_accuracy, probabilities
from .model import TwoLayerNet
from .optimizer import SGD
from .recipes import Recipe

BASIS_SAMPLES_PER_COMPONENT = 40
BASIS_SAMPLE_NUMBERS = 1 << 24  # bounds the sample's memory when images are large
LARGE_PRODUCT = 50_000_000  # multiplications; from here a step gains from all the cores

Labelled = tuple[NDArray[Any], NDArray[np.intp]]


@dataclass(frozen=True)
class Epoch:
    """The training figures are means over the epoch's batches, as they were fed."""

    epoch: int
    train_loss: float
    train_accuracy: float
    held_out_loss: float | None
    held_out_accuracy: float | None
    seconds: float


class Trainer:
    """Mini-batch SGD on uint8 images, (n, height, width), or on float rows, (n, D)."""

    def __init__(
        self,
        samples: NDArray[Any],
        labels: NDArray[np.intp],
        classes: int,
        recipe: Recipe,
        seed: int,
    ) -> None:
        # A stream for each purpose, so that switching one technique off leaves the rest alone.
        weights, shuffling, distortion, sampling = (
            np.random.default_rng(stream) for stream in np.random.SeedSequence(seed).spawn(4)
        )
        self.recipe = recipe
        self.count = len(samples)
        self.basis = _basis_for(samples, recipe, sampling) if recipe.basis else None
        inputs = self.basis.P.shape[1] if self.basis else samples[0].size
        self.net = _initial_net(inputs, classes, recipe, weights)
        self.sgd = SGD(self.net, recipe, recipe.epochs * math.ceil(self.count / recipe.batch_size))
        self.focus = Focus(self.count, recipe.focus, shuffling)
        order = self.focus.next_epoch
        self.chunks = chunks(samples, labels, classes, self.basis, recipe, order, distortion)

    def run(
        self, held_out: Labelled | None = None, on_progress: Callable[[int], None] | None = None
    ) -> Iterator[Epoch]:
        """Train. `held_out` is only scored; `on_progress` hears the count of samples fed."""
        weights = self.net.params["W1"].size
        all_cores = not self.basis and self.recipe.batch_size * weights >= LARGE_PRODUCT
        with nullcontext() if all_cores else one_blas_thread():
            ready = self.chunks if all_cores else one_ahead(self.chunks)
            yield from self._epochs(ready, held_out, on_progress)

    def _epochs(
        self,
        ready: Iterator[Chunk],
        held_out: Labelled | None,
        on_progress: Callable[[int], None] | None,
    ) -> Iterator[Epoch]:
        held_out_inputs = None
        for epoch in range(1, self.recipe.epochs + 1):
            start = time.perf_counter()
            seen, loss, accuracy = 0, 0.0, 0.0
            while seen < self.count:
                chunk = next(ready)
                chunk_loss, chunk_accuracy = self._learn(chunk)
                seen += len(chunk.labels)
                loss += chunk_loss * len(chunk.labels)
                accuracy += chunk_accuracy * len(chunk.labels)
                self._check_finite(loss, epoch)
                if on_progress:
                    on_progress((epoch - 1) * self.count + seen)
            self.focus.end_epoch()
            seconds = time.perf_counter() - start

            scores: tuple[float | None, float | None] = (None, None)
            if held_out:
                if held_out_inputs is None:
                    images = held_out[0]
                    held_out_inputs = features(images, self.basis) if self.basis else images
                scores = loss_and_accuracy(probabilities(self.net, held_out_inputs), held_out[1])
            yield Epoch(epoch, loss / seen, accuracy / seen, *scores, seconds)

    def network(self) -> TwoLayerNet:
        """The result so far, as a plain network on the samples' own inputs."""
        return self.basis.fold(self.net) if self.basis else self.net

    def _learn(self, chunk: Chunk) -> tuple[float, float]:
        """One step for each batch. The loss and accuracy come from those same forward passes."""
        size = self.recipe.batch_size
        outputs = np.empty_like(chunk.targets)
        with np.errstate(all="ignore"):  # divergence is reported once, by _check_finite
            for start in range(0, len(outputs), size):
                batch = slice(start, start + size)
                cache = self.net.forward_cached(chunk.inputs[batch])
                self.sgd.step(cache, chunk.targets[batch])
                outputs[batch] = cache.y
            self.focus.observe(chunk.rows, outputs, chunk.labels)
        return loss_and_accuracy(outputs, chunk.labels)

    def _check_finite(self, loss: float, epoch: int) -> None:
        if not (math.isfinite(loss) and np.isfinite(self.net.params["W2"]).all()):
            raise TrainingError(
                f"Training diverged in epoch {epoch}: the numbers are no longer finite. "
                f"Try a much lower rate than {self.recipe.lr:g} (--lr)."
            )


def _basis_for(samples: NDArray[Any], recipe: Recipe, rng: np.random.Generator) -> Basis:
    wanted = min(
        BASIS_SAMPLES_PER_COMPONENT * recipe.basis, BASIS_SAMPLE_NUMBERS // samples[0].size
    )
    rows = rng.permutation(len(samples))[: max(wanted, 2)]
    with one_blas_thread():
        return fit_basis(as_inputs(samples[rows]), recipe.basis, recipe.whitening, rng)


def _initial_net(
    inputs: int, classes: int, recipe: Recipe, rng: np.random.Generator
) -> TwoLayerNet:
    net = TwoLayerNet(inputs, recipe.hidden, classes, recipe.init_std, recipe.activation, rng)
    if recipe.init == "scaled":
        net.params["W1"] /= math.sqrt(inputs)
        net.params["W2"][:] = 0
    net.params["b1"] += recipe.init_bias
    return net
