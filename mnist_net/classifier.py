"""A trained network, with all that it needs to be used and scored."""

import platform
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import __version__
from .data.dataset import Dataset, check_size, with_shape
from .data.pixels import Pixels, as_images
from .data.splits import HoldOut, Splits, image_hashes
from .errors import DataError, about
from .functions import Floats, softmax
from .model import TwoLayerNet
from .pictures.preparation import Preparation
from .training.inputs import as_inputs, in_blocks
from .training.metrics import Epoch, Evaluation, probabilities, score


class Scored(NamedTuple):
    """Images to score a model on, and what they are to it."""

    data: Dataset
    held_out: bool  # they are the share that training set aside
    trained_on: int  # how many of them the model was trained on

    @property
    def description(self) -> str:
        if self.trained_on:
            return "images, including ones the model was trained on"
        return "held-out images" if self.held_out else "test images"


@dataclass(frozen=True, eq=False)
class Classifier:
    """What a model file holds. docs/model-file.md describes each field."""

    net: TwoLayerNet
    classes: tuple[str, ...]
    preparation: Preparation
    dataset: str | None  # the name of a set in the catalogue
    fingerprint: list[int]
    split: HoldOut
    settings: dict[str, Any]
    history: list[Epoch]
    versions: dict[str, str]
    rejects: bool = False  # it learned an extra class, "none of these", whose logit is 0
    plain_curves: bool = False  # the history's training figures are on plain images, not batches
    train_size: int | None = None

    @classmethod
    def of(
        cls,
        net: TwoLayerNet,
        data: Splits,
        settings: dict[str, Any] | None = None,
        history: list[Epoch] | None = None,
        *,
        rejects: bool = False,
        parent: "Classifier | None" = None,
    ) -> "Classifier":
        """A network that was trained on `data.train`, perhaps starting from `parent`."""
        return cls(
            net=net,
            classes=data.train.classes,
            preparation=data.preparation,
            dataset=parent.dataset if parent else data.train.name,
            fingerprint=data.fingerprint(),
            split=data.split,
            settings=settings or {},
            history=history or [],
            versions={
                "mnist_net": __version__,
                "numpy": np.__version__,
                "python": platform.python_version(),
            },
            rejects=rejects,
            plain_curves=True,
            train_size=len(data.train),
        )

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

    def confidences(self, images: Pixels) -> Floats:
        """Like `outputs`, but a row falls short of 1 by the probability of "none of these"."""
        if not self.rejects:
            return self.outputs(images)

        def with_extra_class(block: Pixels) -> Floats:
            logits = self.net.forward_cached(as_inputs(block)).a2
            return softmax(np.column_stack([logits, np.zeros_like(logits[:, 0])]))[:, :-1]

        return in_blocks(with_extra_class, images, len(self.net.params["b1"]))

    def conform(self, data: Dataset) -> Dataset:
        """`data` in the model's image shape and class order."""
        data.require_labels()
        if self.dataset and not data.name:
            # A user's copy of a named set numbers the classes that the model has names for.
            named = {str(number): name for number, name in enumerate(self.classes)}
            data = replace(data, classes=tuple(named.get(name, name) for name in data.classes))
        with about(data.source):
            data = replace(data, images=with_shape(data.images, self.preparation.shape))
        return data.with_classes(self.classes)

    def unseen_part(self, data: Dataset) -> Scored:
        """The images of `data` to score."""
        data = self.conform(data)
        hashes = image_hashes(data.images, self.split.seed)
        overlap = np.isin(self.fingerprint, hashes).mean()
        if overlap >= 0.5 and self.split.cutoffs:
            held_out = hashes < np.array(self.split.cutoffs)[data.labels]
            if held_out.any():
                return Scored(data.take(held_out), True, 0)
        shared = round(overlap * len(self.fingerprint))
        return Scored(data, False, shared if shared > 1 else 0)  # one may be a blank


def evaluate(model: Classifier, data: Dataset | Splits) -> Evaluation:
    """Score every image of a Dataset, or the test images of Splits."""
    test = model.conform(data.test if isinstance(data, Splits) else data)
    return score(model.outputs(test.images), test.labels, model.classes)
