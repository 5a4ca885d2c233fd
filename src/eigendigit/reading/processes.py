"""Reading many single images in worker processes.

A small crop spends half its time in Python, where threads take turns. Only the command uses this:
a library that starts processes would run its caller's script again.
"""

import atexit
import gc
import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

import cv2

from eigendigit.base.errors import InputError
from eigendigit.base.threads import set_threads, thread_count
from eigendigit.data.inputs import Input
from eigendigit.reading.job import Job
from eigendigit.reading.pipeline import Page
from eigendigit.reading.read import read_pages

_FILES_A_WORKER = 200  # fewer do not repay the second that it takes to start
_FILES_A_TASK = 16
_MOST_WORKERS = 16

_job: Job


def workers_for(inputs: Sequence[Input]) -> int:
    """How many processes these inputs are worth. With one, use threads."""
    if any(item.name.lower().endswith((".pdf", ".tif", ".tiff")) for item in inputs):
        return 1  # a task would hold all the pages of a long file
    return max(1, min(thread_count(), len(inputs) // _FILES_A_WORKER, _MOST_WORKERS))


def read_in_processes(
    inputs: Sequence[Input], job: Job, workers: int
) -> Generator[Page, None, None]:
    """Like `read_pages`, with the same results."""
    running: deque[Future[list[Page]]] = deque()
    try:
        with _pool(job, workers) as pool:
            for first in range(0, len(inputs), _FILES_A_TASK):
                running.append(pool.submit(_read, inputs[first : first + _FILES_A_TASK]))
                if len(running) > 2 * workers:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
    except BrokenProcessPool as error:
        raise InputError(
            "A worker process died. If memory ran out, use fewer --threads."
        ) from error


@contextmanager
def _pool(job: Job, workers: int) -> Iterator[ProcessPoolExecutor]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "job")  # through a pipe, each worker would hold up the next
        path.write_bytes(pickle.dumps(job))
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (path,))
        try:
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # workers inherit this
            try:
                for _ in range(workers):
                    pool.submit(int)  # each task starts one
            finally:
                signal.signal(signal.SIGINT, handler)
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def _start(path: Path) -> None:
    global _job
    _job = pickle.loads(path.read_bytes())
    set_threads(1)
    cv2.setNumThreads(1)
    atexit.register(gc.freeze)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read(inputs: Sequence[Input]) -> list[Page]:
    return list(read_pages(inputs, _job))
