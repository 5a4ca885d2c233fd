"""Dotted and dashed lines, which the tracer cannot follow: chains of small marks at even steps.

Lengths are in digit heights, unless said. Upright lines are found with x and y exchanged.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.page.marks.marks import Marks
from eigendigit.page.ruling.tracing import STEEPEST, STEP, Lines

# A piece is a dot, or a straight dash. Its thickness is at most these, added up.
THICK_PENS, THICK_OF_LENGTH, THICK_PIXELS = 1.5, 0.2, 1.5
DOT_FILL, DOT_SIZE = 0.65, 0.3  # or it fills this much of its box, and is no thicker
LONGEST_LEVEL, LONGEST_UPRIGHT = 2.5, 1.4
DASH_BREADTH = 2.5  # pen widths: a narrower mark may be a dash, so says nothing of digits' height
DEFAULT_DIGIT = 20  # pixels, for a table with nothing in it

# The next piece lies near where it is predicted.
GAP_OF_THICKNESS, GAP_OF_LENGTH, GAP_PIXELS = 4, 1.0, 3  # added up: the widest gap before it
SLACK_PIXELS, SLACK_IN_GAP = 1.6, 0.02  # added up: pixels, and of the way to it
THICKNESS_RATIO = 2.1  # to the first piece's, either way
SETTLED = 4  # pieces, after which a line may go on under digits and walls that hide it
HIDDEN = 3  # for this far
DASH_SHAPE = 0.25  # thickness over length: so long a first piece settles the direction
MEMORY = 10  # pieces that its direction rests on
SOLIDITY = 0.5  # what such a line counts as having

# Which chains are lines.
LEAST_PIECES = 6
LEAST_LENGTH = 2.5
STEP_QUANTILE, MOST_SKIPPED = 0.35, 1  # the usual step is a short one, as walls hide pieces
EVEN_LEEWAY, EVEN_PIXELS = 0.2, 1  # added up: of the usual step, and pixels
EVEN_SHARE = 0.6  # of the steps that are so even, and of pieces with no flag like a 1's
# A column of 1s is none. They are tall, and stand far apart or level with the nearest digit.
ONE_HEIGHT = 0.55
ONE_GAP = 0.7  # of that height
ONE_LEVEL = 0.25


def broken_lines(marks: Marks, upright: bool) -> tuple[Lines, Array]:
    """The sheet's dotted and dashed lines in one direction, and which marks are their pieces."""
    broad = marks[np.minimum(marks.width, marks.height) > DASH_BREADTH * marks.pen]
    digit = max(broad.usual_height() or DEFAULT_DIGIT, marks.usual_height())
    left, top, right, bottom = marks.boxes.T[[1, 0, 3, 2]] if upright else marks.boxes.T
    length, thickness = right - left, bottom - top
    thin = thickness < THICK_PENS * marks.pen + THICK_OF_LENGTH * length + THICK_PIXELS
    dot = (marks.area > DOT_FILL * length * thickness) & (thickness < DOT_SIZE * digit)
    short = length < (LONGEST_UPRIGHT if upright else LONGEST_LEVEL) * digit
    pieces = np.flatnonzero((thin | dot) & short & ~marks.aside)
    pieces = pieces[np.argsort(left[pieces], kind="stable")]
    x, y = marks.centre.T[::-1] if upright else marks.centre.T
    chains = _chain(np.column_stack([left, right, x, y, thickness])[pieces], HIDDEN * digit)
    strips = max(1, marks.labels.shape[not upright] // STEP)
    facts, paths, taken = [], [], np.zeros(len(marks), bool)
    for chain in range(chains.max(initial=-1) + 1):
        own = pieces[chains == chain]
        steps = np.diff(x[own])
        step, usual = np.quantile(steps, STEP_QUANTILE, method="lower"), np.median(length[own])
        if (gap := step - usual) > _widest_gap(np.median(thickness[own]), usual):
            continue
        skipped = np.clip((steps / step).round(), 1, MOST_SKIPPED + 1)
        even = np.mean(np.abs(steps - skipped * step) < EVEN_LEEWAY * step + EVEN_PIXELS)
        slope = abs(y[own[-1]] - y[own[0]]) / steps.sum()
        plain = thickness[own] < THICK_PENS * marks.pen[own] + slope * length[own] + THICK_PIXELS
        if min(even, (plain | dot[own]).mean()) > EVEN_SHARE and steps.sum() > max(
            LEAST_LENGTH * digit, 2 * STEP
        ):
            if upright and _are_ones(marks[own], broad, gap, digit):
                continue
            taken[own] = True
            start, stop = max(left[own[0]] - gap, 0), min(right[own[-1]] + gap, strips * STEP)
            facts.append((start, stop, marks.pen[own].mean(), marks.shade[own].mean()))
            paths.append(_path(x[own], y[own], strips))
    start, stop, width, shade = np.reshape(facts, (-1, 4)).T.copy()
    path, full = np.array(paths, np.float32).reshape(-1, strips), np.ones(len(facts))
    return Lines(start, stop, width, shade, 0 * full, SOLIDITY * full, full, full > 0, path), taken


def _are_ones(pieces: Marks, digits: Marks, gap: float, digit: float) -> bool:
    height = np.median(pieces.height)
    if height < ONE_HEIGHT * digit or not len(digits):
        return bool(height > ONE_HEIGHT * digit and gap > ONE_GAP * height)
    offsets = (pieces.centre[:, None] - digits.centre) @ (1, 1j)
    nearest = offsets[np.arange(len(pieces)), np.abs(offsets).argmin(axis=1)]
    level = np.mean(np.abs(nearest.imag) < ONE_LEVEL * digit)
    return bool(level > EVEN_SHARE or gap > ONE_GAP * height)


def _path(x: Array, y: Array, strips: int) -> Array:
    """Through the pieces, and on past both ends in their mean direction."""
    along, slope = (np.arange(strips) + 0.5) * STEP, (y[-1] - y[0]) / (x[-1] - x[0])
    return np.asarray(np.interp(along, x, y - slope * x) + slope * along)


@kernel
def _widest_gap(thickness: float, length: float) -> float:
    return GAP_OF_THICKNESS * thickness + GAP_OF_LENGTH * length + GAP_PIXELS


@kernel
def _chain(pieces: Array, hidden: float) -> Array:
    """Each piece's chain, or -1. A piece is (left, right, x, y, thickness), sorted by the first."""
    chains, members, count = np.full(len(pieces), -1), np.empty(len(pieces), np.intp), 0
    for seed in range(len(pieces)):
        if chains[seed] >= 0:
            continue
        members[0], size, slope, last = seed, 1, 0.0, pieces[seed]
        thickness = pieces[seed, 4]
        widest = _widest_gap(thickness, last[1] - last[0])
        lean = min(thickness / (last[1] - last[0]), STEEPEST)
        is_dash = lean < DASH_SHAPE
        for i in range(seed + 1, len(pieces)):
            piece = pieces[i]
            gap, run = piece[0] - last[1], piece[2] - last[2]
            if gap > (max(widest, hidden) if size >= SETTLED or is_dash else widest):
                break
            slack = SLACK_PIXELS + run * (SLACK_IN_GAP + (size == 1) * lean)
            alike = 1 / THICKNESS_RATIO < piece[4] / thickness < THICKNESS_RATIO
            if (
                chains[i] < 0
                and gap >= 0
                and alike
                and abs(piece[3] - last[3] - slope * run) < slack
            ):
                members[size], last = i, piece
                earlier = pieces[members[max(size - MEMORY, 0)]]
                slope, size = (piece[3] - earlier[3]) / (piece[2] - earlier[2]), size + 1
        if size >= LEAST_PIECES and abs(slope) < STEEPEST:
            for member in range(size):
                chains[members[member]] = count
            count += 1
    return chains
