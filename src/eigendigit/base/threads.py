"""Spreading work that releases the GIL over the cores."""

import os
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

from eigendigit.base.errors import InputError
from eigendigit.base.host import allowance, cores
from eigendigit.base.parallel import Pool, R, T, map_on

# OpenMP's is read by Arrow too, and by `thread_count`. Each BLAS prefers its own, if that is set.
_LIBRARY_SETTINGS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    "OPENCV_FOR_THREADS_NUM",
)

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
    return _chosen or (int(asked) if asked.isdecimal() else 0) or cores()


def limit_libraries(count: int | None) -> None:
    """Hold libraries that are yet to be loaded to `count` threads, or to a container's share.

    It is for a command, which has the process to itself.
    """
    if count:
        os.environ.update(dict.fromkeys(_LIBRARY_SETTINGS, str(count)))
    elif allowance() or "OMP_NUM_THREADS" in os.environ:
        for name in _LIBRARY_SETTINGS:
            os.environ.setdefault(name, str(thread_count()))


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


def with_serial_blas(results: Generator[R, None, None]) -> Generator[R, None, None]:
    """Hold `serial_blas` while each result is made, and lift it while the caller has that."""
    with closing(results):
        while True:
            with serial_blas():
                try:
                    result = next(results)
                except StopIteration:
                    return
            yield result


@contextmanager
def on_threads(function: Callable[[T], R]) -> Iterator[Pool[T, R]]:
    """A pool of `thread_count` threads. If that is one, it is the caller's."""
    count = thread_count()
    if count == 1:
        yield Pool(lambda item: partial(function, item), 0)
        return
    pool = ThreadPoolExecutor(count, initializer=setattr, initargs=(_local, "inside", True))
    wait = True
    try:
        yield Pool(lambda item: pool.submit(function, item).result, 2 * count)
    except KeyboardInterrupt:  # the caller may have results to save, and little time
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)


def map_ordered(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on all threads, with BLAS serial from first to last: not for a user's own loop."""
    with serial_blas():
        yield from map_on(on_threads(function), items)


def map_rows(function: Callable[[slice], R], rows: int, step: int) -> Iterator[R]:
    """Call `function` on each run of `step` rows, on all threads if there are several runs."""
    if rows <= step:
        return iter([function(slice(0, rows))])
    return map_ordered(function, (slice(i, min(i + step, rows)) for i in range(0, rows, step)))
