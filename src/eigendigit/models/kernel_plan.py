"""The passes that decide how a kernel model is fitted: its axes, hard rows and centres.

A cheap scout is fitted to a sample. Rows that it finds hard supply most centres and most of the
sums, since easy rows say little about where the classes meet. Every random choice is a hash of a
row's place, made for each class apart, so the order of the rows and their batches do not matter.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.threads import map_ordered
from eigendigit.datasets.batches import Batch, joined
from eigendigit.features.kernel import kernel_features
from eigendigit.features.tiles import PAIRS_ARE_QUICK
from eigendigit.linalg.solve import penalised
from eigendigit.linalg.subspaces import principal_axes
from eigendigit.linalg.sums import Moments
from eigendigit.models.base import check_classes
from eigendigit.models.census import Census
from eigendigit.models.kernel import Expansion, Stage

Lens = Callable[[Array, int], Array]
"""The features of samples: as they are for 0, and differently distorted for each other number."""
_Found = tuple[Batch, list[Batch]]  # centres, and held rows

_SAMPLE_ROWS, _SAMPLE_VALUES = 10_000, 50_000_000
_POOL_ROWS = 60_000  # that may become centres
_HELD_ROWS = 5_000
_LEAST_VARIANCE = 0.05  # of the mean, so that whitening does not magnify noise
_ALWAYS_HARD = 0.3  # a margin
_SMALL_CENTRES, _SCOUT_AXES = 320, 64
_PIECE_VALUES = 16_000_000  # kernel features at a time
_SAMPLE, _POOL, _HELD, _EASY, _CENTRE = range(5)  # independent streams of random numbers


@dataclass(frozen=True)
class Recipe:
    lenses: tuple[Lens, ...]  # a stage is fitted for each; the scout sees the first
    centres: int
    axes: int
    alpha: float
    gamma: float | None = None
    reach: float = 0.6  # without a gamma, it is this over the total variance
    whitening: float = 0  # each axis is divided by its variance to this power
    hard_share: float = 0.15  # at least; in a small data set, more
    hard_rows: int = 3_000
    easy_share: float = 0.15  # of the other rows; likewise
    most_copies: int = 0  # distorted ones, of each hard row
    copied_rows: int = 0  # copies are made until there are this many
    relative: bool = False  # the rows' weights are scaled to a mean of 1


@dataclass(frozen=True)
class Dice:
    seed: int

    def roll(self, rows: Array, stream: int) -> Array:
        """A number in (0, 1) for each row, by the SplitMix64 hash."""
        z = rows.astype(np.uint64) + np.uint64((self.seed * 2**44 + stream * 2**36) % 2**64)
        z = (z + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            z = (z ^ (z >> np.uint64(shift))) * np.uint64(factor)
        return np.asarray(((z >> np.uint64(12)) + 0.5) / 2**52)

    def sample(self, batch: Batch, counts: Counter[Any], size: float, stream: int) -> Batch:
        """This batch's part of about `size` rows of the source, with rare classes kept."""
        classes, codes = np.unique(batch.labels, return_inverse=True)
        floor = size / (2 * len(counts) * np.array([counts[label] for label in classes.tolist()]))
        chances = np.maximum(size / counts.total(), floor)[codes]
        return batch[self.roll(batch.rows, stream) < chances]


@dataclass(frozen=True)
class Chooser:
    """Says which rows enter the sums."""

    dice: Dice
    classes: Array
    scout: Stage
    hard_below: float
    easy_share: float
    held_share: float
    copies: int
    unit: float  # of weight

    def weights(self, batch: Batch) -> Array | None:
        if self.unit == 1:
            return batch.weights
        return (np.ones(len(batch)) if batch.weights is None else batch.weights) / self.unit

    def margins(self, features: Array, labels: Array) -> Array:
        """How far the true class leads for the scout. A class that it does not know never leads."""
        scores, true = self.scout.scores(features), one_hot(labels, self.classes)
        return np.asarray((scores * true).sum(axis=1) - np.where(true, -1, scores).max(axis=1))

    def split(self, features: Array, batch: Batch) -> tuple[Array, Array]:
        """Masks of the hard rows, and of them with a share of the easy ones."""
        hard = self.margins(features, batch.labels) < self.hard_below
        hard |= ~np.isin(batch.labels, self.classes)
        return hard, hard | (self.dice.roll(batch.rows, _EASY) < self.easy_share)

    def held(self, batch: Batch) -> Array:
        """A mask of the rows that the first solve leaves out, to calibrate on."""
        return np.asarray((self.dice.roll(batch.rows, _HELD) < self.held_share) & (batch.rows > 0))


@dataclass(frozen=True)
class Plan:
    chooser: Chooser
    expansions: tuple[Expansion, ...]  # one for each lens
    held: Batch


def one_hot(labels: Array, classes: Array) -> Array:
    return np.asarray(labels[:, None] == classes)


def smaller(expansion: Expansion, kept_axes: int) -> Expansion:
    """The first few axes and centres."""
    axes, centres = expansion.axes, expansion.centres[:_SMALL_CENTRES]
    parts = (np.ascontiguousarray(array[:, :kept_axes]) for array in (axes, centres))
    return Expansion(expansion.origin, *parts)


def sums_at(
    expansion: Expansion, x: Array, y: Array, weights: Array | None, recipe: Recipe
) -> Moments:
    """The moments of the kernel features of rows x, and of targets y that are 0 or 1."""
    spread_out = recipe.gamma is None  # from 0 to 1, so that rounding the features loses nothing
    if PAIRS_ARE_QUICK and expansion.narrow and spread_out and weights is None:
        return expansion.packed().moments(x, y)
    pieces = np.array_split(range(len(x)), 1 + len(x) * len(expansion.centres) // _PIECE_VALUES)
    parts = (
        Moments.of(expansion.features(x[at]), y[at], None if weights is None else weights[at], True)
        for at in pieces
    )
    return reduce(add, parts)


def solve_stage(expansion: Expansion, sums: Moments, alpha: float) -> Stage:
    """Least squares, with alpha times the function's squared norm in the kernel's own space."""
    penalty = kernel_features(expansion.centres, expansion.lifted)
    penalty *= alpha
    return Stage(expansion, *(part.astype(np.float32) for part in penalised(sums, penalty)))


def make_plan(census: Census, recipe: Recipe, seed: int | None) -> Plan:
    """Two passes: take a sample, and pick the centres."""
    rng = np.random.default_rng(seed)
    dice = Dice(int(rng.integers(2**20)))
    batches, counts = census.batches, census.counts
    classes = np.array(sorted(counts))
    check_classes(classes)

    def sample(batch: Batch) -> list[list[Batch]]:
        width = sum(lens(batch.x[:1], 0).size for lens in recipe.lenses)
        size = min(_SAMPLE_ROWS, _SAMPLE_VALUES / width)
        chosen = dice.sample(batch, counts, size, _SAMPLE)
        return [[replace(chosen, x=lens(chosen.x, 0)) for lens in recipe.lenses]]

    seen = [joined(parts) for parts in zip(*batches.fold("Sampling", sample, add), strict=True)]
    order = np.argsort(dice.roll(seen[0].rows, _EASY))
    jobs = zip(seen, rng.spawn(len(seen)), strict=True)
    drafts = list(map_ordered(lambda job: _draft(job[0].x[order], recipe, job[1]), jobs))
    small = smaller(drafts[0], _SCOUT_AXES)
    chooser = _scout(small, seen[0], classes, census, recipe, dice)

    def gather(batch: Batch) -> _Found:
        pool = dice.sample(batch, counts, _POOL_ROWS, _POOL)
        return _candidates(pool, recipe, chooser, drafts), [batch[chooser.held(batch)]]

    found, held = batches.fold("Choosing centres", gather, partial(_merge, recipe.centres))
    ends = np.cumsum([draft.axes.shape[1] for draft in drafts])
    pairs = zip(drafts, np.hsplit(found.x, ends[:-1]), strict=True)
    expansions = tuple(replace(draft, centres=centres.copy()) for draft, centres in pairs)
    return Plan(chooser, expansions, joined(held))


def _scout(
    small: Expansion, seen: Batch, classes: Array, census: Census, recipe: Recipe, dice: Dice
) -> Chooser:
    total = census.counts.total()
    mean = census.weight / total
    weights = None if seen.weights is None else seen.weights / mean
    scout = solve_stage(
        small, sums_at(small, seen.x, one_hot(seen.labels, classes), weights, recipe), 0.01
    )
    hard = max(recipe.hard_share, recipe.hard_rows / total)
    easy, held = max(hard, recipe.easy_share), min(0.2, _HELD_ROWS / total)
    chooser = Chooser(dice, classes, scout, np.inf, easy, held, 0, mean if recipe.relative else 1)
    margins = chooser.margins(seen.x, seen.labels)
    below = max(float(np.quantile(margins, hard)), _ALWAYS_HARD) if hard < 1 else np.inf
    copies = int(recipe.copied_rows / (total * np.mean(margins <= below)))
    return replace(chooser, hard_below=below, copies=min(copies, recipe.most_copies))


def _draft(features: Array, recipe: Recipe, rng: np.random.Generator) -> Expansion:
    """The principal axes of a sample in random order, and its first rows as centres."""
    origin = features.mean(axis=0, dtype=np.float64).astype(np.result_type(features, np.float32))
    centred = features - origin
    unit = np.abs(centred).max() or 1.0
    centred = (centred / unit).astype(np.float32, copy=False)
    axes = principal_axes(centred, recipe.axes, rng)
    variances = np.square(centred @ axes).mean(axis=0, dtype=np.float64)
    stretch = (variances + _LEAST_VARIANCE * (variances.mean() or 1)) ** -recipe.whitening
    axes, variance = axes * stretch, float(variances @ stretch**2) or 1.0
    scale = (
        np.sqrt(recipe.reach / variance) / unit if recipe.gamma is None else np.sqrt(recipe.gamma)
    )
    axes = np.ascontiguousarray(axes * scale, np.float32)
    return Expansion(origin, axes, (features[:_SMALL_CENTRES] - origin).astype(np.float32) @ axes)


def _candidates(pool: Batch, recipe: Recipe, chooser: Chooser, drafts: list[Expansion]) -> Batch:
    """Rows and copies in the order of a weighted draw that favours the hard ones.

    `x` holds their projections for all lenses side by side, and `weights` their keys in the draw.
    """
    first, *others = recipe.lenses
    draws = []
    for copy in range(1 + min(chooser.copies, 1 + 2 * recipe.centres // max(len(pool), 1))):
        features = first(pool.x, copy)
        margins = chooser.margins(features, pool.labels)
        odds = np.clip(1 - margins, 0, 1) ** 4 + 1e-3
        odds = odds if pool.weights is None else odds * pool.weights
        keys = -np.log(chooser.dice.roll(pool.rows, _CENTRE + copy)) / odds
        best = np.argsort(keys)[: recipe.centres]
        draws.append((pool[best], features[best], keys[best]))
        pool = pool[margins < chooser.hard_below] if copy == 0 else pool
    last = np.sort(np.concatenate([keys for _, _, keys in draws]))[: recipe.centres].max(initial=0)
    parts = []
    for copy, (drawn, features, keys) in enumerate(draws):
        won = slice(np.searchsorted(keys, last, "right"))
        seen = features[won], *(lens(drawn.x[won], copy) for lens in others)
        x = np.hstack(list(map(Expansion.project, drafts, seen)))
        parts.append(replace(drawn[won], x=x, weights=keys[won]))
    return _first(recipe.centres, parts)


def _first(count: int, parts: list[Batch]) -> Batch:
    whole = joined(parts)
    return whole[np.argsort(np.asarray(whole.weights))[:count]]


def _merge(count: int, a: _Found, b: _Found) -> _Found:
    return _first(count, [a[0], b[0]]), a[1] + b[1]
