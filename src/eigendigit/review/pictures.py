"""The picture that is kept of each page, and cuts of it."""

import threading
from functools import lru_cache

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.data.pictures import load_picture, open_document
from eigendigit.data.pixels import Scan
from eigendigit.export.overlay import fit, to_jpeg
from eigendigit.fields.field import Box, Field, scale_box
from eigendigit.review.database import MissingError
from eigendigit.review.records import is_cell
from eigendigit.review.store import Store, StoredPage

_KEPT_SIDE, _THUMBNAIL_SIDE, _CROP_SIDE = 3600, 420, 480  # pixels, on the longer side
_DECODED = 6  # pages that are held as pixels: about as many as a screen of crops comes from
_AROUND_CELL, _AROUND_INK = 0.1, 0.2  # margins, as shares of a box's height


def keepsake(scan: Scan, fields: list[Field]) -> dict[str, bytes]:
    """A job's `render`."""
    return {"page": to_jpeg(fit(scan.picture, 1, _KEPT_SIDE))}


def crops_of(scan: Scan, fields: list[Field]) -> dict[str, bytes]:
    """A job's `render`: each named field of a page, not yet turned upright."""
    cuts = {f.name: _cut(scan, f.box, _AROUND_CELL) for f in fields if f.name and f.box}
    return {name: to_jpeg(fit(cut.copy(), 1, _CROP_SIDE)) for name, cut in cuts.items()}


class Pictures:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._decoding = threading.Lock()  # so that a page's crops decode it only once
        self._decoded = lru_cache(_DECODED)(lambda page: load_picture(store.image(page.id)))

    def thumbnail(self, page_id: int) -> bytes:
        """The whole page, small and upright."""
        with open_document(self._store.image(page_id)) as document:
            small = fit(document.scan(0, _THUMBNAIL_SIDE**2).picture, 1, _THUMBNAIL_SIDE)
        return to_jpeg(np.rot90(small, self._store.page(page_id).turns).copy())

    def crop(self, field_id: int) -> bytes:
        page, record = self._store.record(field_id)
        if record.field.box is None:
            raise MissingError("This field has no picture.")
        margin = _AROUND_CELL if is_cell(record.field) else _AROUND_INK
        return to_jpeg(fit(self.cut(page, record.field.box, margin), 1, _CROP_SIDE))

    def example(self, field_id: int) -> Array:
        """A field as the reader is taught it. Only a box that hugs the ink needs room."""
        page, record = self._store.record(field_id)
        is_tight = not (record.added or is_cell(record.field))
        return self.cut(page, record.field.box or (0, 0, 0, 0), _AROUND_INK if is_tight else 0)

    def cut(self, page: StoredPage, box: Box, margin: float = 0) -> Array:
        """A box of the page, upright, with a margin that is a share of its height."""
        with self._decoding:
            picture = self._decoded(page)
        part = _cut(Scan(picture, (page.width, page.height)), box, margin, page.turns)
        return np.rot90(part, page.turns).copy()


def _cut(scan: Scan, box: Box, margin: float, turns: int = 0) -> Array:
    height, width = scan.picture.shape[:2]
    left, top, right, bottom = scale_box(box, scan.size, (width, height))
    more = round(margin * (right - left if turns % 2 else bottom - top))
    left, top = (min(max(a - more, 0), end - 1) for a, end in ((left, width), (top, height)))
    return scan.picture[top : max(bottom + more, top + 1), left : max(right + more, left + 1)]
