"""A reader's file. It holds everything, so a taught reader outlives the model that it began as."""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.models.file import read_model_file, write_model_file
from eigendigit.recognition.candidates import FEATURES, FEATURES_VERSION
from eigendigit.recognition.classes import CLASSES, NOTHING
from eigendigit.recognition.confidence import Calibration
from eigendigit.recognition.machine import Machine
from eigendigit.recognition.scorer import Scorer
from eigendigit.recognition.spelling import EVIDENCE, MARK_EVIDENCE

KIND = "reader"
USE_TEACH = (
    "A classifier from `train` labels one ready-cut image. To adapt the reader to your own "
    "writing, use `eigendigit teach`."
)

# Each array's type and shape. A name stands for a length that must be the same throughout.
_ARRAYS: dict[str, tuple[type, tuple[int | str, ...]]] = {
    "mean": (np.float32, (FEATURES,)),
    "projection": (np.float32, (FEATURES, "d")),
    "rough.centres": (np.float16, ("rough", "d")),
    "rough.weights": (np.float32, ("rough", NOTHING)),
    "rough.bias": (np.float32, (NOTHING,)),
    "fine.centres": (np.float16, ("fine", "d")),
    "fine.weights": (np.float32, ("fine", NOTHING)),
    "fine.bias": (np.float32, (NOTHING,)),
    "calibration.digits": (np.float64, (EVIDENCE,)),
    "calibration.marks": (np.float64, (MARK_EVIDENCE,)),
    "replay.rows": (np.float16, ("replay", "d")),
    "replay.labels": (np.uint8, ("replay",)),
}
_LARGEST = 1e5  # far above any fitted value, and too small to overflow


@dataclass(frozen=True, eq=False)
class Replay:
    """Projected candidates and their classes, which teaching must keep right."""

    rows: Array
    labels: Array


def write_reader(path: PathLike, scorer: Scorer, calibration: Calibration, replay: Replay) -> None:
    owners = {"": scorer, "rough": scorer.rough, "fine": scorer.fine}
    owners |= {"calibration": calibration, "replay": replay}
    arrays: dict[str, Array] = {}
    for name, (kind, _) in _ARRAYS.items():
        owner, _dot, part = name.rpartition(".")
        arrays[name] = np.asarray(getattr(owners[owner], part), kind)
    write_model_file(path, {"kind": KIND, "features": FEATURES_VERSION}, arrays)


def read_reader(path: PathLike) -> tuple[Scorer, Calibration, Replay]:
    meta, arrays = read_model_file(path)
    if meta["kind"] != KIND:
        raise InputError(f"{path} is a plain classifier, which cannot read pages. {USE_TEACH}")
    version = meta.get("features")
    if isinstance(version, int) and version > FEATURES_VERSION:
        raise InputError(f"{path} comes from a later eigendigit. Upgrade eigendigit to open it.")
    fault = _fault(arrays) if version == FEATURES_VERSION else "it names no known features"
    if fault:
        raise InputError(f"{path} is damaged: {fault}.")
    rough, fine = (
        Machine(*(arrays[f"{name}.{part}"] for part in ("centres", "weights", "bias")))
        for name in ("rough", "fine")
    )
    return (
        Scorer(arrays["mean"], arrays["projection"], rough, fine),
        Calibration(arrays["calibration.digits"], arrays["calibration.marks"]),
        Replay(arrays["replay.rows"], arrays["replay.labels"]),
    )


def _fault(arrays: dict[str, Array]) -> str:
    lengths: dict[str, int] = {}
    for name, (kind, shape) in _ARRAYS.items():
        if name not in arrays:
            return f"{name} is missing"
        array = arrays[name]
        wanted = tuple(
            lengths.setdefault(axis, found) if isinstance(axis, str) else axis
            for axis, found in zip(shape, array.shape, strict=False)
        )
        if array.ndim != len(shape) or array.shape != wanted or not array.size:
            return f"{name} has the shape {array.shape}, which does not fit the rest"
        if array.dtype != kind:
            return f"{name} holds {array.dtype}, not {np.dtype(kind)}"
        if array.itemsize > 2 and np.abs(array).max() > _LARGEST:
            return f"{name} holds values that are far too large"
    return (
        "replay.labels names an unknown class" if arrays["replay.labels"].max() >= CLASSES else ""
    )
