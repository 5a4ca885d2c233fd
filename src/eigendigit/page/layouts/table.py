"""Sharing a table's ink out among its cells."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.crop import candidates
from eigendigit.page.layouts.doubts import doubt_about
from eigendigit.page.layouts.place import GREY_HEIGHT, PAST_WALL, Place, frame_around
from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import Bounds
from eigendigit.page.ruling.grids import Grid, find_grids
from eigendigit.page.ruling.removal import Writing


def table_places(writing: Writing) -> list[Place]:
    """Every cell of every table, row by row."""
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
        axes = _axes(outline)
        ink = _straightened(own.ink(), axes) if size else own.ink()
        grey = _grey(own, size or digit, outline, axes)
        if len(members) and marks.shade[members].max() < 0.22 * shade:
            doubt = Doubt.SLIGHT
        yield Place(table, row + 1, column + 1, marks.sheet.box(outline), grey, ink, doubt)


def _contents(
    writing: Writing, marks: Marks, outline: Array, digit: float
) -> tuple[Marks, float, Doubt | None]:
    """A cell's writing, the height of its digits (0 if it has none), and any doubt about it."""
    if not len(marks):
        return marks, 0, None
    off_centre = (np.abs(marks.centre - outline.mean(axis=0)) / np.ptp(outline, axis=0)).max(axis=1)
    if ((off_centre > 0.38) & (marks.height < 0.3 * np.ptp(outline[:, 1]))).all():
        return marks[:0], 0, None  # crumbs of the walls
    frame = (*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
    found = [pair for pair in candidates(marks, frame) if pair[1].size > 0.3 * digit]
    if not found:  # a dash or a tick is not blank paper, though a speck is
        drawn = np.maximum(marks.width, marks.height) > max(0.4 * digit, 6)
        return marks[drawn & (off_centre < 0.36)], 0, None
    (prominence, line), *others = found
    rivals = [
        other
        for weight, other in others
        if weight > 0.3 * prominence and other.size > 0.55 * line.size
    ]
    doubt = Doubt.MORE if rivals or line.has_hole() else doubt_about(line, writing)
    if not doubt and len(line.marks) == 1 and _is_slash(line.marks):
        doubt = Doubt.SLASH
    return line.marks, line.size, doubt


def _is_slash(mark: Marks) -> bool:
    """Whether a mark is one straight stroke that leans too far to pass for a 1 unchecked."""
    if mark.width[0] < 0.8 * mark.height[0]:
        return False
    breadth, length = sorted(cv2.minAreaRect(mark.pixels(0).astype(np.int32))[1])
    return breadth < 0.27 * length


def _axes(outline: Array) -> Array:
    """The directions of a cell's rows and columns, as the two unit columns of a matrix."""
    along, down = (outline[1::2] - outline[::2]).sum(0), (outline[2:] - outline[:2]).sum(0)
    return np.column_stack([along / np.hypot(*along), down / np.hypot(*down)])


def _grey(own: Marks, digit: float, outline: Array, axes: Array) -> Bytes:
    """The picture around a cell's writing, or all of an empty cell, square to the cell's walls."""
    to_sheet = np.eye(3)
    if np.abs(axes - to_sheet[:2, :2]).max() < 0.6:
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


def _straightened(ink: Bytes, axes: Array) -> Bytes:
    """The ink with the tilt and shear of its cell taken out."""
    if not 0.05 < np.abs(axes - np.eye(2)).max() < 0.6:
        return ink
    matrix, size = np.linalg.inv(axes), np.array(ink.shape[::-1])
    room = np.ceil(np.abs(matrix) @ size)
    moved = np.column_stack([matrix, (room - matrix @ size) / 2])
    return np.asarray(cv2.warpAffine(ink, moved, (int(room[0]), int(room[1]))), np.uint8)


def _split_at_walls(marks: Marks, grid: Grid) -> Marks:
    """Cut up the marks that join the digits of two cells. One that pokes through stays whole."""
    digit = marks.usual_height()
    inset = np.minimum(0.45 * digit, np.column_stack([marks.width, marks.height]) / 2.6)
    starts = np.array(grid.cell_of(marks.boxes[:, :2] + inset))
    straddling = (starts != grid.cell_of(marks.boxes[:, 2:] - inset)).any(axis=0)
    parts, kept, halved = [], np.ones(len(marks), bool), np.zeros(len(marks), bool)
    for i in np.flatnonzero(straddling & marks.could_be_digit).tolist():
        points = marks.pixels(i)
        rows, columns = grid.cell_of(points + 0.5)
        _, owner, counts = np.unique(rows + 1j * columns, return_inverse=True, return_counts=True)
        large = np.flatnonzero(counts > 0.9 * digit * marks.pen[i])
        if len(large) > 1 and max(marks.width[i], marks.height[i]) > 1.5 * digit:
            kept[i] = False
            parts += [(i, points[owner == cell]) for cell in large]
        halved[i] = counts.max() < 0.62 * counts.sum()
    return marks.flagged_as_shared(halved).with_parts(kept, parts)


def _join_merged_cells(marks: Marks, cell_of: Array, grid: Grid, digit: float) -> None:
    """Where a wall is left out and the writing runs on, give it all to the cell on the left."""
    width = grid.shape[1]
    walls, rows = np.nonzero(grid.upright.cover(grid.nodes[..., 1].T)[1:-1] < 0.2)
    for wall, row in zip(walls[::-1].tolist(), rows[::-1].tolist(), strict=True):
        left, right = cell_of == row * width + wall, cell_of == row * width + wall + 1
        if (
            left.any()
            and right.any()
            and marks.left[right].min() - marks.right[left].max() < 0.6 * digit
        ):
            cell_of[right] -= 1
