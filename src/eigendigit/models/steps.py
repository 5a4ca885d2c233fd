"""Frozen preprocessing steps, and a classifier with such steps before it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from eigendigit.base.arrays import LARGEST, Array, check_count, check_shape, flat
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.base.threads import map_rows
from eigendigit.datasets.batches import Batch, Batches
from eigendigit.features import random_relu
from eigendigit.features.directions import View, direction_features
from eigendigit.features.images import as_images
from eigendigit.models.base import Classifier, by_chunks


@dataclass(frozen=True, eq=False)
class MinMax:
    """Maps each column's range to [bottom, top], as scikit-learn's MinMaxScaler does."""

    low: Array
    high: Array
    bottom: float = -1.0
    top: float = 1.0

    def __post_init__(self) -> None:
        check_shape("low", self.low, self.width)
        check_shape("high", self.high, self.width)
        if not -LARGEST < self.bottom < self.top < LARGEST:
            raise InputError("The range to scale to is empty.")

    @staticmethod
    def fit(batches: Batches) -> "MinMax":
        def extremes(batch: Batch) -> Array:
            return np.stack([flat(batch.x).min(axis=0), flat(batch.x).max(axis=0)])

        def wider(a: Array, b: Array) -> Array:
            return np.stack([np.minimum(a[0], b[0]), np.maximum(a[1], b[1])])

        return MinMax(*batches.fold("Scaling", extremes, wider).astype(np.float64))

    @property
    def width(self) -> int:
        return len(self.low)

    width_out = width

    def line(self) -> tuple[Array, Array]:
        """The slope and offset for each column."""
        span = self.high - self.low
        slope = (self.top - self.bottom) / np.where(span < 10 * np.finfo(float).eps, 1, span)
        return slope, self.bottom - self.low * slope

    def transform(self, x: Array) -> Array:
        slope, offset = self.line()
        return by_chunks(lambda rows: rows * slope + offset, x, self.width)


@dataclass(frozen=True, eq=False)
class Standard:
    """scikit-learn's StandardScaler: each column less its mean, over its deviation."""

    mean: Array
    variance: Array
    deviation: Array  # 1 for a constant column
    count: float  # of the samples that these are of
    with_mean: bool
    with_std: bool

    def __post_init__(self) -> None:
        for name in ("mean", "variance", "deviation"):
            check_shape(name, getattr(self, name), self.width)
        if not (self.deviation > 0).all():
            raise InputError("The deviations must be above 0.")

    @property
    def width(self) -> int:
        return len(self.mean)

    width_out = width

    def line(self) -> tuple[Array, Array]:
        """The slope and offset for each column."""
        slope = 1 / self.deviation
        return slope, -self.mean * slope * bool(self.with_mean)

    def transform(self, x: Array) -> Array:
        origin = self.mean * bool(self.with_mean)
        return by_chunks(lambda rows: (rows - origin) / self.deviation, x, self.width)


@dataclass(frozen=True, eq=False)
class Projection:
    """scikit-learn's PCA: the place along each principal axis, in its deviations if whitened."""

    mean: Array  # (d,)
    axes: Array  # (k, d)
    variances: Array  # (k,)
    shares: Array  # (k,): of the whole variance
    noise: float  # the mean variance along the other axes
    count: int  # of the samples that these are of
    settings: dict[str, Any]  # PCA's parameters

    def __post_init__(self) -> None:
        check_shape("mean", self.mean, self.width)
        check_shape("axes", self.axes, self.width_out or 1, self.width)
        for name in ("variances", "shares"):
            check_shape(name, getattr(self, name), self.width_out)
        if not isinstance(self.settings, dict) or (self.variances < 0).any():
            raise InputError("The projection's settings or variances are wrong.")

    @property
    def width(self) -> int:
        return len(self.mean)

    @property
    def width_out(self) -> int:
        return len(self.axes)

    def matrix(self) -> Array:
        """(d, k), for rows less the mean."""
        deviations = np.maximum(np.sqrt(self.variances), np.finfo(self.variances.dtype).eps)
        return np.asarray(self.axes.T / (deviations if self.settings.get("whiten") else 1))

    def transform(self, x: Array) -> Array:
        matrix = self.matrix()
        return by_chunks(lambda rows: (rows - self.mean) @ matrix, x, self.width)


@dataclass(frozen=True, eq=False)
class RandomReLU:
    USUAL_COUNT: ClassVar[int] = 1000

    signs: Array  # (features, 1 + d)
    random_state: int | None

    def __post_init__(self) -> None:
        check_shape("signs", self.signs, len(self.signs), self.width + 1)

    @staticmethod
    def draw(count: int, width: int, random_state: int | None) -> "RandomReLU":
        check_count("n_components", count)
        require_memory(9 * count * (width + 1), f"{count:,} random features")
        rng = np.random.default_rng(random_state)
        return RandomReLU(random_relu.random_signs(count, width, rng), random_state)

    @property
    def width(self) -> int:
        return int(self.signs.shape[1] - 1)

    @property
    def width_out(self) -> int:
        return self.width + len(self.signs)

    def transform(self, x: Array) -> Array:
        signs: Array = self.signs.astype(random_relu.result_kind(x))
        size = 2 * signs.itemsize * len(x) * self.width_out
        require_memory(size, f"{self.width_out:,} features of {len(x):,} samples")
        return by_chunks(lambda rows: random_relu.relu_features(rows, signs), x, self.width)


@dataclass(frozen=True)
class Directions:
    view: View

    @property
    def width_out(self) -> int:
        return self.view.size

    def transform(self, x: Array) -> Array:
        return direction_features(as_images(x), self.view)


Step = Directions | MinMax | Projection | RandomReLU | Standard


@dataclass(frozen=True, eq=False)
class Chain(Classifier):
    steps: tuple[Step, ...]
    last: Classifier

    def __post_init__(self) -> None:
        widths = [getattr(part, "width", None) for part in (*self.steps[1:], self.last)]
        if [getattr(step, "width_out", 0) for step in self.steps] != widths:
            raise InputError("Each step of a pipeline must take the matrix that it is given.")
        if not np.array_equal(self.classes, self.last.classes):
            raise InputError("The pipeline and its classifier differ in their classes.")

    def logits(self, x: Array) -> Array:
        def through(rows: slice) -> Array:
            part = x[rows]
            for step in self.steps:
                part = step.transform(part)
            return self.last.logits(part)

        return np.concatenate(list(map_rows(through, len(x), 1000)))


def stages_of(model: Classifier | Step) -> tuple[Any, ...]:
    """A model's steps, if it has any, and then its classifier."""
    return (*model.steps, model.last) if isinstance(model, Chain) else (model,)
