"""Sharing a table's marks out among its cells. Lengths are in digit heights, unless said."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.neighbours import chained, neighbours, spans
from eigendigit.page.ruling.walls import Grid

# A mark that lies across a wall.
POKE = 0.45  # how far it may reach into another cell unexamined
SIZE_IN_POKES = 2.6  # or its own size over this, if that is less
PART_STROKE = 0.9  # the length of stroke in a cell that makes a digit there
TAIL_STROKE = 1.5  # more is no tail of a digit in the next row
JOINED_LENGTH = 1.5  # a shorter mark is one digit
MAJORITY = 0.62  # share of it in one cell, for that to be clearly its own

# Writing that runs on where no wall is drawn.
MISSING_WALL = 0.2  # share of it that is drawn, at most
RUN_ON_GAP = 0.6  # between the writing on its two sides
ACROSS = 0.3  # of its height: a digit whose middle is so near a level wall is written across it
ACROSS_REACH = 0.8  # the rest of its number is so near
OVERHANG = 0.3  # share of the writing's width past a gutter: more may be two numbers

# A digit just past a wall, that is nearer to the number before it than to any in its own cell.
OVERFLOW_HEIGHT = 0.6  # at least
OVERFLOW_GAP = 0.35  # across the wall, at most
OVERFLOW_APART = 0.9  # to the next in its own cell, at least


def shared_out(marks: Marks, grid: Grid, digit: float) -> tuple[Marks, Array, Array]:
    """A table's marks, each one's cell counted row by row, and the cells that are in doubt.

    1. Cut the marks that join two cells, and give each mark to the cell that holds its centre.
    2. Where no wall is drawn, keep writing that runs on together.
    """
    marks = _split_at_walls(marks, grid, digit)
    return marks, *_cells_of(marks, grid, digit)


def _between_rows(marks: Marks, grid: Grid, digit: float) -> tuple[Array, Array]:
    """Each mark's nearest level wall; and whether it is written across that, in a merged cell."""
    missing = (grid.covers[0] < MISSING_WALL) & grid.level.ruled[:, None]
    missing[[0, -1]] = False
    if not missing.any():
        return np.zeros(len(marks), np.intp), np.zeros(len(marks), bool)
    x, y = grid.straight(marks.centre).T
    walls = np.searchsorted((grid.ys[:-1] + grid.ys[1:]) / 2, y)
    at, off = (walls, np.searchsorted(grid.xs[1:-1], x)), np.abs(y - grid.ys[walls])
    crossed = np.zeros_like(missing)
    np.logical_or.at(crossed, at, marks.could_be_digit & (off < ACROSS * marks.height))
    return walls, (missing & crossed)[at] & (off < ACROSS_REACH * digit)


def _split_at_walls(marks: Marks, grid: Grid, digit: float) -> Marks:
    """Cut up the marks that join the digits of two cells. One that pokes through stays whole."""
    inset = np.minimum(POKE * digit, np.column_stack([marks.width, marks.height]) / SIZE_IN_POKES)
    starts = np.array(grid.cell_of(marks.boxes[:, :2] + inset))
    straddling = (starts != grid.cell_of(marks.boxes[:, 2:] - inset)).any(axis=0)
    straddling &= ~_between_rows(marks, grid, digit)[1]
    parts, kept, halved = [], np.ones(len(marks), bool), np.zeros(len(marks), bool)
    middles = (grid.ys[:-1] + grid.ys[1:]) / 2
    for i in np.flatnonzero(straddling & marks.could_be_digit).tolist():
        points = marks.pixels(i)
        rows, columns = grid.cell_of(points + 0.5)
        cells, owner, counts = np.unique(
            rows + 1j * columns, return_inverse=True, return_counts=True
        )
        strokes = counts / marks.pen[i] / digit
        # A tail hangs into the next row, but ends above the middle of the writing there.
        levels = grid.straight(points[[0, -1]] + 0.5)[:, 1]
        row = np.clip(cells.real.astype(int), 0, len(middles) - 1)
        tail = (strokes < TAIL_STROKE) & ((levels[1] < middles[row]) | (levels[0] > middles[row]))
        large = np.flatnonzero((strokes > PART_STROKE) & ~(tail & (np.ptp(rows) > 0)))
        if len(large) > 1 and max(marks.width[i], marks.height[i]) > JOINED_LENGTH * digit:
            kept[i] = False
            parts += [(i, points[owner == cell]) for cell in large]
        tailed = marks.height[i] > JOINED_LENGTH * digit and len(large) == 1
        halved[i] = counts.max() < MAJORITY * counts.sum() and not tailed
    return marks.flagged_as_shared(halved).with_parts(kept, parts)


def _cells_of(marks: Marks, grid: Grid, digit: float) -> tuple[Array, Array]:
    """Each mark's cell, counted row by row; and the cells that may hold a part of their neighbour.

    Writing that runs on through a merged cell goes to its first row and column. Writing that
    overhangs a gutter goes to the column of its middle.
    """
    height, width = grid.shape
    rows, columns = np.clip(grid.cell_of(marks.centre), 0, [[height - 1], [width - 1]])
    walls, merged = _between_rows(marks, grid, digit)
    rows = np.where(merged, walls - 1, rows)
    unsure = np.zeros(height * width, bool)
    drawn = grid.covers[1][:-1].T >= MISSING_WALL  # each cell's left side
    drawn[:, 0] = True
    room = np.cumsum(drawn).reshape(height, width)[rows, columns]
    boxes = grid.straight_boxes(marks.boxes)
    tall = marks.could_be_digit & (marks.height > OVERFLOW_HEIGHT * digit)
    over = np.flatnonzero(tall)[_overflows(boxes[tall], rows[tall], room[tall], digit)]
    unsure[rows[over] * width + columns[over]] = True
    if drawn.all():
        return rows * width + columns, unsure
    after = neighbours(boxes, (boxes[:, 1] + boxes[:, 3]) / 2, room, digit, RUN_ON_GAP * digit)
    last = chained(after)
    left, _, right, _ = spans(boxes, last)[last].T
    first = columns.copy()
    np.minimum.at(first, last, columns)
    first, runs_on = first[last], first[last] < columns[last]
    wall = np.minimum(first + 1, width)
    before = (grid.xs[wall] - left) / (right - left)
    gutter = runs_on & ~grid.upright.ruled[wall]
    columns = np.where(runs_on, first + (gutter & (before < 0.5)), columns)
    halved = gutter & (before > OVERHANG) & (before < 1 - OVERHANG)
    unsure[(rows * width + columns)[halved]] = True
    return rows * width + columns, unsure


def _overflows(boxes: Array, rows: Array, rooms: Array, digit: float) -> Array:
    """The digits on both sides of a drawn wall that a number may have run over."""
    after = neighbours(boxes, (boxes[:, 1] + boxes[:, 3]) / 2, rows, digit, OVERFLOW_APART * digit)
    inner = (after >= 0) & (rooms[after] == rooms)
    has_before = np.bincount(after[inner], minlength=len(boxes)) > 0
    close = (after >= 0) & ~inner & (boxes[after, 0] - boxes[:, 2] < OVERFLOW_GAP * digit)
    over = np.flatnonzero(close & (has_before != inner[after]))
    return np.concatenate([over, after[over]])
