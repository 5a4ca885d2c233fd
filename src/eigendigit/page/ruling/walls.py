"""A table's walls, and the grid that they make. Lengths are in digit heights, unless said."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.page.ruling.tracing import STEP, Lines

ROUNDS = 4  # of walking from one wall to the other, to find where they cross

SAME_WALL = 0.5  # lines closer than this are one wall
# Any line may help to draw a wall, but only a firm one makes a wall or steers it.
FIRM_LENGTH = 2.2  # a shorter one may be a 1 that spans its cell
FIRM_SHARE = 0.4  # of the longest: unless all are so short
FIRM_SOLIDITY, FIRM_EXPOSURE = 0.72, 0.88  # with less of both, it was traced through writing
STEERING_SHADE = 0.35  # of the wall's: a fainter line beside it is its halo


@dataclass(frozen=True)
class Walls:
    """A table's walls in one direction, in order, each continued over the whole sheet."""

    path: Array  # (walls, strips)
    drawn: Array  # (walls, strips): where a line was really traced

    @classmethod
    def unruled(cls, path: Array) -> "Walls":
        return cls(path, np.zeros(path.shape, bool))

    def __len__(self) -> int:
        return len(self.path)

    def __getitem__(self, which: Array | slice) -> "Walls":
        return Walls(self.path[which], self.drawn[which])

    @property
    def ruled(self) -> Array:
        """Which walls are drawn anywhere."""
        return np.asarray(self.drawn.any(axis=1))

    def strips(self, x: Array) -> Array:
        last = self.path.shape[1] - 1
        return np.asarray(np.minimum(np.maximum(x / STEP, 0), last).astype(np.intp))

    def cover(self, nodes: Array) -> Array:
        """The share that is drawn of each wall, between each two of its (walls, nodes) places."""
        strips = self.strips(nodes)
        total = np.cumsum(self.drawn, axis=1)[np.arange(len(self))[:, None], strips]
        return np.asarray(np.diff(total) / np.maximum(np.diff(strips), 1))

    def with_more(self, paths: Array, before: Array) -> "Walls":
        """With undrawn walls along these paths, each before the wall of that index."""
        return Walls(np.insert(self.path, before, paths, 0), np.insert(self.drawn, before, 0, 0))


@dataclass(frozen=True)
class Grid:
    """One table. A point's *straight* x and y are where it would be if all walls were square."""

    level: Walls
    upright: Walls

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.level) - 1, len(self.upright) - 1

    @cached_property
    def nodes(self) -> Array:
        """Where the walls cross: (rows + 1, columns + 1, x and y)."""
        across, down = self.level, self.upright
        rows, columns = np.arange(len(across))[:, None], np.arange(len(down))
        y = across.path.mean(axis=1)[:, None]
        for _ in range(ROUNDS):
            x = down.path[columns, down.strips(y)]
            y = across.path[rows, across.strips(x)]
        return np.stack([x, y], axis=2)

    @cached_property
    def xs(self) -> Array:
        """The straight x of each upright wall."""
        return np.asarray(self.nodes[..., 0].mean(axis=0))

    @cached_property
    def ys(self) -> Array:
        """The straight y of each level wall."""
        return np.asarray(self.nodes[..., 1].mean(axis=1))

    @cached_property
    def covers(self) -> tuple[Array, Array]:
        """The drawn share of each cell's side, by level wall and by upright wall."""
        return self.level.cover(self.nodes[..., 0]), self.upright.cover(self.nodes[..., 1].T)

    def cell_of(self, points: Array) -> tuple[Array, Array]:
        """The row and column of each (x, y) point; -1 or one past the last, outside the table."""
        return self._located(points)[:2]

    def holds(self, points: Array) -> Array:
        rows, columns = self.cell_of(points)
        height, width = self.shape
        return np.asarray((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width))

    def straight(self, points: Array) -> Array:
        return np.column_stack(self._located(points)[2:])

    def straight_boxes(self, boxes: Array) -> Array:
        """Boxes of the same size, around the straight places of their middles."""
        middles = (boxes[:, :2] + boxes[:, 2:]) / 2
        return np.asarray(boxes + np.tile(self.straight(middles) - middles, 2))

    def _located(self, points: Array) -> tuple[Array, Array, Array, Array]:
        x, y = np.array(points.T, float, order="C")
        rows, straight_y = _between(self.level.path, self.ys, x, y)
        columns, straight_x = _between(self.upright.path, self.xs, y, x)
        return rows, columns, straight_x, straight_y


@kernel
def _between(paths: Array, places: Array, xs: Array, ys: Array) -> tuple[Array, Array]:
    """The last level wall above each point, and the point's y if the walls lay at `places`."""
    walls, straight = np.empty(len(xs), np.intp), np.empty(len(xs))
    for i in range(len(xs)):
        strip = min(max(int(xs[i] / STEP), 0), paths.shape[1] - 1)
        low, high = -1, len(paths)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if paths[middle, strip] < ys[i] else (low, middle)
        walls[i], near = low, min(max(low, 0), len(paths) - 2)
        share = (ys[i] - paths[near, strip]) / max(paths[near + 1, strip] - paths[near, strip], 1.0)
        straight[i] = places[near] + share * (places[near + 1] - places[near])
    return walls, straight


def are_firm(lines: Lines, digit: float) -> Array:
    """Which lines are enough to make a wall."""
    long = lines.length > min(FIRM_LENGTH * digit, FIRM_SHARE * lines.length.max(initial=0))
    return np.asarray(long & ((lines.solidity > FIRM_SOLIDITY) | (lines.exposure > FIRM_EXPOSURE)))


def join(lines: Lines, digit: float) -> tuple[Walls, Lines]:
    """The walls that the lines make, and the main line of each.

    The pieces of a wall are joined, and so are double lines. A gap follows the next wall's bend.
    """
    strips, firm = np.arange(lines.path.shape[1]), are_firm(lines, digit)
    paths = np.empty((int(firm.sum()), len(strips)))
    drawn, mains = np.zeros(paths.shape, bool), np.zeros(0, np.intp)
    starts, stops = (lines.start // STEP).astype(int), (lines.stop // STEP).astype(int)
    for i in np.lexsort([-lines.length * np.sqrt(lines.shade), ~firm]) if firm.any() else ():
        span, path, wall = slice(max(starts[i], 0), stops[i]), lines.path[i], len(mains)
        if not len(path[span]):
            continue
        if wall:
            apart = np.abs(paths[:wall, span] - path[span]).mean(axis=1)
            nearest = int(apart.argmin())
            if apart[nearest] < SAME_WALL * digit + lines.width[i]:
                wall = nearest
        is_new = wall == len(mains)
        if is_new and not firm[i]:
            continue
        was_drawn = drawn[wall].copy()
        drawn[wall, span] = True
        if not len(mains):
            paths[wall] = path
        elif is_new or (firm[i] and lines.shade[i] > STEERING_SHADE * lines.shade[mains[wall]]):
            offset, own = np.where(was_drawn, 0, path - paths[nearest]), drawn[wall]
            paths[wall] = paths[nearest] + np.interp(strips, strips[own], offset[own])
        mains = np.append(mains, i) if is_new else mains
    order = np.argsort(paths[: len(mains), drawn[0]].mean(axis=1)) if len(mains) else mains
    return Walls(paths[order], drawn[order]), lines[mains[order]]
