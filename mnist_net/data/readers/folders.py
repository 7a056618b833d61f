"""Walking a user's folders, and reading pictures that are kept in a folder for each class."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import DataError
from . import Contents

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
PICTURE_SUFFIXES |= {".pgm", ".pbm", ".ppm", ".pnm", ".avif", ".heic", ".heif"}
PART_FOLDER = re.compile(r"(?<![a-z])(train|test|val)(ing|id|idation)?(set|data|images)?(?![a-z])")
PREVIEW_NAME = re.compile(r"\.seen\d*\.png$")


def visible(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's entries in natural order (2 before 10), without the ones that systems add."""
    with os.scandir(folder) as entries:
        found = [e for e in entries if not e.name.startswith((".", "__MACOSX", "@eaDir"))]
    return sorted(found, key=lambda e: re.sub(r"\d+", lambda n: n[0].zfill(20), e.name))


def files_in(folder: Path, depth: int = 16) -> Iterator[Path]:
    for entry in visible(folder):
        if not entry.is_dir():
            yield Path(entry)
        elif depth and not _links_to_ancestor(entry):
            yield from files_in(Path(entry), depth - 1)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def pictures_in(folder: Path) -> list[Path]:
    """Previews that were saved among the pictures are not counted with them."""
    pictures = list(filter(is_picture, files_in(folder)))
    return [path for path in pictures if not PREVIEW_NAME.search(path.name)] or pictures


def picture_folders(folder: Path) -> list[Path]:
    inner = (Path(entry) for entry in visible(folder) if entry.is_dir())
    return [path for path in inner if any(map(is_picture, files_in(path)))]


def picture_parts(folder: Path) -> dict[str, Path]:
    """For each part, the folder that holds its class folders."""
    inner = picture_folders(folder)
    if len(inner) == 1 and len(picture_folders(inner[0])) > 1 and not _part_of(inner[0]):
        return picture_parts(inner[0])  # a folder that an archive put around the set
    # A folder called "train" that holds pictures, not folders, is a class.
    roots = {part: path for path in inner if (part := _part_of(path)) and picture_folders(path)}
    if "val" in roots:
        validation = roots.pop("val")
        roots.setdefault("test", validation)
    if roots:
        return roots
    below = [{path.name for path in picture_folders(each)} for each in inner]
    if len(below) > 1 and len(set.intersection(*below)) > 1:
        raise DataError(
            f"{folder}: the classes could be {inner[0].name}, {inner[1].name}, ... or the folders "
            "inside them. Give the folder that holds one folder for each class."
        )
    return {"all": folder} if pictures_in(folder) else {}


def has_class_folders(folder: Path) -> bool:
    """Folders such as train/ and test/ that hold only pictures may have a table of labels."""
    inner = picture_folders(folder)
    return len(inner) > 1 and any(not _part_of(path) or picture_folders(path) for path in inner)


def read_class_folders(root: Path) -> Contents:
    paths = pictures_in(root)
    in_class = [path for path in paths if path.parent != root]
    if in_class and len(in_class) < len(paths):
        log.warning("%s: pictures outside the class folders are not used.", root)
    labels = np.array([path.relative_to(root).parts[0] for path in in_class], object)
    return Contents([*in_class], labels) if in_class else Contents([*paths])


def _part_of(folder: Path) -> str | None:
    match = PART_FOLDER.search(folder.name.lower())
    return match[1] if match else None


def _links_to_ancestor(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and Path(entry).parent.resolve().is_relative_to(Path(entry).resolve())
