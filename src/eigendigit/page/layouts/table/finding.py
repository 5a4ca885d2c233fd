"""Finding a page's tables, however they are ruled. Lengths are in digit heights, unless said."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.layouts.table.aligning import with_unruled_walls
from eigendigit.page.layouts.table.phrases import LEAST_SHADE
from eigendigit.page.layouts.table.unruled import LEANS, LEAST_RULE, loose_grids, rules_of
from eigendigit.page.marks.neighbours import chained, neighbours
from eigendigit.page.ruling.grids import (
    find_grids,
    in_reading_order,
    is_framed,
    plain_writing,
    without_scraps,
)
from eigendigit.page.ruling.removal import Writing, weight_of_strokes
from eigendigit.page.ruling.tracing import STEP, Lines
from eigendigit.page.ruling.vetting import INKED_WEIGHT
from eigendigit.page.ruling.walls import FIRM_LENGTH, SAME_WALL, Grid

BOXES_OF_FORM = 3  # single boxes: with fewer, one may be a frame or the paper's edge
RULES_OF_TABLE = 4  # beside a grid, it takes so many rules of one length to make another table
WHOLE_GAIN = 1.1  # times the writing in grids with no frame, for an aligned table to replace them
RUN_OUT_GAP = 0.45  # between the marks of writing that runs out of a table

# An erased upright in a table that is no wall: a streak, or a 1, or a run of them.
OFF_WALL = SAME_WALL / 2
DOUBLE = 10  # a longer one may lie twice as far off, as one of a double line
STREAK_SHADE = 0.3  # of the writing's: a fainter line would not be read as a 1
PEN_WIDTH = 0.7  # of the pen's: a finer line is no 1, and hides none
RIM = 3  # pixels, on top of a line's width
DOTTED_SHARE = 0.4  # of a wall, for all of it to be taken as dotted
ON_LINE = 0.8  # share of a mark within that, if it is a piece of the line


@dataclass(frozen=True)
class Tables:
    """A page's grids in reading order, with the writing in their frame.

    Attributes:
        writing: Without the pieces of dotted lines, and with the 1s that were taken for walls.
        ones: The long uprights in cells that may be 1s, or hide one.
        stains: A mask of the streaks and the dotted lines, if there are any: a reader would take
            them for 1s and points.
    """

    writing: Writing
    grids: list[Grid]
    ones: Lines
    stains: Bytes | None

    @cached_property
    def owners(self) -> Array:
        """Each mark's table, or -1. Writing that runs out of a table's side is still its own."""
        marks, digit = self.writing.marks, self.writing.digit
        owners = np.full(len(marks), -1)
        for number, grid in enumerate(self.grids):
            owners[grid.holds(marks.centre)] = number
        plain = np.flatnonzero(marks.shade > LEAST_SHADE * self.writing.shade)
        for number, grid in enumerate(self.grids) if (owners[plain] < 0).any() else ():
            rows = grid.cell_of(marks.centre[plain])[0]
            within = (rows >= 0) & (rows < grid.shape[0]) & np.isin(owners[plain], (-1, number))
            own = plain[within]
            boxes, levels = marks.boxes[own], marks.centre[own, 1]
            last = chained(neighbours(boxes, levels, rows[within], digit, RUN_OUT_GAP * digit))
            owners[own[np.isin(last, last[owners[own] == number])]] = number
        return owners


def find_tables(writing: Writing) -> Tables:
    """The ruling proposes walls, and the writing adds those that nobody drew.

    1. Add the dotted and dashed lines to the ruling.
    2. Assemble the lines that meet into grids, and put back the 1s that were taken for walls.
    3. Part their rows and columns wherever the writing stands in several.
    4. Look for tables that are ruled one way, or not at all.
    """
    whole = writing
    grids = find_grids(whole)
    if not writing.digit:
        return Tables(whole, in_reading_order(grids, whole.marks.sheet), whole.upright[:0], None)
    ones = writing.upright[strokes := _are_ones(writing, grids)]
    if len(ones):
        whole = writing.with_strokes(strokes).with_broken_lines()
    grids = [with_unruled_walls(grid, whole) for grid in grids]
    if len(grids) >= BOXES_OF_FORM or any(grid.shape != (1, 1) for grid in grids):
        grids = without_scraps(grids, plain_writing(whole))
        grids = _whole_table(grids, whole) or grids + _beside(grids, whole)
    else:
        slopes = np.concatenate([rules.slope for rules in rules_of(whole)])
        is_level = len(ones) or (len(slopes) and np.median(np.abs(slopes)) < LEANS.max())
        level = writing if is_level else writing.levelled()
        other = whole if level is writing else level.with_broken_lines()
        if loose := loose_grids(other):
            grids, whole, ones = loose, other, ones if other is whole else other.upright[:0]
    streaks = whole.upright[_off_walls(whole.upright, grids, whole.digit)]
    streaks = streaks[streaks.shade > STREAK_SHADE * whole.shade]
    hiding = streaks[(streaks.width > PEN_WIDTH * whole.pen) & ~streaks.dotted]
    whole, stains = _without_stains(whole, grids, streaks)
    ordered = in_reading_order(grids, whole.marks.sheet)
    return Tables(whole, ordered, ones[ones.length > FIRM_LENGTH * whole.digit] + hiding, stains)


def _whole_table(grids: list[Grid], writing: Writing) -> list[Grid]:
    """The one aligned table that these grids are parts of, if its faded lines left it in pieces."""
    if any(map(is_framed, grids)):
        return []
    marks = plain_writing(writing)
    held = np.any([grid.holds(marks.centre) for grid in grids], axis=0)
    if len(marks) <= WHOLE_GAIN * held.sum():
        return []
    for whole in loose_grids(writing):
        holds = whole.holds(marks.centre)
        larger = holds[held].all() and holds.sum() > WHOLE_GAIN * held.sum()
        if larger and whole.shape[1] >= max(grid.shape[1] for grid in grids):
            return [whole]
    return []


def _beside(grids: list[Grid], writing: Writing) -> list[Grid]:
    """The tables that have rules only, on a page with grids. Its other writing is notes."""
    level, digit = writing.level, writing.digit
    middles, step = level.ends().mean(axis=1), np.array([0, writing.digit])
    free = ~np.any([grid.holds(middles + way) for grid in grids for way in (step, -step)], axis=0)
    spans = np.column_stack([level.start, level.stop])[free & (level.length > LEAST_RULE * digit)]
    alike = (np.abs(spans[:, None] - spans) < digit).all(axis=2).sum(axis=1)
    if alike.max(initial=0) < RULES_OF_TABLE:
        return []
    outside = ~np.any([grid.holds(writing.marks.centre) for grid in grids], axis=0)
    rest = replace(writing, marks=writing.marks[outside], level=level[free])
    return [
        grid
        for grid in loose_grids(replace(rest, upright=writing.upright[:0]))
        if grid.level.drawn.any(axis=1).sum() >= RULES_OF_TABLE and grid.shape[1] > 1
    ]


def _off_walls(lines: Lines, grids: list[Grid], digit: float) -> Array:
    """Which of these uprights run through the cells of a table."""
    middles = lines.ends().mean(axis=1)[:, ::-1]
    off, room = (
        np.zeros(len(lines), bool),
        np.where(lines.length > DOUBLE * digit, SAME_WALL, OFF_WALL),
    )
    for grid in grids:
        apart = np.abs(grid.straight(middles)[:, :1] - grid.xs).min(axis=1) - lines.width
        off |= grid.holds(middles) & (apart > room * digit)
    return off


def _are_ones(writing: Writing, grids: list[Grid]) -> Array:
    """Which erased uprights are in the writing's pen, and stay within the cells of a table."""
    lines, digit = writing.upright, writing.digit
    inked = np.log(lines.shade * lines.width) > weight_of_strokes(writing.marks) - INKED_WEIGHT
    inked &= (lines.width > PEN_WIDTH * writing.pen) | (lines.length < FIRM_LENGTH * digit)
    if not (inked := inked & ~lines.dotted).any():
        return np.asarray(inked)
    ends = lines.ends()[..., ::-1] + np.array([[0, 1], [0, -1]]) * SAME_WALL * digit
    inside = [grid.holds(ends[:, 0]) & grid.holds(ends[:, 1]) for grid in grids]
    return np.asarray(inked & np.any(inside, axis=0) & _off_walls(lines, grids, digit))


def _without_stains(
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
