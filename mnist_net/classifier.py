"""A trained network, with all that it needs to be used and scored."""

import logging
import math
import platform
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import __version__
from .data.dataset import Dataset, check_size
from .data.door import (
    LEAST_TO_TURN,
    Levels,
    admitted,
    in_class_order,
    upright,
    with_shape,
    wrong_size,
)
from .data.named.load import load_dataset
from .data.pixels import RGBA, Pixels, as_images, image_shape
from .data.seen import HoldOut, Seen, draw_lots
from .data.splits import Splits
from .errors import DataError
from .functions import Floats, softmax
from .model import TwoLayerNet
from .pictures.preparation import Preparation
from .training.inputs import as_inputs, in_blocks
from .training.metrics import Epoch, Evaluation, probabilities, score

log = logging.getLogger(__name__)

MNIST_SHAPE = (28, 28)
MOST_INK = 0.35  # share of the pixels, beyond which gathering rows costs more than it saves


class Scored(NamedTuple):
    """Images to score a model on, and what they are to it."""

    data: Dataset
    held_out: bool  # they are the share that training set aside
    trained_on: int  # how many of them the model was trained on
    exact: bool = True  # format 1 recorded only a sample, so its count is an estimate

    @property
    def description(self) -> str:
        if not self.trained_on:
            return "held-out images" if self.held_out else "test images"
        some = f"{self.trained_on:,} that" if self.exact else "ones"
        return f"images, including {some} the model was trained on"


@dataclass(frozen=True, eq=False)
class Classifier:
    """What a model file holds. docs/model-file.md describes each field."""

    net: TwoLayerNet
    classes: tuple[str, ...]
    preparation: Preparation
    levels: Levels = field(default_factory=Levels)
    dataset: str | None = None  # the name of a set in the catalogue
    seen: Seen = field(default_factory=Seen)
    split: HoldOut = field(default_factory=HoldOut)
    settings: dict[str, Any] = field(default_factory=dict)
    history: list[Epoch] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    rejects: bool = False  # it learned an extra class, "none of these", whose logit is 0
    plain_curves: bool = False  # the history's training figures are on plain images, not batches
    train_size: int | None = None
    own_copy: bool = False  # its named set was read from the user's files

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
        seen = parent.seen if parent else Seen()
        if parent and parent.dataset == "mnist" and not seen.latest:  # format 1 has no hashes
            seen = Seen().adding(load_dataset().train)
        return cls(
            net=net,
            classes=data.train.classes,
            preparation=data.preparation,
            levels=data.levels,
            dataset=parent.dataset if parent else data.train.name,
            seen=seen.adding(data.train),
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
            own_copy=(parent or data.train).own_copy,
        )

    @classmethod
    def around(cls, net: TwoLayerNet) -> "Classifier":
        """A network that was trained by hand, on `pixels / 255`. Its classes are numbered."""
        shape = image_shape(len(net.params["W1"]))
        plain = Preparation(shape, False, "any")
        classes = tuple(map(str, range(len(net.params["b2"]))))
        return cls(net, classes, Preparation.like_mnist() if shape == MNIST_SHAPE else plain)

    def __repr__(self) -> str:
        sizes = "-".join(map(str, (*self.net.params["W1"].shape, len(self.classes))))
        trained = f", trained on {self.train_size:,} images" if self.train_size else ""
        named = f" ({self.dataset})" if self.dataset else ""
        return f"<Classifier {sizes}, {self.net.activation}{trained}{named}>"

    @property
    def would_download(self) -> bool:
        """Whether loading its named set would fetch what the user has their own copy of."""
        return self.own_copy and self.dataset != "mnist"

    def predict_proba(self, images: ArrayLike) -> Floats:
        """Probabilities, (n, K), for one image or many, flat or not, in any range or polarity."""
        images, shape = np.asarray(images), self.preparation.shape
        if images.shape[1:] != shape:
            images = _stacked(images, shape)
        if not 0 < len(images) < LEAST_TO_TURN:
            return self.outputs(self.conform(Dataset.from_arrays(images)).images)
        # The same door, without the cost of a Dataset.
        return self.outputs(self.levels.match(with_shape(as_images(images), shape), "arrays")[0])

    def predict(self, images: ArrayLike) -> NDArray[np.str_]:
        """The class name of each image."""
        best: NDArray[np.intp] = self.predict_proba(images).argmax(axis=1)
        return self._names[best]

    def outputs(self, images: Pixels) -> Floats:
        """Probabilities for images that have come through `conform`."""
        y = _for_one(self.net, images[0]) if len(images) == 1 else probabilities(self.net, images)
        if math.isnan(y[0, 0] if len(y) == 1 else y[:, 0].sum()):  # softmax spreads it along a row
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

    @overload
    def conform(self, data: Dataset) -> Dataset: ...
    @overload
    def conform(self, data: Splits) -> Splits: ...
    def conform(self, data: Dataset | Splits) -> Dataset | Splits:
        """`data` in the model's shape, range, background, orientation and class order."""
        if isinstance(data, Splits):
            return self._conformed_splits(data)
        data = admitted(data, self.preparation.shape, self.levels)
        if data.classes:
            data = in_class_order(data, self.classes, self.dataset)
        return upright(data, self.outputs)

    def unseen_part(self, data: Dataset) -> Scored:
        """The images of `data` to score: the held-out share, if it is the training data."""
        data.require_labels()
        data = self.conform(data)
        seen, is_training_data = self.seen.find(data)
        if is_training_data and self.split.cutoffs:
            held_out = self.split.share(data.labels, draw_lots(data.images, self.split.seed))
            if (held_out := held_out & ~seen).any():
                return Scored(data.take(held_out), True, 0)
        # A fingerprint is of prepared images, and each release prepares pictures its own way.
        recorded = self.seen.latest or (self.seen.fingerprint and not data.from_pictures)
        if not (recorded or self.dataset or data.name or seen.any()):
            log.warning("The model file cannot tell whether it was trained on %s.", data.source)
        return Scored(data, False, int(seen.sum()), not self.seen.fingerprint)

    @cached_property
    def _names(self) -> NDArray[np.str_]:
        return np.array(self.classes, np.str_)

    def _conformed_splits(self, data: Splits) -> Splits:
        train = self.conform(data.train)
        cutoffs = np.zeros(len(self.classes) if data.split.cutoffs else 0, np.int64)
        if data.split.cutoffs:
            cutoffs[train.labels] = np.array(data.split.cutoffs)[data.train.labels]
        split = replace(data.split, cutoffs=cutoffs.tolist())
        validation = data.validation and self.conform(data.validation)
        test = self.conform(data.test)
        return Splits(train, test, self.preparation, split, validation, self.levels)


def _stacked(images: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    """One image as a set of one. A grid is an image, unless its rows are as long as images."""
    grid = images.ndim == 2 and images.shape[1] != shape[0] * shape[1]
    if grid or (images.ndim == 3 and images.shape[2] <= RGBA):
        if images.size and images.shape[:2] != shape:
            raise wrong_size(images.shape[:2], shape)
        images = images[None]
    check_size(np.atleast_2d(images).shape)
    return np.atleast_2d(images)


def _for_one(net: TwoLayerNet, image: Pixels) -> Floats:
    """Reading W1 is most of one image's work, and the rows of its blank pixels add nothing."""
    pixels = image.ravel()
    inked = pixels.astype(bool).nonzero()[0]
    if len(inked) < MOST_INK * len(pixels) and type(net) is TwoLayerNet:
        whole, net = net, object.__new__(TwoLayerNet)
        vars(net).update(
            vars(whole), params=whole.params | {"W1": whole.params["W1"].take(inked, 0)}
        )
        pixels = pixels.take(inked)
    with np.errstate(all="ignore"):  # the caller tests the result
        return net.forward(as_inputs(pixels[None]))


def evaluate(model: Classifier | TwoLayerNet, data: Dataset | Splits) -> Evaluation:
    """Score every image of a Dataset, or the test images of Splits."""
    test = data.test if isinstance(data, Splits) else data
    test.require_labels()
    if isinstance(model, TwoLayerNet):  # it knows the images and labels just as they are
        model = replace(Classifier.around(model), levels=Levels(test.white))
        if len(test.classes) == len(model.classes):
            model = replace(model, classes=test.classes)
    test = model.conform(test)
    return score(model.outputs(test.images), test.labels, model.classes)
