"""Every training setting, its range, and the presets."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from ..errors import SettingsError

DEFAULT_PRESET = "standard"
DEFAULT_SEED = 0
MAX_WEIGHTS = 1 << 26

# name: (type, test, what the test means)
_RANGES: dict[str, tuple[type, Callable[[Any], bool], str]] = {
    "hidden": (Integral, lambda v: v >= 1, "a whole number from 1"),
    "members": (Integral, lambda v: 1 <= v <= 64, "a whole number from 1 to 64"),
    "epochs": (Integral, lambda v: 1 <= v <= 10_000, "a whole number from 1 to 10,000"),
    "batch_size": (Integral, lambda v: v >= 1, "a whole number from 1"),
    "basis": (Integral, lambda v: v >= 0, "a whole number from 0"),
    "lr": (Real, lambda v: 0 < v < math.inf, "a finite number above 0"),
    "output_lr_ratio": (Real, lambda v: 0 < v < math.inf, "a finite number above 0"),
    "momentum": (Real, lambda v: 0 <= v < 1, "at least 0 and below 1"),
    "weight_decay": (Real, lambda v: 0 <= v < 1, "at least 0 and below 1"),
    "label_smoothing": (Real, lambda v: 0 <= v < 1, "at least 0 and below 1"),
    "whitening": (Real, lambda v: 0 <= v <= 0.5, "from 0 to 0.5"),
    "distortion": (Real, lambda v: 0 <= v <= 5, "from 0 to 5"),
    "images_per_warp": (Integral, lambda v: v >= 1, "a whole number from 1"),
    "pen_change": (Real, lambda v: 0 <= v <= 0.5, "from 0 to 0.5"),
    "noise": (Real, lambda v: 0 <= v < math.inf, "a finite number from 0"),
    "focus": (Real, lambda v: 1 <= v <= 1000, "from 1 to 1,000"),
    "balance": (Real, lambda v: 0 <= v <= 1, "from 0 to 1"),
    "forms": (Real, lambda v: 0 <= v <= 1, "from 0 to 1"),
    "non_digits": (Real, lambda v: 0 <= v <= 1, "from 0 to 1"),
    "init_std": (Real, lambda v: 0 <= v < math.inf, "a finite number from 0"),
    "init_bias": (Real, math.isfinite, "a finite number"),
    "activation": (str, bool, "a name"),
    "schedule": (str, lambda v: v in ("constant", "linear"), "constant or linear"),
    "init": (str, lambda v: v in ("plain", "scaled", "gabor"), "plain, scaled or gabor"),
}


def check_settings(settings: dict[str, Any]) -> None:
    """Refuse an unknown name or a value out of range. None means "not chosen"."""
    for name, value in settings.items():
        if name not in _RANGES:
            raise SettingsError(f"Unknown setting {name!r}. Known: {', '.join(_RANGES)}.")
        kind, allowed, meaning = _RANGES[name]
        if value is not None and not (isinstance(value, kind) and allowed(value)):
            raise SettingsError(f"{name.replace('_', ' ')} must be {meaning}, not {value!r}.")


@dataclass(frozen=True)
class Recipe:
    """The settings of one run. The defaults are the textbook's."""

    hidden: int = 50  # the whole width
    members: int = 1  # narrow networks that share out those units, and are joined after training
    activation: str = "sigmoid"
    epochs: int = 17
    batch_size: int = 100
    lr: float = 0.1  # the first layer's peak rate
    output_lr_ratio: float = 1.0  # the second layer's rate over the first's
    schedule: str = "constant"  # or "linear": a short warm-up, then down to zero
    momentum: float = 0.0
    weight_decay: float = 0.0  # the share of each weight removed by a step at the peak rate
    label_smoothing: float = 0.0
    basis: int = 0  # principal components to train on; 0 trains on the inputs themselves
    whitening: float = 0.0  # a component is scaled by its variance to the power -whitening
    distortion: float = 0.0  # strength of the warps
    images_per_warp: int = 500
    pen_change: float = 0.0  # how far a warp also thickens or thins the strokes
    noise: float = 0.0  # width of the uniform noise added to the network's inputs
    focus: float = 1.0  # how many times likelier a hard sample is to be drawn than an easy one
    balance: float = 0.0  # at 1, a rare class is drawn as often as a common one
    forms: float = 0.0  # drawn digits in forms that MNIST lacks, as a share of the real ones
    non_digits: float = 0.0  # likewise, generated images that are learned as an extra class
    # With "scaled", init_std is the spread of a1 rather than of the weights, and W2 starts at zero.
    # "gabor" also starts each hidden unit as a detector of short strokes.
    init: str = "plain"
    init_std: float = 0.01
    init_bias: float = 0.0  # of the hidden units

    def __post_init__(self) -> None:
        check_settings(vars(self))
        for field in fields(self):
            # Plain Python values: a NumPy float64 would widen float32 arrays, and is not JSON.
            plain: Any = type(field.default)
            object.__setattr__(self, field.name, plain(getattr(self, field.name)))


@dataclass(frozen=True)
class Preset:
    handwriting: Recipe
    images: Recipe  # of other things
    features: Recipe  # rows of numbers, in which neighbours mean nothing
    least_steps: int  # small data sets get more epochs, to reach this many steps


def _tuned(**settings: Any) -> Recipe:
    shared: dict[str, Any] = {
        "batch_size": 128, "schedule": "linear", "momentum": 0.9, "label_smoothing": 0.02,
        "whitening": 0.16, "init": "scaled", "init_std": 1.65, "init_bias": -1.8,
    }  # fmt: skip
    return Recipe(**(shared | settings))


def _for_images(**settings: Any) -> Recipe:
    return _tuned(**{"init": "gabor", "init_std": 3, "init_bias": -4, "momentum": 0.8} | settings)


PRESETS = {
    "book": Preset(Recipe(), Recipe(), Recipe(), least_steps=1000),
    "fast": Preset(
        _for_images(hidden=224, basis=50, epochs=1, lr=8, output_lr_ratio=0.35, weight_decay=5e-5,
                    label_smoothing=0.04, whitening=0.22, init_std=2.4),
        _for_images(hidden=256, basis=96, epochs=3, lr=4, output_lr_ratio=0.25, weight_decay=2e-4,
                    init_std=2.3, init_bias=-3),
        _tuned(hidden=256, basis=96, epochs=3, lr=2.5, output_lr_ratio=0.2, weight_decay=3e-4),
        least_steps=450,
    ),
    "standard": Preset(
        _for_images(hidden=800, members=2, basis=88, epochs=13, batch_size=192, lr=4,
                    output_lr_ratio=0.4, weight_decay=1.5e-4, label_smoothing=0.012, whitening=0.11,
                    distortion=1.28, pen_change=0.1, images_per_warp=200, focus=17,
                    forms=0.045, non_digits=0.07),
        _for_images(hidden=1000, members=2, basis=170, epochs=16, lr=3.2, output_lr_ratio=0.13,
                    weight_decay=1.4e-4, label_smoothing=0.05, init_std=2.3, init_bias=-3,
                    distortion=0.3, noise=0.5),
        _tuned(hidden=400, basis=160, epochs=12, lr=1.9, output_lr_ratio=0.14, weight_decay=6e-4,
               noise=0.4),
        least_steps=2000,
    ),
    "best": Preset(
        _for_images(hidden=3200, members=4, basis=140, epochs=40, batch_size=256, lr=2.4,
                    output_lr_ratio=0.38, weight_decay=4e-5, label_smoothing=0.015, whitening=0.06,
                    distortion=1.6, pen_change=0.2, images_per_warp=160, noise=0.45, focus=15,
                    forms=0.02, non_digits=0.05),
        _for_images(hidden=1600, members=2, basis=220, epochs=45, lr=3, output_lr_ratio=0.12,
                    weight_decay=1.2e-4, label_smoothing=0.05, init_std=2.3, init_bias=-3,
                    distortion=0.45, images_per_warp=200, noise=0.5),
        _tuned(hidden=1024, basis=256, epochs=40, lr=1.9, output_lr_ratio=0.075, weight_decay=4e-4,
               noise=1.1),
        least_steps=6000,
    ),
}  # fmt: skip
