"""Explaining the long pause of a first reading, and shortening it."""

import atexit
import gc
import subprocess
import sys

from numba.core import event

from eigendigit.base.threads import thread_count
from eigendigit.cli.console import notice

# Numba compiles on one core. While this process does the kernels that find ink, another fills the
# cache with those that recognise it, by reading a drawn "11".
_RECOGNISE = """
import numpy as np
from eigendigit.recognition.reader import load_reader
ink = np.zeros((40, 40), np.uint8)
ink[4:36, 8:12] = ink[4:36, 28:32] = 255
load_reader().read([ink])
"""


class _FirstCompilation(event.Listener):
    told = False

    def on_start(self, event: object) -> None:
        if not self.told:
            self.told = True
            gc.enable()  # `read` starts without it, and compiling makes much garbage
            notice("Compiling kernels for this computer. It can take half a minute, but only once.")
            if thread_count() > 1:
                line = [sys.executable, "-P", "-c", _RECOGNISE]
                atexit.register(subprocess.Popen(line, stderr=subprocess.DEVNULL).kill)

    def on_end(self, event: object) -> None:
        pass


def announce_compiling() -> None:
    """From now on, give one notice if a kernel is not in the cache."""
    event.register("numba:compile", _FirstCompilation())
