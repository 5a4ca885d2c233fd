"""An array as a file stores it, read no earlier and no further than needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from eigendigit.base.arrays import Array

BLOCK_BYTES = 8 << 20
HEAD_ROWS = 1100  # enough to see the end of a table whose columns are 32×32 images


class Stored(ABC):
    """`name` is the array's own (a variable, a sheet or a file); `where` places it in messages."""

    header: Sequence[str] = ()  # the names of its columns, if it has any
    images_first = False  # whether the format itself says that the first axis counts images
    split_hint: str | None = None  # the split that the folder or file around it names
    classes: Array | None = None  # the labels, if its label column holds only places among them
    index_base: int | None = None  # the first pixel's index, once sparse text has been read
    training_base: int | None = None  # that of the training data, if this is to be tested on

    def __init__(self, name: str, where: str) -> None:
        self.name, self.where = name, where

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The first length is -1 if only reading to the end would tell."""

    @abstractmethod
    def read(self) -> Array:
        """The whole array."""

    def blocks(self, axis: int = 0) -> Iterator[Array]:
        """Runs of slices along the first (0) or last (-1) axis, with that axis moved first."""
        yield np.moveaxis(self.read(), axis, 0)

    def pieces(self, axis: int) -> Iterable[Array]:
        """Like `blocks`, but of whatever size loads the whole array fastest."""
        return [np.moveaxis(self.read(), axis, 0)]

    def head(self, axis: int = 0) -> Array:
        """The first slices along an axis, to judge the layout by."""
        return next(self.blocks(axis))[:HEAD_ROWS]


class Loaded(Stored):
    """An array of a format that is read in one piece."""

    @abstractmethod
    def load(self) -> Array: ...

    @cached_property
    def _array(self) -> Array:
        return self.load()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    def read(self) -> Array:
        return self._array


class InMemory(Loaded):
    def __init__(self, name: str, where: str, array: Array) -> None:
        super().__init__(name, where)
        self.array = array

    def load(self) -> Array:
        return self.array


class ImageStack(InMemory):
    """Images that are already (n, height, width)."""

    images_first = True


def narrowed(values: Array) -> Array:
    """Numbers from a format without types, as bytes if that loses nothing."""
    if values.dtype != np.uint8 and values.size and values.min() >= 0 and values.max() <= 255:
        small = values.astype(np.uint8)
        if np.array_equal(small, values):
            return small
    return values
