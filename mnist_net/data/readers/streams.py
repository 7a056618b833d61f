"""Telling a file's format and compression by its content, whatever its name says."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

from ...errors import DataError, about

START = 1 << 14  # bytes that show a format
IDX_START = rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]"
FORMATS = {"idx": IDX_START, "npy": rb"\x93NUMPY", "npz": rb"PK[\x03\x05]", "parquet": rb"PAR1"}
COMPRESSION = {rb"\x1f\x8b": gzip.open, rb"\xfd7zXZ": lzma.open, rb"BZh\d1AY": bz2.open}

DAMAGED = "the file is cut short or damaged. Copy or save it again."
_SAVE = "and save the images and labels with numpy.savez('set.npz', x=images, y=labels)."
_UNPACK = "Unpack it, and give the folder."
FOREIGN = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with: git lfs pull",
    rb"\x80[\x02-\x05]|\(?[(}\]]?c(numpy|copy_reg)|\([dl]p\d": "a pickle, which is never "
    f"loaded, as it can run code. If you trust it, open it with pickle.load, {_SAVE}",
    rb"MATLAB 7|\x89HDF": f"an HDF5 (or MATLAB 7.3) file. Open it with h5py, {_SAVE}",
    rb"MATLAB": f"a MATLAB file. Open it with scipy.io.loadmat, {_SAVE}",
    rb"(?i)(\s|%.*\n)*@relation": f"an ARFF file. Open it with scipy.io.arff.loadarff, {_SAVE}",
    rb"(#.*\n)*[-+.\d]+ +\d+:[-+.\d]": "a LIBSVM file. Open it with "
    f"sklearn.datasets.load_svmlight_file, {_SAVE}",
    rb"(?s)PK\x03\x04.{26}[^/]*/data\.pkl": f"a PyTorch file. Open it with torch.load, {_SAVE}",
    rb"(?s)PK\x03\x04.{26}(\[Content_Types|_rels|docProps|xl/|mimetype)|\xd0\xcf\x11\xe0": "an "
    "Excel or other spreadsheet (.xlsx, .xls, .ods). Save it as 'CSV UTF-8'.",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow file. Save it as Parquet.",
    rb"Rar!": f"a RAR archive. {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7z archive. {_UNPACK}",
    rb"(?s).{257}ustar": f"a tar archive. {_UNPACK}",
    rb"(?i)\s*<(!doctype )?html": "a web page, not the data. Download the raw file.",
    rb'\s*(\[\s*[\[{]|\{\s*")': f"a JSON file. Open it with json.load, {_SAVE}",
}


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Any, BufferedReader]]:
    """The file's plain bytes, and the file on disk beneath them (the same, if not compressed)."""
    with path.open("rb") as file:
        magic, stream = file.peek(8), file
        openers: list[Any] = [f for start, f in COMPRESSION.items() if re.match(start, magic)]
        try:
            if openers:
                stream = openers[0](file)
            elif magic.startswith(b"PK\3\4"):
                archive = zipfile.ZipFile(file)
                names = [n for n in archive.namelist() if not re.search(r"(^|/)\.|/$", n)]
                file.seek(0)
                if len(names) == 1 and not names[0].endswith(".npy"):
                    stream = archive.open(names[0])  # type: ignore[assignment]
            yield stream, file
        except DataError:
            raise
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, ValueError):
            raise DataError(DAMAGED) from None
        except RuntimeError:  # from zipfile
            raise DataError(f"this zip needs a password or another program. {_UNPACK}") from None


def first_bytes(path: Path) -> bytes:
    with unpacked(path) as (stream, _):
        return bytes(stream.read(START))


def format_of(path: Path) -> str:
    """A key of FORMATS, or else "csv". A format that is not read is named."""
    with about(path):
        if not path.is_file():
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise DataError(f"this {problem}. Give a data file or folder.")
        with unpacked(path) as (stream, file):
            start = stream.read(START)
        for pattern, advice in FOREIGN.items():
            if re.match(pattern, start):
                raise DataError(f"this is {advice}")
        kind = next((kind for kind, pattern in FORMATS.items() if re.match(pattern, start)), "csv")
        if stream is not file and kind not in ("idx", "csv"):
            raise DataError(f"this is a compressed .{kind} file. Unpack it first.")
    return kind
