"""Cheap checks that a shortcut keeps the signal in a user's own data.

A linear classifier, the probe, is fitted to a sample with the shortcut and without it. Where the
shortcut makes the probe clearly worse, it is dropped.
"""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats, one_hot
from ..training.basis import fit_basis
from ..training.cores import one_blas_thread
from ..training.inputs import Labelled, ToFloats
from ..training.recipes import Recipe
from ..training.sampling import even_sample
from ..training.warps import random_warps

log = logging.getLogger(__name__)

SAMPLE, SAMPLE_NUMBERS = 2400, 1 << 23  # rows, and fewer of them if they are long
SCORED_EVERY = 4  # the probe is scored on every fourth row, and fitted to the rest
RIDGE = 0.3  # of a feature's own sum of squares
# A loss of accuracy must pass all three. Warps cost a linear probe a little even where they help.
LEAST_LOSS, STANDARD_ERRORS, ADDED_ERRORS = 0.04, 3, 0.75
FLAT = 0.2  # a dropped direction's variance over a kept one's; above this, none really leads
LEAST_KEPT = 0.88  # share of the variance. In images the rest is fine grain; elsewhere, who knows
WARPS, MOST_COPIES = 16, 8


def unsafe_shortcuts(
    training: Labelled, to_floats: ToFloats, recipe: Recipe, chosen: dict[str, Any]
) -> dict[str, Any]:
    """The settings that switch off what would lose the signal. Chosen settings stand."""
    samples, labels = training
    check_basis = 0 < recipe.basis < samples[0].size and "basis" not in chosen
    check_warps = recipe.distortion and "distortion" not in chosen
    if not (check_basis or check_warps) or len(samples) < WARPS:
        return {}
    rng = np.random.default_rng(0)
    limit = min(SAMPLE, SAMPLE_NUMBERS // samples[0].size)
    rows = even_sample(labels, limit, rng)
    x, labels = to_floats(samples[rows]), np.unique(labels[rows], return_inverse=True)[1]
    off: dict[str, Any] = {}
    with one_blas_thread(), np.errstate(all="ignore"):
        plain = _probe(x, x, labels)
        if check_basis:
            basis = fit_basis(x, recipe.basis, 0, rng)
            lengths = np.sum(basis.P**2, axis=0)
            rebuilt = basis.project(x) / lengths @ basis.P.T  # x, as far as the basis holds it
            kept = rebuilt.var(axis=0).sum() / x.var(axis=0).sum()
            flat = (1 - kept) / (x.shape[1] - recipe.basis) > FLAT * kept / recipe.basis
            if flat or (samples.ndim == 2 and kept < LEAST_KEPT):
                log.warning("No basis is used: a few components do not describe this data.")
                off["basis"] = 0
            elif _clearly_worse(_probe(rebuilt, rebuilt, labels), plain):
                log.warning("No basis or warps are used: fine detail tells these classes apart.")
                off = {"basis": 0, "distortion": 0}
        if check_warps and "distortion" not in off:
            # A few images are each seen under many warps in training, so here too.
            copies = max(1, min(MOST_COPIES, 2 * limit // len(x)))
            groups = [group for _ in range(copies) for group in np.array_split(x, WARPS)]
            warps = random_warps(len(groups), samples.shape[1:], recipe.distortion, 0, rng)
            warped = np.concatenate([w.move(g) for w, g in zip(warps, groups, strict=True)])
            if _clearly_worse(_probe(warped, x, labels), plain):
                log.warning("No warps are used: they blur what tells these classes apart.")
                off["distortion"] = 0
    return {name: value for name, value in off.items() if name not in chosen}


def _probe(fitted_to: Floats, scored_on: Floats, labels: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which of the scored rows a ridge regression on standardised features gets right.

    `fitted_to` holds one or more versions of `scored_on`, end to end.
    """
    scored = np.arange(len(labels)) % SCORED_EVERY == 0
    fitted = np.resize(~scored, len(fitted_to))
    x = fitted_to[fitted]
    targets = one_hot(np.resize(labels, len(fitted_to))[fitted], labels.max() + 1)
    mean, spread = x.mean(axis=0), np.maximum(x.std(axis=0), scored_on.std(axis=0))
    used = spread > 1e-6 * spread.max()
    x, test = ((each - mean)[:, used] / spread[used] for each in (x, scored_on[scored]))
    centred, (n, features) = targets - targets.mean(axis=0), x.shape
    ridge = RIDGE * n * np.eye(min(n, features), dtype=np.float32)
    if features <= n:  # solve whichever system is the smaller
        weights = np.linalg.solve(x.T @ x + ridge, x.T @ centred)
    else:
        weights = x.T @ np.linalg.solve(x @ x.T + ridge, centred)
    return np.asarray((test @ weights + targets.mean(axis=0)).argmax(axis=1) == labels[scored])


def _clearly_worse(right: NDArray[np.bool_], plain: NDArray[np.bool_]) -> bool:
    lost, gained = int(np.sum(plain & ~right)), int(np.sum(right & ~plain))
    chance = STANDARD_ERRORS * np.sqrt(lost + gained)
    return bool(lost - gained > max(LEAST_LOSS * len(right), chance, ADDED_ERRORS * np.sum(~plain)))
