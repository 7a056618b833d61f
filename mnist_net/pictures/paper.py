"""Removing the paper: its shade, its shadows and its grain."""

import numpy as np
from PIL import Image, ImageFilter

from .filters import Plane, closing, corners, local_range, quantile, resized, spread
from .preparation import border

OFF_PAPER = 0.35  # anything darker than this share of the paper's shade is a table, not a shadow
BLOCKS = 32  # roughness is measured on a grid this fine
LEAST_CONTRAST = 0.03
CLEAR_EVIDENCE = 30**3  # about what a line of 30 shades gives, for each pixel of its length
BOARD_SHADE = 80  # on a lighter ground dark ink is likelier, and on a darker one, chalk


def has_dark_rim(grey: Plane) -> bool:
    """The paper's polarity in a picture cropped to its digit. Strokes seldom reach the corners."""
    rim = np.concatenate([border(grey), corners(grey).repeat(max(grey.shape) // 2)])
    return 2 * quantile(rim, 0.5) < int(grey.max()) + int(grey.min())


def has_light_ink(grey: Plane, reach: int) -> bool:
    """The polarity in a wider view. Ink is thin, and stands out from its surroundings' median."""
    coarse = Image.fromarray(resized(grey, 20, 20)).filter(ImageFilter.MedianFilter(9))
    around = resized(np.asarray(coarse), *grey.shape).astype(np.int16)

    rows, columns = (np.hanning(side + 2)[1:-1].astype(np.float32) ** 0.25 for side in grey.shape)

    def evidence(grey: Plane, around: Plane, reach: int) -> float:
        paper = _paper(grey, reach, cropped=False)
        # A corner of a sheet also stands out, but beside it the paper's own shade jumps.
        depth = (np.minimum(paper, around) - grey - local_range(paper, 3)).clip(0)
        return float(rows @ (local_range(depth, 1).astype(np.float32) ** 2 * depth) @ columns)

    odds = ((quantile(around[::4, ::4], 0.8) + 10) / BOARD_SHADE) ** 2
    for each in (max(2, reach // 5), reach):  # a clear verdict on thin lines is the surest
        light, dark = evidence(255 - grey, 255 - around, each), odds * evidence(grey, around, each)
        if max(light, dark) > 4 * min(light, dark) + CLEAR_EVIDENCE * max(grey.shape):
            break
    return light > dark


def ink_on_paper(grey: Plane, reach: int, cropped: bool) -> tuple[Plane, float]:
    """How much darker than the paper each pixel is, from 0 to 1, and the level of the grain."""
    paper = _paper(grey, reach, cropped)
    bright = max(quantile(paper[::4, ::4], 0.9), 1)
    ink = (paper - grey) / np.maximum(paper, bright / 2, dtype=np.float32)
    on_paper = paper >= OFF_PAPER * bright
    if not cropped and min(grey.shape) > 3 * BLOCKS:
        on_paper &= ~_rough_table(paper, paper - grey, bright)

    # The paper's shade rides on top of the grain. Low quantiles measure both, however much ink.
    step = 1 + max(grey.shape) // 128
    sample = ink[::step, ::step][(on_paper & (paper > bright / 2))[::step, ::step]]
    shares = (0.02, 0.12) if cropped else (0.16, 0.5)
    low, level = (quantile(sample, share) for share in shares) if sample.size else (0, 0)
    return np.maximum(ink - level, 0) * on_paper, max(LEAST_CONTRAST, 4 * (level - low))


def _rough_table(paper: Plane, depth: Plane, bright: float) -> Plane:
    """Wood or cloth around the sheet: darker than it and, unlike a shadow, marked all over."""
    marked = np.minimum(depth, local_range(depth, 2)).astype(np.float32)
    floor = -closing(-resized(marked, BLOCKS, BLOCKS), 2, 2)
    shade = resized(paper, BLOCKS, BLOCKS)
    dark = shade < 0.9 * bright
    rough = dark & (floor > 3 + 1.4 * quantile(floor, 0.1))
    if rough.sum() < max(0.4 * dark.sum(), 0.12 * dark.size):
        return np.zeros(paper.shape, bool)
    return spread(paper < min(0.92 * bright, 1.2 * quantile(shade[rough], 0.9)), 3, 3)


def _paper(grey: Plane, reach: int, cropped: bool) -> Plane:
    """The picture with every stroke up to 2 * reach wide filled in.

    A dark band along the edge is kept as a shadow or a table, unless the picture is `cropped`.
    """
    if cropped:
        return closing(grey, reach, reach)
    return closing(np.pad(grey, reach, "edge"), reach, reach)[reach:-reach, reach:-reach]
