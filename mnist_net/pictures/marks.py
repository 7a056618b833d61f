"""Telling the digit's strokes from specks and clutter."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .filters import Plane, local_range, peak_level

MOST_PIECES = 120
SEEDS = 3
EDGE_DOUBT = 0.15  # weight of a piece that runs off the picture


class Runs(NamedTuple):
    """Unbroken stretches of ink along the rows, and the connected piece that each belongs to."""

    row: NDArray[np.intp]
    start: NDArray[np.intp]
    stop: NDArray[np.intp]
    piece: NDArray[np.intp]


def digit_mask(ink: Plane, grain: float, cropped: bool) -> NDArray[np.bool_] | None:
    """Where the digit is: the weightiest group of pieces that lie close together."""
    if ink.max() < 2 * grain:
        return None
    inked = ink > max(grain, 0.28 * peak_level(ink))
    runs = _runs(inked)
    if not runs.piece.any():
        return inked

    pieces = np.zeros(ink.shape, np.intp)
    pieces[inked] = np.repeat(runs.piece, runs.stop - runs.start)
    # Pen has sharp edges and a shadow has soft ones, so a piece is weighed by its outline.
    sharpness = local_range(ink, 1)[inked]
    weight: Plane = np.bincount(pieces[inked], sharpness**2)
    shade = np.zeros(len(weight), ink.dtype)
    np.maximum.at(shade, pieces[inked], ink[inked])
    height, width = ink.shape
    at_edge = np.zeros(len(weight), bool)
    if not cropped:
        edge = (
            (runs.row < 2) | (runs.row >= height - 2) | (runs.start < 2) | (runs.stop > width - 2)
        )
        at_edge[runs.piece[edge]] = True
    weight[at_edge] *= EDGE_DOUBT

    candidates = np.argsort(-weight)[:MOST_PIECES]
    grouping = _Grouping(runs, candidates, shade, at_edge)
    for piece in grouping.printed():
        del grouping.points[piece]
    groups: list[list[int]] = []
    for seed in list(grouping.points)[:SEEDS]:
        if not any(seed in group for group in groups):
            groups.append(grouping.around(seed))
    chosen = np.zeros(len(weight), bool)
    chosen[max(groups, key=lambda group: weight[group].sum())] = True
    return inked & chosen[pieces]


class _Grouping:
    """Joins the pieces of a dashed stroke, or a 5 and its bar, and leaves specks out."""

    def __init__(
        self,
        runs: Runs,
        candidates: NDArray[np.intp],
        shade: Plane,
        at_edge: Plane,
    ) -> None:
        self.shade, self.at_edge = shade, at_edge
        self.area = np.bincount(runs.piece, runs.stop - runs.start)
        self.points, self.size = {}, {}
        for piece in candidates.tolist():
            own = runs.piece == piece
            ends = np.concatenate([runs.start[own], runs.stop[own] - 1])
            points = ends + 1j * np.tile(runs.row[own], 2)  # complex, so that abs is a distance
            self.size[piece] = _extent(points)
            self.points[piece] = points[:: 1 + 2 * (len(points) // 400)]  # odd, to reach both sides

    def printed(self) -> list[int]:
        """A form's box around the digit, or its line under it."""
        found = []
        leading = list(self.points)[:SEEDS]
        for piece, other in permutations(leading, 2):
            points, inner = self.points[piece], self.points[other]
            left, right, top, bottom = _box(points)
            size, inner_size = self.size[piece], self.size[other]
            corners = np.add.outer([left, right], [1j * top, 1j * bottom]).reshape(4, 1)
            square = np.abs(points - corners).min(axis=1).max() < 0.1 * size
            x0, x1, y0, y1 = _box(inner)
            box = square and left < x0 and x1 < right and top < y0 and y1 < bottom
            line = bottom - top < 0.12 * size and y1 < bottom and size > 1.1 * inner_size
            whole = self.area[other] > 0.4 * (self.area.sum() - self.area[piece])
            if (box or line) and whole and y1 - y0 > 0.2 * size and other not in found:
                found.append(piece)
        return list(set(found))

    def around(self, seed: int) -> list[int]:
        group, points = [seed], self.points[seed]
        stroke = self.area[seed] / self.size[seed] / 2
        gaps = {
            piece: np.inf
            for piece in self.points
            if piece != seed
            and self.shade[piece] > 0.35 * self.shade[seed]
            and self.at_edge[piece] <= self.at_edge[seed]
        }
        joined = points
        while gaps and len(joined):
            extent, near = _extent(points), []
            for piece in gaps:
                gap = gaps[piece] = min(
                    gaps[piece], np.abs(self.points[piece][:, None] - joined).min()
                )
                size = self.size[piece]
                lesser, greater = sorted((size, self.size[seed]))
                if lesser < 0.25 * greater:  # a speck, unless it all but touches
                    allowed = min(lesser, 0.1 * max(extent, size)) + 1.5
                else:
                    allowed = min(1.5 * size + 1, max(0.3 * extent, 5 * stroke, 0.7 * size))
                if gap <= allowed:
                    near.append(piece)
            group += near
            joined = np.concatenate([self.points[piece] for piece in near] or [points[:0]])
            points = np.concatenate([points, joined])
            gaps = {piece: gap for piece, gap in gaps.items() if piece not in near}
        return group


def _box(points: NDArray[np.complex128]) -> tuple[float, float, float, float]:
    return points.real.min(), points.real.max(), points.imag.min(), points.imag.max()


def _extent(points: NDArray[np.complex128]) -> float:
    return float(max(np.ptp(points.real), np.ptp(points.imag))) + 1


def _runs(mask: NDArray[np.bool_]) -> Runs:
    """Connected components, by joining each run to those it touches in the next row."""
    pitch = mask.shape[1] + 2
    padded = np.zeros((len(mask), pitch), bool)
    padded[:, 1:-1] = mask
    flat = padded.ravel()
    changes = np.flatnonzero(flat[1:] != flat[:-1])
    starts, stops = changes[::2], changes[1::2]
    firsts = stops.searchsorted(starts + pitch).tolist()
    lasts = starts.searchsorted(stops + pitch, "right").tolist()

    parent = list(range(len(starts)))

    def root(run: int) -> int:
        while parent[run] != run:
            parent[run] = run = parent[parent[run]]
        return run

    for run, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        for below in range(first, last):
            parent[root(below)] = root(run)
    numbers: dict[int, int] = {}
    piece = [numbers.setdefault(root(run), len(numbers)) for run in range(len(parent))]
    return Runs(starts // pitch, starts % pitch, stops % pitch, np.array(piece, np.intp))
