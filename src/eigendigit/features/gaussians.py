"""Gaussian kernel features that are used as they are made, for a machine's scores or its sums.

These are the quick forms of `features.kernel`, for float32 rows.
"""

import math
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.kernel import lift_centres
from eigendigit.features.lanes import (
    LANES,
    aligned,
    load,
    power_of_two,
    spread,
    store,
    store_pairs,
    total,
)
from eigendigit.features.tiles import PANEL, ROWS, narrow_tile, panels, tile
from eigendigit.linalg.sums import Moments

_BLOCK = 32  # rows that share one reading of the centres
_HALF = 1023  # a feature from 0 to 1 is rounded to a whole number within ± this
_EXACT_ROWS = 2048  # int32 holds the sum of this many products of such numbers


@dataclass(frozen=True, eq=False)
class Gaussians:
    """exp(−‖(x − origin) axes − c‖²) for each centre c, with the matrices packed for tiles."""

    origin: Array
    axes: Array
    lifted: Array  # gives exponents of 2
    count: int  # of the centres

    @staticmethod
    def of(origin: Array, axes: Array, centres: Array) -> "Gaussians":
        lifted = lift_centres(centres, math.log2(math.e))
        return Gaussians(origin.copy(), panels(axes), panels(lifted), len(centres))

    def scores(self, x: Array, weights: Array) -> Array:
        """The features of rows (n, d), times weights that `panels` packed LANES wide."""
        if x.shape[1] != len(self.origin):
            raise ValueError(f"Expected rows of {len(self.origin)} values, not {x.shape[1]}.")
        return _scores(_rows(x), *self._parts, weights)

    def moments(self, x: Array, y: Array) -> Moments:
        """The moments of the features, rounded to 11 bits, and of targets that are 0 or 1.

        The products are exact, so the rounding acts as a ridge of 2·10⁻⁸ for each row.
        """
        count, width = len(x), self.count
        first = len(self.lifted) * PANEL
        sides = np.zeros((count + _BLOCK, -(-(y.shape[1] + 1) // PANEL) * PANEL), np.float32)
        sides[:count, 0], sides[:count, 1 : 1 + y.shape[1]] = 1, y
        size = first + sides.shape[1]
        pairs = -(-count // (2 * -(-count // _EXACT_ROWS)))  # of rows, in each of some equal runs
        depth = -(-pairs // (_BLOCK // 2)) * (_BLOCK // 2)
        # NumPy's large arrays, unlike Numba's, come in huge pages, which are quicker to touch.
        lower, room = np.zeros((size, size)), np.empty(size * depth + LANES, np.int32)
        room = room[-room.ctypes.data % (4 * LANES) // 4 :][: size * depth]
        _products(_rows(x), *self._parts, sides, room.reshape(-1, depth, PANEL), lower)
        sums, by_target = lower[first, :width], lower[first + 1 : first + 1 + y.shape[1], :width]
        y_mean, unit = y.mean(axis=0, dtype=np.float64), 0.5 / _HALF
        _centre(lower, sums / math.sqrt(count), unit**2)
        xx = lower[:width, :width]
        xy = unit * (by_target.T - np.outer(sums, y_mean))
        yy = count * float(y_mean @ (1 - y_mean))
        return Moments(count, float(count), 0.5 + unit * sums / count, y_mean, xx, xy, yy)

    @property
    def _parts(self) -> tuple[Array, Array, Array]:
        return self.origin, self.axes, self.lifted


def _rows(x: Array) -> Array:
    """The one kind of array that the kernels are compiled for."""
    return np.require(x, np.float32, ["C", "W"])


@kernel
def _room(axes: Array, lifted: Array) -> tuple[Array, Array, Array]:
    """For a block's centred rows, its projected rows and its features."""
    return (
        aligned(ROWS * axes.shape[1]),
        aligned(_BLOCK * (len(axes) * PANEL + LANES)),
        aligned(_BLOCK * (len(lifted) * PANEL + LANES)),
    )


@kernel
def _features(
    x: Array, first: int, origin: Array, axes: Array, lifted: Array, room: tuple[Array, ...]
) -> int:
    """Put the features of a block of rows into the last of `room`, and say how many rows."""
    centred, projected, features = room
    count, width, kept = len(x) - first, x.shape[1], lifted.shape[1] - 2
    count = count if count < _BLOCK else _BLOCK
    short, long = len(projected) // _BLOCK, len(features) // _BLOCK
    for row in range(0, count, ROWS):
        for down in range(np.uint64(ROWS if row + ROWS < count else count - row)):
            source, target = np.uint64(first + row) + down, down * np.uint64(width)
            for i in range(np.uint64(width)):
                centred[target + i] = x[source, i] - origin[i]
        for panel in range(len(axes)):
            tile(centred, 0, width, 1, axes, panel, projected, row * short + panel * PANEL, short)
    for row in range(count):
        squares = spread(0)
        for place in range(row * short, row * short + kept, LANES):  # zeros follow
            squares = squares + load(projected, place) * load(projected, place)
        projected[row * short + kept], projected[row * short + kept + 1] = total(squares), 1
    for panel in range(len(lifted)):
        for row in range(0, count, ROWS):
            corner = row * long + panel * PANEL
            tile(projected, row * short, short, 1, lifted, panel, features, corner, long)
            for down in range(ROWS):
                for along in range(0, PANEL, LANES):
                    place = corner + down * long + along
                    store(features, place, power_of_two(load(features, place)))
    return count


@kernel
def _scores(x: Array, origin: Array, axes: Array, lifted: Array, weights: Array) -> Array:
    room, width = _room(axes, lifted), len(weights) * LANES
    features, scores = room[2], np.empty((len(x) + ROWS, width), np.float32)
    long = len(features) // _BLOCK
    for first in range(0, len(x), _BLOCK):
        for row in range(0, _features(x, first, origin, axes, lifted, room), ROWS):
            for panel in range(len(weights)):
                at = (first + row) * width + panel * LANES
                narrow_tile(features, row * long, long, 1, weights, panel, scores, at, width)
    return scores[: len(x)]


@kernel
def _products(
    x: Array, origin: Array, axes: Array, lifted: Array, sides: Array, pairs: Array, lower: Array
) -> None:
    """Add FᵀF to a lower triangle, where F is the rounded features and then `sides`.

    `pairs` is room for a run of F's rows, in panels.
    """
    room, (count, depth, _) = _room(axes, lifted), pairs.shape
    features = room[2]
    long = len(features) // _BLOCK
    scale, half = spread(2 * _HALF), spread(_HALF)
    for start in range(0, len(x), 2 * depth):
        if start + 2 * depth > len(x):
            pairs[:] = 0
        for first in range(start, start + 2 * depth, _BLOCK):
            rows = _features(x, first, origin, axes, lifted, room) if first < len(x) else 0
            for panel in range(count):
                for row in range(0, rows, 2):
                    at = (panel * depth + (first - start + row) // 2) * PANEL
                    real = spread(row + 1 < rows)
                    for along in range(0, PANEL, LANES):
                        if panel < len(lifted):
                            place = row * long + panel * PANEL + along
                            upper = min(load(features, place) * scale - half, half)
                            under = min(load(features, place + long) * scale - half, half)
                        else:
                            place = (first + row) * sides.shape[1] + (panel - len(lifted)) * PANEL
                            upper = load(sides, place + along)
                            under = load(sides, place + along + sides.shape[1])
                        store_pairs(pairs, at + along, upper, under * real)
        _add_products(pairs, lower)


@kernel
def _add_products(pairs: Array, lower: Array) -> None:
    count, depth = pairs.shape[:2]
    block = np.empty((PANEL, PANEL), np.int32)
    for down in range(count):
        for along in range(down + 1):
            for row in range(0, PANEL, ROWS):
                start = down * depth * PANEL + row
                tile(pairs, start, 1, PANEL, pairs, along, block, row * PANEL, PANEL)
            for row in range(PANEL):
                for column in range(PANEL):
                    place = np.uint64(down * PANEL + row), np.uint64(along * PANEL + column)
                    lower[place] += block[row, column]


@kernel
def _centre(gram: Array, pull: Array, scale: float) -> None:
    """Make the corner of a lower triangle G into the whole of scale · (G − pull pullᵀ)."""
    width = np.uint64(len(pull))
    for row in range(width):
        for column in range(row + np.uint64(1)):
            gram[row, column] = scale * (gram[row, column] - pull[row] * pull[column])
    for left in range(0, len(pull), PANEL):  # a few cache lines of each row at a time
        right = np.uint64(left + PANEL if left + PANEL < len(pull) else len(pull))
        for row in range(right):
            for column in range(np.uint64(left) if left > row else row, right):
                gram[row, column] = gram[column, row]
