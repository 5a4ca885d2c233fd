"""The one check of an output. Commands make it before the work, so that a refusal costs nothing."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike, check_place, is_stream
from eigendigit.base.scratch import scratch_name

# Each of these tells people and programs what a file holds. Other endings promise nothing.
_ENDINGS = frozenset(
    """.png .jpg .jpeg .jpe .jfif .tif .tiff .webp .bmp .gif .pbm .pgm .ppm .heic .heif .pdf
    .csv .tsv .json .jsonl .ndjson .xlsx .xls .ods .docx .html .toml .py
    .safetensors .onnx .npz .npy .mat .h5 .hdf5 .parquet .arff .gz .bz2 .xz .zip""".split()  # noqa: SIM905
)
_HEAD_BYTES = 8192  # enough for a file's first lines, with the longest file name in them


class Kind(NamedTuple):
    """A kind of file that a command writes."""

    command: str
    name: str  # as in "train writes a .safetensors file"
    endings: tuple[str, ...]
    recognise: Callable[[Path], object]  # true for an earlier one; it may raise for anything else


def check_output(
    path: PathLike, kind: Kind, inputs: Iterable[PathLike] = (), force: bool = False
) -> None:
    """Refuse an output that cannot be written, or that would replace anything but an earlier one.

    `force` allows any ending, and any file that is not one of the `inputs`.
    """
    path = Path(path)
    check_place(path)
    if is_stream(path):
        return
    is_input = path.exists() and any(os.path.exists(one) and path.samefile(one) for one in inputs)  # noqa: PTH110
    objection = None if force else _objection(path, kind)
    causes = ["it is also an input"] * is_input + ([objection] if objection else [])
    if causes:
        raise InputError(
            f"Will not write {'over ' * path.exists()}{path}: {', and '.join(causes)}. "
            f"Choose another name{'' if is_input else ', or add --force'}."
        )
    _try_writing(path.resolve().parent, f"Cannot write {path}")


def check_folder(folder: Path) -> None:
    """Refuse a folder for outputs that cannot be made, or cannot be written in."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write in {folder}: {nearest} is not a folder.")
    _try_writing(nearest.resolve(), f"Cannot write in {folder}")


def is_free_for(path: Path, kind: Kind) -> bool:
    """Whether nothing is lost if an output of this kind takes the path."""
    try:
        return not path.exists() or not path.stat().st_size or bool(kind.recognise(path))
    except Exception:  # a file of any other kind can make a parser raise nearly any error
        return False


def head(path: Path) -> bytes:
    """How a file begins."""
    with path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)


def _objection(path: Path, kind: Kind) -> str | None:
    if path.suffix.lower() in _ENDINGS.difference(kind.endings):
        return f"{kind.command} writes {kind.name}, not {path.suffix}"
    if not is_free_for(path, kind):
        return f"it is not from an earlier {kind.command}, or has been changed since"
    if path.exists() and not os.access(path, os.W_OK):
        return "it is write-protected"
    return None


def _try_writing(folder: Path, refusal: str) -> None:
    """Permissions do not tell of read-only disks and shares. Making a file does."""
    probe = scratch_name(folder)
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        cause = str(error.strerror).lower()
        raise InputError(f"{refusal}: no file can be made in that folder ({cause}).") from error
