"""Bend features: how a fine grid of direction features changes from one cell to the next.

Each square of four cells gives, for each direction, four differences (where an edge ends) and four
products with the next direction in the opposite cell (where it turns). These are pooled on a 4×4
grid, and the square roots of the sums are scaled to unit length.
"""

from functools import cache

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel

GRID = 4
SIZE = GRID * GRID * 64
STRAIGHT, TURN = 0.7, 8.0  # bring each kind to the size of a diagonal difference


@cache
def pooling(cells: int) -> Array:
    """Gaussian weights, (16, squares), for a grid with `cells` along each side."""
    pitch = (cells - 1) / GRID
    centres = (np.arange(GRID)[:, None] + 0.5) * pitch - 0.5
    weights = np.exp(-2 * ((np.arange(cells - 1) - centres) / pitch) ** 2)
    return np.kron(weights, weights).astype(np.float32)


def bend_features(directions: Array, cells: int) -> Array:
    """(n, 1024), from direction features (n, 8 cells²)."""
    changes = _changes(directions.reshape(-1, cells, cells, 8))
    sums: Array = pooling(cells) @ changes.reshape(len(directions), -1, 64)
    sums = sums.reshape(-1, SIZE)
    sums /= sums.sum(axis=1, keepdims=True) + np.float32(1e-30)
    return np.asarray(np.sqrt(sums, out=sums))


@kernel
def _changes(maps: Array) -> Array:
    count, cells = maps.shape[:2]
    out = np.empty((count, cells - 1, cells - 1, 8, 8), np.float32)
    straight, turn = np.float32(STRAIGHT), np.float32(TURN)
    for i in range(count):
        for y in range(cells - 1):
            for x in range(cells - 1):
                for d in range(8):
                    e = (d + 7) & 7
                    a, b = maps[i, y + 1, x + 1, d], maps[i, y, x, d]
                    p, q = maps[i, y + 1, x, d], maps[i, y, x + 1, d]
                    out[i, y, x, 0, d], out[i, y, x, 1, d] = abs(a - b), abs(p - q)
                    out[i, y, x, 2, d] = straight * abs(a - b + p - q)
                    out[i, y, x, 3, d] = straight * abs(a - b - p + q)
                    out[i, y, x, 4, d] = turn * a * maps[i, y, x, e]
                    out[i, y, x, 5, d] = turn * b * maps[i, y + 1, x + 1, e]
                    out[i, y, x, 6, d] = turn * p * maps[i, y, x + 1, e]
                    out[i, y, x, 7, d] = turn * q * maps[i, y + 1, x, e]
    return out
