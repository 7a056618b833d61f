"""mnist-train"""

import math
import os
import shlex
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..datasets.catalogue import DEFAULT_DATA_DIR, DEFAULT_DATASET
from ..files import MODELS_FOLDER, check_writable, refuse_inputs
from ..recipes import DEFAULT_PRESET, DEFAULT_SEED, PRESETS, Recipe, check_settings
from . import options
from .console import notice, progress, say, say_json

if TYPE_CHECKING:
    from ..datasets.splits import Splits
    from ..trainer import Epoch

MOST_EPOCH_LINES = 100


@options.command("mnist-train")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default=DEFAULT_PRESET,
    show_default=True,
    help="The settings to start from: book is the textbook's, the others trade time for accuracy.",
)
@options.data_options(default=DEFAULT_DATASET)
@options.test_data
@click.option(
    "--validation",
    type=click.IntRange(min=0),
    metavar="N",
    help="Hold out N training images, and report on them after each epoch.",
)
@click.option("--hidden", type=int, metavar="N", help="Hidden units.")
@click.option("--activation", type=options.ACTIVATION, help="The hidden units' function.")
@click.option("--epochs", type=int, metavar="N", help="Passes over the training images.")
@click.option("--batch-size", type=int, metavar="N", help="Images in each step.")
@click.option("--lr", type=float, metavar="X", help="The first layer's peak learning rate.")
@click.option("--momentum", type=float, metavar="X", help="From 0 to below 1.")
@click.option(
    "--weight-decay",
    type=float,
    metavar="X",
    help="The share of each weight removed by a step at the peak rate.",
)
@click.option("--no-basis", is_flag=True, help="Train on pixels, not on principal components.")
@click.option("--no-distort", is_flag=True, help="Do not warp the training images.")
@click.option(
    "--handwriting/--no-handwriting",
    default=None,
    help="Whether to warp the images and prepare pictures as ink.  [default: inferred]",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=DEFAULT_SEED,
    show_default=True,
    metavar="N",
    help="Fixes every random choice.",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="FILE",
    help="Where to save the model.  [default: a new file in ./models]",
)
@options.as_json
@click.option("--quiet", is_flag=True, help="Print only the result.")
def main(
    preset: str,
    source: options.DataChoice,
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
    """Train a two-layer network, test it and save it.

    Settings that you give override the preset's, and the rest adapt to them.
    """
    start = time.perf_counter()
    settings |= {"basis": 0 if no_basis else None, "distortion": 0 if no_distort else None}
    check_settings(settings)
    if PRESETS[preset].handwriting.basis and not no_basis:
        # The trainer will use one BLAS thread, and NumPy loads sooner if it starts no others.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    if out:
        refuse_inputs(out, [source.data, test_data])
    check_writable(out or MODELS_FOLDER / "model.npz")
    data = source.to_train(test_data, handwriting, seed, None if quiet else progress)
    from .. import checkpoint, classifier  # after the data, which NumPy's import overlaps with

    if out:
        checkpoint.model_output(out)
    if validation:
        data = data.with_validation(validation, seed)
    recipe = classifier.plan(data, preset, **settings)
    tell = notice if as_json else say
    held_out = "validation" if data.validation else "test"

    def show(epoch: "Epoch") -> None:
        every = math.ceil(recipe.epochs / MOST_EPOCH_LINES)
        if epoch.epoch % every == 0 or epoch.epoch == recipe.epochs:
            tell(_epoch_line(epoch, len(held_out)))

    if not quiet:
        tell(_describe_data(data, inferred=handwriting is None and not data.name))
        tell(_describe_recipe(recipe, data, preset, seed))
        tell(f"\nepoch  train loss  train accuracy  {held_out} loss  {held_out} accuracy  seconds")
    listeners: dict[str, Any] = {} if quiet else {"on_epoch": show, "on_progress": progress}
    model = classifier.train(data, preset, seed=seed, **listeners, **settings)
    result = classifier.evaluate(model, data.test)
    path = checkpoint.save(model, out)
    if test_data and model.unseen_part(data.test)[1] == classifier.SEEN_IMAGES:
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


def _describe_data(data: "Splits", inferred: bool) -> str:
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


def _describe_recipe(recipe: Recipe, data: "Splits", preset: str, seed: int) -> str:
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


def _epoch_line(epoch: "Epoch", width: int) -> str:
    return (
        f"{epoch.epoch:5}  {epoch.train_loss:10.4f}  {epoch.train_accuracy:14.2%}  "
        f"{epoch.held_out_loss:{width + 5}.4f}  {epoch.held_out_accuracy:{width + 9}.2%}  "
        f"{epoch.seconds:7.2f}"
    )


def _eval_command(model: Path, source: options.DataChoice, test_data: Path | None) -> str:
    words = ["mnist-eval", str(model)]
    if own := test_data or source.data:
        words += ["--data", str(own)]
    elif source.data_dir or source.mirrors:
        words += ["--data-dir", str(source.data_dir or DEFAULT_DATA_DIR)]
    return shlex.join(words)
