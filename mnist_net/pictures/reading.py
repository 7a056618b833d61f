"""From a picture to what is written in it: one character, or lines of numbers."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise, product, takewhile
from statistics import fmean
from typing import NamedTuple

from .characters import SHORTEST, Character, Reader
from .framing import as_it_is
from .ink import Ink, find_ink
from .lines import levelled, lines_of, slope_of
from .marks import Mark, usual_height
from .preparation import Pixels
from .proposals import NEAR, only_specks, proposals, single_marks
from .words import DOUBT, WHOLE, Word, read_line

NO_DIGIT = "No digit found. The picture should show handwriting, with clear contrast."
FAIR, GOOD = 0.5, 0.8  # mean confidences
WORDS, HOPELESS = 0.4, 0.002  # below these chances of being digits: letters, and not worth a guess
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
    reading = read_one(ink, reader) if one or not numeric else _read_text(ink, reader)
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
    if len(text.items) < 2 or len(marks) > MOST_PIECES:
        return text
    # The pieces of one broken digit can look like smaller ones, in lines that all but touch.
    rows = [Reading(list(row)).characters for _, row in groupby(text.items, lambda i: i != "\n")][
        ::2
    ]
    pairs = (pair for upper, lower in pairwise(rows) for pair in product(upper, lower))
    crowded = any(a.mark.gap(b.mark) < NEAR * a.mark.height / 2 for a, b in pairs)
    text = text._replace(trust=DOUBT) if crowded else text
    if text.quality * text.trust < GOOD:
        one = read_one(ink, reader)
        if one.quality > max(FAIR, text.quality * text.trust):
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
        elif clipped and size < WHOLE:
            continue
        elif size < SHORTEST or all(mark.stray or mark.solid for mark in line):  # perhaps dirt
            if not any(
                n.quality > GOOD and (size > NEAR or len(n.characters) > 1) for n in numbers
            ):
                continue
            line_trust *= DOUBT
        trust = min(trust, line_trust, DOUBT if len(numbers) < len(words) or not words else 1)
        for index, number in enumerate(numbers):
            items += [" " if index else "\n", *number.items]
    return Reading(items[1:] or (guess.items if guess.belief > HOPELESS else []), trust)
