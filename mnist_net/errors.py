"""Failures that a user can put right. Each message gives the cause and the fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class MnistNetError(Exception):
    """Base of every error that this package raises on purpose."""


class DataError(MnistNetError, ValueError):
    """A data file, picture or model file cannot be used."""


class SettingsError(MnistNetError, ValueError):
    """A setting is out of range."""


class TrainingError(MnistNetError, RuntimeError):
    """Training diverged or learned nothing."""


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
    """Put a file's name in front of any DataError raised inside."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{source}: {error}") from None
