"""The first weights."""

import math

import numpy as np

from ..functions import Floats
from ..model import TwoLayerNet
from .basis import Basis
from .recipes import Recipe

# Of a Gabor filter, as shares of the image's side.
MARGIN = 0.17  # around the region that its centre falls in
WINDOW = 0.095  # standard deviation of its Gaussian window
WAVELENGTHS = (0.21, 0.36)


def initial_members(
    sample: Floats,
    shape: tuple[int, ...],
    basis: Basis | None,
    classes: int,
    recipe: Recipe,
    rng: np.random.Generator,
) -> list[TwoLayerNet]:
    """Random networks that share out the hidden units. `sample` holds some of their inputs."""
    inputs, members = sample.shape[1], []
    for units in np.array_split(range(recipe.hidden), recipe.members):
        net = TwoLayerNet(inputs, len(units), classes, recipe.init_std, recipe.activation, rng)
        W1, b1, W2, _ = net.params.values()
        b1 += recipe.init_bias
        if recipe.init != "plain":
            W1 /= math.sqrt(inputs)  # so that a1 starts with a spread of init_std
            W2[:] = 0
        if recipe.init == "gabor":
            filters = gabor_filters(shape, len(units), rng)
            filters = basis.coordinates(filters) if basis else filters
            a1 = sample @ filters
            spread = a1.std(axis=0)
            scale = recipe.init_std / np.maximum(spread, 0.5 * np.median(spread) + 1e-6)
            W1[:] = filters * scale
            b1 -= a1.mean(axis=0) * scale
        members.append(net)
    return members


def gabor_filters(shape: tuple[int, ...], count: int, rng: np.random.Generator) -> Floats:
    """(D, count) ripples, each in a small window: the stroke detectors that training would find."""
    angle, phase = rng.uniform(0, 2 * np.pi, (2, count))
    frequency = 2 * np.pi / rng.uniform(*WAVELENGTHS, count)

    def along(side: int, share: Floats) -> Floats:  # (side, count), complex
        offset = np.linspace(0, 1, side)[:, None] - rng.uniform(MARGIN, 1 - MARGIN, count)
        return np.asarray(np.exp(-0.5 * (offset / WINDOW) ** 2 + 1j * frequency * share * offset))

    rows, columns = along(shape[0], np.cos(angle)), along(shape[1], np.sin(angle))
    waves = (rows * np.exp(1j * phase)).astype(np.complex64)[:, None] * columns.astype(np.complex64)
    return np.ascontiguousarray(waves.real).reshape(-1, count)
