import itertools

import numpy as np
import pytest

from eigendigit.recognition.second.classes import CLASSES, NOISE
from eigendigit.recognition.second.paths import best_paths, shortfalls

RUNS = np.array([(a, b) for a in range(3) for b in range(a + 1, 4)], np.int32)
CHAINS = [(0, 3, 5), (0, 4), (1, 5), (2,)]


@pytest.fixture(params=range(3))
def lattice(request):
    """Random scores, and every path through them as (score, runs, classes)."""
    scores = np.random.default_rng(request.param).normal(-4, 3, (6, CLASSES)).astype(np.float32)
    paths = [
        (float(scores[chain, kinds].sum()), chain, kinds)
        for chain in CHAINS
        for kinds in itertools.product(range(CLASSES), repeat=len(chain))
    ]
    return scores, sorted(paths, reverse=True)


def test_the_best_spellings_are_those_of_a_full_search(lattice):
    scores, paths = lattice
    expected = {}
    for score, _, kinds in paths:
        expected.setdefault(tuple(kind for kind in kinds if kind != NOISE), score)
    totals, steps = best_paths(RUNS, scores, 8, 99.0)
    found = {
        tuple(step % CLASSES for step in path if step >= 0 and step % CLASSES != NOISE): total
        for total, path in zip(totals, steps.tolist(), strict=True)
    }
    assert found == pytest.approx(dict(list(expected.items())[:8]), abs=1e-4)


def test_shortfalls_are_those_of_a_full_search(lattice):
    scores, paths = lattice
    best = [next(score for score, chain, _ in paths if run in chain) for run in range(6)]
    assert shortfalls(RUNS, scores) == pytest.approx(paths[0][0] - np.array(best), abs=1e-4)
