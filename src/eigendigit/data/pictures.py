"""Decoding photos, scans and PDFs, a page at a time.

A *picture* is uint8, (height, width) or (height, width, 3) in RGB, the way up that it is displayed.
"""

import io
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from typing import BinaryIO, Protocol

import numpy as np
from PIL import Image, UnidentifiedImageError

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.errors import InputError, import_extra
from eigendigit.base.files import PathLike
from eigendigit.base.threads import thread_count
from eigendigit.data.jpeg import check_end
from eigendigit.data.pixels import (
    MAX_PIXELS,
    Scan,
    check_size,
    displayed_size,
    from_array,
    from_image,
)

Source = PathLike | bytes | Array | Image.Image

IMAGE_SUFFIXES = frozenset(
    ".png .jpg .jpeg .jpe .jfif .tif .tiff .webp .bmp .gif .pbm .pgm .ppm .heic .heif".split()  # noqa: SIM905
)
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_SUBFILE, _OLD_SUBFILE, _SUB_IMAGES = 254, 255, 330  # TIFF tags
_REDUCED_OR_MASK, _OLD_REDUCED = 0b101, 2  # their values for a frame that is no page

# The warning is raised too, if the caller has made warnings errors.
_OVER_PILLOWS_LIMIT = Image.DecompressionBombError, Image.DecompressionBombWarning
_limit_lock = threading.RLock()


class Document(Protocol):
    """An open source of `count` pages."""

    count: int
    pixels: int | None  # of its first page, or None if only decoding will tell
    outlives_block: bool  # whether it is all in memory, and still works after `open_document` ends
    has_more_frames: bool  # than pages, as an animation has

    def scan(self, index: int, enough: int | None = None) -> Scan:
        """Decode a page, smaller if that is quicker and leaves it `enough` pixels."""


def load_picture(source: Source, page: int = 1) -> Bytes:
    """One page of a file, or of its bytes, or the picture of an array or a Pillow image."""
    try:
        with open_document(source) as document, explained():
            return document.scan(page - 1).picture
    except InputError as error:
        name = source if isinstance(source, str | os.PathLike) else "the image"
        raise InputError(f"Cannot read {name}: {error}.") from error


@contextmanager
def open_document(source: Source) -> Iterator[Document]:
    """Open a source, without decoding any page yet."""
    with ExitStack() as stack:
        with explained():
            document = _open(source, stack)
        yield document


@contextmanager
def explained() -> Iterator[None]:
    """Turn a decoder's failure into an InputError that gives the cause as a clause: "it is…"."""
    try:
        yield
    except InputError:
        raise
    except UnidentifiedImageError as error:
        raise InputError("it is not a PNG, JPEG, TIFF, WebP, BMP, HEIC or PDF file") from error
    except _OVER_PILLOWS_LIMIT as error:
        raise InputError(f"it is over the limit of {MAX_PIXELS // 10**6} million pixels") from error
    except MemoryError as error:
        raise InputError("there is not enough memory to decode it") from error
    except Exception as error:  # on damaged files, decoders raise nearly every built-in error
        cause = getattr(error, "strerror", None)
        raise InputError(cause.lower() if cause else f"it is damaged ({error})") from error


def _open(source: Source, stack: ExitStack) -> Document:
    if isinstance(source, np.ndarray | Image.Image):
        return _InMemory(source)
    stream: BinaryIO
    if isinstance(source, bytes):
        stream = io.BytesIO(source)
    else:
        stream = stack.enter_context(open(source, "rb"))  # noqa: PTH123, SIM115
    head = stream.read(1024)
    stream.seek(0)
    if not head:
        raise InputError("it is empty")
    try:
        return _ImageFile(stream, head)
    except UnidentifiedImageError:
        if b"%PDF-" not in head:
            raise
    from eigendigit.data.pdf.file import PdfFile

    return stack.enter_context(closing(PdfFile(stream)))


class _InMemory:
    _pages: Array | list[Array | Image.Image]
    pixels: int | None
    outlives_block, has_more_frames = True, False

    def __init__(self, pixels: Array | Image.Image) -> None:
        if isinstance(pixels, Image.Image):
            self._pages, sides = [pixels], tuple(pixels.size)
        elif pixels.ndim == 4 or pixels.shape[2:] > (4,):  # a stack of pictures
            self._pages, sides = pixels, pixels.shape[1:3]
        else:
            self._pages, sides = [pixels], pixels.shape[:2]
        self.count, self.pixels = len(self._pages), math.prod(sides)

    def scan(self, index: int, enough: int | None = None) -> Scan:
        pixels = self._pages[index]
        if isinstance(pixels, np.ndarray):
            return Scan.whole(from_array(pixels))
        check_size(*pixels.size)
        return Scan.whole(from_image(pixels))


class _ImageFile:
    def __init__(self, stream: BinaryIO, head: bytes) -> None:
        self._stream = stream
        self._limit: Callable[[], AbstractContextManager[None]] = nullcontext
        try:
            self._read_headers(stream, head, strict=True)
        except _OVER_PILLOWS_LIMIT:
            self._limit = _own_pixel_limit
            with self._limit():
                self._read_headers(stream, head, strict=False)
        self.count = len(self._frames) or 1
        # After the search for a TIFF's pages, the open frame may be a thumbnail.
        is_first = not self._frames or self._frames[0] == self._image.tell()
        self.pixels = math.prod(self._image.size) if is_first else None
        self.outlives_block = isinstance(stream, io.BytesIO)

    def _read_headers(self, stream: BinaryIO, head: bytes, strict: bool) -> None:
        self._image: Image.Image
        self._frames: list[int | Exception] = []  # for each page, if it may have several
        self.has_more_frames = False
        if head[4:8] == b"ftyp" and head[8:12] in _HEIC_BRANDS:
            self._image = _open_heic(stream)
            primary, count = self._image.tell(), getattr(self._image, "n_frames", 1)
            self._frames += sorted(range(count), key=lambda frame: frame != primary)
            return
        self._image = Image.open(stream, formats=_FORMATS)
        if self._image.format == "TIFF":
            self._frames = _tiff_pages(self._image, strict)
        else:
            self.has_more_frames = _has_more_frames(self._image)

    def scan(self, index: int, enough: int | None = None) -> Scan:
        image = self._image
        if self._frames:
            if isinstance(frame := self._frames[index], Exception):
                raise frame
            with self._limit():  # the TIFF plugin checks each frame's size here
                image.seek(frame)
        width, height = image.size
        check_size(width, height)
        if image.format not in ("JPEG", "MPO", "HEIF"):
            return Scan.whole(from_image(image))
        shrink = math.isqrt(width * height // enough) if enough else 1
        size = displayed_size(image) if shrink > 1 else None
        is_reduced = size and image.draft(None, (width // shrink or 1, height // shrink or 1))
        picture = from_image(image)
        if image.format != "HEIF":
            check_end(image, self._stream)
        return Scan(picture, size) if size and is_reduced else Scan.whole(picture)


def _has_more_frames(image: Image.Image) -> bool:
    """Whether it holds other pictures. A phone's previews and depth maps are smaller."""
    is_animated = getattr(image, "is_animated", False)
    if not is_animated or image.format != "MPO":
        return is_animated
    size = image.size
    try:
        image.seek(1)
        return image.size == size
    except (OSError, SyntaxError, ValueError):  # an editor has cut the others off
        return False
    finally:
        image.seek(0)


def _open_heic(stream: BinaryIO) -> Image.Image:
    heif = import_extra("pillow_heif", "heic", "HEIC")
    with _limit_lock:  # a file takes the setting as it is opened
        before, heif.options.DECODE_THREADS = heif.options.DECODE_THREADS, thread_count()
        try:
            image: Image.Image = heif.HeifImageFile(stream)
        finally:
            heif.options.DECODE_THREADS = before
    return image


def _tiff_pages(image: Image.Image, strict: bool) -> list[int | Exception]:
    """For each page its frame, or what is wrong with it. Thumbnails are left out.

    If `strict`, a frame over Pillow's limit raises.
    """
    first = image.getexif()
    pages: list[int | Exception] = [0] if _is_page(first) else []
    # Raw camera files keep their picture below the thumbnail, where Pillow does not look.
    otherwise = InputError("only its thumbnail can be decoded") if _SUB_IMAGES in first else 0
    failures = 0
    for frame in itertools.count(1):
        try:
            image.seek(frame)
            failures = 0
            if _is_page(image.getexif()):
                pages.append(frame)
        except EOFError:
            break
        except Exception as error:
            if strict and isinstance(error, _OVER_PILLOWS_LIMIT):
                raise
            pages.append(error)
            failures += 1
            if failures == 20:  # the chain of frames itself is broken, and that is one error
                return pages[:-19]
    return pages or [otherwise]


def _is_page(tags: Image.Exif) -> bool:
    return not tags.get(_SUBFILE, 0) & _REDUCED_OR_MASK and tags.get(_OLD_SUBFILE) != _OLD_REDUCED


@contextmanager
def _own_pixel_limit() -> Iterator[None]:
    """Raise Pillow's limit, which is below some cameras, while it reads a header that it refused.

    The limit is global, and no call takes one of its own.
    """
    with _limit_lock:
        before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = before
