"""From marks to characters. Ways to join and cut them are proposed, and the network judges each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..functions import Floats
from .filters import pen_width
from .framing import framed
from .marks import Mark, joined
from .preparation import Pixels, Preparation
from .proposals import NEAR

Judge = Callable[[Pixels], Floats]  # `Classifier.confidences`

# Lengths are in digit heights.
SHORTEST, WIDEST, STICK = 0.5, 1.5, 0.4
CUT_STEP = 0.12
MOST_PARTS = 12  # in one digit
MOST_GUESSES = 8000  # joins and cuts in one picture, so that a page of prose ends in seconds
# Framing hides a mark's size from the network. These (lengths, chances) are interpolated.
BY_HEIGHT = (0.3, SHORTEST, 0.7), (0.0001, 0.05, 1)
BY_WIDTH = (1.0, WIDEST), (1, 0.05)
CUT_BY_WIDTH = (0.7, 1.0, 1.3), (0.03, 0.35, 1)
JOIN, SCRAP = (
    0.5,
    0.3,
)  # the chances that two tall marks are one digit, and that a short one is none
ANOTHER_STROKE = 0.6  # for each stroke that a cut crosses, after the first
BELIEVED = 0.9  # a mark that the network believes this much is cut only if it is too wide
CUT_TRUST = 0.85  # at best, for a digit that was cut free


class Character(NamedTuple):
    mark: Mark
    image: Pixels  # what the network saw
    y: Floats  # its confidence in each class
    trust: float = 1.0  # that these strokes are one whole character

    @property
    def confidence(self) -> float:
        return float(self.y.max()) * self.trust


class Path(NamedTuple):
    """One way to read some marks."""

    weight: float
    characters: tuple[Character, ...]


@dataclass
class Reader:
    preparation: Preparation
    judge: Judge
    rejects: bool = False  # the network can tell that a mark is no character
    guesses: int = 0

    def judged(self, marks: Sequence[Mark]) -> list[Character]:
        images = np.array([framed(mark.ink, self.preparation) for mark in marks])
        return list(map(Character, marks, images, self.judge(images)))

    def characters(self, marks: Sequence[Mark], height: float) -> Iterator[Character]:
        """The likeliest reading of marks in a row."""
        for clump in _clumps(marks, NEAR * height):
            if len(clump) == 1 and clump[0].height > BY_HEIGHT[0][-1] * height:  # the usual case
                paths = [Path(_chance(only := self.judged(clump)[0], height), (only,))]
            else:
                paths = self._paths(clump, clump, height)
            doubted = [
                each.mark for each in paths[0].characters if self._may_be_several(each, height)
            ]
            if doubted and self.guesses < MOST_GUESSES:
                parts = [
                    (part, mark)
                    for mark in clump
                    for part in (
                        _slices(mark, height) if min(map(mark.gap, doubted)) < 0 else [mark]
                    )
                ]
                paths += self._paths(
                    [part for part, _ in parts], [mark for _, mark in parts], height
                )
            best = max(paths, key=lambda path: path.weight)
            # A way to read the same marks as more or fewer digits casts doubt on this one.
            rivals = (path for path in paths if len(path.characters) != len(best.characters))
            rival = max(rivals, key=lambda path: path.weight, default=Path(0, ()))
            share = 1 / (1 + (rival.weight / (best.weight or 1)) ** 2)
            agreed = [each.mark.place for each in rival.characters]
            for each in best.characters:
                yield each if each.mark.place in agreed else each._replace(trust=each.trust * share)

    def _may_be_several(self, character: Character, height: float) -> bool:
        width = character.mark.width / height
        if character.confidence > BELIEVED and width < WIDEST:
            return False
        chance = np.interp(width, *CUT_BY_WIDTH) if self.rejects or width > 1 else 0
        return bool(chance > character.confidence * np.interp(width, *BY_WIDTH))

    def _paths(self, parts: Sequence[Mark], wholes: Sequence[Mark], height: float) -> list[Path]:
        """The best path for each count of characters, the best of all first (Viterbi's method).

        Each of `parts` is the same one of `wholes`, or was cut from it.
        """
        cut = [False, *(a is b for a, b in pairwise(wholes)), False]  # before each part
        spans = {(start, start + 1): part for start, part in enumerate(parts)}
        for start, mark in enumerate(parts):
            for stop in range(start + 2, min(start + MOST_PARTS, len(parts)) + 1):
                mark = joined([mark, parts[stop - 1]])
                if mark.width > WIDEST * height or self.guesses >= MOST_GUESSES:
                    break
                spans[start, stop], self.guesses = mark, self.guesses + 1

        reached: list[dict[int, Path]] = [{0: Path(1, ())}, *({} for _ in parts)]
        found = dict(zip(spans, self.judged(list(spans.values())), strict=True))
        for (start, stop), character in sorted(found.items()):
            chance, mark = _chance(character, height), character.mark
            if sum(each.height > SHORTEST * height for each in set(wholes[start:stop])) > 1:
                chance *= JOIN if self.rejects else JOIN**2
            if cut[stop]:
                chance *= np.interp(wholes[stop].width / height, *CUT_BY_WIDTH)
                edge = np.diff(parts[stop].ink[:, 0] > 0, prepend=False, append=False)
                chance *= ANOTHER_STROKE ** (edge.sum() // 2 - 1)
            if cut[start] or cut[stop]:
                chance *= SCRAP if mark.width < STICK * height else 1  # any slice looks like a 1
                character = character._replace(trust=CUT_TRUST)
            steps = [Path(float(chance), (character,))]
            if mark is wholes[start] and mark.height < SHORTEST * height:
                steps.append(Path(SCRAP, ()))
            for path in _best(reached[start]):
                for step in steps:
                    longer = Path(path.weight * step.weight, path.characters + step.characters)
                    if longer.weight >= reached[stop].get(len(longer.characters), longer).weight:
                        reached[stop][len(longer.characters)] = longer
        return _best(reached[-1])


def _chance(character: Character, height: float) -> float:
    """That it is one digit. The network is modest, so its confidence is squared."""
    tall, wide = character.mark.height / height, character.mark.width / height
    return float(character.confidence**2 * np.interp(tall, *BY_HEIGHT) * np.interp(wide, *BY_WIDTH))


def _best(paths: dict[int, Path]) -> list[Path]:
    return sorted(paths.values(), key=lambda path: -path.weight)[:3]


def _clumps(marks: Sequence[Mark], gap: float) -> list[list[Mark]]:
    clumps: list[list[Mark]] = []
    for mark in marks:
        if not clumps or mark.left - max(each.right for each in clumps[-1][-MOST_PARTS:]) > gap:
            clumps.append([])
        clumps[-1].append(mark)
    return clumps


def _slices(mark: Mark, height: float) -> list[Mark]:
    """Cut where there is least ink. Neighbours overlap, as touching digits share a stroke."""
    if mark.width < SHORTEST * height:
        return [mark]
    profile = mark.ink.sum(axis=0)
    step, shared = max(2, round(CUT_STEP * height)), int(pen_width(mark.ink) / 2)
    starts = range(step, mark.width - step, step)
    cuts = [0, *(at + int(profile[at : at + step].argmin()) for at in starts), mark.width]
    spans = ((max(0, left - shared), right + shared) for left, right in pairwise(cuts))
    return [mark.with_ink(mark.ink[:, a:b], mark.left + a, mark.top) for a, b in spans]
