"""Seeded chance, quick for single numbers and for patches of noise."""

import random
from functools import cache

import cv2
import numpy as np

from eigendigit.base.arrays import Array

_TABLE = 256, 2048  # rows and columns of stored noise, more than any crop has


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.many = np.random.default_rng(seed)

    def chance(self, share: float) -> bool:
        return self.random() < share

    def about(self, middle: float, spread: float) -> float:
        """A positive number whose logarithm varies by `spread`."""
        return middle * self.lognormvariate(0, spread)

    def among(self, shares: dict):
        """A key, with odds in proportion to its value."""
        return self.choices(list(shares), shares.values())[0]

    def patch(self, table: Array, shape: tuple[int, ...]) -> Array:
        top, left = (self.randint(0, a - b) for a, b in zip(table.shape, shape, strict=True))
        return table[top : top + shape[0], left : left + shape[1]]

    def noise(self, shape: tuple[int, ...], across: int = 1, down: int | None = None) -> Array:
        """Noise of deviation 1, with about this many pixels from one value to the next."""
        return self.patch(_noise(across, down or across), shape)


@cache
def _noise(across: int, down: int) -> Array:
    size = _TABLE[0] // down + 2, _TABLE[1] // across + 2
    knots = np.random.default_rng([across, down]).standard_normal(size, np.float32)
    table = cv2.resize(knots, _TABLE[::-1], interpolation=cv2.INTER_CUBIC)
    return table / table.std()
