"""Distortions that a hand could have made, as warps of the normalised canvas."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.features.normalise import SIDE

_OFFSETS = np.arange(SIDE) - (SIDE - 1) / 2
_KNOTS = 5


def affine_warps(matrices: Array, shifts: Array) -> Array:
    """Warps, (n, 2, 32, 32), that show at (y, x) what lies at `matrix @ (y, x) + shift`."""
    grid = np.stack(np.meshgrid(_OFFSETS, _OFFSETS, indexing="ij"))
    warps = np.tensordot(matrices, grid, 1) + shifts[:, :, None, None]
    return np.ascontiguousarray(warps, np.float32)


def random_warps(
    count: int, rng: np.random.Generator, affine: float = 0.07, elastic: float = 1.0
) -> Array:
    """Small random affine maps plus smooth bends of about `elastic` canvas pixels."""
    matrices = np.eye(2) + affine * rng.standard_normal((count, 2, 2))
    knots = np.linspace(_OFFSETS[0], _OFFSETS[-1], _KNOTS)
    bumps = np.exp(-0.5 * ((_OFFSETS[:, None] - knots) / (0.6 * SIDE / (_KNOTS - 1))) ** 2)
    bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
    bends = elastic * bumps @ rng.standard_normal((count, 2, _KNOTS, _KNOTS)) @ bumps.T
    return np.asarray(affine_warps(matrices, np.zeros((count, 2))) + bends, np.float32)


def halved(warps: Array) -> Array:
    """The same warps for a canvas of half the side."""
    return np.asarray((warps[:, :, ::2, ::2] + warps[:, :, 1::2, 1::2]) / 4)
