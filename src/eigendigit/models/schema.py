"""The one schema of model files: a tree of dataclasses.

Its arrays become tensors and the rest becomes JSON, under the names of the fields: renaming a field
or a kind changes the file format. A field marked "added" has its default in older files.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.models.base import Classifier
from eigendigit.models.file import write_model_file

Kinds = Mapping[str, type]

# What building a model from arbitrary JSON can raise.
_DAMAGE = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError


def write_tree(path: PathLike, model: object, kinds: Kinds, notes: Mapping[str, Any]) -> None:
    arrays: dict[str, Array] = {}
    names = {kind: name for name, kind in kinds.items()}
    write_model_file(path, {**_encode(model, "", names, arrays), "notes": notes}, arrays)


@contextmanager
def building_from(path: PathLike) -> Iterator[None]:
    """Blame the file for whatever goes wrong while a model is put together from its parts."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged: its parts do not fit together ({error}).") from error


def _encode(value: Any, name: str, names: Mapping[type, str], arrays: dict[str, Array]) -> Any:
    if type(value) in names:
        parts = {f.name: getattr(value, f.name) for f in fields(value)}
        encoded = {key: _encode(parts[key], f"{name}{key}.", names, arrays) for key in parts}
        return {"kind": names[type(value)], **encoded}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        return {"text": value.tolist()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name[:-1]] = value
        return {"tensor": name[:-1]}
    if isinstance(value, dict):
        return {"pairs": _encode(tuple(value.items()), name, names, arrays)}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}{i}.", names, arrays) for i, item in enumerate(value)]
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise InputError(f"A model file cannot hold {name[:-1]} = {value!r}. Use text or numbers.")
    return value


def build_tree(value: Any, kinds: Kinds, arrays: dict[str, Array]) -> Any:
    """The model that a file's metadata and arrays describe."""
    if isinstance(value, list):
        return tuple(build_tree(item, kinds, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "kind" in value:
        kind = kinds[value["kind"]]
        value = {f.name: f.default for f in fields(kind) if f.metadata.get("added")} | value
        parts = {field: build_tree(value[field.name], kinds, arrays) for field in fields(kind)}
        for field, part in parts.items():
            wanted: Any = field.type
            if wanted in (*kinds.values(), Classifier) and not isinstance(part, wanted):
                raise TypeError(f"{field.name} is of the wrong kind")
        return kind(*parts.values())
    if "tensor" in value:
        return arrays[value["tensor"]]
    if "text" in value:
        return np.array(value["text"], dtype=str)
    return dict(build_tree(value["pairs"], kinds, arrays))
