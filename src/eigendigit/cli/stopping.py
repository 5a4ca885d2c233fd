"""What Ctrl-C, `kill` and a closed terminal do to `read`."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from eigendigit.base.signals import heeded_stops

# For the page in hand, after the first signal. Signals within it are one stop: `timeout` sends two.
GRACE_SECONDS = 2.0
_ALARM = [signal.SIGALRM] if hasattr(signal, "SIGALRM") else []  # on Windows, a second Ctrl-C


class Stop:
    """Notes a signal. It breaks off the work in hand only once that has used up its `patience`."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.patience: float | None = 0  # seconds after the first signal; None is for ever
        self._since = 0.0

    @contextmanager
    def listening(self) -> Iterator[None]:
        before = {kind: signal.signal(kind, self._hear) for kind in heeded_stops() + _ALARM}
        try:
            yield
        finally:
            if self.signal and _ALARM:
                signal.setitimer(signal.ITIMER_REAL, 0)
            for kind, handler in before.items():
                signal.signal(kind, handler)

    def _hear(self, number: int, _: object) -> None:
        if not self.signal:
            self.signal, self._since = number, time.monotonic()
            if _ALARM:
                signal.setitimer(signal.ITIMER_REAL, GRACE_SECONDS, GRACE_SECONDS)
        if self.patience is not None and time.monotonic() - self._since >= self.patience:
            self.patience = None  # what follows is tidying up
            raise KeyboardInterrupt
