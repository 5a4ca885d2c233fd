"""Scratch files that do not pile up.

Each is named .eigendigit-COMPUTER-PROCESS-CHANCE.part, so a later run knows a dead one.
"""

import hashlib
import os
import platform
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_NAME = re.compile(r"\.eigendigit-(\w+)-([0-9]{1,10})-\w+\.part")
_IDLE_SECONDS = 7 * 86_400  # after which another computer's scratch counts as left behind


def scratch_name(folder: Path) -> Path:
    """A free name in `folder`. The first call for a folder clears what killed runs left there."""
    _sweep(folder)
    return folder / f".eigendigit-{_computer()}-{os.getpid()}-{secrets.token_hex(6)}.part"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder for the length of the block. By default it is among the temporary files."""
    folder = scratch_name(parent or Path(tempfile.gettempdir()))
    folder.mkdir(0o777 if parent else 0o700)  # what moves out of it may inherit its rights
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@cache
def _sweep(folder: Path) -> None:
    for path in folder.glob(".eigendigit-*.part"):
        with suppress(OSError):
            if not _is_left_behind(path):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_left_behind(path: Path) -> bool:
    if not (owner := _NAME.fullmatch(path.name)):
        return False
    if owner[1] != _computer():
        return time.time() - path.stat().st_mtime > _IDLE_SECONDS
    import psutil

    return not psutil.pid_exists(int(owner[2]))


@cache
def _computer() -> str:
    """Stands for the processes whose numbers mean something here: a container has its own."""
    container = Path("/proc/self/ns/pid")
    place = platform.node(), container.stat().st_ino if container.exists() else 0
    return hashlib.sha256(repr(place).encode()).hexdigest()[:8]
