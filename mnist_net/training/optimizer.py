"""Stochastic gradient descent, with momentum, weight decay and a rate schedule."""

from ..model import Params
from .recipes import Recipe

WARM_UP = 0.04  # share of the run


def rate_factor(schedule: str, done: float) -> float:
    """The share of the peak rate to use when `done` (0 to 1) of the steps are behind us."""
    if schedule == "constant":
        return 1.0
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))


class SGD:
    """v = momentum v + rate g, then w -= v; the matrices also shrink by the weight decay."""

    def __init__(self, recipe: Recipe, total_steps: int) -> None:
        self.recipe = recipe
        self.total_steps = total_steps
        self.steps_done = 0
        output_lr = recipe.lr * recipe.output_lr_ratio
        self.rates = {"W1": recipe.lr, "b1": recipe.lr, "W2": output_lr, "b2": output_lr}
        self.velocity: Params = {}

    def step(self, params: Params, grads: Params) -> None:
        """Update `params` in place. `grads` is used up."""
        recipe = self.recipe
        factor = rate_factor(recipe.schedule, (self.steps_done + 0.5) / self.total_steps)
        self.steps_done += 1

        for name, change in grads.items():
            change *= self.rates[name] * factor
            if recipe.momentum:
                if name in self.velocity:
                    self.velocity[name] *= recipe.momentum
                    change += self.velocity[name]
                self.velocity[name] = change
            params[name] -= change
        if recipe.weight_decay:
            params["W1"] *= 1 - recipe.weight_decay * factor
            params["W2"] *= 1 - recipe.weight_decay * factor
