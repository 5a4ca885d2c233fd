"""Telling a file's format by its content."""

import re
from pathlib import PurePosixPath

from eigendigit.base.errors import InputError
from eigendigit.datasets.formats.arff import ARFF_START, Arff
from eigendigit.datasets.formats.binary import IDX_TYPES, open_idx, open_npy
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.libsvm import LIBSVM_LINE, Libsvm
from eigendigit.datasets.formats.matlab import open_hdf5, open_matlab
from eigendigit.datasets.formats.octave import OCTAVE_START, open_octave
from eigendigit.datasets.formats.parquet import PARQUET_START, open_parquet
from eigendigit.datasets.formats.stored import Stored
from eigendigit.datasets.formats.text import TextTable
from eigendigit.datasets.names import is_picture_name, parse_name
from eigendigit.datasets.options import Options

_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--|meta|script)", re.I)
_STRAY = re.compile(
    r"^(\.|~\$|__macosx|thumbs\.db|desktop\.ini|readme|licen[cs]e)|submission|prediction|mapping"
    r"|notes|\.(md|py|ipynb|m|r|pdf|docx?|html?|json|ya?ml|log|names|model|safetensors|onnx)$",
    re.IGNORECASE,
)


def is_stray(name: str) -> bool:
    """Whether a file or folder is of the kind that lies beside data without being any."""
    return any(_STRAY.search(part) for part in PurePosixPath(name).parts)


def open_arrays(file: File, options: Options) -> list[Stored]:
    """Every array in a file, by name."""
    start = file.start(1 << 16)
    if not start:
        raise InputError(f"{file} is empty.")
    if start[:2] == b"\0\0" and len(start) >= 4 and start[2] in IDX_TYPES:
        return [open_idx(file)]
    if start.startswith(b"\x93NUMPY"):
        return [open_npy(file)]
    if start.startswith((b"MATLAB 7.3", b"\x89HDF")):
        return open_hdf5(file, matlab=start.startswith(b"MATLAB"))
    if start.startswith(b"MATLAB ") and b"MAT-file" in start[:20]:
        return open_matlab(file)
    if start.startswith(PARQUET_START):
        return open_parquet([file], options)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")):
        return _open_archive(file, options, zipped=start.startswith(b"PK"))
    if _HTML.match(start):
        raise InputError(
            f"{file} is an HTML page, not data. The download probably gave an error or a "
            "sign-in page; fetch the file itself again."
        )
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{file} is a Git LFS pointer, not data. Run: git lfs pull")
    if start.startswith(b"Octave-1-"):
        raise InputError(f"{file} is in Octave's binary format. Save it with -v7 or -text.")
    if b"\0" in start:
        if file.name.lower().endswith(".mat"):  # version 4 has no mark of its own
            return open_matlab(file)
        raise InputError(f"{file} {_unreadable(start)}")
    if OCTAVE_START.search(start):
        return open_octave(file)
    if start.strip() and ARFF_START.match(start):
        return [Arff(file)]
    return [Libsvm(file, options) if LIBSVM_LINE.search(start) else TextTable(file)]


def _unreadable(start: bytes) -> str:
    if start[257:262] == b"ustar":
        return "is a tar archive. Unpack it, and name the folder."
    if start.startswith(b"\x80"):
        return "is a Python pickle, which could run code. Save its arrays with numpy.savez."
    return (
        "is in no format that eigendigit reads: IDX, UTF-8 text (CSV, TSV, LIBSVM, ARFF), .xlsx, "
        '.mat, HDF5, Parquet, .npy or .npz. From a spreadsheet, save as "CSV UTF-8".'
    )


def _open_archive(file: File, options: Options, zipped: bool) -> list[Stored]:
    members = file.members() if zipped else []
    if not zipped or {"[Content_Types].xml", "mimetype"} & {each.member for each in members}:
        from eigendigit.datasets.formats.workbook import open_workbook

        return open_workbook(file)
    if not file.is_plain() or any(is_picture_name(member.name) for member in members):
        raise InputError(f"{file.path} holds archives or pictures. Unpack it, and name the folder.")
    members = [member for member in members if not is_stray(member.member or "")]
    arrays = []
    for member in members:
        for array in open_arrays(member, options):
            around = parse_name(member.name).split or parse_name(member.member or "").split
            array.split_hint = around
            arrays.append(array)
    return arrays
