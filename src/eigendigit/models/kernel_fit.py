"""Fitting kernel models: sum over the rows that a plan chooses, solve, and calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigendigit.base.arrays import Array, flat
from eigendigit.base.memory import require_memory
from eigendigit.base.threads import map_ordered
from eigendigit.datasets.batches import Batch, Batches, LocalBatches
from eigendigit.linalg.sums import Moments
from eigendigit.models.base import all_classes
from eigendigit.models.calibration import fit_sharpness
from eigendigit.models.census import Census
from eigendigit.models.kernel import Expansion, KernelModel, KernelSettings, Stage
from eigendigit.models.kernel_plan import Chooser, Recipe, make_plan, one_hot, solve_stage, sums_at
from eigendigit.models.least_squares import LabelSums, LeastSquaresMethod

_Totals = list[LabelSums]


@dataclass(frozen=True)
class Summed:
    """Everything needed to solve, and to take more rows."""

    recipe: Recipe
    chooser: Chooser
    expansions: Sequence[Expansion]  # one for each lens
    totals: _Totals  # likewise; empty before any row

    @staticmethod
    def start(
        recipe: Recipe,
        chooser: Chooser,
        expansions: Sequence[Expansion],
        junk: Sequence[Array] = (),
    ) -> "Summed":
        """`junk` holds, through each lens, rows that should score 0 for every class."""
        classes = chooser.classes
        totals = [
            LabelSums(classes, sums_at(seeing, x, np.zeros((len(x), len(classes))), None, recipe))
            for seeing, x in zip(expansions, junk, strict=False)
        ]
        return Summed(recipe, chooser, expansions, totals)

    def plus(self, batches: Batches, leave_held: bool = False) -> "Summed":
        """A pass for each lens, to save memory. The first lens shares the pass of the second."""
        first, *others = range(len(self.expansions))
        passes = [[first, *others[:1]], *([other] for other in others[1:])]
        totals: _Totals = []
        for number, lenses in enumerate(passes, 1):
            job = partial(_summarise, replace(self, totals=[]), lenses, leave_held)
            totals += batches.fold(
                f"Summing view {number}" if others[1:] else "Summing", job, _merge
            )
        return replace(self, totals=_merge(self.totals, totals))

    def plus_held(self, held: Batch) -> "Summed":
        return self.plus(LocalBatches(held.pieces, len(held))) if len(held) else self

    def solve(self, classes: Array) -> list[Stage]:
        def solved(pair: tuple[Expansion, LabelSums]) -> Stage:
            moments = pair[1].over(classes)
            assert isinstance(moments, Moments)
            return solve_stage(pair[0], moments, self.recipe.alpha)

        return list(map_ordered(solved, zip(self.expansions, self.totals, strict=True)))

    def classes_with(self, others: Array) -> Array:
        return all_classes(self.totals[0].classes, others)


def _summarise(summed: Summed, indices: list[int], leave_held: bool, batch: Batch) -> _Totals:
    recipe, chooser = summed.recipe, summed.chooser
    batch = batch[~chooser.held(batch)] if leave_held else batch
    features = recipe.lenses[0](batch.x, 0)
    hard, used = (np.flatnonzero(mask) for mask in chooser.split(features, batch))
    if not len(used):
        return []
    rows, weights = np.concatenate([used, np.tile(hard, chooser.copies)]), chooser.weights(batch)
    classes, difficult = np.unique(batch.labels[used]), batch.x[hard]
    targets = one_hot(batch.labels[rows], classes), None if weights is None else weights[rows]

    def through(index: int) -> LabelSums:
        lens, first = recipe.lenses[index], 1 + index * chooser.copies
        plain = lens(batch.x[used], 0) if index else features[used]
        x = np.concatenate([plain, *(lens(difficult, first + i) for i in range(chooser.copies))])
        return LabelSums(classes, sums_at(summed.expansions[index], x, *targets, recipe))

    return list(map(through, indices))


def _merge(a: _Totals, b: _Totals) -> _Totals:
    return list(map(LeastSquaresMethod.merge, a, b)) if a and b else a or b


@dataclass(frozen=True)
class KernelFit:
    """A fitted model, with the sums that let it take more data."""

    model: KernelModel
    summed: Summed

    @staticmethod
    def of(settings: KernelSettings, batches: Batches) -> "KernelFit":
        centres = settings.n_centres
        require_memory(6 * 8 * centres**2, f"The sums for {centres:,} centres")
        recipe = Recipe(
            (_as_given,), centres, settings.n_components, settings.alpha, settings.gamma
        )
        census = Census.of(batches)
        plan = make_plan(census, replace(recipe, hard_rows=12_000), settings.random_state)
        classes, held = plan.chooser.classes, plan.held
        summed = Summed.start(recipe, plan.chooser, plan.expansions).plus(census.batches, True)
        [stage] = summed.solve(classes)
        scores = stage.scores(flat(held.x))
        sharpness = fit_sharpness(scores, one_hot(held.labels, classes), len(held), held.weights)
        return KernelFit(KernelModel(classes, settings, stage, sharpness), summed).solved(
            summed.plus_held(held), classes
        )

    def solved(self, summed: Summed, classes: Array) -> "KernelFit":
        classes = summed.classes_with(classes)
        [stage] = summed.solve(classes)
        found = stage.expansion
        kind = found.origin.dtype  # float64 data is answered in float64
        wide = Expansion(found.origin, found.axes.astype(kind), found.centres.astype(kind))
        stage = Stage(wide, stage.weights.astype(kind), stage.intercept.astype(kind))
        return KernelFit(replace(self.model, classes=classes, stage=stage), summed)


def _as_given(x: Array, copy: int) -> Array:
    return flat(x)
