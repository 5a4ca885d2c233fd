"""Stroke-direction features: how much edge runs in each of eight directions, and where.

An image is normalised by its moments. Its Sobel gradient is split between the two nearest of
eight directions, each direction's plane is pooled with Gaussians on a grid, and the square roots
of the sums are scaled to unit length.
"""

from dataclasses import dataclass, field
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array, flat
from eigendigit.base.errors import InputError
from eigendigit.base.jit import kernel
from eigendigit.base.threads import map_rows
from eigendigit.features import bends, normalise
from eigendigit.features.distort import halved
from eigendigit.features.lanes import LANES, add_pairs, aligned, load, spread, store
from eigendigit.features.normalise import CANVAS_STRIDE, MARGIN, SIDE
from eigendigit.features.tidying import signs

DIRECTIONS = 8
_TAPS = SIDE // 2  # the widest window of a Gaussian
_PLANE_ROW, _STRIP_ROW = DIRECTIONS * SIDE, DIRECTIONS * LANES
_BENDS_ROWS = 64
_CHUNK_PIXELS = 420_000


@dataclass(frozen=True)
class View:
    """One way to normalise and pool."""

    span: float = 4.4  # standard deviations of the ink that the canvas covers
    aspect: float = 0.5  # 1 keeps the aspect ratio, 0 fills the canvas both ways
    upright: float = 1.0  # the share of the slant that is removed
    grid: int = 6  # pooling centres along each side
    bends: bool = False  # describe the changes between those centres instead
    side: int = field(default=SIDE, metadata={"added": True})  # of the canvas, in pixels

    def __post_init__(self) -> None:
        shares = 0 <= self.aspect <= 1 and 0 <= self.upright <= 1
        sizes = 1 <= self.span <= 20 and 3 <= self.grid <= 16 and self.side in (SIDE // 2, SIDE)
        if not (shares and sizes and all(isinstance(n, Integral) for n in (self.grid, self.side))):
            raise InputError(
                f"{self} needs a span from 1 to 20, an aspect and an upright from 0 to 1, a "
                "grid from 3 to 16, and a side of 16 or 32."
            )

    @property
    def coarseness(self) -> float:
        """Steps between samples, times this and rounded, are the blocks of pixels to sum first.

        On the small canvas, sampling every second pixel is good enough, and quicker.
        """
        return 1.0 if self.side == SIDE else 0.75

    @property
    def size(self) -> int:
        return bends.SIZE if self.bends else DIRECTIONS * self.grid**2


DEFAULT_VIEW = View()
NO_WARPS = np.empty((0, 2, SIDE, SIDE), np.float32)
_UNASKED = np.empty(0, bool)


@cache
def pooling(grid: int, side: int) -> tuple[Array, Array]:
    """Where each Gaussian's window starts, (grid,), and its weights, (grid, 16).

    A window is half as wide as the canvas, and zeros fill up its weights.
    """
    pitch, taps = side / grid, side // 2
    centres = (np.arange(grid) + 0.5) * pitch - 0.5
    starts = np.clip(np.round(centres - (taps - 1) / 2), 0, side - taps).astype(np.intp)
    distance = starts[:, None] + np.arange(taps) - centres[:, None]
    sigma = np.sqrt(2) * pitch / np.pi  # the widest band that this pitch can sample
    weights = np.exp(-0.5 * (distance / sigma) ** 2).astype(np.float32)
    return starts, np.pad(weights, ((0, 0), (0, _TAPS - taps)))


def direction_features(
    images: Array,
    view: View = DEFAULT_VIEW,
    warps: Array = NO_WARPS,
    first_warp: int = 0,
    suspect: Array = _UNASKED,
) -> Array:
    """Features of (n, h, w) images: float32, (n, view.size), of unit length or, if blank, 0.

    With `warps` from `features.distort`, image i is seen through warp `first_warp + i`, counted
    round and round. `suspect`, (n,), is set where an image shows signs of ruling or shade.
    """
    count, height, width = images.shape
    if view.side != SIDE:
        warps = halved(warps)
    features = np.empty((count, view.size), np.float32)
    settings = np.array([view.span / view.side, view.aspect, view.upright, view.coarseness])

    def fill(rows: slice) -> None:
        pixels, low, high = flatten(images[rows])
        out = features[rows]
        if view.bends:
            out = np.empty((len(out), DIRECTIONS * view.grid**2), np.float32)
        _describe(
            *(pixels, height, width, low, high, settings, view.side),
            *(*pooling(view.grid, view.side), warps, first_warp + rows.start, suspect[rows], out),
        )
        if view.bends:
            features[rows] = bends.bend_features(out, view.grid)

    step = min(max(1, _CHUNK_PIXELS // (height * width)), _BENDS_ROWS if view.bends else count)
    if count:
        list(map_rows(fill, count, step))
    return features


def flatten(images: Array) -> tuple[Array, Array, Array]:
    """All pixels as bytes or float32, with room to read past the last, and each image's range."""
    kind = np.uint8 if images.dtype == np.uint8 else np.float32
    pixels = np.empty(images.size + LANES, kind)
    copies = pixels[: images.size].reshape(images.shape)
    if kind == np.uint8:
        copies[:] = images
        return pixels, *_ranges(flat(copies))
    with np.errstate(invalid="ignore", over="ignore"):  # float32 would drown in a large offset
        np.subtract(images, images[:, :1, :1], copies, dtype=np.result_type(images.dtype, kind))
    low, high = flat(copies).min(axis=1), flat(copies).max(axis=1)
    if not np.abs([low, high]).max() < 1e30:
        raise InputError("The images contain NaN, infinity or values too large for float32.")
    return pixels, low, high


@kernel
def _ranges(images: Array) -> tuple[Array, Array]:
    low, high = np.empty(len(images), np.float32), np.empty(len(images), np.float32)
    for i in range(len(images)):
        least, most = np.uint8(255), np.uint8(0)
        for j in range(images.shape[1]):
            least, most = min(least, images[i, j]), max(most, images[i, j])
        low[i], high[i] = least, most
    return low, high


@kernel
def _split_directions(canvas: Array, side: int, x: int, strip: Array) -> None:
    """Write each gradient as a part along an axis plus a part along a diagonal, with no branch.

    The diagonal part is √2 min(|x|, |y|), and the axis takes what is left. It does the columns
    from `x` on that fit the lanes, so `strip`, laid out as (row, direction, lane), stays cached.
    """
    zero, two, root = spread(0), spread(2), spread(np.sqrt(2))
    for y in range(side):
        up = y * CANVAS_STRIDE + x
        mid, down = up + CANVAS_STRIDE, up + 2 * CANVAS_STRIDE
        falling = load(canvas, down + 2) - load(canvas, up)
        rising = load(canvas, up + 2) - load(canvas, down)
        east = falling + rising + two * (load(canvas, mid + 2) - load(canvas, mid))
        south = falling - rising + two * (load(canvas, down + 1) - load(canvas, up + 1))
        west, north = zero - east, zero - south
        across, along = max(east, west), max(south, north)
        at = y * _STRIP_ROW
        store(strip, at, max(east - along, zero))
        store(strip, at + LANES, root * max(min(east, south), zero))
        store(strip, at + 2 * LANES, max(south - across, zero))
        store(strip, at + 3 * LANES, root * max(min(west, south), zero))
        store(strip, at + 4 * LANES, max(west - along, zero))
        store(strip, at + 5 * LANES, root * max(min(west, north), zero))
        store(strip, at + 6 * LANES, max(north - across, zero))
        store(strip, at + 7 * LANES, root * max(min(east, north), zero))


@kernel
def _pool_down(
    strip: Array, side: int, x: int, starts: Array, weights: Array, bands: Array
) -> None:
    """Pool a strip's rows into `bands`, which is laid out as (row, direction, column)."""
    for row in range(len(starts)):
        a = b = c = d = e = f = g = h = spread(0)
        for tap in range(side // 2):
            weight, source = spread(weights[row, tap]), (starts[row] + tap) * _STRIP_ROW
            a = a + weight * load(strip, source)
            b = b + weight * load(strip, source + LANES)
            c = c + weight * load(strip, source + 2 * LANES)
            d = d + weight * load(strip, source + 3 * LANES)
            e = e + weight * load(strip, source + 4 * LANES)
            f = f + weight * load(strip, source + 5 * LANES)
            g = g + weight * load(strip, source + 6 * LANES)
            h = h + weight * load(strip, source + 7 * LANES)
        sums = a, b, c, d, e, f, g, h
        for direction in range(DIRECTIONS):
            store(bands, row * _PLANE_ROW + direction * SIDE + x, sums[direction])


@kernel
def _pool_along(
    bands: Array, starts: Array, weights: Array, cells: Array, out: Array, image: int
) -> None:
    """Pool along the bands, and take roots. A row of `out` is (row, column, direction)."""
    grid = len(starts)
    for row in range(grid):
        for column in range(grid):
            at, taps = row * _PLANE_ROW + starts[column], column * _TAPS
            a, b = _two(bands, at, weights, taps), _two(bands, at + 2 * SIDE, weights, taps)
            at += 4 * SIDE
            c, d = _two(bands, at, weights, taps), _two(bands, at + 2 * SIDE, weights, taps)
            cell = add_pairs(add_pairs(a, b), add_pairs(c, d))
            cell = add_pairs(cell, cell) if LANES == 16 else cell
            store(cells, (row * grid + column) * DIRECTIONS, cell)
    size, mass = np.uint64(out.shape[1]), np.float32(1e-30)
    for i in range(size):
        mass += cells[i]
    for i in range(size):
        out[np.uint64(image), i] = np.sqrt(cells[i] * (np.float32(1) / mass))


@kernel
def _two(bands: Array, at: int, weights: Array, taps: int) -> Any:
    """The products of two neighbouring directions with one window, added in pairs."""
    a = b = spread(0)
    for tap in range(0, _TAPS, LANES):
        weight = load(weights, taps + tap)
        a, b = a + weight * load(bands, at + tap), b + weight * load(bands, at + SIDE + tap)
    return add_pairs(a, b)


@kernel
def _describe(
    pixels: Array,
    height: int,
    width: int,
    low: Array,
    high: Array,
    view: Array,
    side: int,
    starts: Array,
    weights: Array,
    warps: Array,
    first_warp: int,
    suspect: Array,
    out: Array,
) -> None:
    ink, canvas = normalise.blank_ink(height, width), aligned((SIDE + 2) * CANVAS_STRIDE + LANES)
    canvas = canvas[LANES - 1 : -1].reshape(SIDE + 2, CANVAS_STRIDE)
    strip = aligned(SIDE * _STRIP_ROW + out.shape[1])  # it also holds the pooled cells
    bands = aligned(len(starts) * _PLANE_ROW + _TAPS)
    counts = signs.room_for(height, width)
    for i in range(len(out)):
        first, warp = i * height * width, (first_warp + i) % len(warps) if len(warps) else -1
        levels = normalise.find_paper(pixels, first, height, width, low[i], high[i])
        moments = normalise.find_ink(pixels, first, width, levels, ink)
        frame = normalise.find_frame(moments, view)
        if len(suspect):
            suspect[i] = signs.may_be_spoiled(ink, width, levels[2], moments, counts)
        x0, y0, step_x, step_y, slant = frame
        across, down = int(step_x * view[3] + 0.5), int(step_y * view[3] + 0.5)
        if across > 1 or down > 1:
            across, down = across if across else 1, down if down else 1
            x0 = (x0 - MARGIN + 0.5) / across + MARGIN - 0.5
            y0 = (y0 - MARGIN + 0.5) / down + MARGIN - 0.5
            frame = x0, y0, step_x / across, step_y / down, slant * down / across
            small = normalise.shrink(ink, width, down, across)
            if warp < 0:
                normalise.draw(small, frame, side, canvas, strip)
            else:
                normalise.draw_warped(small, frame, warps[warp], canvas)
        elif warp < 0:
            normalise.draw(ink, frame, side, canvas, strip)
        else:
            normalise.draw_warped(ink, frame, warps[warp], canvas)
        for x in range(0, side, LANES):
            _split_directions(canvas, side, x, strip)
            _pool_down(strip, side, x, starts, weights, bands)
        _pool_along(bands, starts, weights, strip, out, i)
