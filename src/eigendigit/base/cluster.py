"""Joining a Dask cluster that is already running, and using it as a pool."""

import operator
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from eigendigit.base.errors import InputError, import_extra
from eigendigit.base.parallel import Pool, R, T

_PATIENCE_SECONDS = 10
_TASKS_A_THREAD = 3  # out at a time, so that a worker never waits for the network


@contextmanager
def connect(address: str, as_default: bool = True) -> Iterator[Any]:
    """A `distributed.Client` of the scheduler at `address`. By default Dask then uses it."""
    distributed = import_extra("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=as_default)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client if as_default else closing(client):  # entering it makes it the current one
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {address} has no workers.") from error
        yield client


def share(client: Any, value: object) -> Any:
    """A future that stands for `value` in items, so that it travels to each worker once.

    It is the result of a task, not scattered: the scheduler can then make it again when the
    worker that held it dies.
    """
    return _submit(client, pickle.loads, pickle.dumps(value))


@contextmanager
def on_cluster(
    client: Any, function: Callable[[T], R], lost: Callable[[T], R]
) -> Iterator[Pool[T, R]]:
    """The cluster's workers. `lost` answers for an item that has killed all who tried it."""
    from distributed import KilledWorker

    shared = share(client, function)

    def outcome(future: Any, item: T) -> R:
        try:
            result: R = future.result()
        except KilledWorker:
            return lost(item)
        except ImportError as error:
            message = f"The workers need the same eigendigit installed ({error})."
            raise InputError(message) from error
        except CancelledError as error:
            raise InputError("The connection to the Dask scheduler was lost.") from error
        return result

    yield Pool(
        lambda item: partial(outcome, _submit(client, operator.call, shared, item), item),
        _TASKS_A_THREAD * sum(client.nthreads().values()),
    )


def _submit(client: Any, function: Callable[..., Any], *arguments: object) -> Any:
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.submit(function, *arguments, pure=False)
