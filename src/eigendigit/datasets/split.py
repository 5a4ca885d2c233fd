"""One split of a source: its images and labels, whole or in batches."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.datasets.formats.stored import Stored
from eigendigit.datasets.layout import find_layout, numeric
from eigendigit.datasets.lone import as_picture
from eigendigit.datasets.one_hot import are_one_hot
from eigendigit.datasets.options import Options
from eigendigit.datasets.upright import Votes

Batch = tuple[Array, Array | None]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images with their values as stored, and their labels if the source has any."""

    images: Array  # (n, height, width)
    labels: Array | None  # (n,): int64, or text
    layout: str  # how the source was read, in words
    splits: tuple[str, ...] = ("all",)  # ("train", "test") if the source holds both
    names: tuple[str, ...] | None = None  # each image's file, for a folder of pictures

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} images: {self.layout}>"


class DataStream:
    """A split that can be walked any number of times. IDX, text and .npy take flat memory."""

    splits: tuple[str, ...] = ("all",)
    files: tuple[Path, ...] = ()  # every input, so that none is written over
    names: tuple[str, ...] | None = None

    def __init__(self, images: Stored, labels: Stored | None, options: Options) -> None:
        self._labels_where = (labels or images).where
        self._labels = _label_vector(labels) if labels else None
        count = None if self._labels is None else len(self._labels)
        self._images = images = as_picture(images, count, options) or images
        self._layout = layout = find_layout(images, count, options)
        self._transpose, self._vouched = options.transpose, options.transpose is not None
        if self._transpose is None:  # EMNIST stores its images column by column, in every format
            self._transpose = "emnist" in Path(images.where).name.lower()
        length = images.shape[layout.axis]
        self.count = length if length >= 0 else count
        self.shape = layout.shape[::-1] if self._transpose else layout.shape
        self.index_base = images.index_base
        self.labelled = labels is not None or layout.label is not None
        self.layout = (
            f"{self.shape[0]}×{self.shape[1]} images in {images.name}, {layout}"
            + (", stored transposed" if self._transpose else "")
            + (f"; labels in {labels.name}" if labels else "" if self.labelled else "; no labels")
        )

    def batches(self, rows: int) -> Iterator[Batch]:
        """(images, labels) of `rows` images each, and fewer in the last."""
        held: list[Batch] = []
        missing = rows
        for images, labels in self._checked(self._images.blocks(self._layout.axis)):
            start = 0
            while start < len(images):
                run = slice(start, start + missing)
                held.append((images[run], None if labels is None else labels[run]))
                start, missing = run.stop, missing - len(held[-1][0])
                if not missing:
                    yield _joined(held)
                    held, missing = [], rows
        if held:
            yield _joined(held)

    def load(self) -> Dataset:
        images, labels = _joined(list(self._checked(self._images.pieces(self._layout.axis))))
        layout = self.layout
        if labels is not None and _from_one_to_ten(np.unique(labels).tolist()):
            layout += "; labels run from 1 to 10 and are kept as stored"
        return Dataset(images, labels, layout, self.splits, self.names)

    def _checked(self, blocks: Iterable[Array]) -> Iterator[Batch]:
        where, done = self._images.where, 0
        seen: set[object] = set()
        votes = Votes()
        for block in blocks:
            images, labels = self._layout.split(numeric(block, where))
            if images.dtype.kind == "f" and not (sound := np.isfinite(images).all((1, 2))).all():
                number = done + sound.argmin() + 1
                raise InputError(f"{where}: image {number:,} has a missing or infinite value.")
            if self._labels is not None:
                labels = self._labels[done : done + len(images)]
                if len(labels) < len(images):
                    raise InputError(f"{where} has more images than the {self.count:,} labels.")
            if labels is not None:
                labels = _class_labels(labels, self._labels_where, done)
                labels = labels if self._layout.classes is None else self._layout.classes[labels]
                seen.update(np.unique(labels)[:11].tolist())
            done += len(images)
            images = images.transpose(0, 2, 1) if self._transpose else images
            if not self._vouched and votes.are_open:
                votes = votes.plus(images, labels)
                if votes.say_sideways:
                    raise self._sideways()
            yield images, labels
        self._vouched = True
        if self.count not in (None, done):
            raise InputError(f"{where} has {done:,} images, but there are {self.count:,} labels.")
        if _from_one_to_ten(seen):
            warnings.warn(
                f"The labels of {self._images.name} run from 1 to 10 and are kept as stored. "
                "Some files mean digit + 1 by that, and others write 10 for zero.",
                stacklevel=1,
            )

    def _sideways(self) -> InputError:
        """Not set right unasked: a file of a few such images cannot be told, and would differ."""
        where = self._images.where
        if self._transpose:
            return InputError(
                f"{where} is named like EMNIST, whose images need transposing, but its digits are "
                "upright already. Say so with --no-transpose."
            )
        return InputError(
            f"The digits of {where} lie mirrored on their sides: they are stored column by column, "
            "as MATLAB does. Set them upright with --transpose (transpose=True), or keep them so "
            "with --no-transpose."
        )


def _joined(pieces: list[Batch]) -> Batch:
    if len(pieces) == 1:
        return np.ascontiguousarray(pieces[0][0]), pieces[0][1]
    images = np.ascontiguousarray(np.concatenate([images for images, _ in pieces]))
    labels = [labels for _, labels in pieces if labels is not None]
    return images, np.concatenate(labels) if labels else None


def _from_one_to_ten(classes: Iterable[object]) -> bool:
    return set(classes) == set(range(1, 11))


def _label_vector(stored: Stored) -> Array:
    """Labels from a row, a column, a numbered column, or a one-hot matrix."""
    labels = stored.read()
    if labels.size == max(labels.shape, default=1):
        return labels.ravel()
    if labels.ndim == 2 and labels.size and labels.dtype.kind in "biuf":
        for matrix in (labels, labels.T):
            if are_one_hot(matrix).all():
                return np.asarray(matrix.argmax(axis=1))
        if labels.shape[1] == 2 and (np.diff(labels[:, 0].astype(float)) == 1).all():
            return labels[:, 1]
    shape = "×".join(map(str, labels.shape))
    raise InputError(f"{stored.where} is {shape}, but labels must be one row or one column.")


def _class_labels(labels: Array, where: str, done: int) -> Array:
    if labels.ndim == 2:
        if not (hot := are_one_hot(labels)).all():
            raise InputError(
                f"{where}: the one-hot labels of image {done + hot.argmin() + 1:,} do not mark "
                "exactly one class."
            )
        return labels.argmax(axis=1).astype(np.int64)  # type: ignore[no-any-return]
    if labels.dtype.kind in "US":
        return labels if labels.dtype.kind == "U" else np.strings.decode(labels, "utf-8", "replace")
    with np.errstate(invalid="ignore"):
        whole = labels.astype(np.int64)
    if (wrong := whole != labels).any():
        raise InputError(
            f"{where}: the label of image {done + wrong.argmax() + 1:,} is "
            f"{labels[wrong.argmax()]}, which is not a whole number."
        )
    return whole
