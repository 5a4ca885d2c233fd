"""Rubbing out a traced line without breaking the digits on it."""

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.page.marks.marks import Marks
from eigendigit.page.ruling.tracing import Lines, peak_at, y_at

BLOCK = 16  # a line's shade and thickness are measured anew for each block of columns
AROUND = 64  # from this many columns on each side


def erase(dark: Bytes, lines: Lines) -> None:
    """Rub the lines out, in place, but leave the strokes that cross them or are darker."""
    if len(lines):
        _erase(dark, lines.start, lines.stop, lines.width, lines.path)


def are_slivers(marks: Marks, lines: Lines, upright: bool) -> Array:
    """Which marks are only what is left of a line: they lie along it, and are thin or fainter."""
    boxes = np.column_stack([marks.boxes[:, [1, 0, 3, 2]] if upright else marks.boxes, marks.shade])
    boxes = np.ascontiguousarray(boxes)
    ink = marks.usual_shade() or 255.0
    return _are_slivers(boxes, ink, lines.start, lines.stop, lines.width, lines.shade, lines.path)


@kernel
def _are_slivers(
    boxes: Array,
    ink: float,
    starts: Array,
    stops: Array,
    widths: Array,
    shades: Array,
    paths: Array,
) -> Array:
    slivers = np.zeros(len(boxes), np.bool_)
    for m in range(len(boxes)):
        left, top, right, bottom = boxes[m, 0], boxes[m, 1], boxes[m, 2], boxes[m, 3]
        for i in range(len(starts)):
            beyond = max(starts[i] - right, left - stops[i])
            if beyond > 0.2 * (stops[i] - starts[i]):
                continue
            one, two = y_at(paths[i], int(left)), y_at(paths[i], int(right))
            reach, shade = widths[i] + 2.5, boxes[m, 4] / shades[i]
            if top < min(one, two) - reach or bottom > max(one, two) + reach:
                continue
            thick = bottom - top - abs(one - two)
            on = abs(top + bottom - one - two) < widths[i] + 3
            if not on and boxes[m, 4] > 0.6 * ink and thick >= max(2.0, (right - left) / 2):
                continue  # a decimal point beside the line
            rim = beyond < 3 and shade < (1.1 if thick < 3 else 0.6)
            piece = on and shade < 1.25 and thick < widths[i] + 2.5
            slivers[m] |= rim or (piece and (beyond < 3 or shades[i] < 70))
    return slivers


@kernel
def _erase(dark: Array, starts: Array, stops: Array, widths: Array, paths: Array) -> None:
    columns = dark.shape[1]
    ys, peaks, counts = np.empty(columns), np.zeros(columns, np.int64), np.zeros(256, np.int64)
    blocks = np.empty((columns // BLOCK + 1, 3))
    for i in range(len(starts)):
        first, stop = max(0, int(starts[i]) - 2), min(columns, int(stops[i]) + 2)
        for x in range(first, stop):
            ys[x] = y_at(paths[i], x)
            peaks[x] = peak_at(dark, x, ys[x])
        for x in range(first, stop, BLOCK):
            low, high = max(first, x - AROUND), min(stop, x + BLOCK + AROUND)
            counts[:] = 0
            for near in range(low, high):
                counts[peaks[near]] += 1
            shade, below = 0, counts[0]
            while 3 * below < high - low:  # digits may lie along much of it
                shade += 1
                below += counts[shade]
            block = blocks[(x - first) // BLOCK]
            block[0] = shade
            block[1] = _reach(dark, ys, low, high, -1.0, widths[i], 8 + 0.1 * shade)
            block[2] = _reach(dark, ys, low, high, 1.0, widths[i], 8 + 0.1 * shade)
        for x in range(first, stop):
            block = blocks[(x - first) // BLOCK]
            _rub(dark, x, ys[x], block[0], block[1], block[2])
        for way in range(-1, 2, 2):
            _close_bowls(dark, ys, peaks, blocks, first, stop, way)


@kernel
def _close_bowls(
    dark: Array, ys: Array, peaks: Array, blocks: Array, first: int, stop: int, way: int
) -> None:
    """Draw the line again between two strokes that bend towards each other as they sink into it.

    They are the sides of a 0, 3, 6 or 8 whose bottom or top the line had hidden.
    """
    start = opened = -1
    for x in range(first, stop):
        block = blocks[(x - first) // BLOCK]
        row = int(ys[x] + way * (block[1 + (way > 0)] + 0.5))
        further, least = row + 2 * way, 14 + 0.3 * block[0]
        if not 0 <= min(row, further) <= max(row, further) < len(dark):
            continue
        if dark[row, x] > least:
            start = x if start < 0 else start
            continue
        if start < 0:
            continue
        ink, span = _darkest(dark, row, start, x), x - start
        before = _darkest(dark, further, start - 3, start + 1) > 0.6 * ink
        after = _darkest(dark, further, x - 1, x + 3) > 0.6 * ink
        if opened >= 0 and after and not before and start - opened < 4 + 2.5 * min(span, 8):
            for u in range(opened - 1, start + 1):
                for v in (int(ys[u]), int(ys[u] + way)):
                    if 0 <= v < len(dark):
                        dark[v, u] = max(dark[v, u], min(ink, peaks[u]))
        opened, start = x if before and not after else -1, -1


@kernel
def _darkest(dark: Array, row: int, start: int, stop: int) -> int:
    darkest = 0
    for x in range(max(start, 0), min(stop, dark.shape[1])):
        darkest = max(darkest, int(dark[row, x]))
    return darkest


@kernel
def _reach(
    dark: Array, ys: Array, low: int, high: int, way: float, width: float, faint: float
) -> float:
    """How far up or down from its centre the line darkens most of these columns."""
    reach = 0.5 * width
    while reach < 1.2 * width + 1:
        darkened = 0
        for x in range(low, high, 3):
            row = int(ys[x] + way * reach)
            darkened += 0 <= row < len(dark) and dark[row, x] > faint
        if 3 * darkened < 0.6 * (high - low):
            break
        reach += 0.5
    return reach + 0.5


@kernel
def _rub(dark: Array, x: int, y: float, shade: float, up: float, down: float) -> None:
    """Clear one column of a line, except what is too dark for it or has ink on both sides."""
    height, columns = dark.shape
    above, under = int(np.ceil(y - up - 0.5)) - 1, int(np.floor(y + down - 0.5)) + 1
    for row in range(max(0, above + 1), min(height, under)):
        value = float(dark[row, x])
        if value == 0:
            continue
        off = (row + 0.5 - y) / (down if row + 0.5 > y else -up)
        share = shade * min(1.0, 0.25 + 1.6 * (1 - off))  # the line fades towards its rim
        kept = min(value, max(0.0, 2.5 * (value - 1.2 * share - 8)))
        nearer = under if row + 0.5 > y else above
        if 0 <= nearer < height and dark[nearer, x] > 14 + 0.3 * shade:  # a stroke grazes the line
            kept = max(kept, min(value, float(dark[nearer, x])))
        if above >= 0 and under < height and value > 10:
            for lean in (0.0, -0.5, 0.5, -1.0, 1.0):
                a, b = x + round(lean * (above - row)), x + round(lean * (under - row))
                if 0 <= a < columns and 0 <= b < columns:
                    kept = max(kept, min(value, float(dark[above, a]), float(dark[under, b])))
        dark[row, x] = kept
