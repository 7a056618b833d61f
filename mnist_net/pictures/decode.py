"""A picture file to an upright grey image, whatever its colour mode."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np

from ..errors import DataError, needs_extra
from .preparation import ink_box

with needs_extra("pictures"):
    from PIL import Image, ImageOps, UnidentifiedImageError

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")  # none runs another program
MAX_PICTURE_PIXELS = 120_000_000
_TOO_LARGE = f"it is past the limit of {MAX_PICTURE_PIXELS // 10**6} megapixels. Shrink it."
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError, struct.error)


Source = Path | bytes  # a file, or the contents of one


def open_grey(source: Source, least_side: int | None = None) -> tuple[Image.Image, bool]:
    """The picture, and whether it was shrunk: a JPEG may decode at as little as `least_side`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's own size warning, and odd metadata
            with Image.open(
                io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS
            ) as picture:
                size = picture.size
                if size[0] * size[1] > MAX_PICTURE_PIXELS:
                    raise DataError(_TOO_LARGE)
                if least_side and max(size) >= 2 * least_side:
                    scale = least_side / max(size)
                    picture.draft("L", (int(size[0] * scale) or 1, int(size[1] * scale) or 1))
                shrunk = picture.size != size
                ImageOps.exif_transpose(picture, in_place=True)
                return _grey(picture), shrunk
    except DataError:
        raise
    except Image.DecompressionBombError:
        raise DataError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise DataError("this is not a picture that can be read. Save it as PNG or JPEG.") from None
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or "the picture is damaged or cut short"
        raise DataError(f"{reason}.") from None


def _grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Pillow would clip these, not scale them
        values = np.nan_to_num(np.asarray(picture, np.float32)).clip(0, 2**31)
        top = next(top for top in (1, 255, 4095, 65535, 2**31) if values.max() <= top)
        return Image.fromarray(np.rint(values * (255 / top)).astype(np.uint8))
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
    if ink_box(opaque).mean() > 0.75 and np.ptp(shades) > 40:
        behind = typical  # a sheet with something drawn on it: extend the sheet
    else:
        behind = 255 if typical < 128 else 0  # a cut-out: show it against the opposite shade
    return Image.composite(grey, Image.new("L", grey.size, behind), alpha)
