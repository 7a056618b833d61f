"""Opening a data file by its content, whatever its name says about compression."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from pathlib import Path

from ...errors import DataError


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[BufferedIOBase, BufferedReader]]:
    """The file's plain bytes, and the file on disk beneath them (the same, if not compressed)."""
    with path.open("rb") as file:
        magic = file.peek(6)
        try:
            if magic.startswith(b"\x1f\x8b"):
                with gzip.GzipFile(fileobj=file) as stream:
                    yield stream, file
            elif magic.startswith(b"\xfd7zXZ"):
                with lzma.LZMAFile(file) as xz_stream:
                    yield xz_stream, file
            else:
                yield file, file
        except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError):
            raise DataError("the compressed data is damaged or cut short. Copy it again.") from None


def first_bytes(path: Path) -> bytes:
    with unpacked(path) as (stream, _):
        return stream.read(8)
