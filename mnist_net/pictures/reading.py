"""From a picture to what is written in it: the first proposal that the network believes."""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from .characters import SHORTEST, Character, Reader
from .framing import as_it_is
from .ink import CLOSE_UP, Ink, find_ink
from .marks import Mark, is_straight, joined
from .pages import FAIR, GOOD, HOPELESS, Reading, read_page
from .preparation import Pixels
from .proposals import WIDE, only_specks, proposals, single_marks
from .words import DOUBT

NO_DIGIT = "No digit found. The picture should show handwriting, with clear contrast."
MOST_PIECES = 12  # that a broken digit may be read as


def read_picture(
    grey: Pixels, reader: Reader, one: bool, numeric: bool = True
) -> tuple[Reading, float]:
    """Also returns how many of `grey`'s pixels each of the marks' pixels is wide.

    Only `numeric` classes make a text: "cat" beside "dog" is no class.
    """
    if (image := as_it_is(grey, reader.preparation)) is not None:
        return Reading([Character(Mark(0, 0, grey), image, reader.judge(image[None])[0])]), 1
    read = _read_one if one or not numeric else _read_text
    reading = read(ink := find_ink(grey), reader)

    # A pen or a hand that lies on the sheet may have been taken for the writing.
    sticks = (is_straight(each.mark) for each in reading.characters)
    if max(grey.shape) > CLOSE_UP and (reading.quality < GOOD or all(sticks)):
        finer = find_ink(grey, fine=True)
        second = Reading([]) if np.array_equal(finer.depth, ink.depth) else read(finer, reader)
        more = len(second.characters) > len(reading.characters) + 1
        if second.quality > GOOD and (more or reading.quality < FAIR):
            ink, reading = finer, second._replace(trust=DOUBT)

    if not (one or numeric) and reading.items and _holds_more(ink, reading.characters[0].mark):
        reading = reading._replace(trust=DOUBT)
    return reading, max(grey.shape) / max(ink.depth.shape)


def _read_one(ink: Ink, reader: Reader) -> Reading:
    return _first_fair(Reading([*reader.judged([mark])]) for mark in single_marks(ink))


def _read_text(ink: Ink, reader: Reader) -> Reading:
    """A doubtful text of a few characters may be one digit that is broken, or wide."""
    versions = takewhile(lambda marks: not only_specks(marks, ink), proposals(ink))
    text = _first_fair(read_page(marks, reader) for marks in versions)
    marks = [each.mark for each in text.characters]
    whole = len(text.items) == 1 and text.trust == 1
    if whole or not 0 < len(marks) <= MOST_PIECES or text.items[0] == "-":
        return text
    touching = len(marks) == 2 and marks[0].gap(marks[1]) < 0
    halves = touching and joined(marks).width < WIDE * joined(marks).height
    to_beat = HOPELESS if halves else max(FAIR, text.quality * text.trust)
    if to_beat < GOOD and (one := _read_one(ink, reader)).quality > to_beat:
        mark = one.characters[0].mark
        if max(map(mark.gap, marks)) < 0 and (mark.width < mark.height or len(marks) <= 2):
            return one._replace(trust=DOUBT)
    return text


def _first_fair(readings: Iterable[Reading]) -> Reading:
    """They come likeliest first, so a later one must be far better, and is seldom worked out."""
    best = Reading([])
    for reading in readings:
        best = reading if FAIR * reading.quality > best.quality else best
        if best.quality > FAIR:
            break
    return best


def _holds_more(ink: Ink, mark: Mark) -> bool:
    """Whether there is writing beside the mark, or the mark is a row of characters."""
    others = (m for m in next(proposals(ink)) if m.gap(mark) > 0 and not (m.stray or m.clipped))
    row = mark.width > 2 * mark.height and not is_straight(mark)
    return row or any(other.size > SHORTEST * mark.size for other in others)
