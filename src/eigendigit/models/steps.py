"""Frozen preprocessing steps, and a classifier with such steps before it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eigendigit.base.arrays import LARGEST, Array, check_count, check_shape, flat
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.base.threads import map_rows
from eigendigit.datasets.batches import Batch, Batches
from eigendigit.features import random_relu
from eigendigit.features.directions import View, as_images, direction_features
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


Step = Directions | MinMax | RandomReLU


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
