"""Fitting the digit classifier. These settings were chosen on rows cut from training sets."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from operator import add

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.threads import map_ordered, serial_blas
from eigendigit.datasets.batches import Batch, Batches, joined
from eigendigit.features.directions import NO_WARPS, View
from eigendigit.features.distort import random_warps
from eigendigit.features.images import as_images
from eigendigit.features.patches import CELLS, Patches
from eigendigit.features.tidying.features import tidy_features
from eigendigit.models.calibration import fit_sharpness
from eigendigit.models.census import Census
from eigendigit.models.digit import DigitModel, DigitSettings, lead
from eigendigit.models.kernel_fit import Summed
from eigendigit.models.kernel_plan import Dice, Recipe, make_plan, one_hot, smaller

_GLANCE = View(span=3.9, grid=4, side=16)
VIEWS = {
    "fast": (View(span=4.6, upright=0.85),),
    "best": (
        View(span=5.2, upright=0.85, grid=CELLS),
        View(span=4.8, upright=0.4, grid=CELLS),
        View(span=4.7, aspect=0.35, upright=0.85, grid=12, bends=True),
    ),
}
_LAYERS = {"fast": 0, "best": 2}  # the first so many views get patch features
_LAYER_ROWS = 400  # that teach a layer its filters
_FAST = Recipe(
    (),
    1700,
    112,
    0.03,
    hard_share=0.12,
    easy_share=0.25,
    most_copies=20,
    copied_rows=19_000,
    relative=True,
)
_BEST = replace(
    _FAST, centres=3600, axes=256, alpha=0.008, reach=0.35, whitening=0.2, copied_rows=36_000
)
RECIPES = {"fast": _FAST, "best": _BEST}
_CAUTION = {"fast": 1.0, "best": 1.4}  # times the margin that the held rows call for
_QUICK_AXES = 32
_WARPS = 251
_STRENGTH = 0.09, 0.6  # of their affine and elastic parts
_JUNK_SHAPES = (8, 8), (16, 16), (28, 28), (64, 64), (28, 20), (40, 20), (20, 28), (20, 40)
_JUNK_ROWS, _JUNK_CENTRES = 24, 25  # rows of each shape and kind, and centres in all
_CALIBRATION_ROWS = 8_000
_FREAK_ROWS = 4_500  # for each so many, the margin ignores one more of the largest overruled leads


@lru_cache(4)
def _warps(seed: int) -> Array:
    return random_warps(_WARPS, np.random.default_rng(seed), *_STRENGTH)


@dataclass(frozen=True)
class _Lens:
    view: View
    layer: Patches | None
    seed: int

    def __call__(self, x: Array, copy: int) -> Array:
        warps = _warps(self.seed) if copy else NO_WARPS
        features = tidy_features(as_images(x), self.view, warps, 97 * copy)[0]
        return self.layer.features(features) if self.layer else features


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
        census = Census.of(batches)
        layers = _layers(census, views[: _LAYERS[settings.effort]], seed)
        sights = (_GLANCE, None), *zip_longest(views, layers)
        lenses = tuple(_Lens(view, layer, seed) for view, layer in sights)
        recipe = replace(RECIPES[settings.effort], lenses=lenses)
        plan = make_plan(census, recipe, seed)
        junk = _no_digits(recipe, np.random.default_rng(seed))
        first, *others = (
            replace(found, centres=np.vstack([found.project(x[:_JUNK_CENTRES]), found.centres]))
            for found, x in zip(plan.expansions, junk, strict=True)
        )
        expansions = [smaller(first, _QUICK_AXES), *others]
        summed = Summed.start(recipe, plan.chooser, expansions, junk).plus(census.batches, True)
        classes = plan.chooser.classes
        quick, *full = summed.solve(classes)
        draft = DigitModel(
            classes, settings, views, quick, tuple(full), 0, 1, 1, _GLANCE, True, layers
        )
        fit = DigitFit(_calibrated(draft, recipe, plan.held), summed)
        return fit.solved(summed.plus_held(plan.held), classes)

    def solved(self, summed: Summed, classes: Array) -> "DigitFit":
        classes = summed.classes_with(classes)
        quick, *full = summed.solve(classes)
        return DigitFit(replace(self.model, classes=classes, quick=quick, full=tuple(full)), summed)


def _layers(census: Census, views: tuple[View, ...], seed: int) -> tuple[Patches, ...]:
    def sample(batch: Batch) -> list[Batch]:
        return [Dice(seed % 2**20).sample(batch, census.counts, _LAYER_ROWS, 0)]

    if not views:
        return ()
    images = joined(census.batches.fold("Learning filters", sample, add)).x

    def learn(view: View) -> Patches:
        return Patches.learn(_Lens(view, None, seed)(images, 0), np.random.default_rng(seed))

    return tuple(map_ordered(learn, views))


def _no_digits(recipe: Recipe, rng: np.random.Generator) -> list[Array]:
    """Through each lens, blanks and noise of several grains, from sparse specks to static."""
    sets: list[Array] = [np.zeros((_JUNK_ROWS, 8, 8), np.uint8)]
    for shape in _JUNK_SHAPES:
        static = rng.random((_JUNK_ROWS, *shape), np.float32)
        specks = static < rng.uniform(0.03, 0.5, (_JUNK_ROWS, 1, 1))
        sets += [static, specks, rng.standard_normal(static.shape, np.float32)]
    mixed = map_ordered(lambda lens: np.hstack([lens(x, 0) for x in sets]), recipe.lenses)
    return [x.reshape(len(sets) * _JUNK_ROWS, -1) for x in mixed]


def _calibrated(model: DigitModel, recipe: Recipe, held: Batch) -> DigitModel:
    """Set the margin and the sharpness on held rows, and on copies that stand in for new hands."""

    def score(copy: int) -> Array:
        glanced, *seen = [lens(held.x, copy) for lens in recipe.lenses]
        full = np.mean([stage.scores(x) for stage, x in zip(model.full, seen, strict=True)], axis=0)
        return np.stack([model.quick.scores(glanced), full])

    versions = int(np.clip(_CALIBRATION_ROWS // max(len(held), 1), 2, 6))
    quick, full = np.concatenate(list(map_ordered(score, range(versions))), axis=1)
    truth = one_hot(np.tile(held.labels, versions), model.classes)
    weights = None if held.weights is None else np.tile(held.weights, versions)
    overruled = np.sort(lead(quick)[quick.argmax(axis=1) != full.argmax(axis=1)])
    freaks = len(quick) // _FREAK_ROWS
    # Few held rows show few disagreements, so they are trusted less.
    margin = float(overruled[::-1][freaks : freaks + 3].sum()) / 3 + 10 / (len(held) + 10)
    evidence = len(held) // 4 + 10  # they share their writers with the rows that were solved
    return replace(
        model,
        margin=_CAUTION[model.method.effort] * margin,
        quick_sharpness=fit_sharpness(quick, truth, evidence, weights),
        full_sharpness=fit_sharpness(full, truth, evidence, weights),
    )
