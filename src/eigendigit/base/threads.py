"""Spreading work that releases the GIL over the cores."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from eigendigit.base.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_chosen: int | None = None
_local = threading.local()
_lock = threading.Lock()
_limits: list[Any] = []


def set_threads(count: int | None) -> None:
    """Set how many threads eigendigit uses. None means OMP_NUM_THREADS, or else every core."""
    global _chosen
    if count is not None and count < 1:
        raise InputError(f"The number of threads must be at least 1, not {count}.")
    _chosen = count


def thread_count() -> int:
    """The threads that work started here may use: one, inside work that is already spread."""
    if getattr(_local, "inside", False):
        return 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _chosen or (int(asked) if asked.isdecimal() else 0) or cores or 1


@cache
def _blas(with_scipy: bool) -> Any:
    """The BLAS libraries now loaded. SciPy brings one of its own, so its arrival renews this."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on its caller's thread, so that its pool and ours do not fight for the cores.

    The limit is process-wide, so the first block to start sets it and the last to end lifts it.
    """
    with _lock:
        _limits.append(None if _limits else _blas("scipy.linalg" in sys.modules).limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            if limit := _limits.pop():
                limit.restore_original_limits()


def map_ordered(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on all threads. It takes only a few items ahead, so memory stays flat."""
    workers = thread_count()
    with serial_blas():
        if workers == 1:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_local, "inside", True))
        try:
            running: deque[Future[R]] = deque()
            for item in items:
                running.append(pool.submit(function, item))
                if len(running) > 2 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def map_rows(function: Callable[[slice], R], rows: int, step: int) -> Iterator[R]:
    """Call `function` on each run of `step` rows, on all threads if there are several runs."""
    if rows <= step:
        return iter([function(slice(0, rows))])
    return map_ordered(function, (slice(i, min(i + step, rows)) for i in range(0, rows, step)))
