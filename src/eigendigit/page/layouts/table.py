"""Sharing a table's ink out among its cells. Lengths are in digit heights, unless said."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.candidates import candidates
from eigendigit.page.layouts.doubts import doubt_about
from eigendigit.page.layouts.place import GREY_HEIGHT, PAST_WALL, Place, frame_around
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.trimming import one_line
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import Bounds
from eigendigit.page.ruling.grids import Grid, find_grids
from eigendigit.page.ruling.removal import Writing

# What a cell holds. Offsets are from its centre, as shares of its width or height.
CRUMB_OFFSET = 0.38  # a low mark further out is left over from a wall
CRUMB_HEIGHT = 0.3  # of the cell's
LEAST_HEIGHT = 0.3  # lower writing is no number
DASH_LENGTH = 0.4  # a dash or a tick is not blank paper, though a speck is
DASH_PIXELS = 6
DASH_OFFSET = 0.36
SLIGHT_SHADE = 0.22  # of the table's writing: fainter ink may have been rubbed out
RIVAL_PROMINENCE = 0.3  # of the main number's, for other writing to be a second number
RIVAL_HEIGHT = 0.55  # of the main number's
SLASH_WIDTH = 0.8  # of its height
SLASH_BREADTH = 0.27  # of its length: a broader mark is not one straight stroke

WILDEST_SKEW = 0.6  # a cell's tilt or shear, as the change to a unit axis: more is a false wall

# A mark that lies across a wall.
POKE = 0.45  # how far it may reach into another cell unexamined
SIZE_IN_POKES = 2.6  # or its own size over this, if that is less
PART_STROKE = 0.9  # the length of stroke in a cell that makes a digit there
JOINED_LENGTH = 1.5  # a shorter mark is one digit
MAJORITY = 0.62  # share of it in one cell, for that to be clearly its own

# Merged cells.
MISSING_WALL = 0.2  # share of it that is drawn, at most
RUN_ON_GAP = 0.6  # between the writing on its two sides


def table_places(writing: Writing) -> list[Place]:
    """Every cell of every table, row by row.

    1. Assemble the erased ruling into grids.
    2. Cut the marks that join two cells, and give each mark to the cell that holds its centre.
    3. In each cell, take the most prominent line of writing, and cut it out square to the walls.
    """
    grids = enumerate(find_grids(writing), 1)
    return [cell for table, grid in grids for cell in _cells(writing, grid, table)]


def _cells(writing: Writing, grid: Grid, table: int) -> Iterator[Place]:
    height, width = grid.shape
    marks = _split_at_walls(writing.marks.without_ghosts(), grid)
    rows, columns = grid.cell_of(marks.centre)
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    cell_of = np.where(inside, rows * width + columns, -1)
    written = marks[inside]
    digit, shade = written.usual_height(), written.usual_shade()
    _join_merged_cells(marks, cell_of, grid, digit)
    order = np.argsort(cell_of, kind="stable")
    bounds = np.searchsorted(cell_of[order], np.arange(height * width + 1))
    for cell, (start, stop) in enumerate(pairwise(bounds)):
        row, column = divmod(cell, width)
        outline, members = grid.outline(row, column), order[start:stop]
        own, size, doubt = _contents(writing, marks[members], outline, digit)
        grey = _grey(own, size or digit, outline)
        if len(members) and marks.shade[members].max() < SLIGHT_SHADE * shade:
            doubt = Doubt.SLIGHT
        yield Place(table, row + 1, column + 1, marks.sheet.box(outline), grey, own.ink(), doubt)


def _contents(
    writing: Writing, marks: Marks, outline: Array, digit: float
) -> tuple[Marks, float, Doubt | None]:
    """A cell's writing, the height of its digits (0 if it has none), and any doubt about it."""
    if not len(marks):
        return marks, 0, None
    off_centre = (np.abs(marks.centre - outline.mean(axis=0)) / np.ptp(outline, axis=0)).max(axis=1)
    low = marks.height < CRUMB_HEIGHT * np.ptp(outline[:, 1])
    if (low & (off_centre > CRUMB_OFFSET)).all():
        return marks[:0], 0, None
    frame = (*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
    found = [pair for pair in candidates(marks, frame) if pair[1].size > LEAST_HEIGHT * digit]
    if not found:
        drawn = np.maximum(marks.width, marks.height) > max(DASH_LENGTH * digit, DASH_PIXELS)
        return marks[drawn & (off_centre < DASH_OFFSET)], 0, None
    (prominence, line), *others = found
    rivals = [
        other
        for weight, other in others
        if weight > RIVAL_PROMINENCE * prominence and other.size > RIVAL_HEIGHT * line.size
    ]
    doubt = Doubt.MORE if rivals or line.has_hole() else doubt_about(line, writing)
    if not doubt and len(line.marks) == 1 and _is_slash(line.marks):
        doubt = Doubt.SLASH
    return one_line(line).marks, line.size, doubt


def _is_slash(mark: Marks) -> bool:
    """Whether a mark is one straight stroke that leans too far to pass for a 1 unchecked."""
    if mark.width[0] < SLASH_WIDTH * mark.height[0]:
        return False
    breadth, length = sorted(cv2.minAreaRect(mark.pixels(0).astype(np.int32))[1])
    return breadth < SLASH_BREADTH * length


def _axes(outline: Array) -> Array:
    """The directions of a cell's rows and columns, as the two unit columns of a matrix."""
    along, down = (outline[1::2] - outline[::2]).sum(0), (outline[2:] - outline[:2]).sum(0)
    return np.column_stack([along / np.hypot(*along), down / np.hypot(*down)])


def _grey(own: Marks, digit: float, outline: Array) -> Bytes:
    """The picture around a cell's writing, or all of an empty cell, square to the cell's walls."""
    to_sheet, axes = np.eye(3), _axes(outline)
    if np.abs(axes - to_sheet[:2, :2]).max() < WILDEST_SKEW:
        to_sheet[:2, :2] = axes
    to_cell = np.linalg.inv(to_sheet[:2, :2]).T
    frame = _bounds(outline @ to_cell, PAST_WALL)
    if len(own):
        points = own.boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
        frame = frame_around(_bounds(points @ to_cell), digit, frame)
    return cut_out(own.sheet.picture, own.sheet.to_picture @ to_sheet, frame, GREY_HEIGHT)


def _bounds(points: Array, room: float = 0) -> Bounds:
    xs, ys = points.T.tolist()
    return min(xs) - room, min(ys) - room, max(xs) + room, max(ys) + room


def _split_at_walls(marks: Marks, grid: Grid) -> Marks:
    """Cut up the marks that join the digits of two cells. One that pokes through stays whole."""
    digit = marks.usual_height()
    inset = np.minimum(POKE * digit, np.column_stack([marks.width, marks.height]) / SIZE_IN_POKES)
    starts = np.array(grid.cell_of(marks.boxes[:, :2] + inset))
    straddling = (starts != grid.cell_of(marks.boxes[:, 2:] - inset)).any(axis=0)
    parts, kept, halved = [], np.ones(len(marks), bool), np.zeros(len(marks), bool)
    for i in np.flatnonzero(straddling & marks.could_be_digit).tolist():
        points = marks.pixels(i)
        rows, columns = grid.cell_of(points + 0.5)
        _, owner, counts = np.unique(rows + 1j * columns, return_inverse=True, return_counts=True)
        large = np.flatnonzero(counts > PART_STROKE * digit * marks.pen[i])
        if len(large) > 1 and max(marks.width[i], marks.height[i]) > JOINED_LENGTH * digit:
            kept[i] = False
            parts += [(i, points[owner == cell]) for cell in large]
        halved[i] = counts.max() < MAJORITY * counts.sum()
    return marks.flagged_as_shared(halved).with_parts(kept, parts)


def _join_merged_cells(marks: Marks, cell_of: Array, grid: Grid, digit: float) -> None:
    """Where a wall is left out and the writing runs on, give it all to the cell on the left."""
    width = grid.shape[1]
    walls, rows = np.nonzero(grid.upright.cover(grid.nodes[..., 1].T)[1:-1] < MISSING_WALL)
    for wall, row in zip(walls[::-1].tolist(), rows[::-1].tolist(), strict=True):
        left, right = cell_of == row * width + wall, cell_of == row * width + wall + 1
        both = left.any() and right.any()
        if both and marks.left[right].min() - marks.right[left].max() < RUN_ON_GAP * digit:
            cell_of[right] -= 1
