"""Finding a set's files by their names: images and labels, for training and for testing."""

import re
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError, about
from .readers.folders import files_in, has_class_folders, is_picture, picture_parts
from .readers.npz import IMAGE_NAMES, array_names
from .readers.streams import format_of

SEARCH_DEPTH = 3  # enough for MNIST/raw/, and for an unpacker's folder around each file
PART_WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PART_WORDS |= {"t10k": "test"}
LABEL_WORD = re.compile(r"y|labels?|lbls?|targets?")
PLAIN_WORD = re.compile(
    r"x|images?|imgs?|data|features|pixels|idx\d?|u?byte|int|float|double|onehot"
)
# Words that are often written together: trainX, ytest, trainlabels.
GLUED = re.compile(
    r"(?<![a-z])([xy]?|images?|labels?)(train|test)([xy]?|data|images?|labels?)(?![a-z])"
)
SHARD = re.compile(r"-\d+-of-\d+(-[0-9a-f]+)?")
PACKED = re.compile(r"\.(gz|xz|bz2|zip)$")
# A folder's data files. Of the first kind that is there, only that kind is read.
IDX_NAME = re.compile(
    r".*((idx\d?|ubyte)([-_.](u?byte|int|float|double|bin))*|(image|label)s?([-_.]t\w+)?(\.bin)?)"
)
KINDS = (".csv .tsv .npz", ".parquet", ".npy", ".txt .data .dat")


class Part(NamedTuple):
    """A file or folder of images, and the file of their labels if that is another."""

    path: Path
    labels: Path | None = None
    labels_given: bool = False  # by the user, so they replace any among the images
    section: str = "all"  # of an .npz


Parts = dict[str, list[Part]]  # for each of "train", "test" and "all"; several if it is in shards


class File(NamedTuple):
    path: Path
    home: Path  # its folder, looking past one that is named for the file or for a part
    part: str
    words: frozenset[str]  # what is left of its name: the set's
    is_labels: bool
    kind: str  # "idx", or its suffix


def find_parts(path: Path, labels: Path | None = None, test_beside: bool = False) -> Parts:
    """With `test_beside`, a training file that has a labels file brings its test files along."""
    if path.is_dir():
        parts = _in_folder(path, labels)
        if labels is None:
            return parts
        if sum(map(len, parts.values())) > 1:
            raise DataError("--labels is for one file or folder of images. Give that one.", path)
        return {
            name: [part._replace(labels=labels, labels_given=True)]
            for name, [part] in parts.items()
        }
    if path.is_file() and is_picture(path):
        raise DataError("this is one picture. Give a folder with a subfolder for each class.", path)
    sections, own = _sections(path), _described(path)
    near = [file for file in map(_described, _beside(own)) if file.home == own.home]
    paired = labels or (None if own.is_labels else _labels_for(own, near))
    parts = {name: [Part(path, paired, labels is not None, name)] for name in sections}
    if test_beside and paired and own.part == "train" and len(parts) == 1:
        for file in near:
            if file[2:] == ("test", own.words, False, own.kind) and (y := _labels_for(file, near)):
                return {"train": next(iter(parts.values())), "test": [Part(file.path, y)]}
    return parts


def _in_folder(folder: Path, labels: Path | None) -> Parts:
    paths = sorted(
        files_in(folder, SEARCH_DEPTH), key=lambda path: len(path.name)
    )  # unpacked first
    files = [
        _described(p)
        for p in paths
        if not is_picture(p) and not (labels and p.resolve() == labels.resolve())
    ]
    chosen = [file for file in files if file.kind == "idx"]
    pictures = len(files) < len(paths) and any(map(is_picture, paths))
    if not chosen and not (pictures and (labels or has_class_folders(folder))):
        top = [file for file in files if file.path.parent == folder]
        kinds = (
            [f for f in some if f.kind in kind.split() and (kind != KINDS[-1] or f.part != "all")]
            for some in (top, [] if pictures else files)
            for kind in KINDS
        )
        chosen = next((some for some in kinds if any(not f.is_labels for f in some)), [])
        # A table called labels.csv may list the pictures.
        chosen = chosen or [
            f._replace(is_labels=False)
            for f in top
            if f.kind in (".csv", ".tsv") or (f.is_labels and pictures)
        ]
    if chosen:
        return _one_set(folder, chosen, files)
    if roots := {"all": folder} if labels and pictures else picture_parts(folder):
        return {part: [Part(root)] for part, root in roots.items()}
    for file in files[:10]:
        format_of(file.path)  # it may be of a kind that has advice
    raise DataError("this holds no IDX, CSV, NumPy or Parquet files, and no pictures.", folder)


def _one_set(folder: Path, chosen: list[File], files: list[File]) -> Parts:
    groups: dict[tuple[Path, str, frozenset[str], bool, str], list[File]] = {}
    for file in chosen:
        if not file.is_labels and (file[1:] not in groups or SHARD.search(file.path.name)):
            groups.setdefault(file[1:], []).append(file)
    by_part = {
        part: [g for g in groups.values() if g[0].part == part] for part in ("train", "all", "test")
    }
    for file in chosen:
        alone = not any(file.words <= group[0].words for group in by_part[file.part])
        if file.is_labels and alone and (file.part != "all" or not groups):
            raise DataError("it has no images file beside it. Add that file.", file.path)
    tests = by_part["test"]
    plain = [g for g in by_part["all"] if not tests or g[0].words in [t[0].words for t in tests]]
    main = by_part["train"] or plain or tests
    if len(main) > 1:
        some = ", ".join(str(group[0].path.relative_to(folder)) for group in main[:6])
        raise DataError(f"this holds several data sets ({some}). Give the file to read.", folder)
    first = main[0][0]
    own = [g for g in tests if (g[0].home, g[0].words) == (first.home, first.words)]
    own = own or (tests if len(tests) == 1 and first.kind != "idx" else [])
    if not own and len(sections := _sections(first.path)) > 1:
        return {s: [Part(first.path, _labels_for(first, files), section=s)] for s in sections}
    return {
        group[0].part: [
            Part(f.path, _labels_for(f, files), section=_sections(f.path)[0]) for f in group
        ]
        for group in [main[0], *own[:1]]
    }


def _labels_for(images: File, files: list[File]) -> Path | None:
    """The labels file whose name has most of the images' words and no others."""
    fits = [
        ((len(file.words), file.kind == images.kind), file)
        for file in files
        if file.is_labels and file.kind and file.path != images.path
        and file[1:3] == images[1:3] and file.words <= images.words
        and (file.words or file.part != "all" or not images.words)
    ]  # fmt: skip
    best = [file for rank, file in fits if rank == max(rank for rank, _ in fits)]
    if len({file.words for file in best}) > 1:
        names = " or ".join(file.path.name for file in best)
        raise DataError(f"its labels could be {names}. Choose with --labels.", images.path)
    return best[0].path if best else None


def _sections(path: Path) -> list[str]:
    with about(path):
        return list(array_names(path, IMAGE_NAMES)) if format_of(path) == "npz" else ["all"]


def _beside(file: File) -> list[Path]:
    return sorted(
        files_in(file.home, int(file.home != file.path.parent)), key=lambda p: len(p.name)
    )


def _described(path: Path) -> File:
    name, home = PACKED.sub("", path.name.lower()), path.parent
    suffix = Path(name).suffix if Path(name).suffix in " ".join(KINDS).split() else ""
    kind = suffix or ("idx" if IDX_NAME.fullmatch(name) else "")
    stem = GLUED.sub(r"\1 \2 \3", SHARD.sub("", name.removesuffix(suffix or ".bin")))
    words = re.findall(r"[^\W_]+", re.sub(r"(image|label)s?(?![a-z])", r" \1", stem))
    if IDX_NAME.fullmatch(home.name.lower()) and "idx" in home.name:
        home = home.parent
    if home.name.lower() in PART_WORDS:
        words, home = [*words, home.name.lower()], home.parent
    part = next((PART_WORDS[word] for word in words if word in PART_WORDS), "all")
    rest = {word for word in words if word not in PART_WORDS and not PLAIN_WORD.fullmatch(word)}
    own = frozenset(word for word in rest if not LABEL_WORD.fullmatch(word))
    return File(path, home, part, own, own != rest, kind)
