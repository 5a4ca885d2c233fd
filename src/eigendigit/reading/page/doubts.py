"""What the page around a number says against trusting it."""

import numpy as np

from eigendigit.reading.page import place
from eigendigit.reading.page.lines import Line
from eigendigit.reading.page.ruling import Writing


def doubt_about(line: Line, writing: Writing) -> str:
    """The first reason to doubt that this is all of the number and nothing else, or ""."""
    marks, size = line.marks, line.size
    sheet = marks.sheet
    # A crop hugs its number. On a larger picture, ink at the edge has probably lost a part.
    if marks.cut[line.tall].any() and size * sheet.scale < 0.35 * min(sheet.picture_size):
        return place.CUT
    left, top, right, bottom = marks.bounds()
    if len(strikes := writing.strikes):
        y = strikes.at(np.full(len(strikes), (left + right) / 2))
        over = np.minimum(strikes.stop, right) - np.maximum(strikes.start, left) > 0.5 * (
            right - left
        )
        dark = strikes.shade > 0.55 * marks.shade.max()
        if (over & dark & (np.abs(y - (top + bottom) / 2) < 0.27 * (bottom - top))).any():
            return place.STRUCK
    if len(ones := writing.possible_ones):
        x, y = ones.T
        if ((x > left - size) & (x < right + size) & (y > top) & (y < bottom)).any():
            return place.WALL
    if len(faint := writing.faint):
        x, y = faint.centre.T
        near = (
            (x > left - 0.8 * size)
            & (x < right + 0.8 * size)
            & (np.abs(2 * y - top - bottom) < 0.6 * size)
        )
        near &= (faint.height > 0.7 * size) & (faint.shade > 0.18 * marks.shade.max())
        for column in x[near]:
            if not ((marks.left < column) & (marks.right > column)).any():
                return place.FAINT
    return ""
