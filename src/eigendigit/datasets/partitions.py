"""Batches on a Dask cluster: each partition gives its summary, and a tree merges them."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, islice
from typing import Any

import dask.array
import numpy as np
from dask.delayed import delayed

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.progress import report
from eigendigit.base.threads import serial_blas
from eigendigit.datasets.batches import (
    NO_SAMPLES,
    Batch,
    Batches,
    LocalBatches,
    S,
    checked,
    labelled,
)

_FAN_IN = 4
_WAVE = 4  # batches for each worker thread that are sent at once


def _summarise(
    summarise: Callable[[Batch], S], merge: Callable[[S, S], S], batch: Batch
) -> list[S]:
    """One summary, or none for an empty partition."""
    if not len(batch):
        return []
    return [reduce(merge, (checked(summarise, piece) for piece in batch.pieces(share=False)))]


def _merge(merge: Callable[[S, S], S], *parts: list[S]) -> list[S]:
    found = [summary for part in parts for summary in part]
    return [reduce(merge, found)] if found else []


@dataclass(frozen=True)
class Partitions:
    parts: Sequence[Any]  # delayed batches

    def fold(self, step: str, summarise: Callable[[Batch], S], merge: Callable[[S, S], S]) -> S:
        leaf = delayed(partial(_summarise, summarise, merge), traverse=False)
        branch = delayed(partial(_merge, merge), traverse=False)
        level = [leaf(part) for part in self.parts]
        while len(level) > 1:
            level = [branch(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
        with serial_blas(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            found: list[S] = level[0].compute()
        if not found:
            raise InputError(NO_SAMPLES)
        return found[0]


@dataclass(frozen=True)
class Shipped:
    """Batches that this machine reads and a cluster summarises, which need not see its disk."""

    local: LocalBatches
    threads: int

    def fold(self, step: str, summarise: Callable[[Batch], S], merge: Callable[[S, S], S]) -> S:
        batches, done = iter(self.local.walk()), 0
        found: list[S] = []
        while wave := list(islice(batches, _WAVE * self.threads)):
            parts = Partitions([delayed(batch, traverse=False) for batch in wave])
            found = _merge(merge, found, [parts.fold(step, summarise, merge)])
            done += sum(map(len, wave))
            report(step, done, self.local.count)
        if not found:
            raise InputError(NO_SAMPLES)
        return found[0]


def _by_rows(x: Any) -> Any:
    """Chunked along the first axis only, with known sizes."""
    x = x.copy().compute_chunk_sizes() if np.isnan(x.shape[0]) else x
    return x.rechunk(dict.fromkeys(range(1, x.ndim), -1))


def of_dask_array(x: Any, labels: Any, weights: Any) -> Batches:
    """`labels` and `weights` may be Dask arrays or in memory."""
    x = _by_rows(x)

    def beside(name: str, values: Any) -> Any:
        lazy = isinstance(values, dask.array.Array)
        values = _by_rows(values) if lazy else np.asarray(values)
        if values.shape != x.shape[:1]:
            raise InputError(f"There are {len(x):,} samples, but {name} has shape {values.shape}.")
        rows = x.chunks[:1]
        return (values.rechunk(rows) if lazy else dask.array.from_array(values, rows)).to_delayed()

    starts = accumulate(x.chunks[0], initial=0)
    shares = [None] * x.numblocks[0] if weights is None else beside("sample_weight", weights)
    parts = zip(x.to_delayed().ravel(), beside("y", labels), shares, starts, strict=False)
    return Partitions([delayed(labelled)(*part) for part in parts])


def of_first_partition(function: Callable[[Array], S], x: Any) -> S:
    first = _by_rows(x).to_delayed().ravel()[0]
    return delayed(partial(function), traverse=False)(first).compute()  # type: ignore[no-any-return]


def map_partitions(function: Callable[[Array], Array], x: Any) -> Any:
    """A lazy array of `function`, which gives one value or one row for each sample."""
    x = _by_rows(x)
    probe = function(np.zeros((1, *x.shape[1:]), x.dtype))
    apply = delayed(partial(function), traverse=False)
    return dask.array.concatenate(
        [
            dask.array.from_delayed(apply(part), (rows, *probe.shape[1:]), probe.dtype)
            for part, rows in zip(x.to_delayed().ravel(), x.chunks[0], strict=True)
            if rows
        ]
    )
