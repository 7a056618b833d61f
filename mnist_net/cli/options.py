"""Options that several commands share, and what they select."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..datasets.catalogue import CATALOGUE, DEFAULT_DATA_DIR, DEFAULT_DATASET
from ..recipes import DEFAULT_SEED
from ..version import __version__
from .console import Command, notice, progress

if TYPE_CHECKING:
    from ..classifier import Classifier
    from ..datasets.dataset import Dataset, OnProgress
    from ..datasets.splits import Splits

Function = Callable[..., None]

PATH = click.Path(path_type=Path, readable=False)
ACTIVATION = click.Choice(["sigmoid", "relu"])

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


@dataclass(frozen=True)
class DataChoice:
    """The DATA options: a named set, or the user's own file or folder."""

    dataset: str | None
    data_dir: Path | None
    mirrors: tuple[str, ...]
    data: Path | None

    def to_train(
        self,
        test_data: Path | None = None,
        handwriting: bool | None = None,
        seed: int = DEFAULT_SEED,
        bar: "OnProgress | None" = progress,
    ) -> "Splits":
        if self.data:
            from ..datasets.sources import load_data

            return load_data(
                self.data, test_data, handwriting=handwriting, seed=seed, on_progress=bar
            )
        from ..datasets.named import load_dataset

        data = load_dataset(self.dataset or DEFAULT_DATASET, self.data_dir, self.mirrors, bar)
        if handwriting is not None:
            data = data.of(data.train, data.test, handwriting=handwriting, name=data.name)
        if test_data:
            from ..datasets.sources import read_test_data

            test = read_test_data(test_data, data.preparation, bar)
            data = data.of(data.train, test, preparation=data.preparation, name=data.name)
        return data

    def to_score(self, model: "Classifier") -> "tuple[Dataset, str] | None":
        """The images to score a model on, and what they are. None if there is no default."""
        if self.data:
            from ..datasets.sources import read_test_data

            return model.unseen_part(read_test_data(self.data, model.preparation, progress))
        if name := self.dataset or model.dataset:
            from ..datasets.named import load_test_set

            return model.unseen_part(load_test_set(name, self.data_dir, self.mirrors, progress))
        return None


def data_options(default: str) -> Callable[[Function], Function]:
    """Add the DATA options to a command, which receives them as one `source` argument."""

    def decorate(function: Function) -> Function:
        @click.option(
            "--dataset",
            type=click.Choice(list(CATALOGUE)),
            help=f"A named set, downloaded if need be.  [default: {default}]",
        )
        @data_dir
        @mirror
        @click.option(
            "--data", type=PATH, help="Your own data: IDX, CSV, .npz or a folder of pictures."
        )
        @wraps(function)
        def with_source(**options: Any) -> None:
            source = DataChoice(**{f.name: options.pop(f.name) for f in fields(DataChoice)})
            if source.data and (source.dataset or source.data_dir or source.mirrors):
                raise click.UsageError("--data cannot go with --dataset, --data-dir or --mirror.")
            function(source=source, **options)

        return with_source

    return decorate


def open_model(path: Path | None) -> "tuple[Classifier, Path]":
    """The named model, or else the newest, which is announced."""
    from ..checkpoint import load, newest_model

    if path is None:
        path = newest_model()
        notice(f"Using the newest model, {path}.")
    return load(path), path
