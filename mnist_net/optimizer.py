"""Stochastic gradient descent, with momentum, weight decay and a rate schedule."""

import numpy as np

from .functions import Floats
from .model import Cache, TwoLayerNet
from .recipes import Recipe

WARM_UP = 0.04  # share of the run


def rate_factor(schedule: str, done: float) -> float:
    """The share of the peak rate to use when `done` (0 to 1) of the steps are behind us."""
    if schedule == "constant":
        return 1.0
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))


class SGD:
    """v = momentum v + rate g, then w -= v; the matrices also shrink by the weight decay."""

    def __init__(self, net: TwoLayerNet, recipe: Recipe, total_steps: int) -> None:
        self.net = net
        self.recipe = recipe
        self.total_steps = total_steps
        self.steps_done = 0
        self.velocity = {name: np.zeros_like(array) for name, array in net.params.items()}

    def step(self, cache: Cache, targets: Floats) -> None:
        """Update the weights from one batch's forward pass."""
        recipe, params = self.recipe, self.net.params
        factor = rate_factor(recipe.schedule, (self.steps_done + 0.5) / self.total_steps)
        self.steps_done += 1

        changes = self.net.backward(cache, targets, scale=recipe.lr * factor)
        if recipe.output_lr_ratio != 1:
            changes["W2"] *= recipe.output_lr_ratio
            changes["b2"] *= recipe.output_lr_ratio
        for name, change in changes.items():
            if recipe.momentum:
                self.velocity[name] *= recipe.momentum
                self.velocity[name] += change
                change = self.velocity[name]
            params[name] -= change
        if recipe.weight_decay:
            params["W1"] *= 1 - recipe.weight_decay * factor
            params["W2"] *= 1 - recipe.weight_decay * factor
