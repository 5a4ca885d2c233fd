"""Fitting the chance that a reading is right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.recognition.blending import CLUES, Calibration, Verdict

_ROUNDS = 50
_LONGEST_STEP = 2  # in any row's log odds, so that a poor start cannot overshoot


def fit_logistic(
    clues: Array, right: Array, prior: Array, stiffness: Array, counts: Array | float = 1
) -> Array:
    """Logistic regression by reweighted least squares, held to `prior` by a matrix."""
    weights = prior.astype(np.float64)
    for _ in range(_ROUNDS):
        chances = 0.5 + 0.5 * np.tanh(clues @ weights / 2)
        curvature = (clues.T * (counts * chances * (1 - chances))) @ clues + stiffness
        slope = clues.T @ (counts * (right - chances)) - stiffness @ (weights - prior)
        step = np.linalg.solve(curvature, slope)
        weights += step / max(1, np.abs(clues @ step).max(initial=0) / _LONGEST_STEP)
    return weights


def recalibrated(
    old: Calibration,
    verdicts: Sequence[Verdict],
    right: Sequence[float] | Array,
    stiffness: Array,
    counts: Sequence[float] | None = None,
) -> Calibration:
    """Move the regression as far as these verdicts justify. Only numbers have a say."""
    plain = np.array([verdict.is_plain for verdict in verdicts], bool)
    clues = np.array([verdict.clues() for verdict in verdicts]).reshape(len(plain), CLUES)[plain]
    each = 1 if counts is None else np.array(counts)[plain]
    weights = fit_logistic(clues, np.array(right)[plain], old.weights, np.diag(stiffness), each)
    return replace(old, weights=weights)
