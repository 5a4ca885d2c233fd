"""Cutting a line into pieces, so that every character is a run of neighbouring pieces.

Wide strokes are cut along seams: paths from top to bottom that may bend, and that pay for the ink
and the enclosed paper that they cross. Far more cuts are made than there are digits.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.runs import pieces_of
from eigendigit.recognition.second.line import HEIGHT

MAX_RUN = 8  # pieces in one character
LEFT, TOP, RIGHT, BOTTOM, MASS, AREA, STROKE = range(7)  # the columns of `Pieces.table`

_MIN_MASS = 1.2  # in pixels of full ink
_MIN_CUT_WIDTH = 0.35 * HEIGHT
_MAX_RUN_WIDTH = 2.0 * HEIGHT
_MAX_RUN_GAP = 0.45 * HEIGHT
_BEND, _INSIDE, _ENCLOSED = 0.25, 0.06, 0.35  # a seam's costs, where a pixel of ink costs 1
_NECK = 0.8  # the dearest seam that counts as a neck, in widths of the pen
_MIN_PIECE = 0.3 * HEIGHT  # the length of stroke between two seams


@dataclass(frozen=True, eq=False)
class Pieces:
    labels: Array  # like the image: each pixel's piece, counted from the left, or -1
    table: Array  # (pieces, 7), with the boxes' right and bottom excluded
    runs: Array  # (candidates, 2): first piece and one past the last, sorted
    pen: float  # the width of the strokes


def cut_pieces(image: Array) -> Pieces:
    inked = (image > 0).view(np.uint8)
    strokes, stats = pieces_of(inked)
    outside = 1 - inked
    cv2.floodFill(outside, None, (0, 0), (2,))
    pen = _pen_width(image)
    labels, table, keys = _cut(image, strokes, stats, outside, pen)
    order = np.argsort(keys, kind="stable")[: np.count_nonzero(table[:, MASS] >= _MIN_MASS)]
    place = np.full(len(keys) + 1, -1, np.int32)
    place[order] = np.arange(len(order))
    table = table[order]
    return Pieces(place[labels], table, _runs(table), pen)


@kernel
def _pen_width(image: Array) -> float:
    """Twice the ink's area over the length of its outline."""
    mass, outline = 0.0, 1.0
    for y in range(image.shape[0] - 1):
        for x in range(image.shape[1] - 1):
            here = np.float32(image[y, x])
            mass += float(here)
            outline += np.sqrt((image[y, x + 1] - here) ** 2 + (image[y + 1, x] - here) ** 2)
    return 2 * mass / outline


@kernel
def _cut(
    image: Array, strokes: Array, stats: Array, outside: Array, pen: float
) -> tuple[Array, Array, Array]:
    """Each pixel's piece, the table of pieces, and a key that sorts them from left to right."""
    labels = np.full(image.shape, -1, np.int32)
    room = 0
    for stroke in range(1, len(stats)):
        room += stats[stroke, 2]
    table, keys = np.zeros((room, 7), np.float32), np.zeros(room)
    count = 0
    for stroke in range(1, len(stats)):
        left, top, wide, tall = stats[stroke, :4]
        own = np.zeros((tall, wide), np.float32)
        for y in range(tall):
            for x in range(wide):
                if strokes[top + y, left + x] == stroke:
                    own[y, x] = image[top + y, left + x] / 255
        seams = _seams(own, outside[top : top + tall, left : left + wide], pen)
        first, count = count, count + len(seams) + 1
        for piece in range(first, count):
            table[piece, LEFT] = table[piece, TOP] = 1e9
            table[piece, STROKE] = stroke
        for y in range(tall):
            passed = np.zeros(wide + 1, np.int32)
            for seam in range(len(seams)):
                passed[seams[seam, y]] += 1
            piece = first
            for x in range(wide):
                piece += passed[x]
                if own[y, x] > 0:
                    labels[top + y, left + x] = piece
                    row = table[piece]
                    row[LEFT], row[RIGHT] = min(row[LEFT], left + x), max(row[RIGHT], left + x + 1)
                    row[TOP], row[BOTTOM] = min(row[TOP], top + y), top + y + 1
                    row[MASS] += own[y, x]
                    row[AREA] += 1
                    keys[piece] += own[y, x] * (left + x)
        # The pieces of a stroke that may be one digit keep together under an overhang.
        spread = 0.4 if wide < 1.1 * HEIGHT else 1.0
        for piece in range(first, count):
            centre = keys[piece] / max(table[piece, MASS], 1e-6)
            keys[piece] = spread * centre + (1 - spread) * (left + wide / 2)
            if table[piece, MASS] < _MIN_MASS:
                keys[piece] = np.inf
    return labels, table[:count], keys[:count]


@kernel
def _seam_costs(own: Array, outside: Array) -> Array:
    tall, wide = own.shape
    costs = np.zeros((tall, wide), np.float32)
    for x in range(wide):
        first, last = tall, 0
        for y in range(tall):
            if own[y, x] > 0:
                first, last = min(first, y), y
        for y in range(first, last + 1):
            paper = _ENCLOSED if outside[y, x] == 1 else _INSIDE
            costs[y, x] = max(own[y, x], paper)
    return costs


@kernel
def _sweep(costs: Array, start: int, step: int) -> tuple[Array, Array]:
    """The cheapest way to each pixel from row `start`, and the column that it comes from."""
    tall, wide = costs.shape
    total, source = costs.copy(), np.zeros((tall, wide), np.int32)
    for y in range(start + step, start + step * tall, step):
        for x in range(wide):
            best, origin = total[y - step, x], x
            for other in (x - 1, x + 1):
                if 0 <= other < wide and total[y - step, other] + _BEND < best:
                    best, origin = total[y - step, other] + _BEND, other
            total[y, x] += best
            source[y, x] = origin
    return total, source


@kernel
def _seams(own: Array, outside: Array, pen: float) -> Array:
    """Seams through one stroke, (seams, rows): the column at which each row is cut.

    Of the locally cheapest seams through three rows, the cheapest is taken again and again, and
    those that part nearly the same ink are dropped.
    """
    tall, wide = own.shape
    if wide < _MIN_CUT_WIDTH:
        return np.zeros((0, tall), np.int32)
    costs = _seam_costs(own, outside)
    down, above = _sweep(costs, 0, 1)
    up, below = _sweep(costs, tall - 1, -1)
    before = np.zeros((tall, wide + 1), np.float32)
    for y in range(tall):
        for x in range(wide):
            before[y, x + 1] = before[y, x] + own[y, x]
    seams, prices = np.zeros((3 * wide, tall), np.int32), np.zeros(3 * wide)
    count, least = 0, _MIN_PIECE * pen
    for row in (tall // 4, tall // 2, 3 * tall // 4):
        for x in range(1, wide - 1):
            price = down[row, x] + up[row, x] - costs[row, x]
            on_left = down[row, x - 1] + up[row, x - 1] - costs[row, x - 1]
            on_right = down[row, x + 1] + up[row, x + 1] - costs[row, x + 1]
            if price > on_left or price > on_right or price > 3 * pen + 0.45 * HEIGHT:
                continue
            seam = seams[count]
            seam[row] = x
            for y in range(row, 0, -1):
                seam[y - 1] = above[y, seam[y]]
            for y in range(row, tall - 1):
                seam[y + 1] = below[y, seam[y]]
            mass_left = mass_right = 0.0
            for y in range(tall):
                mass_left += before[y, seam[y]]
                mass_right += before[y, wide] - before[y, seam[y]]
            # A point that touches a digit hangs by a neck, and may be cut off though it is small.
            if min(mass_left, mass_right) > (least if price > _NECK * pen else 0.7 * pen * pen):
                prices[count] = price
                count += 1
    taken = np.zeros((wide - 1, tall), np.int32)
    for size in range(len(taken)):
        best = -1
        for i in range(count):
            if prices[i] < np.inf and (best < 0 or prices[i] < prices[best]):
                best = i
        if best < 0:
            return taken[:size]
        price = prices[best]
        for y in range(tall):
            taken[size, y] = seams[best, y]
        for i in range(count):
            if prices[i] < np.inf and abs(seams[i, tall // 2] - seams[best, tall // 2]) < HEIGHT:
                between = 0.0
                for y in range(tall):
                    between += abs(before[y, seams[i, y]] - before[y, seams[best, y]])
                necks = max(prices[i], price) <= _NECK * pen
                if between <= (0.6 * least if necks else least):
                    prices[i] = np.inf
    return taken


@kernel
def _runs(table: Array) -> Array:
    """Every run of pieces that is narrow and close enough to be one character."""
    runs = np.zeros((len(table) * MAX_RUN, 2), np.int32)
    count = 0
    for first in range(len(table)):
        left, right = table[first, LEFT], table[first, RIGHT]
        for last in range(first, min(first + MAX_RUN, len(table))):
            gap = table[last, LEFT] - right
            left, right = min(left, table[last, LEFT]), max(right, table[last, RIGHT])
            if last > first and (gap > _MAX_RUN_GAP or right - left > _MAX_RUN_WIDTH):
                break
            runs[count, 0], runs[count, 1] = first, last + 1
            count += 1
    return runs[:count]
