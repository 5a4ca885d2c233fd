import functools
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip a test for want of something that CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        unavailable("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def command():
    """Run eigendigit in a process of its own. It must end well, or with `fails`, cleanly."""

    def run(*arguments, fails=False, **options):
        line = [sys.executable, "-m", "eigendigit", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def cluster():
    """The address of a real Dask cluster of two worker processes on loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as running:
        yield running.scheduler_address


@pytest.fixture(scope="session")
def public(shared_data):
    """`public("mnist", "test")` gives the images and labels of a split, loaded once."""
    import eigendigit as ed

    @functools.cache
    def load(name, split):
        data = ed.load_dataset(shared_data / name, split=split)
        return data.images, data.labels

    return load


@pytest.fixture(scope="session")
def digits():
    """scikit-learn's 1,797 images of 8×8 pixels, as bytes, and their labels."""
    from sklearn.datasets import load_digits

    data = load_digits()
    return data.images.astype("uint8"), data.target


@pytest.fixture(scope="session")
def make_work(tmp_path_factory):
    """`with make_work() as work` opens a work folder: a new one, unless one is named."""
    from eigendigit.review.workspace import Workspace

    return lambda folder=None: closing(Workspace(folder or tmp_path_factory.mktemp("work")))


@pytest.fixture
def work(make_work):
    with make_work() as workspace:
        yield workspace
