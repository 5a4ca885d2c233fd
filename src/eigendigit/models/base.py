"""What all frozen models share. They hold arrays and predict, and need no scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array, check_finite, flat
from eigendigit.base.errors import InputError
from eigendigit.base.threads import map_rows

_CHUNK_VALUES = 800_000


@dataclass(frozen=True, eq=False)
class Classifier(ABC):
    classes: Array  # sorted labels

    def __post_init__(self) -> None:
        if self.classes.ndim != 1 or len(np.unique(self.classes)) != len(self.classes):
            raise InputError("The classes must be a list of different labels.")
        check_classes(self.classes)

    @abstractmethod
    def logits(self, x: Array) -> Array:
        """(n, classes): the logarithms of the probabilities, up to a constant for each sample."""

    def predict(self, x: Array) -> Array:
        return np.asarray(self.classes[self.logits(x).argmax(axis=1)])

    def predict_proba(self, x: Array) -> Array:
        return softmax(self.logits(x))


def check_classes(classes: Array) -> None:
    if len(classes) < 2:
        found = f"one class, {classes.tolist()[0]!r}" if len(classes) else "none"
        raise InputError(f"A classifier needs at least two classes, and the data has {found}.")


def all_classes(*lists: Array) -> Array:
    """The sorted labels of all the lists, which NumPy must not quietly turn into text."""
    if len({labels.dtype.kind in "OUS" for labels in lists}) > 1:
        raise InputError("Some labels are text and some are numbers. Use one kind.")
    return np.unique(np.concatenate(lists))


def softmax(logits: Array) -> Array:
    odds: Array = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def by_chunks(function: Callable[[Array], Array], x: Array, width: int, busy: int = 0) -> Array:
    """Apply `function` on all threads to chunks of finite rows, which must be `width` wide.

    `busy` is how many values the function needs for a row while it works.
    """
    x = flat(x)
    if x.shape[1] != width:
        raise InputError(
            f"The model was trained on {width} values a sample, and this data has {x.shape[1]}."
        )

    def apply(rows: slice) -> Array:
        check_finite(x[rows])
        return function(x[rows])

    return np.concatenate(list(map_rows(apply, len(x), max(64, _CHUNK_VALUES // (width + busy)))))
