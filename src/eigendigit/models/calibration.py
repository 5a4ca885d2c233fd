"""Turning scores into probabilities, with rows that the solve did not see."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.models.base import softmax

_USUAL = 6.0  # the answer when there are no rows to judge by


def fit_sharpness(
    scores: Array, truth: Array, evidence: int, weights: Array | None = None
) -> float:
    """The T for which softmax(T · scores) is likeliest to give the one-hot `truth`.

    The truth is softened by one error in `evidence` + 2, as in Platt's method, so that a few rows
    that all came out right do not claim certainty.
    """
    scores = scores.astype(np.float64)
    doubt = 1 / (evidence + 2)
    counted = (
        scores
        if weights is None or not len(scores)
        else scores * (weights / weights.mean())[:, None]
    )
    wanted = np.vdot(counted, (1 - doubt) * truth + doubt * (1 - truth) / (truth.shape[1] - 1))
    low, high = 0.1, 100.0
    for _ in range(12):  # the slope of the log-likelihood falls with T, so bisect
        middle = (low * high) ** 0.5
        slope = wanted - np.vdot(counted, softmax(middle * scores)) + 1e-3 * (_USUAL - middle)
        low, high = (middle, high) if slope > 0 else (low, middle)
    return float(low)
