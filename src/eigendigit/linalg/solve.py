"""Least squares from sums: minimise Σ w‖y − xW − b‖² + α‖W‖², with b left free."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from eigendigit.base.arrays import Array
from eigendigit.linalg.sums import Moments, Rows, Sums

_EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Solution:
    weights: Array  # (d, k)
    intercept: Array  # (k,)
    alpha: float
    error: float  # an estimate of the mean ‖y − xW − b‖² on new rows


def least_squares(sums: Sums, alpha: float | None) -> Solution:
    """Solve with a ridge `alpha`: 0 gives the minimum-norm answer, and None chooses the ridge.

    The choice minimises generalised cross-validation, RSS / (n − degrees of freedom)², which the
    eigenvalues of the Gram matrix give for every ridge at once.
    """
    if isinstance(sums, Rows):
        return _from_rows(sums, alpha)
    if alpha is None:
        alpha = _best_ridge(sums)
    weights, freedom = minimum_norm(sums.xx, sums.xy, alpha)
    left = sums.yy - np.vdot(weights, sums.xy + alpha * weights)
    error = _on_new_rows(float(left), freedom, sums.count, sums.weight, sums.yy)
    return Solution(weights, sums.y_mean - sums.x_mean @ weights, alpha, error)


def minimum_norm(gram: Array, right: Array, alpha: float = 0) -> tuple[Array, float]:
    """The shortest W with (G + αI) W = right, and its degrees of freedom, tr G(G + αI)⁺.

    Squaring the data squares its condition number, so a plain cut-off loses real directions, such
    as a pixel that is faintly inked once. Scaling to a unit diagonal first keeps them. Pivoted
    Cholesky then gives one solution and the null space, which is projected out of it.
    """
    weights = np.zeros(right.shape)
    used = np.flatnonzero(np.diag(gram) > 0)
    if not len(used):
        return weights, 0
    scale = 1 / np.sqrt(np.diag(gram)[used] + alpha)
    unit = gram.take(used, axis=0).take(used, axis=1)
    unit *= scale
    unit *= scale[:, None]
    np.fill_diagonal(unit, 1)
    floor = 16 * max(len(used), 64) * _EPSILON
    factor, pivots, rank, _ = linalg.lapack.dpstrf(unit.T, tol=floor, lower=1, overwrite_a=1)
    order, scale = used[pivots - 1], scale[pivots - 1, None]
    lower = np.asfortranarray(factor[:rank, :rank])
    found = np.zeros((len(used), right.shape[1]))
    found[:rank] = linalg.cho_solve((lower, True), (right[order] * scale)[:rank])
    found *= scale
    if rank < len(used):
        dependent = linalg.solve_triangular(lower, factor[rank:, :rank].T, lower=True, trans="T")
        null, _ = np.linalg.qr(np.vstack([-dependent, np.eye(len(used) - rank)]) * scale)
        found -= null @ (null.T @ found)
    weights[order] = found
    inverse = linalg.lapack.dtrtri(np.tril(lower), lower=1)[0] * scale[:rank].T if alpha else 0
    return weights, float(rank - alpha * np.vdot(inverse, inverse))


def penalised(moments: Moments, penalty: Array) -> tuple[Array, Array]:
    """W and b under the penalty tr(Wᵀ penalty W), for sums that may be rough.

    A ridge at the level of float32's rounding keeps the matrix positive definite.
    """
    for share in (1e-8, 1e-7, 1e-6, 1e-4, 1):
        system = moments.xx + penalty
        system.flat[:: len(system) + 1] += share * np.trace(moments.xx) + 1e-12
        factor, failed = linalg.lapack.dpotrf(system.T, lower=1, overwrite_a=1, clean=0)
        if not failed:
            break
    weights = linalg.cho_solve((factor, True), moments.xy, check_finite=False)
    return weights, moments.y_mean - moments.x_mean @ weights


def _best_ridge(sums: Moments) -> float:
    """Reduce to a tridiagonal T = QᵀGQ, whose eigenvectors cost far less than those of G."""
    used = np.flatnonzero(np.diag(sums.xx) > 0)
    gram, right = sums.xx.take(used, axis=0).take(used, axis=1), sums.xy[used]
    if len(used) < 2:
        values, turned = np.diag(gram), right
    else:
        room = 64 * max(right.shape)
        reflectors, middle, beside, tau, _ = linalg.lapack.dsytrd(gram.T, lower=1, lwork=room)
        right[1:] = linalg.lapack.dormqr("L", "T", reflectors[1:, :-1], tau, right[1:], room)[0]
        values, vectors = linalg.eigh_tridiagonal(middle, beside)
        turned = vectors.T @ right
    real = values > len(values) * _EPSILON * values.max(initial=0)
    explained = (turned[real] ** 2).sum(axis=1) / values[real]
    return _cross_validate(values[real], explained, sums.yy, max(sums.count, sums.weight))


def _cross_validate(values: Array, explained: Array, total: float, rows: float) -> float:
    """The best ridge, given each eigenvalue and the sum of squares that its direction explains."""
    if not len(values):
        return 1.0
    ridges = values.max() * np.logspace(-15, 2, 17 * 8 + 1)
    ridges = ridges[ridges > values.min() / 1000]
    shrunk = ridges[:, None] / (values + ridges[:, None])
    left = max(total - explained.sum(), 1e-10 * total) + shrunk**2 @ explained
    free = max(rows - 1 - len(values), 0) + shrunk.sum(axis=1)
    return float(ridges[np.argmin(left / free**2)])


def _from_rows(rows: Rows, alpha: float | None) -> Solution:
    """With far fewer rows than features, the thin SVD of the rows is the cheaper way."""
    weight, root = float(rows.weights.sum()), np.sqrt(rows.weights)[:, None]
    x = np.subtract(rows.x, rows.x[0], dtype=np.float64)
    offset, y_mean = rows.weights @ x / weight, rows.weights @ rows.y / weight
    y = (rows.y - y_mean) * root
    v, singular, ut = np.linalg.svd(((x - offset) * root).T, full_matrices=False)
    real = singular > max(x.shape) * _EPSILON * singular[0]
    v, singular, turned = v[:, real], singular[real], ut[real] @ y
    total, explained = float(np.vdot(y, y)), (turned**2).sum(axis=1)
    if alpha is None:
        alpha = _cross_validate(singular**2, explained, total, max(len(x), weight))
    kept = singular**2 / (singular**2 + alpha)
    weights = v @ (turned * (kept / singular)[:, None])
    left = total - float(kept * (2 - kept) @ explained)
    error = _on_new_rows(left, float(kept.sum()), len(x), weight, total)
    return Solution(weights, y_mean - (rows.x[0] + offset) @ weights, alpha, error)


def _on_new_rows(left: float, freedom: float, count: int, weight: float, total: float) -> float:
    """Generalised cross-validation's estimate, and no more than guessing the mean would give."""
    spare = 1 - (freedom + 1) / max(count, weight)
    return (min(max(left, 1e-6 * total) / spare**2, total) if spare > 1e-6 else total) / weight
