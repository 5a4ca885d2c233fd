import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from eigendigit.recognition.second.classes import NOTHING
from training.second.fitting import fit_machine


def test_repeated_solves_reach_the_squared_hinge_minimum():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 0.6, (300, 3)).astype(np.float16).astype(np.float32)
    labels = np.where(x[:, 0] * x[:, 1] + rng.normal(0, 0.1, 300) > 0, 3, NOTHING)
    start = rng.normal(0, 0.3, (300, NOTHING)).astype(np.float32)
    kernel, signs = np.exp(-cdist(x, x[:20], "sqeuclidean")), np.where(labels == 3, 1, -1)

    def margins(v):
        return kernel @ v[:20] + v[20]

    def loss(v):
        return (np.maximum(1 - signs * margins(v), 0) ** 2).sum() + v[:20] @ kernel[:20] @ v[:20]

    expected = margins(minimize(loss, np.zeros(21), tol=1e-9).x)
    machine = fit_machine(x, labels, start, np.arange(20), 1.0, rounds=8)
    assert machine.scores(x)[:, 3] == pytest.approx(expected, abs=5e-3)
