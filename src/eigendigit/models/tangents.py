"""The nearest neighbour by tangent distance (Simard, LeCun and Denker; Eldén, section 10.3).

Small moves of a smoothed image p span a plane p + T_p a. The distance between two images is that
between their planes, min ‖(p + T_p a) − (e + T_e b)‖: a least-squares problem in 14 unknowns.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from eigendigit.base.arrays import Array, flat
from eigendigit.base.jit import kernel
from eigendigit.base.threads import map_rows
from eigendigit.models.base import by_chunks
from eigendigit.models.neighbours import Index, Units

SHORTLIST = 50  # training images, the nearest by plain distance, whose tangent distance is measured
TANGENTS = 7

_SMOOTHING = 0.75  # pixels: the Gaussian's deviation for images of 16 or more a side
_DEPENDENT = 1e-5  # of a tangent's squared length: with less left, the others span it already
_QUERIES_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class TangentDistance:
    labels: Array
    shape: tuple[int, ...]
    units: Units
    index: Index  # of the smoothed training images

    @staticmethod
    def fit(images: Array, labels: Array) -> "TangentDistance":
        units, shape = Units.of(images), images.shape[1:]
        return TangentDistance(labels, shape, units, Index.of(_smoothed(images, shape, units)))

    @property
    def shortlist(self) -> int:
        return min(SHORTLIST, len(self.labels))

    def distances(self, images: Array) -> tuple[Array, Array]:
        """Both (n, shortlist): places of training images, and the tangent distances to them."""
        queries = _smoothed(images, self.shape, self.units)
        places = self.index.nearest(queries, self.shortlist)

        def measure(run: slice) -> Array:
            return _squared_distances(queries[run], self.index.rows, places[run], self.shape[1])

        squares = np.concatenate(list(map_rows(measure, len(queries), _QUERIES_AT_ONCE)))
        return places, np.sqrt(np.maximum(squares, 0)) / self.units.factor

    def predict(self, images: Array) -> Array:
        places, distances = self.distances(images)
        return np.asarray(self.labels[places[np.arange(len(places)), distances.argmin(axis=1)]])


def _smoothed(images: Array, shape: tuple[int, ...], units: Units) -> Array:
    """As rows. Smoothing is linear, so one small matrix does it along each axis."""
    sigma = _SMOOTHING * min(max(shape) / 16, 1)
    down, across = (
        ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, 0, mode="nearest")
        for side in shape
    )

    def smooth(rows: Array) -> Array:
        return flat(down @ units.convert(rows).reshape(-1, *shape) @ across.T)

    return by_chunks(smooth, images, shape[0] * shape[1])


@kernel
def _squared_distances(queries: Array, rows: Array, places: Array, width: int) -> Array:
    size = queries.shape[1]
    squares = np.empty(places.shape)
    ys, xs = np.empty(size, np.float32), np.empty(size, np.float32)
    for k in range(size):
        ys[k], xs[k] = k // width - (size // width - 1) / 2, k % width - (width - 1) / 2
    system = np.empty((2 * TANGENTS + 1, size), np.float32)  # T_p, T_e and p − e, as rows
    own, varying = system[:TANGENTS], system[TANGENTS:]
    gram = np.empty((len(system), len(system)))
    products = np.empty((len(system), len(varying)), np.float32)
    for i in range(len(queries)):
        _tangents(queries[i], width, xs, ys, own)
        own_products = np.dot(own, own.T)
        for j in range(places.shape[1]):
            other = rows[places[i, j]]
            _tangents(other, width, xs, ys, varying)
            query, gap = queries[i], varying[TANGENTS]
            for k in range(size):
                gap[k] = query[k] - other[k]
            np.dot(system, varying.T, products)
            for row in range(len(system)):
                for column in range(row, len(system)):
                    fixed = column < TANGENTS
                    gram[row, column] = (
                        own_products[row, column] if fixed else products[row, column - TANGENTS]
                    )
            squares[i, j] = _unexplained(gram)
    return squares


@kernel
def _tangents(image: Array, width: int, xs: Array, ys: Array, out: Array) -> None:
    """The derivatives for moving two ways, turning, scaling, stretching two ways and thickening.

    Differences are central, and an image goes on beyond its edge as it ends.
    """
    size, dx, dy = len(image), out[0], out[1]
    left, right, above, below = image[:-2], image[2:], image[: -2 * width], image[2 * width :]
    inner_x, inner_y = dx[1:], dy[width:]
    for k in range(len(right)):
        inner_x[k] = right[k] - left[k]
    for k in range(len(below)):
        inner_y[k] = below[k] - above[k]
    aside, under = min(1, width - 1), min(width, size - width)
    for k in range(0, size, width):
        dx[k] = image[k + aside] - image[k]
        dx[k + width - 1] = image[k + width - 1] - image[k + width - 1 - aside]
    for k in range(width):
        dy[k] = image[k + under] - image[k]
        dy[size - 1 - k] = image[size - 1 - k] - image[size - 1 - k - under]
    turn, scale, parallel, diagonal, thicken = out[2], out[3], out[4], out[5], out[6]
    for k in range(size):
        turn[k] = ys[k] * dx[k] - xs[k] * dy[k]
        diagonal[k] = ys[k] * dx[k] + xs[k] * dy[k]
    for k in range(size):
        scale[k] = xs[k] * dx[k] + ys[k] * dy[k]
        parallel[k] = xs[k] * dx[k] - ys[k] * dy[k]
    for k in range(size):
        thicken[k] = dx[k] * dx[k] + dy[k] * dy[k]


@kernel
def _unexplained(gram: Array) -> float:
    """The last vector's squared distance from the span of the others, by elimination.

    Only the upper triangle of their Gram matrix is used.
    """
    size = len(gram)
    floors = _DEPENDENT * np.diag(gram)
    for pivot in range(size - 1):
        if gram[pivot, pivot] > floors[pivot]:
            for row in range(pivot + 1, size):
                share = gram[pivot, row] / gram[pivot, pivot]
                for column in range(row, size):
                    gram[row, column] -= share * gram[pivot, column]
    return float(gram[-1, -1])
