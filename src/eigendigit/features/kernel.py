"""Gaussian kernel features: exp(−γ‖x − c‖²) for each centre c."""

import numpy as np

from eigendigit.base.arrays import Array


def lift_centres(centres: Array, gamma: float) -> Array:
    """(d + 2, m), such that one product with [x, ‖x‖², 1] gives every exponent."""
    lengths = np.einsum("ij,ij->i", centres, centres)
    lifted = np.vstack([2 * centres.T, -np.ones(len(centres)), -lengths])
    return np.ascontiguousarray(gamma * lifted, np.float32)


def kernel_features(x: Array, lifted: Array) -> Array:
    """Features of rows (n, d) at centres from `lift_centres`: float32, (n, m)."""
    rows = np.empty((len(x), len(lifted)), np.float32)
    rows[:, :-2] = x
    rows[:, -2] = np.einsum("ij,ij->i", x, x)
    rows[:, -1] = 1
    exponents = rows @ lifted
    return np.exp(exponents, out=exponents)
