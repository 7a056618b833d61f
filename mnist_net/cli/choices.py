"""The data and the model that a command's options select."""

from dataclasses import dataclass, fields, replace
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
        if choice.labels and len(choice.data) != 1:
            raise click.UsageError("--labels needs --data, given once.")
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
            return self._own(test_data, seed, bar, handwriting=handwriting)
        name = self.dataset or DEFAULT_DATASET
        return load_dataset(
            name, self.data_dir, self.mirrors, bar, handwriting=handwriting, test_path=test_data
        )

    def to_adapt(
        self,
        model: Classifier,
        test_data: Path | None = None,
        seed: int = DEFAULT_SEED,
        bar: OnProgress | None = progress,
    ) -> Splits:
        """Data to train `model` further on: the user's, or else the model's own named set."""
        if self.data:
            return self._own(test_data, seed, bar, like=model)
        if not (name := self._name_for(model)):
            raise click.UsageError("The model was trained on your own data. Give it with --data.")
        data = model.conform(load_dataset(name, self.data_dir, self.mirrors, bar))
        if test_data:
            return replace(data, test=load_test_data([test_data], model, on_progress=bar))
        return data

    def to_score(self, model: Classifier) -> Scored | None:
        """The images to score a model on. None if there is no default."""
        if self.data:
            return model.unseen_part(load_test_data(self.data, model, self.labels, progress))
        if name := self._name_for(model):
            return model.unseen_part(load_test_set(name, self.data_dir, self.mirrors, progress))
        return None

    def _name_for(self, model: Classifier) -> str | None:
        """Someone who has their own copy of a set gets no download that they did not ask for."""
        unasked = model.would_download and not (self.data_dir or self.mirrors)
        return self.dataset or (None if unasked else model.dataset)

    def _own(self, test: Path | None, seed: int, bar: OnProgress | None, **how: Any) -> Splits:
        return load_data(self.data, test, labels=self.labels, seed=seed, on_progress=bar, **how)


def open_model(path: Path | None) -> tuple[Classifier, Path]:
    """The named model, or else the newest, which is announced."""
    if path is None:
        path = newest_model()
        notice(f"Using the newest model, {path}.")
    return load(path), path
