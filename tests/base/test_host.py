import os
import subprocess
import sys
from types import SimpleNamespace

import proclimits
import pytest

from eigendigit import InputError
from eigendigit.base import host
from eigendigit.base.memory import require_memory
from eigendigit.base.threads import limit_libraries, thread_count
from eigendigit.data.pictures import load_picture
from tests.data.test_pictures import png_header


@pytest.fixture
def container(monkeypatch):
    """A container on a host of 64 cores."""

    def limit(quota, memory):
        monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
        budget = memory and SimpleNamespace(limit=memory)
        monkeypatch.setattr(proclimits, "get_memory_budget", lambda: budget)
        host.allowance.cache_clear()

    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    yield limit
    host.allowance.cache_clear()


@pytest.mark.parametrize(
    ("quota", "memory", "threads"),
    [(2.5, None, 3), (0.1, None, 1), (8, 10**9, 2), (None, 10**8, 1)],
)
def test_a_container_limits_our_threads_and_the_libraries(container, quota, memory, threads):
    container(quota, memory)
    assert thread_count() == threads
    limit_libraries(None)
    assert os.environ["OPENBLAS_NUM_THREADS"] == str(threads)


def test_without_a_container_nothing_is_limited(container):
    container(None, None)
    limit_libraries(None)
    assert thread_count() == 64
    assert "OPENBLAS_NUM_THREADS" not in os.environ


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_what_would_get_a_container_killed_is_refused(container):
    container(None, 500_000_000)
    require_memory(4e8, "This")
    with pytest.raises(InputError, match=r"This would need 0\.6 GB of memory, and there is 0\.5"):
        require_memory(6e8, "This")
    with pytest.raises(InputError, match=r"it would need 0\.9 GB"):
        load_picture(png_header(17_000, 17_000))


def test_the_threads_option_reaches_every_library():
    script = """
from eigendigit.cli.app import app
app(["--threads", "1", "read", "--help"], standalone_mode=False)
import cv2, scipy.linalg, threadpoolctl
print({cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())})
"""
    many = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OPENCV_FOR_THREADS_NUM": "2"}
    shown = subprocess.check_output([sys.executable, "-c", script], env=many, text=True)
    assert shown.splitlines()[-1] == "{1}"
