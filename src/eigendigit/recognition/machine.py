"""A kernel machine that gives each candidate a margin for every class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.features.kernel import kernel_sums, lift_centres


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
        return np.asarray(kernel_sums(x, self.lifted, self.weights) + self.bias)

    def __add__(self, other: "Machine") -> "Machine":
        return Machine(
            np.vstack([self.centres, other.centres]),
            np.vstack([self.weights, other.weights]),
            self.bias + other.bias,
        )
