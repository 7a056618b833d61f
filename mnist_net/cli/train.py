"""mnist-train"""

import math
import shlex
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..classifier import evaluate
from ..data.named.catalogue import DEFAULT_DATA_DIR
from ..data.splits import Splits
from ..files import MODELS_FOLDER, check_writable, refuse_inputs
from ..fitting import planning
from ..fitting.train import carry_out
from ..outputs.model_file import model_output, save
from ..training.metrics import Epoch
from ..training.recipes import Recipe, check_settings
from .choices import DataChoice
from .console import notice, progress, say, say_json

MOST_EPOCH_LINES = 100


def run(
    start: float,
    preset: str,
    test_data: Path | None,
    validation: int | None,
    no_basis: bool,
    no_distort: bool,
    handwriting: bool | None,
    seed: int,
    out: Path | None,
    as_json: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    source = DataChoice.taken_from(settings)
    settings |= {"basis": 0 if no_basis else None, "distortion": 0 if no_distort else None}
    check_settings(settings)
    if out:
        refuse_inputs(out, [*source.paths, test_data])
        model_output(out)
    check_writable(out or MODELS_FOLDER / "model.npz")
    data = source.to_train(test_data, handwriting, seed, None if quiet else progress)
    if validation:
        data = data.with_validation(validation, seed)
    plan = planning.plan(data, preset, seed, **settings)
    recipe = plan.recipe
    tell = notice if as_json else say
    held_out = "validation" if data.validation else "test"

    def show(epoch: Epoch) -> None:
        every = math.ceil(recipe.epochs / MOST_EPOCH_LINES)
        if epoch.epoch % every == 0 or epoch.epoch == recipe.epochs:
            tell(_epoch_line(epoch, len(held_out)))

    if not quiet:
        tell(_describe_data(data, inferred=handwriting is None and not data.train.name))
        tell(_describe_recipe(recipe, data, preset, seed))
        tell(f"\nepoch  train loss  train accuracy  {held_out} loss  {held_out} accuracy  seconds")
    listeners: dict[str, Any] = {} if quiet else {"on_epoch": show, "on_progress": progress}
    model = carry_out(plan, **listeners)
    result = evaluate(model, data.test)
    path = save(model, out)
    if test_data and model.unseen_part(data.test).trained_on:
        notice(f"{test_data} repeats training images, so the test figures are too good.")
    seconds = time.perf_counter() - start

    if as_json:
        say_json(
            {
                "model": str(path),
                "settings": model.settings | {"handwriting": data.preparation.handwriting},
                "train_size": len(data.train),
                "validation_size": data.split.validation,
                "test_size": result.count,
                "test_loss": result.loss,
                "test_accuracy": result.accuracy,
                "seconds": seconds,
                "history": [asdict(epoch) for epoch in model.history],
            }
        )
        return
    if not quiet:
        say()
    say(f"Test accuracy {result.accuracy:.2%}, loss {result.loss:.4f}, on {result.count:,} images")
    say(f"Saved {path} after {seconds:.1f} s")
    if not quiet:
        say(f"Next: {_eval_command(path, source, test_data)}")


def _describe_data(data: Splits, inferred: bool) -> str:
    height, width = data.preparation.shape
    counts = f"{len(data.train):,} training, "
    counts += f"{len(data.validation):,} validation, " if data.validation else ""
    counts += f"{len(data.test):,} test images"
    counts += " (held out, as the data has no test set)" if data.split.cutoffs else ""
    kind = "handwriting" if data.preparation.handwriting else "not handwriting"
    flag = "--no-handwriting" if data.preparation.handwriting else "--handwriting"
    kind += f" (inferred; {flag} overrides)" if inferred else ""
    return (
        f"Data      {data.train.source}: {counts}\n"
        f"Images    {height}x{width}, {len(data.train.classes)} classes, {kind}"
    )


def _describe_recipe(recipe: Recipe, data: Splits, preset: str, seed: int) -> str:
    sizes = f"{data.train.images[0].size}-{recipe.hidden}-{len(data.train.classes)}"
    basis = f"basis of {recipe.basis} components" if recipe.basis else "no basis"
    warps = f"distortion {recipe.distortion:g}" if recipe.distortion else "no distortion"
    noise = f", noise {recipe.noise:g}" if recipe.noise else ""
    focus = f", focus {recipe.focus:g}" if recipe.focus > 1 else ""
    return (
        f"Network   {sizes}, {recipe.activation}\n"
        f"Training  preset {preset}, seed {seed}, epochs {recipe.epochs}, "
        f"batch size {recipe.batch_size}\n"
        f"Inputs    {basis}, {warps}{noise}{focus}\n"
        f"Rate      {recipe.lr:g} (second layer {recipe.lr * recipe.output_lr_ratio:.3g}), "
        f"{recipe.schedule} schedule\n"
        f"SGD       momentum {recipe.momentum:g}, weight decay {recipe.weight_decay:g}, "
        f"label smoothing {recipe.label_smoothing:g}"
    )


def _epoch_line(epoch: Epoch, width: int) -> str:
    return (
        f"{epoch.epoch:5}  {epoch.train_loss:10.4f}  {epoch.train_accuracy:14.2%}  "
        f"{epoch.held_out_loss:{width + 5}.4f}  {epoch.held_out_accuracy:{width + 9}.2%}  "
        f"{epoch.seconds:7.2f}"
    )


def _eval_command(model: Path, source: DataChoice, test_data: Path | None) -> str:
    words = ["mnist-eval", str(model)]
    if own := [test_data] if test_data else source.data:
        words += [word for path in own for word in ("--data", str(path))]
    elif source.data_dir or source.mirrors:
        words += ["--data-dir", str(source.data_dir or DEFAULT_DATA_DIR)]
    return shlex.join(words)
