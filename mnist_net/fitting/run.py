"""One training run on arrays: the parts put together, and the figures after each epoch."""

import time
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import TwoLayerNet
from ..trainer import train_members
from ..training.basis import basis_for
from ..training.batches import Batches
from ..training.chunks import ChunkMaker
from ..training.cores import one_blas_thread
from ..training.folding import split, with_last_class, without_last_class
from ..training.generated.extras import NOT_A_DIGIT, generate
from ..training.initial import initial_members
from ..training.inputs import Labelled, ToFloats, in_blocks
from ..training.metrics import Epoch, loss_and_accuracy
from ..training.recipes import Recipe
from ..training.sampling import Sampler, balanced_odds

CURVE_SAMPLE = 3000  # training images that are scored after each epoch
INIT_SAMPLE = 300  # of those, the ones that the first weights are scaled to
# Generated images are often hard, so at even odds focus would let them crowd out the real ones.
FORM_ODDS, NON_DIGIT_ODDS = 0.7, 0.4
OWN_SHARE = 0.12  # the user's images weigh at least this much beside the replayed ones
MOST_OWN_ODDS = 20  # but a handful of images is not drawn so often that it is learned by heart


class Run:
    """`to_floats` turns samples into the inputs that the finished network reads.

    Training goes on from `start`, if given, and mixes in `replay` so that it is not forgotten.
    """

    @one_blas_thread()  # more would round differently, so the weights would depend on the cores
    def __init__(
        self,
        training: Labelled,
        classes: int,
        to_floats: ToFloats,
        recipe: Recipe,
        seed: int,
        start: TwoLayerNet | None = None,
        replay: Labelled | None = None,
    ) -> None:
        # A stream for each purpose, so that switching one technique off leaves the rest alone.
        weights, shuffling, distortion, sampling, scoring, drawing = (
            np.random.default_rng(stream) for stream in np.random.SeedSequence(seed).spawn(6)
        )
        rows = scoring.permutation(len(training[0]))[:CURVE_SAMPLE]
        self.curve_sample = training[0][rows], training[1][rows]
        self.rejects = recipe.non_digits > 0
        classes += self.rejects

        parts = [replay, training] if replay else [training]
        odds = [balanced_odds(labels, recipe.balance) for _, labels in parts]
        if replay:
            odds[1] *= np.clip(OWN_SHARE * len(odds[0]) / len(odds[1]), 1, MOST_OWN_ODDS)
        if recipe.forms or recipe.non_digits:
            parts.append(generate(parts[0], recipe.forms, recipe.non_digits, drawing))
            odds.append(np.where(parts[-1][1] == NOT_A_DIGIT, NON_DIGIT_ODDS, FORM_ODDS))
        samples, labels = zip(*parts, strict=True)
        sampler = Sampler(np.concatenate(labels), np.concatenate(odds), recipe.focus, shuffling)

        basis = basis_for(samples[0], to_floats, recipe, sampling, start) if recipe.basis else None
        self.maker = ChunkMaker(samples, to_floats, classes, recipe, basis, sampler, distortion)
        if start is None:
            some, shape = (
                self.maker.features(self.curve_sample[0][:INIT_SAMPLE]),
                samples[0].shape[1:],
            )
            self.members = initial_members(some, shape, basis, classes, recipe, weights)
        else:
            start = with_last_class(start) if self.rejects else start
            self.members = split(basis.unfold(start) if basis else start, recipe.members)

    def epochs(
        self, held_out: Labelled | None = None, on_fed: Callable[[int], object] | None = None
    ) -> Generator[Epoch, None, None]:
        """Train. `held_out` is only scored."""
        on_training = self._scorer(*self.curve_sample)
        on_held_out = held_out and self._scorer(*held_out)
        nets = train_members(self.members, Batches(self.maker, on_fed), self.maker.recipe)
        start = time.perf_counter()
        for epoch, net in enumerate(nets, 1):
            seconds = time.perf_counter() - start
            net = without_last_class(net) if self.rejects else net
            loss, accuracy = on_held_out(net) if on_held_out else (None, None)
            figures = Epoch(epoch, *on_training(net), loss, accuracy, seconds)
            self.latest = net
            yield figures
            start = time.perf_counter()

    @one_blas_thread()
    def network(self) -> TwoLayerNet:
        """The last finished epoch's result, as a plain network on the samples' own inputs."""
        with np.errstate(all="ignore"):  # callers test the result
            return self.maker.basis.fold(self.latest) if self.maker.basis else self.latest

    def _scorer(
        self, samples: NDArray[Any], labels: NDArray[np.intp]
    ) -> Callable[[TwoLayerNet], tuple[float, float]]:
        """Components are few, so they are worked out once and kept."""
        features, basis = self.maker.features, self.maker.basis
        kept = in_blocks(features, samples) if basis else samples

        def scores(net: TwoLayerNet) -> tuple[float, float]:
            forward = net.forward if basis else lambda block: net.forward(features(block))
            return loss_and_accuracy(in_blocks(forward, kept, len(net.params["b1"])), labels)

        return scores
