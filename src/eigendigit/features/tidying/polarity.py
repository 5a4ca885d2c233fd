"""Kernels that tell ink from paper where a frame or a shadow has spoiled the border.

Images are float32, from 0 to 1.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.tidying.shade import window_of

_UNIFORM = 0.15  # a row that varies by less is all paper, or all frame
_MOSTLY = 0.7  # of the border: more than a bold digit covers of its own box
_MOST_PEELED = 0.25  # of the crop, from each side


@kernel
def _blurred_down(image: Array, window: int) -> Array:
    """The transpose of the mean of `window` rows, with the first and last rows repeated."""
    height, width = image.shape
    sums, out = np.zeros(width, np.float32), np.empty((width, height), np.float32)
    for y in range(1 - window, height):
        new, old = y + window // 2, y - window // 2 - 1
        new, old = (new if new < height else height - 1) if new > 0 else 0, old if old > 0 else 0
        for x in range(width):
            sums[x] += image[new, x] - (image[old, x] if y > 0 else np.float32(0))
        if y >= 0:
            for x in range(width):
                out[x, y] = sums[x] / np.float32(window)
    return out


@kernel
def skew(image: Array) -> float:
    """From 1 if the strokes are lighter than the paper, to −1 if they are darker.

    Strokes stand far from the local mean, and the paper beside them only a little, so the cubes of
    the differences have the strokes' sign. A shadow's edge cancels out. The middle counts most.
    """
    (height, width), window = image.shape, window_of(image)
    mean = _blurred_down(_blurred_down(image, window), window)
    signed, whole = np.float32(0), np.float32(1e-20)
    for y in range(height):
        row = np.float32((y + 0.5) * (height - y - 0.5) / height**2)
        for x in range(width):
            near = row * np.float32(x + 0.5) * np.float32(width - x - 0.5)
            cube = near * near * (image[y, x] - mean[y, x]) ** 3
            signed, whole = signed + cube, whole + abs(cube)
    return signed / whole  # type: ignore[return-value]


@kernel
def _side(image: Array, box: Array, side: int) -> tuple[float, float]:
    """The range and the mean along one side of a box: its top, left, bottom or right."""
    least, most, total = 1.0, 0.0, 0.0
    start, stop = box[1 - side % 2], box[3 - side % 2] + 1
    for i in range(start, stop):
        value = image[i, box[side]] if side % 2 else image[box[side], i]
        least, most, total = min(least, value), max(most, value), total + value
    return most - least, total / (stop - start)


@kernel
def is_light_inside(image: Array) -> bool:
    """Whether the border is mostly light, once its uniform lines are peeled off."""
    height, width = image.shape
    box, peeled = np.array([0, 0, height - 1, width - 1]), np.zeros(4)
    for _ in range(int(_MOST_PEELED * max(height, width))):
        for side in range(4):
            spare = peeled[side] + 1 <= _MOST_PEELED * (width if side % 2 else height)
            if spare and _side(image, box, side)[0] < _UNIFORM:
                box[side], peeled[side] = box[side] + (1 if side < 2 else -1), peeled[side] + 1
    light = total = 0.0
    for side in range(4):
        mean = _side(image, box, side)[1]
        light, total = light + (mean > 0.5), total + mean
    return light >= 3 and total > 4 * _MOSTLY
