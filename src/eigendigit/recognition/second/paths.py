"""Paths through a lattice: chains of runs that explain every piece once.

`scores` are (candidates, classes) logarithms, and a path's score is their sum.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.recognition.second.classes import CLASSES, NOISE, NOTHING

SHARPNESS = 4.0  # turns margins into logarithms of odds
_LEAN = 0.15  # added to every margin: in a field, ink is likelier a character than in training
_UNEXPLAINED = 4.0  # the cost of reading a run as NOTHING
_WEIGHTS = np.array([0.7] * 10 + [1.5] * 3 + [0.5, 0.7])  # for each class
_REWARDS = np.array([1.0] * 10 + [3.0] * 3 + [1.0])
_NEVER = -1e30


@kernel
def path_scores(margins: Array, sizes: Array) -> Array:
    """Each class's log probability, weighted by the run's ink so that long runs hide nothing.

    A clear character also earns a reward, so that no digit swallows a point for free.
    """
    scores = np.zeros((len(margins), CLASSES), np.float32)
    for i in range(len(margins)):
        total = 1.0
        for kind in range(NOTHING):
            scores[i, kind] = SHARPNESS * min(margins[i, kind] + _LEAN, 10)
            total += np.exp(scores[i, kind])
        scores[i, NOTHING] = -_UNEXPLAINED
        for kind in range(CLASSES):
            scores[i, kind] = (scores[i, kind] - np.log(total)) * (_WEIGHTS[kind] + 0.6 * sizes[i])
        for kind in range(NOTHING):
            scores[i, kind] += _REWARDS[kind] * min(max(margins[i, kind], 0), 1.5)
        scores[i, NOTHING] -= 1 + 3 * max(sizes[i] - 1, 0)
    return scores


@kernel
def shortfalls(runs: Array, scores: Array) -> Array:
    """For each candidate, how far the best path through it falls short of the best of all."""
    count = runs[-1, 1]
    best = np.full(len(runs), _NEVER)
    before, after = np.full(count + 1, _NEVER), np.full(count + 1, _NEVER)
    before[0] = after[count] = 0
    for i in range(len(runs)):
        for kind in range(CLASSES):
            best[i] = max(best[i], scores[i, kind])
        before[runs[i, 1]] = max(before[runs[i, 1]], before[runs[i, 0]] + best[i])
    for i in range(len(runs) - 1, -1, -1):
        after[runs[i, 0]] = max(after[runs[i, 0]], after[runs[i, 1]] + best[i])
    for i in range(len(runs)):
        best[i] = before[count] - before[runs[i, 0]] - best[i] - after[runs[i, 1]]
    return best


@kernel
def best_paths(runs: Array, scores: Array, width: int, reach: float) -> tuple[Array, Array]:
    """The best path for each of up to `width` spellings within `reach` of the best.

    Returns their scores, and their steps as candidate × CLASSES + class, padded in front with -1.
    """
    count = runs[-1, 1]
    totals = np.full((count + 1, width), _NEVER)
    spellings = np.zeros((count + 1, width), np.int64)  # hashes of the classes, without the noise
    steps = np.zeros((count + 1, width), np.int64)
    parents = np.zeros((count + 1, width), np.int64)
    sizes, tops = np.zeros(count + 1, np.int64), np.full(count + 1, _NEVER)
    totals[0, 0], tops[0], sizes[0] = 0, 0, 1
    for i in range(len(runs)):
        first, stop = runs[i]
        for kind in range(CLASSES):
            tops[stop] = max(tops[stop], tops[first] + scores[i, kind])
    for i in range(len(runs)):
        first, stop = runs[i]
        for kind in range(CLASSES):
            if tops[first] + scores[i, kind] < tops[stop] - reach:
                continue
            for parent in range(sizes[first]):
                total, spelling = totals[first, parent] + scores[i, kind], spellings[first, parent]
                if total < tops[stop] - reach:
                    continue
                if kind != NOISE:
                    spelling = (spelling * 1_000_003 + kind + 1) % 8_796_093_022_151
                slot = 0
                for other in range(min(sizes[stop] + 1, width)):
                    if other < sizes[stop] and spellings[stop, other] == spelling:
                        slot = other
                        break
                    if totals[stop, other] < totals[stop, slot]:
                        slot = other
                if total > totals[stop, slot]:
                    totals[stop, slot], spellings[stop, slot] = total, spelling
                    steps[stop, slot], parents[stop, slot] = i * CLASSES + kind, parent
                    sizes[stop] = max(sizes[stop], slot + 1)
    paths = np.full((sizes[count], count), -1)
    for end in range(sizes[count]):
        node, slot, place = count, end, count
        while node:
            place -= 1
            paths[end, place] = steps[node, slot]
            node, slot = runs[steps[node, slot] // CLASSES, 0], parents[node, slot]
    return totals[count, : sizes[count]], paths
