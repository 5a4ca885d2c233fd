"""Drawing a line of ink upright, at one size."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.runs import pieces_of

HEIGHT = 32  # of a typical digit in a line's image

_MIN_HEIGHT = 6  # pixels of the given ink; anything lower is a speck or a dash
_MAX_WIDTH, _MAX_RISE = 100, 8  # of a line, in digit heights
_FAINTEST = 40  # of 255: an ink that is nowhere darker is blank
_TALL = 0.3  # of the tallest stroke: a lower one is a mark, and says nothing of the digits' height
_STACKED = 0.4  # of the narrower's width: strokes that overlap so are halves of a broken digit
_MOST_STROKES = 300
_PAPER, _SOLID, _FULL = 0.2, 0.33, 0.85  # shares of the darkest ink
_SLANTS = np.arange(-0.3, 0.91, 0.1)
_CONTRAST = (np.arange(256) / 255 - _PAPER) / (_FULL - _PAPER)
_CONTRAST = np.round(255 * _CONTRAST.clip(0, 1)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Line:
    image: Array  # uint8, with digits about HEIGHT tall and a blank border
    to_ink: Array  # (2, 3): from (x, y, 1) in the image to (x, y) in the given ink
    height: float  # of the digits in the given ink
    slant: float


def line_of(ink: Array) -> Line | None:
    """One line of cleaned ink, scaled and upright, if it has the size of a number."""
    darkest = int(ink.max(initial=0))
    if darkest < _FAINTEST:
        return None
    solid = (ink > _SOLID * darkest).view(np.uint8)
    left, top, wide, tall = cv2.boundingRect(solid)
    left, top = max(left - 2, 0), max(top - 2, 0)
    window = np.s_[top : top + tall + 4, left : left + wide + 4]
    stats = pieces_of(solid[window])[1][1:]
    if len(stats) > _MOST_STROKES:
        return None
    height = _digit_height(stats.tolist())
    if height < _MIN_HEIGHT or wide > _MAX_WIDTH * height or tall > _MAX_RISE * height:
        return None
    return _draw(ink[window], left, top, height)


def _digit_height(strokes: list[list[int]]) -> float:
    """The mean height of the tall strokes, each with any that are stacked on it, by their ink."""
    least = _TALL * max(tall for _, _, _, tall, _ in strokes)
    strokes = [stroke for stroke in strokes if stroke[3] >= least]
    total = 0
    for left, top, wide, tall, area in strokes:
        ends = [
            end
            for x, y, across, down, _ in strokes
            if min(left + wide, x + across) - max(left, x) > _STACKED * min(wide, across)
            for end in (y, y + down)
        ]
        total += area * (max(top + tall, *ends) - min(top, *ends))
    return total / sum(stroke[4] for stroke in strokes)


def _draw(own: Array, left: int, top: int, height: float) -> Line:
    rows, columns = own.shape
    size = max(1, round(columns * HEIGHT / height)), max(1, round(rows * HEIGHT / height))
    image: Array = cv2.resize(
        own, size, interpolation=cv2.INTER_AREA if height > HEIGHT else cv2.INTER_CUBIC
    )
    # One digit says little about the hand's slant: the hook of a 1 would pass for it.
    slant = _slant(image, _SLANTS) * min(max(columns / height - 1, 0), 1)
    shift = 2 + max(0.0, -slant * size[1])
    shear = np.array([[1, slant, shift], [0, 1, 2]])
    image = cv2.warpAffine(image, shear, (size[0] + int(abs(slant) * size[1]) + 5, size[1] + 4))
    image = cv2.LUT(cv2.convertScaleAbs(image, alpha=255 / max(int(image.max()), 1)), _CONTRAST)
    across, down = columns / size[0], rows / size[1]
    to_ink = np.array(
        [
            [across, -slant * across, (2 * slant - shift + 0.5) * across - 0.5 + left],
            [0, down, -1.5 * down - 0.5 + top],
        ]
    )
    return Line(image, to_ink, height, slant)


@kernel
def _slant(image: Array, slants: Array) -> float:
    """The shear that stacks the ink into the sharpest columns, with a leaning toward none."""
    rows, columns = image.shape
    sums = np.zeros((len(slants), columns + 2 * rows + 2), np.float32)
    for y in range(rows):
        for x in range(columns):
            if image[y, x] > 50:
                for k in range(len(slants)):
                    sums[k, int(x + slants[k] * y + rows / 2 + 0.5)] += image[y, x]
    best, most = 0.0, 0.0
    for k in range(len(slants)):
        sharpness = 0.0
        for x in range(sums.shape[1] - 1):
            sharpness += (sums[k, x] + sums[k, x + 1]) ** 2
        sharpness *= 1 - 0.08 * abs(slants[k])
        if sharpness > most:
            best, most = slants[k], sharpness
    return best
