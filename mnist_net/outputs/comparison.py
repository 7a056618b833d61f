"""Scoring models on the same images, and telling a real gap between them from chance."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..classifier import Classifier, Scored
from ..errors import DataError
from ..functions import Floats
from ..pictures import MIN_CONFIDENCE
from ..training.metrics import Evaluation, Threshold, by_threshold, mcnemar, score
from .describing import differing_settings, weight_count

log = logging.getLogger(__name__)

THRESHOLDS = sorted({0.5, 0.8, 0.9, 0.95, 0.99, MIN_CONFIDENCE})
LEAST_TOTAL = 1e-20  # below this, a row of confidences has lost its ratios to underflow
MOST_SEEN = 0.5  # past this share of training images, a set is not test data
SIGNIFICANCE = 0.05
VERDICT_NOTE = (
    "The gap to the best is in points of accuracy. It is more than chance if McNemar's exact test "
    f"gives p < {SIGNIFICANCE}. That allows for the luck of the images, but not of the seed."
)


@dataclass(frozen=True, eq=False)
class Result:
    """One model's answers on a set of images, and their figures."""

    name: str
    model: Classifier
    scored: Scored
    said: NDArray[np.intp]  # (n,)
    confidence: Floats  # (n,) as mnist-predict gives it
    evaluation: Evaluation

    @classmethod
    def of(cls, name: str, model: Classifier, scored: Scored) -> "Result":
        images, labels = scored.data.images, scored.data.labels
        y = model.confidences(images)
        confidence = y.max(axis=1)
        if model.rejects:  # the loss is among the classes alone; this saves a second pass
            total = y.sum(axis=1, keepdims=True)
            y /= np.maximum(total, LEAST_TOTAL)
            if (lost := ~(total[:, 0] > LEAST_TOTAL)).any():
                y[lost] = model.outputs(images[lost])
        evaluation = score(y, labels, model.classes)
        return cls(name, model, scored, y.argmax(axis=1), confidence, evaluation)

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.said == self.scored.data.labels)

    @property
    def thresholds(self) -> list[Threshold]:
        return by_threshold(self.confidence, self.right, THRESHOLDS)


def on_same_images(
    names: Sequence[str], models: Sequence[Classifier], images_for: Callable[[Classifier], Scored]
) -> list[Result]:
    """Score every model on images that none was trained on, or say why that cannot be done."""

    def require(alike: Sequence[bool], cause: str, first: int = 0) -> None:
        if not all(alike):
            other = names[alike.index(False)]
            raise DataError(f"{names[first]} and {other} cannot be compared: {cause}")

    shape, classes = models[0].preparation.shape, set(models[0].classes)
    require([m.preparation.shape == shape for m in models], "they read images of different sizes.")
    require([set(m.classes) == classes for m in models], "they know different classes.")
    each = [images_for(model) for model in models]
    # A model that never saw the file is scored on the share that the others held out.
    first = next((i for i, scored in enumerate(each) if scored.held_out), 0)
    data = each[first].data
    if each[first].held_out:
        require(
            [not s.held_out or np.array_equal(s.data.images, data.images) for s in each],
            "each held out a different share of this data, and was trained on the other's. "
            "Train them with the same --seed, or give --data that neither has seen.",
            first,
        )
        each = [
            s if s.held_out else s._replace(data=model.conform(data), held_out=True)
            for model, s in zip(models, each, strict=True)
        ]
    truth = [np.array(scored.data.classes)[scored.data.labels] for scored in each]
    require(
        [np.array_equal(labels, truth[0]) for labels in truth],
        "they do not get the same images from this data. Give --data that both can read in full.",
    )
    return list(map(Result.of, names, models, _unseen_by_all(names, models, each)))


def _unseen_by_all(
    names: Sequence[str], models: Sequence[Classifier], each: list[Scored]
) -> list[Scored]:
    seen = np.zeros(len(each[0].data), bool)
    for name, model, scored in zip(names, models, each, strict=True):
        if scored.trained_on:
            seen |= model.seen.find(scored.data)[0]
            if seen.mean() > MOST_SEEN or not scored.exact:
                raise DataError(
                    f"This would not be a fair test: {name} was trained on images of "
                    f"{scored.data.source}. Give --data that none of the models has seen."
                )
    if seen.any():
        log.warning("Left out %s images that a model was trained on.", f"{seen.sum():,}")
    kept = ~seen if seen.any() else slice(None)  # a slice copies nothing
    return [scored._replace(data=scored.data.take(kept), trained_on=0) for scored in each]


def p_values(results: Sequence[Result]) -> list[float | None]:
    """For each model's gap to the most accurate one, which itself gets None."""
    best = min(results, key=lambda each: (each.evaluation.wrong, each.evaluation.loss))
    return [None if each is best else mcnemar(each.right, best.right) for each in results]


def figure_rows(results: Sequence[Result]) -> list[list[str]]:
    """A row for each figure, with a column for each model."""
    scores, chances = [each.evaluation for each in results], p_values(results)
    top = max(each.accuracy for each in scores)
    rows = {
        "model": [each.name for each in results],
        "accuracy": [f"{each.accuracy:.2%}" for each in scores],
        "loss": [f"{each.loss:.4f}" for each in scores],
        "weights": [f"{weight_count(each.model):,}" for each in results],
        "gap": [f"{100 * (each.accuracy - top):.2f}" for each in scores],
        "p": ["-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" for p in chances],
        "verdict": [
            "best" if p is None else "worse" if p < SIGNIFICANCE else "may be chance"
            for p in chances
        ],
    }
    return [[name, *row] for name, row in rows.items()]


def setting_rows(results: Sequence[Result]) -> list[list[str]]:
    return [[name, *row] for name, row in differing_settings([r.model for r in results]).items()]
