"""The mix of generated images."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...functions import Floats
from ..inputs import Labelled
from .collage import Collage
from .pen import SIDE, draw, scribble
from .shapes import DIGITS, LETTERS, SIGNS

NOT_A_DIGIT = 10
SCRIBBLE_CORNERS = (7, 9, 12)  # fewer often make a digit


def generate(real: Labelled, forms: float, non_digits: float, rng: np.random.Generator) -> Labelled:
    """Drawn digits and non-digits, with their labels. The amounts are shares of the real digits."""
    forms, non_digits = forms * len(real[0]), non_digits * len(real[0])
    parts: list[tuple[int, NDArray[np.uint8]]] = []

    def add(label: int, images: Floats) -> None:
        parts.append((label, (images * 255).astype(np.uint8)))

    def add_drawn(label: int, shapes: Sequence[str], each: float) -> None:
        for shape in shapes:
            add(label, draw(shape, max(1, round(each)), rng))

    collage = Collage(*real, rng)
    for digit, shapes in DIGITS.items() if forms else ():
        add_drawn(digit, shapes, 0.8 * forms / sum(map(len, DIGITS.values())))
        add(digit, collage.narrowed(digit, 1 + int(0.2 * forms / len(DIGITS))))
    if non_digits:
        add_drawn(NOT_A_DIGIT, list(LETTERS.values()), 0.27 * non_digits / len(LETTERS))
        add_drawn(NOT_A_DIGIT, SIGNS, 0.08 * non_digits / len(SIGNS))
        for corners in SCRIBBLE_CORNERS:
            for curved in (False, True):
                add(NOT_A_DIGIT, scribble(corners, curved, 1 + int(0.02 * non_digits), rng))
        for make, share in [
            (collage.touching, 0.39),
            (collage.turned, 0.05),
            (collage.overlaid, 0.02),
            (collage.halves, 0.05),
            (collage.blots, 0.02),
        ]:
            add(NOT_A_DIGIT, make(3 + int(share * non_digits)))
    images = np.concatenate([np.empty((0, SIDE, SIDE), np.uint8), *(part for _, part in parts)])
    return images, np.array([label for label, part in parts for _ in part], np.intp)
