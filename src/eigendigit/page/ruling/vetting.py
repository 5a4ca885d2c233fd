"""Telling a table's walls from streaks, runs of 1s, lines that show through, and the paper's own.

Lengths are in digit heights, unless said. A line's weight is log(shade × width).
"""

from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.neighbours import neighbours
from eigendigit.page.paper.sheet import Sheet
from eigendigit.page.ruling.tracing import Lines
from eigendigit.page.ruling.walls import Grid

# A scanner's streak, or a fold, runs right across the paper.
IN_LINE = 0.25  # pieces that lie so near its path are its own
OFF_PAPER = 1.0  # past each end of such a line, the paper has ended
STREAK_BEYOND = 1.0  # how far it runs on past the outermost lines that it crosses
LONG_SHARE = 0.4  # of the longest: the lines that it is counted among
SQUARES = 2.2  # lines that run off the paper and are closer than this may be its own

# A wall runs between the writing, and not through it.
CORE = 0.6  # the middle share of a mark, which a wall leaves alone
TIGHT = 0.22  # nor does it pass between two marks that are closer
BINS = 10  # to a digit height, in measuring how much writing lies along a line
NEARBY = 1.5  # each way: where the most writing along a parallel line is looked for
LEAST_CUT = 1.3  # of writing along it: one digit may stray across any wall
CUT_SHARE, PARTIAL_CUT_SHARE = 0.5, 0.3  # of that most; the second for a partial wall

# How much of an inner wall is drawn.
SIDE_DRAWN = 0.7  # share of a cell's side, for it to count
SIDES = 2  # that count, at least
CELLS_FOR_SIDE = 3  # or, in a small table, one for each so many cells
PARTIAL, LEAST_PARTIAL = 0.5, 0.2  # shares of its length
NEAT_SIDE, NEAT_SHARE = 0.85, 0.8  # sides so well drawn make up this much of a partial wall
NARROW_GAP = 0.75  # of the usual gap: a wall so near the next may divide one cell in two

# A line unlike the table's others must be whole, and leave room beside it.
UNLIKE, ONES = 1, 2
WHOLE = 0.75  # of the usual share of a wall that is drawn
LEAST_ROOM = 1.6  # beside a whole line that is only faint or dotted
FAINT_SHADE = 0.45  # of the usual wall's: it may show through from the back
INKED_WEIGHT = 0.6  # below the pen's, at most: it may be a run of 1s, if it is also
GAPPIER = 0.04  # this much less solid than the usual wall, or
BROADER = 1.25  # this many times as broad, and either
WOBBLIER = 0.2  # wobbles by this many pixels more, or
NO_ROOM = 1.1  # stands so near the next that no number fits


def whole_lines(lines: Lines, digit: float) -> Lines:
    """Each line from the first to the last of the pieces that lie along it."""
    middles = (lines.start + lines.stop) / 2
    apart = np.abs(lines.at(np.tile(middles, (len(lines), 1))) - lines.at(middles))
    same = apart < IN_LINE * digit
    start = np.where(same, lines.start, np.inf).min(axis=1, initial=np.inf)
    return replace(lines, start=start, stop=(same * lines.stop).max(axis=1, initial=0))


def run_off(lines: Lines, upright: bool, sheet: Sheet, digit: float) -> Array:
    """Which lines run from one edge of the paper, or of the picture, to the other."""
    ends = lines.ends() + np.array([[-1, 0], [1, 0]]) * OFF_PAPER * digit
    ends = ends[..., ::-1] if upright else ends
    return np.asarray(((sheet.margin(ends) < 0) | sheet.on_desk(ends)).all(axis=1))


def are_streaks(lines: Lines, crossing: Lines, off: Array, digit: float) -> Array:
    """Those of the lines that run `off` the paper, and far past the table, while most do not."""
    long = lines.length > LONG_SHARE * lines.length.max(initial=0)
    if not off.any() or not len(crossing):
        return np.zeros_like(off)
    xs = lines.at((lines.start + lines.stop) / 2)
    if np.count_nonzero(np.diff(np.sort(xs[off])) > digit) >= max((long & ~off).sum(), 1):
        return np.zeros_like(off)
    rules = crossing[crossing.length > LONG_SHARE * crossing.length.max()]
    places = rules.at(np.tile(xs, (len(rules), 1)))
    beyond = np.minimum(places.min(axis=0) - lines.start, lines.stop - places.max(axis=0))
    return np.asarray(off & (beyond > STREAK_BEYOND * digit))


def writing_along(grid: Grid, written: Marks, digit: float) -> list[Array]:
    """For level and for upright walls: how much writing each cuts, and the most that lies nearby.

    Each is (walls, 2). Writing may run through a merged cell, where the wall is not drawn.
    """
    written = written[grid.holds(written.centre)]
    boxes, cells = grid.straight_boxes(written.boxes), grid.cell_of(written.centre)
    middles, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / digit
    starts, stops = (middles + way * CORE / 2 * sizes * digit for way in (-1, 1))
    after = neighbours(boxes, middles[:, 1], np.zeros(len(boxes)), digit, TIGHT * digit)
    stops[after >= 0, 0] = np.maximum(stops[:, 0], starts[after, 0])[after >= 0]
    found, reach = [], round(NEARBY * BINS)
    for axis, walls, places in ((1, grid.level, grid.ys), (0, grid.upright, grid.xs)):
        beside = cells[1 - axis] + np.array([[0], [1]])  # each mark's two walls
        drawn = walls.drawn[beside, walls.strips(written.centre[:, 1 - axis])]
        cores = (np.array([starts[:, axis], stops[:, axis]])[:, None] - places[beside]) / digit
        bins = np.clip(cores * BINS, -reach, reach) + reach + 2 * reach * beside
        weights = (drawn * sizes[:, 1 - axis]).ravel()
        amounts = coverage(bins.reshape(2, -1), 2 * reach * len(walls), weights)
        amounts = amounts.reshape(len(walls), -1)
        found.append(np.column_stack([amounts[:, reach], amounts.max(axis=1)]))
    return found


def coverage(stretches: Array, length: int, weights: Array | None = None) -> Array:
    """For each whole number below `length`, the summed weight of the stretches that hold it.

    `stretches` has a row of their starts, and a row of their stops.
    """
    first, last = np.clip(stretches + 0.5, 0, length).astype(np.intp)
    changes = np.bincount(first, weights, length + 1) - np.bincount(last, weights, length + 1)
    return np.cumsum(changes[:-1])


def cut_writing(along: Array, share: float | Array = CUT_SHARE) -> Array:
    """Which walls run through writing. `along` is from `writing_along`."""
    return np.asarray(along[:, 0] > np.maximum(LEAST_CUT, share * along[:, 1]))


def real_walls(cover: Array, sides: Array, gaps: Array, along: Array, odd: Array) -> Array:
    """Which walls to keep. An inner one is drawn along whole cells, and cuts no writing.

    `cover` is the drawn share of each of a wall's `sides`, which are lengths, as are the `gaps`
    between the walls. `odd` is from `oddness`.
    """
    drawn = cover @ sides / max(sides.sum(), 0.1)
    needed = min(SIDES, (len(sides) + 1) // CELLS_FOR_SIDE or 1)
    real = ((cover > SIDE_DRAWN).sum(axis=1) >= needed) | (drawn > SIDE_DRAWN)
    neat = (cover * (cover > NEAT_SIDE)) @ sides > NEAT_SHARE * (cover @ sides)
    real &= (drawn > PARTIAL) | (neat & (drawn > LEAST_PARTIAL))
    real &= ~cut_writing(along, np.where(drawn < PARTIAL, PARTIAL_CUT_SHARE, CUT_SHARE))
    near, doubtful = (
        gaps < NARROW_GAP * np.median(gaps),
        (odd > 0) | (drawn < max(PARTIAL, WHOLE * np.median(drawn))),
    )
    standing = np.where(drawn > 0, drawn + ~doubtful, np.inf)  # an open side yields to none
    # A whole line that is only faint or dotted may well bound a narrow column.
    least = np.where((odd == UNLIKE) & (drawn > NEAT_SIDE), LEAST_ROOM, np.inf)
    real[:-1] &= ~(near & (gaps < least[:-1]) & doubtful[:-1] & (standing[:-1] <= standing[1:]))
    real[1:] &= ~(near & (gaps < least[1:]) & doubtful[1:] & (standing[1:] <= standing[:-1]))
    real &= (odd == 0) | (drawn > WHOLE * np.median(drawn))
    real[[0, -1]] = True
    return np.asarray(real)


def oddness(mains: Lines, others: Lines, digit: float, pen: float) -> Array:
    """For each wall's main line: ONES, UNLIKE, or 0 if it is like most of its table's.

    `pen` is the writing's weight; or infinite for level lines, which 1s cannot make.
    """
    both = [lines[lines.length > LONG_SHARE * lines.length.max()] for lines in (mains, others)]
    facts = [
        (lines.shade, lines.width, lines.solidity, lines.wobble, lines.dotted) for lines in both
    ]
    shade, width, solidity, wobble, dots = np.median(np.concatenate(facts, axis=1), axis=1)
    weight = np.log(mains.shade * mains.width)
    xs = mains.at(np.full(len(mains), np.median(mains.start + mains.stop) / 2))
    room = np.minimum(np.diff(xs, prepend=-np.inf), np.diff(xs, append=np.inf))
    drawn_by_hand = (mains.wobble > wobble + WOBBLIER) | (room < NO_ROOM * digit)
    heavy = (mains.width > BROADER * width) & drawn_by_hand
    ones = (weight > pen - INKED_WEIGHT) & (heavy | (mains.solidity < solidity - GAPPIER))
    ones &= ~mains.dotted
    dotted = mains.dotted & (dots < 1 / 2)  # it may be a line to write on
    return np.select([ones, dotted | (mains.shade < FAINT_SHADE * shade)], [ONES, UNLIKE], 0)
