"""The one ordered parallel map. Threads, processes and a Dask cluster are three pools for it.

>>> list(map_on(on_threads(abs), [-1, 2]))
[1, 2]
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Pool(NamedTuple, Generic[T, R]):
    """Workers that all run one function."""

    start: Callable[[T], Callable[[], R]]  # sets an item going; its result waits for the outcome
    ahead: int  # how many items keep every worker busy


def map_on(
    workers: AbstractContextManager[Pool[T, R]], items: Iterable[T]
) -> Generator[R, None, None]:
    """Like `map`, on a pool. It takes only a few items ahead, so memory stays flat.

    The pool starts with the first result asked for, and ends with the last or with `close`.
    """
    with workers as pool:
        running: deque[Callable[[], R]] = deque()
        for item in items:
            running.append(pool.start(item))
            if len(running) > pool.ahead:
                yield running.popleft()()
        while running:
            yield running.popleft()()
