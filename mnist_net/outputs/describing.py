"""What a model's record says about its training, in a form that can be shown."""

from collections.abc import Sequence
from typing import Any

from ..classifier import Classifier
from ..training.recipes import Recipe

# A setting on the left has no effect unless the one on the right is above zero.
NEEDS = {"whitening": "basis", "images_per_warp": "distortion", "pen_change": "distortion"}
NEUTRAL = {name: value for name, value in vars(Recipe()).items() if value in (0, 1)}
SETTINGS_IN_LABEL = 2  # more are named only to tell models apart


def settings_in_use(model: Classifier) -> dict[str, str]:
    """The settings that shaped a model, leaving out techniques that were switched off."""
    chosen = _applicable(model).items()
    return {_spaced(name): _shown(value) for name, value in chosen if value != NEUTRAL.get(name)}


def differing_settings(models: Sequence[Classifier]) -> dict[str, list[str]]:
    """For each setting that is not the same in all models, its value in each."""
    each = [_applicable(model) for model in models]
    names = dict.fromkeys(name for settings in each for name in settings)
    rows = {_spaced(name): [_shown(settings.get(name)) for settings in each] for name in names}
    return {name: row for name, row in rows.items() if len(set(row)) > 1}


def short_labels(models: Sequence[Classifier]) -> list[str]:
    """A few words for each model, from the settings that differ."""
    parts: list[tuple[str, ...]] = [() for _ in models]
    for index, (name, row) in enumerate(differing_settings(models).items()):
        words = (() if value == "-" else (f"{name} {value}",) for value in row)
        longer = [part + more for part, more in zip(parts, words, strict=True)]
        if index < SETTINGS_IN_LABEL or len(set(longer)) > len(set(parts)):
            parts = longer
    return [", ".join(part) or f"model {number}" for number, part in enumerate(parts, 1)]


def curve_sources(model: Classifier) -> tuple[str, str]:
    """What the history's training figures and its held-out figures were measured on."""
    training = "training images"
    if not model.plain_curves:
        training = "training batches"
        training += ", warped" if model.settings.get("distortion") else ""
        training += ", hard ones favoured" if model.settings.get("focus", 1) != 1 else ""
    held_out = "held-out" if model.split.cutoffs else "test"
    return training, f"{'validation' if model.split.validation else held_out} images"


def went_on(model: Classifier) -> bool:
    """Whether training began from another model's weights."""
    return bool(model.settings.keys() & {"from", "first_run"})


def weight_count(model: Classifier) -> int:
    return sum(array.size for array in model.net.params.values())


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _applicable(model: Classifier) -> dict[str, Any]:
    """The most telling first. A network trained by hand has only its width and activation."""
    given = model.settings
    settings = {name: given.get(name) for name in ("preset", "from")}
    settings |= {"train_size": model.train_size, "hidden": len(model.net.params["b1"])}
    settings |= {"activation": model.net.activation} | given
    if given:  # a setting that is newer than the model was switched off
        settings |= {name: value for name, value in NEUTRAL.items() if name not in given}
    idle = {name for name, needed in NEEDS.items() if not given.get(needed)}
    if went_on(model):
        idle |= {"init", "init_std", "init_bias", "first_run"}
    return {name: value for name, value in settings.items() if name not in idle}


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _shown(value: Any) -> str:
    return "-" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
