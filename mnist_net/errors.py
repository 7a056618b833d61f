"""Failures that a user can put right. Each message gives the cause and the fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class MnistNetError(Exception):
    """Base of every error that this package raises on purpose."""


class DataError(MnistNetError, ValueError):
    """A data file, picture or model file cannot be used."""

    def __init__(self, reason: str, source: str | Path | None = None) -> None:
        super().__init__(reason if source is None else f"{source}: {reason}")
        self.reason = reason
        self.source = source


class SettingsError(MnistNetError, ValueError):
    """A setting is out of range."""


class TrainingError(MnistNetError, RuntimeError):
    """Training diverged or learned nothing."""


class NothingLearnedError(TrainingError):
    """Training ended at chance accuracy. `model` is what it made, with its history."""

    def __init__(self, message: str, model: Any = None) -> None:
        super().__init__(message)
        self.model = model


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` is the result of the epochs that were finished."""

    def __init__(self, model: Any) -> None:
        super().__init__("what was learned is in this exception's `model`")
        self.model = model


class MissingExtraError(MnistNetError, ImportError):
    """An optional library is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional library, to give the install command if it is absent."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, from the '{extra}' extra. "
            f'In the mnist-net source folder, run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def about(source: str | Path) -> Iterator[None]:
    """Give a file's name to any DataError raised inside that has none yet."""
    try:
        yield
    except DataError as error:
        raise DataError(error.reason, error.source or source) from None
