"""Reading drawn pictures, so that the kernels are compiled or loaded before anyone waits."""

from collections.abc import Iterator

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.form_file import form_of
from eigendigit.reading.job import LAYOUTS
from eigendigit.reading.read import read
from eigendigit.recognition.reader import Reader

_PAPER, _INK = 235, 40
_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 200, 80, 50  # pixels
_DOT_STEP = 12  # pixels
_TILT_DEGREES = 4  # enough that the page is straightened
_ROWS = (("1729", "3.14", "-40"), ("0,5", "", "68"), ("x", "207", "11"))


def warm_up(reader: Reader | None = None) -> None:
    """Read each sample in each layout, with and without a rule, and one as a form."""
    for picture in _samples():
        for layout in LAYOUTS:
            for pattern in (None, "##"):
                list(read(picture, layout, reader, pattern))
    cell = [_MARGIN, _MARGIN, _MARGIN + _CELL_WIDTH, _MARGIN + _CELL_HEIGHT]
    description = {"picture": "table", "fields": {"first": {"box": cell, "kind": "integer"}}}
    list(read(_table(), model=reader, form=form_of(description, _table())))


def _samples() -> Iterator[Array]:
    """Numba compiles a kernel anew for each kind of array: strided, or read-only as files give."""
    table = _table()
    turn = cv2.getRotationMatrix2D((table.shape[1] / 2, table.shape[0] / 2), _TILT_DEGREES, 1)
    yield cv2.warpAffine(table, turn, table.shape[::-1], borderValue=_PAPER)
    cell = table[_MARGIN - 5 : _MARGIN + _CELL_HEIGHT + 5, _MARGIN - 5 : _MARGIN + _CELL_WIDTH + 5]
    for grey in (table, cell):
        for picture in (grey.copy(), np.dstack([grey] * 3)):
            yield picture
            picture.flags.writeable = False
            yield picture


def _table() -> Array:
    """A ruled table, whose lines cross some of its numbers."""
    width, height = _CELL_WIDTH * len(_ROWS[0]), _CELL_HEIGHT * len(_ROWS)
    page = np.full((height + 2 * _MARGIN, width + 2 * _MARGIN), _PAPER, np.uint8)
    for row, texts in enumerate(_ROWS):
        for column, text in enumerate(texts):
            x, y = _MARGIN + column * _CELL_WIDTH, _MARGIN + row * _CELL_HEIGHT
            cv2.rectangle(page, (x, y), (x + _CELL_WIDTH, y + _CELL_HEIGHT), _INK, 2)
            place = x + 20, y + 60 + 14 * column
            cv2.putText(page, text, place, cv2.FONT_HERSHEY_SIMPLEX, 1.6, _INK, 2, cv2.LINE_AA)
    page[-_MARGIN // 2 :, ::_DOT_STEP][:3] = _INK  # a dotted line
    return page
