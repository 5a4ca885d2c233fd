"""Keeping the work's files from other accounts, even where their folder is open to them."""

from contextlib import suppress
from pathlib import Path


def private_file(path: Path) -> Path:
    """Make a file, or one that is there, its owner's alone."""
    path.touch(0o600)
    with suppress(PermissionError):  # a memory stick has no such rights
        path.chmod(0o600)
    return path
