"""Phrases: runs of marks side by side, such as a number, a word, or a name with its spaces.

Lengths are in digit heights, unless said.
"""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.lines import DIGIT_ROOM
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.neighbours import chained, neighbours, spans
from eigendigit.page.marks.spacing import PRIOR_SPACE, WIDEST_GAIN, WIDEST_MARGIN
from eigendigit.page.ruling.removal import Writing

NEAR = 4  # a mark further along is in no phrase with this one, which bounds the work
LONGEST_SPACE = 0.9  # a wider gap is not counted among the spaces within numbers
WIDEST_SPACE = 1.3  # beyond it even evenly spaced digits stand in separate columns

LEAST_HEIGHT = 0.5  # a phrase holds a mark that is so tall,
LETTERS, LETTER_HEIGHT = 2, 0.25  # or as many that are so tall,
LEAST_SHADE = 0.35  # and all its marks have this share of the writing's shade
LARGEST = 3.5  # a taller mark is a drawing, a brace or a flourish
SLENDER = 1.9  # height over width: such a mark may have a tail, so does not measure the digits
INK_QUANTILE = 0.7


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


def number_height(writing: Writing) -> float:
    """The height of the digits. Small print may outnumber them, but has less ink to a mark."""
    marks, usual = writing.marks, writing.digit
    plain = marks.could_be_digit & ~marks.aside & (marks.shade > LEAST_SHADE * writing.shade)
    plain &= (marks.height < LARGEST * usual) & (marks.height < SLENDER * marks.width)
    if not plain.any():
        return usual
    heights, areas = marks.height[plain], marks.area[plain]
    order = np.argsort(heights)
    rank = np.searchsorted(np.cumsum(areas[order]), INK_QUANTILE * areas.sum())
    return max(usual, float(heights[order[rank]]))


def find_phrases(marks: Marks, boxes: Array, group: Array, digit: float) -> Phrases:
    """The phrases of marks that lie at `boxes`. None has marks of two groups.

    A gap ends a phrase if it is wide beside the usual space between this writer's digits.
    """
    height = marks.height / (marks.usual_height() or digit)
    tall, letter = marks.could_be_digit & (height > LEAST_HEIGHT), height > LETTER_HEIGHT
    level = boxes[:, 1] + marks.centre[:, 1] - marks.top
    spare = np.maximum(DIGIT_ROOM * digit - marks.width, 0) * tall / 2
    boxes = boxes + spare[:, None] * (-1, 0, 1, 0)
    after = neighbours(boxes, level, group, digit, NEAR * digit)
    gaps = np.where(after < 0, np.inf, boxes[after, 0] - boxes[:, 2])
    gaps /= np.clip(np.minimum(marks.height, marks.height[after]), digit, LARGEST * digit)
    spaces = gaps[tall & tall[after] & (gaps < LONGEST_SPACE)]
    usual = max(np.median(spaces), 0) if len(spaces) else PRIOR_SPACE
    last = chained(
        np.where(gaps < min(WIDEST_GAIN * usual + WIDEST_MARGIN, WIDEST_SPACE), after, -1)
    )
    lettered = np.bincount(last, letter, len(last))[last] >= LETTERS
    weights = marks.area * (tall | (letter & lettered))
    totals = np.bincount(last, weights, len(last))
    own = np.flatnonzero(totals)
    levels = np.bincount(last, weights * level, len(last))[own] / totals[own]
    return Phrases(spans(boxes, last)[own], levels, group[own])
