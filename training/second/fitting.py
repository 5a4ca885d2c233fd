"""Fitting a kernel machine by least squares on the rows that it does not yet get clearly right.

For each class, with y = ±1, this minimises Σ max(0, 1 − y f(x))² + ridge ‖f‖². Once the rows
inside the margin are known, that is an ordinary least-squares problem. So each round solves it on
the rows now inside, and moves as far toward the answer as helps.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.threads import map_ordered, map_rows
from eigendigit.features.kernel import kernel_features
from eigendigit.linalg.solve import penalised
from eigendigit.linalg.sums import Moments
from eigendigit.models.kernel import Expansion, Stage
from eigendigit.recognition.second.classes import NOTHING

_STEPS = np.array([1, 0.8, 0.6, 0.4, 0.25, 0.1, 0.0])
_MOST_ROWS = 16  # in one solve, for each centre; more are sampled and weighted


def signs_of(labels: Array) -> Array:
    """(n, classes): +1 for a row's class and −1 for the others. NOTHING has no column."""
    return np.where(labels[:, None] == np.arange(NOTHING), np.float32(1), np.float32(-1))


def margins_of(machine: Stage, x: Array) -> Array:
    return np.vstack(
        list(map_rows(lambda rows: machine.scores_of_projected(x[rows]), len(x), 8192))
    )


def hard_rows(labels: Array, margins: Array, count: int, rng: np.random.Generator) -> Array:
    """Indices of rows drawn where the margins are short, with true characters preferred."""
    short = np.clip(1 - signs_of(labels) * margins, 0, 1.5).max(axis=1)
    odds = (short + 0.01) * np.where(labels == NOTHING, 0.5, 1)
    return np.argsort(rng.exponential(size=len(labels)) / odds)[:count]


def fit_machine(
    x: Array,
    labels: Array,
    margins: Array,
    chosen: Array,
    ridge: float,
    rounds: int = 3,
) -> Stage:
    """Fit to rows (n, d) with the rows `chosen` as centres, from another model's `margins`."""
    signs, rng = signs_of(labels), np.random.default_rng(0)
    centres = x[chosen].astype(np.float16)
    axes = np.eye(x.shape[1], dtype=np.float32)  # the rows are projected already
    expansion = Expansion(0 * axes[0], axes, centres.astype(np.float32))
    lifted = expansion.lifted
    penalty = ridge * kernel_features(centres, lifted)

    def solve(task: tuple[int, Array, Array]) -> Array:
        kind, rows, shares = task
        if not len(rows):
            return np.zeros(len(centres) + 1)
        targets = signs[rows, kind, None]
        sums = Moments.of(kernel_features(x[rows], lifted), targets, shares, rough=True)
        return np.append(*penalised(sums, penalty))

    def machine(solution: Array) -> Stage:
        return Stage(expansion, solution[:-1].astype(np.float32), solution[-1].astype(np.float32))

    solution = np.zeros((len(centres) + 1, NOTHING))
    for turn in range(rounds):
        short = 1 - signs * margins
        tasks = [
            (kind, *_inside(short[:, kind], signs[:, kind], _MOST_ROWS * len(centres), rng))
            for kind in range(NOTHING)
        ]
        aim = np.column_stack(list(map_ordered(solve, tasks)))
        reached = margins_of(machine(aim), x)
        step = np.ones(NOTHING)
        if turn:
            change, losses = signs * (reached - margins), []
            now, move = solution[:-1].astype(np.float32), (aim - solution)[:-1].astype(np.float32)
            along, bent = (
                (now * (penalty @ move)).sum(axis=0),
                (move * (penalty @ move)).sum(axis=0),
            )
            for share in _STEPS:
                loss = np.square(np.maximum(short - np.float32(share) * change, 0))
                losses.append(
                    loss.sum(axis=0, dtype=np.float64) + 2 * share * along + share**2 * bent
                )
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
