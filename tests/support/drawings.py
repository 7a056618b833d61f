"""Digits drawn with a pen, as pictures."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

STROKES = {  # on a grid 100 wide and 140 high
    "2": [[(10, 35), (25, 8), (55, 0), (85, 15), (88, 45), (55, 90), (5, 138), (98, 135)]],
    "4": [[(25, 0), (5, 80), (98, 78)], [(75, 5), (72, 140)]],
    "5": [
        [(22, 0), (14, 62), (55, 52), (88, 75), (88, 115), (55, 140), (8, 128)],
        [(42, 2), (98, 0)],
    ],
    "7": [[(5, 3), (95, 0), (40, 140)]],
}


def drawing(digit, size=(300, 300), at=(100, 70), scale=1.0, pen=10, ink=0, paper=255, mode="L"):
    picture = Image.new(mode, size, paper)
    for stroke in STROKES[digit]:
        points = [(at[0] + x * scale, at[1] + y * scale) for x, y in stroke]
        ImageDraw.Draw(picture).line(points, ink, pen, "curve")
    return picture


def saved(picture, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    picture.save(name, exif=picture.getexif())
    return Path(name)


def blank(shade=235):
    return Image.new("L", (300, 300), shade)


def written(text):
    """Lines of the digits in STROKES, and spaces."""
    lines = text.split("\n")
    pixels = np.full((100 + 220 * len(lines), 200 + 150 * max(map(len, lines))), 255, np.uint8)
    for row, line in enumerate(lines):
        for column, digit in enumerate(line):
            if digit != " ":
                at = 100 + 150 * column, 90 + 220 * row
                pixels = np.minimum(pixels, drawing(digit, pixels.shape[::-1], at))
    return Image.fromarray(pixels)
