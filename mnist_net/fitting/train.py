"""Carrying out a plan, and `train` and `adapt`, which make one and carry it out."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from ..classifier import Classifier
from ..data.dataset import Dataset, OnProgress
from ..data.splits import Splits
from ..errors import Interrupted, NothingLearnedError, TrainingError
from ..training.inputs import as_inputs
from ..training.metrics import Epoch, probabilities, score
from ..training.recipes import DEFAULT_PRESET, DEFAULT_SEED, Recipe
from ..training.sampling import even_sample
from .planning import Plan, plan, plan_further
from .run import Run

CHANCE_SAMPLE = 1000
CHANCE_MARGIN = 0.05  # of the way from chance to perfect
ADAPTED = ("lr", "weight_decay", "epochs", "batch_size")  # kept, so that changes do not compound

OnEpoch = Callable[[Epoch], None]


def train(
    data: Splits,
    preset: str = DEFAULT_PRESET,
    *,
    seed: int = DEFAULT_SEED,
    on_epoch: OnEpoch | None = None,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Classifier:
    """Train with a preset. `settings` are fields of `Recipe`, such as hidden=100."""
    return carry_out(plan(data, preset, seed, **settings), on_epoch, on_progress)


def adapt(
    model: Classifier,
    data: Splits | None = None,
    *,
    replay: Splits | None = None,
    seed: int = DEFAULT_SEED,
    on_epoch: OnEpoch | None = None,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Classifier:
    """A new model that goes on from `model`: with `data`, or else further on its own named set.

    `replay` is mixed in so that it is not forgotten. By default it is that named set.
    """
    data = data and model.conform(data)
    return carry_out(plan_further(model, data, seed, replay, **settings), on_epoch, on_progress)


def carry_out(
    plan: Plan, on_epoch: OnEpoch | None = None, on_progress: OnProgress | None = None
) -> Classifier:
    data, recipe, parent = plan.data, plan.recipe, plan.parent
    run = Run(
        (data.train.images, data.train.labels),
        len(data.train.classes),
        as_inputs,
        recipe,
        plan.seed,
        start=parent.net if parent else None,
        replay=(plan.replay.train.images, plan.replay.train.labels) if plan.replay else None,
    )
    history: list[Epoch] = []

    def result(**notes: Any) -> Classifier:
        settings = {"preset": plan.preset, "seed": int(plan.seed), **asdict(recipe), **notes}
        net, earlier = run.network(), parent
        if plan.replay:  # those images have now been seen too
            earlier = Classifier.of(net, plan.replay, parent=parent)
        if parent:
            settings["from"] = plan.parent_name
            settings["first_run"] = parent.settings.get("first_run") or {
                name: parent.settings[name] for name in ADAPTED if name in parent.settings
            }
        return Classifier.of(net, data, settings, history, rejects=run.rejects, parent=earlier)

    held_out = data.validation or data.test
    try:
        with (
            _progress(recipe.epochs * run.maker.epoch_size, on_progress) as on_fed,
            closing(run.epochs((held_out.images, held_out.labels), on_fed)) as epochs,
        ):
            for epoch in epochs:
                history.append(epoch)
                if on_epoch:
                    on_epoch(epoch)
    except KeyboardInterrupt:
        if not history:
            raise
        raise Interrupted(result(interrupted=True)) from None
    model = result()
    _check_learned(model, (plan.replay or data).train, recipe)
    return model


@contextmanager
def _progress(total: int, on_progress: OnProgress | None) -> Iterator[Callable[[int], object]]:
    """What to tell of each chunk fed. In a notebook, a bar is shown without being asked for."""
    fed = 0

    def report(count: int) -> None:
        nonlocal fed
        fed += count
        if on_progress:
            on_progress("training", fed, total)

    if on_progress or "ipykernel" not in sys.modules:
        yield report
        return
    from tqdm import tqdm

    with tqdm(
        desc="training", total=total, unit=" images", unit_scale=True, file=sys.stdout
    ) as bar:
        yield bar.update


def _check_learned(model: Classifier, data: Dataset, recipe: Recipe) -> None:
    """The loss is capped, so it can stay finite while the network is useless."""
    # Each class weighs the same, so that always naming the commonest counts as chance.
    sample = data.take(even_sample(data.labels, CHANCE_SAMPLE, np.random.default_rng(0)))
    y = probabilities(model.net, sample.images)
    too_high = f"The rate is probably too high: try less than {recipe.lr:g} (--lr)."
    if not all(np.isfinite(array).all() for array in (y, *model.net.params.values())):
        raise TrainingError(f"The network's numbers are no longer finite. {too_high}")
    result = score(y, sample.labels, data.classes)
    recalls = [each.recall for each in result.per_class if each.recall is not None]
    chance = 1 / len(recalls)
    if np.mean(recalls) < chance + CHANCE_MARGIN * (1 - chance):
        other_causes = (
            f"Either the rate of {recipe.lr:g} (--lr) is far off, the run is too short "
            "(--epochs), or the labels do not match the images."
        )
        cause = too_high if result.loss > 1.1 * np.log(len(data.classes)) else other_causes
        raise NothingLearnedError(
            f"The network ended at chance accuracy on its own training data. {cause}", model
        )
