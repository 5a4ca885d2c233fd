"""Writing files so that nothing is ever lost."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from eigendigit.base.errors import InputError
from eigendigit.base.scratch import scratch_name

PathLike = str | os.PathLike[str]


def check_place(path: Path) -> None:
    """Refuse a path that cannot name a file."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which is written to and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def atomic_write(path: PathLike, *, disposable: bool = False) -> Iterator[Path]:
    """Give a scratch path that replaces `path` once the block ends well, and vanishes otherwise.

    If `path` cannot be replaced, as when Excel has it open, the finished file stays beside it and
    the error says where. A `disposable` one does not stay.
    """
    path = Path(path)
    check_place(path)
    if is_stream(path):
        yield path
        return
    target = path.resolve()
    scratch, is_kept = scratch_name(target.parent), False
    try:
        scratch.touch()
        if target.exists():
            scratch.chmod(target.stat().st_mode | 0o200)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        try:
            scratch.replace(target)
        except OSError as error:
            if disposable:
                raise
            is_kept = True
            raise InputError(
                f"Cannot replace {path} ({error.strerror or error}). Is it open in another "
                f"program? The result is in {set_aside(scratch, target)}."
            ) from error
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        if not is_kept:
            with suppress(OSError):
                scratch.unlink()


def set_aside(finished: Path, wanted: Path) -> Path:
    """Give finished work a free name like `wanted`, such as marks-2.xlsx. Say where it now is."""
    names = (wanted.with_stem(f"{wanted.stem}-{copy}") for copy in count(2))
    free = next(name for name in names if not os.path.lexists(name))
    try:
        return finished.rename(free)
    except OSError:
        return finished
