"""How a preset adapts to the size of the data, and to the settings that the user chose."""

import math
from dataclasses import replace
from typing import Any

from ..errors import SettingsError
from ..model import ACTIVATIONS
from .recipes import MAX_WEIGHTS, PRESETS, Recipe, check_settings

MAX_BATCH_NUMBERS = 1 << 27
LEAST_BATCH = 16
LEAST_BATCHES_IN_EPOCH = 16
MOST_ADDED_EPOCHS = 300


def make_recipe(
    preset: str, count: int, inputs: int, classes: int, handwriting: bool, **chosen: Any
) -> Recipe:
    """The recipe for `count` samples. Chosen settings stand, and the others adapt to them."""
    if preset not in PRESETS:
        raise SettingsError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}.")
    check_settings(chosen)
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if chosen.get("activation", "sigmoid") not in ACTIVATIONS:
        known = " or ".join(ACTIVATIONS)
        raise SettingsError(f"activation must be {known}, not {chosen['activation']!r}.")
    base = PRESETS[preset].handwriting if handwriting else PRESETS[preset].other

    batch_size = min(base.batch_size, max(LEAST_BATCH, count // LEAST_BATCHES_IN_EPOCH))
    recipe = replace(replace(base, batch_size=batch_size), **chosen)
    batch_size = min(recipe.batch_size, count)
    needed = math.ceil(PRESETS[preset].least_steps / math.ceil(count / batch_size))
    adapted: dict[str, Any] = {"epochs": max(base.epochs, min(needed, MOST_ADDED_EPOCHS))}
    if preset != "book":  # whose numbers stay the textbook's
        adapted |= _rates_for(recipe, base, batch_size, inputs)
    recipe = replace(recipe, **(adapted | chosen))
    _check_fits(recipe, batch_size, inputs, classes)
    return replace(recipe, basis=min(recipe.basis, inputs))


def _rates_for(recipe: Recipe, base: Recipe, batch_size: int, inputs: int) -> dict[str, float]:
    """The preset's rates belong to its own sizes. These keep other sizes stable."""
    batch = batch_size / base.batch_size
    width = recipe.hidden / base.hidden
    first, second = base.lr, base.lr * base.output_lr_ratio / max(width, width**0.25) ** 0.75
    start = {}
    if recipe.activation == "relu":  # four times the sigmoid's slope, and no upper bound
        first, second = first / 12, second / 6
        start = {"init_std": base.init_std / 3, "init_bias": 0.0}
    if not recipe.basis:  # raw pixels are neither centred nor decorrelated
        first *= 0.5 * min(1, 784 / inputs)
        start["noise"] = 0.0
    pace = min(batch, batch**0.25) * min(1, (1 - recipe.momentum) / (1 - base.momentum))
    rates = {
        "lr": first * pace,
        "output_lr_ratio": second / first,
        "weight_decay": base.weight_decay * min(batch, batch**0.25),
    }
    return {name: float(f"{value:.3g}") for name, value in (rates | start).items()}


def _check_fits(recipe: Recipe, batch_size: int, inputs: int, classes: int) -> None:
    weights = (inputs + classes) * recipe.hidden
    if weights > MAX_WEIGHTS:
        raise SettingsError(
            f"{recipe.hidden:,} hidden units make {weights:,} weights, too many for memory. "
            f"Use at most {MAX_WEIGHTS // (inputs + classes):,} (--hidden)."
        )
    per_sample = inputs + recipe.hidden + classes
    if batch_size * per_sample > MAX_BATCH_NUMBERS:
        raise SettingsError(
            f"A batch of {batch_size:,} is too large for memory with this network. "
            f"Use at most {MAX_BATCH_NUMBERS // per_sample:,} (--batch-size)."
        )
