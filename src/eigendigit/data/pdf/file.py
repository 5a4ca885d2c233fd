"""An open PDF. PDFium is not thread-safe, so every call holds one lock."""

import math
import threading
from contextlib import closing
from functools import partial
from typing import Any, BinaryIO

import pypdfium2 as pdfium

from eigendigit.base.errors import InputError
from eigendigit.data.pdf.damage import check_image
from eigendigit.data.pdf.entries import Entries
from eigendigit.data.pdf.resolution import choose_scale
from eigendigit.data.pixels import Scan, check_memory, check_size

_PAGES_AN_OPENING = 16  # an open document keeps the compressed image of every page that it drew

_lock = threading.RLock()


class PdfFile:
    """Close it yourself: the garbage collector would do so without the lock."""

    pixels: int | None = None
    outlives_block = has_more_frames = False

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._entries = stream, Entries(stream)
        with _lock:
            self._open()
            self.count = len(self._document)

    def _open(self) -> None:
        try:
            self._document = pdfium.PdfDocument(self._stream)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise InputError("it is locked with a password") from error
            raise
        self._document.init_forms()  # else filled-in form fields are not drawn
        self._uses = 0

    def _page(self, index: int) -> Any:
        if self._uses == _PAGES_AN_OPENING:
            self._document.close()
            self._open()
        self._uses += 1
        return self._document[index]

    def scan(self, index: int, enough: int | None = None) -> Scan:
        with _lock, closing(self._page(index)) as page:
            objects = list(page.get_objects())
            self._check(objects, index)
            scale = choose_scale(page, objects, partial(self._entries.user_unit, index))
            width, height = (math.ceil(side * scale) for side in page.get_size())
            check_size(width, height)
            check_memory(width * height, channels=3)
            with closing(page.render(scale, rev_byteorder=True)) as bitmap:
                return Scan.whole(bitmap.to_numpy())  # the buffer is Python's, and outlives close()

    def _check(self, objects: list[Any], index: int) -> None:
        images = [item for item in objects if isinstance(item, pdfium.PdfImage)]
        if not images and self._entries.has_lost_object(index):
            raise InputError("an image in it is missing")
        for image in images:
            size = image.get_px_size()
            check_size(*size)
            check_image(image, partial(self._entries.image, index, size))

    def close(self) -> None:
        with _lock:
            self._document.close()
