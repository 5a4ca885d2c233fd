"""Stroke-direction features: how much edge runs in each of eight directions, and where.

An image is normalised by its moments. Its Sobel gradient is split between the two nearest of
eight directions, each direction's plane is pooled with Gaussians on a grid, and the square roots
of the sums are scaled to unit length.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.jit import kernel
from eigendigit.base.threads import map_rows
from eigendigit.features import bends, normalise
from eigendigit.features.lanes import LANES, add_pairs, load, spread, store
from eigendigit.features.normalise import CANVAS_STRIDE, MARGIN, SIDE

DIRECTIONS = 8
_TAPS = 16  # the Gaussians are cut off at this width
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

    def __post_init__(self) -> None:
        shares = 0 <= self.aspect <= 1 and 0 <= self.upright <= 1
        sizes = 1 <= self.span <= 20 and 3 <= self.grid <= 16
        if not (shares and sizes and isinstance(self.grid, Integral)):
            raise InputError(
                f"{self} needs a span from 1 to 20, an aspect and an upright from 0 to 1, and a "
                "grid from 3 to 16."
            )

    @property
    def size(self) -> int:
        return bends.SIZE if self.bends else DIRECTIONS * self.grid**2


DEFAULT_VIEW = View()
_NO_WARPS = np.empty((0, 2, SIDE, SIDE), np.float32)


@cache
def pooling(grid: int) -> tuple[Array, Array]:
    """Where each Gaussian's window starts, (grid,), and its weights, (grid, 16)."""
    pitch = SIDE / grid
    centres = (np.arange(grid) + 0.5) * pitch - 0.5
    starts = np.clip(np.round(centres - (_TAPS - 1) / 2), 0, SIDE - _TAPS).astype(np.intp)
    distance = starts[:, None] + np.arange(_TAPS) - centres[:, None]
    sigma = np.sqrt(2) * pitch / np.pi  # the widest band that this pitch can sample
    return starts, np.exp(-0.5 * (distance / sigma) ** 2).astype(np.float32)


def as_images(x: Array) -> Array:
    """(n, h, w), from that or from flat square images."""
    lone = x.shape in ((16, 16), (25, 25), (36, 36), (49, 49))  # likelier than tiny flat images
    if x.ndim == 2 and not lone and (side := math.isqrt(x.shape[1])) ** 2 == x.shape[1]:
        x = x.reshape(len(x), side, side)
    if x.ndim != 3 or min(x.shape[1:]) < 2:
        raise InputError(
            f"Expected images as (n, height, width) or flat squares, but the shape is {x.shape}. "
            "Reshape them; one image is images[None]."
        )
    return x


def direction_features(
    images: Array, view: View = DEFAULT_VIEW, warps: Array = _NO_WARPS, first_warp: int = 0
) -> Array:
    """Features of (n, h, w) images: float32, (n, view.size), of unit length or, if blank, 0.

    With `warps` from `features.distort`, image i is seen through warp `first_warp + i`, counted
    round and round.
    """
    count, height, width = images.shape
    features = np.empty((count, view.size), np.float32)
    settings = np.array([view.span, view.aspect, view.upright], np.float64)

    def fill(rows: slice) -> None:
        pixels, low, high = _flatten(images[rows])
        out = features[rows]
        if view.bends:
            out = np.empty((len(out), DIRECTIONS * view.grid**2), np.float32)
        _describe(
            *(pixels, width, low, high, _border(height, width), settings, *pooling(view.grid)),
            *(warps, first_warp + rows.start, normalise.blank_ink(height, width), out),
        )
        if view.bends:
            features[rows] = bends.bend_features(out, view.grid)

    step = min(max(1, _CHUNK_PIXELS // (height * width)), _BENDS_ROWS if view.bends else count)
    if count:
        list(map_rows(fill, count, step))
    return features


_border = lru_cache(64)(normalise.border_of)


def _flatten(images: Array) -> tuple[Array, Array, Array]:
    """Flat float32 images with room to read past the last one, and each one's range."""
    if images.dtype == np.uint8:
        return _widen(np.ascontiguousarray(images).reshape(-1, images[0].size))
    flat = np.empty((len(images) + 1 + LANES // images[0].size, images[0].size), np.float32)
    flat = flat[: len(images)]
    with np.errstate(invalid="ignore", over="ignore"):  # float32 would drown in a large offset
        wide = np.result_type(images.dtype, np.float32)
        np.subtract(images, images[:, :1, :1], flat.reshape(images.shape), dtype=wide)
    low, high = flat.min(axis=1), flat.max(axis=1)
    if not np.abs([low, high]).max() < 1e30:
        raise InputError("The images contain NaN, infinity or values too large for float32.")
    return flat, low, high


@kernel
def _widen(images: Array) -> tuple[Array, Array, Array]:
    count, size = images.shape
    flat = np.empty((count + 1 + LANES // size, size), np.float32)
    low, high = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        least, most = np.uint8(255), np.uint8(0)
        for j in range(size):
            flat[i, j] = images[i, j]
            least, most = min(least, images[i, j]), max(most, images[i, j])
        low[i], high[i] = least, most
    return flat[:count], low, high


@kernel
def _split_directions(canvas: Array, x: int, strip: Array) -> None:
    """Write each gradient as a part along an axis plus a part along a diagonal, with no branch.

    The diagonal part is √2 min(|x|, |y|), and the axis takes what is left. It does the columns
    from `x` on that fit the lanes, so `strip`, laid out as (row, direction, lane), stays cached.
    """
    zero, two, root = spread(0), spread(2), spread(np.sqrt(2))
    for y in range(SIDE):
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
def _pool_down(strip: Array, x: int, starts: Array, weights: Array, bands: Array) -> None:
    """Pool a strip's rows into `bands`, which is laid out as (row, direction, column)."""
    for row in range(len(starts)):
        a = b = c = d = e = f = g = h = spread(0)
        for tap in range(_TAPS):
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
def _pool_along(bands: Array, starts: Array, weights: Array, cells: Array, out: Array) -> None:
    """Pool along the bands, and take roots. `out` is laid out as (row, column, direction)."""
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
    mass = np.float32(1e-30)
    for i in range(len(out)):
        mass += cells[i]
    for i in range(len(out)):
        out[i] = np.sqrt(cells[i] * (np.float32(1) / mass))


@kernel
def _two(bands: Array, at: int, weights: Array, taps: int) -> Any:
    """The products of two neighbouring directions with one window, added in pairs."""
    a = b = spread(0)
    for tap in range(0, _TAPS, LANES):
        weight = load(weights, taps + tap)
        a, b = a + weight * load(bands, at + tap), b + weight * load(bands, at + SIDE + tap)
    return add_pairs(a, b)


@kernel
def _aligned(size: int) -> Array:
    """Room for `size` floats that begins at a cache line."""
    room = np.empty(size + 16, np.float32)
    return room[(64 - np.intp(room.ctypes.data) % 64) // 4 :]


@kernel
def _describe(
    pixels: Array,
    width: int,
    low: Array,
    high: Array,
    border: Array,
    view: Array,
    starts: Array,
    weights: Array,
    warps: Array,
    first_warp: int,
    ink: Array,
    out: Array,
) -> None:
    canvas = np.zeros((SIDE + 2, CANVAS_STRIDE), np.float32)
    strip = _aligned(SIDE * _STRIP_ROW + out.shape[1])  # it also holds the pooled cells
    bands = _aligned(len(starts) * _PLANE_ROW)
    for i in range(len(out)):
        source = ink
        normalise.find_ink(pixels[i], width, low[i], high[i], border, ink)
        x0, y0, step_x, step_y, slant = normalise.find_frame(ink, view)
        across, down = int(step_x + 0.5), int(step_y + 0.5)
        if across > 1 or down > 1:
            across, down = across if across else 1, down if down else 1
            source = normalise.shrink(ink, down, across)
            x0 = (x0 - MARGIN + 0.5) / across + MARGIN - 0.5
            y0 = (y0 - MARGIN + 0.5) / down + MARGIN - 0.5
            step_x, step_y, slant = step_x / across, step_y / down, slant * down / across
        frame = x0, y0, step_x, step_y, slant
        if len(warps):
            normalise.draw_warped(source, frame, warps[(first_warp + i) % len(warps)], canvas)
        else:
            normalise.draw(source, frame, canvas)
        for x in range(0, SIDE, LANES):
            _split_directions(canvas, x, strip)
            _pool_down(strip, x, starts, weights, bands)
        _pool_along(bands, starts, weights, strip, out[i])
