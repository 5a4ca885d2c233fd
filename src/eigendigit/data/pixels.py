"""From pixels of any depth and colour model to a picture: uint8, grey or RGB, as displayed."""

import struct
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.errors import InputError
from eigendigit.base.memory import memory_shortage

MAX_PIXELS = 300_000_000  # the largest phone cameras give 200 million, and A3 at 1,200 dpi 278
# A pixel's longer side over its shorter: a fax has 2.1. Outside these, metadata is not believed.
_LEAST_OBLONG, MOST_OBLONG = 1.05, 4.2
_COPIES = 3  # of a picture's samples that are in memory while it is decoded
_STRIP_PIXELS = 130_000  # that fit the processor's second cache, with their copies

# ImageOps.exif_transpose also rewrites the metadata, and so fails on any odd tag in it.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Scan(NamedTuple):
    """A picture of a page, which may be smaller than the page's own width and height."""

    picture: Bytes
    size: tuple[int, int]

    @classmethod
    def whole(cls, picture: Bytes) -> "Scan":
        return cls(picture, (picture.shape[1], picture.shape[0]))


def check_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"it has {width:,.0f} × {height:,.0f} pixels, and the limit is "
            f"{MAX_PIXELS // 10**6} million"
        )
    if min(width, height) < 1:
        raise InputError("it has no pixels")


def check_memory(pixels: int, channels: int) -> None:
    """A container would kill the process, and lose the pages that are read."""
    if shortage := memory_shortage(_COPIES * channels * pixels):
        raise InputError(f"it {shortage}")


def orientation(image: Image.Image) -> int:
    """The EXIF orientation. Where the metadata is damaged, viewers show the pixels as stored."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, TypeError, ValueError, struct.error):
        return 1


def displayed_size(image: Image.Image) -> tuple[int, int]:
    """Its width and height once it is turned, and its pixels are made square."""
    is_sideways, is_tiff = orientation(image) in (5, 6, 7, 8), image.format == "TIFF"
    width, height = image.size[::-1] if is_sideways and not is_tiff else image.size  # Pillow's way
    tall = 1 / _pixel_height(image) if is_sideways else _pixel_height(image)
    return (width, round(height * tall)) if tall >= 1 else (round(width / tall), height)


def _pixel_height(image: Image.Image) -> float:
    """In pixel widths, by its file. An image made from another may have been stretched already."""
    tags, info = getattr(image, "tag_v2", None), image.info if image.format else {}
    stored = tags and (tags.get(ExifTags.Base.XResolution), tags.get(ExifTags.Base.YResolution))
    across, down = stored or info.get("dpi") or info.get("aspect") or (1, 1)
    try:
        ratio = float(across) / float(down)
    except (TypeError, ValueError, ZeroDivisionError):
        return 1
    return ratio if ratio > 0 and _LEAST_OBLONG <= max(ratio, 1 / ratio) <= MOST_OBLONG else 1


def resized(picture: Bytes, size: tuple[int, int]) -> Bytes:
    if picture.shape[1::-1] == size:
        return picture
    return np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BICUBIC))


def from_image(image: Image.Image) -> Bytes:
    """The picture of a Pillow image."""
    check_memory(image.width * image.height, len(image.getbands()))
    if _pixel_height(image) == 1:
        return _turned_picture(image)
    size = displayed_size(image)
    check_size(*size)
    return resized(_turned_picture(image), size)


def _turned_picture(image: Image.Image) -> Bytes:
    image.load()  # which turns a TIFF, and drops its tag
    if (turn := _TURNS.get(orientation(image))) is not None:
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        return from_array(np.asarray(image))
    if image.has_transparency_data:
        return from_array(np.asarray(image.convert("RGBA")))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return _pixels(image if image.mode == mode else image.convert(mode))


def _pixels(image: Image.Image) -> Bytes:
    """`np.asarray` copies an image twice on the way, which is quick only within the cache."""
    width, height = image.size
    rows = max(_STRIP_PIXELS // width, 1)
    if height <= rows:
        return np.asarray(image)
    pixels = np.empty((height, width) if image.mode == "L" else (height, width, 3), np.uint8)
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        pixels[top : top + rows] = np.asarray(strip)
    return pixels


def from_array(array: Array) -> Bytes:
    """The picture of an (h, w) or (h, w, channels) array: grey, grey and alpha, RGB or RGBA."""
    if array.dtype.kind not in "buif":
        raise InputError(f"it holds {array.dtype} values, not numbers")
    if array.ndim != 2 and (array.ndim != 3 or not 1 <= array.shape[2] <= 4):
        raise InputError(
            f"its shape is {array.shape}, not (height, width) or (height, width, 1 to 4 channels)"
        )
    check_size(array.shape[1], array.shape[0])
    channels = array.shape[2] if array.ndim == 3 else 1
    if channels in (2, 4):
        array = _flatten(_to_bytes(array[..., :-1]), _to_bytes(array[..., -1]))
    array = _to_bytes(array)
    return np.ascontiguousarray(array.reshape(array.shape[:2]) if channels < 3 else array)


def _to_bytes(array: Array) -> Bytes:
    """Scale by the depth that the values use (0 to 1, or 8, 12 or 16 bits), not by their spread.

    Stretching the spread would turn the grain of empty paper into ink.
    """
    if array.dtype == np.uint8 and (array.flat[0] > 1 or array.max() > 1):
        return array
    low, high = min(float(array.min()), 0.0), float(array.max())
    if not np.isfinite(high - low):
        raise InputError("it holds NaN or infinity")
    span = high - low
    full = max(span, 1.0) if span < 32 else max(span, 2.0 ** np.ceil(np.log2(span)) - 1)
    scaled: Array = np.subtract(array, low, dtype=np.result_type(array.dtype, np.float32))
    scaled /= full / 255
    return np.rint(scaled, out=scaled).astype(np.uint8)


def _flatten(colour: Bytes, alpha: Bytes) -> Bytes:
    """Put a backing behind transparent parts: the paper's colour, or one that shows the ink."""
    if alpha.min() == alpha.max():
        return colour
    shown = alpha > alpha.max() // 2
    seen = colour[shown]
    usual = np.median(seen[:: 1 + len(seen) // 100_000], axis=0)
    is_paper = shown.mean() > 0.5 and int(seen[:, -1].max()) - int(seen[:, -1].min()) > 32
    backing = usual if is_paper else np.full_like(usual, 0 if usual.mean() > 160 else 255)
    front = Image.fromarray(colour[..., 0] if len(usual) == 1 else colour)
    sheet = Image.new(front.mode, front.size, tuple(int(value) for value in backing))
    sheet.paste(front, mask=Image.fromarray(alpha))
    return np.asarray(sheet).reshape(colour.shape)
