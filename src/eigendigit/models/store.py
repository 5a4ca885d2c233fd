"""Classifiers and feature steps to and from the model file."""

from collections.abc import Sequence
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.features.directions import View
from eigendigit.features.patches import Patches
from eigendigit.models.base import Classifier
from eigendigit.models.digit import DigitModel, DigitSettings
from eigendigit.models.file import read_model_file
from eigendigit.models.kernel import Expansion, KernelModel, KernelSettings, Stage
from eigendigit.models.least_squares import LeastSquaresMethod, LeastSquaresModel
from eigendigit.models.levels import Levels
from eigendigit.models.schema import build_tree, building_from, write_tree
from eigendigit.models.steps import (
    Chain,
    Directions,
    MinMax,
    Projection,
    RandomReLU,
    Standard,
    Step,
    stages_of,
)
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
    "patches": Patches,
    "pipeline": Chain,
    "projection": Projection,
    "random-relu": RandomReLU,
    "stage": Stage,
    "standard": Standard,
    "subspace": SubspaceModel,
    "subspace-settings": SubspaceMethod,
    "view": View,
}


def save_model(
    model: Classifier | Step, path: PathLike, levels: Sequence[Levels | None] = (), **notes: Any
) -> None:
    """`levels` are those of what each stage was given in training, where that is known."""
    write_tree(path, model, _KINDS, notes | {"levels": [x and x.as_note() for x in levels]})


def load_model(path: PathLike) -> tuple[Classifier | Step, dict[str, Any]]:
    """The model, and the notes that were saved with it. Their "levels" has an entry a stage."""
    meta, arrays = read_model_file(path)
    if meta["kind"] not in _KINDS:
        raise InputError(
            f"{path} holds a model of kind {meta['kind']!r}, not a classifier. A model from "
            "`eigendigit teach` is for `eigendigit read --model`."
        )
    with building_from(path):
        model, notes = build_tree(meta, _KINDS, arrays), dict(meta["notes"])
        levels = notes.get("levels") or [None] * len(stages_of(model))
        pairs = zip(levels, stages_of(model), strict=True)
        notes["levels"] = [Levels.from_note(note) for note, _ in pairs]
    if not isinstance(model, Classifier | Step):
        raise InputError(f"{path} is damaged: it holds only a part of a model.")
    return model, notes


def load_classifier(path: PathLike) -> tuple[Classifier, dict[str, Any]]:
    model, notes = load_model(path)
    if not isinstance(model, Classifier):
        raise InputError(f"{path} holds features alone, with no classifier.")
    return model, notes
