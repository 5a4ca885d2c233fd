"""The lines in a table that a reader could mistake: streaks, runs of 1s, and dotted walls.

Lengths are in digit heights, unless said.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.ruling.removal import Writing, weight_of_strokes
from eigendigit.page.ruling.tracing import STEP, Lines
from eigendigit.page.ruling.vetting import INKED_WEIGHT
from eigendigit.page.ruling.walls import FIRM_LENGTH, SAME_WALL, Grid

# An erased upright in a table that is no wall: a streak, or a 1, or a run of them.
OFF_WALL = SAME_WALL / 2
DOUBLE = 10  # a longer one may lie twice as far off, as one of a double line
STREAK_SHADE = 0.3  # of the writing's: a fainter line would not be read as a 1
PEN_WIDTH = 0.7  # of the pen's: a finer line is no 1, and hides none
RIM = 3  # pixels, on top of a line's width
DOTTED_SHARE = 0.4  # of a wall, for all of it to be taken as dotted
ON_LINE = 0.8  # share of a mark within that, if it is a piece of the line


def _off_walls(lines: Lines, grids: list[Grid], digit: float) -> Array:
    """Which of these uprights run through the cells of a table."""
    middles = lines.ends().mean(axis=1)[:, ::-1]
    off = np.zeros(len(lines), bool)
    room = np.where(lines.length > DOUBLE * digit, SAME_WALL, OFF_WALL)
    for grid in grids:
        apart = np.abs(grid.straight(middles)[:, :1] - grid.xs).min(axis=1) - lines.width
        off |= grid.holds(middles) & (apart > room * digit)
    return off


def are_ones(writing: Writing, grids: list[Grid]) -> Array:
    """Which erased uprights are in the writing's pen, and stay within the cells of a table."""
    lines, digit = writing.upright, writing.digit
    inked = np.log(lines.shade * lines.width) > weight_of_strokes(writing.marks) - INKED_WEIGHT
    inked &= (lines.width > PEN_WIDTH * writing.pen) | (lines.length < FIRM_LENGTH * digit)
    inked &= ~lines.dotted
    if not inked.any():
        return np.asarray(inked)
    ends = lines.ends()[..., ::-1] + np.array([[0, 1], [0, -1]]) * SAME_WALL * digit
    inside = [grid.holds(ends[:, 0]) & grid.holds(ends[:, 1]) for grid in grids]
    return np.asarray(inked & np.any(inside, axis=0) & _off_walls(lines, grids, digit))


def find_streaks(writing: Writing, grids: list[Grid]) -> tuple[Lines, Lines]:
    """The erased uprights that run through cells; and those of them that may hide a 1."""
    streaks = writing.upright[_off_walls(writing.upright, grids, writing.digit)]
    streaks = streaks[streaks.shade > STREAK_SHADE * writing.shade]
    return streaks, streaks[(streaks.width > PEN_WIDTH * writing.pen) & ~streaks.dotted]


def without_stains(
    writing: Writing, grids: list[Grid], streaks: Lines
) -> tuple[Writing, Bytes | None]:
    """The writing without what is left of dotted walls; and a mask of those and of the streaks."""
    walls = [wall for grid in grids for wall in _dotted_walls(grid, writing)]
    if not walls and not len(streaks):
        return writing, None
    marks = writing.marks
    mask = _drawn(np.zeros(marks.labels.shape, np.uint8), walls)
    on_line = np.bincount(marks.labels[mask > 0], minlength=int(marks.label.max(initial=0)) + 1)
    marks = marks[on_line[marks.label.astype(np.intp)] < ON_LINE * marks.area]
    ys = np.linspace(streaks.start, streaks.stop, streaks.path.shape[1], axis=1)
    paths = zip(np.stack([streaks.at(ys), ys], axis=2), streaks.width, strict=True)
    return replace(writing, marks=marks), _drawn(mask, paths)


def _dotted_walls(grid: Grid, writing: Writing) -> Iterator[tuple[Array, float]]:
    """The (x, y) points and the width of each wall that is mostly dots or dashes."""
    for axis, lines, places in ((1, writing.level, grid.ys), (0, writing.upright, grid.xs)):
        if not len(lines := lines[lines.dotted]):
            continue
        middles = lines.ends().mean(axis=1)[:, :: 1 if axis else -1]
        on = np.abs(grid.straight(middles)[:, axis] - places[:, None]) < OFF_WALL * writing.digit
        walls, (first, last) = (grid.upright, grid.level)[axis], (grid.ys, grid.xs)[axis][[0, -1]]
        along = np.arange(first - writing.digit, last + writing.digit, STEP)
        for wall in np.flatnonzero(on @ lines.length > DOTTED_SHARE * (last - first)):
            points = np.column_stack([along, walls.path[wall, walls.strips(along)]])
            yield points[:, :: 1 if axis else -1], lines.width[on[wall]].max()


def _drawn(mask: Bytes, paths: Iterable[tuple[Array, float]]) -> Bytes:
    for points, width in paths:
        cv2.polylines(mask, [points.astype(np.int32)], False, (255,), round(width + RIM))
    return mask
