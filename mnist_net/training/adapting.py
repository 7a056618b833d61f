"""How a preset adapts to the size of the data, and to the settings that the user chose."""

import math
from dataclasses import replace
from typing import Any

from ..errors import SettingsError
from ..model import ACTIVATIONS
from .recipes import MAX_WEIGHTS, PRESETS, Recipe, check_settings

MAX_BATCH_NUMBERS = 1 << 27
LEAST_SIDE = 4  # pixels; anything thinner is a row of features
LEAST_BATCH = 16
LEAST_BATCHES_IN_EPOCH = 16
MOST_ADDED_EPOCHS = 300
LEAST_MEMBER = 400  # hidden units; narrower members are too weak to gain from being joined
LEAST_WIDTH_FOR_EXTRAS = 200  # a narrower network needs all its units for the digits
SLOW_RISE, WIDTH_POWER = 0.25, 0.75  # found on validation images; `_rates_for` gives the reasons
PIXEL_RATE = 0.5  # raw pixels are neither centred nor decorrelated
REPLAY_EPOCHS = 4
FURTHER_RATE = 0.4  # of the first run's peak


def make_recipe(
    preset: str,
    shape: tuple[int, ...],
    classes: int,
    handwriting: bool,
    name: str | None,
    **chosen: Any,
) -> Recipe:
    """The recipe for samples of this `shape`, (n, ...), which may be the named set `name`.

    Chosen settings stand, and the others adapt to them.
    """
    if preset not in PRESETS:
        raise SettingsError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}.")
    chosen = _checked(chosen)
    count, inputs = shape[0], math.prod(shape[1:])
    if len(shape) == 3 and min(shape[1:]) >= LEAST_SIDE:
        base = PRESETS[preset].handwriting if handwriting else PRESETS[preset].images
    else:
        base = PRESETS[preset].features
    if not (handwriting or name):  # nothing says that these images may be moved
        base = replace(base, distortion=0)

    batch_size = _batch_size_for(count, base)
    recipe = replace(replace(base, batch_size=batch_size), **chosen)
    batch_size = min(recipe.batch_size, count)
    needed = math.ceil(PRESETS[preset].least_steps / math.ceil(count / batch_size))
    adapted: dict[str, Any] = {
        "epochs": max(base.epochs, min(needed, MOST_ADDED_EPOCHS)),
        "members": max(1, min(base.members, recipe.hidden // LEAST_MEMBER)),
    }
    if name != "mnist" or not recipe.distortion or recipe.hidden < LEAST_WIDTH_FOR_EXTRAS:
        adapted |= {"forms": 0, "non_digits": 0}
    recipe = replace(recipe, **(adapted | chosen))
    if preset != "book":  # whose numbers stay the textbook's
        adapted = _rates_for(recipe, base, batch_size, inputs)
        recipe = replace(recipe, **(adapted | chosen))
    if (recipe.distortion or recipe.init == "gabor") and (len(shape) < 3 or min(shape[1:]) < 2):
        raise SettingsError("Warps and Gabor filters need images with rows and columns.")
    _check_fits(recipe, batch_size, inputs, classes)
    return replace(recipe, basis=min(recipe.basis, inputs))


def further_recipe(earlier: Recipe, count: int, replays: bool, **chosen: Any) -> Recipe:
    """The recipe for going on, with `count` samples, from a network that `earlier` trained."""
    chosen = _checked(chosen)
    for name in ("hidden", "activation"):
        if chosen.get(name, own := getattr(earlier, name)) != own:
            raise SettingsError(
                f"The model's {name} is {own}, and going on from it cannot change that to "
                f"{chosen[name]}. Leave out --{name}, or train a new model."
            )
    if chosen.keys() & {"init", "init_std", "init_bias"}:
        raise SettingsError("The first weights come from the model, so --init-std has no effect.")
    batch_size = _batch_size_for(count, earlier)
    adapted: dict[str, Any] = {"batch_size": batch_size}
    if replays:
        adapted["epochs"] = REPLAY_EPOCHS
    if earlier.schedule != "constant":  # the earlier run ended at a rate of zero
        pace = min(1, chosen.get("batch_size", batch_size) / earlier.batch_size)
        adapted["lr"] = float(f"{earlier.lr * FURTHER_RATE * pace:.3g}")
        adapted["weight_decay"] = float(f"{earlier.weight_decay * FURTHER_RATE * pace:.3g}")
    if chosen.get("distortion") == 0:
        adapted |= {"forms": 0, "non_digits": 0}
    if chosen.get("basis") == 0 and earlier.basis:
        adapted["lr"] = adapted.get("lr", earlier.lr) * PIXEL_RATE
    return replace(earlier, **(adapted | chosen))


def check_activation(name: str) -> None:
    if name not in ACTIVATIONS:
        raise SettingsError(f"activation must be {' or '.join(ACTIVATIONS)}, not {name!r}.")


def _checked(settings: dict[str, Any]) -> dict[str, Any]:
    check_settings(settings)
    chosen = {name: value for name, value in settings.items() if value is not None}
    check_activation(chosen.get("activation", "sigmoid"))
    return chosen


def _batch_size_for(count: int, recipe: Recipe) -> int:
    return min(recipe.batch_size, max(LEAST_BATCH, count // LEAST_BATCHES_IN_EPOCH))


def _rates_for(recipe: Recipe, base: Recipe, batch_size: int, inputs: int) -> dict[str, Any]:
    """The preset's rates belong to its own sizes. These keep other sizes stable."""
    # A smaller batch is noisier, so its rate falls in proportion. A larger one is limited by the
    # loss's curvature instead, which does not change: its rate can rise only a little.
    batch = batch_size / base.batch_size
    batch = min(batch, batch**SLOW_RISE)
    # The second layer's curvature grows with the units that feed it, though less than in
    # proportion, as wide layers keep fewer of them on. Narrow layers again gain only a little.
    width = (recipe.hidden / recipe.members) / (base.hidden / base.members)
    first = base.lr
    second = base.lr * base.output_lr_ratio / max(width, width**SLOW_RISE) ** WIDTH_POWER
    start = {}
    if recipe.activation != "sigmoid":  # ReLU and tanh have four times the sigmoid's slope
        first, second = first / 12, second / 6
        start = {"init_std": base.init_std / 3, "init_bias": 0.0}
    if not recipe.basis:
        first *= PIXEL_RATE * min(1, 784 / inputs)
        start["noise"] = 0.0
    pace = batch * min(1, (1 - recipe.momentum) / (1 - base.momentum))  # momentum adds steps up
    rates = {
        "lr": first * pace,
        "output_lr_ratio": second / first,
        "weight_decay": base.weight_decay * batch,
    }
    return {name: float(f"{value:.3g}") for name, value in (rates | start).items()}


def _check_fits(recipe: Recipe, batch_size: int, inputs: int, classes: int) -> None:
    if recipe.members > recipe.hidden:
        raise SettingsError(f"{recipe.members} members cannot share {recipe.hidden} hidden units.")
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
