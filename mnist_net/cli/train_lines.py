"""What mnist-train prints before and while it trains."""

import math
from collections.abc import Callable

from ..fitting.planning import Plan
from ..training.metrics import Epoch

MOST_EPOCH_LINES = 100


def describe(plan: Plan, inferred: bool) -> str:
    """The data and the settings, and then the heading of the epoch lines."""
    data, recipe = plan.data, plan.recipe
    height, width = data.preparation.shape
    classes, handwriting = len(data.train.classes), data.preparation.handwriting
    counts = f"{len(data.train):,} training, "
    counts += f"{len(data.validation):,} validation, " if data.validation else ""
    counts += f"{len(data.test):,} test images"
    counts += " (held out, as the data has no test set)" if data.split.cutoffs else ""
    kind = "handwriting" if handwriting else "not handwriting"
    if inferred and not (data.train.name or plan.parent):
        kind += f" (inferred; --{'no-' * handwriting}handwriting overrides)"
    real = len((plan.replay or data).train)
    lines: dict[str, list[object]] = {
        "Data": [f"{data.train.source}: {counts}"],
        "Replayed": [plan.replay and f"{plan.replay.train.source}: {real:,} training images"],
        "Generated": [
            recipe.forms and f"about {recipe.forms * real:,.0f} digits in forms that MNIST lacks",
            recipe.non_digits and f"about {recipe.non_digits * real:,.0f} non-digits",
        ],
        "Images": [f"{height}x{width}", f"{classes} classes", kind],
        "Network": [
            f"{height * width}-{recipe.hidden}-{classes}",
            recipe.activation,
            recipe.members > 1 and f"trained as {recipe.members} narrower ones and joined",
        ],
        "Training": [
            f"from {plan.parent_name}" if plan.parent else f"preset {plan.preset}",
            f"seed {plan.seed}, epochs {recipe.epochs}, batch size {recipe.batch_size}",
        ],
        "Inputs": [
            f"basis of {recipe.basis} components" if recipe.basis else "no basis",
            f"distortion {recipe.distortion:g}" if recipe.distortion else "no distortion",
            recipe.noise and f"noise {recipe.noise:g}",
        ],
        "Sampling": [
            recipe.focus > 1 and f"focus (hard images up to {recipe.focus:g} times as often)",
            recipe.balance and "rare classes more often",
        ],
        "Rate": [
            f"{recipe.lr:g} (second layer {recipe.lr * recipe.output_lr_ratio:.3g})",
            f"{recipe.schedule} schedule",
        ],
        "SGD": [
            f"momentum {recipe.momentum:g}, weight decay {recipe.weight_decay:g}",
            f"label smoothing {recipe.label_smoothing:g}",
        ],
    }
    texts = {name: ", ".join(str(p) for p in parts if p) for name, parts in lines.items()}
    held_out = _held_out(plan)
    heading = f"epoch  train loss  train accuracy  {held_out} loss  {held_out} accuracy  seconds"
    return "".join(f"{name:10}{text}\n" for name, text in texts.items() if text) + f"\n{heading}"


def epoch_printer(plan: Plan, tell: Callable[[str], None]) -> Callable[[Epoch], None]:
    last, width = plan.recipe.epochs, len(_held_out(plan))

    def show(epoch: Epoch) -> None:
        if epoch.epoch % math.ceil(last / MOST_EPOCH_LINES) == 0 or epoch.epoch == last:
            tell(
                f"{epoch.epoch:5}  {epoch.train_loss:10.4f}  {epoch.train_accuracy:14.2%}  "
                f"{epoch.held_out_loss:{width + 5}.4f}  {epoch.held_out_accuracy:{width + 9}.2%}  "
                f"{epoch.seconds:7.2f}"
            )

    return show


def _held_out(plan: Plan) -> str:
    return "validation" if plan.data.validation else "test"
