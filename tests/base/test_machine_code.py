"""The cache of kernels, in a copy of the package's base with three small modules of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import eigendigit

KERNEL = "from eigendigit.base.jit import kernel\n"
FILES = {
    "sizes.py": "STEP = 1",
    "inner.py": KERNEL + "from eigendigit.sizes import (\n    STEP,\n)\n"
    "@kernel\ndef add(x): return x + STEP",
    "outer.py": KERNEL + "from . import inner\n@kernel\ndef twice(x): return 2 * inner.add(x)",
    "unrelated.py": "",
}
CALL = "from eigendigit.outer import twice; print(twice({}), len(twice.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "site/eigendigit"
    base = Path(eigendigit.__file__).with_name("base")
    shutil.copytree(base, folder / "base", ignore=shutil.ignore_patterns("compiled", "__pycache__"))
    for name, text in (FILES | {"__init__.py": ""}).items():
        (folder / name).write_text(text)
    return folder


def start(package, cache, argument=1, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), **variables}
    line = [sys.executable, "-B", "-c", CALL.format(argument)]
    return subprocess.Popen(
        line, cwd=package.parent, env=environment, stdout=subprocess.PIPE, text=True
    )


def outcome(process):
    """What the kernel gave, and whether it came from the disk."""
    value, hits = process.communicate()[0].split()
    return value, hits == "1"


def test_shipped_code_survives_a_copy_but_no_edit_or_other_processor(package, tmp_path):
    assert outcome(start(package, package / "base/compiled")) == ("4", False)
    copy = shutil.copytree(package, tmp_path / "elsewhere/eigendigit", copy_function=shutil.copy)
    cache = tmp_path / "cache"
    (copy / "unrelated.py").write_text("EDITED = True")
    assert outcome(start(copy, cache)) == ("4", True)
    assert not cache.exists()
    assert outcome(start(copy, cache, NUMBA_CPU_NAME="generic")) == ("4", False)
    (copy / "sizes.py").write_text("STEP = 2")
    assert outcome(start(copy, cache)) == ("6", False)


def test_two_first_runs_at_once_and_damaged_files(package, tmp_path):
    cache = tmp_path / "cache"
    both = [start(package, cache, argument) for argument in (1, 0.25)]
    assert list(map(outcome, both)) == [("4", False), ("2.5", False)]
    assert outcome(start(package, cache, 0.25)) == ("2.5", True)
    for path in cache.glob("*/*"):
        content = bytearray(path.read_bytes())
        content[1000] ^= 1
        path.write_bytes(content)
    assert outcome(start(package, cache)) == ("4", False)
    assert outcome(start(package, cache)) == ("4", True)
