"""Frozen least-squares models on Gaussian kernel features."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array, check_amount, check_count, check_shape
from eigendigit.base.errors import InputError
from eigendigit.features.gaussians import Gaussians
from eigendigit.features.kernel import kernel_features, kernel_sums, lift_centres
from eigendigit.features.lanes import LANES
from eigendigit.features.tiles import panels
from eigendigit.models.base import Classifier, by_chunks


@dataclass(frozen=True, eq=False)
class Expansion:
    """Maps x to exp(−‖(x − origin) axes − c‖²) for each centre c. The axes carry the scale."""

    origin: Array  # (d,)
    axes: Array  # (d, p)
    centres: Array  # (m, p)

    def __post_init__(self) -> None:
        check_shape("origin", self.origin, len(self.axes))
        check_shape("axes", self.axes, len(self.origin), self.centres.shape[-1])
        check_shape("centres", self.centres, len(self.centres) or 1, self.axes.shape[1])

    @cached_property
    def lifted(self) -> Array:
        return lift_centres(self.centres, 1.0)

    @property
    def narrow(self) -> bool:
        """Whether it works in float32 throughout, so that it can be `packed`."""
        return bool(self.origin.dtype == self.axes.dtype == np.float32)

    def packed(self) -> Gaussians:
        return Gaussians.of(self.origin, self.axes, self.centres)

    def project(self, x: Array) -> Array:
        return (x - self.origin).astype(self.axes.dtype, copy=False).dot(self.axes)  # type: ignore[no-any-return]

    def features(self, x: Array) -> Array:
        return kernel_features(self.project(x), self.lifted)


@dataclass(frozen=True, eq=False)
class Stage:
    """A kernel machine: a class's score is a weighted sum of the expansion, plus an intercept."""

    expansion: Expansion
    weights: Array  # (m, classes)
    intercept: Array  # (classes,)

    def check(self, width: int, classes: int) -> None:
        check_shape("origin", self.expansion.origin, width)
        check_shape("weights", self.weights, len(self.expansion.centres), classes)
        check_shape("intercept", self.intercept, classes)

    def scores(self, x: Array) -> Array:
        if x.dtype == np.float64 or not self.expansion.narrow:
            return self.scores_of_projected(self.expansion.project(x))
        gaussians, weights = self._packed
        return gaussians.scores(x, weights)[:, : len(self.intercept)] + self.intercept

    def scores_of_projected(self, projected: Array) -> Array:
        scores = kernel_sums(projected, self.expansion.lifted, self.weights)
        scores += self.intercept
        return scores

    @cached_property
    def _packed(self) -> tuple[Gaussians, Array]:
        return self.expansion.packed(), panels(self.weights, LANES)

    def __getstate__(self) -> dict[str, Any]:
        """Without the packed matrices, which suit this processor alone."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class KernelSettings:
    n_centres: int = 2000
    n_components: int = 160
    gamma: float | None = None
    alpha: float = 0.003
    random_state: int | None = 0

    def __post_init__(self) -> None:
        check_count("n_centres", self.n_centres)
        check_count("n_components", self.n_components)
        check_amount("gamma", self.gamma or 0)
        if self.gamma == 0:
            raise InputError("gamma must be above 0, or None.")
        check_amount("alpha", self.alpha)


@dataclass(frozen=True, eq=False)
class KernelModel(Classifier):
    method: KernelSettings
    stage: Stage
    sharpness: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.stage.check(self.width, len(self.classes))
        check_amount("sharpness", self.sharpness)

    @property
    def width(self) -> int:
        return len(self.stage.expansion.origin)

    def logits(self, x: Array) -> Array:
        return np.float64(self.sharpness) * by_chunks(self.stage.scores, x, self.width)
