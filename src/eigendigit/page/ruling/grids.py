"""Assembling traced lines into the lattices of tables.

Lengths are in digit heights, unless said.
"""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.ruling.junctions import junctions
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.ruling.tracing import STEP, Lines

DEFAULT_DIGIT = 20  # pixels, for a table with nothing in it
JOIN_SLACK = 0.3  # lines drawn by hand may fall this short of each other
ROUNDS = 4  # of walking from one wall to the other, to find where they cross

# A table drawn on ruled or squared paper.
DRAWN_SHADE = 0.55  # of the darkest lines'
PAPER_RULES = 3  # fainter ones, at least
PAPER_BEYOND = 0.6  # share of them that run on past the table

# Walls from lines.
SAME_LEVEL, SAME_UPRIGHT = 0.55, 0.5  # lines closer than this are one wall
OPEN_SIDE = 0.9  # walls that run on so far past the last crossing one hold another row or column
OPEN_QUANTILE = 0.35  # of how far they run on
LEAST_DRAWN = 0.5  # share of a table's walls that was traced
# An inner wall.
SIDE_DRAWN = 0.7  # share of a cell's side, for it to count
SIDES = 2  # that count, at least
CELLS_FOR_SIDE = 3  # or, in a small table, one for each so many cells
NARROW_GAP = 0.75  # of the usual gap: a wall so near the next may be a column of 1s
NARROW_DRAWN = 0.45  # share of it that must then be traced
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
DESK_SHARE = 0.5  # of its nodes: a grid with as many on the desk is the desk's own pattern


@dataclass(frozen=True)
class Walls:
    """A table's walls in one direction, in order, each continued over the whole sheet."""

    path: Array  # (walls, strips)
    drawn: Array  # (walls, strips): where a line was really traced

    def __len__(self) -> int:
        return len(self.path)

    def __getitem__(self, which: Array) -> "Walls":
        return Walls(self.path[which], self.drawn[which])

    def strips(self, x: Array) -> Array:
        return np.asarray(np.clip(x / STEP, 0, self.path.shape[1] - 1).astype(np.intp))

    def cover(self, nodes: Array) -> Array:
        """The share that is drawn of each wall, between each two of its (walls, nodes) places."""
        strips = self.strips(nodes)
        total = np.take_along_axis(np.cumsum(self.drawn, axis=1), strips, axis=1)
        return np.asarray(np.diff(total) / np.maximum(np.diff(strips), 1))


@dataclass(frozen=True)
class Grid:
    """One table: its walls, and the nodes where they cross."""

    level: Walls
    upright: Walls
    nodes: Array  # (rows + 1, columns + 1, x and y)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.level) - 1, len(self.upright) - 1

    def cell_of(self, points: Array) -> tuple[Array, Array]:
        """The row and column of each (x, y) point; -1 or one past the last, outside the table."""
        x, y = points.T
        rows = (self.level.path[:, self.level.strips(x)] < y).sum(axis=0) - 1
        return rows, (self.upright.path[:, self.upright.strips(y)] < x).sum(axis=0) - 1

    def outline(self, row: int, column: int) -> Array:
        """A cell's corners: top left, top right, bottom left, bottom right."""
        return self.nodes[row : row + 2, column : column + 2].reshape(4, 2)


def find_grids(writing: Writing) -> list[Grid]:
    """The sheet's tables in reading order, with those that the picture's edge cuts off last.

    1. Group the erased lines into networks that are joined to each other.
    2. In each, join lines into walls, add the outer walls of an open table, and drop false ones.
    3. Drop the grids that are no tables: edges of things, single boxes, and details of a cell.
    """
    marks, sheet, digit = writing.marks, writing.marks.sheet, writing.digit or DEFAULT_DIGIT
    sized = (marks.height > WRITTEN_HEIGHT * digit) & (marks.width < WRITTEN_WIDTH * digit)
    dark = marks.shade > WRITTEN_SHADE * writing.shade
    written = marks.centre[marks.could_be_digit & sized & dark & ~marks.aside & ~marks.cut]
    grids = []
    for level, upright in _networks(writing.level, writing.upright, JOIN_SLACK * digit):
        drawn = _drawn_over_faint_ruling(level, upright, digit)
        for lines in drawn or [(level, upright)]:
            if (grid := _lattice(*lines, digit)) and _is_table(grid, written):
                grids.append(grid)
    on_paper = [grid for grid in grids if sheet.on_desk(grid.nodes).mean() < DESK_SHARE]
    grids = on_paper or grids
    larger = [grid for grid in grids if grid.shape != (1, 1)]
    if sum(np.prod(grid.shape) for grid in larger) > len(grids) - len(larger):
        grids = larger  # else it is a form made of single boxes
    grids = [grid for grid in grids if not any(_holds(other, grid) for other in grids)]
    whole = [sheet.margin(grid.nodes).min() > STEP for grid in grids]
    first = [grid for grid, is_whole in zip(grids, whole, strict=True) if is_whole]
    last = [grid for grid, is_whole in zip(grids, whole, strict=True) if not is_whole]
    return _in_reading_order(first) + _in_reading_order(last)


def _is_table(grid: Grid, written: Array) -> bool:
    """Whether it is framed, large or written in. `written` has the (x, y) of the plain writing."""
    rows, columns = grid.cell_of(written)
    filled: Array = np.zeros(np.add(grid.shape, 2), bool)
    filled[rows + 1, columns + 1] = True
    filled = filled[1:-1, 1:-1]
    covers = grid.level.cover(grid.nodes[..., 0]), grid.upright.cover(grid.nodes[..., 1].T)
    framed = min(cover[[0, -1]].mean(axis=1).min() for cover in covers) > FRAME_DRAWN
    written_in = filled.sum() >= max(FILLED_CELLS, np.prod(grid.shape) / CELLS_FOR_FILLED)
    return bool(framed or min(grid.shape) >= LARGE_TABLE or written_in)


def _holds(outer: Grid, inner: Grid) -> bool:
    """Whether `inner` is only a detail in a cell of a table with more cells."""
    if outer.nodes.size <= inner.nodes.size:
        return False
    rows, columns = outer.cell_of(inner.nodes.mean(axis=(0, 1))[None])
    return bool(0 <= rows[0] < outer.shape[0] and 0 <= columns[0] < outer.shape[1])


def _in_reading_order(grids: list[Grid]) -> list[Grid]:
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


def _lattice(level: Lines, upright: Lines, digit: float) -> Grid | None:
    """The grid of one network, after dropping false walls until none is left."""
    across, down = _walls(level, SAME_LEVEL * digit), _walls(upright, SAME_UPRIGHT * digit)
    across, down = _with_open_sides(across, down, digit), _with_open_sides(down, across, digit)
    while len(across) > 1 and len(down) > 1:
        nodes = _nodes(across, down)
        covers = across.cover(nodes[..., 0]), down.cover(nodes[..., 1].T)
        gaps = np.diff(nodes[..., 1], axis=0).mean(axis=1), np.diff(nodes[..., 0]).mean(axis=0)
        real = _inner_walls(covers[0], gaps[0]), _inner_walls(covers[1], gaps[1])
        if real[0].all() and real[1].all():  # false walls inside would mislead about the outer ones
            real = (
                _outer_walls(covers[1], gaps[0] / digit),
                _outer_walls(covers[0], gaps[1] / digit),
            )
        if real[0].all() and real[1].all():
            drawn = min(cover[cover.any(axis=1)].mean() if cover.any() else 0 for cover in covers)
            return Grid(across, down, nodes) if drawn > LEAST_DRAWN else None
        across, down = across[real[0]], down[real[1]]
    return None


def _inner_walls(cover: Array, gaps: Array) -> Array:
    """Which walls to keep: an inner one is drawn along whole cells, and leaves room beside it."""
    real = np.ones(len(cover), bool)
    needed = min(SIDES, (cover.shape[1] + 1) // CELLS_FOR_SIDE or 1)
    sides = (cover[1:-1] > SIDE_DRAWN).sum(axis=1) >= needed
    narrow = np.minimum(gaps[:-1], gaps[1:]) < NARROW_GAP * np.median(gaps)
    real[1:-1] = sides & (~narrow | (cover[1:-1].mean(axis=1) > NARROW_DRAWN))
    return real


def _outer_walls(crossing: Array, gaps: Array) -> Array:
    """Which walls to keep: most crossing walls must reach an outer one, over a digit's room."""
    reached = (crossing > REACH_DRAWN).sum(axis=0) > REACHED_BY * crossing.any(axis=1).sum()
    reached &= gaps > min(OUTER_ROOM, OUTER_GAP * np.median(gaps))
    real = np.ones(len(gaps) + 1, bool)
    real[[0, -1]] = reached[[0, -1]]
    return real


def _walls(lines: Lines, tolerance: float) -> Walls:
    """Join the pieces of each wall, and double lines. A gap in one follows its neighbour's bend."""
    strips = np.arange(lines.path.shape[1])
    paths: list[Array] = []
    drawn: list[Array] = []
    for i in np.argsort(-lines.length * np.sqrt(lines.shade), kind="stable"):
        own = (strips >= lines.start[i] // STEP) & (strips < lines.stop[i] // STEP)
        path = lines.path[i].astype(float)
        if paths:
            apart = np.abs(np.array(paths)[:, own] - path[own]).mean(axis=1)
            nearest = int(apart.argmin())
            same = apart[nearest] < tolerance + lines.width[i]
            if same:
                path = np.where(drawn[nearest], paths[nearest], path)
                own = own | drawn[nearest]
            offset = np.interp(strips, strips[own], (path - paths[nearest])[own])
            path = paths[nearest] + offset
            if same:
                paths[nearest], drawn[nearest] = path, own
                continue
        paths.append(path)
        drawn.append(own)
    walls = Walls(np.array(paths), np.array(drawn))
    return walls[np.argsort(walls.path[:, walls.drawn[0]].mean(axis=1))]


def _with_open_sides(walls: Walls, crossing: Walls, digit: float) -> Walls:
    """Add an outer wall on each side where the crossing walls run on far enough for a digit."""
    nodes = _nodes(walls, crossing)[..., 1]
    strips = np.arange(crossing.path.shape[1])
    first = np.where(crossing.drawn, strips, len(strips)).min(axis=1) * STEP
    last = (np.where(crossing.drawn, strips, 0).max(axis=1) + 1) * STEP
    least = OPEN_SIDE * digit
    paths, drawn = list(walls.path), list(walls.drawn)
    before, after = np.quantile([nodes[0] - first, last - nodes[-1]], OPEN_QUANTILE, axis=1)
    if before > least:
        paths, drawn = [paths[0] - before, *paths], [np.zeros_like(drawn[0]), *drawn]
    if after > least:
        paths, drawn = [*paths, paths[-1] + after], [*drawn, np.zeros_like(drawn[0])]
    return Walls(np.array(paths), np.array(drawn))


def _nodes(across: Walls, down: Walls) -> Array:
    """Where each of `across` meets each of `down`, as (x, y) in the frame of `across`."""
    y = np.repeat(across.path.mean(axis=1)[:, None], len(down), axis=1)
    for _ in range(ROUNDS):
        x = np.take_along_axis(down.path, down.strips(y.T), axis=1).T
        y = np.take_along_axis(across.path, across.strips(x), axis=1)
    return np.stack([x, y], axis=2)
