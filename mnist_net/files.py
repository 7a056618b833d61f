"""Writing files so that a failure never costs the user one."""

import errno
import glob
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from pathlib import Path

from .errors import MnistNetError

PathLike = str | os.PathLike[str]

MODELS_FOLDER = Path("models")


def write_atomically(contents: Mapping[Path, bytes], durable: bool = True) -> None:
    """Write every file under a temporary name, and rename them only once all are whole.

    `durable` also waits for the disk, so that a power cut cannot empty a file.
    """
    temporaries = {path: _temporary_in(path.parent) for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with temporaries[path].open("xb") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        for path, temporary in temporaries.items():
            temporary.replace(path)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        for temporary in temporaries.values():
            if os.path.lexists(temporary):
                temporary.unlink()


def write_new(path: Path, content: bytes) -> bool:
    """Write `path` unless it exists, or another run is writing it this way. Say which."""
    path.parent.mkdir(parents=True, exist_ok=True)
    claim = path.with_name(f".{path.name}.claim")
    try:
        claim.touch(exist_ok=False)
    except FileExistsError:
        return False
    try:
        if free := not os.path.lexists(path):
            write_atomically({path: content})
    finally:
        claim.unlink()
    return free


def write_numbered(folder: Path, stem: str, suffix: str, content: bytes) -> Path:
    """Write the next of stem-001, stem-002, ... without replacing any, even in a race."""
    earlier = folder.glob(f"{glob.escape(stem)}-*{suffix}")
    numbers = (path.stem.removeprefix(f"{stem}-") for path in earlier)
    start = max((int(n) for n in numbers if n.isdecimal()), default=0) + 1
    paths = (folder / f"{stem}-{number:03}{suffix}" for number in count(start))
    return next(path for path in paths if write_new(path, content))


def checked_output(path: PathLike, kind: str, is_own_kind: Callable[[Path], bool]) -> Path:
    """Return where to write `path`, if that is possible and would replace only its own kind."""
    target = Path(os.path.realpath(path))  # write through a link, not over it
    if target.is_dir():
        raise MnistNetError(f"{path} is a folder. Give a file name for the {kind}.")
    if target.exists():
        if not target.is_file() or (target.stat().st_size and not is_own_kind(target)):
            raise MnistNetError(
                f"{path} exists and is not an earlier {kind}, so it stays as it is. "
                "Choose another name."
            )
        if not os.access(target, os.W_OK):
            raise _cannot_write(target, OSError(errno.EACCES, "the file is read-only"))
    check_writable(target)
    return target


def check_writable(path: Path) -> None:
    """Try the nearest folder that exists, so that a long run does not fail at its end."""
    folders = (folder for folder in path.absolute().parents if folder.exists())
    probe = _temporary_in(next(folders, path))
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise _cannot_write(path, error) from error


def refuse_inputs(output: Path, inputs: Iterable[Path | None]) -> None:
    """An output may not be one of the inputs."""
    if output.exists() and any(p and p.exists() and p.samefile(output) for p in inputs):
        raise MnistNetError(f"{output} is one of the inputs. Choose another name for the output.")


def starts_with_mark(mark: bytes) -> Callable[[Path], bool]:
    """A test for files of our own, which carry `mark` within their first 256 bytes."""

    def is_marked(path: Path) -> bool:
        with path.open("rb") as file:
            return mark in file.read(256)

    return is_marked


def _temporary_in(folder: Path) -> Path:
    return folder / f".mnist-net-{os.urandom(6).hex()}.part"


def _cannot_write(path: Path, error: OSError) -> MnistNetError:
    return MnistNetError(
        f"Cannot write {path}: {error.strerror}. Choose a writable folder with free space."
    )
