"""Finding the line of writing in a field's ink, and drawing it upright at one size."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel

HEIGHT = 32  # of a typical digit in a line's image
MIN_HEIGHT = 6  # pixels of the given ink; anything lower is a speck or a dash
MAX_LINES = 3
MAX_WIDTH, MAX_RISE = 100, 8  # of a line, in digit heights
FAINTEST = 40  # an ink that is nowhere darker is blank

_MOST_STROKES = 2000
_PAPER, _SOLID, _FULL = 0.2, 0.33, 0.85  # shares of the darkest ink
_SLANTS = np.arange(-0.3, 0.91, 0.1)
_CONTRAST = (np.arange(256) / 255 - _PAPER) / (_FULL - _PAPER)
_CONTRAST = np.round(255 * _CONTRAST.clip(0, 1)).astype(np.uint8)
_LEFT, _TOP, _WIDE, _TALL, _AREA = range(5)


@dataclass(frozen=True, eq=False)
class Line:
    image: Array  # uint8, with digits about HEIGHT tall and a blank border
    to_ink: Array  # (2, 3): from (x, y, 1) in the image to (x, y) in the given ink
    height: float  # of the digits in the given ink
    slant: float
    weight: float  # how much tall, dark writing it holds, relative to the field's other lines


def main_line(ink: Array) -> Line | None:
    """The weightiest line of writing without its underline, if it has the size of a number."""
    darkest = int(ink.max(initial=0))
    if darkest < FAINTEST:
        return None
    solid = (ink > _SOLID * darkest).view(np.uint8)
    left, top, wide, tall = cv2.boundingRect(solid)
    left, top = max(left - 2, 0), max(top - 2, 0)
    window = np.s_[top : top + tall + 4, left : left + wide + 4]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid[window])
    if len(stats) > _MOST_STROKES:
        return None
    ink = ink[window].copy()
    line_of, heights, weights = _group(stats, _darkness(ink, labels, len(stats)))
    main = int(weights.argmax())
    own, x, y = _isolate(ink, labels, stats, line_of == main)
    height = float(heights[main])
    if height < MIN_HEIGHT or own.shape[1] > MAX_WIDTH * height or len(own) > MAX_RISE * height:
        return None
    return _draw(own, left + x, top + y, height, float(weights[main] / weights.sum()))


def is_struck(line: Line) -> bool:
    """Whether one straight stroke runs through the middle of the line from end to end."""
    left, top, wide, tall = cv2.boundingRect(line.image)
    return wide > 1.1 * HEIGHT and _crossed(line.image, left + 2, top, wide - 5, tall)


@kernel
def _crossed(image: Array, left: int, top: int, wide: int, tall: int) -> bool:
    for start in range(top, top + tall):
        for end in range(top, top + tall):
            if abs(start + end - 2 * top - tall) > 0.5 * tall or abs(end - start) > 0.65 * wide:
                continue
            misses = 0
            for step in range(33):
                y, x = start + (end - start) * step // 32, left + wide * step // 32
                misses += int(image[y, x] < 90 and image[y + 1, x] < 90)
                if misses > 1:
                    break
            else:
                return True
    return False


def _draw(own: Array, left: int, top: int, height: float, weight: float) -> Line:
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
    return Line(image, to_ink, height, slant, weight)


@kernel
def _darkness(ink: Array, labels: Array, count: int) -> Array:
    sums = np.zeros(count)
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            if labels[y, x]:
                sums[labels[y, x]] += (ink[y, x] / 255) ** 2
    return sums


@kernel
def _group(stats: Array, darkness: Array) -> tuple[Array, Array, Array]:
    """Each stroke's line (or -1), and each line's digit height and weight.

    A line grows from the weightiest free stroke. Its core is the tall strokes level with it, or
    stacked close above or below as the halves of a broken digit are. Small strokes near the core
    join it afterwards.
    """
    count = len(stats)
    line_of = np.full(count, -1)
    heights, weights = np.zeros(MAX_LINES), np.zeros(MAX_LINES)
    weight = np.zeros(count)
    for i in range(1, count):
        weight[i] = stats[i, _TALL] * np.sqrt(darkness[i])
    core = np.zeros(count, np.int64)
    for line in range(MAX_LINES):
        seed = 0
        for i in range(1, count):
            if line_of[i] == -1 and weight[i] > weight[seed]:
                seed = i
        if seed == 0:
            break
        core[0], line_of[seed], size, done = seed, line, 1, 0
        tallest = stats[seed, _TALL]
        total = mass = 0.0
        while done < size:
            a = stats[core[done]]
            top, bottom = a[_TOP], a[_TOP] + a[_TALL]
            for i in range(1, count):
                b = stats[i]
                if line_of[i] not in (-1, line) or b[_TALL] < 0.3 * tallest or _flat(b):
                    continue
                level = _overlap(a, b, _TOP) > 0.4 * min(a[_TALL], b[_TALL])
                stacked = _overlap(a, b, _LEFT) > 0.4 * min(a[_WIDE], b[_WIDE])
                stacked &= _overlap(a, b, _TOP) > -0.15 * max(a[_TALL], b[_TALL])
                if stacked:
                    top, bottom = min(top, b[_TOP]), max(bottom, b[_TOP] + b[_TALL])
                if (level or stacked) and line_of[i] == -1:
                    core[size], line_of[i] = i, line
                    size += 1
            total += darkness[core[done]] * (bottom - top)
            mass += darkness[core[done]]
            done += 1
        height = total / mass
        heights[line], weights[line] = height, np.sqrt(mass * height)
        for i in range(1, count):
            if line_of[i] == -1:
                line_of[i] = _attach(stats, i, core[:size], height, line)
    return line_of, heights, weights


@kernel
def _attach(stats: Array, stroke: int, core: Array, height: float, line: int) -> int:
    """`line` if a small stroke is near its core, -2 if it underlines it, and otherwise -1."""
    b = stats[stroke]
    near, below = False, 0
    for member in core:
        a = stats[member]
        across, down = _overlap(a, b, _LEFT), _overlap(a, b, _TOP)
        near |= across > -1.6 * height and down > -0.3 * height
        near |= across > 0 and b[_TOP] < a[_TOP] and down > -0.8 * height  # a 5's loose top
        if across > 0 and b[_TOP] + b[_TALL] / 2 > a[_TOP] + a[_TALL] and down > -height:
            below += 2 if b[_WIDE] > 1.1 * height or down < -0.15 * height else 1
    return -2 if below > 1 and _flat(b) else line if near else -1


@kernel
def _flat(stroke: Array) -> bool:
    """Whether a stroke is a dash: wide, and crossed about once by each column."""
    wide, tall = stroke[_WIDE], stroke[_TALL]
    return bool(wide > 2.5 * tall and (tall < 5 or stroke[_AREA] > 0.45 * wide * tall))


@kernel
def _overlap(a: Array, b: Array, axis: int) -> int:
    """How far two boxes overlap along an axis; negative for a gap."""
    return int(min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - max(a[axis], b[axis]))


@kernel
def _isolate(ink: Array, labels: Array, stats: Array, chosen: Array) -> tuple[Array, int, int]:
    """The ink around the chosen strokes without the other strokes, and its left and top."""
    rows, columns = ink.shape
    left, top, right, bottom = columns, rows, 0, 0
    for i in range(len(stats)):
        if chosen[i]:
            left, right = min(left, stats[i, 0]), max(right, stats[i, 0] + stats[i, _WIDE])
            top, bottom = min(top, stats[i, 1]), max(bottom, stats[i, 1] + stats[i, _TALL])
    left, top = max(left - 2, 0), max(top - 2, 0)
    own = np.zeros((min(bottom + 2, rows) - top, min(right + 2, columns) - left), np.uint8)
    for y in range(own.shape[0]):
        for x in range(own.shape[1]):
            label = labels[top + y, left + x]
            if label == 0 or chosen[label]:
                own[y, x] = ink[top + y, left + x]
    return own, left, top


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
