"""Turning an ink and its text into labelled candidates, with no boxes given."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.recognition.candidates import Lattice
from eigendigit.recognition.classes import CLASSES, DASH, NOISE, NOTHING, SYMBOLS
from eigendigit.recognition.paths import forced_path, path_scores, shortfalls

_SAME, _DIFFERENT = 0.93, 0.72  # shares of ink in common with a character on the path
_RELEVANT = 14.0  # a miss further than this from the best path teaches nothing


@dataclass(frozen=True, eq=False)
class Lesson:
    """The candidates of one lattice whose class follows from its text."""

    rows: Array
    labels: Array
    strain: float  # how much worse the text's path is than the best path


def align(lattice: Lattice, margins: Array, text: str) -> Lesson | None:
    """Spread `text` over the ink. Marks that it leaves out stay marks, and stray ink is noise."""
    runs, scores = lattice.runs, path_scores(margins, lattice.sizes)
    total, path = forced_path(runs, scores, np.array([SYMBOLS.index(c) for c in text], np.int64))
    if not len(path):
        return None
    chosen, kinds = path // CLASSES, np.minimum(path % CLASSES, NOISE)
    best = forced_path(runs, np.repeat(scores.max(axis=1), CLASSES).reshape(scores.shape), path[:0])

    before = np.concatenate([[0], np.cumsum(lattice.sizes[runs[:, 1] - runs[:, 0] == 1])])
    (start, end), (first, stop) = before[runs].T[:, :, None], before[runs[chosen]].T
    shared = (np.minimum(end, stop) - np.maximum(start, first)).clip(0)
    match = shared / (end - start + stop - first - shared)
    nearest, closeness = kinds[match.argmax(axis=1)], match.max(axis=1)
    swallows = (shared[:, (kinds >= DASH) & (kinds < NOISE)] > 0).any(axis=1)
    hit = (closeness > _SAME) & (nearest < DASH) & ~swallows
    hit[chosen] = True
    miss = (closeness < _DIFFERENT) & (shared[:, kinds < DASH] > 0).any(axis=1)
    miss &= shortfalls(runs, scores) < _RELEVANT
    rows = np.flatnonzero(hit | miss)
    return Lesson(rows, np.where(hit, nearest, NOTHING)[rows], best[0] - total)


def vary(ink: Array, height: float, rng: np.random.Generator) -> Array:
    """The ink as the same hand might have written it again: stretched, slanted and bent."""
    scale = min(1.5, 40 / height)
    size = max(2, round(ink.shape[1] * scale * rng.lognormal(0, 0.13))), round(len(ink) * scale) + 1
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    margin = size[1] // 3 + 4
    padded = np.pad(cv2.resize(ink, size, interpolation=method), ((4, 4), (margin, margin)))
    rows, columns = padded.shape
    pitch = max(4, round(0.45 * height * scale))

    def waves() -> Array:
        knots = rng.standard_normal((rows // pitch + 2, columns // pitch + 2), np.float32)
        return cv2.resize(knots, (columns, rows), interpolation=cv2.INTER_CUBIC) * (pitch / 16)

    y, x = np.arange(rows, dtype=np.float32)[:, None], np.arange(columns, dtype=np.float32)
    across = x + float(rng.normal(0, 0.13)) * (y - rows / 2) + waves()
    bent = cv2.remap(padded, across, y + waves(), cv2.INTER_LINEAR)
    weight = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.35)
    return cv2.LUT(cv2.GaussianBlur(bent, (3, 3), 0), weight.astype(np.uint8))
