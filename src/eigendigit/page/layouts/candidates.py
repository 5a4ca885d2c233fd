"""Ranking the writing in a crop or a cell, which is meant to hold one number.

Lengths are in digit heights, unless said.
"""

from dataclasses import replace

import numpy as np

from eigendigit.page.marks.lines import Line, find_lines
from eigendigit.page.marks.marks import Marks

WIDEST_GAP = 4  # a wider one parts two candidates

# A stroke that passes under digits.
MOST_MARKS = 100  # a longer line is not examined, which bounds the work
DIGIT_HEIGHT = 0.4  # of a mark above it, at least
DIGIT_ASPECT = 3  # that mark's width over its height, at most
UNDERLINE_ASPECT = 1.15  # its own width over its height
UNDER_SEVERAL, UNDER_ONE = 0.8, 1.3  # its width over those digits' height; a 2's foot has less

# Smudges, and scraps of the next field that reach in over the picture's edge.
SMUDGE_SHADE = 0.5  # of the darkest digit's
SMUDGE_GAP = 0.9  # from the whole digits
SCRAP_WIDTH = 0.4
SCRAP_HEIGHTS, SCRAP_GAPS = (0.2, 0.7), (0.25, 1.2)  # a taller one must lie further off

# Loose strokes of the number. Here lengths are in the height of all its ink.
LOOSE_SHADE = 0.45  # of the darkest mark's
LOOSE_AREA = 2  # squared pen widths
# The top of a 5.
BAR_WIDTH, BAR_HEIGHT = 2, 0.6  # at most
BAR_ABOVE, BAR_ACROSS = 0.45, 0.4  # from the rest, at most
# A piece of a lone, broken digit. Here lengths are in its height with that piece.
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
    """Each stretch of writing in a frame with its prominence, the most prominent first.

    1. Find the lines, and clear each of underlines, smudges and scraps.
    2. Part them at very wide gaps, and rank the parts.
    3. Give the first the loose strokes around it.
    """
    found = []
    for line in find_lines(marks):
        line = _without_neighbours(_without_underline(line))
        wide = np.flatnonzero(line.gaps() > WIDEST_GAP).tolist() if len(line.marks) > 1 else []
        breaks = [gap + 1 for gap in wide]
        for start, stop in zip([0, *breaks], [*breaks, None], strict=True):
            if (part := line[start:stop]).tall.any():
                found.append((_prominence(part, frame), part))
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
    """Add the pieces of a broken digit that lie above or below the line, such as a 5's top."""
    same = marks.label[:, None] == line.marks.label
    own, tall = same.any(axis=1), same[:, line.tall].any(axis=1)
    shade, pen = line.marks.shade.max(), line.marks.pen.max()
    inked = (marks.shade > LOOSE_SHADE * shade) & (marks.area > LOOSE_AREA * pen**2)
    free = ~own & inked & ~marks.aside
    added, single = False, marks.left[tall].max() < marks.right[tall].min()
    while free.any():
        left, top, right, bottom = marks[own].bounds()
        size, wide = bottom - top, right - left
        across = np.maximum(marks.left - right, left - marks.right)
        above, below = top - marks.bottom, marks.top - bottom

        bar = (marks.width > marks.height) & (marks.top < top)
        bar &= (marks.width < BAR_WIDTH * size) & (marks.height < BAR_HEIGHT * size)
        bar &= (above < BAR_ABOVE * size) & (across < BAR_ACROSS * size)

        whole = np.maximum(marks.bottom, bottom) - np.minimum(marks.top, top)
        gap = np.maximum(np.maximum(above, below), across)
        close = gap < np.maximum(PIECE_GAP * whole, PIECE_PENS * pen)
        underline = (below > -pen) & (marks.width > FLAT_ASPECT * marks.height)
        piece = single & close & ~underline & (np.maximum(marks.width, wide) < PIECE_WIDTH * whole)

        if not (near := (bar | piece) & free).any():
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


def _without_neighbours(line: Line) -> Line:
    """Drop faint smudges apart from the rest, and scraps that reach in over the picture's edge."""
    marks = line.marks
    if len(marks) < 2:
        return line
    faint = marks.shade < SMUDGE_SHADE * marks.shade[line.tall].max()
    whole = line.tall & ~(marks.cut | faint | marks.aside)
    if whole.all() or not whole.any():
        return line
    left, _, right, _ = marks[whole].bounds()
    gap = np.maximum(marks.left - right, left - marks.right) / line.size
    scrap = marks.cut & (marks.width < SCRAP_WIDTH * line.size)
    scrap &= gap > np.interp(marks.height / line.size, SCRAP_HEIGHTS, SCRAP_GAPS)
    smudge = (faint | marks.aside) & (gap > SMUDGE_GAP)
    return line[~(scrap | smudge)]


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
