"""Fitting a kernel machine by least squares on the rows that it does not yet get clearly right.

For each class, with y = ±1, this minimises Σ max(0, 1 − y f(x))² + ridge ‖f‖². Once the rows
inside the margin are known, that is an ordinary least-squares problem. So each round solves it on
the rows now inside, and moves as far toward the answer as helps.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.threads import map_ordered, map_rows
from eigendigit.features.kernel import kernel_features, lift_centres
from eigendigit.linalg.solve import penalised
from eigendigit.linalg.sums import Moments
from eigendigit.reading.recognition.classes import NOTHING
from eigendigit.reading.recognition.machine import Machine

_STEPS = np.array([1, 0.8, 0.6, 0.4, 0.25, 0.1, 0.0])
_MOST_ROWS = 12  # in one solve, for each centre; more are sampled and weighted


def signs_of(labels: Array) -> Array:
    """(n, classes): +1 for a row's class and −1 for the others. NOTHING has no column."""
    return np.where(labels[:, None] == np.arange(NOTHING), np.float32(1), np.float32(-1))


def margins_of(machine: Machine, x: Array) -> Array:
    return np.vstack(list(map_rows(lambda rows: machine.margins(x[rows]), len(x), 8192)))


def hard_centres(
    x: Array, labels: Array, margins: Array, count: int, rng: np.random.Generator
) -> Array:
    """Rows drawn where the margins are short, with true characters preferred."""
    short = np.clip(1 - signs_of(labels) * margins, 0, 1.5).max(axis=1)
    odds = (short + 0.01) * np.where(labels == NOTHING, 0.5, 1)
    return x[np.argsort(rng.exponential(size=len(x)) / odds)[:count]].astype(np.float16)


def fit_machine(
    x: Array,
    labels: Array,
    centres: Array,
    ridge: float,
    rounds: int,
    guess: Array | None = None,
    offset: Array | None = None,
) -> Machine:
    """Fit to rows (n, d). `guess` holds another model's margins, to choose the first rows.

    With `offset`, the machine is a correction to be added to those margins. It then has no bias, so
    it fades away from its centres.
    """
    signs, rng = signs_of(labels), np.random.default_rng(0)
    lifted = lift_centres(centres.astype(np.float32), 1.0)
    penalty = ridge * kernel_features(centres, lifted).astype(np.float64)
    base = np.zeros_like(signs) if offset is None else offset
    margins = base if guess is None else guess

    def solve(task: tuple[int, Array, Array]) -> Array:
        kind, rows, shares = task
        if not len(rows):
            return np.zeros(len(centres) + 1)
        targets = (signs[rows, kind] - base[rows, kind])[:, None]
        sums = Moments.of(kernel_features(x[rows], lifted), targets, shares, rough=True)
        weights, bias = penalised(sums if offset is None else _about_zero(sums), penalty)
        return np.append(weights, bias)

    def machine(solution: Array) -> Machine:
        return Machine(centres, solution[:-1].astype(np.float32), solution[-1].astype(np.float32))

    solution = np.zeros((len(centres) + 1, NOTHING))
    for turn in range(rounds):
        short = 1 - signs * margins
        tasks = [
            (kind, *_inside(short[:, kind], signs[:, kind], _MOST_ROWS * len(centres), rng))
            for kind in range(NOTHING)
        ]
        aim = np.column_stack(list(map_ordered(solve, tasks)))
        reached = base + margins_of(machine(aim), x)
        step = np.ones(NOTHING)
        if turn or offset is not None:
            change, losses = signs * (reached - margins), []
            for share in _STEPS:
                weights = (solution + share * (aim - solution))[:-1]
                loss = np.square(np.maximum(short - np.float32(share) * change, 0))
                losses.append(loss.sum(axis=0) + (weights * (penalty @ weights)).sum(axis=0))
            step = _STEPS[np.argmin(losses, axis=0)]
        solution += step * (aim - solution)
        margins = margins + step.astype(np.float32) * (reached - margins)
    return machine(solution)


def _inside(short: Array, signs: Array, most: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The rows inside the margin and their weights. If many, a sample that favours the worst."""
    rows = np.flatnonzero(short > 0)
    if len(rows) <= most:
        return rows, np.ones(len(rows))
    odds = (short[rows] + 0.2) * np.where(signs[rows] > 0, 3, 1)
    chances = np.minimum(odds * (most / odds.sum()), 1)
    drawn = rng.random(len(rows)) < chances
    return rows[drawn], 1 / chances[drawn]


def _about_zero(sums: Moments) -> Moments:
    """The same sums about the origin, which leaves a solve no bias to fit."""
    x, y = sums.x_mean, sums.y_mean
    xx, xy = sums.xx + np.outer(sums.weight * x, x), sums.xy + np.outer(sums.weight * x, y)
    return Moments(sums.count, sums.weight, 0 * x, 0 * y, xx, xy, sums.yy)
