"""The projection under which the kernel measures distance.

It starts as the SVD of the features. A machine is solved, and the directions along which its
margins change most are stretched, as in a recursive feature machine. That is repeated.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.features.kernel import kernel_features
from eigendigit.models.kernel import Stage
from eigendigit.recognition.second.candidates import MEASURES, SHAPE, SURROUNDINGS
from eigendigit.recognition.second.classes import NOTHING
from training.second.fitting import fit_machine, hard_rows, margins_of, signs_of

_SCALES = np.repeat([1, 0.5, 0.2], [SHAPE, SURROUNDINGS, MEASURES])
_SPREAD = 0.6  # the total variance after projecting, which sets the kernel's width


def learn_projection(
    features: Array, labels: Array, size: int, centres: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The mean (features,) and the projection (features, size)."""
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = features - mean
    scatter = np.cov(centred[::4].T) * np.outer(_SCALES, _SCALES)
    stretch, margins = np.eye(len(mean)), np.zeros((len(labels), NOTHING), np.float32)
    for width in (len(mean), 256, 256):
        axes = _leading(stretch, scatter, width)
        x = centred @ (_SCALES[:, None] * axes).astype(np.float32)
        chosen = hard_rows(labels, margins, centres, rng)
        machine = fit_machine(x, labels, margins, chosen, 0.01)
        margins = margins_of(machine, x)
        values, vectors = np.linalg.eigh(axes @ _slopes(machine, x, labels, margins) @ axes.T)
        stretch = (vectors * values.clip(0) ** 0.25) @ vectors.T
    return mean, (_SCALES[:, None] * _leading(stretch, scatter, size)).astype(np.float32)


def _leading(stretch: Array, scatter: Array, size: int) -> Array:
    values, vectors = np.linalg.eigh(stretch @ scatter @ stretch)
    return stretch @ vectors[:, : -size - 1 : -1] * np.sqrt(_SPREAD / values[-size:].sum())


def _slopes(machine: Stage, x: Array, labels: Array, margins: Array) -> Array:
    """Σ ∇f ∇fᵀ over rows inside the margin, where ∇f(x) ∝ Σⱼ wⱼ k(x, cⱼ) (cⱼ − x)."""
    total = np.zeros((x.shape[1], x.shape[1]))
    for kind, inside in enumerate((signs_of(labels) * margins < 1).T):
        rows = x[np.flatnonzero(inside)[:3000]]
        pulls = kernel_features(rows, machine.expansion.lifted) * machine.weights[:, kind]
        slopes = pulls @ machine.expansion.centres - pulls.sum(axis=1)[:, None] * rows
        total += slopes.T @ slopes
    return total
