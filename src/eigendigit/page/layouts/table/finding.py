"""Finding a page's tables, however they are ruled. Lengths are in digit heights, unless said."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.layouts.table.aligning import with_unruled_walls
from eigendigit.page.layouts.table.unruled import loose_grids, rules_of
from eigendigit.page.marks.marks import Marks
from eigendigit.page.ruling.broken import broken_lines
from eigendigit.page.ruling.grids import DEFAULT_DIGIT, find_grids, in_reading_order, plain_writing, without_scraps
from eigendigit.page.ruling.removal import Writing, weight_of_strokes
from eigendigit.page.ruling.tracing import STEP, Lines
from eigendigit.page.ruling.vetting import INKED_WEIGHT
from eigendigit.page.ruling.walls import FIRM_LENGTH, SAME_WALL, Grid

BOXES_OF_FORM = 3  # single boxes: with fewer, one may be a frame or the paper's edge
RULES_OF_TABLE = 4  # beside a grid, it takes so many rules to make another table
DASH_BREADTH = 2.5  # pen widths: a narrower mark may be a dash, so says nothing of digits' height

# An erased upright in a table that is no wall. It is a 1 or a run of them, unless it is clean.
OFF_WALL = SAME_WALL / 2
DOUBLE = 10  # a longer one may lie twice as far off, as one of a double line
CLEAN_SOLIDITY, CLEAN_WOBBLE = 0.97, 0.4  # and pixels
STREAK_SHADE = 0.3  # of the writing's: a fainter line would not be read as a 1
STREAK_RIM = 2  # pixels, on top of its width


@dataclass(frozen=True)
class Tables:
    """A page's grids in reading order, with the writing in their frame.

    Attributes:
        writing: Without the pieces of dotted lines, and with the 1s that were taken for walls.
        streaks: The erased uprights that run through cells.
        stains: A mask of those and of the dotted lines, if there are any: a reader would take
            them for 1s and points.
    """

    writing: Writing
    grids: list[Grid]
    streaks: Lines
    stains: Bytes | None


def find_tables(writing: Writing) -> Tables:
    """The ruling proposes walls, and the writing adds those that nobody drew.

    1. Add the dotted and dashed lines to the ruling.
    2. Assemble the lines that meet into grids, and put back the 1s that were taken for walls.
    3. Part their rows and columns wherever the writing stands in several.
    4. Look for tables that are ruled one way, or not at all.
    """
    whole, dots = _with_broken_lines(writing)
    grids = find_grids(whole)
    if (ones := _are_ones(writing, grids)).any():
        whole, dots = _with_broken_lines(writing.with_strokes(ones))
    grids = [with_unruled_walls(grid, whole) for grid in grids]
    if len(grids) >= BOXES_OF_FORM or any(grid.shape != (1, 1) for grid in grids):
        grids = without_scraps(grids, plain_writing(whole))
        grids += _beside(grids, whole)
    else:
        level = writing if any(map(len, rules_of(whole))) else writing.levelled()
        other = (whole, dots) if level is writing else _with_broken_lines(level)
        if loose := loose_grids(other[0]):
            grids, (whole, dots) = loose, other
    upright = whole.upright
    streaks = upright[_off_walls(whole, grids) & (upright.shade > STREAK_SHADE * whole.shade)]
    ordered = in_reading_order(grids, whole.marks.sheet)
    return Tables(whole, ordered, streaks, _stains(dots, streaks))


def _with_broken_lines(writing: Writing) -> tuple[Writing, Marks]:
    """The writing with dotted and dashed lines among its ruling, and their pieces."""
    marks = writing.marks
    digit = marks[np.minimum(marks.width, marks.height) > DASH_BREADTH * marks.pen].usual_height()
    digit = max(digit or DEFAULT_DIGIT, writing.digit)
    (level, across), (upright, down) = (broken_lines(marks, digit, way) for way in (False, True))
    if not (pieces := across | down).any():
        return writing, marks[:0]
    level, upright = writing.level + level, writing.upright + upright
    return replace(writing, marks=marks[~pieces], level=level, upright=upright), marks[pieces]


def _beside(grids: list[Grid], writing: Writing) -> list[Grid]:
    """The tables that have rules only, on a page with grids. Its other writing is notes."""
    level = writing.level
    middles, step = level.ends().mean(axis=1), np.array([0, writing.digit])
    free = ~np.any([grid.holds(middles + way) for grid in grids for way in (step, -step)], axis=0)
    if free.sum() < RULES_OF_TABLE or not len(plain_writing(writing)):
        return []
    outside = ~np.any([grid.holds(writing.marks.centre) for grid in grids], axis=0)
    rest = replace(writing, marks=writing.marks[outside], level=level[free])
    return [
        grid
        for grid in loose_grids(replace(rest, upright=writing.upright[:0]))
        if grid.level.drawn.any(axis=1).sum() >= RULES_OF_TABLE and grid.shape[1] > 1
    ]


def _off_walls(writing: Writing, grids: list[Grid]) -> Array:
    """Which erased uprights run through the cells of a table."""
    middles = writing.upright.ends().mean(axis=1)[:, ::-1]
    off, double = np.zeros(len(middles), bool), writing.upright.length > DOUBLE * writing.digit
    room = np.where(double, SAME_WALL, OFF_WALL) * writing.digit + writing.upright.width
    for grid in grids:
        apart = np.abs(grid.straight(middles)[:, :1] - grid.xs).min(axis=1)
        off |= grid.holds(middles) & (apart > room)
    return off


def _are_ones(writing: Writing, grids: list[Grid]) -> Array:
    lines = writing.upright
    inked = np.log(lines.shade * lines.width) > weight_of_strokes(writing.marks) - INKED_WEIGHT
    clean = (lines.solidity > CLEAN_SOLIDITY) & (lines.wobble < CLEAN_WOBBLE)
    written = inked & (~clean | (lines.length < FIRM_LENGTH * writing.digit))
    if not written.any():
        return np.asarray(written)
    ends = lines.ends()[..., ::-1] + np.array([[0, 1], [0, -1]]) * SAME_WALL * writing.digit
    inside = [grid.holds(ends[:, 0]) & grid.holds(ends[:, 1]) for grid in grids]
    return np.asarray(written & np.any(inside, axis=0) & _off_walls(writing, grids))


def _stains(dots: Marks, streaks: Lines) -> Bytes | None:
    if not len(dots) and not len(streaks):
        return None
    mask = np.zeros(dots.labels.shape, np.uint8)
    for left, top, right, bottom in dots.boxes.astype(int).tolist():
        mask[top:bottom, left:right] = 255
    for i, path in enumerate(streaks.path):
        strips = np.arange(max(int(streaks.start[i] // STEP), 0), len(path))
        strips = strips[strips * STEP < streaks.stop[i]]
        points = np.column_stack([path[strips], (strips + 0.5) * STEP]).astype(np.int32)
        cv2.polylines(mask, [points], False, (255,), round(streaks.width[i] + STREAK_RIM))
    return mask
