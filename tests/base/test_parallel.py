import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from eigendigit import InputError
from eigendigit.base.cluster import connect, on_cluster
from eigendigit.base.parallel import map_on
from eigendigit.base.processes import on_processes
from eigendigit.base.threads import on_threads


@pytest.fixture(params=["threads", "processes", "cluster"])
def pool(request, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")

    @contextmanager
    def remote(function):
        with (
            connect(request.getfixturevalue("cluster"), as_default=False) as client,
            on_cluster(client, function, repr) as workers,
        ):
            yield workers

    pools = {"threads": on_threads, "processes": lambda f: on_processes(f, 2), "cluster": remote}
    return pools[request.param]


def test_results_come_in_order_a_few_ahead_up_to_an_error(pool):
    items = iter([*map(str, range(20)), "x", *"1" * 100])
    results = map_on(pool(int), items)
    assert [next(results) for _ in range(20)] == list(range(20))
    with pytest.raises(ValueError, match="'x'"):
        next(results)
    assert len(list(items)) > 90


def test_a_dead_process_is_explained():
    with pytest.raises(InputError, match="died"):
        list(map_on(on_processes(os._exit, 1), [1]))


def test_any_thread_may_start_processes():
    with ThreadPoolExecutor() as thread:
        assert thread.submit(list, map_on(on_processes(abs, 1), [-1])).result() == [1]
