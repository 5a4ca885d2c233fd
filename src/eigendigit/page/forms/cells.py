"""The boxes that are printed on a picture: cells of tables, frames, and rows of one-digit boxes."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.field import scale_box
from eigendigit.page.forms.chart import darkness, grey_of, inked, runs
from eigendigit.page.paper.sheet import Box, shrink, square

_SIDE = 1300  # pixels, of a square as large as the picture that is searched
_WALL = 17  # pixels there: the least length of a wall, and side of a cell
_LARGEST = 0.25  # of the picture: a larger frame is the sheet's
_SQUARENESS = 0.85  # of the least rectangle around a cell, that it fills
_DIGIT_BOX = 1.6  # heights: the greatest width of a box for one digit
_COMB_GAP, _COMB_LEEWAY = 0.6, 0.2  # heights: between such boxes, and between their tops or sizes


def printed_boxes(picture: Bytes) -> list[Box]:
    """Each cell with its frame, from the top down, and then each row of small cells as one box."""
    small = shrink(grey_of(picture), np.sqrt(picture.shape[0] * picture.shape[1]) / _SIDE)
    cells = [
        (max(x - 3, 0), max(y - 3, 0), min(x + w + 3, small.shape[1]), min(y + h + 3, len(small)))
        for x, y, w, h in map(cv2.boundingRect, cells_in(darkness(small), _WALL))
        if w * h < _LARGEST * small.size
    ]
    boxes = sorted(cells, key=lambda cell: (cell[1], cell[0])) + _combs(cells)
    return [scale_box(box, small.shape[::-1], picture.shape[1::-1]) for box in boxes]


def cells_in(dark: Bytes, least: int) -> list[Array]:
    """The outlines of the cells that straight lines form, with sides of at least `least`."""
    ink = inked(dark)
    return holes_in((runs(ink, least, 1) | runs(ink, 1, least)) & ink, least)


def holes_in(walls: Bytes, least: float) -> list[Array]:
    """The outlines of the rectangles that a mask encloses, with sides of at least `least`."""
    outlines, tree = cv2.findContours(
        cv2.morphologyEx(walls, cv2.MORPH_CLOSE, square(3)), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    holes = []
    for outline, links in zip(outlines, () if tree is None else tree[0], strict=True):
        if links[3] >= 0 and min(sides := cv2.minAreaRect(outline)[1]) >= least:
            hull = cv2.convexHull(outline)  # writing that touches a wall dents the outline
            if cv2.contourArea(hull) > _SQUARENESS * sides[0] * sides[1]:
                holes.append(hull)
    return holes


def _combs(cells: list[Box]) -> list[Box]:
    rows: list[list[Box]] = []
    for cell in sorted(cells):
        left, top, right, bottom = cell
        height = bottom - top
        if right - left > _DIGIT_BOX * height:
            continue
        for row in rows:
            last = row[-1]
            unlike = top - last[1], bottom - last[3], right - left - last[2] + last[0]
            near = abs(left - last[2]) < _COMB_GAP * height
            if near and max(map(abs, unlike)) < _COMB_LEEWAY * height:
                row.append(cell)
                break
        else:
            rows.append([cell])
    return [
        (row[0][0], min(cell[1] for cell in row), row[-1][2], max(cell[3] for cell in row))
        for row in rows
        if len(row) > 1
    ]
