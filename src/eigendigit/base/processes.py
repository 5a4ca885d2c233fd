"""A pool of worker processes, for work that spends its time in Python, where threads take turns."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.base.parallel import Pool, R, T
from eigendigit.base.threads import serial_blas, set_threads

_function: Callable[[Any], Any]  # in a worker


@contextmanager
def on_processes(
    function: Callable[[T], R], count: int, prepare: Callable[[], object] = int
) -> Iterator[Pool[T, R]]:
    """`count` new processes, of one thread each. Each gets `function` once, and calls `prepare`.

    They leave Ctrl-C to their parent, and end if it dies.
    """
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "function")  # through a pipe, each worker would hold up the next
        path.write_bytes(pickle.dumps((function, prepare)))
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (path,))
        try:
            with _ignoring_interrupts():  # workers inherit this
                for _ in range(count):
                    pool.submit(int)  # each task starts one
            yield Pool(lambda item: pool.submit(_call, item).result, 2 * count)
        except BrokenProcessPool as error:
            raise InputError(
                "A worker process died. If memory ran out, use fewer --threads. A script must "
                'start worker processes under `if __name__ == "__main__":`.'
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # only that one may set handlers
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _start(path: Path) -> None:
    global _function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    set_threads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _function, prepare = pickle.loads(path.read_bytes())
    prepare()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    with serial_blas():
        return _function(item)
