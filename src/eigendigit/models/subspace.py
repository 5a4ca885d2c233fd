"""The SVD subspace classifier (Eldén, Matrix Methods in Data Mining, chapter 10)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array, check_amount, check_count, check_shape, flat
from eigendigit.base.errors import InputError
from eigendigit.base.threads import map_ordered
from eigendigit.datasets.batches import Batch, Batches
from eigendigit.linalg import sums
from eigendigit.linalg.subspaces import principal_vectors, squared_residuals
from eigendigit.models.base import Classifier, by_chunks, check_classes

ClassSums = dict[Any, sums.Sums]


@dataclass(frozen=True)
class SubspaceMethod:
    """The settings, and how to fit with them."""

    rank: int = 15
    class_ranks: Mapping[Any, int] | None = None
    early_exit: float | None = None

    def __post_init__(self) -> None:
        check_count("rank", self.rank)
        if not isinstance(self.class_ranks, Mapping | None):
            raise InputError("class_ranks must map labels to ranks, such as {1: 4}.")
        for label, rank in (self.class_ranks or {}).items():
            check_count(f"The rank of class {label!r}", rank)
        if self.early_exit is not None:
            check_amount("early_exit", self.early_exit)

    @staticmethod
    def summarise(batch: Batch) -> ClassSums:
        classes, codes = np.unique(batch.labels, return_inverse=True)
        parts = (batch[codes == code] for code in range(len(classes)))
        return {
            label: sums.sums_of(flat(part.x), np.empty((len(part), 0)), part.weights)
            for label, part in zip(classes.tolist(), parts, strict=True)
        }

    @staticmethod
    def merge(a: ClassSums, b: ClassSums) -> ClassSums:
        return a | b | {label: sums.merge(a[label], b[label]) for label in a.keys() & b.keys()}

    @staticmethod
    def classes_of(totals: ClassSums) -> Array:
        return np.array(sorted(totals))

    def fit(self, batches: Batches) -> "SubspaceModel":
        return self.solve(batches.fold("Summing", self.summarise, self.merge))

    def solve(self, totals: ClassSums, classes: Array | None = None) -> "SubspaceModel":
        """`classes` may add labels that have no samples yet."""
        classes = self.classes_of(totals) if classes is None else classes
        check_classes(classes)
        labels, special = classes.tolist(), self.class_ranks or {}
        for label in special.keys() - set(labels):
            raise InputError(f"A rank is given for {label!r}, but the classes are {labels}.")
        some = next(iter(totals.values()))
        width = some.x.shape[1] if isinstance(some, sums.Rows) else len(some.x_mean)
        ranks = [min(special.get(label, self.rank), max(width - 1, 1)) for label in labels]

        def decompose(code: int) -> tuple[Array, Array]:
            if labels[code] not in totals:
                return np.empty(0), np.empty((width, 0))
            return principal_vectors(totals[labels[code]], ranks[code])

        found = list(map_ordered(decompose, range(len(labels))))
        bases = np.zeros((len(labels), max(1, *(v.shape[1] for _, v in found)), width))
        spectra = np.zeros((len(labels), max(1, *(len(values) for values, _ in found))))
        for code, (values, vectors) in enumerate(found):
            bases[code, : vectors.shape[1]], spectra[code, : len(values)] = vectors.T, values
        return SubspaceModel(classes, self, bases, spectra)


@dataclass(frozen=True, eq=False)
class SubspaceModel(Classifier):
    method: SubspaceMethod
    bases: Array  # (classes, rank, d), with rows of zeros where a class has a lower rank
    spectra: Array  # (classes, any): singular values, followed by zeros

    def __post_init__(self) -> None:
        super().__post_init__()
        check_shape("bases", self.bases, len(self.classes), self.bases.shape[1] or 1, self.width)
        check_shape("spectra", self.spectra, len(self.classes), self.spectra.shape[1])

    @property
    def width(self) -> int:
        return int(self.bases.shape[2])

    @cached_property
    def ranks(self) -> Array:
        return np.asarray(self.bases.any(axis=2).sum(axis=1))

    @cached_property
    def sharpness(self) -> float:
        """1 / 2σ², where σ² is the typical relative variance of a direction outside the bases."""
        shares = self.spectra**2 / ((self.spectra**2).sum(axis=1, keepdims=True) + 1e-300)
        outside = shares[np.arange(shares.shape[1]) >= self.ranks[:, None]]
        return float(outside.sum() / (2 * outside @ outside)) if outside.any() else 10.0

    def residuals(self, x: Array) -> Array:
        """Relative residuals, (n, classes), from the stage that answered."""
        return np.sqrt(self._squares(x))

    def logits(self, x: Array) -> Array:
        return -self.sharpness * self._squares(x)

    def left_early(self, x: Array) -> Array:
        return by_chunks(lambda rows: self._first_stage(rows)[1], x, self.width)

    def predict_ranks(self, x: Array, ranks: Iterable[int]) -> Array:
        """(len(ranks), n): the labels when no class uses more vectors than each rank."""
        last = [min(rank, self.bases.shape[1]) - 1 for rank in ranks]
        bases = np.ascontiguousarray(self.bases[:, : max(last, default=0) + 1])

        def sweep(rows: Array) -> Array:
            return np.asarray(squared_residuals(rows, bases).argmin(axis=1)[:, last])

        return np.asarray(self.classes[by_chunks(sweep, x, self.width, self._busy).T])

    @property
    def _busy(self) -> int:
        return self.bases.size // self.width

    def _first_stage(self, rows: Array) -> tuple[Array, Array]:
        squares = squared_residuals(rows, self.bases[:, :1])[:, :, 0]
        best, second = np.sqrt(np.sort(squares, axis=1)[:, :2]).T
        margin = self.method.early_exit
        return squares, second - best > (np.inf if margin is None else margin)

    def _squares(self, x: Array) -> Array:
        def both_stages(rows: Array) -> Array:
            if self.method.early_exit is None:
                return squared_residuals(rows, self.bases)[:, :, -1].copy()
            squares, early = self._first_stage(rows)
            squares[~early] = squared_residuals(rows[~early], self.bases)[:, :, -1]
            return squares

        return by_chunks(both_stages, x, self.width, self._busy)
