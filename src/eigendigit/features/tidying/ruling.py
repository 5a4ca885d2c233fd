"""Kernels that find and erase the ruled lines round a digit. Ink is float32, from 0 to 1.

A long run of ink is ruled, and no stroke, if it is thin, even, and as long as the rest of the ink
is large. It must also lie clear of that rest, or else pass it at both ends and show in some other
way that it is no stroke: by crossing the crop, by being one side of a frame, or by lying at the
digit's foot and being more even than a pen is. Each kernel works on rows, and is given the
transpose for the columns.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel

INKED = 0.15  # fainter than the faintest line that matters
_LONG = 0.65  # of the ink's extent along it: a shorter run is not looked at
_LEAST_RUN = 8  # pixels
LEAST_CROP = 20  # pixels: a smaller crop has no room for both a digit and a line
ACROSS = 0.73  # of the crop: longer than any stroke of a digit that has a margin
_MOST_TILT = 0.07  # as a slope: 4 degrees
_TILT_GAIN = 1.05  # a tilt must sharpen the lines by this factor
_SAME_LINE = 0.8  # of a line's longest run: a row beside it with as long a run is part of it
_MIDDLE = 0.22  # of the width, to each side of the centre: an upright run there is a stroke
_SMALLEST_DIGIT, SMALL_DIGIT = 0.25, 11  # of the crop's shorter side, or else pixels
# These are shares of the line's length.
_THIN, _THIN_IF_CLEAR = 1 / 6.5, 1 / 4
_OVERHANG = 0.04  # past the digit at both ends
_FOOT_OVERHANG = 0.08  # likewise, for a short line that touches its foot
_WIDE_OVERHANG = 0.17  # likewise, for a line through its middle
_SHORT_OF = 0.1  # how far the digit may pass the end of a line that is clear of it
_LARGEST_DIGIT = 1.3  # a run beside a larger one is one of its strokes

_FOOT = 0.6  # of the way from the digit's middle to its bottom
_FRAME_SIDES = 3  # that touch the digit, and so vouch for each other
_MOSTLY, _WHOLLY, _LEAST_FREE = 0.6, 0.8, 0.25  # how much of it is even, or met by no stroke
_EVEN, _VERY_EVEN, _EXACTLY_EVEN = 0.15, 0.07, 0.015  # of its usual weight: the most it varies
_SHOWS_THROUGH = 0.25  # ink this much stronger than a line is the digit's

_STROKE, _TOUCHING, _SURE = range(3)  # what a run is: the middle one needs more evidence

_Box = tuple[int, int, int, int]  # the first row, the one after the last; likewise the columns


@kernel
def transposed(ink: Array) -> Array:
    out = np.empty((ink.shape[1], ink.shape[0]), np.float32)
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            out[x, y] = ink[y, x]
    return out


@kernel
def median(values: Array) -> float:
    """To 1/256 of the largest value, by bisection."""
    low, high = np.float32(0), np.float32(0)
    for value in values:
        high = value if value > high else high
    for _ in range(8):
        middle, below = (low + high) / np.float32(2), 0
        for i in range(len(values)):
            below += values[i] <= middle
        low, high = (low, middle) if 2 * below > len(values) else (middle, high)
    return low  # type: ignore[return-value]


@kernel
def box_of(ink: Array, level: float) -> _Box:
    """Round the rows and columns that have ink above `level`."""
    (height, width), top, bottom = ink.shape, len(ink), 0
    columns = np.zeros(width, np.int32)
    for y in range(height):
        count = 0
        for x in range(width):
            count += ink[y, x] > np.float32(level)
            columns[x] += ink[y, x] > np.float32(level)
        if count:
            top, bottom = top if bottom else y, y + 1
    left, right = width, 0
    for x in range(width):
        if columns[x]:
            left, right = left if right else x, x + 1
    return top, bottom, left, right


@kernel
def _sharpness(ink: Array, slopes: Array) -> Array:
    """For each slope, the sum of the fourth powers of the steps between totals along it."""
    height, width = ink.shape
    parts, reach = (len(slopes) + 1) * 2, int(_MOST_TILT * width) + 2
    strips = np.zeros((parts, height), np.float32)
    for part in range(parts):
        for y in range(height):
            for x in range(part * width // parts, (part + 1) * width // parts):
                strips[part, y] += ink[y, x]
    found, totals = np.zeros(len(slopes)), np.empty(height + 2 * reach, np.float32)
    for i, slope in enumerate(slopes):
        totals[:] = 0
        for part in range(parts):
            start = np.uint64(reach + 0.5 - slope * ((part + 0.5) / parts - 0.5) * width)
            for y in range(np.uint64(height)):
                totals[start + y] += strips[part, y]
        for y in range(2, len(totals)):
            found[i] += (totals[y] - totals[y - 2]) ** 4
    return found


@kernel
def _sheared(ink: Array, slope: float) -> Array:
    """The transpose, with lines of that slope made level."""
    height, width = ink.shape
    out = np.zeros((width, height), np.float32)
    for x in range(width):
        shift = slope * (x - (width - 1) / 2)
        rows = int(np.floor(shift))
        for y in range(height):
            upper = ink[y + rows, x] if 0 <= y + rows < height else 0
            lower = ink[y + rows + 1, x] if 0 <= y + rows + 1 < height else 0
            out[x, y] = upper + (lower - upper) * (shift - rows)
    return out


@kernel
def levelled(ink: Array) -> Array:
    """A copy, turned by two shears so that its long lines follow the rows and columns."""
    size = ink.shape[0] if ink.shape[0] > ink.shape[1] else ink.shape[1]
    steps = int(_MOST_TILT * size)
    slopes = np.empty(2 * steps + 1)
    for i in range(len(slopes)):
        slopes[i] = (i - steps) / size
    rows, columns = _sharpness(ink, slopes), _sharpness(transposed(ink), slopes)
    best, most = 0.0, _TILT_GAIN * (rows[steps] + columns[steps])
    for i in range(len(slopes)):
        if rows[i] + columns[-1 - i] > most:
            best, most = slopes[i], rows[i] + columns[-1 - i]
    return _sheared(_sheared(ink, best), -best) if best else ink.copy()


@kernel
def _long_runs(ink: Array, least: float, middle: float, bands: Array, count: int) -> int:
    """Add, after `count` bands, those of rows with runs of at least `least`. Gives the new count.

    Bands within `middle` of the centre are left out.
    """
    height, width = ink.shape
    lengths, ends = np.zeros(height, np.intp), np.zeros(height, np.intp)
    for y in range(height):
        run = longest = end = 0
        for x in range(width):
            run = (run + 1) * (ink[y, x] > np.float32(INKED))
            longest, end = (run, x + 1) if run > longest else (longest, end)
        lengths[y], ends[y] = longest, end
    while True:
        peak = 0
        for y in range(height):
            peak = y if lengths[y] > lengths[peak] else peak
        if lengths[peak] < least or lengths[peak] < _LEAST_RUN:
            return count
        top, bottom, length = peak, peak + 1, lengths[peak]
        while top > 0 and lengths[top - 1] >= _SAME_LINE * length:
            top -= 1
        while bottom < height and lengths[bottom] >= _SAME_LINE * length:
            bottom += 1
        lengths[top - 1 if top else 0 : bottom + 1] = 0
        if abs(top + bottom - height) >= 2 * middle:
            for i, edge in enumerate((top, bottom, ends[peak] - length, ends[peak])):
                bands[count, i] = edge
            count += 1


@kernel
def _evenness(ink: Array, band: _Box) -> tuple[float, float, float, float]:
    """The share of a band that no stroke meets, and the shares of that at each evenness."""
    top, bottom, left, right = band
    weights, free = np.zeros(right - left, np.float32), 0
    for x in range(left, right):
        above = ink[top - 2, x] if top >= 2 else 0
        below = ink[bottom + 1, x] if bottom + 1 < len(ink) else 0
        if above + below <= INKED:
            for y in range(top - 1 if top else 0, bottom + 1 if bottom < len(ink) else bottom):
                weights[free] += ink[y, x]
            free += 1
    usual, even, very, exact = median(weights[:free]), 0, 0, 0
    for weight in weights[:free]:
        even += abs(weight - usual) <= _EVEN * usual
        very += abs(weight - usual) <= _VERY_EVEN * usual
        exact += abs(weight - usual) <= _EXACTLY_EVEN * usual
    return free / len(weights), even / max(free, 1), very / max(free, 1), exact / max(free, 1)


@kernel
def _judge(ink: Array, band: _Box, digit: _Box, level: bool) -> int:
    """What a band is, beside the box of the other ink. It is `level` unless `ink` is transposed."""
    (height, width), (top, bottom, left, right) = ink.shape, band
    length, thickness, tall = right - left, bottom - top, digit[1] - digit[0]
    overhang = min(digit[2] - left, right - digit[3]) / length
    free, even, very_even, exact = _evenness(ink, band)
    size = max(tall, digit[3] - digit[2])
    if size > _LARGEST_DIGIT * length or even < _MOSTLY or free < _LEAST_FREE:
        return _STROKE
    gap = max(top - digit[1], digit[0] - bottom)  # of which the soft edge takes 1
    if (gap > 0 and free == 1) or (gap > 1 and (free >= _WHOLLY or length >= ACROSS * width)):
        return _SURE if overhang >= -_SHORT_OF and thickness <= _THIN_IF_CLEAR * length else _STROKE
    below = top + bottom - digit[0] - digit[1]  # twice the way from the digit's middle
    crossing, at_foot = abs(below) < tall / 2, level and below > _FOOT * tall
    tight = digit[0] == 0 or digit[1] == height or digit[2] == 0 or digit[3] == width
    drawn = exact >= _WHOLLY and overhang >= -_SHORT_OF and thickness <= _THIN * length
    if at_foot and drawn and not tight:
        return _SURE
    if thickness > _THIN * length or overhang < (_WIDE_OVERHANG if crossing else _OVERHANG):
        return _STROKE
    if length >= (width - 2 if crossing else ACROSS * width) and not tight:
        return _SURE
    underline = at_foot and length >= tall
    if underline and overhang >= _FOOT_OVERHANG and very_even >= _WHOLLY and not tight:
        return _SURE
    return _STROKE if crossing else _TOUCHING


@kernel
def _erase(ink: Array, band: _Box) -> None:
    """Clear a band and its soft edges, but keep the strokes that cross it or show through it."""
    (height, width), (top, bottom, left, right) = ink.shape, band
    for y in range(top - 1 if top else 0, bottom + 1 if bottom < height else bottom):
        level = median(ink[y, left:right])
        for x in range(left - 1 if left else 0, right + 1 if right < width else right):
            above = ink[top - 2, x] if top >= 2 else 0
            below = ink[bottom + 1, x] if bottom + 1 < height else 0
            stroke = above if y < top else below if y >= bottom else min(above, below)
            if ink[y, x] < level + _SHOWS_THROUGH:
                ink[y, x] = min(ink[y, x], stroke)


@kernel
def _meets_another(bands: Array, i: int, level: int, verdicts: Array) -> bool:
    """Whether band i and a line across it make a corner."""
    for j in range(level, len(verdicts)) if i < level else range(level):
        reaches = bands[i, 2] <= bands[j, 1] and bands[j, 0] <= bands[i, 3]
        if verdicts[j] and reaches and bands[j, 2] <= bands[i, 1] and bands[i, 0] <= bands[j, 3]:
            return True
    return False


@kernel
def _digit_without(ink: Array, bands: Array, level: int, verdicts: Array) -> _Box:
    """The box of the ink that is in no line. The first `level` bands are rows, the rest columns."""
    rest = ink.copy()
    for i in range(len(bands)):
        top, bottom, left, right = bands[i, 0], bands[i, 1], bands[i, 2], bands[i, 3]
        if i >= level:
            top, bottom, left, right = left, right, top, bottom
        for y in range(max(top - 1, 0), min(bottom + 1, len(ink)) if verdicts[i] else 0):
            for x in range(max(left - 1, 0), min(right + 1, ink.shape[1])):
                rest[y, x] = 0
    return box_of(rest, INKED)


@kernel
def unruled(ink: Array) -> tuple[Array, int]:
    """Level ink without its ruled lines, and how many there were. It may change `ink`."""
    (height, width), (top, bottom, left, right) = ink.shape, box_of(ink, INKED)
    turned, bands = transposed(ink), np.zeros((height + width, 4), np.intp)
    level = _long_runs(ink, _LONG * (right - left), 0.0, bands, 0)
    smallest = min(_SMALLEST_DIGIT * min(height, width), SMALL_DIGIT)
    for span in (right - left, width):  # an upright 1 is all of its digit, so look for it further
        count = _long_runs(turned, _LONG * (bottom - top), _MIDDLE * span, bands, level)
        verdicts = np.full(count, _SURE)
        digit = _digit_without(ink, bands[:count], level, verdicts)
        if max(digit[1] - digit[0], digit[3] - digit[2]) >= smallest:
            break
    else:  # there is no digit, unless the runs are its strokes
        along, across = (width, height) if level else (height, width)
        aside = abs(bands[0, 0] + bands[0, 1] - across) >= 2 * _MIDDLE * across
        if count == 1 and not digit[1] and aside and bands[0, 3] - bands[0, 2] >= ACROSS * along:
            return np.zeros_like(ink), 1
        return ink, 0
    lines = count
    while True:  # a run that is a stroke adds to the digit, which the others must then pass
        sure, before, lines = 0, lines, 0
        for i in range(count):
            band = bands[i, 0], bands[i, 1], bands[i, 2], bands[i, 3]
            if verdicts[i] and i < level:
                verdicts[i] = _judge(ink, band, digit, True)
            elif verdicts[i]:
                verdicts[i] = _judge(turned, band, (digit[2], digit[3], digit[0], digit[1]), False)
            sure, lines = sure + (verdicts[i] == _SURE), lines + (verdicts[i] != _STROKE)
        for i in range(count):
            if verdicts[i] == _TOUCHING and not _meets_another(bands, i, level, verdicts):
                verdicts[i], lines = _STROKE, lines - 1
        if not sure and lines < _FRAME_SIDES:
            return ink, 0
        if lines == before:
            break
        digit = _digit_without(ink, bands[:count], level, verdicts)
    for i in range(count):
        ink = transposed(ink) if i == level else ink
        if verdicts[i]:
            _erase(ink, (bands[i, 0], bands[i, 1], bands[i, 2], bands[i, 3]))
    return transposed(ink) if count > level else ink, lines
