"""Make photo-like pages of numbers from MNIST digits, with their texts in pages.csv.

    python scripts/make_pages.py pages --count 40
    mnist-predict pages --preview seen

Develop on `--split train`, and keep the default, the test digits, for final figures.
"""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import make_photos
import mnist_net

Plane = NDArray[Any]
Hand = Callable[[str], Plane]  # gives a drawing of a digit: light ink, cropped to it

KINDS = (
    "plain",
    "signs",
    "ruled",
    "squared",
    "boxes",
    "comb",
    "table",
    "slope",
    "chalk",
    "touching",
)
# Lengths are in digit heights.
LINE_PITCH, MARGIN, SPACE, BOX = 2.0, 1.6, 1.5, 1.45


def hand_of(data: mnist_net.Dataset, rng: np.random.Generator) -> Hand:
    def draw(digit: str) -> Plane:
        image = data.images[rng.choice(np.flatnonzero(data.labels == int(digit)))]
        large = cv2.resize(image, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
        mask: Plane = (large > 110).astype(np.uint8) * np.uint8(255)
        left, top, width, height = cv2.boundingRect(mask)
        return mask[top : top + height, left : left + width]

    return draw


def random_text(kind: str, rng: np.random.Generator) -> str:
    def number() -> str:
        digits = "".join(map(str, rng.integers(10, size=rng.integers(3, 7))))
        if kind != "signs":
            return digits
        at = rng.integers(1, len(digits))
        return f"{rng.choice(['', '-'])}{digits[:at]}{rng.choice(['.', ','])}{digits[at:]}"

    most = 1 if kind in ("boxes", "comb") else 2
    lines = [[number() for _ in range(rng.integers(most) + 1)] for _ in range(rng.integers(1, 5))]
    return "\n".join(map(" ".join, lines))


def page(
    text: str,
    kind: str,
    hand: Hand,
    rng: np.random.Generator,
    height: int = 0,
    angle: float | None = None,
) -> Image.Image:
    """`text`, written on a sheet of that kind in digits `height` pixels tall, and photographed."""
    height = height or int(rng.integers(28, 70))
    lines = text.split("\n")
    widest = 2 * MARGIN + (BOX + 0.1) * (max(map(len, lines)) + 2)
    shape = int((2 * MARGIN + LINE_PITCH * len(lines)) * height), int(widest * height)
    pen, printed = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    thickness = 1 + height // 30
    for row, line in enumerate(lines):
        base = int((MARGIN + LINE_PITCH * (row + 0.7)) * height)
        write_line(pen, line, base, height, kind, hand, rng)
        if kind in ("boxes", "comb"):
            _print_boxes(printed, len(line) + 2, base, height, kind, thickness)
    if kind in ("ruled", "squared"):
        pitch = LINE_PITCH * height / (1 if kind == "ruled" else rng.integers(2, 4))
        first = (MARGIN + LINE_PITCH * 0.7 + rng.uniform(-0.05, 0.15)) * height % pitch
        shade = int(rng.integers(50, 140))
        for at in np.arange(first, max(shape), pitch).astype(int):
            printed[at : at + thickness] = shade
            printed[:, at : at + thickness * (kind == "squared")] = shade
    if angle is None:
        angle = rng.choice([-1, 1]) * rng.uniform(8, 20) if kind == "slope" else rng.uniform(-3, 3)
    return _photograph(
        np.maximum(pen * rng.uniform(0.7, 0.95), printed) / 255, kind, angle, height, rng
    )


def write_line(
    pen: Plane, line: str, base: int, height: int, kind: str, hand: Hand, rng: np.random.Generator
) -> None:
    x, nib = MARGIN * height, max(2, height // 10)
    for place, sign in enumerate(line):
        left = int(x)
        if sign.isdecimal():
            digit = hand(sign)
            scale = height * rng.uniform(0.9, 1.1) / max(len(digit), digit.shape[1] / 1.1)
            digit = cv2.resize(digit, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            if kind in ("boxes", "comb"):
                middle = (MARGIN + BOX * (place + 0.5) + rng.uniform(-0.1, 0.1)) * height
                left = int(middle - digit.shape[1] / 2)
            bottom = base + int(rng.uniform(-0.08, 0.08) * height)
            spot = pen[bottom - len(digit) : bottom, left : left + digit.shape[1]]
            np.maximum(spot, digit, out=spot)
            x += digit.shape[1]
        elif sign == " ":
            x += SPACE * height
        else:
            start, end = {
                ".": ((0.05, 0.05), (0.07, 0.04)),
                ",": ((0.1, 0.08), (0.0, -0.22)),
                "-": ((0.0, 0.48), (0.5, 0.51)),
            }[sign]
            ends = [(int(x + dx * height), int(base - dy * height)) for dx, dy in (start, end)]
            cv2.line(pen, ends[0], ends[1], [255], nib + (sign == "."), cv2.LINE_AA)
            x += (max(start[0], end[0]) + 0.05) * height
        x += height * (rng.uniform(-0.12, 0.02) if kind == "touching" else rng.uniform(0.15, 0.4))


def _print_boxes(
    printed: Plane, count: int, base: int, height: int, kind: str, thickness: int
) -> None:
    top, bottom = int(base - 1.25 * height), int(base + 0.22 * height)
    for place in range(count):
        left, right = (int((MARGIN + BOX * at) * height) for at in (place, place + 1))
        if kind == "boxes":  # joined or apart
            inset = height // 12 * (count % 2)
            cv2.rectangle(printed, (left + inset, top), (right - inset, bottom), [230], thickness)
        else:
            tick = bottom - height * (1 + 2 * (count % 2)) // 3
            corners = np.array([(left, tick), (left, bottom), (right, bottom), (right, tick)])
            cv2.polylines(printed, [corners], False, [230], thickness)


def _photograph(
    ink: NDArray[np.floating], kind: str, angle: float, height: int, rng: np.random.Generator
) -> Image.Image:
    paper = 60 if kind == "chalk" else rng.uniform(215, 250)
    sheet = Image.fromarray(np.uint8(paper + ink * ((255 if kind == "chalk" else 0) - paper)))
    turned = sheet.rotate(
        angle, make_photos.BICUBIC, expand=kind in ("slope", "table"), fillcolor=int(paper)
    )
    if kind == "table":
        size = turned.width + 4 * height, turned.height + 4 * height
        streaks = cv2.resize(
            rng.normal(0, 1, (size[1] // 4, 12)), size, interpolation=cv2.INTER_CUBIC
        )
        table = Image.fromarray(np.uint8((rng.uniform(40, 130) * (1 + 0.13 * streaks)).clip(0)))
        outline = Image.new("L", sheet.size, 255).rotate(angle, expand=True)
        table.paste(turned, (2 * height, 2 * height), outline)
        turned = table
    pixels: Plane = cv2.GaussianBlur(np.asarray(turned, np.float32), (0, 0), rng.uniform(0.5, 1.1))
    pixels *= make_photos.lighting(turned.size, rng)
    pixels += rng.standard_normal(pixels.shape, np.float32) * rng.uniform(1, 5)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def write_pages(
    folder: Path, count: int, kinds: Sequence[str], hand: Hand, rng: np.random.Generator
) -> Path:
    """Returns the list of their texts, in which `|` ends a line."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "pages.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["file", "text"])
        for number in range(count):
            kind = kinds[number % len(kinds)]
            text, name = random_text(kind, rng), f"{kind}-{number}.jpg"
            page(text, kind, hand, rng).save(folder / name, quality=int(rng.integers(60, 93)))
            rows.writerow([name, text.replace("\n", "|")])
    return folder / "pages.csv"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--count", default=40, show_default=True)
@click.option("--split", type=click.Choice(["train", "test"]), default="test", show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(folder: Path, count: int, split: str, seed: int) -> None:
    rng = np.random.default_rng(seed)
    write_pages(folder, count, KINDS, hand_of(getattr(mnist_net.load_dataset(), split), rng), rng)


if __name__ == "__main__":
    main()
