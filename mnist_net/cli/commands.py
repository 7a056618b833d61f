"""Every command's options and help.

A command's own file, and with it NumPy, is imported only once there is work to do. That keeps
`--help` instant.
"""

import os
import time
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from .. import __version__
from ..data.named.archives import PACKAGED_MNIST, begin_unpacking
from ..data.named.catalogue import CATALOGUE, DEFAULT_DATA_DIR, DEFAULT_DATASET
from ..pictures import MIN_CONFIDENCE
from ..training.recipes import DEFAULT_PRESET, DEFAULT_SEED, PRESETS
from .console import Command

Function = Callable[..., None]

PATH = click.Path(path_type=Path, readable=False)
ACTIVATIONS_HELP = "The hidden units' function: sigmoid, relu, or one that you add to model.py."

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
data_dir = click.option(
    "--data-dir",
    type=PATH,
    metavar="DIR",
    help=f"Where named sets are kept.  [default: ./{DEFAULT_DATA_DIR}]",
)
test_data = click.option(
    "--test-data", type=PATH, help="Your own test data, in any format that --data reads."
)
mirror = click.option(
    "--mirror",
    "mirrors",
    multiple=True,
    metavar="URL",
    help="Download from here instead of the built-in mirrors. May be repeated.",
)


def command(name: str) -> Callable[[Function], click.Command]:
    versioned = click.version_option(__version__, prog_name=name)
    return lambda function: versioned(click.command(name, cls=Command)(function))


def data_options(default: str) -> Callable[[Function], Function]:
    """The options that choose data. `choices.DataChoice` has a field for each."""
    options = [
        click.option(
            "--dataset",
            type=click.Choice(list(CATALOGUE)),
            help=f"A named set, downloaded if need be.  [default: {default}]",
        ),
        data_dir,
        mirror,
        click.option(
            "--data",
            type=PATH,
            multiple=True,
            help="Your own data: IDX, CSV, NumPy, Parquet or pictures. May be repeated.",
        ),
        click.option(
            "--labels", type=PATH, help="The labels for --data, if its names do not tell."
        ),
    ]
    return lambda function: reduce(lambda inner, option: option(inner), options[::-1], function)


def _run(module: str, options: dict[str, Any]) -> None:
    import_module(f"{__package__}.{module}").run(**options)


@command("mnist-train")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="The settings to start from: book is the textbook's, the others trade time for accuracy."
    f"  [default: {DEFAULT_PRESET}]",
)
@click.option(
    "--from",
    "parent_path",
    type=PATH,
    metavar="MODEL",
    help="Go on from this model: adapt it to --data, or else train it further.",
)
@data_options(default=DEFAULT_DATASET)
@test_data
@click.option(
    "--validation",
    type=click.IntRange(min=0),
    metavar="N",
    help="Hold out N training images, and report on them after each epoch.",
)
@click.option(
    "--train-size", type=click.IntRange(min=2), metavar="N", help="Train on only N of the images."
)
@click.option("--hidden", type=int, metavar="N", help="Hidden units, in all.")
@click.option("--activation", metavar="NAME", help=ACTIVATIONS_HELP)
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
@click.option("--init-std", type=float, metavar="X", help="The spread of the first weights.")
@click.option("--no-basis", is_flag=True, help="Train on pixels, not on principal components.")
@click.option(
    "--no-distort", is_flag=True, help="Use the images as they are: no warps, none generated."
)
@click.option(
    "--handwriting/--no-handwriting",
    default=None,
    help="Whether to warp the images and prepare pictures as ink.  [default: inferred]",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Fixes every random choice.  [default: {DEFAULT_SEED}]",
)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Where to save the model.  [default: a new file in ./models]",
)
@click.option("--keep", is_flag=True, help="Save the model even if it ends at chance accuracy.")
@as_json
@click.option("--quiet", is_flag=True, help="Print only the result.")
def train(**options: Any) -> None:
    """Train a two-layer network, test it and save it.

    Settings that you give override the preset's, and the rest adapt to them.
    """
    start = time.perf_counter()
    if options["preset"] != "book" and not options["no_basis"]:
        # Training will use one BLAS thread. Starting no others saves a seventh of a fast run.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    if not any(options[name] for name in ("dataset", "data_dir", "mirrors", "data", "parent_path")):
        begin_unpacking(sorted(PACKAGED_MNIST.glob("*.gz"), reverse=True))
    _run("train", options | {"start": start})


@command("mnist-eval")
@click.argument("model_paths", metavar="[MODEL]...", type=PATH, nargs=-1)
@data_options(default="the model's own")
@test_data
@click.option("--report", type=PATH, metavar="FILE.html", help="Also write a page to open offline.")
@as_json
def evaluate(**options: Any) -> None:
    """Score MODEL, or the newest model in ./models, on test images. Several are compared."""
    _run("evaluate", options)


@command("mnist-predict")
@click.argument("paths", metavar="INPUT...", type=PATH, nargs=-1, required=True)
@click.option(
    "--model", "model_path", type=PATH, help="The model.  [default: the newest in ./models]"
)
@click.option(
    "--one", is_flag=True, help="Each picture holds exactly one character: give the best guess."
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=MIN_CONFIDENCE,
    show_default=True,
    metavar="X",
    help="Answers below this are marked unsure.",
)
@click.option(
    "--kaggle",
    type=PATH,
    metavar="FILE.csv",
    help="Write a Digit Recognizer submission instead of listing the labels.",
)
@click.option(
    "--preview",
    type=PATH,
    metavar="DIR",
    help="Save what the network saw, and each picture with its digits marked.",
)
@as_json
def predict(**options: Any) -> None:
    """Read each INPUT: a picture, a folder of pictures, or a data file.

    A picture may hold one digit, a number or a page of lines. An input that cannot be used does
    not stop the others, but makes the exit status 1.
    """
    _run("predict", options)


@command("mnist-export")
@click.argument("model_path", metavar="[MODEL]", type=PATH, required=False)
@data_options(default="the model's own")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["onnx", "c", "c-int8"]),
    required=True,
    help="An ONNX graph, C with floats, or C with integers only.",
)
@click.option("--out", type=PATH, required=True, help="A file for ONNX, a folder for C.")
@click.option(
    "--name",
    default="model",
    show_default=True,
    metavar="WORD",
    help="What the C files and functions start with, so that two models can share a program.",
)
@as_json
def export(**options: Any) -> None:
    """Export MODEL, or the newest model in ./models, and measure the result on test images."""
    _run("export", options)


@command("mnist-download")
@click.argument("name", type=click.Choice(list(CATALOGUE)), default=DEFAULT_DATASET)
@data_dir
@mirror
def download(**options: Any) -> None:
    """Download a data set (MNIST unless named) and verify its checksums.

    Files that are already there and whole are kept.
    """
    _run("download", options)


@command("mnist-gradcheck")
@click.option(
    "--activation", default="sigmoid", show_default=True, metavar="NAME", help=ACTIVATIONS_HELP
)
@as_json
def gradcheck(**options: Any) -> None:
    """Check backpropagation against central differences, on a small random network.

    Also checks that the chain rule through the softmax Jacobian gives s - y. Exits with 1 on a
    mismatch.
    """
    _run("gradcheck", options)
