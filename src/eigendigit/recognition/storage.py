"""Opening a reader's file, of today's format or of the first."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.models.file import read_model_file
from eigendigit.models.kernel import Expansion, Stage
from eigendigit.models.schema import build_tree, building_from
from eigendigit.recognition.blending import Sure
from eigendigit.recognition.reader import KINDS, Reader
from eigendigit.recognition.second.reader import KernelReader
from eigendigit.recognition.second.scorer import Scorer

BUNDLED = Path(__file__).with_name("bundled.safetensors")

_USE_TEACH = (
    "A classifier from `train` labels one ready-cut image. To adapt the reader to your own "
    "writing, use `eigendigit teach`."
)
_LARGEST = 1e5  # far above any fitted value, and too small to overflow
_NEVER = 100.0  # log odds that no look reaches


def load_reader(model: PathLike | Reader | None = None) -> Reader:
    """The bundled reader, or one that `teach` made."""
    if model is None:
        return _bundled()
    if isinstance(model, Reader):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"A {type(model).__name__} cannot read pages. {_USE_TEACH}")
    meta, arrays = read_model_file(model)
    if KINDS.get(meta["kind"]) is not Reader:
        raise InputError(f"{model} is a plain classifier, which cannot read pages. {_USE_TEACH}")
    with building_from(model):
        for name, array in arrays.items():
            if array.itemsize > 2 and np.abs(array).max(initial=0) > _LARGEST:
                raise ValueError(f"{name} holds values that are far too large")
        if meta["format_version"] == 1:
            return with_taught_second(_bundled(), kernel_reader_of_version_1(arrays))
        reader: Reader = build_tree(meta, KINDS, arrays)
        return reader


@cache
def _bundled() -> Reader:
    return load_reader(BUNDLED)


def kernel_reader_of_version_1(arrays: dict[str, Array]) -> KernelReader:
    """All that such a file reads with. Its stored feature rows only served to teach it further."""

    def stage(name: str) -> Stage:
        centres = arrays[f"{name}.centres"].astype(np.float32)
        expansion = Expansion(arrays["mean"], arrays["projection"], centres)
        return Stage(expansion, arrays[f"{name}.weights"], arrays[f"{name}.bias"])

    scorer = Scorer(stage("rough"), stage("fine"))
    return KernelReader(scorer, arrays["calibration.digits"], arrays["calibration.marks"])


def with_taught_second(reader: Reader, second: KernelReader) -> Reader:
    """A kernel reader that knows the user's hand is always asked, and wins where both are sure."""
    trust = replace(
        reader.calibration,
        second_weight=1.0,
        floors=(0.005, 0.002),
        strange=0.0,
        sure=Sure(_NEVER, _NEVER, _NEVER),
    )
    return replace(reader, second=second, calibration=trust)
