"""The right class of each candidate in a synthetic field."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.recognition.second import classes
from eigendigit.recognition.second.candidates import Lattice
from training.second.fields import LOOKALIKE, NOISE, OTHER, Field

UNSURE = -1


def label_candidates(field: Field, lattice: Lattice) -> Array:
    """A character's class for the runs that match it best, and NOTHING for clear misses."""
    line, pieces = lattice.line, lattice.pieces
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    owners = cv2.warpAffine(field.owners, line.to_ink, line.image.shape[::-1], flags=flags)
    inked, count = pieces.labels >= 0, len(field.kinds)
    cells = (pieces.labels[inked] + 1) * count + owners[inked]
    sums = np.bincount(cells, line.image[inked], (len(pieces.table) + 1) * count)
    sums = sums.reshape(-1, count).cumsum(axis=0)
    held = sums[lattice.runs[:, 1]] - sums[lattice.runs[:, 0]]
    noise = np.array([kind == NOISE for kind in field.kinds])
    litter, writing = held[:, noise].sum(axis=1), held[:, ~noise].sum(axis=1)
    match = held / (sums[-1] + (writing + 0.3 * litter)[:, None] - held + 1)

    labels = np.full(len(held), classes.NOTHING)
    labels[litter > writing] = UNSURE
    labels[litter > 4 * writing] = classes.NOISE
    best = match.max(axis=0)
    for owner, kind in enumerate(field.kinds):
        if kind not in (NOISE, OTHER):
            labels[match[:, owner] > np.clip(best[owner] - 0.15, 0.55, 0.74)] = UNSURE
        if kind not in (NOISE, OTHER, LOOKALIKE):
            least = max(0.7 if kind.isdigit() else 0.55, best[owner] - 0.06)
            labels[match[:, owner] >= least] = classes.SYMBOLS.index(kind)
    for owner, kind in enumerate(field.kinds):
        if kind in "-.," and best[owner] > 0.4:  # a digit may not swallow a mark
            labels[(held[:, owner] > 0.7 * sums[-1, owner]) & (match[:, owner] < 0.35)] = (
                classes.NOTHING
            )
    return labels
