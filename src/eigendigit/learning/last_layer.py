"""Refitting the line reader's last layer on its fixed features, by reweighted least squares.

Each round spreads every label over its frames, and then solves one weighted ridge problem for each
output. A frame weighs as much as that output is unsure or wrong there.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.learning.ctc import align
from eigendigit.learning.layers import inputs_of, through
from eigendigit.learning.lessons import Lesson, batches_of, labels_of
from eigendigit.models.base import softmax
from eigendigit.recognition.looks import BATCH_COLUMNS
from eigendigit.recognition.network import EXTENT, Network

_ROUNDS = 4
_RIDGE = 8.0  # toward the old weights, in frames' worth of squared features
_SETTLED = 1e-3  # a frame that weighs less is left out of the sums
_ALIGNED_COLUMNS = 16 * BATCH_COLUMNS  # of strips that are aligned together


def refit_last_layer(
    network: Network, lessons: Sequence[Lesson], replay: Sequence[Lesson]
) -> Network:
    batches = [batch for some in (lessons, replay) for batch in batches_of(some, _ALIGNED_COLUMNS)]
    groups = [(_features(network, batch), labels_of(batch)) for batch in batches]
    rows = _frames([features for features, _ in groups])
    whole = np.vstack([network.weights, network.bias])
    weights = whole[:, :-EXTENT]
    start, ridge = weights.copy(), _RIDGE * np.eye(len(weights))
    for _ in range(_ROUNDS):
        chances = [softmax(features @ weights) for features, _ in groups]
        given = [
            align(p, labels)[1] if labels else softmax(features @ start)
            for p, (features, labels) in zip(chances, groups, strict=True)
        ]
        now, aim = _frames(chances), _frames(given)
        shares = np.maximum(2 * now * (1 - now), np.abs(aim - now) / 2).astype(np.float32)
        for output in range(weights.shape[1]):
            unsettled = np.flatnonzero(shares[:, output] > _SETTLED)
            x, miss = rows[unsettled], (aim - now)[unsettled, output]
            curvature = (x.T * shares[unsettled, output]) @ x + ridge
            slope = x.T @ miss.astype(np.float32) - ridge @ (weights - start)[:, output]
            weights[:, output] += np.linalg.solve(curvature, slope)
    return replace(network, weights=whole[:-1], bias=whole[-1])


def _features(network: Network, batch: list[Lesson]) -> Array:
    """(strips, frames, features and a 1)."""
    parts = (np.array([one.strip for one in part]) for part in batches_of(batch, BATCH_COLUMNS))
    features = np.concatenate([through(network.layers, inputs_of(part))[:, 0] for part in parts])
    return np.pad(features, ((0, 0), (0, 0), (0, 1)), constant_values=1)


def _frames(groups: list[Array]) -> Array:
    """One row for each frame of each strip."""
    return np.concatenate([group.reshape(-1, group.shape[2]) for group in groups])
