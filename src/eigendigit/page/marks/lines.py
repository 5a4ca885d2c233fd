"""Sorting marks into lines of writing. Every layout finds its lines here."""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.page.marks.glyphs import are_tall, in_dotted_lines, join_pieces
from eigendigit.page.marks.marks import (
    AREA,
    BOTTOM,
    HEIGHT,
    LEFT,
    PEN,
    RIGHT,
    SHADE,
    TOP,
    WIDTH,
    Marks,
)

FEW_DIGITS = 4  # marks: with fewer, the usual height may be that of half a digit

# In measuring gaps, a narrow mark takes up the room that its writer gave it.
DIGIT_ROOM = 0.45  # digit heights, for a 1
POINT_ROOM = 0.2  # digit heights
# A hole is a gap that a digit may be missing from.
HOLE_GAIN = 1.4  # times the usual gap
HOLE_MARGIN = 0.95  # digit heights more than that
LONE_GAP = 0.6  # digit heights: taken as usual, if there is no other gap

# A digit joins a line whose middle is within a band around its own.
BAND_OF_LARGER, BAND_OF_SMALLER = 0.5, 0.2  # of the two heights, added up, each way
HEIGHT_RATIO = 4  # between the digit and the line, at most
# A line may climb or sink from one digit to the next.
NEXT_REACH = 2  # digit heights
CLIMB_COST = 0.15  # bands
# Of several lines it takes the cheapest. Lying a whole band off costs 1.
FAR_COST = 0.9  # for a line that ended very far to the left
FAR_HALF = 3  # digit heights, at which that cost is halved
RATIO_COST = 0.1  # times the ratio of the heights
MIDDLE_MEMORY, HEIGHT_MEMORY = 2.5, 3.0  # the latest digits that a line's running means rest on

# A small mark joins the line of a digit beside it. All in digit heights, unless said.
SEARCH = 5  # each way, by the largest line's height
REACH_ACROSS, REACH_ABOVE, REACH_BELOW = 1.1, 0.3, 0.38
DUST_SHADE = 0.35  # of the digit's
DUST_AREA = 0.4  # squared pen widths
# But not an underline.
UNDERLINE_RISE = 0.1  # above the digit's foot, at most
UNDERLINE_ASPECT = 2.5  # width over height
UNDERLINE_WIDTH = 0.6
# Between two lines it takes the one that it fits. Points lie low.
POINT_WIDTH = 0.3
POINT_DROP, DASH_DROP = 0.35, 0.1  # below the digit's top, where each starts to fit
FIT_BELOW = 0.15  # below the digit's foot, where it stops
MISFIT_COST = 3  # times the cost of the same distance across


@dataclass(frozen=True)
class Line:
    """The marks of one line from left to right, and which of them are as tall as digits."""

    marks: Marks
    tall: Array
    size: float  # the height of its digits

    def __getitem__(self, which: Array | slice) -> "Line":
        return Line(self.marks[which], self.tall[which], self.size)

    def gaps(self) -> Array:
        """The spaces between the marks, in digit heights. A narrow mark counts as wider."""
        marks, room = self.marks, np.where(self.tall, DIGIT_ROOM, POINT_ROOM) * self.size
        spare = np.maximum(room - marks.width, 0) / 2
        reached = np.maximum.accumulate(marks.right + spare)[:-1]
        return np.asarray((marks.left - spare)[1:] - reached) / self.size

    def has_hole(self) -> bool:
        """Whether a digit could be missing, or a second number start, in one of the gaps."""
        gaps = np.sort(self.gaps())
        usual = gaps[(len(gaps) - 2) // 2] if len(gaps) > 1 else LONE_GAP
        return bool(len(gaps) and gaps[-1] > HOLE_GAIN * max(usual, 0) + HOLE_MARGIN)


def find_lines(marks: Marks) -> list[Line]:
    """The lines from top to bottom. Specks and underlines belong to none.

    1. Drop the dots of dotted lines.
    2. Join the pieces of broken digits into glyphs.
    3. Decide which glyphs are tall enough to be digits.
    4. Chain those into lines, from left to right.
    5. Give each point, comma, dash and loose stroke to the line of the digit beside it.
    """
    marks = marks[np.argsort(marks.left, kind="stable")]
    usual = marks.usual_height()
    if not usual:
        return []
    marks = marks[~in_dotted_lines(marks.facts, usual)]
    glyphs = marks.facts.copy()
    rows = join_pieces(marks.facts, glyphs, usual, bool(marks.could_be_digit.sum() < FEW_DIGITS))
    first = rows == np.arange(len(rows))
    glyphs, owner = glyphs[first], (np.cumsum(first) - 1)[rows]
    tall = are_tall(glyphs, usual)
    line_of, sizes, levels = _chain(glyphs, tall)
    _attach(glyphs, tall, line_of, sizes, SEARCH * sizes.max(initial=0))
    line_of, tall = line_of[owner], tall[owner]
    order = np.argsort(line_of, kind="stable")
    bounds = np.searchsorted(line_of[order], np.arange(len(sizes) + 1))
    members = [order[bounds[i] : bounds[i + 1]] for i in range(len(sizes))]
    return [Line(marks[members[i]], tall[members[i]], sizes[i]) for i in np.argsort(levels)]


@kernel
def _chain(glyphs: Array, tall: Array) -> tuple[Array, Array, Array]:
    """Sweep from the left, giving each tall glyph to the line whose latest glyphs it is level with.

    Returns each glyph's line (or -1), and each line's digit height and mean y.
    """
    line_of = np.full(len(glyphs), -1)
    middles, heights, rights = np.zeros(len(glyphs)), np.zeros(len(glyphs)), np.zeros(len(glyphs))
    counts, sizes, levels = np.zeros(len(glyphs)), np.zeros(len(glyphs)), np.zeros(len(glyphs))
    weights, lasts, lines = np.zeros(len(glyphs)), np.zeros(len(glyphs)), 0
    for i, glyph in enumerate(glyphs):
        if not tall[i]:
            continue
        middle, height = (glyph[TOP] + glyph[BOTTOM]) / 2, glyph[HEIGHT]
        best, least = lines, np.inf
        for line in range(lines):
            larger, smaller = max(height, heights[line]), min(height, heights[line])
            band = BAND_OF_LARGER * larger + BAND_OF_SMALLER * smaller
            off = abs(middle - middles[line]) / band
            far = max(glyph[LEFT] - rights[line], 0) / larger
            if far < NEXT_REACH:
                off = min(off, CLIMB_COST + abs(middle - lasts[line]) / band)
            if off < 1 and larger < HEIGHT_RATIO * smaller:
                cost = off + FAR_COST * far / (far + FAR_HALF) + RATIO_COST * larger / smaller
                if cost < least:
                    best, least = line, cost
        lines = max(lines, best + 1)
        line_of[i], lasts[best] = best, middle
        counts[best] += 1
        middles[best] += (middle - middles[best]) / min(counts[best], MIDDLE_MEMORY)
        heights[best] += (height - heights[best]) / min(counts[best], HEIGHT_MEMORY)
        rights[best] = max(rights[best], glyph[RIGHT])
        weights[best] += height
        sizes[best] += height * height
        levels[best] += height * middle
    return line_of, sizes[:lines] / weights[:lines], levels[:lines] / weights[:lines]


@kernel
def _attach(glyphs: Array, tall: Array, line_of: Array, sizes: Array, reach: float) -> None:
    """Give each glyph that is not tall to the line of the digit that it fits best, if any."""
    for i, glyph in enumerate(glyphs):
        if tall[i]:
            continue
        least = np.inf
        for way in (-1, 1):
            j = i + way
            while 0 <= j < len(glyphs) and abs(glyphs[j, LEFT] - glyph[LEFT]) < reach:
                cost = _misfit(glyph, glyphs[j], sizes[line_of[j]]) if tall[j] else np.inf
                if cost < least:
                    least, line_of[i] = cost, line_of[j]
                j += way


@kernel
def _misfit(glyph: Array, digit: Array, size: float) -> float:
    """How badly a small glyph fits beside a digit of a line of this size; infinite if it cannot."""
    middle, height, width = (glyph[TOP] + glyph[BOTTOM]) / 2, glyph[HEIGHT], glyph[WIDTH]
    across = max(digit[LEFT] - glyph[RIGHT], glyph[LEFT] - digit[RIGHT], 0) / size
    above, below = (digit[TOP] - middle) / size, (middle - digit[BOTTOM]) / size
    far = across > REACH_ACROSS or above > REACH_ABOVE or below > REACH_BELOW
    dust = glyph[SHADE] < DUST_SHADE * digit[SHADE] or glyph[AREA] < DUST_AREA * digit[PEN] ** 2
    flat = width > max(UNDERLINE_ASPECT * height, UNDERLINE_WIDTH * size)
    underline = flat and below > -UNDERLINE_RISE
    if far or dust or underline:
        return np.inf
    high = above + (POINT_DROP if width < POINT_WIDTH * size else DASH_DROP)
    return float(across + MISFIT_COST * max(high, below - FIT_BELOW, 0))
