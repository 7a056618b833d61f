"""Finding a set's files by their names: images and labels, for training and for testing."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError, about
from .readers.folders import files_in, has_class_folders, is_picture, picture_parts
from .readers.npz import IMAGE_NAMES, array_names
from .readers.streams import format_of

SEARCH_DEPTH = 3  # enough for MNIST/raw/, and for an unpacker's folder around each file
NOTES = (".txt", ".data", ".dat")  # which are data only if their names say so
FORMATS = ((".csv", ".tsv", ".npz"), (".parquet",), (".npy",), NOTES)  # a folder's first is read
SUFFIXES = [suffix for suffixes in FORMATS for suffix in suffixes]
IDX_NAME = r".*((idx\d?|ubyte)([-_.](u?byte|int|float|double|bin))*|(image|label)s?([-_.]t\w+)?)"
PART_WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PART_WORDS |= {"t10k": "test"}
LABEL_WORD = r"y|labels?|lbls?|targets?"
PLAIN_WORD = r"x|images?|imgs?|data|features|pixels|idx\d?|u?byte|int|float|double|onehot"
GLUED = r"(?<![a-z])([xy]?|images?|labels?)(train|test)([xy]?|data|images?|labels?)(?![a-z])"
SHARD = r"-\d+-of-\d+(-[0-9a-f]+)?"
SIZE = r"\d+k? x \d+"


class Part(NamedTuple):
    """A file or folder of images, and the file of their labels if that is another."""

    path: Path
    labels: Path | None = None
    labels_given: bool = False  # by the user, so they replace any among the images
    section: str = "all"  # of an .npz


Parts = dict[str, list[Part]]  # for each of "train", "test" and "all"; several if it is in shards


class Name(NamedTuple):
    """What a file's name says. Shards share one, and so do an archive and its contents."""

    home: Path  # its folder, looking past one that is named for the file or for a part
    part: str
    words: frozenset[str]  # the rest, which name the set
    is_labels: bool
    suffix: str  # ".idx" for any IDX name, and empty if it is not a data file's


Files = dict[Name, list[Path]]


def find_parts(
    path: Path, labels: Path | None = None, test_beside: bool = False, alone: bool = False
) -> Parts:
    """With `test_beside`, a training file that has a labels file brings its test files along.

    With `alone`, nothing is looked for beside a file.
    """
    if path.is_dir():
        parts = _in_folder(path, labels)
    elif path.is_file() and is_picture(path):
        raise DataError("this is one picture. Give a folder with a subfolder for each class.", path)
    else:
        name, files = _name(path), {}
        if not alone and os.access(name.home, os.R_OK) and path.is_file():
            files = _named(list(files_in(name.home, int(name.home != path.parent))))
        parts = _sections(name, [path], {} if labels else files)
        test = name._replace(part="test")
        found = test_beside and name.part == "train" and test in files and "all" in parts
        if found and (labels or parts["all"][0].labels) and _labels_for(test, files):
            tests = _sections(test, files[test], files).popitem()[1]
            parts = {"train": parts["all"], "test": tests}
    if labels and path.is_dir() and sum(map(len, parts.values())) > 1:
        raise DataError("--labels is for one file or folder of images. Give that one.", path)
    for own in parts.values():
        if labels and (path.is_dir() or own[0].path == path):
            own[0] = own[0]._replace(labels=labels, labels_given=True)
    return parts


def _in_folder(folder: Path, labels: Path | None) -> Parts:
    paths = list(files_in(folder, SEARCH_DEPTH))
    pictures = any(map(is_picture, paths))
    files = _named([p for p in paths if not (labels and p.name == labels.name)])
    names = [name for name in files if name.suffix == ".idx"]
    if not names and not (pictures and (labels or has_class_folders(folder))):
        top = [name for name in files if files[name][0].parent == folder]
        names = _best_format(top) or _best_format([] if pictures else list(files))
        if pictures and not names:  # a table called labels.csv may list them
            lists = {name._replace(is_labels=False): files[name] for name in top if name.is_labels}
            files, names = lists, list(lists)
    if names:
        return _one_set(folder, names, files)
    if roots := {"all": folder} if labels and pictures else picture_parts(folder):
        return {part: [Part(root)] for part, root in roots.items()}
    for path in paths[:10]:
        format_of(path)  # which may name a foreign format
    raise DataError("this holds no IDX, CSV, NumPy or Parquet files, and no pictures.", folder)


def _best_format(names: list[Name]) -> list[Name]:
    """Names that give a part, or have labels beside them, beat a stray table of class names."""
    formats = [[name for name in names if name.suffix in suffixes] for suffixes in FORMATS]
    formats = [some for some in formats if not all(name.is_labels for name in some)]
    telling = [some for some in formats if any((n.part == "all") == n.is_labels for n in some)]
    return next(iter(telling or [some for some in formats if some[0].suffix not in NOTES]), [])


def _one_set(folder: Path, names: list[Name], files: Files) -> Parts:
    images = [name for name in names if not name.is_labels]
    for name in names:
        alone = not any(name.part == each.part and name.words <= each.words for each in images)
        if alone and (name.part != "all" or not images):
            raise DataError("it has no images file beside it. Add that file.", files[name][0])
    train, plain, tests = ([n for n in images if n.part == p] for p in ("train", "all", "test"))
    plain = [name for name in plain if not tests or name._replace(part="test") in tests]
    main, *others = train or plain or tests
    if others:
        some = ", ".join(str(files[name][0].relative_to(folder)) for name in [main, *others][:6])
        raise DataError(f"this holds several data sets ({some}). Give the file to read.", folder)
    if len(tests) > 1 or main.suffix == ".idx":
        tests = [name for name in tests if name == main._replace(part="test")]
    if not tests and len(parts := _sections(main, files[main], files)) > 1:
        return parts
    return {n.part: next(iter(_sections(n, files[n], files).values())) for n in [main, *tests]}


def _sections(name: Name, paths: list[Path], files: Files) -> Parts:
    """An .npz may hold several parts."""
    with about(paths[0]):
        is_npz = format_of(paths[0]) == "npz"
        sections = list(array_names(paths[0], IMAGE_NAMES)) if is_npz else ["all"]
        labels = None if name.is_labels else _labels_for(name, files)
    return {each: [Part(path, labels, section=each) for path in paths] for each in sections}


def _labels_for(images: Name, files: Files) -> Path | None:
    """The labels file whose name has most of the images' words, and no others."""
    fits = [
        name
        for name in files
        if name.is_labels and (name.home, name.part) == (images.home, images.part)
        if name.words <= images.words and (name.words or name.part != "all" or not images.words)
    ]
    fits.sort(key=lambda name: (-len(name.words), name.suffix != images.suffix))
    if any(not name.words <= fits[0].words for name in fits):
        some = " or ".join(files[name][0].name for name in fits)
        raise DataError(f"its labels could be {some}. Choose with --labels.")
    return files[fits[0]][0] if fits else None


def _named(paths: list[Path]) -> Files:
    files: Files = {}
    for path in sorted(paths, key=lambda path: len(path.name)):  # unpacked before packed
        name = None if is_picture(path) else _name(path)
        if name and name.suffix and (name not in files or re.search(SHARD, path.name)):
            files.setdefault(name, []).append(path)
    return files


def _name(path: Path) -> Name:
    text, home = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path.name).lower(), path.parent
    text = re.sub(r"(\.bin)?(\.(gz|xz|bz2|zip))?$", "", text)
    suffix = next(filter(text.endswith, SUFFIXES), ".idx" if re.fullmatch(IDX_NAME, text) else "")
    text = re.sub(GLUED, r"\1 \2 \3", re.sub(f"{SHARD}|{SIZE}", "", text.removesuffix(suffix)))
    words = re.findall(r"[^\W_]+", re.sub(r"(image|label)s?(?![a-z])", r" \1", text))
    if "idx" in home.name and re.fullmatch(IDX_NAME, home.name):
        home = home.parent
    if home.name.lower() in PART_WORDS:
        words, home = [*words, home.name.lower()], home.parent
    part = next((PART_WORDS[word] for word in words if word in PART_WORDS), "all")
    rest = {word for word in words if word not in PART_WORDS and not re.fullmatch(PLAIN_WORD, word)}
    own = frozenset(word for word in rest if not re.fullmatch(LABEL_WORD, word))
    return Name(home, part, own, own != rest, suffix)
