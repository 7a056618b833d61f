"""From grey pixels to ink: the paper's shade, its shadows and its grain are taken away."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .filters import (
    Plane,
    above,
    closed,
    dilated,
    eroded,
    padded,
    quantile,
    quantiles,
    resized,
    scaled,
)

LEAST_SIDE = 64  # a smaller picture is enlarged, so that a stroke is several pixels wide
CLOSE_UP = 160  # up to this size, a picture has no room for a table or a hand's shadow
SURVEY_SIDE = 400  # a larger one is surveyed at this size
REACHES = (0.012, 0.04, 0.12)  # half the widest stroke, as shares of the picture's length
SHARP_SHARE = 0.8  # a reach is enough once it finds this much of the sharp detail
PLAIN = 0.85  # with this much of its range to one side of the median, the paper is evenly lit
CLEAR_CONTRAST, DARK_ODDS = 60, 3
BOARD_SHADE = 80  # on a lighter ground dark ink is likelier, and on a darker one, chalk
LEAST_CONTRAST = 9  # of 255
GRAIN_SPREADS = 4  # ink stands out from the grain by this many of its standard deviations
LEAST_REACH, AMPLE_REACH = 16, 48  # pixels; a picture of wider strokes is shrunk
TEXTURE_SIDE, TEXTURE_WINDOW = 128, 11
TABLE_SHADE = 0.75  # at most, as a share of the paper's
DEEPEST_TEXTURE = 80
ROUGH, ROUGH_SHARE = 1.4, 0.2  # a table's texture is this many times the paper's, over this share


class Ink(NamedTuple):
    depth: Plane  # how much darker than the paper each pixel is; 255 is black
    paper: Plane  # the paper's own shade
    grain: int  # a depth up to this may be noise


def find_ink(grey: Plane, fine: bool = False) -> Ink:
    """Dark or light, whichever the writing is. A small picture comes back enlarged.

    With `fine`, only thin strokes are ink, however much sharper or larger other things are.
    """
    if max(grey.shape) < LEAST_SIDE:
        factor = -(-LEAST_SIDE // max(grey.shape))
        grey = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    grey = cv2.GaussianBlur(grey, (3, 3), 0)
    close_up = max(grey.shape) <= CLOSE_UP
    if close_up:
        light, reach = _is_light_on_dark(grey), max(grey.shape) // 5
    else:
        light, reach = _survey(grey, REACHES[:1] if fine else REACHES)
        if (shrink := reach // AMPLE_REACH) > 1:
            grey, reach = scaled(grey, 1 / shrink), reach // shrink
    grey = cv2.bitwise_not(grey) if light else grey
    paper = _paper(grey, reach)
    # Shadow dims paper and ink alike, so depth is a ratio. Near black, it would be all noise.
    depth = cv2.divide(paper - grey, np.maximum(paper, paper.max() // 2 + 1), scale=255)

    # The paper's shade rides on top of the grain. Low quantiles measure both, however much ink.
    low, level = quantiles(depth, (0.1, 0.35 if close_up else 0.5))
    grain = max(LEAST_CONTRAST, GRAIN_SPREADS * (level - low))
    depth = np.maximum(depth, level) - level
    return Ink(depth if close_up else _without_table(depth, grey, paper), paper, grain)


def _without_table(depth: Plane, grey: Plane, paper: Plane) -> Plane:
    """Wood or cloth is darker than the sheet and, unlike a shadow, marked all over.

    Only its texture is taken away, so writing in an equally dark shadow survives.
    """
    grid = np.s_[:: 1 + max(grey.shape) // TEXTURE_SIDE, :: 1 + max(grey.shape) // TEXTURE_SIDE]
    marked, shade = (dilated(grey, 2, 2) - eroded(grey, 2, 2))[grid].copy(), paper[grid].copy()
    dark = shade < TABLE_SHADE * shade.max()
    usual = quantile(cv2.blur(marked, (TEXTURE_WINDOW,) * 2), 0.3, above(~dark, 0))
    rough = above(cv2.medianBlur(marked, TEXTURE_WINDOW), ROUGH * usual + 1) * dark
    if rough.sum() <= ROUGH_SHARE * max(dark.sum(), dark.size / 4):
        return depth
    table = above(~paper, 254 - min(TABLE_SHADE * shade.max(), quantile(shade, 0.99, rough)))
    texture = min(quantile(depth[grid].copy(), 0.98, rough), DEEPEST_TEXTURE)
    return cv2.subtract(depth, dilated(table, 3, 3) * np.uint8(texture))


def _paper(grey: Plane, reach: int) -> Plane:
    """The picture with its strokes filled in. In a wide view, a dark band at the edge is kept."""
    if min(grey.shape) <= CLOSE_UP:
        return closed(grey, reach, reach)
    wider = padded(grey, reach, cv2.BORDER_REPLICATE)
    return closed(wider, reach, reach)[reach:-reach, reach:-reach]


def _is_light_on_dark(grey: Plane) -> bool:
    """Paper is the commonest shade around any spot, and ink lies to one side of it."""
    low, middle, high = quantiles(grey, (0.005, 0.5, 0.995))
    board = middle < BOARD_SHADE
    if (high - middle if board else middle - low) > max(PLAIN * (high - low), CLEAR_CONTRAST):
        return board
    around = _around(grey)
    light, dark = (_energy(cv2.subtract(*pair)) for pair in ((grey, around), (around, grey)))
    return bool(light > DARK_ODDS ** (2 - board) * dark + LEAST_CONTRAST**3 * grey.size / 10)


def _energy(plane: Plane) -> float:
    """The sum of cubes, in which a little strong detail outweighs much faint detail."""
    return float(cv2.calcHist([plane], [0], None, [256], [0, 256]).ravel() @ np.arange(256) ** 3)


def _around(grey: Plane) -> Plane:
    """The median shade of a wide neighbourhood."""
    return resized(cv2.medianBlur(resized(grey, 20, 20), 11), *grey.shape)


def _survey(grey: Plane, shares: Sequence[float]) -> tuple[bool, int]:
    """Whether the ink is light, and the least reach that spans its strokes but not a shadow."""
    small = scaled(grey, 1 / -(-max(grey.shape) // SURVEY_SIDE))
    around = _around(small)
    side = min(max(small.shape), 3 * min(small.shape))
    reaches = [max(2, round(share * side)) for share in shares]

    def detail(grey: Plane, around: Plane, reach: int) -> float:
        paper = _paper(grey, reach)
        # A corner of a sheet also stands out, but beside it the paper's own shade jumps.
        depth = cv2.subtract(np.minimum(eroded(paper, 3, 3), around), grey)
        return _energy(dilated(depth, 1, 1) - eroded(depth, 1, 1))

    dark = np.array([detail(small, around, reach) for reach in reaches])
    light = np.array([detail(~small, ~around, reach) for reach in reaches])
    odds = ((quantile(around, 0.8) + 10) / BOARD_SHADE) ** 2
    is_light = bool(light.sum() > odds * dark.sum())
    found = light if is_light else dark
    enough = int(np.argmax(found >= SHARP_SHARE * found.max()))
    return is_light, max(
        LEAST_REACH, round(2 * reaches[enough] * max(grey.shape) / max(small.shape))
    )
