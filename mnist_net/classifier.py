"""A trained network with all that it needs to be used, and the steps that make and score one."""

import platform
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .datasets.catalogue import CATALOGUE
from .datasets.dataset import Dataset, OnProgress, check_size, with_shape
from .datasets.pixels import Pixels, as_images
from .datasets.preparation import Preparation
from .datasets.splits import Split, Splits, image_hashes
from .errors import DataError, SettingsError, TrainingError, about
from .functions import Floats
from .metrics import Evaluation, probabilities, score
from .model import TwoLayerNet
from .recipes import DEFAULT_PRESET, DEFAULT_SEED, Recipe, make_recipe
from .trainer import Epoch, Trainer
from .version import __version__

SEEN_IMAGES = "images, including ones the model was trained on"
CHANCE_SAMPLE = 2000
CHANCE_MARGIN = 0.05  # of the way from chance to perfect


@dataclass(frozen=True, eq=False)
class Classifier:
    """What a model file holds. docs/model-file.md describes each field."""

    net: TwoLayerNet
    classes: tuple[str, ...]
    preparation: Preparation
    dataset: str | None  # the name of a set in the catalogue
    fingerprint: list[int]
    split: Split
    settings: dict[str, Any]
    history: list[Epoch]
    versions: dict[str, str]

    def predict_proba(self, images: ArrayLike) -> Floats:
        """Probabilities, (n, K), for one image or many, flat or not, in 0-255 or 0-1."""
        images, shape = np.asarray(images), self.preparation.shape
        if images.ndim == 1 or images.shape == shape:
            images = images[None]
        check_size(images.shape)
        return self.outputs(with_shape(as_images(images), shape))

    def predict(self, images: ArrayLike) -> NDArray[np.str_]:
        """The class name of each image."""
        best: NDArray[np.intp] = self.predict_proba(images).argmax(axis=1)
        return np.array(self.classes, np.str_)[best]

    def outputs(self, images: Pixels) -> Floats:
        """Probabilities for images that are already bytes of the model's shape."""
        y = probabilities(self.net, images)
        if not np.isfinite(y).all():
            raise DataError("The model's weights are so large that they overflow. Train it again.")
        return y

    def in_own_terms(self, data: Dataset) -> Dataset:
        """`data` in the model's image shape and class order."""
        data.require_labels()
        if self.dataset in CATALOGUE and data.source not in CATALOGUE:
            # A user's copy of a named set numbers the classes that the model has names for.
            named = {str(number): name for number, name in enumerate(self.classes)}
            data = replace(data, classes=tuple(named.get(name, name) for name in data.classes))
        with about(data.source):
            data = replace(data, images=with_shape(data.images, self.preparation.shape))
        return data.with_classes(self.classes)

    def unseen_part(self, data: Dataset) -> tuple[Dataset, str]:
        """The images of `data` to score, and what they are, in words."""
        data = self.in_own_terms(data)
        hashes = image_hashes(data.images, self.split.seed)
        overlap = np.isin(self.fingerprint, hashes).mean()
        if overlap >= 0.5 and self.split.cutoffs:
            held_out = hashes < np.array(self.split.cutoffs)[data.labels]
            if held_out.any():
                return data.take(held_out), "held-out images"
        if overlap > 1 / len(self.fingerprint):  # one shared image may be a blank
            return data, SEEN_IMAGES
        return data, "test images"


def plan(data: Splits, preset: str = DEFAULT_PRESET, **settings: Any) -> Recipe:
    """The recipe that `train` follows for these arguments."""
    count, inputs = len(data.train), data.train.images[0].size
    if settings.get("distortion") and min(data.preparation.shape) < 2:
        raise SettingsError("distortion needs images with rows and columns.")
    handwriting = data.preparation.handwriting
    return make_recipe(preset, count, inputs, len(data.train.classes), handwriting, **settings)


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
    recipe = plan(data, preset, **settings)
    held_out = data.validation or data.test
    trainer = Trainer(data.train.images, data.train.labels, len(data.train.classes), recipe, seed)

    def fed(count: int) -> None:
        if on_progress:
            on_progress("training", count, recipe.epochs * len(data.train))

    history = []
    for epoch in trainer.run((held_out.images, held_out.labels), fed):
        history.append(epoch)
        if on_epoch:
            on_epoch(epoch)
    net = trainer.network()
    _check_learned(net, data.train, recipe)
    return Classifier(
        net=net,
        classes=data.train.classes,
        preparation=data.preparation,
        dataset=data.name,
        fingerprint=data.fingerprint(),
        split=data.split,
        settings={"preset": preset, "seed": int(seed), **asdict(recipe)},
        history=history,
        versions={
            "mnist_net": __version__,
            "numpy": np.__version__,
            "python": platform.python_version(),
        },
    )


def evaluate(model: Classifier, data: Dataset | Splits) -> Evaluation:
    """Score every image of a Dataset, or the test images of Splits."""
    test = model.in_own_terms(data.test if isinstance(data, Splits) else data)
    return score(model.outputs(test.images), test.labels, model.classes)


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
