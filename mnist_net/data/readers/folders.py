"""Finding the data in a user's folder: IDX files, tables, or pictures in a folder per class."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import DataError

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
PICTURE_SUFFIXES |= {".pgm", ".pbm", ".ppm", ".pnm", ".avif", ".heic", ".heif"}
TABLE_NAME = re.compile(r".*\.(csv|tsv|npz)(\.gz|\.xz)?", re.IGNORECASE)
# train-images-idx3-ubyte.gz, t10k-labels.idx1-ubyte, qmnist-test-labels-idx2-int, test_images.idx
IDX_NAME = re.compile(
    r"(?P<stem>.*?)[-_.]?(?P<role>image|label)s?(?P<tail>[-_.](train|test|t10k))?"
    r"([-_.]idx\d?)?([-_.](u?byte|int|float|double))?(\.bin|\.idx)?(\.gz|\.xz)?",
    re.IGNORECASE,
)
PART_WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PART_WORDS |= {"t10k": "test"}
PART_FOLDER = re.compile(r"(?<![a-z])(train|test|val)(ing|id|idation)?(set|data|images)?(?![a-z])")
PREVIEW_NAME = re.compile(r"\.seen\d*\.png$")
SEARCH_DEPTH = 3  # enough for MNIST/raw/, and for an unpacker's folder around each file

IdxPair = tuple[Path, Path | None]  # images, labels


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


def idx_parts(folder: Path) -> dict[str, IdxPair]:
    """The IDX files of one data set, by part: "train", "test" or "all"."""
    sets: dict[tuple[Path, str], dict[str, dict[str, Path]]] = {}
    # Sorted by length so that an unpacked file wins over its archive.
    named = [path for path in files_in(folder, SEARCH_DEPTH) if IDX_NAME.fullmatch(path.name)]
    for path in sorted(named, key=lambda path: len(path.name)):
        name, part, role = _parse_idx_name(path)
        home = _home(path)
        if home.name.lower() in PART_WORDS and home != folder:
            part, home = PART_WORDS[home.name.lower()], home.parent
        sets.setdefault((home, name), {}).setdefault(part, {}).setdefault(role, path)

    with_training = [parts for parts in sets.values() if "train" in parts] or list(sets.values())
    if len(with_training) > 1:
        some = ", ".join(str(_any_file(parts).relative_to(folder)) for parts in with_training[:6])
        raise DataError(
            f"{folder} holds several data sets ({some}). Give one folder, or one images file."
        )
    pairs = {}
    for part, files in (with_training[0] if with_training else {}).items():
        if "image" not in files:
            raise DataError(f"{files['label']} has no images file beside it. Add that file.")
        pairs[part] = files["image"], files.get("label")
    return pairs


def labels_beside(images: Path) -> Path | None:
    """The labels file that goes with an IDX images file, if there is one."""
    if not IDX_NAME.fullmatch(images.name):
        return None
    wanted, home = (*_parse_idx_name(images)[:2], "label"), _home(images)
    for entry in visible(home):
        if IDX_NAME.fullmatch(entry.name) and _parse_idx_name(Path(entry)) == wanted:
            return next(files_in(Path(entry), 0), None) if entry.is_dir() else Path(entry)
    return None


def table_parts(folder: Path) -> dict[str, Path]:
    """CSV or .npz files named for their part, as in Kaggle's train.csv and test.csv."""
    tables = [path for path in files_in(folder, 0) if TABLE_NAME.fullmatch(path.name)]
    by_part: dict[str, list[Path]] = {}
    for path in tables:
        by_part.setdefault(_name_and_part(path.name)[1], []).append(path)
    if by_part.keys() - {"all"}:
        by_part.pop("all", None)
    if any(len(paths) > 1 for paths in by_part.values()):
        some = ", ".join(path.name for path in tables[:6])
        raise DataError(f"{folder} holds several tables ({some}). Give the one to read.")
    return {part: paths[0] for part, paths in by_part.items()}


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


def _part_of(folder: Path) -> str | None:
    match = PART_FOLDER.search(folder.name.lower())
    return match[1] if match else None


def _parse_idx_name(path: Path) -> tuple[str, str, str]:
    """The set's name, the part, and "image" or "label"."""
    match = IDX_NAME.fullmatch(path.name.lower())
    assert match
    return *_name_and_part(match["stem"] + (match["tail"] or "")), match["role"]


def _name_and_part(text: str) -> tuple[str, str]:
    words = re.split(r"[-_. ]+", text.lower())
    part = next((PART_WORDS[word] for word in words if word in PART_WORDS), "all")
    return "-".join(word for word in words if word and word not in PART_WORDS), part


def _home(path: Path) -> Path:
    """The file's folder, looking past one that an unpacker named after the file."""
    return (
        path.parent.parent
        if IDX_NAME.fullmatch(path.parent.name) and "idx" in path.parent.name
        else path.parent
    )


def _any_file(parts: dict[str, dict[str, Path]]) -> Path:
    files = parts.get("train") or next(iter(parts.values()))
    return files.get("image") or files["label"]


def _links_to_ancestor(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and Path(entry).parent.resolve().is_relative_to(Path(entry).resolve())
