"""How the project compiles its kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from eigendigit.base.machine_code import MachineCode
from eigendigit.base.sources import fingerprint

F = TypeVar("F", bound=Callable[..., Any])

# Everything but "no NaN" and "no infinity", so that kernels can still notice bad input.
_FAST_MATH = {"afn", "arcp", "contract", "nsz", "reassoc"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile on first call, unless `base.machine_code` has it, to run without the GIL.

    Kernels are serial, and `base.threads` spreads them over the cores. Numba's own parallel
    loops are not used: its default threading layer aborts when two threads call it at once.
    """
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    sources = fingerprint(function.__module__)  # now, since the files may change before a call
    if sources and dispatcher is not function and not function.__closure__:
        dispatcher._cache = MachineCode(function, sources, dispatcher.targetctx)
    return cast(F, dispatcher)
