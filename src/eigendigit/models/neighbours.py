"""Classifiers that measure distance: to each class's mean, or to the nearest training image.

They are the baselines of Eldén, Matrix Methods in Data Mining, chapter 10.
"""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array, flat
from eigendigit.base.jit import kernel
from eigendigit.base.threads import map_rows
from eigendigit.linalg.subspaces import principal_axes
from eigendigit.models.base import by_chunks

_AXES = 63  # of the lower bounds: more cost more in the matrix product than they save after it
_AXES_FROM = 2000  # rows
_ROUNDING = 1e-4  # of the squared lengths: far more than float32 can add to a bound
_BOUNDS_AT_ONCE = 8_000_000


@dataclass(frozen=True, eq=False)
class ClassMeans:
    """An image goes to the class whose mean image is nearest."""

    classes: Array
    means: Array  # (classes, d)

    @staticmethod
    def fit(x: Array, labels: Array) -> "ClassMeans":
        classes = np.unique(labels)
        means = [flat(x)[labels == label].mean(axis=0, dtype=np.float64) for label in classes]
        return ClassMeans(classes, np.stack(means))

    def predict(self, x: Array) -> Array:
        origin = self.means.mean(axis=0)
        means = self.means - origin

        def nearest(rows: Array) -> Array:
            return np.asarray(((means**2).sum(axis=1) - 2 * (rows - origin) @ means.T).argmin(1))

        return np.asarray(self.classes[by_chunks(nearest, x, len(origin))])


@dataclass(frozen=True, eq=False)
class Index:
    """Finds the nearest rows exactly, though it measures the distance to few of them.

    A row's *sketch* is its place along some principal axes, and the length of what they leave out.
    No two rows are nearer than their sketches, and one small matrix product compares all those.
    """

    rows: Array  # (n, d), float32
    origin: Array  # (d,)
    axes: Array  # (d, any)
    lifted: Array  # a column for each row: −2 × its sketch, and its squared length

    @staticmethod
    def of(rows: Array) -> "Index":
        some = rows[:: 1 + len(rows) // _AXES_FROM]
        origin = some.mean(axis=0)
        axes = np.ascontiguousarray(principal_axes(some - origin, _AXES, np.random.default_rng(0)))
        sketches = by_chunks(lambda part: _sketches(part - origin, axes), rows, len(origin))
        lifted = np.vstack([-2 * sketches.T, (1 - _ROUNDING) * (sketches**2).sum(axis=1)])
        return Index(rows, origin, axes, lifted)

    def nearest(self, queries: Array, count: int) -> Array:
        """(n, count): the places of each query's nearest rows, in order. Ties go to the first."""

        def search(run: slice) -> Array:
            sketches = _sketches(queries[run] - self.origin, self.axes)
            bounds = np.insert(sketches, sketches.shape[1], 1, axis=1) @ self.lifted
            lengths = (1 - _ROUNDING) * (sketches**2).sum(axis=1)
            return _search(self.rows, queries[run], bounds, lengths, count)

        step = min(max(_BOUNDS_AT_ONCE // len(self.rows), 1), 512)
        return np.concatenate(list(map_rows(search, len(queries), step)))


def _sketches(centred: Array, axes: Array) -> Array:
    along = centred @ axes
    return np.column_stack([along, np.linalg.norm(centred - along @ axes.T, axis=1)])


@kernel
def _search(rows: Array, queries: Array, bounds: Array, lengths: Array, count: int) -> Array:
    """`bounds[i, j] + lengths[i]` is at most the squared distance from query i to row j."""
    found = np.zeros((len(queries), count), np.intp)
    least = np.empty(count, np.float32)
    for i in range(len(queries)):
        least[:], limit = np.inf, np.float32(np.inf)
        for j in range(len(rows)):
            if bounds[i, j] > limit:
                continue
            distance = np.float32(0)
            for k in range(rows.shape[1]):
                distance += (rows[j, k] - queries[i, k]) ** 2
            if distance < least[-1]:
                place = count - 1
                while place and distance < least[place - 1]:
                    least[place], found[i, place] = least[place - 1], found[i, place - 1]
                    place -= 1
                least[place], found[i, place] = distance, j
                limit = np.float32(least[-1] - lengths[i])
    return found


@dataclass(frozen=True)
class Units:
    """Brings values of any range to float32 between 0 and 1. Whole numbers stay exact."""

    low: float
    factor: float  # a power of two

    @staticmethod
    def of(x: Array) -> "Units":
        low, high = float(x.min()), float(x.max())
        return Units(low, float(np.ldexp(1.0, -np.frexp(high - low)[1])))

    def convert(self, x: Array) -> Array:
        def convert(rows: Array) -> Array:
            shifted = np.subtract(rows, self.low, dtype=np.result_type(rows, np.float32))
            return np.asarray(shifted * self.factor, np.float32)

        return by_chunks(convert, x, flat(x).shape[1])


@dataclass(frozen=True, eq=False)
class NearestNeighbour:
    """An image takes the label of the training image that is nearest by Euclidean distance."""

    labels: Array
    units: Units
    index: Index

    @staticmethod
    def fit(x: Array, labels: Array) -> "NearestNeighbour":
        units = Units.of(x)
        return NearestNeighbour(labels, units, Index.of(units.convert(x)))

    def predict(self, x: Array) -> Array:
        return np.asarray(self.labels[self.index.nearest(self.units.convert(x), 1)[:, 0]])
