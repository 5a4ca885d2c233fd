"""From log odds to chances."""

import math


def logistic(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
