"""The training loop: mini-batch stochastic gradient descent."""

from collections.abc import Iterator

import numpy as np

from .errors import TrainingError
from .model import TwoLayerNet
from .training.batches import Batches, Feed
from .training.cores import side_by_side
from .training.folding import join
from .training.optimizer import SGD
from .training.recipes import Recipe


def descend(net: TwoLayerNet, batches: Feed, recipe: Recipe) -> Iterator[int]:
    """Train `net` in place, and pause after each epoch."""
    sgd = SGD(recipe, total_steps=recipe.epochs * batches.per_epoch)
    for epoch in range(recipe.epochs):
        for X, t in batches.epoch():
            cache = net.forward_cached(X)
            grads = net.backward(cache, t)
            sgd.step(net.params, grads)
            batches.observe(cache.y)  # so that hard samples can be drawn more often
        yield epoch


def train_members(
    members: list[TwoLayerNet], batches: Batches, recipe: Recipe
) -> Iterator[TwoLayerNet]:
    """Train each member on the same batches. After each epoch, yield them joined as one network.

    With one member, as in the textbook, this is `descend` and nothing more.
    """
    with batches.shared(len(members)) as feeds:
        runs = [descend(net, feed, recipe) for net, feed in zip(members, feeds, strict=True)]
        for epoch in side_by_side(runs, on_failure=batches.stop):
            net = join(members)
            if not all(np.isfinite(array).all() for array in net.params.values()):
                raise TrainingError(
                    f"Training diverged in epoch {epoch + 1}: the numbers are no longer finite. "
                    f"Try a much lower rate than {recipe.lr:g} (--lr)."
                )
            yield net
