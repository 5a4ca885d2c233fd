"""Kernels that tell ink from paper under uneven light. Images are float32, from 0 to 1."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel

# Sizes are shares of the crop's longer side.
_WINDOW = 0.4  # wider than any stroke
_PATCH, _CORNER_PATCH = 0.2, 0.11  # a square of mid-tones this large is no stroke's soft edge
_SOLID_CORNER = 0.25  # and one of full strength no stroke at all
_LEAST_PATCH = 3  # pixels
OFF_PAPER, _NEAR_INK = 0.08, 0.85  # mid-tones lie between
_DARK = 0.7
_LEAST_CONTRAST = 0.3  # that is assumed for ink in the deepest shade, lest grain be magnified


@kernel
def _window(image: Array) -> int:
    height, width = image.shape
    return int(_WINDOW * (height if height > width else width)) | 1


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
    height, width = image.shape
    mean = _blurred_down(_blurred_down(image, _window(image)), _window(image))
    signed, whole = np.float32(0), np.float32(1e-20)
    for y in range(height):
        row = np.float32((y + 0.5) * (height - y - 0.5) / height**2)
        for x in range(width):
            near = row * np.float32(x + 0.5) * np.float32(width - x - 0.5)
            cube = near * near * (image[y, x] - mean[y, x]) ** 3
            signed, whole = signed + cube, whole + abs(cube)
    return signed / whole  # type: ignore[return-value]


@kernel
def _corner_within(image: Array, side: int, low: float, high: float) -> bool:
    height, width = image.shape
    if side > height or side > width:
        return False
    for corner in range(4):
        top, left = corner // 2 * (height - side), corner % 2 * (width - side)
        inside = 0
        for y in range(top, top + side):
            for x in range(left, left + side):
                inside += low < image[y, x] < high
        if inside == side * side:
            return True
    return False


@kernel
def is_graded(image: Array) -> bool:
    """Whether it has a patch of mid-tones, as paper has in a shadow."""
    height, width = image.shape
    size = height if height > width else width
    if _corner_within(image, max(int(_CORNER_PATCH * size), _LEAST_PATCH), OFF_PAPER, _NEAR_INK):
        return True
    side, tall = max(int(_PATCH * size) + 1, _LEAST_PATCH), np.zeros(width, np.int32)
    for y in range(height):
        run = 0
        for x in range(width):
            tall[x] = (tall[x] + 1) * ((image[y, x] > OFF_PAPER) & (image[y, x] < _NEAR_INK))
            run = (run + 1) * (tall[x] >= side)
            if run >= side:
                return True
    return False


@kernel
def has_dark_corner(ink: Array) -> bool:
    """Whether a corner lies in a shadow that is as dark as the ink, or darker."""
    height, width = ink.shape
    return _corner_within(
        ink, int(_SOLID_CORNER * (height if height > width else width)), _DARK, 2.0
    )


@kernel
def _most(values: Array, spare: Array, window: int, step: int) -> None:
    """Replace each value by the largest of the `window` that start there, `step` apart."""
    done = 1
    while done < window:
        more = done if 2 * done <= window else window - done
        ahead, count = np.uint64(more * step), np.uint64(len(values) - more * step)
        for i in range(count):
            spare[i] = values[i] if values[i] > values[i + ahead] else values[i + ahead]
        for i in range(count):
            values[i] = spare[i]
        done += more


@kernel
def flatten(ink: Array) -> bool:
    """Take away the shade: the morphological opening by a square too large for any stroke.

    The square may hang over the crop's edges, so a slope is followed to its end, and whatever runs
    along an edge goes too. Ink in the shade gets its contrast back. Even paper is left alone,
    and the result says whether it was uneven.
    """
    (height, width), window = ink.shape, _window(ink)
    stride = width + 2 * window
    shade = np.full((height + 2 * window) * stride, -1, np.float32)
    spare = np.empty(len(shade), np.float32)
    for y in range(height):
        for x in range(width):
            shade[(y + window - 1) * stride + x + window - 1] = -ink[y, x]
    for _ in range(2):  # erode, then dilate
        _most(shade, spare, window, 1)
        _most(shade, spare, window, stride)
        for i in range(len(shade)):
            shade[i] = -shade[i]
    least = most = shade[0]
    for y in range(height):
        for x in range(width):
            least = min(least, shade[y * stride + x])
            if not (0 < y < height - 1 and 0 < x < width - 1):  # a halo may lie round the strokes
                most = max(most, shade[y * stride + x])
    if most - least <= OFF_PAPER:
        return False
    for y in range(height):
        for x in range(width):
            paper = -shade[y * stride + x]
            ink[y, x] = (ink[y, x] - paper) / max(1 - paper, _LEAST_CONTRAST)
    return True
