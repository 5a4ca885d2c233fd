"""Which box follows which along a line, on a page that need not have lines all the way across."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel

SAME_LINE = 0.62  # digit heights between the middles of two marks of one line, at most
POINT = 0.3  # of a digit's height: beside so low a mark, that digit's own height counts
LARGEST = 1.8  # up to this many digit heights


def chained(after: Array) -> Array:
    """For each box, the last of its chain, in which each leads to the one `after` it, if any."""
    last = np.where(after >= 0, after, np.arange(len(after)))
    while not np.array_equal(last, further := last[last]):
        last = further
    return last


def spans(boxes: Array, last: Array) -> Array:
    """The boxes, with that of each chain's last one grown to hold the whole chain."""
    grown = np.array(boxes.T, order="C")
    for side, extreme in enumerate([np.minimum, np.minimum, np.maximum, np.maximum]):
        extreme.at(grown[side], last, boxes[:, side])
    return grown.T


def neighbours(boxes: Array, level: Array, group: Array, digit: float, reach: float) -> Array:
    """For each box, the next to its right in the same line and group, within `reach`; or -1."""
    order = np.lexsort([level, group])
    table = np.column_stack([boxes[:, 0], boxes[:, 2], level, group, boxes[:, 3] - boxes[:, 1]])[
        order
    ]
    found, after = _neighbours(table, float(SAME_LINE * digit), float(reach)), np.empty_like(order)
    after[order] = np.where(found < 0, -1, order[found])
    return after


@kernel
def _neighbours(table: Array, band: float, reach: float) -> Array:
    """`table` has rows of (left, right, y, group, height), sorted by group and then by y."""
    after = np.full(len(table), -1)
    for i in range(len(table)):
        least = table[i, 1] + reach
        for way in range(-1, 2, 2):
            j = i + way
            while 0 <= j < len(table) and table[j, 3] == table[i, 3]:
                apart = abs(table[j, 2] - table[i, 2])
                if apart > LARGEST * band:
                    break
                low, tall = min(table[i, 4], table[j, 4]), max(table[i, 4], table[j, 4])
                level = apart < band or (low < POINT * tall and apart < SAME_LINE * tall)
                if level and table[j, 1] > table[i, 1] and table[j, 0] < least:
                    least, after[i] = table[j, 0], j
                j += way
    return after
