"""PNG copies of the images that the network saw."""

import io
from collections.abc import Iterable
from pathlib import Path

from ..data.pixels import Pixels
from ..errors import needs_extra
from ..files import checked_output, starts_with_mark, write_atomically

with needs_extra("pictures"):
    from PIL import Image, PngImagePlugin

MARK = "mnist-net preview"


def write_previews(folder: Path, named_images: Iterable[tuple[str, Pixels]]) -> None:
    """Only earlier previews are ever replaced. Repeated names are numbered."""
    note = PngImagePlugin.PngInfo()
    note.add_text("Software", MARK)
    contents: dict[Path, bytes] = {}
    repeats: dict[str, int] = {}
    for name, image in named_images:
        count = repeats[name.casefold()] = repeats.get(name.casefold(), 0) + 1
        path = folder / (f"{name}.seen.png" if count == 1 else f"{name}.seen{count}.png")
        content = io.BytesIO()
        Image.fromarray(image).save(content, "PNG", pnginfo=note)
        target = checked_output(path, "preview", starts_with_mark(MARK.encode()))
        contents[target] = content.getvalue()
    write_atomically(contents, durable=False)
