"""Patch features: a second convolutional layer, over a fine grid of direction features.

Each square of 4×4 cells is whitened and compared with some typical squares, the filters. What a
likeness has above a threshold is pooled on a 4×4 grid, and the square roots of the sums are scaled
to unit length. The filters are cluster means (Coates and Ng, "Learning Feature Representations with
K-means", 2012), so they need neither labels nor gradients.
"""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array, check_shape
from eigendigit.base.jit import kernel
from eigendigit.features import bends
from eigendigit.features.directions import DIRECTIONS
from eigendigit.features.lanes import LANES, aligned, load, spread, store, total
from eigendigit.features.tiles import PANEL, ROWS, panels, tile

CELLS, WINDOW = 16, 4  # along a side of the grid, and of a patch
THRESHOLD = 0.15  # a cosine
_FILTERS, _ROUNDS = 256, 6
_RIDGE = 0.01  # of the mean eigenvalue, so that whitening does not magnify what hardly varies
_FAINT = 0.7  # of the median length: a fainter patch is mostly paper, and teaches nothing

_ACROSS = CELLS - WINDOW + 1
_PLACES, _DEPTH, _RUN = _ACROSS**2, DIRECTIONS * WINDOW**2, DIRECTIONS * WINDOW
_PADDED = -(-_PLACES // ROWS) * ROWS


def cells_of_patches() -> Array:
    """(places, 16): the cells that each patch covers."""
    grid = np.arange(CELLS**2).reshape(CELLS, CELLS)
    return np.lib.stride_tricks.sliding_window_view(grid, (WINDOW, WINDOW)).reshape(_PLACES, -1)


def pooling() -> Array:
    """Gaussian weights, (16, places)."""
    return bends.pooling(_ACROSS + 1)


@dataclass(frozen=True, eq=False)
class Patches:
    whitening: Array  # (128, 128)
    filters: Array  # (128, 256), of unit length

    def __post_init__(self) -> None:
        check_shape("whitening", self.whitening, _DEPTH, _DEPTH)
        check_shape("filters", self.filters, _DEPTH, _FILTERS)

    @staticmethod
    def learn(directions: Array, rng: np.random.Generator) -> "Patches":
        """From the direction features, on a grid of CELLS, of a few hundred images."""
        x = directions.reshape(-1, CELLS**2, DIRECTIONS)[:, cells_of_patches()].reshape(-1, _DEPTH)
        lengths = np.linalg.norm(x, axis=1)
        x = x[lengths >= _FAINT * np.median(lengths)]
        values, vectors = np.linalg.eigh((x.T @ x).astype(np.float64) / len(x))
        scales = (values.clip(0) + _RIDGE * values.mean() + 1e-20) ** -0.5
        whitening = ((vectors * scales) @ vectors.T).astype(np.float32)
        x = _unit(x @ whitening)
        filters = x[rng.choice(len(x), _FILTERS)]
        for _ in range(_ROUNDS):
            nearest = (x @ filters.T).argmax(axis=1) == np.arange(_FILTERS)[:, None]
            filters = _unit(filters + nearest.astype(np.float32) @ x)
        return Patches(whitening, np.ascontiguousarray(filters.T))

    @property
    def size(self) -> int:
        return bends.GRID**2 * _FILTERS

    def features(self, directions: Array) -> Array:
        """(n, size), from direction features (n, 8 CELLS²)."""
        check_shape("directions", directions, len(directions), DIRECTIONS * CELLS**2)
        out = np.empty((len(directions), self.size), np.float32)
        weights = np.pad(pooling(), ((0, 0), (0, _PADDED - _PLACES)))
        directions = np.require(directions, np.float32, ["C", "W"])
        _respond(directions, panels(self.whitening), panels(self.filters), weights, out)
        return out


def _unit(rows: Array) -> Array:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-30)))


@kernel
def _respond(maps: Array, whitening: Array, filters: Array, weights: Array, out: Array) -> None:
    patches, white = aligned(_PADDED * _DEPTH), aligned(_PADDED * _DEPTH)
    likeness, least = aligned(_PADDED * PANEL).reshape(1, _PADDED, PANEL), aligned(_PADDED)
    for i in range(len(maps)):
        for place in range(_PLACES):
            first = i * maps.shape[1] + (place // _ACROSS * CELLS + place % _ACROSS) * DIRECTIONS
            for y in range(WINDOW):
                for x in range(0, _RUN, LANES):
                    cells = load(maps, first + y * CELLS * DIRECTIONS + x)
                    store(patches, place * _DEPTH + y * _RUN + x, cells)
        for panel in range(len(whitening)):
            for at in range(0, _PADDED * _DEPTH, ROWS * _DEPTH):
                tile(patches, at, _DEPTH, 1, whitening, panel, white, at + panel * PANEL, _DEPTH)
        for place in range(_PLACES):
            squares = spread(0)
            for at in range(place * _DEPTH, (place + 1) * _DEPTH, LANES):
                squares = squares + load(white, at) * load(white, at)
            least[place] = THRESHOLD * np.sqrt(total(squares))
        for panel in range(len(filters)):
            for place in range(0, _PADDED, ROWS):
                tile(
                    white, place * _DEPTH, _DEPTH, 1, filters, panel, likeness, place * PANEL, PANEL
                )
            for at in range(0, _PLACES * PANEL, LANES):
                store(likeness, at, max(load(likeness, at) - spread(least[at // PANEL]), spread(0)))
            for cell in range(0, len(weights), ROWS):
                at = i * out.shape[1] + cell * _FILTERS + panel * PANEL
                tile(weights, cell * _PADDED, _PADDED, 1, likeness, 0, out, at, _FILTERS)
        mass = np.float32(1e-30)
        for j in range(out.shape[1]):
            mass += out[i, j]
        for j in range(out.shape[1]):
            out[i, j] = np.sqrt(out[i, j] * (np.float32(1) / mass))
