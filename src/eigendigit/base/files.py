"""Writing files so that nothing is ever lost."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from eigendigit.base.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that cannot be written or is one of the inputs. Call it before long work."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise InputError(f"Will not write over {path}: it is also an input. Choose another name.")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that replaces `path` once the block ends well, and vanishes otherwise."""
    check_output(path)
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device cannot be replaced
        yield Path(path)
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        scratch.touch()
        if target.exists():
            scratch.chmod(target.stat().st_mode | 0o200)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        scratch.unlink(missing_ok=True)
