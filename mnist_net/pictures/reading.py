"""From a picture to what is written in it: one character, or lines of numbers."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise, product, takewhile
from statistics import fmean
from typing import NamedTuple

import numpy as np

from .characters import SHORTEST, Character, Reader
from .framing import as_it_is
from .ink import CLOSE_UP, Ink, find_ink
from .lines import GIANT, levelled, lines_of, slope_of
from .marks import Mark, is_straight, joined, usual_height
from .preparation import Pixels
from .proposals import NEAR, WIDE, only_specks, proposals, single_marks
from .words import DOUBT, FARTHEST_SIGN, WHOLE, Word, read_line

NO_DIGIT = "No digit found. The picture should show handwriting, with clear contrast."
FAIR, GOOD = 0.5, 0.8  # mean confidences
WORDS, HOPELESS = 0.4, 0.002  # below these chances of being digits: letters, and not worth a guess
MANY = 100  # characters
MOST_PIECES = 12  # that a broken digit may be read as


class Reading(NamedTuple):
    items: Word  # characters, and the signs, spaces and line ends between them
    trust: float = 1.0  # that nothing is missing, and that the signs and spaces are right

    @property
    def characters(self) -> list[Character]:
        return [item for item in self.items if isinstance(item, Character)]

    @property
    def quality(self) -> float:
        return fmean([each.confidence for each in self.characters] or [0])

    @property
    def belief(self) -> float:
        """That the marks are digits at all."""
        return fmean([each.y.sum() for each in self.characters] or [0])

    def text(self, labels: Sequence[str]) -> str:
        """With these labels for its characters."""
        each = iter(labels)
        return "".join(item if isinstance(item, str) else next(each) for item in self.items)

    def moved(self, move: Callable[[Mark], Mark]) -> "Reading":
        items = [i if isinstance(i, str) else i._replace(mark=move(i.mark)) for i in self.items]
        return Reading(items, self.trust)


def read_picture(grey: Pixels, reader: Reader, one: bool, numeric: bool) -> tuple[Reading, float]:
    """Also returns how many of `grey`'s pixels each of the marks' pixels is wide.

    Only `numeric` classes make a text: "cat" beside "dog" is no class.
    """
    if (image := as_it_is(grey, reader.preparation)) is not None:
        return Reading([Character(Mark(0, 0, grey), image, reader.judge(image[None])[0])]), 1
    ink = find_ink(grey)
    read = read_one if one or not numeric else _read_text
    reading = read(ink, reader)
    sticks = all(is_straight(each.mark) for each in reading.characters)
    if max(grey.shape) > CLOSE_UP and (reading.quality < GOOD or sticks):
        # A pen or a hand that lies on the sheet may have been taken for the writing.
        finer = find_ink(grey, fine=True)
        second = Reading([]) if np.array_equal(finer.depth, ink.depth) else read(finer, reader)
        more = len(second.characters) > len(reading.characters) + 1
        if second.quality > GOOD and (more or reading.quality < FAIR):
            ink, reading = finer, second._replace(trust=DOUBT)
    if not (one or numeric) and reading.items:  # was there more than that one character?
        mark = reading.characters[0].mark
        others = (m for m in next(proposals(ink)) if m.gap(mark) > 0 and not (m.stray or m.clipped))
        if mark.width > 2 * mark.height > 4 * mark.area / mark.width or any(
            m.size > SHORTEST * mark.size for m in others
        ):
            reading = reading._replace(trust=DOUBT)
    return reading, max(grey.shape) / max(ink.depth.shape)


def read_one(ink: Ink, reader: Reader) -> Reading:
    return _first_fair(Reading([*reader.judged([mark])]) for mark in single_marks(ink))


def _first_fair(readings: Iterable[Reading]) -> Reading:
    """They come likeliest first, so a later one must be far better, and is seldom worked out."""
    best = Reading([])
    for reading in readings:
        best = reading if FAIR * reading.quality > best.quality else best
        if best.quality > FAIR:
            break
    return best


def _read_text(ink: Ink, reader: Reader) -> Reading:
    versions = takewhile(lambda marks: not only_specks(marks, ink), proposals(ink))
    text = _first_fair(_read_sloping(marks, reader) for marks in versions)
    marks = [each.mark for each in text.characters]
    if len(marks) > MANY and sum(c.confidence > GOOD for c in text.characters) < len(marks) / 3:
        return Reading([])  # prose, or dirt
    if not marks or len(marks) > MOST_PIECES:
        return text
    # The pieces of one broken digit can look like smaller ones, in lines that all but touch.
    rows = [Reading(list(row)).characters for _, row in groupby(text.items, lambda i: i != "\n")][
        ::2
    ]
    pairs = (pair for upper, lower in pairwise(rows) for pair in product(upper, lower))
    crowded = any(a.mark.gap(b.mark) < NEAR * a.mark.height / 2 for a, b in pairs)
    text = text._replace(trust=DOUBT) if crowded else text
    worth, least = text.quality * text.trust, FAIR
    if (
        len(marks) == 2
        and marks[0].gap(marks[1]) < 0
        and joined(marks).width < WIDE * marks[0].height
    ):
        worth, least = (
            0,
            FAIR / 2,
        )  # alone, a wide digit is likelier than two narrow ones that touch
    if worth < GOOD and text.items[0] != "-" and (len(text.items) > 1 or text.trust < 1):
        one = read_one(ink, reader)
        if one.quality > max(least, worth):
            whole = one.characters[0].mark
            if max(map(whole.gap, marks)) < 0 and (whole.width < whole.height or len(marks) < 3):
                return one._replace(trust=DOUBT)
    return text


def _read_sloping(marks: list[Mark], reader: Reader) -> Reading:
    """On a slope, the digits may lean with the line or stand upright."""
    if not (angle := slope_of(marks)):
        return _read_page(marks, reader)

    def attempt(turn: bool) -> Reading:
        reading = _read_page([levelled(mark, angle, turn) for mark in marks], reader)
        return reading.moved(lambda mark: levelled(mark, -angle, turn))

    return max(attempt(True), attempt(False), key=lambda reading: reading.quality)


def _read_page(marks: list[Mark], reader: Reader) -> Reading:
    """Words that are not numbers are left out, but then the text is in doubt."""
    lines, height = lines_of(marks), usual_height(marks)
    main = max(lines, key=lambda line: sum(mark.weight for mark in line), default=None)
    items: Word = []
    trust, guess = 1.0, Reading([])
    for line in lines:
        found, line_trust = read_line(line, reader)
        words = [Reading(word) for word in found]
        numbers = [word for word in words if word.belief > WORDS]
        size = usual_height(line) / height
        clipped = all(mark.clipped or mark.solid for mark in line)
        if line is main:
            guess = max(words, key=lambda word: word.belief, default=guess)
        elif (
            (clipped and size < WHOLE)
            or not SHORTEST < size < GIANT
            or all(m.stray or m.solid for m in line)
        ):
            # Dirt, unless it reads well; or a piece of a digit, if it all but touches one.
            good = (n for n in numbers if n.quality > GOOD and (size > NEAR or n.characters[1:]))
            if clipped or not any(good):
                large = (m for m in line if m.size > SHORTEST * height and not m.stray)
                if any(
                    a.gap(b) < (FARTHEST_SIGN if a.flat else NEAR / 2) * height
                    for a in large
                    for b in main or ()
                ):
                    trust = DOUBT
                continue
            line_trust *= DOUBT
        if line is not main and len(line) == 1 and is_straight(line[0]):  # a scratch, or a 1?
            line_trust = DOUBT
        trust = min(trust, line_trust, DOUBT if len(numbers) < len(words) or not words else 1)
        for index, number in enumerate(numbers):
            items += [" " if index else "\n", *number.items]
    return Reading(items[1:] or (guess.items if guess.belief > HOPELESS else []), trust)
