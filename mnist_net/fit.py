"""From samples to a trained model: plan the run, set it up, and measure it after each epoch."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .classifier import Classifier
from .data.dataset import Dataset, OnProgress
from .data.splits import Splits
from .errors import SettingsError, TrainingError
from .functions import Floats
from .model import TwoLayerNet
from .trainer import initial_members, train_members
from .training.adapting import make_recipe
from .training.basis import Basis, fit_basis
from .training.batches import Batches
from .training.chunks import ChunkMaker
from .training.cores import one_blas_thread
from .training.inputs import as_inputs, in_blocks
from .training.metrics import Epoch, loss_and_accuracy, probabilities, score
from .training.recipes import DEFAULT_PRESET, DEFAULT_SEED, Recipe
from .training.sampling import Sampler

BASIS_SAMPLES_PER_COMPONENT = 40
BASIS_SAMPLE_NUMBERS = 1 << 24  # bounds the sample's memory when images are large
CURVE_SAMPLE = 4000  # training images that are scored after each epoch
CHANCE_SAMPLE = 2000
CHANCE_MARGIN = 0.05  # of the way from chance to perfect

Labelled = tuple[NDArray[Any], NDArray[np.intp]]


class Run:
    """One training run on arrays. `to_floats` turns samples into the saved network's inputs."""

    def __init__(
        self,
        training: Labelled,
        classes: int,
        to_floats: Callable[[NDArray[Any]], Floats],
        recipe: Recipe,
        seed: int,
    ) -> None:
        # A stream for each purpose, so that switching one technique off leaves the rest alone.
        weights, shuffling, distortion, sampling, scoring = (
            np.random.default_rng(stream) for stream in np.random.SeedSequence(seed).spawn(5)
        )
        samples, labels = training
        basis = _basis_for(samples, to_floats, recipe, sampling) if recipe.basis else None
        sampler = Sampler(labels, recipe.focus, shuffling)
        self.maker = ChunkMaker(samples, to_floats, classes, recipe, basis, sampler, distortion)
        self.members = initial_members(self.maker.width, classes, recipe, weights)
        rows = scoring.permutation(len(samples))[:CURVE_SAMPLE]
        self.curve_sample = samples[rows], labels[rows]

    def epochs(
        self, held_out: Labelled | None = None, on_fed: Callable[[int], None] | None = None
    ) -> Iterator[Epoch]:
        """Train. `held_out` is only scored."""
        on_training = self._scorer(*self.curve_sample)
        on_held_out = held_out and self._scorer(*held_out)
        nets = train_members(self.members, Batches(self.maker, on_fed), self.maker.recipe)
        start = time.perf_counter()
        for epoch, self.joined in enumerate(nets, 1):
            seconds = time.perf_counter() - start
            loss, accuracy = on_held_out(self.joined) if on_held_out else (None, None)
            yield Epoch(epoch, *on_training(self.joined), loss, accuracy, seconds)
            start = time.perf_counter()

    def network(self) -> TwoLayerNet:
        """The last finished epoch's result, as a plain network on the samples' own inputs."""
        with np.errstate(all="ignore"):  # callers test the result
            return self.maker.basis.fold(self.joined) if self.maker.basis else self.joined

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


def _basis_for(
    samples: NDArray[Any],
    to_floats: Callable[[NDArray[Any]], Floats],
    recipe: Recipe,
    rng: np.random.Generator,
) -> Basis:
    most = BASIS_SAMPLE_NUMBERS // samples[0].size
    rows = rng.permutation(len(samples))[: min(BASIS_SAMPLES_PER_COMPONENT * recipe.basis, most)]
    with one_blas_thread(), np.errstate(all="ignore"):
        return fit_basis(to_floats(samples[rows]), recipe.basis, recipe.whitening, rng)


@dataclass(frozen=True)
class Plan:
    preset: str
    seed: int
    recipe: Recipe


def plan(
    data: Splits, preset: str = DEFAULT_PRESET, seed: int = DEFAULT_SEED, **settings: Any
) -> Plan:
    """What `train` will do for these arguments."""
    count, inputs = len(data.train), data.train.images[0].size
    if settings.get("distortion") and min(data.preparation.shape) < 2:
        raise SettingsError("distortion needs images with rows and columns.")
    handwriting, classes = data.preparation.handwriting, len(data.train.classes)
    return Plan(preset, seed, make_recipe(preset, count, inputs, classes, handwriting, **settings))


def train(
    data: Splits,
    preset: str = DEFAULT_PRESET,
    *,
    seed: int = DEFAULT_SEED,
    on_epoch: Callable[[Epoch], None] | None = None,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Classifier:
    """Train with a preset. `settings` are fields of `Recipe`, such as hidden=100."""
    return carry_out(plan(data, preset, seed, **settings), data, on_epoch, on_progress)


def carry_out(
    plan: Plan,
    data: Splits,
    on_epoch: Callable[[Epoch], None] | None = None,
    on_progress: OnProgress | None = None,
) -> Classifier:
    recipe, held_out, fed = plan.recipe, data.validation or data.test, 0
    training = data.train.images, data.train.labels
    run = Run(training, len(data.train.classes), as_inputs, recipe, plan.seed)

    def on_fed(count: int) -> None:
        nonlocal fed
        fed += count
        if on_progress:
            on_progress("training", fed, recipe.epochs * len(data.train))

    history = []
    for epoch in run.epochs((held_out.images, held_out.labels), on_fed):
        history.append(epoch)
        if on_epoch:
            on_epoch(epoch)
    net = run.network()
    _check_learned(net, data.train, recipe)
    settings = {"preset": plan.preset, "seed": int(plan.seed), **asdict(recipe)}
    return Classifier.of(net, data, settings, history)


def _check_learned(net: TwoLayerNet, data: Dataset, recipe: Recipe) -> None:
    """The loss is capped, so it can stay finite while the network is useless."""
    sample = data.take(np.random.default_rng(0).permutation(len(data))[:CHANCE_SAMPLE])
    y = probabilities(net, sample.images)
    # Recall is averaged over classes, so that always naming the commonest counts as chance.
    counts = np.bincount(sample.labels)
    right = np.bincount(sample.labels, y.argmax(axis=1) == sample.labels)
    recall, chance = np.mean(right[counts > 0] / counts[counts > 0]), 1 / np.count_nonzero(counts)
    finite = np.isfinite(y).all() and all(np.isfinite(p).all() for p in net.params.values())
    if finite and recall >= chance + CHANCE_MARGIN * (1 - chance):
        return
    if not finite or score(y, sample.labels, data.classes).loss > 1.1 * np.log(len(data.classes)):
        cause = f"The rate is probably too high: try less than {recipe.lr:g} (--lr)."
    else:
        cause = (
            f"Either the rate of {recipe.lr:g} (--lr) is far off, the run is too short "
            "(--epochs), or the labels do not match the images."
        )
    raise TrainingError(f"The network ended at chance accuracy on its own training data. {cause}")
