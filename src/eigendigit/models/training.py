"""Training a frozen model from a data source, as `eigendigit train` does."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.datasets.batches import BATCH_VALUES, Batch, Batches, LocalBatches, Mapped, labelled
from eigendigit.datasets.split import DataStream
from eigendigit.linalg.sums import require_room
from eigendigit.models.base import Classifier
from eigendigit.models.digit import DigitModel, DigitSettings
from eigendigit.models.kernel import KernelSettings
from eigendigit.models.least_squares import LeastSquaresMethod
from eigendigit.models.levels import Levels
from eigendigit.models.steps import Chain, MinMax, RandomReLU, Step, stages_of
from eigendigit.models.subspace import SubspaceMethod

FINGERPRINT_ROWS = 100
_KEPT_BYTES = 128 * 2**20
_SPECIMENS = 256  # images


def batch_rows(stream: DataStream) -> int:
    return max(FINGERPRINT_ROWS, BATCH_VALUES // (stream.shape[0] * stream.shape[1]))


def fingerprint(images: Array) -> str:
    """Tells a data set by its first images, whatever format they came in."""
    return hashlib.sha256(images[:FINGERPRINT_ROWS].astype(np.float32).tobytes()).hexdigest()


def against_rest(labels: Array, positive: str) -> Array:
    return np.where(labels.astype(str) == positive, positive, f"not {positive}")


def positive_of(model: Classifier) -> str | None:
    """The class that the model tells from all the rest, if it is such a model."""
    names = model.classes.astype(str).tolist()
    return next((name for name in names if {name, f"not {name}"} == set(names)), None)


@dataclass
class Specimens:
    """A bounded sample of the training images, from all over the source."""

    parts: dict[int, Array] = field(default_factory=dict)  # by the first row of their batch

    def take(self, images: Array, start: int) -> None:
        self.parts[start] = images
        rows = -(-_SPECIMENS // len(self.parts))
        self.parts = {at: part[:: -(-len(part) // rows)].copy() for at, part in self.parts.items()}

    def levels(self, model: Classifier) -> list[Levels | None]:
        """Those of what each stage is given. The digit model takes any."""
        if isinstance(model, DigitModel):
            return []
        inputs = [np.concatenate(list(self.parts.values()))]
        for step in stages_of(model)[:-1]:
            inputs.append(step.transform(inputs[-1]))
        return list(map(Levels.of, inputs))


def local_batches(stream: DataStream, positive: str | None, specimens: Specimens) -> LocalBatches:
    """A small source is read once and kept; a large one is read again for each pass."""
    if not stream.labelled:
        raise InputError(f"Training needs labels, and the source has none ({stream.layout}).")
    kept: list[Batch] = []

    def walk() -> Iterator[Batch]:
        if kept:
            yield from kept
            return
        done = size = found = 0
        held: list[Batch] = []
        for images, labels in stream.batches(batch_rows(stream)):
            assert labels is not None
            if positive is not None:
                labels = against_rest(labels, positive)
                found += int((labels == positive).sum())
            specimens.take(images, done)
            batch = labelled(images, labels, start=done)
            pieces = list(batch.pieces()) if len(batch) < batch_rows(stream) else [batch]
            done, size = done + len(batch), size + images.nbytes
            held = [*held, *pieces] if size < _KEPT_BYTES else []
            yield from pieces
        if positive is not None and not found:
            raise InputError(f"No image has the label {positive}, which --positive names.")
        kept.extend(held)

    return LocalBatches(walk, stream.count)


def train(
    method: str, settings: dict[str, Any], batches: Batches, stream: DataStream, scale: bool
) -> Classifier:
    """Fit `method` to the batches of `stream`. `settings` are its estimator's parameters."""
    if method == "digit":
        from eigendigit.models.digit_fit import DigitFit

        return DigitFit.of(DigitSettings(**settings), batches).model
    steps: list[Step] = []
    fit = _fitter(method, settings)
    if scale:
        steps.append(MinMax.fit(batches))
    if method == "random-features":
        count = settings.get("n_components", RandomReLU.USUAL_COUNT)
        width = stream.shape[0] * stream.shape[1]
        require_room(stream.count or 1, width + count)
        steps.append(RandomReLU.draw(count, width, settings.get("random_state", 0)))
    for step in steps:
        batches = Mapped(batches, step.transform, step.width_out)
    last: Classifier = fit(batches)
    return Chain(last.classes, tuple(steps), last) if steps else last


def _fitter(method: str, settings: dict[str, Any]) -> Any:
    if method == "subspace":
        return SubspaceMethod(**settings).fit
    if method == "kernel":
        from eigendigit.models.kernel_fit import KernelFit

        chosen = KernelSettings(**settings)
        return lambda batches: KernelFit.of(chosen, batches).model
    usual = LeastSquaresMethod()
    return replace(usual, alpha=settings.get("alpha", usual.alpha)).fit
