"""How good predictions are."""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array


@dataclass(frozen=True)
class Confusion:
    """`counts[i, j]` samples of class `classes[i]` were predicted as `classes[j]`.

    A ratio with nothing to divide by is 0, as in scikit-learn.
    """

    classes: Array
    counts: Array

    @staticmethod
    def of(truth: Array, predicted: Array) -> "Confusion":
        classes = np.union1d(truth, predicted)
        cells = np.searchsorted(classes, truth) * len(classes) + np.searchsorted(classes, predicted)
        counts = np.bincount(cells, minlength=len(classes) ** 2)
        return Confusion(classes, counts.reshape(len(classes), -1))

    @property
    def support(self) -> Array:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def errors(self) -> int:
        return int(self.counts.sum() - np.trace(self.counts))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())

    @property
    def precision(self) -> Array:
        return self._right_among(self.counts.sum(axis=0))

    @property
    def recall(self) -> Array:
        return self._right_among(self.support)

    @property
    def f1(self) -> Array:
        return 2 * self._right_among(self.support + self.counts.sum(axis=0))

    def _right_among(self, totals: Array) -> Array:
        return np.asarray(np.diag(self.counts) / np.maximum(totals, 1))


def error_after_rejecting(right: Array, confidence: Array, share: float) -> float:
    """The error rate once the least confident `share` of the samples is set aside."""
    kept = np.argsort(confidence, kind="stable")[int(share * len(right)) :]
    return float(1 - right[kept].mean())


def calibration_error(right: Array, confidence: Array, bins: int = 15) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in equal bins."""
    places = np.minimum(confidence * bins, bins - 1).astype(np.intp)
    return float(np.abs(np.bincount(places, confidence - right)).sum() / len(right))
