"""Phrases: runs of marks side by side, such as a number, a word, or a name with its spaces.

Lengths are in digit heights, unless said.
"""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.page.marks.lines import DIGIT_ROOM
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.spacing import PRIOR_SPACE, WIDEST_GAIN, WIDEST_MARGIN

SAME_LINE = 0.62  # between the middles of two marks of one line, at most
NEAR = 4  # a mark further along is in no phrase with this one, which bounds the work
LONGEST_SPACE = 0.9  # a wider gap is not counted among the spaces within numbers
WIDEST_SPACE = 1.3  # beyond it even evenly spaced digits stand in separate columns

LEAST_HEIGHT = 0.5  # a phrase holds a mark that is so tall,
LEAST_SHADE = 0.35  # and all its marks have this share of the writing's shade
LARGEST = 3.5  # a taller mark is a drawing, a brace or a flourish


@dataclass(frozen=True)
class Phrases:
    boxes: Array
    level: Array  # the y of its ink's centre, which a descender moves less than that of its box
    group: Array

    def __len__(self) -> int:
        return len(self.level)

    def __getitem__(self, which: Array) -> "Phrases":
        return Phrases(self.boxes[which], self.level[which], self.group[which])

    @property
    def middles(self) -> Array:
        return np.column_stack([(self.boxes[:, 0] + self.boxes[:, 2]) / 2, self.level])

    def gaps(self, digit: float) -> tuple[Array, Array]:
        """Each phrase that has another after it in its line and group, and that other one."""
        after = neighbours(self.boxes, self.level, self.group, digit, np.inf)
        return np.flatnonzero(after >= 0), after[after >= 0]


def legible(marks: Marks, digit: float, shade: float) -> Marks:
    """The marks that show where the writing stands."""
    inked = (marks.shade > LEAST_SHADE * shade) & (marks.height < LARGEST * digit)
    return marks[inked & ~marks.aside]


def find_phrases(marks: Marks, boxes: Array, group: Array, digit: float) -> Phrases:
    """The phrases of marks that lie at `boxes`. None has marks of two groups.

    A gap ends a phrase if it is wide beside the usual space between this writer's digits.
    """
    tall = marks.could_be_digit & (marks.height > LEAST_HEIGHT * digit)
    level = boxes[:, 1] + marks.centre[:, 1] - marks.top
    spare = np.maximum(DIGIT_ROOM * digit - marks.width, 0) * tall / 2
    boxes = boxes + spare[:, None] * (-1, 0, 1, 0)
    after = neighbours(boxes, level, group, digit, NEAR * digit)
    gaps = np.where(after < 0, np.inf, boxes[after, 0] - boxes[:, 2]) / digit
    spaces = gaps[tall & tall[after] & (gaps < LONGEST_SPACE)]
    usual = max(np.median(spaces), 0) if len(spaces) else PRIOR_SPACE
    last = chained(after, gaps < min(WIDEST_GAIN * usual + WIDEST_MARGIN, WIDEST_SPACE))
    weights = marks.area * tall
    totals = np.bincount(last, weights, len(last))
    own = np.flatnonzero(totals)
    levels = np.bincount(last, weights * level, len(last))[own] / totals[own]
    return Phrases(spans(boxes, last)[own], levels, group[own])


def chained(after: Array, linked: Array) -> Array:
    """For each box, the last of its chain, in which each `linked` one leads to the one `after`."""
    last = np.where(linked & (after >= 0), after, np.arange(len(after)))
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
    table = np.column_stack([boxes[:, 0], boxes[:, 2], level, group])[order]
    found, after = _neighbours(table, float(SAME_LINE * digit), float(reach)), np.empty_like(order)
    after[order] = np.where(found < 0, -1, order[found])
    return after


@kernel
def _neighbours(table: Array, band: float, reach: float) -> Array:
    """`table` has rows of (left, right, y, group), sorted by group and then by y."""
    after = np.full(len(table), -1)
    for i in range(len(table)):
        least = table[i, 1] + reach
        for way in range(-1, 2, 2):
            j = i + way
            while 0 <= j < len(table) and table[j, 3] == table[i, 3]:
                if abs(table[j, 2] - table[i, 2]) > band:
                    break
                if table[j, 1] > table[i, 1] and table[j, 0] < least:
                    least, after[i] = table[j, 0], j
                j += way
    return after
