"""What commands show on standard error: notices and progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from eigendigit.base.progress import listening
from eigendigit.base.text import printable

_QUIET_SECONDS = 3.0


def notice(text: str) -> None:
    """Show a line. A terminal that has been closed must not cost the results."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show what `base.progress.report` says: as a bar in a terminal, else as a rare line."""
    with _bar() if sys.stderr.isatty() else _lines():
        yield


@contextmanager
def _bar() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Starting", total=None)

    def show(step: str, done: float, total: float | None) -> None:
        bar.tasks[0].total = total
        bar.update(task, description=step, completed=done)

    bar.start()
    try:
        with listening(show):
            yield
    finally:
        with suppress(OSError):  # the terminal has been closed
            bar.stop()


@contextmanager
def _lines() -> Iterator[None]:
    last = time.monotonic()

    def show(step: str, done: float, total: float | None) -> None:
        nonlocal last
        if time.monotonic() - last > _QUIET_SECONDS:
            last = time.monotonic()
            notice(f"{step}: {done / total:.0%}" if total else step)

    with listening(show):
        yield
