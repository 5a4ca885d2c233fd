"""A kernel machine that gives each candidate a margin for every class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.features.kernel import kernel_features, lift_centres

_BLOCK = 1 << 19  # kernel values at a time, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class Machine:
    """margins(x) = Σⱼ weightsⱼ exp(−‖x − centresⱼ‖²) + bias: above 1 for yes, below −1 for no."""

    centres: Array  # (m, d), float16
    weights: Array  # (m, k)
    bias: Array  # (k,)

    @cached_property
    def lifted(self) -> Array:
        return lift_centres(self.centres.astype(np.float32), 1.0)

    def margins(self, x: Array) -> Array:
        step = max(256, _BLOCK // len(self.centres))
        out = np.empty((len(x), len(self.bias)), np.float32)
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            out[rows] = kernel_features(x[rows], self.lifted) @ self.weights + self.bias
        return out

    def __add__(self, other: "Machine") -> "Machine":
        return Machine(
            np.vstack([self.centres, other.centres]),
            np.vstack([self.weights, other.weights]),
            self.bias + other.bias,
        )
