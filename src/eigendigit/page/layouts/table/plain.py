"""Picking out, all at once, the cells that need no closer look: most of any table's.

Each test is stricter than those of `contents`, which gives the same for these cells at several
times the cost. Lengths are in the height of a cell's tallest mark, unless said.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.layouts.table.contents import CROSSED_TANGLE, CRUMB_OFFSET, SLASH_WIDTH
from eigendigit.page.marks.lines import DUST_SHADE
from eigendigit.page.marks.marks import GHOST_SHARE, Marks
from eigendigit.page.paper.sheet import project
from eigendigit.page.ruling.removal import Writing

HEIGHTS = 0.6, 1.8  # of the table's digits: the tallest mark's
SPECK = 0.45  # a lower mark that is as faint as dust does not count
LEAST_HEIGHT, LEAST_SHADE = 0.6, 0.5  # of any other; the second is of the darkest one's
WIDEST = 1.1
OFF_LEVEL = 0.45  # between the middles of any two
GAPS = -0.1, 0.8  # between neighbours
NEAR = 2  # the table's digit heights, each way, that are clear of all that raises a doubt


def plain_digits(
    marks: Marks, cells: Array, frames: Array, digit: float, shade: float, writing: Writing
) -> Array:
    """Which marks are the digits of a cell that holds one even row of them, and at most dust.

    `cells` has each mark's cell, sorted by that and then from left to right. `frames` are the
    cells' boxes, and `digit` and `shade` those of the table's writing.
    """

    def most(values: Array) -> Array:
        found = np.full(len(frames), -np.inf)
        np.maximum.at(found, cells, values)
        return np.asarray(found[cells])

    size, darkest, (x, y) = most(marks.height), most(marks.shade), marks.centre.T
    dust = (marks.shade < DUST_SHADE * darkest) & (marks.height < SPECK * size)
    good = marks.could_be_digit & ~marks.shared & (marks.height > LEAST_HEIGHT * size)
    good &= (size > HEIGHTS[0] * digit) & (size < HEIGHTS[1] * digit)
    good &= marks.shade > np.maximum(LEAST_SHADE * darkest, GHOST_SHARE * shade)
    good &= most(np.where(dust, -np.inf, y)) - y < OFF_LEVEL * size
    alone = np.bincount(cells, ~dust)[cells] == 1
    left, _, right, _ = frames[cells].T
    good &= np.where(alone, np.abs((x - left) / (right - left + 1) - 0.5) < CRUMB_OFFSET, True)
    good &= marks.width < np.where(alone, SLASH_WIDTH, WIDEST) * size
    good &= alone | (marks.area < CROSSED_TANGLE * marks.pen * (marks.width + marks.height))
    good &= ~_near_doubts(marks, digit, writing)
    own = np.flatnonzero(~dust)
    gaps = (marks.left[own[1:]] - marks.right[own[:-1]]) / size[own[1:]]
    good[own[1:]] &= (np.diff(cells[own]) > 0) | ((gaps > GAPS[0]) & (gaps < GAPS[1]))
    return np.asarray(~dust & (most(1.0 * (~good & ~dust)) == 0))


def _near_doubts(marks: Marks, digit: float, writing: Writing) -> Array:
    """Which marks lie near a cut or a faint mark, a wall that may be a 1, or a strike."""
    sheet, strikes = marks.sheet, writing.strikes
    stubs = project(np.linalg.inv(sheet.to_picture), sheet.stubs).reshape(-1, 2)
    points = np.concatenate(
        [writing.cut.centre, writing.faint.centre, writing.possible_ones, stubs]
    )
    near = np.zeros(np.floor_divide(marks.labels.shape, digit).astype(int) + 1, bool)
    for x, y in np.maximum(points // digit, 0).astype(int).tolist():
        near[max(y - 1, 0) : y + 2, max(x - NEAR, 0) : x + NEAR + 1] = True
    x, y = marks.centre.T
    off = np.abs(strikes.at(np.tile(x, (len(strikes), 1))) - y)
    struck = (off < marks.height / 2) & (strikes.start[:, None] < marks.right)
    struck &= strikes.stop[:, None] > marks.left
    return np.asarray(near[(y // digit).astype(int), (x // digit).astype(int)] | struck.any(axis=0))
