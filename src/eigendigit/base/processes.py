"""A pool of worker processes, for work that spends its time in Python, where threads take turns."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.base.parallel import Pool, R, T
from eigendigit.base.scratch import scratch_folder
from eigendigit.base.signals import STOPS, stops_held_back
from eigendigit.base.threads import serial_blas, set_threads

_function: Callable[[Any], Any]  # in a worker


@contextmanager
def on_processes(
    function: Callable[[T], R], count: int, prepare: Callable[[], object] = int
) -> Iterator[Pool[T, R]]:
    """`count` new processes, of one thread each. Each gets `function` once, and calls `prepare`.

    They leave the signals that stop a program to their parent, and end if it dies.
    """
    with scratch_folder() as scratch:
        path = scratch / "function"  # through a pipe, each worker would hold up the next
        path.write_bytes(pickle.dumps((function, prepare)))
        with stops_held_back():  # this starts multiprocessing's tracker, which lets two through
            pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (path,))
        try:
            with stops_held_back():
                for _ in range(count):
                    pool.submit(int)  # each task starts a worker
            yield Pool(lambda item: pool.submit(_call, item).result, 2 * count)
        except BrokenProcessPool as error:
            raise InputError(
                "A worker process died. If memory ran out, use fewer --threads. A script must "
                'start worker processes under `if __name__ == "__main__":`.'
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)


def _start(path: Path) -> None:
    global _function
    _leave_stops_to_parent()
    set_threads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _function, prepare = pickle.loads(path.read_bytes())
    prepare()


def _leave_stops_to_parent() -> None:
    """SIGTERM must go on working: with it, a pool that has lost a worker ends the others."""
    if os.name == "posix":
        os.setsid()  # out of the group that a terminal or `timeout` signals
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)  # which also drops one that was held back
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    with serial_blas():
        return _function(item)
