"""The least-squares classifier (Boyd and Vandenberghe, Applied Linear Algebra, chapter 14)."""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array, check_amount, check_shape, flat
from eigendigit.datasets.batches import Batch, Batches
from eigendigit.linalg import sums
from eigendigit.models.base import Classifier, all_classes, by_chunks, check_classes


@dataclass(frozen=True)
class LabelSums:
    """Sums whose targets are 1 for the class and 0 otherwise, so a class can join at any time."""

    classes: Array
    totals: sums.Sums

    def over(self, classes: Array) -> sums.Sums:
        return self.totals.mixed((self.classes[:, None] == classes).astype(np.float64))


@dataclass(frozen=True)
class LeastSquaresMethod:
    """The settings, and how to fit with them."""

    alpha: float | str = "auto"

    def __post_init__(self) -> None:
        if self.alpha != "auto":
            check_amount('alpha, unless it is "auto",', self.alpha)

    @staticmethod
    def summarise(batch: Batch) -> LabelSums:
        classes, codes = np.unique(batch.labels, return_inverse=True)
        targets = (codes[:, None] == np.arange(len(classes))).astype(np.float64)
        return LabelSums(classes, sums.sums_of(flat(batch.x), targets, batch.weights))

    @staticmethod
    def merge(a: LabelSums, b: LabelSums) -> LabelSums:
        classes = all_classes(a.classes, b.classes)
        return LabelSums(classes, sums.merge(a.over(classes), b.over(classes)))

    @staticmethod
    def classes_of(totals: LabelSums) -> Array:
        return totals.classes

    def fit(self, batches: Batches) -> "LeastSquaresModel":
        return self.solve(batches.fold("Summing", self.summarise, self.merge))

    def solve(self, totals: LabelSums, classes: Array | None = None) -> "LeastSquaresModel":
        """`classes` may add labels that have no samples yet."""
        from eigendigit.linalg.solve import least_squares  # SciPy, which predicting does without

        classes = totals.classes if classes is None else classes
        check_classes(classes)
        alpha = None if self.alpha == "auto" else float(self.alpha)
        found = least_squares(totals.over(classes), alpha)
        # Were the scores Gaussian around each class's mean, this would turn them into log odds.
        sharpness = (len(classes) - 1) / (2 * found.error) if found.error else 1.0
        weights, intercept = 2 * found.weights, 2 * found.intercept - 1  # to targets of ±1
        return LeastSquaresModel(classes, self, weights, intercept, found.alpha, sharpness)


@dataclass(frozen=True, eq=False)
class LeastSquaresModel(Classifier):
    method: LeastSquaresMethod
    weights: Array  # (d, classes)
    intercept: Array  # (classes,)
    alpha: float  # the ridge that was used
    sharpness: float

    def __post_init__(self) -> None:
        super().__post_init__()
        check_shape("weights", self.weights, self.width, len(self.classes))
        check_shape("intercept", self.intercept, len(self.classes))
        check_amount("alpha", self.alpha)
        check_amount("sharpness", self.sharpness)

    @property
    def width(self) -> int:
        return len(self.weights)

    def scores(self, x: Array) -> Array:
        """(n, classes): near +1 for the class and −1 for the others."""
        return by_chunks(lambda rows: rows @ self.weights + self.intercept, x, self.width)

    def logits(self, x: Array) -> Array:
        return self.sharpness * self.scores(x)
