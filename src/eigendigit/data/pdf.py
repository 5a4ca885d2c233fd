"""The pages of a PDF as pictures. PDFium is not thread-safe, so every call holds one lock."""

import math
import threading
from contextlib import closing
from typing import Any, BinaryIO

import pypdfium2 as pdfium

from eigendigit.base.errors import InputError
from eigendigit.data.pixels import Scan, check_size

DOTS_PER_INCH = 200
_PAGES_AN_OPENING = 16  # an open document keeps the compressed image of every page that it drew

_lock = threading.RLock()


class PdfFile:
    """An open PDF. Close it yourself: the garbage collector would do so without the lock."""

    pixels: int | None = None
    outlives_block = False

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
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
            scale = _scale(page)
            check_size(*(math.ceil(side * scale) for side in page.get_size()))
            with closing(page.render(scale, rev_byteorder=True)) as bitmap:
                return Scan.whole(bitmap.to_numpy())  # the buffer is Python's, and outlives close()

    def close(self) -> None:
        with _lock:
            self._document.close()


def _scale(page: Any) -> float:
    """Pixels for each point: a scan's own, and at least 200 dpi where the page holds more."""
    objects = list(page.get_objects())
    sizes = [item.get_px_size() for item in objects if isinstance(item, pdfium.PdfImage)]
    if not sizes:
        return DOTS_PER_INCH / 72
    largest = max(sizes, key=math.prod)
    check_size(*largest)
    ratios = [a / b for a, b in zip(sorted(largest), sorted(page.get_size()), strict=True)]
    own: float = min(ratios) * (1 - 1e-9)  # render() rounds sizes up
    is_scan = len(objects) == 1 and max(ratios) < 1.02 * own
    if is_scan and not pdfium.raw.FPDFPage_GetAnnotCount(page):
        left, bottom, right, top = objects[0].get_bounds()
        if (right - left) * (top - bottom) > 0.95 * math.prod(page.get_size()):
            return own
    return max(own, DOTS_PER_INCH / 72)
