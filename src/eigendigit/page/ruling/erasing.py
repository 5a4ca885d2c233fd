"""Rubbing out a traced line without breaking the digits on it."""

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.page.marks.marks import Marks
from eigendigit.page.ruling.tracing import Lines, peak_at, y_at

# Measuring a line.
BLOCK = 16  # pixels: its shade and thickness are measured anew for each block of columns
AROUND = 64  # pixels: from this many columns on each side
OVERRUN = 2  # pixels that are erased past each end
BARE_SHARE = 1 / 3  # its shade is the darkest of this faintest part, since digits may lie along it
DOTTED_SHARE = 0.85  # the same for a dotted line, whose faintest part is its gaps
RIM_MARGIN, RIM_OF_SHADE = 8, 0.1  # shades, and of the line's: added up, where its rim ends
RIM_SHARE = 0.6  # of the columns that are so dark, within the rim
RIM_REACH = 1.2  # line widths from its centre, at most
RIM_STEP = 3  # pixels between the columns that are looked at

# What is left of a pixel on the line.
RIM_SHADE = 0.25  # of the line's, expected at its rim
RIM_RISE = 1.6  # of the line's shade, from its rim to its centre, until it is full
EXCESS_GAIN, EXCESS_MARGIN = 1.2, 8  # times what is expected, plus shades: more is ink on it
EXCESS_BOOST = 2.5  # times that excess is kept, since ink on a line adds little to it
STROKE_MARGIN, STROKE_OF_SHADE = 14, 0.3  # added up: darkness beside the line that is a stroke
CROSSING_SHADE = 10  # shades: a fainter pixel is not worth mending
LEANS = 0.0, -0.5, 0.5, -1.0, 1.0  # the slants at which a stroke may cross

# A bowl whose bottom or top the line hid.
BOWL_RISE = 2  # pixels further from the line, where its sides are looked for
BOWL_FLARE = 3  # pixels outwards, within which they lie there
BOWL_SHADE = 0.6  # of the stroke's
BOWL_PIXELS, BOWL_STROKES = 4, 2.5  # pixels, and stroke widths: added up, its widest opening
BOWL_STROKE = 8  # pixels: a wider stroke counts as this

# What erasing leaves of a line.
SLIVER_BEYOND = 0.2  # of its length: how far past its ends a piece may lie
SLIVER_REACH = 2.5  # pixels, on top of its width: how far beside it, and how thick
ON_LINE = 3  # pixels, on top of its width: twice the distance of a mark that is on it
ALONG = 3  # pixels past its ends that are still along it
THIN = 3  # pixels
THIN_RIM_SHADE, RIM_PIECE_SHADE = 1.1, 0.6  # of the line's, for a thin and a thicker mark
PIECE_SHADE = 1.25  # of the line's
FAINT_LINE = 70  # shades: a fainter line breaks up, so pieces past its ends are its own too
# But not a decimal point beside it.
POINT_SHADE = 0.6  # of the writing's
POINT_PIXELS = 2.0  # thick
POINT_ASPECT = 2  # width over thickness, at most


def erase(dark: Bytes, lines: Lines) -> None:
    """Rub the lines out, in place, but leave the strokes that cross them or are darker.

    1. Measure the line's shade, and how far it reaches up and down, block by block.
    2. Clear each column of it, except what is too dark for it, or has a stroke beside it.
    3. Draw it again where it was also the bottom or the top of a digit's bowl.
    """
    if len(lines):
        shares = np.where(lines.dotted, DOTTED_SHARE, BARE_SHARE)
        _erase(dark, lines.start, lines.stop, lines.width, shares, lines.path)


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
            if beyond > SLIVER_BEYOND * (stops[i] - starts[i]):
                continue
            one, two = y_at(paths[i], int(left)), y_at(paths[i], int(right))
            reach, shade = widths[i] + SLIVER_REACH, boxes[m, 4] / shades[i]
            if top < min(one, two) - reach or bottom > max(one, two) + reach:
                continue
            thick = bottom - top - abs(one - two)
            on = abs(top + bottom - one - two) < widths[i] + ON_LINE
            round_ = thick >= max(POINT_PIXELS, (right - left) / POINT_ASPECT)
            if not on and round_ and boxes[m, 4] > POINT_SHADE * ink:
                continue
            rim = beyond < ALONG and shade < (THIN_RIM_SHADE if thick < THIN else RIM_PIECE_SHADE)
            piece = on and shade < PIECE_SHADE and thick < widths[i] + SLIVER_REACH
            slivers[m] |= rim or (piece and (beyond < ALONG or shades[i] < FAINT_LINE))
    return slivers


@kernel
def _erase(
    dark: Array, starts: Array, stops: Array, widths: Array, shares: Array, paths: Array
) -> None:
    columns = dark.shape[1]
    ys, peaks, counts = np.empty(columns), np.zeros(columns, np.int64), np.zeros(256, np.int64)
    blocks = np.empty((columns // BLOCK + 1, 3))  # the shade, and the reach up and down
    for i in range(len(starts)):
        first, stop = max(0, int(starts[i]) - OVERRUN), min(columns, int(stops[i]) + OVERRUN)
        for x in range(first, stop):
            ys[x] = y_at(paths[i], x)
            peaks[x] = peak_at(dark, x, ys[x])
        counts[:], low, high = 0, first, first
        for x in range(first, stop, BLOCK):
            while high < min(stop, x + BLOCK + AROUND):
                counts[peaks[high]] += 1
                high += 1
            while low < x - AROUND:
                counts[peaks[low]] -= 1
                low += 1
            shade, below = 0, counts[0]
            while below < shares[i] * (high - low):
                shade += 1
                below += counts[shade]
            block = blocks[(x - first) // BLOCK]
            block[0], faint = shade, RIM_MARGIN + RIM_OF_SHADE * shade
            block[1] = _reach(dark, ys, low, high, -1.0, widths[i], faint)
            block[2] = _reach(dark, ys, low, high, 1.0, widths[i], faint)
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
        further, least = row + BOWL_RISE * way, STROKE_MARGIN + STROKE_OF_SHADE * block[0]
        if not 0 <= min(row, further) <= max(row, further) < len(dark):
            continue
        if dark[row, x] > least:
            start = x if start < 0 else start
            continue
        if start < 0:
            continue
        ink, span = _darkest(dark, row, start, x), x - start
        before = _darkest(dark, further, start - BOWL_FLARE, start + 1) > BOWL_SHADE * ink
        after = _darkest(dark, further, x - 1, x + BOWL_FLARE) > BOWL_SHADE * ink
        narrow = start - opened < BOWL_PIXELS + BOWL_STROKES * min(span, BOWL_STROKE)
        if opened >= 0 and after and not before and narrow:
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
    while reach < RIM_REACH * width + 1:
        darkened = 0
        for x in range(low, high, RIM_STEP):
            row = int(ys[x] + way * reach)
            darkened += 0 <= row < len(dark) and dark[row, x] > faint
        if RIM_STEP * darkened < RIM_SHARE * (high - low):
            break
        reach += 0.5
    return reach + 0.5


@kernel
def _rub(dark: Array, x: int, y: float, shade: float, up: float, down: float) -> None:
    """Clear one column of a line, except what is too dark for it or has ink on both sides."""
    height, columns = dark.shape
    stroke = STROKE_MARGIN + STROKE_OF_SHADE * shade
    above, under = int(np.ceil(y - up - 0.5)) - 1, int(np.floor(y + down - 0.5)) + 1
    for row in range(max(0, above + 1), min(height, under)):
        value = float(dark[row, x])
        if value == 0:
            continue
        off = (row + 0.5 - y) / (down if row + 0.5 > y else -up)
        expected = shade * min(1.0, RIM_SHADE + RIM_RISE * (1 - off))
        kept = min(value, max(0.0, EXCESS_BOOST * (value - EXCESS_GAIN * expected - EXCESS_MARGIN)))
        nearer = under if row + 0.5 > y else above
        if 0 <= nearer < height and dark[nearer, x] > stroke:  # a stroke grazes the line
            kept = max(kept, min(value, float(dark[nearer, x])))
        if above >= 0 and under < height and value > CROSSING_SHADE:
            for lean in LEANS:
                a, b = x + round(lean * (above - row)), x + round(lean * (under - row))
                if 0 <= a < columns and 0 <= b < columns:
                    kept = max(kept, min(value, float(dark[above, a]), float(dark[under, b])))
        dark[row, x] = kept
