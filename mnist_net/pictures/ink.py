"""Finding the one digit in a grey picture."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from .filters import Plane, corners, local_range, quantile, resized, spread
from .margins import without_bare_canvas, without_frame
from .marks import digit_mask
from .paper import has_dark_rim, has_light_ink, ink_on_paper
from .preparation import border, bounds, ink_box, stroke_width
from .rules import without_rules

TINY = 24  # a picture up to this size has room for nothing but its digit
SMALL = 48  # enough for a bold digit, or one on bare paper
SEARCH_SIDE = 400  # any other picture is searched at up to this size
CLOSE_UP_SIDE = 300
WIDEST_STROKE = 0.28  # share of the picture's longer side
NARROW_STROKE = 0.06
FILLS = 0.8  # a digit longer than this share of the picture fills it
LEAST_DIGIT = 5  # pixels
SCAN_CONTRAST = 240  # shades; a camera seldom gives so many


class Found(NamedTuple):
    ink: Plane  # from 0 to 1, cropped to the digit
    size: float  # the digit's longer side, in the picture's own pixels


def find_digit(picture: Image.Image) -> Found | None:
    picture = without_frame(picture)
    if max(picture.size) > SMALL:
        picture = without_bare_canvas(picture)
    scale = max(1, max(picture.size) / SMALL)
    grey, _ = _reduced(picture, SEARCH_SIDE)
    small = resized(grey, *(math.ceil(side / scale) for side in picture.size[::-1]))
    if has_dark_rim(small):
        small, grey = 255 - small, 255 - grey
    bare = scale == 1 and np.ptp(border(small)) <= 0.06 * np.ptp(small)
    if bare or max(small.shape) <= TINY or _is_bold_and_cropped(small, grey):
        mark = _search_cropped(small)
    else:
        mark, scale = _search_photo(picture)
    if mark is None:
        return None

    ink = mark[bounds(mark > 0)]
    size = max(ink.shape)
    speck = ink.mean() > 0.55 and min(ink.shape) > 0.6 * size and stroke_width(ink) > 0.42 * size
    return None if speck or size * scale < LEAST_DIGIT else Found(ink, size * scale)


def _search_photo(picture: Image.Image) -> tuple[Plane | None, int]:
    """Search the whole picture, then look again from close up, now knowing the pen's width."""
    grey, factor = _reduced(picture, SEARCH_SIDE)
    reach = math.ceil(max(grey.shape) * WIDEST_STROKE / 2)
    light = has_light_ink(grey, reach)
    mark = _search(255 - grey if light else grey, reach)
    if mark is None:
        return None, factor
    rows, columns = bounds(mark > 0)
    size = max(rows.stop - rows.start, columns.stop - columns.start)
    if size > FILLS * max(grey.shape):
        return mark, factor

    margin = max(0.7 * size, 10)
    box = columns.start - margin, rows.start - margin, columns.stop + margin, rows.stop + margin
    left, top, right, bottom = (max(0, round(edge * factor)) for edge in box)
    close_up = picture.crop((left, top, min(right, picture.width), min(bottom, picture.height)))
    grey, finer = _reduced(close_up, CLOSE_UP_SIDE)
    reach = round((2 * float(stroke_width(mark[rows, columns])) + 2) * factor / finer)
    better = _search(255 - grey if light else grey, reach)
    clutter = better is None or border(better).any()
    return (mark, factor) if clutter else (better, finer)


def _search(grey: Plane, reach: int) -> Plane | None:
    """The digit's ink, from 0 to 1, in a view of dark ink on light paper."""
    ink, grain = ink_on_paper(grey, reach, cropped=False)
    plain, floor = without_rules(ink, grain)
    mask = digit_mask(plain, floor, cropped=False)
    narrow = round(max(grey.shape) * NARROW_STROKE / 2)
    if mask is not None and reach > 2 * narrow > 2 and _is_pen_in_shadow(grey, plain, mask, narrow):
        return _search(grey, 2 * narrow)
    if mask is None:
        return _search_cropped(grey) if _is_lone_stroke(ink, grain) else None
    large = max(ink_box(mask).shape) > 0.6 * max(grey.shape)
    if large and border(spread(mask, 2, 2)).any() and floor < 2 * grain:
        whole = _search_cropped(grey)
        if whole is not None and _is_slim(whole > 0.5, 0.25):
            return whole
    return _evened(plain, mask, grain)


def _search_cropped(grey: Plane) -> Plane | None:
    """Strokes may lie along the edge or span the picture, so none is a shadow or a ruled line."""
    ink, grain = ink_on_paper(grey, max(grey.shape) // 2, cropped=True)
    mask = digit_mask(ink, grain, cropped=True)
    return None if mask is None else _evened(ink, mask, grain)


def _is_bold_and_cropped(small: Plane, grey: Plane) -> bool:
    """Whether a thumbnail alone shows one digit that fills it."""
    darkest, paper = int(small.min()), int(small.max())
    if paper - darkest < max(40, 0.75 * (quantile(grey, 0.999) - quantile(grey, 0.001))):
        return False
    mask = digit_mask((small < (darkest + paper) / 2).astype(np.float32), 0.1, cropped=True)
    if mask is None:
        return False
    box = ink_box(mask)
    size = max(box.shape)
    centre = np.argwhere(mask).mean(axis=0) / mask.shape
    if size < FILLS * max(small.shape) or np.abs(centre - 0.5).max() > 0.22:
        return False
    rest, contrast = small[~spread(mask, 2, 2)], paper - darkest
    uneven_paper = rest.size and paper - quantile(rest, 0.1) > 0.35 * contrast
    if uneven_paper or quantile(small[mask], 0.3) - darkest > 0.25 * contrast:
        return False
    if contrast > SCAN_CONTRAST:
        return _is_slim(box, 0.6)
    return mask.mean() < 0.55 and not corners(mask).any() and _is_slim(box, 0.34)


def _is_slim(mask: Plane, share: float) -> bool:
    """A sheet or a shadow is a lump, with room for a solid square of `share` of its length."""
    reach = round(max(ink_box(mask).shape) * share / 2)
    return not spread(np.pad(mask, 1), reach, reach, np.minimum).any()


def _is_pen_in_shadow(grey: Plane, ink: Plane, mask: Plane, narrow: int) -> bool:
    """Whether a mark is mostly a wide, pale patch, with its sharp edges on narrow strokes."""
    patch = spread(mask, narrow, narrow, np.minimum)
    if not patch.any() or ink[patch].mean() > 0.75 * ink[mask].max():
        return False
    strokes, _ = ink_on_paper(grey, narrow, cropped=False)
    edges = [np.sum(local_range(each, 1)[mask] ** 3) for each in (strokes, ink)]
    return bool(edges[0] > 0.55 * edges[1] and strokes[mask].sum() < 0.55 * ink[mask].sum())


def _is_lone_stroke(ink: Plane, grain: float) -> bool:
    """A tightly cropped 1 crosses the picture as a ruled line does, but alone and in the middle."""
    inked: Plane = ink.max(axis=0) > 2 * grain
    margin = len(inked) // 6
    return bool(inked.any() and not inked[:margin].any() and not inked[-margin:].any())


def _evened(ink: Plane, mask: Plane, grain: float) -> Plane | None:
    """Scale the ink so that light and heavy pressure both come out at full strength."""
    shade = quantile(ink[mask], 0.8)
    if shade < 1.5 * grain:
        return None
    reach = max(2, max(ink_box(mask).shape) // 14)
    ink = ink * spread(mask, 1, 1)
    nearby = np.minimum(np.maximum(spread(ink, reach, reach), 0.55 * shade), shade)
    return np.asarray(((ink / nearby - 0.2) / 0.7).clip(0, 1))


def _reduced(picture: Image.Image, side: int) -> tuple[Plane, int]:
    factor = math.ceil(max(picture.size) / side)
    return np.asarray(picture.reduce(factor) if factor > 1 else picture), factor
