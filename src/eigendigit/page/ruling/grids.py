"""Assembling traced lines into the lattices of tables.

Lengths are in digit heights, unless said.
"""

import math

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.sheet import Sheet
from eigendigit.page.ruling import vetting
from eigendigit.page.ruling.broken import DEFAULT_DIGIT
from eigendigit.page.ruling.junctions import junctions
from eigendigit.page.ruling.removal import Writing, weight_of_strokes
from eigendigit.page.ruling.tracing import STEP, Lines
from eigendigit.page.ruling.walls import Grid, Walls, are_firm, join

JOIN_SLACK = 0.3  # lines drawn by hand may fall this short of each other

# A table drawn on ruled or squared paper.
DRAWN_SHADE = 0.55  # of the darkest lines'
PAPER_RULES = 3  # fainter ones, at least
PAPER_BEYOND = 0.6  # share of them that run on past the table
# The paper's own ruling, with no table drawn on it.
NOTEBOOK_SHARE = 0.6  # of the level lines run off the paper, and only a margin crosses them
SQUARED_CUT, SQUARED_SHARE = 3, 0.25  # marks, and of all in the grid, that its lines run through

# Walls from lines.
OPEN_SIDE = 0.9  # walls that run on so far past the last crossing one hold another row or column
OPEN_QUANTILE = 0.35  # of how far they run on
LEAST_DRAWN = 0.5  # share of a table's walls that was traced
# An outer wall.
REACH_DRAWN = 0.6  # share of the way to it, for a crossing wall to reach it
REACHED_BY = 0.55  # share of the crossing walls
OUTER_ROOM = 0.8  # between it and the next
OUTER_GAP = 0.45  # or this much of the usual gap

# Edges of paper and furniture meet too. A table is neatly framed, or large, or written in.
FRAME_DRAWN = 0.85  # share of each outer wall
LARGE_TABLE = 3  # rows, and as many columns
FILLED_CELLS = 2  # at least
CELLS_FOR_FILLED = 3  # and one in so many
WRITTEN_HEIGHT, WRITTEN_WIDTH = 0.6, 5  # of a mark that counts: at least, and at most
WRITTEN_SHADE = 0.5  # of the writing's
SCRAP_SHARE = 0.1  # of the largest table's cells: a smaller one must be framed and written in
DESK_SHARE = 0.5  # of its nodes: a grid with as many on the desk is the desk's own pattern


def find_grids(writing: Writing) -> list[Grid]:
    """The sheet's tables that have lines both ways.

    1. Group the erased lines into networks that are joined to each other.
    2. In each, join lines into walls, add the outer walls of an open table, and drop false ones.
    3. Drop the grids that are no tables: edges of things, single boxes, and details of a cell.
    """
    sheet, digit = writing.marks.sheet, writing.digit or DEFAULT_DIGIT
    written, pen = plain_writing(writing), weight_of_strokes(writing.marks)
    grids = []
    for network in _networks(writing.level, writing.upright, JOIN_SLACK * digit):
        for level, upright in _drawn_over_faint_ruling(*network, digit) or [network]:
            lines = _without_paper(level, upright, sheet, digit)
            grid = _lattice(*lines, written, digit, pen)
            if grid and _is_table(grid, written.centre):
                grids.append(grid)
    on_paper = [grid for grid in grids if sheet.on_desk(grid.nodes).mean() < DESK_SHARE]
    grids = on_paper or grids
    larger = [grid for grid in grids if grid.shape != (1, 1)]
    if sum(np.prod(grid.shape) for grid in larger) > len(grids) - len(larger):
        grids = larger  # else it is a form made of single boxes
    return [grid for grid in grids if not any(_holds(other, grid) for other in grids)]


def plain_writing(writing: Writing) -> Marks:
    """The marks that are surely digits or letters."""
    marks, digit = writing.marks, writing.digit
    sized = (marks.height > WRITTEN_HEIGHT * digit) & (marks.width < WRITTEN_WIDTH * digit)
    dark = marks.shade > WRITTEN_SHADE * writing.shade
    return marks[marks.could_be_digit & sized & dark & ~marks.aside & ~marks.cut]


def without_scraps(grids: list[Grid], written: Marks) -> list[Grid]:
    """Without the few cells that lines make by chance, beside a far larger table."""
    sizes = [math.prod(grid.shape) for grid in grids]
    return [
        grid
        for grid, size in zip(grids, sizes, strict=True)
        if size > SCRAP_SHARE * max(sizes) or (is_framed(grid) and grid.holds(written.centre).any())
    ]


def in_reading_order(grids: list[Grid], sheet: Sheet) -> list[Grid]:
    """By rows of tables, with those that the picture's edge cuts off last."""
    whole = [sheet.margin(grid.nodes).min() > STEP for grid in grids]
    first = [grid for grid, is_whole in zip(grids, whole, strict=True) if is_whole]
    last = [grid for grid, is_whole in zip(grids, whole, strict=True) if not is_whole]
    return _by_rows(first) + _by_rows(last)


def _is_table(grid: Grid, written: Array) -> bool:
    """Whether it is framed, large or written in. `written` has the (x, y) of the plain writing."""
    rows, columns = grid.cell_of(written)
    filled: Array = np.zeros(np.add(grid.shape, 2), bool)
    filled[rows + 1, columns + 1] = True
    filled = filled[1:-1, 1:-1]
    written_in = filled.sum() >= max(FILLED_CELLS, np.prod(grid.shape) / CELLS_FOR_FILLED)
    return bool(is_framed(grid) or min(grid.shape) >= LARGE_TABLE or written_in)


def is_framed(grid: Grid) -> bool:
    return bool(min(cover[[0, -1]].mean(axis=1).min() for cover in grid.covers) > FRAME_DRAWN)


def _holds(outer: Grid, inner: Grid) -> bool:
    """Whether `inner` is only a detail in a cell of a table with more cells."""
    if outer.nodes.size <= inner.nodes.size:
        return False
    return bool(outer.holds(inner.nodes.mean(axis=(0, 1))[None])[0])


def _by_rows(grids: list[Grid]) -> list[Grid]:
    bands: list[list[Grid]] = []
    for grid in sorted(grids, key=lambda grid: grid.nodes[0, :, 1].mean()):
        if bands and grid.nodes[0, :, 1].mean() < bands[-1][0].nodes[..., 1].mean():
            bands[-1].append(grid)
        else:
            bands.append([grid])
    return [grid for band in bands for grid in sorted(band, key=lambda grid: grid.nodes[0, 0, 0])]


def _networks(level: Lines, upright: Lines, slack: float) -> list[tuple[Lines, Lines]]:
    """The sets of lines that are joined to each other."""
    across, down = junctions(level, upright, slack)[:, :2].astype(np.intp).T
    names, theirs = np.arange(len(level)), np.full(len(upright), len(level))
    while (names[across] != theirs[down]).any():
        np.minimum.at(theirs, down, names[across])
        np.minimum.at(names, across, theirs[down])
    return [(level[names == name], upright[theirs == name]) for name in np.unique(names[across])]


def _drawn_over_faint_ruling(
    level: Lines, upright: Lines, digit: float
) -> list[tuple[Lines, Lines]]:
    """The dark networks alone, if the faint lines are the paper's own and run on past them."""
    dark = DRAWN_SHADE * min(level.shade.max(), upright.shade.max())
    bold, faint = level[level.shade > dark], level[level.shade <= dark]
    if len(faint) < PAPER_RULES or len(bold) < 2:
        return []
    beyond = (faint.start < bold.start.min() - digit) | (faint.stop > bold.stop.max() + digit)
    if beyond.mean() < PAPER_BEYOND:
        return []
    networks = _networks(bold, upright[upright.shade > dark], JOIN_SLACK * digit)
    return [(across, down) for across, down in networks if len(across) > 2 and len(down) > 1]


def _without_paper(level: Lines, upright: Lines, sheet: Sheet, digit: float) -> tuple[Lines, Lines]:
    """A network without streaks; or nothing, if it is the ruling and the margin of a notebook."""
    rules, walls = vetting.whole_lines(level, digit), vetting.whole_lines(upright, digit)
    across = vetting.run_off(rules, False, sheet, digit)
    down = vetting.run_off(walls, True, sheet, digit)
    if across.mean() > NOTEBOOK_SHARE:
        xs = walls.at(0 * walls.start + level.ends()[..., 1].mean())[are_firm(upright, digit)]
        inner = (xs > np.median(rules.start) + digit) & (xs < np.median(rules.stop) - digit)
        if down.any() and (not inner.any() or np.ptp(xs[inner]) < digit):
            return level[:0], upright[:0]
    return (
        level[~vetting.are_streaks(rules, upright, across, digit)],
        upright[~vetting.are_streaks(walls, level, down, digit)],
    )


def _lattice(level: Lines, upright: Lines, written: Marks, digit: float, pen: float) -> Grid | None:
    """The grid of one network, after dropping false walls until none is left."""
    (across, rules), (down, walls) = join(level, digit), join(upright, digit)
    if not len(across) or not len(down):
        return None
    nodes = Grid(across, down).nodes
    (across, added_rules), (down, added_walls) = (
        _with_open_sides(across, down, nodes[..., 1], digit),
        _with_open_sides(down, across, nodes[..., 0].T, digit),
    )
    odd = (
        np.insert(vetting.oddness(rules, walls, digit, np.inf), added_rules, 0),
        np.insert(vetting.oddness(walls, rules, digit, pen), added_walls, 0),
    )
    while len(across) > 1 and len(down) > 1:
        grid = Grid(across, down)
        covers, gaps = grid.covers, (np.diff(grid.ys) / digit, np.diff(grid.xs) / digit)
        along = vetting.writing_along(grid, written, digit)
        if _is_squared_paper(grid, along, written, digit):
            return None
        real = [
            vetting.real_walls(covers[i], gaps[1 - i], gaps[i], along[i], odd[i]) for i in (0, 1)
        ]
        if real[0].all() and real[1].all():  # false walls inside would mislead about the outer ones
            real = _outer_walls(covers, gaps)
        if real[0].all() and real[1].all():
            drawn = min(cover[cover.any(axis=1)].mean() if cover.any() else 0 for cover in covers)
            return grid if drawn > LEAST_DRAWN else None
        across, down, odd = across[real[0]], down[real[1]], (odd[0][real[0]], odd[1][real[1]])
    return None


def _is_squared_paper(grid: Grid, along: list[Array], written: Marks, digit: float) -> bool:
    """Whether the writing pays no heed to the walls."""
    cut = sum(amounts[:, 0].sum() for amounts in along)
    heedless = cut > max(SQUARED_CUT, SQUARED_SHARE * grid.holds(written.centre).sum())
    return bool(heedless and np.median(np.diff(grid.xs)) < vetting.SQUARES * digit)


def _outer_walls(covers: tuple[Array, Array], gaps: tuple[Array, Array]) -> list[Array]:
    """Which walls to keep, each way. Most crossing walls reach an outer one, or a side does.

    Only the least drawn of the others go, since a stray line would mislead about the frame.
    """
    ends, reached, real = [0, -1], [], []
    own = [cover[ends].mean(axis=1) for cover in covers]
    for drawn, crossing in zip(own, covers[::-1], strict=True):
        most = (crossing[:, ends] > REACH_DRAWN).sum(axis=0) > REACHED_BY * crossing.any(
            axis=1
        ).sum()
        reached.append(most | (np.minimum(drawn, crossing[:, ends].mean(axis=0)) > LEAST_DRAWN))
    for i in (0, 1):
        sides = covers[1 - i][ends][reached[1 - i]][:, ends]  # beside a merged first or last row
        closed = (own[i] > FRAME_DRAWN) & (sides > FRAME_DRAWN).any(axis=0)
        roomy = gaps[i][ends] > min(OUTER_ROOM, OUTER_GAP * np.median(gaps[i]))
        real.append((reached[i] | closed) & roomy)
    shares = np.where(real, np.inf, own)
    kept = [np.ones(len(cover), bool) for cover in covers]
    for i in (0, 1):
        kept[i][ends] = real[i] | (shares[i] > shares.min())
    return kept


def _with_open_sides(
    walls: Walls, crossing: Walls, nodes: Array, digit: float
) -> tuple[Walls, Array]:
    """Add an outer wall on each side where the crossing walls run on far enough for a digit.

    `nodes` are the places along the crossing walls. Also returns where walls were inserted.
    """
    first = crossing.drawn.argmax(axis=1) * STEP
    last = (crossing.drawn.shape[1] - crossing.drawn[:, ::-1].argmax(axis=1)) * STEP
    room = np.quantile([nodes[0] - first, last - nodes[-1]], OPEN_QUANTILE, axis=1)
    paths, is_open = walls.path[[0, -1]] + (room * (-1, 1))[:, None], room > OPEN_SIDE * digit
    before = np.array([0, len(walls)])[is_open]
    return walls.with_more(paths[is_open], before), before
