"""Sums over rows that merge, so that batches may come in any order and from any machine."""

from dataclasses import dataclass, replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.memory import require_memory

_EXACT_ROWS = 1024  # 1024 · 128² = 2²⁴, so float32 adds up products of centred bytes exactly
_BLOCK_ROWS = 4096
_COPIES = 6  # of the sums, between summing on two threads, merging and solving


@dataclass(frozen=True)
class Moments:
    """Weighted means of rows x (d,) and targets y (k,), and sums of products about those means.

    Sums about the mean lose nothing to a large offset, and are exactly zero for a constant column.
    """

    count: int
    weight: float
    x_mean: Array  # (d,)
    y_mean: Array  # (k,)
    xx: Array  # (d, d)
    xy: Array  # (d, k)
    yy: float  # the trace alone

    @staticmethod
    def of(x: Array, y: Array, weights: Array | None = None, rough: bool = False) -> "Moments":
        """The moments of rows (n, d) and targets (n, k). `rough` multiplies in float32."""
        count, width = x.shape
        require_room(width, width)
        shares = np.ones(count) if weights is None else weights.astype(np.float64)
        weight = float(shares.sum())
        y_mean = shares @ y / weight
        root = np.sqrt(shares)[:, None]
        y = (y - y_mean) * root
        if x.dtype == np.uint8 and weights is None:
            x_mean, xx, xy = _products_of_bytes(x, y)
        else:
            x_mean, xx, xy = _products(x, y, root, np.float32 if rough else np.float64)
        return Moments(count, weight, x_mean, y_mean, xx, xy, float(np.vdot(y, y)))

    def __add__(self, other: "Moments") -> "Moments":
        """Chan, Golub and LeVeque's update: add the sums, and a term for the gap between means."""
        weight = self.weight + other.weight
        share = other.weight / weight
        dx, dy = other.x_mean - self.x_mean, other.y_mean - self.y_mean
        pull = self.weight * share
        xx = np.outer(pull * dx, dx)
        xx += self.xx
        xx += other.xx
        xy = self.xy + other.xy + np.outer(pull * dx, dy)
        yy = self.yy + other.yy + pull * float(dy @ dy)
        means = self.x_mean + share * dx, self.y_mean + share * dy
        return Moments(self.count + other.count, weight, *means, xx, xy, yy)

    def mixed(self, matrix: Array) -> "Moments":
        """With targets `y @ matrix`, for a matrix that moves columns and adds empty ones."""
        return replace(self, y_mean=self.y_mean @ matrix, xy=self.xy @ matrix)


def _products(x: Array, y: Array, root: Array, kind: type) -> tuple[Array, Array, Array]:
    count, width = x.shape
    blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS)]
    # Close to the mean, and exactly the value of a constant column.
    some = x[:: max(1, count // 64)].astype(np.float64)
    origin = (some[0] + (some - some[0]).mean(axis=0)).astype(kind)
    sides: Array = np.hstack([y, root]).astype(kind)
    xx, xs = np.zeros((width, width)), np.zeros((width, sides.shape[1]))
    for rows in blocks:
        block = np.subtract(x[rows], origin, dtype=kind)
        if (root[rows] != 1).any():
            block *= sides[rows, -1:]
        xx += block.T @ block
        xs += (sides[rows].T @ block).T
    weight = float(np.vdot(root, root))
    offset = xs[:, -1] / weight
    xx -= np.outer(weight * offset, offset)
    return origin + offset, xx, xs[:, :-1]


def _products_of_bytes(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """Exact sums at the speed of float32, leaving out columns that are all zero."""
    count, width = x.shape
    used = np.flatnonzero(x.any(axis=0))
    # Targets that are 0 or 1 before centring stay exact too; others would not.
    steps = y - y.min(axis=0)
    binary = np.abs(steps - np.round(steps)).max(initial=0) < 1e-12 and steps.max(initial=0) < 2
    sides = np.hstack([np.round(steps) if binary else y, np.ones((count, 1))])
    sides = sides.astype(np.float32 if binary else np.float64)
    gram, xs = np.zeros((len(used), len(used))), np.zeros((sides.shape[1], len(used)))
    for start in range(0, count, _EXACT_ROWS):
        rows = slice(start, start + _EXACT_ROWS)
        block = np.subtract(x[rows].take(used, axis=1), 128, dtype=np.float32)
        gram += block.T @ block
        xs += sides[rows].T @ block
    # Move to the nearest whole mean while all is still exact, and only then round.
    whole = np.round(xs[-1] / count)
    rest = xs[-1] - count * whole
    gram -= np.column_stack([whole, rest]) @ np.stack([xs[-1], whole])
    gram -= np.outer(rest / count, rest)
    mean, xx, xy = np.zeros(width), np.zeros((width, width)), np.zeros((width, y.shape[1]))
    mean[used] = 128 + whole + rest / count
    xx[np.ix_(used, used)] = gram
    totals = sides[:, :-1].sum(axis=0, dtype=np.float64)
    xy[used] = (count * xs[:-1] - np.outer(totals, xs[-1])).T / count
    return mean, xx, xy


@dataclass(frozen=True)
class Rows:
    """Rows kept as they are, because they are so few that their sums would be larger."""

    x: Array
    y: Array
    weights: Array

    def mixed(self, matrix: Array) -> "Rows":
        return replace(self, y=self.y @ matrix)


Sums = Moments | Rows


def require_room(count: int, width: int) -> None:
    """Refuse to sum and solve `count` rows of `width` features if memory cannot hold that."""
    values = count * width if 2 * count < width else width**2
    require_memory(_COPIES * 8 * values, f"Fitting {width:,} features")


def sums_of(x: Array, y: Array, weights: Array | None = None) -> Sums:
    """The smaller summary of rows (n, d) and targets (n, k). Neither exceeds d² numbers."""
    if 2 * len(x) < x.shape[1]:
        require_room(*x.shape)
        return Rows(x.copy(), y, np.ones(len(x)) if weights is None else weights.copy())
    return _moments(Rows(x, y, np.ones(len(x)) if weights is None else weights))


def merge(a: Sums, b: Sums) -> Sums:
    if isinstance(a, Rows) and isinstance(b, Rows):
        pairs = (a.x, b.x), (a.y, b.y), (a.weights, b.weights)
        return sums_of(*map(np.concatenate, pairs))
    return _moments(a) + _moments(b)


def _moments(sums: Sums) -> Moments:
    if isinstance(sums, Moments):
        return sums
    return Moments.of(sums.x, sums.y, None if (sums.weights == 1).all() else sums.weights)
