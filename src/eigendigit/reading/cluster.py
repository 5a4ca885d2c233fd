"""Reading on a Dask cluster. Files and model travel as bytes, so no disk need be shared."""

import os
import pickle
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

from eigendigit.base.cluster import connect
from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Input, pending_pages
from eigendigit.data.pictures import explained, open_document
from eigendigit.reading.job import Job
from eigendigit.reading.pipeline import Page, failed, read_batch

_PAGES_A_TASK = 8


def read_on_cluster(address: str, inputs: Iterable[Input], job: Job) -> Generator[Page, None, None]:
    """Like `read_pages`. Only a few tasks for each worker thread are out at a time."""
    with connect(address) as client:
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            running: deque[tuple[Any, list[Page]]] = deque()
            ahead = 3 * sum(client.nthreads().values())
            for task in _tasks(client, inputs, job):
                running.append(task)
                if len(running) > ahead:
                    yield from _outcome(*running.popleft())
            while running:
                yield from _outcome(*running.popleft())


def _tasks(client: Any, inputs: Iterable[Input], job: Job) -> Iterator[tuple[Any, list[Page]]]:
    """Each task's future, and the errors that stand for its pages if it gives none.

    Shared data is the result of a task, not scattered: the scheduler can then make it again
    when the worker that held it dies.
    """
    shared = client.submit(pickle.loads, pickle.dumps(job), pure=False)
    for name, source in inputs:
        try:
            content, count = _load(source)
        except InputError as error:
            yield None, [failed(name, 1, 1, str(error))]
            continue
        if count > _PAGES_A_TASK:
            content = client.submit(bytes, content, pure=False)
        for start in range(0, count, _PAGES_A_TASK):
            stop = min(start + _PAGES_A_TASK, count)
            future = client.submit(_read_part, name, content, start, stop, shared, pure=False)
            reason = "the workers that tried it died"
            yield future, [failed(name, i + 1, count, reason) for i in range(start, stop)]


def _load(source: Any) -> tuple[Any, int]:
    if isinstance(source, InputError):
        raise source
    with open_document(source) as document, explained():
        content = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else source
        return content, max(document.count, 1)


def _read_part(name: str, content: Any, start: int, stop: int, how: Job) -> list[Page]:
    return [read_batch([page], how)[0] for page in pending_pages(Input(name, content), start, stop)]


def _outcome(future: Any, failures: list[Page]) -> list[Page]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        return failures if future is None else list(future.result())
    except KilledWorker:
        return failures
    except ImportError as error:
        raise InputError(f"The workers need the same eigendigit installed ({error}).") from error
    except CancelledError as error:
        raise InputError("The connection to the Dask scheduler was lost.") from error
