"""MATLAB files: up to version 7 through SciPy; version 7.3, which is HDF5, through h5py."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError, import_extra
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import InMemory, Stored


def open_matlab(file: File) -> list[Stored]:
    from scipy.io import loadmat

    with file.open() as stream:
        try:
            variables = loadmat(stream, simplify_cells=True)
        except MemoryError:
            raise
        except Exception as error:  # SciPy raises a dozen kinds on a damaged file
            raise InputError(f"{file} is a damaged MATLAB file: {error}.") from error
    return [_stored(file, name, array) for name, array in _numeric(variables)]


def _numeric(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    """Every array of numbers, with the fields of a structure named like `data.train.images`."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _numeric(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            array = value.toarray() if hasattr(value, "toarray") else value
            if isinstance(array, int | float) or (
                isinstance(array, np.ndarray) and array.dtype.kind in "biuf"
            ):
                yield prefix + name, np.atleast_2d(array)  # as MATLAB has it, before SciPy squeezes


def open_hdf5(file: File, matlab: bool) -> list[Stored]:
    h5py = import_extra("h5py", "hdf5", f"{file} is HDF5 (MATLAB 7.3), and reading it")
    found: list[Stored] = []

    def visit(name: str, node: Any) -> None:
        if not isinstance(node, h5py.Dataset) or node.dtype.kind not in "biuf" or not node.shape:
            return
        if name.startswith("#") or node.attrs.get("MATLAB_class") == b"char":
            return
        if node.external or node.is_virtual:
            raise InputError(f"{file} keeps {name!r} in other files. Save it in one.")
        if not node.compression and node.id.get_storage_size() < node.nbytes:
            raise InputError(f"{file} promises more of {name!r} than it holds.")
        # MATLAB writes column-major arrays, so HDF5 sees their axes reversed.
        found.append(_stored(file, name.replace("/", "."), node[()].T if matlab else node[()]))

    with file.open() as stream, h5py.File(stream) as content:
        content.visititems(visit)
    return found


def _stored(file: File, name: str, array: Array) -> Stored:
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return InMemory(name, f"{file}, variable {name!r}", native)
