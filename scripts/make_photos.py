"""Make photo-like pictures of MNIST digits, in a folder per class, to test picture preparation.

    python scripts/make_photos.py photos --count 600
    mnist-eval --data photos

Develop on `--split train`, and keep the default, the test digits, for final figures.
"""

from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

import mnist_net

PENS = [(20, 20, 25), (25, 40, 150), (170, 30, 35), (20, 95, 50), (105, 105, 110)]
PAPERS = [(250, 250, 248), (245, 236, 205), (205, 205, 205), (250, 238, 150), (205, 225, 245)]
RULES = [(150, 180, 220), (165, 165, 170), (120, 150, 200)]
BICUBIC = Image.Resampling.BICUBIC


def photograph(digit: NDArray[np.uint8], rng: np.random.Generator) -> Image.Image:
    """One 28x28 digit, written on a sheet and photographed carelessly."""
    side = int(rng.integers(500, 1400))
    size = (side, side * 3 // 4) if rng.random() < 0.5 else (side * 3 // 4, side)
    sheet = Image.new("RGB", size, PAPERS[rng.integers(len(PAPERS))])
    ruling = rng.choice(["none", "lines", "grid"], p=[0.5, 0.35, 0.15])
    if ruling != "none":
        _rule(sheet, ruling == "grid", rng)
    on_table = ruling == "none" and rng.random() < 0.25

    frame = int(min(size) * rng.uniform(0.2, 0.7 if on_table else 0.95))
    margin = int(0.08 * min(size)) if on_table else 0
    left, top = (int(rng.integers(margin, length - frame - margin + 1)) for length in size)
    sheet.paste(PENS[rng.integers(len(PENS))], (left, top), _strokes(digit, frame, rng))

    draw = ImageDraw.Draw(sheet)
    for _ in range(rng.integers(0, 12)):
        x, y, radius = rng.uniform(0, size[0]), rng.uniform(0, size[1]), rng.uniform(1, side / 300)
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), (70, 65, 60))
    if on_table:
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        corners = (corners + (1 - 2 * corners) * rng.uniform(-0.04, 0.07, (4, 2))) * size
        outline = Image.new("L", size)
        ImageDraw.Draw(outline).polygon(corners.ravel().tolist(), 255)
        wood = tuple(int(shade * rng.uniform(0.9, 1.1)) for shade in (95, 65, 45))
        sheet = Image.composite(sheet, Image.new("RGB", size, wood), outline)

    sheet = sheet.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.5)))
    pixels = np.asarray(sheet, np.float32) * lighting(size, rng)[..., None]
    pixels += rng.standard_normal(pixels.shape, np.float32) * rng.uniform(1, 8)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _strokes(digit: NDArray[np.uint8], frame: int, rng: np.random.Generator) -> Image.Image:
    """The pen's coverage: a fine pen along the digit's middle line, or a marker over all of it."""
    smooth = np.asarray(Image.fromarray(digit).resize((168, 168), BICUBIC))
    pen = rng.choice(["fine", "medium", "thick"], p=[0.45, 0.3, 0.25])
    covered = smooth > (50 if pen == "thick" else 110)
    strokes = Image.fromarray((_skeleton(covered) if pen == "fine" else covered) * np.uint8(255))
    if pen == "fine":
        strokes = strokes.filter(ImageFilter.MaxFilter(3 if frame > 250 else 5))
    pressure = Image.fromarray(rng.integers(170, 256, (6, 6), np.uint8)).resize((168, 168), BICUBIC)
    strokes = Image.composite(pressure, strokes, strokes)
    return strokes.rotate(rng.uniform(-5, 5), BICUBIC).resize((frame, frame), BICUBIC)


def _skeleton(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Peel pixels off each side in turn, sparing line ends and any pixel that joins two parts."""
    ring = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]
    mask = mask.copy()
    for side in [0, 4, 2, 6] * 14:
        around = np.array([np.roll(mask, (-dy, -dx), (0, 1)) for dy, dx in ring])
        parts = (~around & np.roll(around, -1, 0)).sum(axis=0)
        mask &= around[side] | (parts != 1) | (around.sum(axis=0) < 3)
    return mask


def _rule(sheet: Image.Image, grid: bool, rng: np.random.Generator) -> None:
    draw, long = ImageDraw.Draw(sheet), max(sheet.size)
    colour, width = RULES[rng.integers(len(RULES))], int(rng.integers(1, 2 + long // 400))
    gap, climb = long * rng.uniform(0.06, 0.2), long * rng.uniform(-0.08, 0.08)
    for at in np.arange(-long * rng.uniform(0.1, 0.3), 1.2 * long, gap):
        draw.line((0, at, long, at + climb), colour, width)
        if grid:
            draw.line((at, 0, at - climb, long), colour, width)
    if not grid and rng.random() < 0.4:
        at = sheet.width * rng.uniform(0.1, 0.25)
        draw.line((at, 0, at - climb, long), (225, 130, 135), width)


def lighting(size: tuple[int, int], rng: np.random.Generator) -> NDArray[np.float32]:
    """Uneven exposure, dim corners, and often the edge of a shadow."""
    y, x = np.indices(size[::-1], np.float32) / max(size) - 0.45
    light = rng.uniform(0.7, 1) * (1 - rng.uniform(0, 0.5) * (x**2 + y**2))
    light *= 0.9 + rng.uniform(-0.2, 0.2) * x + rng.uniform(-0.2, 0.2) * y
    if rng.random() < 0.6:
        angle = rng.uniform(0, 2 * np.pi)
        across = x * float(np.cos(angle)) + y * float(np.sin(angle)) + rng.uniform(-0.3, 0.3)
        light *= 1 - rng.uniform(0.1, 0.27) * (1 + np.tanh(across / rng.uniform(0.005, 0.08)))
    return np.asarray(light, np.float32)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--count", default=600, show_default=True)
@click.option("--split", type=click.Choice(["train", "test"]), default="test", show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(folder: Path, count: int, split: str, seed: int) -> None:
    data = getattr(mnist_net.load_dataset(), split)
    rng = np.random.default_rng(seed)
    for row in rng.permutation(len(data))[:count]:
        path = folder / data.classes[data.labels[row]] / f"{split}-{row}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        photograph(data.images[row], rng).save(path, quality=int(rng.integers(45, 93)))


if __name__ == "__main__":
    main()
