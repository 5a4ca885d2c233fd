"""Kernels that find shade and take it away. Images are float32, from 0 to 1."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel

# Sizes are shares of the crop's longer side.
_WINDOW = 0.4  # wider than any stroke
_PATCH, _CORNER_PATCH = 0.2, 0.11  # a square of mid-tones this large is no stroke's soft edge
_SOLID_CORNER = 0.25  # and one of full strength no stroke at all
_LEAST_PATCH = 3  # pixels
OFF_PAPER, _NEAR_INK = 0.08, 0.85  # mid-tones lie between
_DARK = 0.7  # a shadow that is deeper may have no mid-tones
_LEAST_CONTRAST = 0.22  # that is assumed for ink in the deepest shade, lest grain be magnified


@kernel
def window_of(image: Array) -> int:
    height, width = image.shape
    return int(_WINDOW * (height if height > width else width)) | 1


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
def _opening(image: Array, window: int) -> Array:
    """The morphological opening by a square that may hang over the edges."""
    height, width = image.shape
    stride = width + 2 * window
    values = np.full((height + 2 * window) * stride, -np.inf, np.float32)
    spare, out = np.empty(len(values), np.float32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            values[(y + window - 1) * stride + x + window - 1] = -image[y, x]
    for _ in range(2):  # erode, then dilate
        _most(values, spare, window, 1)
        _most(values, spare, window, stride)
        for i in range(len(values)):
            values[i] = -values[i]
    for y in range(height):
        for x in range(width):
            out[y, x] = -values[y * stride + x]
    return out


@kernel
def flatten(ink: Array, band: bool) -> bool:
    """Take away the shade: the morphological opening by a square too large for any stroke.

    The square may hang over the crop's edges, so a slope is followed to its end, and whatever runs
    along an edge goes too. Ink in the shade gets its contrast back. Even paper is left alone,
    and the result says whether it was uneven.

    For a `band`, such as a pen's shadow, the square is half as wide. Bold strokes may hold that,
    so the shade is taken to be no deeper than where it leaves the crop.
    """
    (height, width), window = ink.shape, window_of(ink) // 2 | 1 if band else window_of(ink)
    paper = _opening(ink, window)
    least, most, mean, rim = np.float32(1), np.float32(0), np.float32(0), np.float32(0)
    for y in range(height):
        for x in range(width):
            most, mean = max(most, paper[y, x]), mean + paper[y, x] / np.float32(ink.size)
            if not (0 < y < height - 1 and 0 < x < width - 1):  # a halo may lie round the strokes
                least, rim = min(least, paper[y, x]), max(rim, paper[y, x])
    most = rim if band else most
    if most - min(least, mean) <= OFF_PAPER or (band and rim > _NEAR_INK):
        return False
    for y in range(height):
        for x in range(width):
            depth = min(paper[y, x], most)
            ink[y, x] = (ink[y, x] - depth) / max(1 - depth, _LEAST_CONTRAST)
    return True
