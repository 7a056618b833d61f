"""The trainer as a scikit-learn classifier."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import DataError, SettingsError, needs_extra
from .fitting.planning import recipe_for
from .fitting.run import Run
from .fitting.scaling import Scaling
from .functions import Floats
from .training.inputs import in_blocks
from .training.recipes import DEFAULT_PRESET, DEFAULT_SEED

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data


class TwoLayerClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A two-layer network for any features and labels.

    A setting left at None comes from the preset, adapted to the data; `recipe_` has the outcome.
    Give `handwriting_shape`, such as (28, 28), if the rows are images of handwriting: they are then
    warped in training. Fitted, `net_` is a `TwoLayerNet` on the features exactly as given.
    """

    def __init__(
        self,
        preset: str = DEFAULT_PRESET,
        *,
        hidden: int | None = None,
        activation: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        lr: float | None = None,
        momentum: float | None = None,
        weight_decay: float | None = None,
        handwriting_shape: tuple[int, int] | None = None,
        random_state: Any = DEFAULT_SEED,
    ) -> None:
        self.preset = preset
        self.hidden = hidden
        self.activation = activation
        self.epochs = epochs
        self.batch_size = batch_size
        self.lr = lr
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.handwriting_shape = handwriting_shape
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> "TwoLayerClassifier":
        samples, targets = validate_data(self, X, y, dtype=[np.float32, np.float64, np.uint8])
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        count, inputs, classes = len(samples), samples.shape[1], len(self.classes_)

        if classes < 2:
            raise DataError("y has only one class. Training needs at least two.")

        settings = self.get_params()
        preset, shape = settings.pop("preset"), settings.pop("handwriting_shape")
        if shape is not None:
            if len(shape) != 2 or min(shape) < 2 or math.prod(shape) != inputs:
                raise SettingsError(f"handwriting_shape {shape} does not fit {inputs} features.")
            samples = samples.reshape(count, *shape)
        seed = settings.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)

        handwriting = shape is not None
        scaling, training = Scaling.fitted_to(samples, handwriting), (samples, labels)
        self.recipe_ = recipe_for(training, classes, scaling, preset, handwriting, None, settings)
        run = Run(training, classes, scaling, self.recipe_, int(seed))
        self.loss_curve_ = [epoch.train_loss for epoch in run.epochs()]
        self.net_ = scaling.fold(run.network())
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        samples = validate_data(self, X, reset=False)
        return in_blocks(self.net_.forward, samples, self.recipe_.hidden)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
