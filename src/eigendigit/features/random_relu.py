"""Random ReLU features: x, followed by max(R·[1, x], 0) for a matrix R of random signs."""

import numpy as np

from eigendigit.base.arrays import Array

_EXACT_WIDTH = 2**24 // 256  # float32 adds up this many bytes exactly


def random_signs(count: int, width: int, rng: np.random.Generator) -> Array:
    """R, as int8 of shape (count, 1 + width)."""
    return np.asarray(2 * rng.integers(0, 2, (count, 1 + width), np.int8) - 1)


def result_kind(x: Array) -> type:
    """float32 where the input is that or where it is exact, and otherwise float64."""
    exact = x.dtype.itemsize == 1 and x[:1].size < _EXACT_WIDTH
    return np.float32 if exact or x.dtype == np.float32 else np.float64


def relu_features(x: Array, signs: Array) -> Array:
    """Rows (n, d) and their features, (n, d + count), in the floating type of `signs`."""
    width = x.shape[1]
    out = np.empty((len(x), width + len(signs)), signs.dtype)
    out[:, :width] = x
    np.maximum(out[:, :width] @ signs[:, 1:].T + signs[:, 0], 0, out=out[:, width:])
    return out
