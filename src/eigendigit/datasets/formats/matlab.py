"""MATLAB files: up to version 7 through SciPy; version 7.3, which is HDF5, through h5py."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError, import_extra
from eigendigit.base.memory import require_memory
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
        if not _load_filters(h5py, node, file) and node.id.get_storage_size() < node.nbytes:
            raise InputError(f"{file} promises more of {name!r} than it holds.")
        require_memory(node.nbytes, f"Loading {name!r} from {file}")
        # MATLAB and Octave write column-major arrays, so HDF5 sees their axes reversed.
        octave = "OCTAVE_NEW_FORMAT" in node.parent.attrs
        if octave and (not name.endswith("/value") or b"string" in node.parent["type"][()]):
            return
        name = name.replace("/value", "") if octave else name
        array = node[()].T if matlab or octave else node[()]
        found.append(_stored(file, name.replace("/", "."), array))

    with file.open() as stream, h5py.File(stream) as content:
        content.visititems(visit)
    return found


def _load_filters(h5py: Any, dataset: Any, file: File) -> bool:
    """Whether the dataset has filters. Importing hdf5plugin adds Blosc, Zstandard, LZ4 and more."""
    creation = dataset.id.get_create_plist()
    for place in range(creation.get_nfilters()):
        number, *_, name = creation.get_filter(place)
        if not h5py.h5z.filter_avail(number):
            need = f"{file} is compressed with HDF5 filter {number}"
            import_extra("hdf5plugin", "hdf5", f"{need}, and reading it")
            if not h5py.h5z.filter_avail(number):
                raise InputError(
                    f"{need} ({name[:40].decode(errors='replace')!r}), which hdf5plugin does not "
                    "have. Save it with gzip compression."
                )
    return bool(creation.get_nfilters())


def _stored(file: File, name: str, array: Array) -> Stored:
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return InMemory(name, f"{file}, variable {name!r}", native)
