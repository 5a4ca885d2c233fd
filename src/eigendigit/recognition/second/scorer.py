"""Scoring a lattice's candidates: a small machine for all, a large one for those that matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array, check_shape
from eigendigit.models.kernel import Stage
from eigendigit.recognition.second.candidates import FEATURES, Lattice
from eigendigit.recognition.second.classes import NOTHING
from eigendigit.recognition.second.paths import path_scores, shortfalls

REACH = 6.0  # candidates on no path within this of the best keep the small machine's margins


@dataclass(frozen=True, eq=False)
class Scorer:
    """Two machines with one projection. A margin above 1 is a yes, and one below −1 a no."""

    rough: Stage
    fine: Stage

    def __post_init__(self) -> None:
        self.rough.check(FEATURES, NOTHING)
        self.fine.check(FEATURES, NOTHING)
        check_shape("axes", self.fine.expansion.axes, *self.rough.expansion.axes.shape)

    def margins(self, lattices: Sequence[Lattice], reach: float = REACH) -> list[Array]:
        """Each lattice's margins, (candidates, classes)."""
        if not lattices:
            return []
        x = np.concatenate([lattice.features for lattice in lattices])
        margins = self.rough.scores(x)
        ends = np.cumsum([len(lattice.runs) for lattice in lattices]).tolist()
        views = [margins[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        close = np.concatenate(
            [
                shortfalls(lattice.runs, path_scores(view, lattice.sizes)) < reach
                for lattice, view in zip(lattices, views, strict=True)
            ]
        )
        margins[close] = self.fine.scores(x[close])
        return views
