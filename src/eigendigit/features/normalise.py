"""Kernels that find an image's ink and draw it centred, upright and at one size.

Each image is judged alone, so its size, value range and polarity do not matter, and neither do
the other images in its batch.
"""

from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.lanes import (
    LANES,
    aligned,
    load,
    pick,
    pick_more,
    spread,
    store,
    total,
    whole,
)

SIDE = 32  # of the canvas, unless a view asks for half
CANVAS_STRIDE = SIDE + LANES  # the canvas lies at row 1 and column 1 of an array of zeros
MARGIN = 2  # the ink lies this far inside an array of zeros
PAPER_BAND = 0.25  # border pixels within this share of the range count as paper
MAX_SLANT = 1.0

_ONE_RUN = (LANES - 2.01) / (LANES - 1)  # the longest step at which one vector holds all samples
_f: Any = np.float32
_RAMP = np.arange(LANES, dtype=np.float32)


@kernel
def blank_ink(height: int, width: int) -> Array:
    """Zeros for an image inside its margin, with each of its rows at the start of a vector."""
    rows, stride = height + 2 * MARGIN, ((width - 1) // LANES + 3) * LANES
    return aligned(rows * stride + LANES - MARGIN)[LANES - MARGIN :].reshape(rows, stride)


@kernel
def find_paper(
    pixels: Array, first: int, height: int, width: int, low: float, high: float
) -> tuple[float, float, float]:
    """For the flat image at `first`: ink from 0 to 1 is (pixel − paper) · slope − shift.

    The paper is whichever end of the range the border and the corners are nearer. Its grain is
    taken to reach as far above its mean as below, and is cut off.
    """
    top, bottom = np.uint64(first), np.uint64(first + (height - 1) * width)
    left, down, right = top, np.uint64(width), np.uint64(width - 1)
    edge, count = pixels[top] - pixels[top], _f(2 * (height + width))  # whole, for bytes
    for x in range(down):
        edge += pixels[top + x] + pixels[bottom + x]
    while left <= bottom:
        edge += pixels[left] + pixels[left + right]
        left += down
    corners = pixels[top] + pixels[top + right] + pixels[bottom] + pixels[bottom + right]
    light = _f(edge) / count + _f(corners) / _f(4) > low + high
    paper = high if light else low
    gain = _f(-1 if light else 1) / (high - low) if high - low > 1e-30 else _f(0)
    if _f(edge) == paper * count:
        return paper, gain, _f(0)
    grain, count = _f(0), _f(0)
    sides = (top, np.uint64(1), width), (bottom, np.uint64(1), width)
    for start, step, length in (*sides, (top, down, height), (top + right, down, height)):
        for i in range(np.uint64(length)):
            value = (_f(pixels[start + i * step]) - paper) * gain
            grain += value if value < _f(PAPER_BAND) else _f(0)
            count += _f(1) if value < _f(PAPER_BAND) else _f(0)
    floor = _f(2) * grain / (count if count else _f(1))
    stretch = _f(1) / (_f(1) - floor)
    return paper, gain * stretch, floor * stretch


@kernel
def find_ink(
    pixels: Array, first: int, width: int, levels: tuple[float, ...], ink: Array
) -> tuple[float, float, float, float, float]:
    """Fill `ink` by the `levels` from `find_paper`. Gives its centre (x, y) and xx, xy and yy.

    It may read a vector past the image: the caller leaves room.
    """
    rows, stride = ink.shape
    paper, shift, zero, one = spread(levels[0]), spread(levels[2]), spread(0), spread(1)
    mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = zero
    for x in range(0, width, LANES):
        slope = spread(levels[1]) * min(max(spread(width - x) - load(_RAMP, 0), zero), one)
        column = column_y = zero
        dy = spread(MARGIN - rows // 2)
        for y in range(rows - 2 * MARGIN):
            value = max((load(pixels, first + y * width + x) - paper) * slope - shift, zero)
            store(ink, (y + MARGIN) * stride + MARGIN + x, value)
            column, value = column + value, value * dy
            column_y, sum_yy, dy = column_y + value, sum_yy + value * dy, dy + one
        dx = load(_RAMP, 0) + spread(x - width // 2)
        mass, sum_x, sum_y = mass + column, sum_x + column * dx, sum_y + column_y
        sum_xx, sum_xy = sum_xx + column * dx * dx, sum_xy + column_y * dx
    share = 1.0 / (total(mass) + 1e-30)
    x0, y0 = total(sum_x) * share, total(sum_y) * share
    xx = abs(total(sum_xx) * share - x0 * x0) + 1 / 12  # a pixel has a variance of its own
    yy = abs(total(sum_yy) * share - y0 * y0) + 1 / 12
    return x0 + (MARGIN + width // 2), y0 + rows // 2, xx, total(sum_xy) * share - x0 * y0, yy


@kernel
def find_frame(moments: tuple[float, ...], view: Array) -> tuple[float, float, float, float, float]:
    """From the ink's moments: its centre (x, y), a canvas pixel's size (x, y), and the slant.

    `view` holds a View's span for each canvas pixel, its aspect and its upright.
    """
    x0, y0, xx, xy, yy = moments
    slant = xy / yy
    slant = view[2] * (slant if abs(slant) < MAX_SLANT else np.copysign(MAX_SLANT, slant))
    wide, tall = np.sqrt(abs(xx - 2 * slant * xy + slant * slant * yy)), np.sqrt(yy)
    ratio = tall / wide if wide < tall else wide / tall
    ratio = np.sqrt(ratio) if view[1] == 0.5 else ratio ** view[1]
    wide, tall = (wide * ratio, tall) if wide < tall else (wide, tall * ratio)
    return x0, y0, view[0] * wide, view[0] * tall, slant


@kernel
def shrink(ink: Array, width: int, down: int, across: int) -> Array:
    """Sum blocks of pixels, so that sampling a large image does not step over thin strokes."""
    rows, stride = ink.shape[0] - 2 * MARGIN, ink.shape[1]
    small = blank_ink((rows - 1) // down + 1, (width - 1) // across + 1)
    band = np.zeros(stride + across, np.float32)
    for row, top in enumerate(range(0, rows, down)):
        for x in range(0, width, LANES):
            sums = spread(0)
            for y in range(top, top + down if top + down < rows else rows):
                sums = sums + load(ink, (MARGIN + y) * stride + MARGIN + x)
            store(band, x, sums)
        for offset in range(np.uint64(across)):
            for x in range(np.uint64((width - 1) // across + 1)):
                place = np.uint64(MARGIN + row), np.uint64(MARGIN) + x
                small[place] += band[x * np.uint64(across) + offset]
    return small


@kernel
def _split(position: float, last: float) -> tuple[np.uint64, float]:
    """The pixel at or before a position and the way on to the next. Outside is in the margin."""
    position = position if position > _f(0) else _f(0)
    position = position if position < last else last
    pixel = np.int32(position)
    return np.uint64(pixel), position - _f(pixel)


@kernel
def draw(ink: Array, frame: tuple[float, ...], side: int, canvas: Array, room: Array) -> None:
    """Sample the ink bilinearly: blend runs of two rows, then pick along them.

    `room` holds 4 · LANES numbers: where each of several rows of the canvas lies in the ink.
    """
    x0, y0, step_x, step_y, slant = frame
    rows, stride = ink.shape
    zero, one, last, middle = spread(0), spread(1), spread(stride - 2), (side - 1) / 2
    ramp = load(_RAMP, 0) * spread(step_x)
    for first_row in range(0, side, LANES):
        dy = (load(_RAMP, 0) + spread(first_row - middle)) * spread(step_y)
        y = min(max(spread(y0) + dy, zero), spread(rows - 2))
        store(room, 0, whole(y))
        store(room, LANES, y - whole(y))
        for u in range(0, side, LANES):
            starts = spread(x0 + (u - middle) * step_x) + spread(slant) * dy
            store(room, 2 * LANES, starts)
            store(room, 3 * LANES, whole(min(max(starts, zero), last)))
            for v in range(LANES):
                top, below, first = np.intp(room[v]), room[LANES + v], room[3 * LANES + v]
                top = top if top < rows - 2 else np.intp(0)  # as blank, and with room after it
                at = top * stride + np.intp(first)
                x = min(max(spread(room[2 * LANES + v]) + ramp, zero), last) - spread(first)
                places, run = whole(x), _blend(ink, at, below)
                left, right = pick(run, places), pick(run, places + one)
                if step_x > _ONE_RUN:
                    run = _blend(ink, at + LANES, below)
                    left, right = pick_more(run, places, left), pick_more(run, places + one, right)
                at = (first_row + v + 1) * CANVAS_STRIDE + u + 1
                store(canvas, at, left + (right - left) * (x - places))


@kernel
def _blend(ink: Array, at: int, below: float) -> Any:
    upper = load(ink, at)
    return upper + (load(ink, at + ink.shape[1]) - upper) * spread(below)


@kernel
def draw_warped(ink: Array, frame: tuple[float, ...], warp: Array, canvas: Array) -> None:
    """As `draw`, but canvas pixel (v, u) shows what lies `warp[:, v, u]` from the centre."""
    x0, y0, step_x, step_y = _f(frame[0]), _f(frame[1]), _f(frame[2]), _f(frame[3])
    one, slant = np.uint64(1), _f(frame[4])
    for v in range(warp.shape[1]):
        for u in range(warp.shape[2]):
            dy = warp[0, v, u] * step_y
            y, below = _split(y0 + dy, _f(ink.shape[0] - 2))
            x, right = _split(x0 + warp[1, v, u] * step_x + slant * dy, _f(ink.shape[1] - 2))
            upper = ink[y, x] + (ink[y, x + one] - ink[y, x]) * right
            lower = ink[y + one, x] + (ink[y + one, x + one] - ink[y + one, x]) * right
            canvas[v + 1, u + 1] = upper + (lower - upper) * below
