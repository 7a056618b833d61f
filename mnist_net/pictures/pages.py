"""From a picture's marks to its text, line by line."""

from collections.abc import Callable, Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

from .characters import SHORTEST, Character, Reader
from .lines import GIANT, levelled, lines_of, slope_of
from .marks import Mark, is_straight, usual_height
from .proposals import NEAR
from .words import DOUBT, FARTHEST_SIGN, WHOLE, Word, read_line

FAIR, GOOD = 0.5, 0.8  # mean confidences
WORDS, HOPELESS = 0.4, 0.002  # below these chances of being digits: letters, and not worth a guess
MANY, SOME_GOOD = 100, 1 / 3  # so many characters, and fewer of them good, are prose or dirt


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


def read_page(marks: list[Mark], reader: Reader) -> Reading:
    """On a slope, the digits may lean with the line or stand upright."""
    if not (angle := slope_of(marks)):
        return _read_level(marks, reader)

    def attempt(turn: bool) -> Reading:
        reading = _read_level([levelled(mark, angle, turn) for mark in marks], reader)
        return reading.moved(lambda mark: levelled(mark, -angle, turn))

    return max(attempt(True), attempt(False), key=lambda reading: reading.quality)


def _read_level(marks: list[Mark], reader: Reader) -> Reading:
    """Words that are not numbers are left out, but then the text is in doubt."""
    lines, height = lines_of(marks), usual_height(marks)
    main = max(lines, key=lambda line: sum(mark.weight for mark in line), default=[])
    items: Word = []
    trust, guess = 1.0, Reading([])
    for line in lines:
        found, line_trust = read_line(line, reader)
        words = [Reading(word) for word in found]
        numbers = [word for word in words if word.belief > WORDS]
        if line is main:
            guess = max(words, key=lambda word: word.belief, default=guess)
        else:
            size = usual_height(line) / height
            odd = not SHORTEST < size < GIANT or all(mark.stray or mark.solid for mark in line)
            good = any(n.quality > GOOD and (size > NEAR or n.characters[1:]) for n in numbers)
            cut_off = size < WHOLE and all(mark.clipped or mark.solid for mark in line)
            if odd or _adjoins(line, main, height):
                line_trust = DOUBT
            if cut_off or (odd and not good):  # dirt, unless it is a piece of the writing
                trust = DOUBT if _adjoins(line, main, height) else trust
                continue
            if len(line) == 1 and is_straight(line[0]):  # a scratch, or a 1?
                line_trust = DOUBT
        trust = min(trust, line_trust, 1 if 0 < len(numbers) == len(words) else DOUBT)
        for index, number in enumerate(numbers):
            items += [" " if index else "\n", *number.items]

    text = Reading(items[1:] or (guess.items if guess.belief > HOPELESS else []), trust)
    good_ones = [each.confidence > GOOD for each in text.characters]
    return Reading([]) if len(good_ones) > MANY and fmean(good_ones) < SOME_GOOD else text


def _adjoins(line: Sequence[Mark], main: Sequence[Mark], height: float) -> bool:
    """Whether a line all but touches the main one, as a piece of a digit or its sign would."""
    large = (mark for mark in line if mark.size > NEAR * height and not mark.stray)
    pairs = product(large, main)
    return any(a.gap(b) < (FARTHEST_SIGN if a.flat else NEAR / 2) * height for a, b in pairs)
