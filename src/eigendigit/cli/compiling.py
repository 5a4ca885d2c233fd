"""Explaining the long pause of a first reading."""

from numba.core import event

from eigendigit.cli.console import notice


class _FirstCompilation(event.Listener):
    told = False

    def on_start(self, event: object) -> None:
        if not self.told:
            self.told = True
            notice("Compiling kernels for this computer. It can take half a minute, but only once.")

    def on_end(self, event: object) -> None:
        pass


def announce_compiling() -> None:
    """From now on, give one notice if a kernel is not in the cache."""
    event.register("numba:compile", _FirstCompilation())
