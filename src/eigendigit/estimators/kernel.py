"""The classifiers on Gaussian kernel features, which fit in a few passes."""

from typing import Any, ClassVar, Self

import numpy as np

from eigendigit.base.errors import InputError
from eigendigit.estimators.base import NO_SUMS, Classifier, TakesImages, seed_of
from eigendigit.models.base import all_classes
from eigendigit.models.digit import DigitSettings
from eigendigit.models.digit_fit import DigitFit
from eigendigit.models.kernel import KernelSettings
from eigendigit.models.kernel_fit import KernelFit


class _InPasses(Classifier):
    _method: ClassVar[type]
    _fitter: ClassVar[Any]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to samples X and labels y. A weight of 2 counts as two copies, and 0 as none."""
        settings = self._method(**self.get_params() | {"random_state": seed_of(self.random_state)})
        return self._keep(self._fitter.of(settings, self._batches(X, y, sample_weight)))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add samples to the sums and solve again. The first call is `fit`.

        The axes, the centres and the calibration stay as that call set them, so give it a fair
        sample of every class. `classes` is optional.
        """
        if not hasattr(self, "model_"):
            summed = self.fit(X, y, sample_weight)._fit.summed
        elif hasattr(self, "_fit"):
            summed = self._fit.summed.plus(self._batches(X, y, sample_weight, reset=False))
        else:
            raise InputError(NO_SUMS)
        known = all_classes(
            self.classes_, self.classes_ if classes is None else np.asarray(classes)
        )
        return self._keep(self._fit.solved(summed, known))

    def decision_function(self, X: Any) -> Any:
        """Scores whose softmax is `predict_proba`; for two classes, the log odds of the second."""
        logits = self._apply(self._fitted.logits, X)
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def _keep(self, fit: Any) -> Self:
        self._fit, self.model_, self.classes_ = fit, fit.model, fit.model.classes
        return self


class KernelClassifier(_InPasses):
    """Least squares on Gaussian kernel features at chosen centres, for any feature matrix.

    Minimises Σ ‖f(x) − y‖² + α‖f‖² over f(x) = Σⱼ wⱼ exp(−γ‖x − cⱼ‖²) + b. The centres, and in a
    large data set most rows of the sum, are drawn where a cheap first model is unsure. As with any
    kernel method, put features of different units on one scale first.

    Parameters
    ----------
    n_centres : at most this many centres. More are slower and more accurate.
    n_components : distances are measured along at most this many principal axes.
    gamma : γ. None gives 0.6 over the total variance along those axes.
    alpha : α.
    random_state : the seed of the draws.
    """

    _method, _fitter = KernelSettings, KernelFit

    def __init__(
        self,
        n_centres: int = KernelSettings.n_centres,
        n_components: int = KernelSettings.n_components,
        gamma: float | None = None,
        alpha: float = KernelSettings.alpha,
        random_state: Any = KernelSettings.random_state,
    ) -> None:
        self.n_centres = n_centres
        self.n_components = n_components
        self.gamma = gamma
        self.alpha = alpha
        self.random_state = random_state


class DigitClassifier(_InPasses, TakesImages):
    """Classifies images of single digits, as accurately as a small CNN.

    >>> model = DigitClassifier().fit(images, labels)
    >>> model.predict(new_images), model.predict_proba(new_images).max(axis=1)

    Images are (n, h, w) or flat squares, of any size, value range and polarity, and these may
    differ between `fit` and `predict`. Frames, underlines and shadows are removed. It is a
    KernelClassifier on DirectionFeatures that also learns from distorted copies of hard images,
    and lets a small model answer the easy ones. Only the ratios of sample weights matter.

    Parameters
    ----------
    effort : "fast", or "best", which averages larger models on a second layer of features.
    random_state : the seed of the draws and distortions.
    """

    _method, _fitter = DigitSettings, DigitFit

    def __init__(
        self, effort: str = DigitSettings.effort, random_state: Any = DigitSettings.random_state
    ) -> None:
        self.effort = effort
        self.random_state = random_state
