"""What a table's columns are, going by their names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...errors import DataError
from ..labels import listed
from ..pixels import image_shape

LABEL_NAMES = ("label", "labels", "class", "target", "digit", "y", "category", "character")
ID_NAME = re.compile(r"(image|img|row)?[ _]?id|file ?_?name")
INDEX_NAME = re.compile(r"|unnamed: ?\d+(\.\d+)?|index|__index_level_\d+__|" + ID_NAME.pattern)


def id_column(names: Sequence[str]) -> int | None:
    return next((column for column, name in enumerate(names) if ID_NAME.fullmatch(name)), None)


def label_column(names: Sequence[str], among: Iterable[int]) -> int | None:
    """The column with a usual name, or else the only one that is not an index."""
    others = [column for column in among if not INDEX_NAME.fullmatch(names[column])]
    named = [column for name in LABEL_NAMES for column in others if names[column] == name]
    if len(others) > 1 and not named:
        some = listed([names[column] for column in others])
        raise DataError(f"cannot tell which of {some} holds the labels. Call that one 'label'.")
    return next(iter(named or others), None)


def pixel_columns(names: Sequence[str], among: Sequence[int]) -> tuple[list[int], list[int]]:
    """The pixels in order, and the rest. Pixels share a name and differ in their numbers."""
    plain = [c for c in among if names[c] not in LABEL_NAMES and not ID_NAME.fullmatch(names[c])]
    patterns = {column: re.sub(r"\d+", "#", names[column]) for column in plain}
    usual, count = (Counter(patterns.values()).most_common(1) or [("", 0)])[0]
    pixels = plain
    if "#" in usual and count >= 0.75 * len(plain):
        pixels = [column for column in plain if patterns[column] == usual]
        if usual.count("#") == 1 or usual == "#x#":  # sorting by name puts pixel10 before pixel2
            pixels.sort(key=lambda column: [n.zfill(9) for n in re.findall(r"\d+", names[column])])
    return pixels, sorted(set(among) - set(pixels))


def shape_of(names: Sequence[str], pixels: Sequence[int]) -> tuple[int, int]:
    last = re.fullmatch(r"(\d{1,5})x(\d{1,5})", names[pixels[-1]]) if names else None
    if last and int(last[1]) * int(last[2]) == len(pixels):
        return int(last[1]), int(last[2])
    return image_shape(len(pixels))


def one_hot_classes(names: Sequence[str]) -> list[str]:
    """label_cat and label_dog stand for cat and dog, and y0 and y1 for 0 and 1."""
    prefix = re.match(r"\D*(?=\d+$)|[^_]*_|", names[0])[0]  # type: ignore[index]
    shared = all(name.startswith(prefix) for name in names)
    return [name.removeprefix(prefix if shared else "") for name in names]
