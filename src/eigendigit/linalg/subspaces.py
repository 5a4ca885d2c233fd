"""The SVD of rows that are not centred, and distances from the subspaces that it gives."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.linalg.sums import Moments, Rows, Sums

_EPSILON = np.finfo(np.float64).eps
_TRUSTED = 1e-8  # a square this far below the largest has lost half its digits


def principal_vectors(sums: Sums, rank: int) -> tuple[Array, Array]:
    """All the nonzero singular values, and up to `rank` leading vectors as columns (d, rank).

    Each vector's sign makes the sum of its entries positive.
    """
    if isinstance(sums, Rows):
        values, vectors = _of_rows(sums.x * np.sqrt(sums.weights)[:, None])
    else:
        values, vectors = _of_moments(sums, rank)
    vectors = vectors[:, :rank]
    return values, vectors * np.where(vectors.sum(axis=0) < 0, -1, 1)


def _of_rows(rows: Array) -> tuple[Array, Array]:
    vectors, values, _ = np.linalg.svd(rows.T, full_matrices=False)
    real = values > max(rows.shape) * _EPSILON * values[0]
    return values[real], vectors[:, real]


def _of_moments(sums: Moments, rank: int) -> tuple[Array, Array]:
    used = np.flatnonzero((np.diag(sums.xx) > 0) | (sums.x_mean != 0))
    mean, scatter = np.sqrt(sums.weight) * sums.x_mean[used], sums.xx[np.ix_(used, used)]
    values, vectors = _of_gram(scatter + np.outer(mean, mean))
    wanted = min(rank, len(used))
    if wanted and (len(values) < wanted or values[wanted - 1] ** 2 < _TRUSTED * values[0] ** 2):
        # A large mean may have drowned the rest. These rows have the same SVD, unsquared.
        values, vectors = _of_gram(scatter)
        values, vectors = _of_rows(np.vstack([mean, (vectors * values).T]))
    whole = np.zeros((len(sums.x_mean), min(rank, len(values))))
    whole[used] = vectors[:, :rank]
    return values, whole


def _of_gram(gram: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(gram)
    real = values > len(values) * _EPSILON * values.max(initial=0)
    return np.sqrt(values[real][::-1]), vectors[:, real][:, ::-1]


def squared_residuals(x: Array, bases: Array) -> Array:
    """‖z − UUᵀz‖² / ‖z‖² for each row z, class, and rank from 1 up: (n, classes, rank).

    `bases` is (classes, rank, d), with orthonormal or zero rows. By Pythagoras one projection
    serves every rank. A row of zeros has residual 1.
    """
    classes, rank, width = bases.shape
    x = np.asarray(x, np.float64)
    length = np.einsum("ij,ij->i", x, x)
    parts = (x @ bases.reshape(-1, width).T).reshape(len(x), classes, rank)
    scale = 1 / np.where(length > 0, length, 1)
    squares = parts**2 * scale[:, None, None]
    left: Array = 1 - np.cumsum(squares, axis=2)
    for c in np.flatnonzero((left[:, :, -1] < _TRUSTED).any(axis=0)):
        rows = left[:, c, -1] < _TRUSTED  # 1 − 0.99999999… says little: subtract vectors instead
        outside = ((x[rows] - parts[rows, c] @ bases[c]) ** 2).sum(axis=1) * scale[rows]
        tail = np.column_stack([squares[rows, c, 1:], outside])
        left[rows, c] = np.cumsum(tail[:, ::-1], axis=1)[:, ::-1]
    return left


def principal_axes(centred: Array, count: int, rng: np.random.Generator) -> Array:
    """Up to `count` orthonormal directions of most variance, as columns. Quick, not exact."""
    if centred.shape[1] > 8 * count:  # narrow the search by subspace iteration
        span = centred.T @ rng.standard_normal((len(centred), 2 * count), np.float32)
        span = np.linalg.qr(centred.T @ (centred @ np.linalg.qr(span)[0]))[0]
        return np.asarray(span @ principal_axes(centred @ span, count, rng))
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
