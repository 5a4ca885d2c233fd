import os
import subprocess
import sys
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
