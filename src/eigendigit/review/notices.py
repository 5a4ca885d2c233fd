"""Catching the notices that the library gives with `warnings.warn`, for one thread alone.

`warnings.catch_warnings` would take every thread's, and the server reads while it exports.
"""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_local = threading.local()
_lock = threading.Lock()


class _Divert:
    def __init__(self, show: Callable[..., None]) -> None:
        self._show = show

    def __call__(self, message: object, category: type[Warning], *where: Any, **more: Any) -> None:
        caught = getattr(_local, "caught", None)
        if caught is not None and category is UserWarning:
            caught.append(str(message))
        else:
            self._show(message, category, *where, **more)


@contextmanager
def catching_notices() -> Iterator[list[str]]:
    """A list that grows by each notice that this thread gives during the block."""
    with _lock:
        if not isinstance(warnings.showwarning, _Divert):
            warnings.showwarning = _Divert(warnings.showwarning)
            warnings.filterwarnings("always", category=UserWarning, module="eigendigit")
    _local.caught = []
    try:
        yield _local.caught
    finally:
        _local.caught = None
