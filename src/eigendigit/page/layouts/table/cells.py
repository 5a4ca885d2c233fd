"""The places of a table's cells."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.place import Place
from eigendigit.page.layouts.table.contents import Cell, contents
from eigendigit.page.layouts.table.finding import Tables
from eigendigit.page.layouts.table.greys import Greys
from eigendigit.page.layouts.table.plain import plain_digits
from eigendigit.page.layouts.table.sharing import shared_out
from eigendigit.page.marks.marks import Marks
from eigendigit.page.ruling.broken import DEFAULT_DIGIT
from eigendigit.page.ruling.tracing import Lines


def cell_places(tables: Tables, number: int) -> Iterator[Place]:
    """The cells of one table, row by row: each with its share of the marks, and its grey crop."""
    writing, grid = tables.writing, tables.grids[number]
    marks = writing.marks[tables.owners == number]
    digit, shade = marks.usual_height() or writing.digit or DEFAULT_DIGIT, marks.usual_shade()
    marks, cell_of, unsure = shared_out(marks, grid, digit)
    order = np.lexsort([marks.left, cell_of])
    marks, cell_of = marks[order], cell_of[order]
    greys = Greys(grid, marks, cell_of, tables.stains)
    frames = np.hstack([greys.outlines.min(axis=1), greys.outlines.max(axis=1)])
    plain = plain_digits(marks, cell_of, frames, digit, shade, writing)
    bounds = np.searchsorted(cell_of, np.arange(len(frames) + 1)).tolist()
    for cell, (start, stop) in enumerate(pairwise(bounds)):
        own, doubt = marks[start:stop][plain[start:stop]], None
        if len(own):
            size = float(own.height @ own.height / own.height.sum())
        else:
            around = Cell(frames[cell].tolist(), digit, shade)
            own, size, doubt = contents(marks[start:stop], around, writing)
        if len(own) and not doubt:
            doubt = Doubt.GAP if unsure[cell] else _under_streak(own, tables.ones, digit)
        (row, column), box = divmod(cell, grid.shape[1]), own.sheet.box(greys.outlines[cell])
        grey = greys.cut(cell, own, size, digit)
        yield Place(number + 1, row + 1, column + 1, box, grey, own.ink(), doubt)


def _under_streak(own: Marks, streaks: Lines, digit: float) -> Doubt | None:
    if not len(streaks):
        return None
    left, top, right, bottom = own.bounds()
    y = (top + bottom) / 2
    x = streaks.at(np.full(len(streaks), y))
    near = (x > left - digit) & (x < right + digit) & (streaks.start < y) & (streaks.stop > y)
    return Doubt.WALL if near.any() else None
