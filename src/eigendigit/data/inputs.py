"""From what a user names (files, folders, pixels, bytes) to a flat run of pages to decode."""

import io
import math
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from eigendigit.base.errors import InputError
from eigendigit.base.text import printable
from eigendigit.data.pictures import (
    IMAGE_SUFFIXES,
    Document,
    Source,
    explained,
    open_document,
)
from eigendigit.data.pixels import Scan, check_size, from_image, resized

OVERLAY_ENDING = ".overlay.jpg"
_SMALL_FILE = 2**18  # bytes; opening a larger one again costs nothing beside decoding it
_THINNEST = 1000  # times as long as wide: a line of writing 40 pixels tall fills no scanner
_LONGEST_WARPED = 30_000  # pixels: OpenCV 4 warps up to 32,766, and levelling a page lengthens it


class Input(NamedTuple):
    name: str
    source: Source | InputError  # an error stands for one that is already known to be bad


class Pending(NamedTuple):
    """A page, not yet read.

    `decode` takes the number of pixels that would be enough, or None for all. It may be called on
    any thread or in another process, and may raise InputError. `pixels` is the page's width times
    its height, or None if only decoding will tell.
    """

    file: str
    number: int
    count_in_file: int
    decode: Callable[[int | None], Scan]
    pixels: int | None = 0


def find_inputs(sources: Any) -> Iterable[Input]:
    """Name each source, and replace each folder by its files."""
    if _is_source(sources):
        return _inputs_of(sources, 1)
    if not isinstance(sources, Iterable):
        raise _not_a_source(sources)
    may_change = not isinstance(sources, list | tuple)
    return (
        item for place, one in enumerate(sources, 1) for item in _inputs_of(one, place, may_change)
    )


def _inputs_of(source: Any, place: int, may_change: bool = False) -> list[Input]:
    """Pixels are taken now: by the time they are read, a frame or a buffer may hold the next."""
    if not _is_source(source):
        raise _not_a_source(source)
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        is_folder = os.path.isdir(name)  # noqa: PTH112 (Path.is_dir raises in a locked folder)
        return _folder(name) if is_folder else [Input(printable(name), name)]
    content: Source | InputError
    try:
        with explained():
            if isinstance(source, Image.Image):
                check_size(*source.size)
                content = from_image(source)
            elif isinstance(source, np.ndarray):
                content = source.copy() if may_change else source
            elif isinstance(source, io.BytesIO):
                content = source.getvalue()
            else:
                content = bytes(source.read() if hasattr(source, "read") else source)
    except InputError as error:
        content = error
    return [Input(f"<image {place}>", content)]


def natural_order(name: str) -> list[str | int]:
    """A key that puts scan2 before scan10."""
    parts = re.split(r"([0-9]{1,30})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def pending_pages(item: Input, start: int = 0, stop: int | None = None) -> Iterator[Pending]:
    """The pages of one input.

    A lone page is decoded by whoever reads it. The pages of a longer file share one decoder, so
    they are decoded here, one at a time as they are asked for.
    """
    name, source = item
    try:
        if isinstance(source, InputError):
            raise source
        source = _held_if_small(source)
        with open_document(source) as document:
            if not document.count:
                raise InputError("it has no pages")
            note_further_frames(name, document)
            if document.count == 1:
                decode = _OnlyPage(source, document if document.outlives_block else None)
                yield Pending(name, 1, 1, decode, document.pixels)
                return
            for index in range(document.count)[start:stop]:
                outcome: Scan | InputError
                try:
                    outcome = _decode(document, index)
                except InputError as error:
                    outcome = error
                pixels = math.prod(outcome.size) if isinstance(outcome, Scan) else 0
                yield Pending(name, index + 1, document.count, partial(_unpack, outcome), pixels)
    except InputError as error:
        yield Pending(name, 1, 1, partial(_unpack, error))


def note_further_frames(name: str, document: Document) -> None:
    if document.has_more_frames:
        message = f"{name} has several frames, and only the first was read."
        warnings.warn(f"{message} Save them as a PDF or a TIFF.", stacklevel=2)


def _decode(document: Document, index: int, enough: int | None = None) -> Scan:
    with explained():
        picture, (width, height) = scan = document.scan(index, enough)
    if max(width, height) > _THINNEST * min(width, height):
        raise InputError(
            f"it has {width:,} × {height:,} pixels, and a page may be at most {_THINNEST:,} times "
            "as long as it is wide"
        )
    scale = _LONGEST_WARPED / max(picture.shape)
    if scale >= 1 or _warps_any_length():
        return scan
    size = round(scale * picture.shape[1]), round(scale * picture.shape[0])
    return Scan(resized(picture, size), scan.size)


def _warps_any_length() -> bool:
    import cv2

    return cv2.getVersionMajor() >= 5


def _held_if_small(source: Source) -> Source:
    """A small file's bytes, so that it can wait its turn open without holding a file handle."""
    if isinstance(source, str | os.PathLike):
        with explained(), open(source, "rb") as stream:  # noqa: PTH123
            if stream.seek(0, os.SEEK_END) <= _SMALL_FILE:
                stream.seek(0)
                return stream.read()
    return source


class _OnlyPage:
    """Decodes a file of one page. The first call uses up the document that is open, if any."""

    def __init__(self, source: Source, opened: Document | None = None) -> None:
        self._source, self._opened = source, opened

    def __call__(self, enough: int | None) -> Scan:
        document, self._opened = self._opened, None  # a decoder gives a page at one size only
        if document:
            return _decode(document, 0, enough)
        with open_document(self._source) as document:
            return _decode(document, 0, enough)

    def __reduce__(self) -> tuple[type, tuple[Source]]:
        return _OnlyPage, (self._source,)


def _unpack(outcome: Scan | InputError, enough: int | None) -> Scan:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _is_source(value: object) -> bool:
    kinds = str, os.PathLike, bytes, bytearray, memoryview, np.ndarray, Image.Image
    return isinstance(value, kinds) or hasattr(value, "read")


def _not_a_source(value: object) -> InputError:
    return InputError(
        f"Cannot read a value of type {type(value).__name__}. Give a file or folder, bytes, "
        "a NumPy array or a Pillow image, or a list of them."
    )


def _folder(folder: str) -> list[Input]:
    """The images and PDFs in and below a folder, without hidden files and earlier overlays."""
    found: list[Input] = []
    skipped: set[str] = set()
    linked: list[str] = []

    def locked(error: OSError) -> None:
        found.append(Input(printable(error.filename), InputError(str(error.strerror).lower())))

    for parent, folders, files in os.walk(folder, onerror=locked):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        linked += (
            printable(str(path)) for name in folders if (path := Path(parent, name)).is_symlink()
        )
        for name in files:
            if name.startswith(".") or name.endswith(OVERLAY_ENDING):
                continue
            path = Path(parent, name)
            if path.suffix.lower() in IMAGE_SUFFIXES or path.suffix.lower() == ".pdf":
                found.append(Input(printable(str(path)), path))
            else:
                skipped.add(printable(path.suffix.lower()) or "no ending")
    if skipped:
        kinds = ", ".join(sorted(skipped)[:10])
        message = f"Skipped the files in {printable(folder)} that are not images or PDFs ({kinds})."
        warnings.warn(message, stacklevel=2)
    for link in linked:  # it may lead anywhere, even back here
        warnings.warn(f"Skipped {link}, a link to a folder. Name it to have it read.", stacklevel=2)
    found.sort(key=lambda item: (natural_order(item.name), item.name))
    return found or [Input(printable(folder), InputError("it holds no images or PDFs"))]
