"""The data and the model that a command's options select."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from ..classifier import Classifier, Scored
from ..data.dataset import OnProgress
from ..data.load import load_data, load_test_data
from ..data.named.catalogue import DEFAULT_DATASET
from ..data.named.load import load_dataset, load_test_set
from ..data.splits import Splits
from ..outputs.model_file import load, newest_model
from ..training.recipes import DEFAULT_SEED
from .console import notice, progress


@dataclass(frozen=True)
class DataChoice:
    """A named set, or the user's own files and folders."""

    dataset: str | None
    data_dir: Path | None
    mirrors: tuple[str, ...]
    data: tuple[Path, ...]
    labels: Path | None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "DataChoice":
        """Remove the data options from a command's options."""
        choice = cls(**{field.name: options.pop(field.name) for field in fields(cls)})
        if choice.data and (choice.dataset or choice.data_dir or choice.mirrors):
            raise click.UsageError("--data cannot go with --dataset, --data-dir or --mirror.")
        if choice.labels and not choice.data:
            raise click.UsageError("--labels needs --data.")
        return choice

    @property
    def paths(self) -> list[Path | None]:
        return [*self.data, self.labels]

    def to_train(
        self,
        test_data: Path | None = None,
        handwriting: bool | None = None,
        seed: int = DEFAULT_SEED,
        bar: OnProgress | None = progress,
    ) -> Splits:
        if self.data:
            return load_data(
                self.data[-1], test_data, handwriting=handwriting, seed=seed, on_progress=bar
            )
        name = self.dataset or DEFAULT_DATASET
        data = load_dataset(name, self.data_dir, self.mirrors, bar, handwriting=handwriting)
        if test_data:
            return data.with_test(load_test_data(test_data, data.preparation, bar))
        return data

    def to_score(self, model: Classifier) -> Scored | None:
        """The images to score a model on. None if there is no default."""
        if self.data:
            return model.unseen_part(load_test_data(self.data[-1], model.preparation, progress))
        if name := self.dataset or model.dataset:
            return model.unseen_part(load_test_set(name, self.data_dir, self.mirrors, progress))
        return None


def open_model(path: Path | None) -> tuple[Classifier, Path]:
    """The named model, or else the newest, which is announced."""
    if path is None:
        path = newest_model()
        notice(f"Using the newest model, {path}.")
    return load(path), path
