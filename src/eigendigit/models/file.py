"""The model file: safetensors, with versioned JSON metadata and no pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike, atomic_write

FORMAT_VERSION = 2
_KEY = "eigendigit"


def write_model_file(path: PathLike, meta: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Store arrays beside JSON metadata, whose "kind" says what they are."""
    header = json.dumps({"format_version": FORMAT_VERSION, **meta}, allow_nan=False)
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    content = safetensors.numpy.save(tensors, {_KEY: header})
    with atomic_write(path) as scratch:
        scratch.write_bytes(content)


def read_model_file(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    """The metadata and arrays of a file that `write_model_file` wrote."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            meta = _read_meta(path, file.metadata() or {})
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a model file, or is cut short ({error}).") from error
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise InputError(f"{path} is damaged: {name} holds NaN or infinity.")
    return meta, arrays


def _read_meta(path: PathLike, entries: Mapping[str, str]) -> dict[str, Any]:
    if _KEY not in entries:
        raise InputError(f"{path} is a safetensors file, but not an eigendigit model.")
    try:
        meta = json.loads(entries[_KEY])
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: its metadata is not JSON.") from error
    version = meta.get("format_version") if isinstance(meta, dict) else None
    if not isinstance(version, int) or version < 1 or not isinstance(meta.get("kind"), str):
        raise InputError(f"{path} is damaged: its metadata lacks a format version or a kind.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this eigendigit reads up to "
            f"{FORMAT_VERSION}. Upgrade eigendigit to open it."
        )
    return dict(meta)
