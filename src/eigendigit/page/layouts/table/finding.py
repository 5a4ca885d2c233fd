"""Finding a page's tables, however they are ruled. Lengths are in digit heights, unless said."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.layouts.table.aligning import with_unruled_walls
from eigendigit.page.layouts.table.phrases import LEAST_SHADE, legible
from eigendigit.page.layouts.table.strays import are_ones, find_streaks, without_stains
from eigendigit.page.layouts.table.unruled import LEANS, LEAST_RULE, loose_grids, rules_of
from eigendigit.page.marks.neighbours import chained, neighbours
from eigendigit.page.ruling.grids import (
    find_grids,
    in_reading_order,
    is_framed,
    plain_writing,
    without_scraps,
)
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.ruling.tracing import Lines
from eigendigit.page.ruling.walls import FIRM_LENGTH, Grid

BOXES_OF_FORM = 3  # single boxes: with fewer, one may be a frame or the paper's edge
RULES_OF_TABLE = 4  # beside a grid, it takes so many rules of one length to make another table
WHOLE_GAIN = 1.1  # times the writing in grids with no frame, for an aligned table to replace them
RUN_OUT_GAP = 0.45  # between the marks of writing that runs out of a table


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

    1. Assemble the lines that meet into grids, and put back the 1s that were taken for walls.
    2. Part their rows and columns wherever the writing stands in several.
    3. Look for tables that are ruled one way, or not at all.
    4. Note the streaks, and clear away what is left of dotted walls.
    """
    grids, ones = find_grids(writing), writing.upright[:0]
    if not writing.digit:
        return Tables(writing, in_reading_order(grids, writing.marks.sheet), ones, None)
    if (strokes := are_ones(writing, grids)).any():
        ones, writing = writing.upright[strokes], writing.with_strokes(strokes)
    grids = [with_unruled_walls(grid, writing) for grid in grids]
    if len(grids) >= BOXES_OF_FORM or any(grid.shape != (1, 1) for grid in grids):
        grids = without_scraps(grids, plain_writing(writing))
        grids = _whole_table(grids, writing) or grids + _beside(grids, writing)
    elif loose := loose_grids(level := _levelled(writing)):
        grids, writing, ones = loose, level, ones if level is writing else level.upright[:0]
    grids = [_without_margins(grid, writing) for grid in grids]
    streaks, hiding = find_streaks(writing, grids)
    ones = ones[ones.length > FIRM_LENGTH * writing.digit] + hiding
    writing, stains = without_stains(writing, grids, streaks)
    return Tables(writing, in_reading_order(grids, writing.marks.sheet), ones, stains)


def _levelled(writing: Writing) -> Writing:
    """Level writing. Rules that are nearly level stay as they lie, since they show any bend."""
    slopes = np.concatenate([rules.slope for rules in rules_of(writing)])
    if len(slopes) and np.median(np.abs(slopes)) < LEANS.max():
        return writing
    level = writing.levelled()
    return writing if level is writing else level.with_broken_lines()


def _without_margins(grid: Grid, writing: Writing) -> Grid:
    """Without the empty lines and margin of ruled paper, around columns that nobody drew."""
    if grid.upright.ruled[1:-1].all():
        return grid
    marks = legible(writing.marks, writing.digit, writing.shade)
    rows, columns = grid.cell_of(marks.centre[marks.could_be_digit & grid.holds(marks.centre)])
    if not len(rows):
        return grid
    last = rows.max() + 1 if rows.min() else grid.shape[0]  # a form's last rows may be unused
    return Grid(grid.level[rows.min() : last + 1], grid.upright[columns.min() :])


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
        if grid.level.ruled.sum() >= RULES_OF_TABLE and grid.shape[1] > 1
    ]
