"""A picture to upright grey pixels, whatever its format and colour mode."""

import io
import math
import struct
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError, features

from ..errors import DataError
from ..files import PathLike
from .preparation import Pixels, ink_box

Source = PathLike | bytes | Image.Image | NDArray[Any]  # bytes are the contents of a file

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")  # none runs another program
MORE_FORMATS = ("AVIF",) if "avif" in features.modules else ()  # from Pillow 11.3
MAX_PICTURE_PIXELS = 120_000_000
WORK_PIXELS = 3_200_000  # a larger picture is shrunk: 12 megapixels to half the width
SHEET_COVER, SHEET_CONTRAST = 0.75, 40  # an opaque part this full and this varied is a sheet
# The `Image.Transpose` that undoes each EXIF orientation. Pillow's own helper trips on other tags.
TURNS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}
_TOO_LARGE = f"it is past the limit of {MAX_PICTURE_PIXELS // 10**6} megapixels. Shrink it."
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, OverflowError)

# Odd metadata, and a size that is checked here. `catch_warnings` is not safe among threads.
warnings.filterwarnings("ignore", module=r"PIL\.(TiffImagePlugin|JpegImagePlugin)")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def open_grey(source: Source) -> tuple[Pixels, float]:
    """The picture, and how many of its own pixels each of these is wide."""
    try:
        source = _from_array(source) if isinstance(source, np.ndarray) else source
        if isinstance(source, Image.Image):
            return _upright(source, max(source.size))
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            picture = Image.open(file, formats=FORMATS + MORE_FORMATS)
            side, shrink = max(picture.size), _shrink(picture)
            picture.draft("L", (picture.width // shrink or 1, picture.height // shrink or 1))
            return _upright(picture, side)
    except DataError:
        raise
    except Image.DecompressionBombError:
        raise DataError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise DataError("this is not a picture that can be read. Save it as PNG or JPEG.") from None
    except (*_DAMAGE, struct.error) as error:
        reason = getattr(error, "strerror", None) or "the picture is damaged or cut short"
        raise DataError(f"{reason}.") from None


def _from_array(array: NDArray[Any]) -> Image.Image:
    """Grey or colour, in any range of values that a picture file may have."""
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or not array.size:
        raise DataError(f"an array of shape {array.shape} is not a grey, RGB or RGBA picture.")
    return Image.fromarray(array if array.dtype == np.uint8 and array.max() > 1 else _bytes(array))


def _bytes(array: NDArray[Any]) -> Pixels:
    values = np.nan_to_num(array.astype(np.float32)).clip(0, 2**31)
    top = next(top for top in (1, 255, 4095, 65535, 2**31) if values.max() <= top)
    return np.asarray(np.rint(values * (255 / top)), np.uint8)


def _shrink(picture: Image.Image) -> int:
    if picture.width * picture.height > MAX_PICTURE_PIXELS:
        raise DataError(_TOO_LARGE)
    return math.ceil(math.sqrt(picture.width * picture.height / WORK_PIXELS))


def _upright(picture: Image.Image, side: int) -> tuple[Pixels, float]:
    shrink = _shrink(picture)
    grey = _grey(picture)
    grey = grey.reduce(shrink) if shrink > 1 else grey
    with suppress(*_DAMAGE, struct.error):  # the pixels are good even if the tags are not
        if (orientation := picture.getexif().get(ExifTags.Base.Orientation)) in TURNS:
            grey = grey.transpose(Image.Transpose(TURNS[orientation]))
    return np.asarray(grey), side / max(grey.size)


def _grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Pillow would clip these, not scale them
        return Image.fromarray(_bytes(np.asarray(picture)))
    if picture.mode == "LAB":
        return picture.getchannel("L")
    if not picture.has_transparency_data:
        return picture.convert("L")

    rgba = picture.convert("RGBA")
    grey, alpha = rgba.convert("L"), rgba.getchannel("A")
    faintest, strongest = alpha.getextrema()
    if faintest == 255:
        return grey
    opaque = np.asarray(alpha) > np.asarray(strongest) // 2
    if not opaque.any():
        return alpha
    shades = np.asarray(grey)[opaque]
    typical = int(np.median(shades))
    if ink_box(opaque).mean() > SHEET_COVER and np.ptp(shades) > SHEET_CONTRAST:
        behind = typical  # a sheet with something drawn on it: extend the sheet
    else:
        behind = 255 if typical < 128 else 0  # a cut-out: show it against the opposite shade
    return Image.composite(grey, Image.new("L", grey.size, behind), alpha)
