"""Ranking the writing in a crop or a cell, which is meant to hold one number.

Lengths are in digit heights, unless said.
"""

from dataclasses import replace

import numpy as np

from eigendigit.page.marks.lines import Line, find_lines
from eigendigit.page.marks.marks import Marks

# A stroke that passes under digits.
MOST_MARKS = 100  # a longer line is not examined, which bounds the work
DIGIT_HEIGHT = 0.4  # of a mark above it, at least
DIGIT_ASPECT = 3  # that mark's width over its height, at most
UNDERLINE_ASPECT = 1.15  # its own width over its height
UNDER_SEVERAL, UNDER_ONE = 0.8, 1.3  # its width over those digits' height; a 2's foot has less

# A loose piece of a lone, broken digit. Here lengths are in its height with that piece.
LOOSE_SHADE = 0.45  # of the darkest mark's
LOOSE_AREA = 2  # squared pen widths
PIECE_GAP = 0.08
PIECE_PENS = 1.2  # or this many pen widths
PIECE_WIDTH = 1.1  # of the piece and of the rest, at most
FLAT_ASPECT = 1.5  # width over height: a flatter piece below is an underline
MENDED_HEIGHT = 0.8  # the digit height that the mended line has at least

# Prominence is the digits' length of stroke times their shade.
LONGEST_STROKE = 3  # a mark's own heights, so that a scribble does not win
OUTER_WEIGHT = 0.3  # for a mark on the desk or the picture's edge
CENTRE_DOWN, CENTRE_ACROSS = 1.05, 1.1  # the weight in the middle, which falls by 1 to each edge
COUNT_POWER = 0.4  # it is divided by this power of the count, so that a long note does not win


def candidates(marks: Marks, frame: tuple[float, ...]) -> list[tuple[float, Line]]:
    """Each line of writing in a frame with its prominence, the most prominent first.

    1. Find the lines, and clear each of underlines.
    2. Rank them.
    3. If the first is one broken digit, give it its loose pieces.
    """
    lines = map(_without_underline, find_lines(marks))
    found = [(_prominence(line, frame), line) for line in lines if line.tall.any()]
    found.sort(key=lambda candidate: -candidate[0])
    if not found or len(found[0][1].marks) == len(marks):
        return found
    best = _with_loose_strokes(found[0][1], marks)
    taken = set(best.marks.label.tolist())
    return [
        (found[0][0], best),
        *(other for other in found[1:] if other[1].marks.label[0] not in taken),
    ]


def _with_loose_strokes(line: Line, marks: Marks) -> Line:
    """Add the pieces of a lone, broken digit that lie above or below the line."""
    same = marks.label[:, None] == line.marks.label
    own, tall = same.any(axis=1), same[:, line.tall].any(axis=1)
    shade, pen = line.marks.shade.max(), line.marks.pen.max()
    inked = (marks.shade > LOOSE_SHADE * shade) & (marks.area > LOOSE_AREA * pen**2)
    free = ~own & inked & ~marks.aside
    added, single = False, marks.left[tall].max() < marks.right[tall].min()
    while single and free.any():
        left, top, right, bottom = marks[own].bounds()
        wide = right - left
        across = np.maximum(marks.left - right, left - marks.right)
        above, below = top - marks.bottom, marks.top - bottom
        whole = np.maximum(marks.bottom, bottom) - np.minimum(marks.top, top)
        gap = np.maximum(np.maximum(above, below), across)
        close = gap < np.maximum(PIECE_GAP * whole, PIECE_PENS * pen)
        underline = (below > -pen) & (marks.width > FLAT_ASPECT * marks.height)
        piece = close & ~underline & (np.maximum(marks.width, wide) < PIECE_WIDTH * whole)

        if not (near := piece & free).any():
            break
        own, free, added = own | near, free & ~near, True
    if not added:
        return line
    order = np.flatnonzero(own)[np.argsort(marks.left[own], kind="stable")]
    size = max(line.size, MENDED_HEIGHT * np.ptp(marks.boxes[own, 1::2]))
    return Line(marks[order], tall[order], size)


def _without_underline(line: Line) -> Line:
    """Drop a broad stroke that passes under digits, and whatever is lower still."""
    marks = line.marks
    if len(marks) < 2 or len(marks) > MOST_MARKS:
        return line
    (x, y), width, height = marks.centre.T, marks.width, marks.height
    digit = marks.could_be_digit & (height > DIGIT_HEIGHT * line.size)
    digit &= width < DIGIT_ASPECT * height
    # [i, j]: whether mark i passes under digit j.
    under = (x > marks.left[:, None]) & (x < marks.right[:, None]) & (marks.bottom < y[:, None])
    under &= digit & (width > UNDERLINE_ASPECT * height)[:, None]
    several = (under & (width[:, None] > UNDER_SEVERAL * height)).sum(axis=1) > 1
    broad = several | (under & (width[:, None] > UNDER_ONE * height)).any(axis=1)
    if not broad.any():
        return line
    line = line[~broad & (y < y[broad].min())]
    return replace(line, size=line.marks.height[line.tall].max()) if line.tall.any() else line[:0]


def _prominence(line: Line, frame: tuple[float, ...]) -> float:
    """Large, dark, whole and central writing is prominent."""
    left, top, right, bottom = frame
    total, digits = 0.0, line.marks[line.tall]
    strokes = np.minimum(digits.area / digits.pen, LONGEST_STROKE * digits.height) * digits.shade
    strokes *= np.where(digits.cut | digits.aside, OUTER_WEIGHT, 1)
    for (x, y), weight in zip(digits.centre.tolist(), strokes.tolist(), strict=True):
        across = min(abs(2 * (x - left) / (right - left) - 1), 1)
        down = min(abs(2 * (y - top) / (bottom - top) - 1), 1)
        total += weight * (CENTRE_DOWN - down**2) ** 2 * (CENTRE_ACROSS - across**2)
    return float(total / len(digits) ** COUNT_POWER)
