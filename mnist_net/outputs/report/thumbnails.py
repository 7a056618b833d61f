"""Images and weights as PNG data URLs."""

import base64
import io

import numpy as np

from ...data.pixels import Pixels
from ...errors import needs_extra
from ...functions import Floats

with needs_extra("report"):
    from PIL import Image

LARGEST_SIDE = 64
# Orange through white to blue, which every common kind of colour blindness tells apart.
_ANCHORS = np.array([(179, 74, 0), (247, 247, 247), (0, 90, 170)])
LEVELS = 33
PALETTE = np.stack(
    [np.interp(np.linspace(0, 2, LEVELS), range(3), channel) for channel in _ANCHORS.T], axis=1
).astype(np.uint8)


def image_url(image: Pixels) -> str:
    return _url(_small(image))


def weights_url(weights: Floats) -> str:
    """One hidden unit's weights, (height, width), scaled to their own largest."""
    shares = weights / max(float(np.abs(weights).max()), 1e-30)
    picture = _small(np.rint((shares + 1) / 2 * (LEVELS - 1)).astype(np.uint8))
    picture.putpalette(PALETTE.tobytes())
    return _url(picture)


def _small(image: Pixels) -> Image.Image:
    picture = Image.fromarray(image)
    picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    return picture


def _url(picture: Image.Image) -> str:
    content = io.BytesIO()
    picture.save(content, "PNG")
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
