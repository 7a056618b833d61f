"""PNG copies of what the network saw, and of each picture with its digits marked."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from ..errors import DataError, needs_extra
from ..files import checked_output, starts_with_mark, write_atomically
from .answers import Answer, Input

with needs_extra("pictures"):
    from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

    from ..pictures.decode import Source, open_grey

MARK = "mnist-net preview"
SURE, UNSURE = "#0072b2", "#d55e00"  # told apart by colour-blind readers too
LEAST_SIDE = 300  # a smaller picture is enlarged, to make room for labels
LABEL_SIZES = 14, 48  # pixels


def write_previews(folder: Path, inputs: Iterable[Input]) -> None:
    """Only earlier previews are ever replaced. Repeated names are numbered."""
    note = PngImagePlugin.PngInfo()
    note.add_text("Software", MARK)
    repeats: Counter[str] = Counter()
    for name, picture in _pictures(inputs):
        repeats[name.casefold()] += 1
        count = repeats[name.casefold()]
        path = folder / f"{name}.seen{count if count > 1 else ''}.png"
        content = io.BytesIO()
        picture.save(content, "PNG", pnginfo=note, compress_level=1)
        target = checked_output(path, "preview", starts_with_mark(MARK.encode()))
        write_atomically({target: content.getvalue()}, durable=False)


def marked(source: Source, answer: Answer) -> Image.Image:
    """The picture, in grey, with a box and a label on each digit."""
    grey, scale = open_grey(source)
    zoom = max(1, LEAST_SIDE // max(grey.shape))
    picture = Image.fromarray(grey).resize((grey.shape[1] * zoom, len(grey) * zoom)).convert("RGB")
    draw = ImageDraw.Draw(picture)
    for digit in answer.digits:
        left, top, right, bottom = (edge * zoom / scale for edge in digit.box)
        size = int(np.clip((bottom - top) / 2, *LABEL_SIZES))
        colour, line = SURE if digit.sure else UNSURE, 1 + size // 12
        draw.rectangle((left - line, top - line, right + line, bottom + line), None, colour, line)
        text, font = digit.label + "?" * (not digit.sure), ImageFont.load_default(size)
        place = left, max(0, top - size - 3 * line)
        draw.text(place, text, colour, font, stroke_width=line, stroke_fill="white")
    return picture


def _pictures(inputs: Iterable[Input]) -> Iterator[tuple[str, Image.Image]]:
    for path, content, _ in inputs:
        if isinstance(content, Dataset):
            for row, image in enumerate(content.images, 1):
                yield f"{path.stem}-{row}", Image.fromarray(image)
        elif content.digits:
            yield path.stem, Image.fromarray(np.hstack([digit.image for digit in content.digits]))
            with suppress(DataError):  # it has gone since it was read
                yield f"{path.stem}.page", marked(path, content)
