"""The first pass of a kernel model's fit: how many rows each class has, and how heavy they are."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array, flat
from eigendigit.datasets.batches import Batch, Batches, in_memory, joined

_FEW_ROWS, _FEW_VALUES = 500, 4_000_000  # a source within both is gathered, to merge its repeats

_Tally = tuple[Counter[Any], float, list[Batch] | None]  # and all the rows, while they are few


@dataclass(frozen=True)
class Census:
    batches: Batches  # those given or, if they hold few rows, their distinct ones
    counts: Counter[Any]  # of rows, by label
    weight: float

    @staticmethod
    def of(batches: Batches) -> "Census":
        counts, weight, few = batches.fold("Counting", _tally, _merge)
        if few is None:
            return Census(batches, counts, weight)
        x, labels, weights = _distinct(joined(few))
        return Census(in_memory(x, labels, weights), Counter(labels.tolist()), weight)


def _tally(batch: Batch) -> _Tally:
    weight = len(batch) if batch.weights is None else float(batch.weights.sum())
    return Counter(batch.labels.tolist()), weight, _if_few([batch])


def _merge(a: _Tally, b: _Tally) -> _Tally:
    return a[0] + b[0], a[1] + b[1], _if_few(a[2] + b[2]) if a[2] and b[2] else None


def _if_few(parts: list[Batch]) -> list[Batch] | None:
    rows = sum(map(len, parts))
    return parts if rows <= _FEW_ROWS and rows * parts[0].x[0].size <= _FEW_VALUES else None


def _distinct(batch: Batch) -> tuple[Array, Array, Array | None]:
    """Each labelled sample once, in a fixed order, with the sum of its weights.

    A repeat then cannot be both held and solved, and counts exactly as a weight of 2 does.
    """
    codes = np.unique(batch.labels, return_inverse=True)[1]
    keys = np.hstack([flat(np.ascontiguousarray(a)).view(np.uint8) for a in (codes, batch.x)])
    _, first, group = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), True, True)
    weights = np.bincount(group, batch.weights).astype(np.float64)
    return batch.x[first], batch.labels[first], None if (weights == 1).all() else weights
