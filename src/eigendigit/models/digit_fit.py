"""Fitting the digit classifier. These settings were chosen on rows cut from training sets."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.threads import map_ordered, serial_blas
from eigendigit.datasets.batches import Batch, Batches
from eigendigit.features.directions import View, as_images, direction_features
from eigendigit.features.distort import random_warps
from eigendigit.models.calibration import fit_sharpness
from eigendigit.models.digit import DigitModel, DigitSettings, lead
from eigendigit.models.kernel import Stage
from eigendigit.models.kernel_fit import Summed
from eigendigit.models.kernel_plan import Recipe, make_plan, one_hot, smaller

_MAIN_VIEW = View(span=4.6, upright=0.85)
VIEWS = {
    "fast": (_MAIN_VIEW,),
    "best": (
        _MAIN_VIEW,
        View(span=4.8, upright=0.85, grid=12, bends=True),
        View(span=4.4, aspect=0.2, upright=0.3, grid=10, bends=True),
    ),
}
_FAST = Recipe(
    (), 1700, 112, 0.03, hard_share=0.12, easy_share=0.25, most_copies=20, copied_rows=19_000
)
RECIPES = {"fast": _FAST, "best": replace(_FAST, centres=2800, axes=200, copied_rows=36_000)}
_CAUTION = {"fast": 1.0, "best": 1.3}  # times the margin that the held rows call for
_QUICK_AXES = 32
_WARPS = 251
_STRENGTH = 0.09, 0.6  # of their affine and elastic parts
_JUNK_SHAPES = (8, 8), (16, 16), (28, 28), (64, 64), (28, 20), (40, 20), (20, 28), (20, 40)
_JUNK_ROWS, _JUNK_CENTRES = 24, 25  # rows of each shape and kind, and centres in all
_CALIBRATION_ROWS = 8_000


@lru_cache(4)
def _warps(seed: int) -> Array:
    return random_warps(_WARPS, np.random.default_rng(seed), *_STRENGTH)


@dataclass(frozen=True)
class _Lens:
    view: View
    seed: int

    def __call__(self, x: Array, copy: int) -> Array:
        if not copy:
            return direction_features(as_images(x), self.view)
        return direction_features(as_images(x), self.view, _warps(self.seed), 97 * copy)


@dataclass(frozen=True)
class DigitFit:
    """A fitted model, with the sums that let it take more data."""

    model: DigitModel
    summed: Summed

    @staticmethod
    @serial_blas()  # the steps between the passes are too small to share
    def of(settings: DigitSettings, batches: Batches) -> "DigitFit":
        seed = int(np.random.default_rng(settings.random_state).integers(2**31))
        views = VIEWS[settings.effort]
        recipe = replace(RECIPES[settings.effort], lenses=tuple(_Lens(v, seed) for v in views))
        plan = make_plan(batches, recipe, seed)
        junk = _no_digits(recipe, np.random.default_rng(seed))
        main, *others = (
            replace(found, centres=np.vstack([found.project(x[:_JUNK_CENTRES]), found.centres]))
            for found, x in zip(plan.expansions, junk, strict=True)
        )
        expansions = [[smaller(main, _QUICK_AXES), main], *([other] for other in others)]
        summed = Summed.start(recipe, plan.chooser, expansions, junk).plus(batches, leave_held=True)
        classes = plan.chooser.classes
        quick, full = _stages(summed, classes)
        draft = DigitModel(classes, settings, views, quick, full, 0, 1, 1)
        fit = DigitFit(_calibrated(draft, recipe, plan.held), summed)
        return fit.solved(summed.plus_held(plan.held), classes)

    def solved(self, summed: Summed, classes: Array) -> "DigitFit":
        classes = summed.classes_with(classes)
        quick, full = _stages(summed, classes)
        return DigitFit(replace(self.model, classes=classes, quick=quick, full=full), summed)


def _no_digits(recipe: Recipe, rng: np.random.Generator) -> list[Array]:
    """Through each lens, a blank and noise of several grains, from sparse specks to static."""
    sets = []
    for shape in _JUNK_SHAPES:
        static = rng.random((_JUNK_ROWS, *shape), np.float32)
        specks = static < rng.uniform(0.03, 0.5, (_JUNK_ROWS, 1, 1))
        sets += [static, specks, rng.standard_normal(static.shape, np.float32)]
    blank = np.zeros((1, 8, 8), np.uint8)
    mixed = (np.hstack([lens(images, 0) for images in sets]) for lens in recipe.lenses)
    pairs = zip(recipe.lenses, mixed, strict=True)
    return [np.vstack([lens(blank, 0), x.reshape(len(sets) * _JUNK_ROWS, -1)]) for lens, x in pairs]


def _stages(summed: Summed, classes: Array) -> tuple[Stage, tuple[Stage, ...]]:
    stages = summed.solve(classes)
    return stages[0][0], tuple(seeing[-1] for seeing in stages)


def _calibrated(model: DigitModel, recipe: Recipe, held: Batch) -> DigitModel:
    """Set the margin and the sharpness on held rows, and on copies that stand in for new hands."""

    def score(copy: int) -> Array:
        seen = [lens(held.x, copy) for lens in recipe.lenses]
        full = np.mean([stage.scores(x) for stage, x in zip(model.full, seen, strict=True)], axis=0)
        return np.stack([model.quick.scores(seen[0]), full])

    versions = int(np.clip(_CALIBRATION_ROWS // max(len(held), 1), 2, 6))
    quick, full = np.concatenate(list(map_ordered(score, range(versions))), axis=1)
    truth = one_hot(np.tile(held.labels, versions), model.classes)
    overruled = np.sort(lead(quick)[quick.argmax(axis=1) != full.argmax(axis=1)])
    # Few held rows show few disagreements, so they are trusted less.
    margin = float(overruled[-3:].sum()) / 3 + 10 / (len(held) + 10)
    evidence = len(held) // 4 + 10  # they share their writers with the rows that were solved
    return replace(
        model,
        margin=_CAUTION[model.method.effort] * margin,
        quick_sharpness=fit_sharpness(quick, truth, evidence),
        full_sharpness=fit_sharpness(full, truth, evidence),
    )
