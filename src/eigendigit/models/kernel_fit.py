"""Fitting kernel models: sum over the rows that a plan chooses, solve, and calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from eigendigit.base.arrays import Array, flat
from eigendigit.base.memory import require_memory
from eigendigit.datasets.batches import Batch, Batches, LocalBatches
from eigendigit.linalg.sums import Moments
from eigendigit.models.base import all_classes
from eigendigit.models.calibration import fit_sharpness
from eigendigit.models.kernel import Expansion, KernelModel, KernelSettings, Stage
from eigendigit.models.kernel_plan import Chooser, Lens, Recipe, make_plan, one_hot, solve_stage
from eigendigit.models.least_squares import LabelSums, LeastSquaresMethod

_PIECE_VALUES = 16_000_000  # kernel features at a time
_Totals = list[LabelSums]


@dataclass(frozen=True)
class Summed:
    """Everything needed to solve, and to take more rows."""

    recipe: Recipe
    chooser: Chooser
    expansions: Sequence[Sequence[Expansion]]  # for each lens, those that see it
    totals: Sequence[_Totals]  # likewise; empty before any row

    @staticmethod
    def start(
        recipe: Recipe,
        chooser: Chooser,
        expansions: Sequence[Sequence[Expansion]],
        junk: Sequence[Array] = (),
    ) -> "Summed":
        """`junk` holds, through each lens, rows that should score 0 for every class."""
        totals: list[_Totals] = [[] for _ in expansions]
        for index, x in enumerate(junk):
            none = np.zeros((len(x), len(chooser.classes)))
            totals[index] = [
                _sums(seeing, x, none, chooser.classes) for seeing in expansions[index]
            ]
        return Summed(recipe, chooser, expansions, totals)

    def plus(self, batches: Batches, leave_held: bool = False) -> "Summed":
        """One pass for each lens."""
        totals = []
        for index, before in enumerate(self.totals):
            job = self.recipe.lenses, index, self.chooser, self.expansions[index], leave_held
            step = f"Summing view {index + 1}" if len(self.totals) > 1 else "Summing"
            totals.append(_merge(before, batches.fold(step, partial(_summarise, *job), _merge)))
        return replace(self, totals=totals)

    def plus_held(self, held: Batch) -> "Summed":
        return self.plus(LocalBatches(held.pieces, len(held))) if len(held) else self

    def solve(self, classes: Array) -> list[list[Stage]]:
        def solved(expansion: Expansion, sums: LabelSums) -> Stage:
            moments = sums.over(classes)
            assert isinstance(moments, Moments)
            return solve_stage(expansion, moments, self.recipe.alpha)

        pairs = zip(self.expansions, self.totals, strict=True)
        return [list(map(solved, expansions, totals)) for expansions, totals in pairs]

    def classes_with(self, others: Array) -> Array:
        return all_classes(self.totals[0][0].classes, others)


def _summarise(
    lenses: Sequence[Lens],
    index: int,
    chooser: Chooser,
    expansions: Sequence[Expansion],
    leave_held: bool,
    batch: Batch,
) -> _Totals:
    batch = batch[~chooser.held(batch)] if leave_held else batch
    features = lenses[0](batch.x, 0)
    hard, used = chooser.split(features, batch)
    rows = [lenses[index](batch.x[used], 0) if index else features[used]]
    first, difficult = 1 + index * chooser.copies, batch.x[hard]
    rows += [lenses[index](difficult, first + copy) for copy in range(chooser.copies)]
    x = np.concatenate(rows)
    labels = np.concatenate([batch.labels[used], np.tile(batch.labels[hard], chooser.copies)])
    if not len(x):
        return []
    classes = np.unique(labels)
    return [_sums(expansion, x, one_hot(labels, classes), classes) for expansion in expansions]


def _sums(expansion: Expansion, x: Array, y: Array, classes: Array) -> LabelSums:
    count = 1 + len(x) * len(expansion.centres) // _PIECE_VALUES
    pieces = zip(np.array_split(x, count), np.array_split(y, count), strict=True)
    parts = (Moments.of(expansion.features(a), b, rough=True) for a, b in pieces)
    return LabelSums(classes, reduce(Moments.__add__, parts))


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
        plan = make_plan(batches, replace(recipe, hard_rows=12_000), settings.random_state)
        classes, held = plan.chooser.classes, plan.held
        summed = Summed.start(recipe, plan.chooser, [plan.expansions]).plus(batches, True)
        [[stage]] = summed.solve(classes)
        scores = stage.scores(flat(held.x))
        sharpness = fit_sharpness(scores, one_hot(held.labels, classes), len(held))
        return KernelFit(KernelModel(classes, settings, stage, sharpness), summed).solved(
            summed.plus_held(held), classes
        )

    def solved(self, summed: Summed, classes: Array) -> "KernelFit":
        classes = summed.classes_with(classes)
        [[stage]] = summed.solve(classes)
        found = stage.expansion
        kind = found.origin.dtype  # float64 data is answered in float64
        wide = Expansion(found.origin, found.axes.astype(kind), found.centres.astype(kind))
        stage = Stage(wide, stage.weights.astype(kind), stage.intercept.astype(kind))
        return KernelFit(replace(self.model, classes=classes, stage=stage), summed)


def _as_given(x: Array, copy: int) -> Array:
    return flat(x)
