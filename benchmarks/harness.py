"""What every benchmark needs: the data, a clock, the system's name and a table."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from eigendigit.base.threads import thread_count

T = TypeVar("T")
DATA = Path(os.environ.get("EIGENDIGIT_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


def timed(function: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


def seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of `repeats` calls, after one call to warm up."""
    function()
    return statistics.median(timed(function)[1] for _ in range(repeats))


def peak_memory(line: Sequence[object]) -> tuple[float, int]:
    """Run a command, and give its seconds and its peak resident bytes.

    A small go-between starts it, because a child inherits its parent's peak.
    """
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", script, *map(str, line)], capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    took, peak = done.stdout.split()
    return float(took), int(peak) * (1 if sys.platform == "darwin" else 1024)


def system() -> str:
    """The hardware and the versions that a figure depends on."""
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    names = [line.partition(": ")[2] for line in info.splitlines() if line.startswith("model name")]
    vectors = " with AVX-512" if "avx512f" in info else ""
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn"))
    return (
        f"{names[0] if names else platform.machine()}{vectors}, {thread_count()} threads; "
        f"Python {platform.python_version()}, {versions}."
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
