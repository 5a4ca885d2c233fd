"""Frozen models to and from the model file.

A model is a tree of dataclasses. Its arrays become tensors and the rest becomes JSON, under the
names of the fields: renaming a field or a kind changes the file format.
"""

from dataclasses import fields
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.features.directions import View
from eigendigit.models.base import Classifier
from eigendigit.models.digit import DigitModel, DigitSettings
from eigendigit.models.file import read_model_file, write_model_file
from eigendigit.models.kernel import Expansion, KernelModel, KernelSettings, Stage
from eigendigit.models.least_squares import LeastSquaresMethod, LeastSquaresModel
from eigendigit.models.steps import Chain, Directions, MinMax, RandomReLU, Step
from eigendigit.models.subspace import SubspaceMethod, SubspaceModel

_KINDS: dict[str, type] = {
    "digit": DigitModel,
    "digit-settings": DigitSettings,
    "directions": Directions,
    "expansion": Expansion,
    "kernel": KernelModel,
    "kernel-settings": KernelSettings,
    "least-squares": LeastSquaresModel,
    "least-squares-settings": LeastSquaresMethod,
    "minmax": MinMax,
    "pipeline": Chain,
    "random-relu": RandomReLU,
    "stage": Stage,
    "subspace": SubspaceModel,
    "subspace-settings": SubspaceMethod,
    "view": View,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}
# What building a model from arbitrary JSON can raise.
_DAMAGE = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError


def save_model(model: Classifier | Step, path: PathLike, **notes: Any) -> None:
    arrays: dict[str, Array] = {}
    write_model_file(path, {**_encode(model, "", arrays), "notes": notes}, arrays)


def load_model(path: PathLike) -> tuple[Classifier | Step, dict[str, Any]]:
    """The model, and the notes that were saved with it."""
    meta, arrays = read_model_file(path)
    if meta["kind"] not in _KINDS:
        raise InputError(
            f"{path} holds a model of kind {meta['kind']!r}, not a classifier. A model from "
            "`eigendigit teach` is for `eigendigit read --model`."
        )
    try:
        model, notes = _decode(meta, arrays), dict(meta["notes"])
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged: its parts do not fit together ({error}).") from error
    if not isinstance(model, Classifier | Step):
        raise InputError(f"{path} is damaged: it holds only a part of a model.")
    return model, notes


def load_classifier(path: PathLike) -> tuple[Classifier, dict[str, Any]]:
    model, notes = load_model(path)
    if not isinstance(model, Classifier):
        raise InputError(f"{path} holds features alone, with no classifier.")
    return model, notes


def _encode(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if type(value) in _NAMES:
        parts = {f.name: getattr(value, f.name) for f in fields(value)}
        encoded = {key: _encode(part, f"{name}{key}.", arrays) for key, part in parts.items()}
        return {"kind": _NAMES[type(value)], **encoded}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        return {"text": value.tolist()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name[:-1]] = value
        return {"tensor": name[:-1]}
    if isinstance(value, dict):
        return {"pairs": _encode(tuple(value.items()), name, arrays)}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}{i}.", arrays) for i, item in enumerate(value)]
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise InputError(f"A model file cannot hold {name[:-1]} = {value!r}. Use text or numbers.")
    return value


def _decode(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "kind" in value:
        kind = _KINDS[value["kind"]]
        parts = {field: _decode(value[field.name], arrays) for field in fields(kind)}
        for field, part in parts.items():
            wanted: Any = field.type
            if wanted in (*_NAMES, Classifier) and not isinstance(part, wanted):
                raise TypeError(f"{field.name} is of the wrong kind")
        return kind(*parts.values())
    if "tensor" in value:
        return arrays[value["tensor"]]
    if "text" in value:
        return np.array(value["text"], dtype=str)
    return dict(_decode(value["pairs"], arrays))
