"""The two textbook classifiers, which fit from sums that merge."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from eigendigit.base.arrays import Array, check_count
from eigendigit.base.errors import InputError
from eigendigit.estimators.base import NO_SUMS, Classifier, sign_if_binary
from eigendigit.models.base import all_classes
from eigendigit.models.least_squares import LeastSquaresMethod
from eigendigit.models.subspace import SubspaceMethod


@dataclass
class _Pending:
    """Sums that are solved when first needed, so that many small batches cost one solve."""

    method: Any
    totals: Any
    classes: Array

    @cached_property
    def model(self) -> Any:
        return self.method.solve(self.totals, self.classes)


class _FromSums(Classifier):
    _method: ClassVar[type]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to samples X, as (n, d) or (n, h, w), and labels y. A weight of 2 counts twice."""
        self._add(None, X, y, None, sample_weight).model_  # noqa: B018  # solve now
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add samples. Batches of any size, in any order, give what one `fit` gives.

        `classes` is optional: a new label may appear in any batch.
        """
        return self._add(getattr(self, "_pending", None), X, y, classes, sample_weight)

    def _add(self, before: _Pending | None, X: Any, y: Any, classes: Any, weights: Any) -> Self:
        if before and before.totals is None:
            raise InputError(NO_SUMS)
        method = self._method(**self.get_params())
        batches = self._batches(X, y, weights, reset=before is None)
        totals = batches.fold("Summing", method.summarise, method.merge)
        known = [method.classes_of(totals)] + ([] if classes is None else [np.asarray(classes)])
        if before:
            known.append(before.classes)
        self.classes_ = all_classes(*known)
        totals = method.merge(before.totals, totals) if before else totals
        self._pending = _Pending(method, totals, self.classes_)
        return self

    @property
    def model_(self) -> Any:
        """The frozen model."""
        return self._pending.model

    @model_.setter
    def model_(self, model: Any) -> None:
        self._pending = _Pending(model.method, None, model.classes)
        self._pending.model = model


class SubspaceClassifier(_FromSums):
    """Picks the class whose SVD subspace leaves the least residual ‖z − UUᵀz‖ / ‖z‖.

    U holds the first left singular vectors of the class's samples, which are not centred.

    Parameters
    ----------
    rank : vectors for each class. It is capped below the number of features, and a class whose
        samples span fewer dimensions uses those it has.
    class_ranks : other ranks for some labels, such as `{1: 4}`.
    early_exit : a margin. A sample is answered from each class's first vector alone if its second
        least residual exceeds the least by more than this.
    """

    _method, _any_scale = SubspaceMethod, True

    def __init__(
        self,
        rank: int = SubspaceMethod.rank,
        class_ranks: Mapping[Any, int] | None = None,
        early_exit: float | None = None,
    ) -> None:
        self.rank = rank
        self.class_ranks = class_ranks
        self.early_exit = early_exit

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on two features, a subspace is a line
        return tags

    @property
    def bases_(self) -> list[Array]:
        """For each class, its orthonormal vectors as columns: (d, rank)."""
        pairs = zip(self.model_.bases, self.model_.ranks, strict=True)
        return [basis[:rank].T for basis, rank in pairs]

    @property
    def singular_values_(self) -> list[Array]:
        """For each class, all its nonzero singular values, largest first."""
        return [values[values > 0] for values in self.model_.spectra]

    def residuals(self, X: Any) -> Any:
        """Relative residuals, (n, classes). A sample that left early has the first stage's."""
        return self._apply(self._fitted.residuals, X)

    def decision_function(self, X: Any) -> Any:
        """Minus the squared residuals; for two classes, one column, positive for the second."""
        return sign_if_binary(-(self.residuals(X) ** 2))

    def left_early(self, X: Any) -> Any:
        """Whether the first stage answers each sample."""
        return self._apply(self._fitted.left_early, X)

    def predict_ranks(self, X: Any, ranks: Iterable[int]) -> Any:
        """Labels for each of `ranks`, (len(ranks), n), from one projection and with no early exit.

        A class in `class_ranks` never uses more vectors than is set there.
        """
        model, ranks = self._fitted, list(ranks)
        for rank in ranks:
            check_count("Each rank", rank)
        if (most := max(ranks, default=0)) > model.method.rank:
            if self._pending.totals is None:
                raise InputError(f"The model file holds ranks up to {model.method.rank}.")
            model = replace(model.method, rank=most).solve(self._pending.totals, self.classes_)
        return self._apply(lambda rows: model.predict_ranks(rows, ranks).T, X).T


class LeastSquaresClassifier(_FromSums):
    """Minimises ‖XW + b − Y‖² + α‖W‖², where Y is +1 for a sample's class and −1 otherwise.

    Parameters
    ----------
    alpha : the ridge, as in scikit-learn's RidgeClassifier. 0 gives the minimum-norm solution.
        "auto" picks it by generalised cross-validation, in closed form.
    """

    _method = LeastSquaresMethod

    def __init__(self, alpha: float | str = LeastSquaresMethod.alpha) -> None:
        self.alpha = alpha

    @property
    def _columns(self) -> slice:
        return slice(1 if len(self.classes_) == 2 else 0, None)

    @property
    def coef_(self) -> Array:
        """(classes, d), or (1, d) for two classes."""
        return np.asarray(self.model_.weights.T[self._columns])

    @property
    def intercept_(self) -> Array:
        return np.asarray(self.model_.intercept[self._columns])

    @property
    def alpha_(self) -> float:
        """The ridge that was used."""
        return float(self.model_.alpha)

    def decision_function(self, X: Any) -> Any:
        """XW + b; for two classes, one column that is positive for the second."""
        return sign_if_binary(self._apply(self._fitted.scores, X))
