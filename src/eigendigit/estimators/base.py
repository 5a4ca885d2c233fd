"""What the scikit-learn faces share: validating input, and Dask arrays beside NumPy's."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from eigendigit.base.arrays import Array, flat
from eigendigit.datasets.batches import Batches, in_memory
from eigendigit.features.images import as_images
from eigendigit.models.levels import Levels, merged

NO_SUMS = "A model file holds no sums to add to. Use fit, on all the data."
_CHECKS: dict[str, Any] = {"dtype": "numeric", "ensure_all_finite": False}  # the models check that


def is_dask(x: Any) -> bool:
    return "dask.array" in sys.modules and isinstance(x, sys.modules["dask.array"].Array)


def seed_of(random_state: Any) -> int | None:
    """A seed from whatever scikit-learn allows as a random_state."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return random_state  # type: ignore[no-any-return]


class Estimator(BaseEstimator):
    """Takes a matrix, or images (n, h, w), which it flattens.

    It remembers the range and polarity of what it was fitted to, and warns of data with others.
    """

    _levels: Levels | None = None
    _any_scale: ClassVar[bool] = False  # whether x and 255 x get the same answers

    def _shaped(self, X: Any) -> Any:
        if isinstance(X, list | tuple):
            X = np.asarray(X)
        if is_dask(X) and np.isnan(X.shape[0]):
            X = X.copy().compute_chunk_sizes()
        if getattr(X, "ndim", 0) == 4 and 1 in (X.shape[1], X.shape[3]):  # one colour channel
            X = X[..., 0] if X.shape[3] == 1 else X[:, 0]
        return X

    def _matrix(self, X: Any) -> Any:
        X = self._shaped(X)
        return flat(X) if getattr(X, "ndim", 0) == 3 else X

    def _samples(self, X: Any, reset: bool = False) -> Any:
        X = validate_data(
            self, self._matrix(X), reset=reset, skip_check_array=is_dask(X), **_CHECKS
        )
        if reset:
            self._levels = _levels_of(X)
        return X

    def _labelled(self, X: Any, y: Any, reset: bool) -> tuple[Array, Array]:
        X, y = validate_data(self, self._matrix(X), y, reset=reset, **_CHECKS)
        self._levels = merged(None if reset else self._levels, Levels.of(X))
        return X, y

    def _batches(self, X: Any, y: Any, weights: Any, reset: bool = True) -> Batches:
        if is_dask(X):
            from eigendigit.datasets.partitions import of_dask_array

            return of_dask_array(self._samples(X, reset), y, weights)
        X, y = self._labelled(X, y, reset)
        check_classification_targets(y)
        return in_memory(X, y, None if weights is None else np.asarray(weights, np.float64))

    def _apply(self, function: Callable[[Array], Array], X: Any) -> Any:
        """`function` of the validated samples: lazily, for a Dask array."""
        X = self._samples(X)
        if self._levels:
            function = partial(_watched, function, self._levels, self._any_scale)
        if is_dask(X):
            from eigendigit.datasets.partitions import map_partitions

            return map_partitions(function, X)
        return function(X)


def _levels_of(X: Any) -> Levels | None:
    """Of a Dask array, those of its first partition, which are found where that lies."""
    if not is_dask(X):
        return Levels.of(X)
    from eigendigit.datasets.partitions import of_first_partition

    return of_first_partition(Levels.of, X)


def _watched(
    function: Callable[[Array], Array], levels: Levels, any_scale: bool, x: Array
) -> Array:
    result = function(x)
    if objection := levels.objection(x, any_scale):
        warnings.warn(objection, stacklevel=4)
    return result


class TakesImages(Estimator):
    """Takes images of any size, as (n, h, w) or as flat squares."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _samples(self, X: Any, reset: bool = False) -> Any:
        X = self._shaped(X)
        return as_images(X if is_dask(X) else check_array(X, allow_nd=True, **_CHECKS))

    def _labelled(self, X: Any, y: Any, reset: bool) -> tuple[Array, Array]:
        return self._samples(X), column_or_1d(y, warn=True)


class Classifier(ClassifierMixin, Estimator):
    """Predicts with its frozen `model_`."""

    @property
    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.model_

    def predict(self, X: Any) -> Any:
        """The most probable label for each sample."""
        return self._apply(self._fitted.predict, X)

    def predict_proba(self, X: Any) -> Any:
        """(n, classes), in the order of `classes_`."""
        return self._apply(self._fitted.predict_proba, X)


def sign_if_binary(scores: Any) -> Any:
    """scikit-learn's decision function: for two classes one column, positive for the second."""
    return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores
