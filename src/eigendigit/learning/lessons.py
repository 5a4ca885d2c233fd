"""What a reader learns from: crops with their labels, and varied copies of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.learning.ctc import Label
from eigendigit.recognition.looks import like_widths
from eigendigit.recognition.strips import HEIGHT

# How a copy differs: the deviations of its size and width (as logarithms), lean and tilt.
_SIZE, _WIDTH, _LEAN, _TILT = 0.07, 0.08, 0.1, 0.025
_SHIFT = 1.2  # pixels
_WEIGHT = 0.2  # of the logarithm of the power that its darkness is raised to


class Lesson(NamedTuple):
    """With no label, the lesson is to go on reading the strip as before."""

    strip: Bytes
    label: Label | None = None


def batches_of(lessons: Sequence[Lesson], columns: int) -> Iterator[list[Lesson]]:
    """The lessons, in batches of one width."""
    for batch in like_widths([lesson.strip for lesson in lessons], columns):
        yield [lessons[i] for i in batch]


def labels_of(batch: Sequence[Lesson]) -> list[Label]:
    return [lesson.label for lesson in batch if lesson.label]


def varied(strip: Bytes, rng: np.random.Generator) -> Bytes:
    """The strip as the same hand might have written it again."""
    size, width, lean, tilt, right, down, weight = rng.standard_normal(7).tolist()
    tall = np.exp(_SIZE * size)
    wide = min(tall * np.exp(_WIDTH * width), 1 + 2 * _SHIFT / strip.shape[1])  # none is pushed out
    matrix = np.array([[wide, _LEAN * lean], [_TILT * tilt, tall]])
    middle = np.array([strip.shape[1], HEIGHT]) / 2
    shift = middle - matrix @ middle + _SHIFT * np.array([right, down])
    moved = cv2.warpAffine(strip, np.column_stack([matrix, shift]), strip.shape[::-1])
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(_WEIGHT * weight)
    return np.asarray(cv2.LUT(moved, curve.astype(np.uint8)))
