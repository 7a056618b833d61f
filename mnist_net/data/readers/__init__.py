"""One reader for each format that users keep their data in. Each gives `Contents`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..pixels import Pixels


class Contents(NamedTuple):
    """What a file holds, before its pictures are prepared and its labels become classes."""

    images: Pixels | list[Path | bytes]  # or picture files, or their contents
    labels: NDArray[Any] | None = None
    ids: tuple[str, ...] | None = None
    lines: Sequence[int] = ()  # where each label is, in a text file
