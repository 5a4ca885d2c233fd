"""Sources of batches that can be walked again. Every fit is written once, against these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Protocol, TypeVar

import numpy as np

from eigendigit.base.arrays import Array, check_finite
from eigendigit.base.errors import InputError
from eigendigit.base.progress import report
from eigendigit.base.threads import map_ordered

S = TypeVar("S")

NO_SAMPLES = "There is nothing to learn from: no samples, or all weights zero."
BATCH_VALUES = 12_000_000
_WORTH_SHARING = 500_000  # values; with fewer, a second thread costs more than it saves


@dataclass(frozen=True)
class Batch:
    x: Array  # (n, ...)
    labels: Array  # (n,)
    weights: Array | None  # (n,), all positive
    rows: Array  # (n,), each row's place in the whole source

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, chosen: slice | Array) -> "Batch":
        weights = None if self.weights is None else self.weights[chosen]
        return Batch(self.x[chosen], self.labels[chosen], weights, self.rows[chosen])

    def pieces(self, width: int | None = None, share: bool = True) -> Iterator["Batch"]:
        """Equal parts that fit in memory at `width` values a row: to `share`, an even number."""
        values = len(self) * (width or self.x[0].size)
        count = -(-values // BATCH_VALUES)
        count += count % 2 if share and values > _WORTH_SHARING else 0
        step = -(-len(self) // count)
        return (self[start : start + step] for start in range(0, len(self), step))


def joined(batches: Sequence[Batch]) -> Batch:
    x, labels, weights, rows = zip(
        *((b.x, b.labels, b.weights, b.rows) for b in batches), strict=True
    )
    shares = None if weights[0] is None else np.concatenate(weights)
    return Batch(np.concatenate(x), np.concatenate(labels), shares, np.concatenate(rows))


def labelled(x: Array, labels: Array, weights: Array | None = None, start: int = 0) -> Batch:
    """A batch of the rows that have any weight, which begins at row `start` of its source."""
    if len(x) != len(labels):
        raise InputError(f"There are {len(x):,} samples but {len(labels):,} labels.")
    batch = Batch(x, labels, weights, np.arange(start, start + len(x)))
    if weights is None:
        return batch
    if weights.shape != (len(x),):
        raise InputError(f"sample_weight has shape {weights.shape}, not ({len(x)},).")
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise InputError("sample_weight must be finite and not negative.")
    return batch if weights.all() else batch[weights > 0]


class Batches(Protocol):
    def fold(self, step: str, summarise: Callable[[Batch], S], merge: Callable[[S, S], S]) -> S:
        """One pass, called `step` in progress reports: summarise each batch and merge them all."""


def checked(summarise: Callable[[Batch], S], batch: Batch) -> S:
    check_finite(batch.x)
    if batch.labels.dtype.kind == "f" and (batch.labels % 1 != 0).any():
        raise InputError("Labels must be whole numbers or text, not fractions or NaN.")
    return summarise(batch)


@dataclass(frozen=True)
class LocalBatches:
    """Batches that `walk` makes afresh for each pass, summarised on this machine's threads."""

    walk: Callable[[], Iterable[Batch]]
    count: int | None

    def fold(self, step: str, summarise: Callable[[Batch], S], merge: Callable[[S, S], S]) -> S:
        def summaries() -> Iterator[S]:
            done = 0
            for rows, summary in map_ordered(
                lambda b: (len(b), checked(summarise, b)), self.walk()
            ):
                done += rows
                report(step, done, self.count)
                yield summary
            if not done:
                raise InputError(NO_SAMPLES)

        return reduce(merge, summaries())


def in_memory(x: Array, labels: Array, weights: Array | None = None) -> Batches:
    whole = labelled(x, labels, weights)
    return LocalBatches(whole.pieces if len(whole) else tuple, len(whole))


@dataclass(frozen=True)
class Mapped:
    """A source whose samples pass through `function`, which gives `width` values for each."""

    source: Batches
    function: Callable[[Array], Array]
    width: int

    def fold(self, step: str, summarise: Callable[[Batch], S], merge: Callable[[S, S], S]) -> S:
        function, width = self.function, self.width

        def in_pieces(batch: Batch) -> S:
            pieces = batch.pieces(width, share=False)
            return reduce(merge, (summarise(replace(p, x=function(p.x))) for p in pieces))

        return self.source.fold(step, in_pieces, merge)
