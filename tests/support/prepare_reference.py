"""model_prepare for handwriting, on whole arrays of 64-bit integers. The C must match exactly."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TILES, FILL, SUBPIXELS = 8, 3, 16


def prepared(frame, preparation):
    """The model's image, or None if the frame is blank."""
    grey = frame.astype(np.int64)
    if max(grey.shape) > 48:
        grey = sliding_window_view(np.pad(grey, (0, 1), "edge"), (2, 2)).sum(axis=(2, 3)) // 4
    counts = [min(-(-TILES * side // max(grey.shape)), side) for side in grey.shape]
    tiles = [
        np.arange(side) * count // side for side, count in zip(grey.shape, counts, strict=True)
    ]
    _, depth, grain = min((_paper(g, tiles) for g in (grey, 255 - grey)), key=lambda each: each[0])
    if depth.max() < 16 + grain:
        return None
    faint, strong = max(depth.max() // 8, grain // 4), depth.max() * 9 // 16
    inked = 8 * depth > 5 * faint + 3 * strong
    around = np.pad(inked, 1).astype(np.int64)
    edges = inked * (
        4 - around[:-2, 1:-1] - around[2:, 1:-1] - around[1:-1, :-2] - around[1:-1, 2:]
    )
    points = _mark(inked, edges, tiles)
    if np.ptp(points, axis=0).max() + 1 < 4:
        return None
    level = (255 * (depth - faint) // (strong - faint)).clip(0, 255)
    image = _drawn(level, points, edges[tuple(points.T)].sum(), preparation)
    return (255 - image if preparation.background == "light" else image).astype(np.uint8)


def _by_tile(pick, values, tiles):
    rows, columns = (np.unique(tile, return_index=True)[1] for tile in tiles)
    return pick.reduceat(pick.reduceat(values, rows, axis=0), columns, axis=1)


def _paper(grey, tiles):
    lightest = _by_tile(np.maximum, grey, tiles)
    ranges = np.sort(lightest - _by_tile(np.minimum, grey, tiles), axis=None)
    grain = ranges[(len(ranges) - 1) // 4]

    def between(grid):
        runs = sliding_window_view(np.pad(grid, ((0, 0), (FILL, FILL))), FILL + 1, 1).max(axis=2)
        return np.minimum(runs[:, :-FILL], runs[:, FILL:])

    padded = np.pad(np.maximum(between(lightest), between(lightest.T).T), 1, "edge")
    unevenness = sum(np.abs(np.diff(grid[1:-1], 2)).sum() for grid in (padded, padded.T))
    around, corners = sliding_window_view(padded, (3, 3)), np.ix_([0, -1], [0, -1])
    paper, faded = around.min(axis=(2, 3)), 2 * padded[1:-1, 1:-1] - around.max(axis=(2, 3))
    paper[corners] = np.minimum(paper, faded)[corners]
    paper = (paper - grain // 2).clip(0)
    return unevenness, paper[np.ix_(*tiles)] - grey, grain


def _mark(inked, edges, tiles):
    outlines = _by_tile(np.add, edges, tiles)
    row, column = np.unravel_index(outlines.argmax(), outlines.shape)
    every = np.argwhere(inked)
    points, before = every[(tiles[0][every[:, 0]] == row) & (tiles[1][every[:, 1]] == column)], 0
    while len(points) > before:
        gap, before = 2 + (np.ptp(points, axis=0).max() + 1) // 4, len(points)
        near = (every >= points.min(axis=0) - gap) & (every <= points.max(axis=0) + gap)
        points = every[near.all(axis=1)]
    return points


def _drawn(level, points, outline, preparation):
    starts, stops = points.min(axis=0), points.max(axis=0) + 1
    fits = [round(SUBPIXELS * min(preparation.box, side)) for side in preparation.shape]
    high, wide = (stops - starts) * SUBPIXELS
    usual = round(SUBPIXELS * preparation.width)
    stretched = np.clip(high * usual // fits[0], 1, wide * 3 // 2) if usual else wide
    pitch = max(high * 256 // fits[0], stretched * 256 // fits[1])
    pitches = pitch, pitch * wide // stretched
    stroke = len(points) * 40 // outline
    wanted = pitch * round(SUBPIXELS * preparation.stroke) // 256
    middles = (points * SUBPIXELS + 8).sum(axis=0) // len(points)

    def filters(count, pitch, middle, start, stop):
        reach = max(SUBPIXELS, pitch * 3 // 4 // SUBPIXELS, wanted - stroke)
        origin = max(middle - pitch * (count + 1) // 32, stop * SUBPIXELS - pitch * count // 16)
        centres = min(origin, start * SUBPIXELS) + pitch * (2 * np.arange(count) + 1) // 32
        pixels = np.arange(
            (centres[0] - reach) // 16 - 1, max((centres[-1] + reach) // 16, stop) + 1
        )
        away = np.abs(pixels * SUBPIXELS + 8 - centres[:, None])
        weights = (255 - 255 * away // reach).clip(0)
        return weights[:, (pixels >= start) & (pixels < stop)], weights.sum(axis=1)

    (rows, down), (columns, across) = map(
        filters, preparation.shape, pitches, middles, starts, stops
    )
    sums = rows @ level[starts[0] : stops[0], starts[1] : stops[1]] @ columns.T // across
    return (sums * max(16, 20 * wanted // stroke) // (16 * down[:, None])).clip(0, 255)
