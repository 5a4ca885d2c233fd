"""Mending large digits that a fine pen has left in pieces. Lengths are in pen widths."""

from dataclasses import replace

import cv2
import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.page.marks.marks import Marks, find_marks
from eigendigit.page.paper.sheet import Sheet
from eigendigit.page.ruling.removal import Writing

PIECES = 4, 400  # marks: with more, the writing is too small to be so fine
BREAK = 3.5  # between the pieces of one stroke
ARC = 1.3  # a piece's length over its width plus height, at most; most digits have more
FURTHER = 0.25  # of a piece's height: how far the next one reaches above or below it
BROKEN_SHARE = 0.5  # of the ink, that is in pieces which another one carries on

# What the pieces must come to.
GROWTH = 1.25, 5  # times as tall as they are; any more, and whole lines have run together
FINE_HEIGHT = 20  # since only a fine line can be made so much broader
FINE_COVER = 0.11  # share of their boxes that was ink, at most


def mended(writing: Writing) -> Sheet | None:
    """The writing's source with broader strokes, if that makes digits out of pieces."""
    marks, sheet = writing.marks, writing.source
    if not (writing.digit and PIECES[0] <= len(marks) <= PIECES[1]):
        return None
    if not _is_broken(marks, writing.pen):
        return None
    broad = _spread(
        marks.sheet.dark * np.isin(marks.labels, marks.label.astype(int)),
        _disc(BREAK * writing.pen),
    )
    joined = find_marks(replace(marks.sheet, dark=broad))
    least = max(GROWTH[0] * writing.digit, FINE_HEIGHT * writing.pen)
    tall = least < joined.usual_height() < GROWTH[1] * writing.digit
    if not tall or marks.area.sum() > FINE_COVER * (joined.width @ joined.height):
        return None
    picture = ~_spread(~sheet.picture, _disc(BREAK / 2 * writing.pen * sheet.scale))
    return replace(sheet, dark=np.maximum(sheet.dark, broad), picture=picture)


def _is_broken(marks: Marks, pen: float) -> bool:
    """Whether most of the ink is in arcs that another mark carries on, upwards or downwards."""
    arcs = marks[marks.area < ARC * marks.pen * (marks.width + marks.height)]
    enough = BROKEN_SHARE * marks.area.sum()
    if arcs.area.sum() < enough:
        return False
    left, top, right, bottom = arcs.boxes.T[..., None]
    near = np.maximum(marks.left - right, left - marks.right) < pen
    near &= np.maximum(marks.top - bottom, top - marks.bottom) < BREAK * pen
    further = np.maximum(top - marks.top, marks.bottom - bottom) > FURTHER * (bottom - top)
    return bool(arcs.area[(near & further).any(axis=1)].sum() > enough)


def _disc(size: float) -> Bytes:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(size) | 1,) * 2), np.uint8)


def _spread(image: Bytes, brush: Bytes) -> Bytes:
    return np.asarray(cv2.dilate(image, brush), np.uint8)
