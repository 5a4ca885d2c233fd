"""The writing around a page's tables. Lengths are in digit heights, unless said."""

from dataclasses import replace

import numpy as np

from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.lines import page_places
from eigendigit.page.layouts.place import GREY_HEIGHT, Place
from eigendigit.page.layouts.table.finding import Tables
from eigendigit.page.marks.marks import NO_INK, Marks
from eigendigit.page.marks.neighbours import chained, neighbours
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import corners
from eigendigit.page.ruling.removal import FAINT_OVER_GRAIN, Writing

LEAST_SHADE = 0.2  # of the writing's: anything fainter shows through, or was rubbed out
EDGE_SHADE = 0.45  # the same at the paper's edge, which is often torn or stained
LEAST_HEIGHT = 0.6  # of a thin mark: a shorter one is a speck
BESIDE = 1.0  # a point, a sign or a faint digit lies so near one that is plainly writing
WALL_END = 0.6  # a lone, thin mark so near a table is what is left of a wall's end
THIN = 2.5  # pen widths
MOST_MARKS = 30  # on one side of the tables: more are a heading or notes, and are not read
MOST_PHRASES = 5  # the same
PHRASE_GAP = 1.0


def outside_places(tables: Tables) -> list[Place]:
    """The numbers and words outside the grids, as on a page with no table.

    Each side of the tables that holds many gets one place instead, which says that they are unread.
    """
    writing, digit = tables.writing, tables.writing.digit
    marks = writing.marks[(tables.owners < 0) & ~writing.marks.aside]
    clear = marks.shade > np.maximum(LEAST_SHADE * writing.shade, FAINT_OVER_GRAIN * marks.grain)
    thin = np.minimum(marks.width, marks.height) < THIN * marks.pen
    by_edge = marks.cut | marks.near_desk
    plain = (
        marks.could_be_digit & clear & ~(thin & (by_edge | (marks.height < LEAST_HEIGHT * digit)))
    )
    plain &= ~by_edge | (marks.shade > EDGE_SHADE * writing.shade)
    if not plain.any():
        return []
    straight = [(grid, grid.straight(marks.centre).T) for grid in tables.grids]
    # How far each mark lies above, left of, right of and below all the tables.
    beyond = np.min(
        [[g.ys[0] - y, g.xs[0] - x, x - g.xs[-1], y - g.ys[-1]] for g, (x, y) in straight], axis=0
    )
    stub = (np.abs(beyond.max(axis=0)) < WALL_END * digit) & thin
    plain &= ~stub
    sides = np.select(list(beyond[[0, 3, 1, 2]] > 0), [0, 4, 1, 3], 2)  # 2 is between the tables
    read, unread = np.zeros(len(marks), bool), []
    for side in np.unique(sides[plain]):
        own = marks[plain & (sides == side)]
        if _is_crowded(own, digit):
            unread.append(own)
        else:
            boxes = own.boxes[:, None] + BESIDE * digit * np.array([-1, -1, 1, 1])
            near = (marks.centre > boxes[..., :2]) & (marks.centre < boxes[..., 2:])
            read |= near.all(axis=2).any(axis=0)
    places = page_places(_only(writing, marks[read])) if read.any() else []
    first = max((place.row for place in places), default=0) + 1
    return places + [_left_out(own, row) for row, own in enumerate(unread, first)]


def _is_crowded(marks: Marks, digit: float) -> bool:
    if len(marks) > MOST_MARKS:
        return True
    after = neighbours(marks.boxes, marks.centre[:, 1], 0 * marks.area, digit, PHRASE_GAP * digit)
    return len(np.unique(chained(after))) > MOST_PHRASES


def _only(writing: Writing, marks: Marks) -> Writing:
    """The writing with only these marks on its sheet, and only the ruling that is near them."""
    dark = np.zeros(marks.labels.shape, np.uint8)
    for left, top, right, bottom in marks.boxes.astype(int).tolist():
        around = slice(max(top - 1, 0), bottom + 1), slice(max(left - 1, 0), right + 1)
        dark[around] = marks.sheet.dark[around]
    low, high = np.reshape(marks.bounds(), (2, 2)) + np.array([[-1], [1]]) * writing.digit
    ends = writing.level.ends(), writing.upright.ends()[..., ::-1]
    level, upright = (((at.max(axis=1) > low) & (at.min(axis=1) < high)).all(axis=1) for at in ends)
    marks = replace(marks, sheet=replace(marks.sheet, dark=dark))
    return replace(
        writing, marks=marks, level=writing.level[level], upright=writing.upright[upright]
    )


def _left_out(marks: Marks, row: int) -> Place:
    sheet, bounds = marks.sheet, marks.bounds()
    grey = cut_out(sheet.picture, sheet.to_picture, bounds, GREY_HEIGHT)
    return Place(None, row, 1, sheet.box(corners(bounds)), grey, NO_INK, Doubt.UNREAD)
