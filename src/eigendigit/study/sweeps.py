"""Many fits from one pass over the training images, because sums merge and can be cut down."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.progress import report
from eigendigit.datasets.batches import Mapped, in_memory
from eigendigit.linalg.sums import Rows, Sums
from eigendigit.models.base import by_chunks
from eigendigit.models.least_squares import LeastSquaresMethod, LeastSquaresModel
from eigendigit.models.metrics import Confusion
from eigendigit.models.steps import Chain, RandomReLU
from eigendigit.models.subspace import SubspaceMethod
from eigendigit.study.material import SEED, places_in_class

FOLDS = 5
USUAL_RANKS, MOST_RANKS = 20, 100
_PATIENCE = 5  # ranks: cross-validation is noisy, and often gains again after a few that do not


def cross_validate_ranks(x: Array, labels: Array) -> Array:
    """The subspace classifier's accuracy at ranks 1, 2, …, over folds that share out every class.

    It goes to `USUAL_RANKS`, and on from there until `_PATIENCE` ranks have brought no gain.
    """
    classes, codes = np.unique(labels, return_inverse=True)
    folds = np.empty(len(x), np.intp)
    folds[np.lexsort((places_in_class(codes), codes))] = np.arange(len(x)) % FOLDS
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    method = SubspaceMethod(MOST_RANKS)
    sums = [
        in_memory(x[part], labels[part]).fold("Summing the folds", method.summarise, method.merge)
        for part in parts
    ]
    models = []
    for fold in range(len(parts)):
        report("Cross-validating", fold, len(parts))
        models.append(method.solve(reduce(method.merge, sums[:fold] + sums[fold + 1 :]), classes))

    def right_up_to(rank: int) -> Array:
        pairs = zip(models, parts, strict=True)
        hits = [m.predict_ranks(x[part], range(1, rank + 1)) == labels[part] for m, part in pairs]
        return np.asarray(np.hstack(hits).sum(axis=1))

    right, last = right_up_to(2 * USUAL_RANKS), USUAL_RANKS
    while last < MOST_RANKS and right[:last].argmax() >= last - _PATIENCE:
        last += 1
        right = right if last <= len(right) else right_up_to(MOST_RANKS)
    return right[:last] / len(x)


@dataclass(frozen=True)
class FeatureSweep:
    """Least squares on the pixels and the first `counts[i]` of one draw of random features."""

    counts: Sequence[int]
    train: list[Confusion]
    test: list[Confusion]
    model: Chain  # with all the features
    fit_seconds: float
    with_ridge: Chain  # the same, with the ridge that generalised cross-validation chooses
    ridge_seconds: float


def sweep_random_features(
    train: tuple[Array, Array], test: tuple[Array, Array], counts: Sequence[int]
) -> FeatureSweep:
    start = time.perf_counter()
    step, method = RandomReLU.draw(max(counts), train[0].shape[1], SEED), LeastSquaresMethod(0)
    batches = Mapped(in_memory(*train), step.transform, step.width_out)
    sums = batches.fold("Summing random features", method.summarise, method.merge)
    summed = time.perf_counter() - start

    def solve_all(chosen: LeastSquaresMethod) -> tuple[LeastSquaresModel, float]:
        start = time.perf_counter()
        return chosen.solve(sums), summed + time.perf_counter() - start

    (full, seconds), (ridged, ridge_seconds) = map(solve_all, (method, LeastSquaresMethod("auto")))

    def solve(count: int) -> LeastSquaresModel:
        report("Solving with fewer random features", counts.index(count), len(counts))
        return method.solve(replace(sums, totals=_leading(sums.totals, step.width + count)))

    models = [full if count == max(counts) else solve(count) for count in counts]

    def predict(rows: Array) -> Array:
        features = step.transform(rows).astype(np.float64)
        return np.column_stack([model.predict(features[:, : model.width]) for model in models])

    def judge(x: Array, labels: Array) -> list[Confusion]:
        predicted = by_chunks(predict, x, step.width, step.width_out)
        return [Confusion.of(labels, column) for column in predicted.T]

    plain, chosen = (Chain(last.classes, (step,), last) for last in (full, ridged))
    return FeatureSweep(counts, judge(*train), judge(*test), plain, seconds, chosen, ridge_seconds)


def _leading(sums: Sums, width: int) -> Sums:
    """The sums that the first `width` columns alone would have given."""
    if isinstance(sums, Rows):
        return replace(sums, x=sums.x[:, :width])
    return replace(sums, x_mean=sums.x_mean[:width], xx=sums.xx[:width, :width], xy=sums.xy[:width])
