"""From a picture file to the image that a model reads. Training and prediction both use this."""

import numpy as np

from ..errors import DataError
from .decode import Image, ImageOps, Source, open_grey  # type: ignore[attr-defined]
from .filters import quantile
from .framing import framed, is_framed
from .ink import find_digit
from .preparation import Pixels, Preparation, border

DRAFT_SIDE = 1000  # a large JPEG is first decoded at about this size, which is much quicker
ENOUGH_DETAIL = 40  # pixels across a digit


def prepare(path: Source, preparation: Preparation) -> Pixels:
    """The picture as a (height, width) image like those that `preparation` describes."""
    picture, shrunk = open_grey(path, DRAFT_SIDE)
    if not preparation.handwriting:
        return _whole(picture, preparation)

    image = _as_exported(picture, preparation)
    if image is None:
        found = find_digit(picture)
        if shrunk and (found is None or found.size < ENOUGH_DETAIL):
            found = find_digit(open_grey(path)[0])
        if found is None:
            raise DataError("No digit found. The picture should show one, with clear contrast.")
        image = framed(found.ink, preparation)
    return 255 - image if preparation.background == "light" else image


def _as_exported(picture: Image.Image, preparation: Preparation) -> Pixels | None:
    """A picture that is already framed, in either polarity, is best left alone."""
    if picture.size[::-1] != preparation.shape:
        return None
    image = np.asarray(picture)
    image = 255 - image if image[0, 0] > 127 else image
    return image if is_framed(image, preparation) else None


def _whole(picture: Image.Image, preparation: Preparation) -> Pixels:
    """Anything but handwriting keeps its shading, and is only turned to the right background."""
    height, width = preparation.shape
    if preparation.background == "any":
        return np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR))
    rim = border(np.asarray(picture))
    dark = preparation.background == "dark"
    if quantile(rim if dark else 255 - rim, 0.35) > 127:
        picture, rim = ImageOps.invert(picture), 255 - rim
    longest = max(picture.width / width, picture.height / height)
    size = (max(1, round(side / longest)) for side in picture.size)
    picture = picture.resize((next(size), next(size)), Image.Resampling.BILINEAR)
    canvas = Image.new("L", (width, height), int(quantile(rim, 0.5)))
    canvas.paste(picture, ((width - picture.width) // 2, (height - picture.height) // 2))
    return np.asarray(canvas)
