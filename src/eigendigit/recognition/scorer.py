"""Scoring a lattice's candidates: a small machine for all, a large one for those that matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.recognition.candidates import Lattice
from eigendigit.recognition.machine import Machine
from eigendigit.recognition.paths import path_scores, shortfalls

REACH = 6.0  # candidates on no path within this of the best keep the small machine's margins


@dataclass(frozen=True, eq=False)
class Scorer:
    mean: Array  # (features,)
    projection: Array  # (features, d), onto the directions that tell the classes apart
    rough: Machine
    fine: Machine

    def project(self, features: Array) -> Array:
        return np.asarray((features - self.mean) @ self.projection, np.float32)

    def margins(self, lattices: Sequence[Lattice], reach: float = REACH) -> list[Array]:
        """Each lattice's margins, (candidates, classes), from two matrix products in all."""
        if not lattices:
            return []
        x = self.project(np.concatenate([lattice.features for lattice in lattices]))
        margins = self.rough.margins(x)
        ends = np.cumsum([len(lattice.runs) for lattice in lattices]).tolist()
        views = [margins[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        close = np.concatenate(
            [
                shortfalls(lattice.runs, path_scores(view, lattice.sizes)) < reach
                for lattice, view in zip(lattices, views, strict=True)
            ]
        )
        margins[close] = self.fine.margins(x[close])
        return views
