"""What a cell holds. Lengths are in the table's digit heights, unless said."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.candidates import candidates
from eigendigit.page.layouts.doubts import doubt_about, fit_in, is_clear_writing
from eigendigit.page.layouts.place import frame_around
from eigendigit.page.marks.lines import Line
from eigendigit.page.marks.marks import GHOST_SHADE, GHOST_SHARE, Marks
from eigendigit.page.marks.trimming import one_line
from eigendigit.page.ruling.removal import Writing

# Offsets are from the cell's centre, as shares of its width or height.
WIDEST = 3  # in a larger cell, they are measured from as near its walls as in one of this size
CRUMB_OFFSET = 0.38  # a low mark further out is left over from a wall
CRUMB_HEIGHT = 0.3  # of the cell's
LEAST_HEIGHT = 0.3  # lower writing is no number like the others
DASH_LENGTH = 0.4  # a dash or a tick is not blank paper, though a speck is
DASH_PIXELS = 6
DASH_OFFSET = 0.36
# Nor is small writing.
SMALL_PIXELS = 4  # of height
SMALL_SHADE = 0.4  # of the table's writing
SMALL_STROKE = 0.6  # the length of all its strokes
SMALL_AREA = 2.5  # squared pen widths: less is a dot
# Nor is faint writing, if it stands clear of the paper's grain or is shaped like digits.
GHOST_HEIGHT, GHOST_WIDTH = 0.6, 2  # at least, and at most
GHOST_PEN = 0.4  # of the usual: a finer mark is a JPEG's echo of a wall
GHOST_OVER_GRAIN, GHOST_MARGIN = 3, 16  # times, and shades: added up

RIVAL_PROMINENCE = 0.3  # of the main number's, for other writing to be a second number
RIVAL_HEIGHT = 0.55  # of the main number's
TAIL = 2.4  # a stroke's length over its height: two digits, one on the other, have more
SLASH_WIDTH = 0.8  # of its height
SLASH_BREADTH = 0.27  # of its length: a broader mark is not one straight stroke

# A crossed-out mark beside its correction. A tangle is a stroke's length over width plus height.
CROSSED_GAP = 0.5
CROSSED_TANGLE = 1.9  # an 8 has about 1.7
CROSSED_GAIN = 1.15  # times the correction's


class Cell(NamedTuple):
    """A cell's box on the sheet, and the height and shade of its table's digits."""

    frame: list[float]
    digit: float
    shade: float


def contents(marks: Marks, cell: Cell, writing: Writing) -> tuple[Marks, float, Doubt | None]:
    """A cell's writing, the height of its digits (0 if it has none), and any doubt about it."""
    if not len(marks):
        return marks, 0, None
    inked = marks.shade > min(GHOST_SHARE * cell.shade, GHOST_SHADE)
    own, size, doubt = _writing(marks if inked.all() else marks[inked], cell, writing)
    if not len(own) and not inked.all():
        sized = marks.could_be_digit & (_offsets(marks, cell).max(axis=1) < DASH_OFFSET)
        sized &= (marks.width < GHOST_WIDTH * cell.digit) & (marks.pen > GHOST_PEN * writing.pen)
        sized &= marks.height > GHOST_HEIGHT * cell.digit
        clear = marks.shade > GHOST_OVER_GRAIN * marks.grain + GHOST_MARGIN
        if (sized & clear).any() or fit_in(marks[sized], writing):
            own, size, doubt = _writing(marks, cell, writing)
    slight = len(own) and max(own.shade.tolist()) < GHOST_SHARE * cell.shade
    return own, size, Doubt.SLIGHT if slight else doubt


def _offsets(marks: Marks, cell: Cell) -> Array:
    """How far each mark lies towards a wall, across and down: from 0 inside to a half on it."""
    low, high = np.reshape(cell.frame, (2, 2))
    room = np.minimum(marks.centre - low, high - marks.centre)
    return np.asarray(np.maximum(0.5 - room / np.clip(high - low, 1, WIDEST * cell.digit), 0))


def _writing(marks: Marks, cell: Cell, writing: Writing) -> tuple[Marks, float, Doubt | None]:
    (across, down), (top, bottom) = _offsets(marks, cell).T, cell.frame[1::2]
    off_centre = np.maximum(across, down)
    crumbs = (marks.height < CRUMB_HEIGHT * (bottom - top)) & (off_centre > CRUMB_OFFSET)
    found = [] if crumbs.all() else candidates(marks, tuple(cell.frame))
    found = [pair for pair in found if pair[1].size > LEAST_HEIGHT * cell.digit]
    small = (marks.height >= SMALL_PIXELS) & (marks.shade > SMALL_SHADE * cell.shade)
    if not found:
        small &= (marks.area > SMALL_AREA * marks.pen**2) & (down < CRUMB_OFFSET)
        strokes = (marks.area / marks.pen)[small].sum()
        if strokes > SMALL_STROKE * cell.digit and (small & (across < CRUMB_OFFSET)).any():
            return marks[small], marks.height[small].max(), Doubt.SLIGHT
        drawn = np.maximum(marks.width, marks.height) > max(DASH_LENGTH * cell.digit, DASH_PIXELS)
        return marks[drawn & (off_centre < DASH_OFFSET)], 0, None
    (prominence, line), *others = found
    if correction := _correction([line, *(other for _, other in others)]):
        return one_line(correction).marks, correction.size, Doubt.CORRECTED
    rivals = [
        other
        for weight, other in others
        if weight > RIVAL_PROMINENCE * prominence and other.size > RIVAL_HEIGHT * line.size
    ]
    own = one_line(line).marks
    more = rivals or line.has_hole() or _has_note(own, marks[small & ~crumbs], cell, writing)
    doubt = Doubt.MORE if more else doubt_about(_tailless(line), writing)
    if not doubt and len(line.marks) == 1 and _is_slash(line.marks):
        doubt = Doubt.SLASH
    return own, line.size, doubt


def _has_note(own: Marks, marks: Marks, cell: Cell, writing: Writing) -> bool:
    """Whether several clear digits or letters, however small, lie outside the number's crop."""
    left, top, right, bottom = frame_around(own.bounds(), cell.digit)
    x, y = marks.centre.T
    away = marks[(x < left) | (x > right) | (y < top) | (y > bottom)]
    return len(away) > 1 and is_clear_writing(away, writing, cell.shade)


def _tailless(line: Line) -> Line:
    """The line with no slender mark counted as tall: however long, it joins no two lines."""
    marks = line.marks
    lowest = marks.height == marks.height[line.tall].min()
    return replace(line, tall=line.tall & (lowest | (marks.area > TAIL * marks.pen * marks.height)))


def _correction(lines: list[Line]) -> Line | None:
    """The number that stands beside, above or below a crossed-out one, if the cell holds both."""
    main = lines[0]
    if (len(lines) == 1 and len(main.marks) == 1) or _tangle(main) < CROSSED_TANGLE:
        return None
    gaps = main.gaps()
    if len(gaps) and gaps.max() > CROSSED_GAP:
        cut = int(gaps.argmax()) + 1
        parts = [main[:cut], main[cut:]]
    else:
        parts = [line for line in lines[:2] if line.size > RIVAL_HEIGHT * main.size]
    if len(parts) < 2 or not all(part.tall.any() for part in parts):
        return None
    kept, crossed = sorted(parts, key=_tangle)
    return kept if _tangle(crossed) > CROSSED_GAIN * _tangle(kept) else None


def _tangle(line: Line) -> float:
    marks = line.marks
    return float((marks.area / marks.pen / (marks.width + marks.height)).max())


def _is_slash(mark: Marks) -> bool:
    """Whether a mark is one straight stroke that leans too far to pass for a 1 unchecked."""
    if mark.width[0] < SLASH_WIDTH * mark.height[0]:
        return False
    breadth, length = sorted(cv2.minAreaRect(mark.pixels(0).astype(np.int32))[1])
    return breadth < SLASH_BREADTH * length
