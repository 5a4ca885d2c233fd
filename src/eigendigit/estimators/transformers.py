"""The feature maps, as scikit-learn transformers."""

from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from eigendigit.base.arrays import check_finite
from eigendigit.estimators.base import Estimator, TakesImages, is_dask, seed_of
from eigendigit.features.directions import View
from eigendigit.models.steps import Directions, RandomReLU


class DirectionFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TakesImages):
    """Turns images into how much stroke edge runs in each of eight directions, and where.

    Each image is first centred, scaled and set upright by its moments, so its size, value range
    and polarity do not matter. There is nothing to learn: `fit` only checks the settings.

    Parameters
    ----------
    span : standard deviations of the ink that the canvas covers.
    aspect : 1 keeps the aspect ratio, and 0 fills the canvas both ways.
    upright : the share of the slant that is removed.
    grid : pooling centres along each side. There are 8 · grid² features.
    bends : give instead 1,024 features of where edges end and turn. Use it with a grid near 12.
    side : the canvas is 32 pixels square, or 16, which is quicker and suits a grid up to 5.
    """

    def __init__(
        self,
        span: float = View.span,
        aspect: float = View.aspect,
        upright: float = View.upright,
        grid: int = View.grid,
        bends: bool = False,
        side: int = View.side,
    ) -> None:
        self.span = span
        self.aspect = aspect
        self.upright = upright
        self.grid = grid
        self.bends = bends
        self.side = side

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    @property
    def model_(self) -> Directions:
        return Directions(View(**self.get_params()))

    @property
    def _n_features_out(self) -> int:
        return self.model_.width_out

    def fit(self, X: Any, y: Any = None) -> Self:
        self._samples(X), self.model_
        return self

    def transform(self, X: Any) -> Any:
        """float32 rows of unit length, or of zeros for a blank image."""
        return self._apply(self.model_.transform, X)


class RandomReLUFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Keeps x and appends max(R·[1, x], 0), where R has random entries of ±1.

    Parameters
    ----------
    n_components : the rows of R.
    random_state : the seed of R.
    """

    def __init__(
        self, n_components: int = RandomReLU.USUAL_COUNT, random_state: Any = None
    ) -> None:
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
