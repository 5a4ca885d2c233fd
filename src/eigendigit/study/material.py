"""What a study works on: training and test images, and an account of where they came from."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.datasets.load import Source
from eigendigit.datasets.options import Options
from eigendigit.datasets.split import Dataset, DataStream

DEFAULT_TRAIN_SIZE = 0.7
MOST_CLASSES = 200
SEED = 0


@dataclass(frozen=True, eq=False)
class Examples:
    images: Array  # (n, h, w)
    labels: Array  # (n,)
    numbers: Array  # (n,): each image's place in its file, from 1

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, chosen: slice | Array) -> "Examples":
        return Examples(self.images[chosen], self.labels[chosen], self.numbers[chosen])


@dataclass(frozen=True, eq=False)
class Material:
    title: str
    train: Examples
    test: Examples
    notes: tuple[str, ...] = ()  # every step between the files and these images
    files: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        train, test = self.train, self.test
        if train.images.shape[1:] != test.images.shape[1:]:
            sizes = ["×".join(map(str, part.images.shape[1:])) for part in (train, test)]
            raise InputError(f"The training images are {sizes[0]}, but the test images {sizes[1]}.")
        if train.labels.dtype.kind != test.labels.dtype.kind:
            raise InputError("One split's labels are numbers, and the other's are text.")
        classes = np.unique(train.labels)
        if len(classes) < 2:
            raise InputError(f"A study needs two classes to train on, but all are {classes[0]}.")
        if (count := len(np.union1d(classes, test.labels))) > MOST_CLASSES:
            raise InputError(
                f"There are {count:,} different labels, and a study takes at most {MOST_CLASSES}. "
                "Check that the right column was taken for the labels."
            )

    def shrunk(self, side: int) -> "Material":
        """With images averaged down to at most `side` pixels each way."""
        height, width = self.train.images.shape[1:]
        if max(height, width) <= side:
            return self
        import cv2

        size = [max(1, round(length * side / max(height, width))) for length in (width, height)]

        def shrink(part: Examples) -> Examples:
            exact = part.images.dtype == np.uint8
            images = (image if exact else image.astype(np.float64) for image in part.images)
            small = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
            return replace(part, images=np.stack(small))

        note = f"The images were shrunk from {height}×{width} to {size[1]}×{size[0]} (--max-side)."
        warnings.warn(note, stacklevel=2)
        train, test = shrink(self.train), shrink(self.test)
        return replace(self, train=train, test=test, notes=(*self.notes, note))


def gather(
    source: PathLike | Dataset,
    test: PathLike | Dataset | None = None,
    train_size: float | None = None,
    **options: Any,
) -> Material:
    """Load a source's two splits, or divide its one."""
    files: list[Path] = []
    streams: list[DataStream] = []

    def splits(given: PathLike | Dataset, *wanted: str) -> list[Dataset]:
        if isinstance(given, Dataset):
            return [given]
        opened = Source(given, Options.checked(**options))
        files.extend(opened.files)
        loaded = []
        for split in wanted[: len(opened.parts)]:
            like = (streams[0].shape, streams[0].index_base) if streams else ()
            streams.append(opened.stream(split, *like))
            loaded.append(streams[-1].load())
        return loaded

    if test is None:
        first, *second = splits(source, "train", "test")
    else:
        first, second = splits(source, "train")[0], splits(test, "test")
    title = "a data set" if isinstance(source, Dataset) else _title(source)
    whole = _examples(first)
    if second and (test is not None or second[0].labels is not None):
        if train_size is not None:
            raise InputError(
                "--train-size divides a source that has one split, but here there is a test set. "
                "Leave it out, or name the one file to divide."
            )
        notes = [f"Training set: {first.layout}.", f"Test set: {second[0].layout}."]
        return Material(title, whole, _examples(second[0]), tuple(notes), tuple(files))
    train, held_out, note = divide(whole, DEFAULT_TRAIN_SIZE if train_size is None else train_size)
    notes = [
        f"{first.layout}.",
        *["The test split has no labels, so it is not used."] * len(second),
    ]
    return Material(title, train, held_out, (*notes, note), tuple(files))


def _title(source: PathLike) -> str:
    text = str(source)
    return Path(text.partition("?")[0] if "://" in text else text).resolve().name


def _examples(data: Dataset) -> Examples:
    if data.labels is None:
        raise InputError(
            f"A study needs labels, and none were found ({data.layout}). "
            "If they are in a file of their own, name it with --labels."
        )
    return Examples(data.images, data.labels, np.arange(1, len(data) + 1))


def divide(whole: Examples, train_size: float) -> tuple[Examples, Examples, str]:
    """The training part, the test part, and a sentence on how they were chosen."""
    total = len(whole)
    count = round(train_size * total) if 0 < train_size < 1 else train_size
    if not 1 <= count < total or count % 1:
        raise InputError(
            f"--train-size {train_size:g} does not divide {total:,} image(s) in two. Give a share "
            "between 0 and 1, or a whole number that leaves some images to test on."
        )
    count = int(count)
    if not _is_sorted(whole.labels, count):
        note = f"The first {count:,} images train, and the other {total - count:,} test."
        return whole[:count], whole[count:], note
    _, codes, sizes = np.unique(whole.labels, return_inverse=True, return_counts=True)
    order = np.argsort(places_in_class(codes) / sizes[codes], kind="stable")
    note = (
        f"The file is sorted by class, so each class was shuffled with seed {SEED} and divided "
        f"alike: {count:,} images train, and {total - count:,} test."
    )
    return whole[order[:count]], whole[order[count:]], note


def _is_sorted(labels: Array, count: int) -> bool:
    """Whether classes come in one run each, or in such long runs that a cut would be unfair."""
    classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    changes = np.count_nonzero(np.diff(codes))
    by_chance = len(labels) - (sizes**2).sum() / len(labels)
    first = np.bincount(codes[:count], minlength=len(classes))
    unfair = np.abs(first / count - (sizes - first) / (len(labels) - count)).sum() > 0.4
    return bool(changes < len(classes) < len(labels) or (changes < by_chance / 2 and unfair))


def places_in_class(labels: Array) -> Array:
    """Each image's place, from 0, among the images of its class once those are shuffled."""
    shuffled = np.random.default_rng(SEED).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    places = np.empty(len(labels), np.intp)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places
