"""The feature maps, as scikit-learn transformers."""

from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from eigendigit.base.arrays import check_finite
from eigendigit.estimators.base import Estimator, is_dask, seed_of
from eigendigit.models.steps import RandomReLU


class RandomReLUFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Keeps x and appends max(R·[1, x], 0), where R has random entries of ±1.

    Parameters
    ----------
    n_components : the rows of R.
    random_state : the seed of R.
    """

    def __init__(self, n_components: int = 1000, random_state: Any = None) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._samples(X, reset=True)
        if not is_dask(X):
            check_finite(X)
        self.model_ = RandomReLU.draw(self.n_components, X.shape[1], seed_of(self.random_state))
        return self

    @property
    def components_(self) -> Any:
        """R: (n_components, 1 + d)."""
        return self.model_.signs

    @property
    def _n_features_out(self) -> int:
        return self.model_.width_out

    def transform(self, X: Any) -> Any:
        """(n, d + n_components): float32 for 8-bit or float32 input, and otherwise float64."""
        check_is_fitted(self)
        return self._apply(self.model_.transform, X)
