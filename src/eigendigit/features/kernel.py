"""Gaussian kernel features: exp(−γ‖x − c‖²) for each centre c."""

import numpy as np

from eigendigit.base.arrays import Array

_BLOCK = 1 << 17  # kernel values at a time, so that they stay in the cache
_LEAST_ROWS = 256  # with fewer, BLAS spends its time repacking the centres


def lift_centres(centres: Array, gamma: float) -> Array:
    """(d + 2, m), such that one product with [x, ‖x‖², 1] gives every exponent."""
    lengths = np.einsum("ij,ij->i", centres, centres)
    lifted = np.vstack([2 * centres.T, -np.ones(len(centres)), -lengths])
    return np.ascontiguousarray(gamma * lifted, np.result_type(centres, np.float32))


def kernel_features(x: Array, lifted: Array) -> Array:
    """Features of rows (n, d) at centres from `lift_centres`, in their precision: (n, m)."""
    rows = np.empty((len(x), len(lifted)), lifted.dtype)
    rows[:, :-2] = x
    rows[:, -2] = np.vecdot(rows[:, :-2], rows[:, :-2])
    rows[:, -1] = 1
    exponents: Array = rows @ lifted
    np.exp(exponents, out=exponents)
    return exponents


def kernel_sums(x: Array, lifted: Array, weights: Array) -> Array:
    """`kernel_features(x, lifted) @ weights`, a block of rows at a time."""
    step = max(_LEAST_ROWS, _BLOCK // len(weights))
    if len(x) <= step:
        return kernel_features(x, lifted).dot(weights)  # type: ignore[no-any-return]
    blocks = (x[start : start + step] for start in range(0, len(x), step))
    return np.concatenate([kernel_features(block, lifted) @ weights for block in blocks])
