"""The signals that ask a program to stop: Ctrl-C, `kill` or `timeout`, and a closed terminal."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def heeded_stops() -> list[signal.Signals]:
    """`STOPS`, but under `nohup` not the closing of the terminal."""
    ignored = (number for number in STOPS if signal.getsignal(number) == signal.SIG_IGN)
    nohup = [number for number in ignored if number.name == "SIGHUP"]
    return [number for number in STOPS if number not in nohup]


@contextmanager
def stops_held_back() -> Iterator[None]:
    """Keep them from this thread, and from the processes that it starts. Windows cannot."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
