"""How the project compiles its kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Everything but "no NaN" and "no infinity", so that kernels can still notice bad input.
_FAST_MATH = {"afn", "arcp", "contract", "nsz", "reassoc"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile on first call, without the GIL, and keep the machine code on disk where possible.

    Kernels are serial, and `base.threads` spreads them over the cores. Numba's own parallel
    loops are not used: its default threading layer aborts when two threads call it at once.
    """
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder for the cache can be written
        return cast(F, numba.njit(**_OPTIONS)(function))
