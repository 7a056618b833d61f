"""Deciding what a run will do, before any of it is done."""

import logging
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..classifier import Classifier
from ..data.named.load import load_dataset
from ..data.splits import Splits
from ..errors import DataError, SettingsError
from ..training.adapting import further_recipe, make_recipe
from ..training.inputs import Labelled, ToFloats, as_inputs
from ..training.recipes import DEFAULT_PRESET, DEFAULT_SEED, PRESETS, Recipe
from .probes import unsafe_shortcuts

log = logging.getLogger(__name__)

RARE = 0.2  # a class is rare if it has less than this share of the largest one's samples
BALANCE = 0.75


@dataclass(frozen=True)
class Plan:
    data: Splits
    preset: str
    seed: int
    recipe: Recipe
    parent: Classifier | None = None  # the model to go on from
    parent_name: str = ""
    replay: Splits | None = None  # the named set that it learned


def plan(
    data: Splits, preset: str = DEFAULT_PRESET, seed: int = DEFAULT_SEED, **settings: Any
) -> Plan:
    """A run from random weights."""
    train, handwriting = data.train, data.preparation.handwriting
    _check_generated(settings, is_mnist=train.name == "mnist")
    arrays = train.images, train.labels
    recipe = recipe_for(
        arrays, len(train.classes), as_inputs, preset, handwriting, train.name, settings
    )
    return Plan(data, preset, seed, recipe)


def recipe_for(
    training: Labelled,
    classes: int,
    to_floats: ToFloats,
    preset: str,
    handwriting: bool,
    name: str | None,
    chosen: dict[str, Any],
) -> Recipe:
    """The preset, fitted to this data. The presets were tuned on the named sets, so trust those."""
    samples, labels = training
    chosen = {key: value for key, value in chosen.items() if value is not None}
    if preset != "book" and _has_rare_class(labels):
        chosen.setdefault("balance", BALANCE)
    recipe = make_recipe(preset, samples.shape, classes, handwriting, name, **chosen)
    if name is None and (off := unsafe_shortcuts(training, to_floats, recipe, chosen)):
        chosen |= off
        # Without a basis or warps, nothing should assume that neighbouring pixels are alike.
        as_rows = chosen.get("basis") == chosen.get("distortion") == 0 and "init" not in chosen
        shape = (len(samples), samples[0].size) if as_rows else samples.shape
        recipe = make_recipe(preset, shape, classes, handwriting, name, **chosen)
    return recipe


def plan_further(
    parent: Classifier,
    data: Splits | None,
    seed: int,
    replay: Splits | None = None,
    name: str = "a model in memory",
    **settings: Any,
) -> Plan:
    """A run from a model's weights. `data` must be in the model's terms."""
    if data is None:
        if parent.dataset is None:
            raise SettingsError("The model was not trained on a named set. Give its data (--data).")
        data = parent.conform(replay or load_dataset(parent.dataset))
    if parent.dataset and data.train.name == parent.dataset:
        replay = None
    else:
        replay = parent.conform(replay) if replay else _replay_for(parent)
    is_mnist = (replay or data).train.name == "mnist"
    _check_generated(settings, is_mnist)

    preset = parent.settings.get("preset")
    preset = preset if isinstance(preset, str) and preset in PRESETS else "book"
    known = {f.name: parent.settings[f.name] for f in fields(Recipe) if f.name in parent.settings}
    known |= {"hidden": len(parent.net.params["b1"]), "activation": parent.net.activation}
    earlier = Recipe(**known | parent.settings.get("first_run", {}))
    if not is_mnist:
        earlier = replace(earlier, forms=0, non_digits=0)
    if settings.get("distortion") and min(data.preparation.shape) < 2:
        raise SettingsError("Warps need images with rows and columns.")
    count = len(data.train) + (len(replay.train) if replay else 0)
    recipe = further_recipe(earlier, count, replays=replay is not None, **settings)
    if parent.rejects and not recipe.non_digits:
        log.warning("Non-digits are not replayed, so the new model cannot refuse them.")
    return Plan(data, preset, seed, recipe, parent, name, replay)


def seed_of(model: Classifier) -> int:
    seed = model.settings.get("seed")
    return seed if isinstance(seed, int) and seed >= 0 else DEFAULT_SEED


def _replay_for(parent: Classifier) -> Splits | None:
    reason = "the model was not trained on a named set."
    if parent.would_download:
        reason = f"the model was trained on your own copy of {parent.dataset}."
    elif parent.dataset:
        try:
            return parent.conform(load_dataset(parent.dataset))
        except DataError as error:
            reason = str(error)
    log.warning("Nothing can be replayed: %s", reason)
    log.warning("The model may forget what this data lacks. To prevent that, add its earlier data.")
    return None


def _check_generated(settings: dict[str, Any], is_mnist: bool) -> None:
    if (settings.get("forms") or settings.get("non_digits")) and not is_mnist:
        raise SettingsError("forms and non digits are drawn to match MNIST, and need that set.")


def _has_rare_class(labels: NDArray[np.intp]) -> bool:
    counts = np.bincount(labels)
    return bool(counts[counts > 0].min() < RARE * counts.max())
