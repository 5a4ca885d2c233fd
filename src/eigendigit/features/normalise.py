"""Kernels that find an image's ink and draw it centred, upright and at one size.

Each image is judged alone, so its size, value range and polarity do not matter, and neither do
the other images in its batch.
"""

from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.lanes import LANES, load, pick, spread, store, total, whole

SIDE = 32  # of the canvas
CANVAS_STRIDE = SIDE + LANES  # the canvas lies at row 1 and column 1 of an array of zeros
MARGIN = 2  # the ink lies this far inside an array of zeros
PAPER_BAND = 0.25  # border pixels within this share of the range count as paper
MAX_SLANT = 1.0

_f: Any = np.float32
_RAMP = np.arange(LANES, dtype=np.float32)


def blank_ink(height: int, width: int) -> Array:
    return np.zeros((height + 2 * MARGIN, ((width - 1) // LANES + 3) * LANES), _f)


def border_of(height: int, width: int) -> Array:
    """Flat indices of the outermost pixels, with the corners twice."""
    index = np.arange(height * width, dtype=np.uint64).reshape(height, width)
    return np.concatenate([index[0], index[-1], index[:, 0], index[:, -1]])


@kernel
def find_ink(pixels: Array, width: int, low: float, high: float, border: Array, ink: Array) -> None:
    """Turn one flat image into ink from 0 to 1.

    The paper is whichever end of the range the border and the corners are nearer. Its grain is
    taken to reach as far above its mean as below, and is cut off.
    """
    size = len(pixels)
    edge = _f(0)
    for i in range(len(border)):
        edge += pixels[border[i]]
    corners = pixels[0] + pixels[width - 1] + pixels[size - width] + pixels[size - 1]
    light = edge / _f(len(border)) + corners / _f(4) > low + high
    paper = high if light else low
    gain = _f(-1 if light else 1) / (high - low) if high - low > 1e-30 else _f(0)
    grain, count = _f(0), _f(0)
    for i in range(len(border)):
        value = (pixels[border[i]] - paper) * gain
        grain += value if value < _f(PAPER_BAND) else _f(0)
        count += _f(1) if value < _f(PAPER_BAND) else _f(0)
    floor = _f(2) * grain / (count if count else _f(1))
    stretch = _f(1) / (_f(1) - floor)
    slope, shift, zero = spread(gain * stretch), spread(floor * stretch), spread(0)
    for y in range(size // width):
        row = (y + MARGIN) * ink.shape[1] + MARGIN
        for x in range(0, width, LANES):  # may read into the next row: the caller leaves room
            value = (load(pixels, y * width + x) - spread(paper)) * slope - shift
            store(ink, row + x, max(value, zero))
        store(ink, row + width, zero)


@kernel
def find_frame(ink: Array, view: Array) -> tuple[float, float, float, float, float]:
    """From the ink's moments: its centre (x, y), a canvas pixel's size (x, y), and the slant.

    `view` holds a View's span, aspect and upright.
    """
    rows, stride = ink.shape
    mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = spread(0)
    for y in range(MARGIN, rows - MARGIN):
        dy = spread(y - rows // 2)
        row = row_x = spread(0)
        for x in range(MARGIN, stride - 2 * LANES + MARGIN, LANES):
            value = load(ink, y * stride + x)
            dx = load(_RAMP, 0) + spread(x - stride // 2)
            row = row + value
            row_x = row_x + value * dx
            sum_xx = sum_xx + value * dx * dx
        mass, sum_x, sum_y = mass + row, sum_x + row_x, sum_y + row * dy
        sum_xy, sum_yy = sum_xy + row_x * dy, sum_yy + row * dy * dy
    share = 1.0 / (total(mass) + 1e-30)
    x0, y0 = total(sum_x) * share, total(sum_y) * share
    xx = abs(total(sum_xx) * share - x0 * x0) + 1 / 12  # a pixel has a variance of its own
    yy = abs(total(sum_yy) * share - y0 * y0) + 1 / 12
    xy = total(sum_xy) * share - x0 * y0
    slant = view[2] * (xy / yy if abs(xy) < MAX_SLANT * yy else MAX_SLANT * xy / abs(xy))
    wide, tall = np.sqrt(abs(xx - 2 * slant * xy + slant * slant * yy)), np.sqrt(yy)
    step_x = step_y = view[0] / SIDE
    if wide < tall:
        step_x *= (tall / wide) ** view[1]
    else:
        step_y *= (wide / tall) ** view[1]
    return x0 + stride // 2, y0 + rows // 2, step_x * wide, step_y * tall, slant


@kernel
def shrink(ink: Array, down: int, across: int) -> Array:
    """Sum blocks of pixels, so that sampling a large image does not step over thin strokes."""
    rows, columns = ink.shape[0] - 2 * MARGIN, ink.shape[1] - 2 * LANES
    stride = ((columns - 1) // across // LANES + 3) * LANES
    small = np.zeros(((rows - 1) // down + 1 + 2 * MARGIN, stride), np.float32)
    for top in range(0, rows, down):
        for left in range(0, columns, across):
            block = _f(0)
            for y in range(top, top + down if top + down < rows else rows):
                for x in range(left, left + across if left + across < columns else columns):
                    block += ink[np.uint64(MARGIN + y), np.uint64(MARGIN + x)]
            small[MARGIN + top // down, MARGIN + left // across] = block
    return small


@kernel
def _split(position: float, last: float) -> tuple[np.uint64, float]:
    """The pixel at or before a position and the way on to the next. Outside is in the margin."""
    position = position if position > _f(0) else _f(0)
    position = position if position < last else last
    pixel = np.int32(position)
    return np.uint64(pixel), position - _f(pixel)


@kernel
def draw(ink: Array, frame: tuple[float, ...], canvas: Array) -> None:
    """Sample the ink bilinearly: blend runs of two rows, then pick along them."""
    x0, y0, step_x, step_y, slant = frame
    rows, stride = ink.shape
    zero, last = spread(0), _f(stride - 2)
    ramp = load(_RAMP, 0) * spread(step_x)
    for v in range(SIDE):
        dy = (v - (SIDE - 1) / 2) * step_y
        top, below = _split(_f(y0 + dy), _f(rows - 2))
        top = top if top < rows - 2 else np.uint64(0)  # as blank, and with room after it
        for u in range(0, SIDE, LANES):
            start = _f(x0 + slant * dy + (u - (SIDE - 1) / 2) * step_x)
            first = np.intp(_split(start, last)[0])
            x = min(max(spread(start) + ramp, zero), spread(last)) - spread(first)
            places, left, right = whole(x), zero, zero
            for run in range(0, 2 * LANES if step_x > 0.99 else LANES, LANES):
                at, shifted = np.intp(top) * stride + first + run, places - spread(run)
                left = pick(_blend(ink, at, below), shifted, left)
                right = pick(_blend(ink, at + 1, below), shifted, right)
            store(canvas, (v + 1) * CANVAS_STRIDE + u + 1, left + (right - left) * (x - places))


@kernel
def _blend(ink: Array, at: int, below: float) -> Any:
    upper = load(ink, at)
    return upper + (load(ink, at + ink.shape[1]) - upper) * spread(below)


@kernel
def draw_warped(ink: Array, frame: tuple[float, ...], warp: Array, canvas: Array) -> None:
    """As `draw`, but canvas pixel (v, u) shows what lies `warp[:, v, u]` from the centre."""
    x0, y0, step_x, step_y = _f(frame[0]), _f(frame[1]), _f(frame[2]), _f(frame[3])
    one, slant = np.uint64(1), _f(frame[4])
    for v in range(SIDE):
        for u in range(SIDE):
            dy = warp[0, v, u] * step_y
            y, below = _split(y0 + dy, _f(ink.shape[0] - 2))
            x, right = _split(x0 + warp[1, v, u] * step_x + slant * dy, _f(ink.shape[1] - 2))
            upper = ink[y, x] + (ink[y, x + one] - ink[y, x]) * right
            lower = ink[y + one, x] + (ink[y + one, x + one] - ink[y + one, x]) * right
            canvas[v + 1, u + 1] = upper + (lower - upper) * below
