"""Names for array types, and the checks that arrays and settings share."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigendigit.base.errors import InputError

Array = NDArray[Any]
Bytes = NDArray[np.uint8]

LARGEST = 1e30  # setting, so that arithmetic with it stays within float32


def flat(x: Array) -> Array:
    """One row for each sample."""
    return x.reshape(len(x), math.prod(x.shape[1:]))


def check_finite(x: Array) -> None:
    if x.dtype.kind == "f" and not np.isfinite(x).all():
        raise InputError("The data contains NaN or infinity.")


def check_shape(name: str, array: Array, *shape: int) -> None:
    if array.shape != shape or array.dtype.kind not in "if":
        raise InputError(f"{name} should be numbers of shape {shape}, not {array.shape}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_amount(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= LARGEST:
        raise InputError(f"{name} must be a number from 0 to {LARGEST}, not {value!r}.")
