"""Running a frozen model over a data source, a batch at a time, and reporting how it did."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.progress import report
from eigendigit.datasets.load import Source
from eigendigit.datasets.options import Options
from eigendigit.datasets.split import DataStream
from eigendigit.models.base import Classifier
from eigendigit.models.digit import DigitModel
from eigendigit.models.levels import Levels, objection_by_mean, sample_of
from eigendigit.models.metrics import Confusion, calibration_error, error_after_rejecting
from eigendigit.models.steps import MinMax, Projection, Standard, stages_of
from eigendigit.models.subspace import SubspaceModel
from eigendigit.models.training import against_rest, batch_rows, fingerprint, positive_of

_REJECTED = 0, 0.005, 0.01, 0.02, 0.05, 0.1


def open_test_split(
    model: Classifier, notes: dict[str, Any], source: str, options: dict[str, Any]
) -> DataStream:
    """The test split. For a model of one width, picture files are fitted to its training size."""
    shape = notes.get("shape")
    like = None if isinstance(model, DigitModel) else Options.checked(shape=shape).shape
    base = Options.checked(index_base=notes.get("index_base")).index_base
    return Source(source, Options.checked(**options)).stream("test", like, base)


def predictions(
    model: Classifier, stream: DataStream, levels: Sequence[Levels | None]
) -> Iterator[tuple[Array, Array | None, Array, Array]]:
    """For each batch: its images, their true and predicted labels, and the confidences.

    Images of another range or polarity than the `levels` of training are refused.
    """
    done = 0
    for images, truth in stream.batches(batch_rows(stream)):
        chances = model.predict_proba(images)
        if objection := _objection(model, levels, images):
            raise InputError(
                f"{objection} Or train with --method digit, which takes any. "
                "--any-range goes on regardless."
            )
        done += len(images)
        report("Predicting", done, stream.count)
        yield images, truth, model.classes[chances.argmax(axis=1)], chances.max(axis=1)


def _objection(model: Classifier, levels: Sequence[Levels | None], images: Array) -> str | None:
    """From the first stage whose training data is known. scikit-learn's steps keep only a mean."""
    if not levels:
        return None
    x = sample_of(images)
    for place, (stage, known) in enumerate(zip(stages_of(model), levels, strict=True)):
        if known:
            objection = known.objection(x, any_scale=isinstance(stage, SubspaceModel))
            return objection and "After the model's first steps: " * bool(place) + objection
        mean = None if place else _mean_image(stage)
        if mean is not None and (objection := objection_by_mean(mean, x)):
            return objection
        if any(levels[place:]):
            x = stage.transform(x)
    return None


def _mean_image(step: object) -> Array | None:
    if isinstance(step, MinMax):  # the middle of each pixel's range looks much like it
        return np.asarray((step.low + step.high) / 2)
    return step.mean if isinstance(step, Projection | Standard) else None


def evaluate_on(
    model: Classifier, stream: DataStream, levels: Sequence[Levels | None], trained_on: object
) -> dict[str, Any]:
    """The report of `eigendigit evaluate`. `trained_on` is the training data's fingerprint."""
    if not stream.labelled:
        raise InputError(f"Evaluating needs labels, and the source has none ({stream.layout}).")
    parts: list[Any] = []
    for images, *answers in predictions(model, stream, levels):
        if not parts and fingerprint(images) == trained_on:
            warnings.warn(
                "The model was trained on this data, so these figures flatter it.", stacklevel=1
            )
        parts.append(answers)
    truth, predicted, confidence = map(np.concatenate, zip(*parts, strict=True))
    if positive := positive_of(model):
        truth = against_rest(truth, positive)
    known = model.classes
    if (truth.dtype.kind in "OU") != (known.dtype.kind in "OU"):
        truth, predicted, known = truth.astype(str), predicted.astype(str), known.astype(str)
    if len(strange := np.setdiff1d(truth, known)):
        warnings.warn(
            f"The model has no class for the labels {strange[:10].tolist()}, so they count as "
            f"errors. Its classes are {known[:20].tolist()}.",
            stacklevel=1,
        )
    return _report(Confusion.of(truth, predicted), truth == predicted, confidence)


def _report(confusion: Confusion, right: Array, confidence: Array) -> dict[str, Any]:
    scores = {"precision": confusion.precision, "recall": confusion.recall, "f1": confusion.f1}
    columns = {"label": confusion.classes, **scores, "images": confusion.support}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {
        "accuracy": confusion.accuracy,
        "errors": confusion.errors,
        "images": len(right),
        "classes": [dict(zip(columns, row, strict=True)) for row in rows],
        "macro": {name: float(values.mean()) for name, values in scores.items()},
        "weighted": {k: float(v @ confusion.support / len(right)) for k, v in scores.items()},
        "confusion": confusion.counts.tolist(),
        "rejection": [
            {"rejected": share, "error": error_after_rejecting(right, confidence, share)}
            for share in _REJECTED
        ],
        "calibration_error": calibration_error(right, confidence),
    }
