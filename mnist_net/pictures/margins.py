"""Trimming what surrounds a drawing or a scan: a frame, and bare canvas."""

import numpy as np
from PIL import Image

from .filters import Plane, quantile
from .preparation import border

FLAT = 6  # shades within which a canvas counts as untouched
WIDEST_FRAME = 0.1  # share of the shorter side


def without_frame(picture: Image.Image) -> Image.Image:
    """Cut off a band of one shade that runs all the way round paper of another."""
    grey = np.asarray(picture)
    step = 1 + max(grey.shape) // 64
    paper = quantile(grey[::step, ::step], 0.5)
    contrast = abs(quantile(border(grey), 0.5) - paper)

    def paper_share(ring: Plane) -> float:
        return float(np.mean(np.abs(ring - paper) < contrast / 3))

    if contrast < 60 or paper_share(border(grey)) > 0.02:
        return picture
    for inset in range(1, int(min(grey.shape) * WIDEST_FRAME) + 1):
        if paper_share(border(grey[inset:-inset, inset:-inset])) > 0.85:
            return picture.crop((inset, inset, picture.width - inset, picture.height - inset))
    return picture


def without_bare_canvas(picture: Image.Image) -> Image.Image:
    """Crop a drawing to its marks and a small margin, at full resolution."""
    top_row = np.asarray(picture.crop((0, 0, picture.width, 1)))
    if np.ptp(top_row) > FLAT:
        return picture
    canvas = int(top_row[0, 0])
    box = picture.point([abs(shade - canvas) > FLAT for shade in range(256)]).getbbox()
    if box is None:
        return picture
    left, top, right, bottom = box
    margin = max(right - left, bottom - top) // 16 + 3
    right, bottom = min(picture.width, right + margin), min(picture.height, bottom + margin)
    return picture.crop((max(0, left - margin), max(0, top - margin), right, bottom))
