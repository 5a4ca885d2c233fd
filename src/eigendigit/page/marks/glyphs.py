"""The steps from marks to lines. Each takes rows sorted by their left edge.

A row of `facts` is laid out as in `Marks`. A glyph is one mark, or the pieces of a broken digit.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.page.marks.marks import (
    AREA,
    BOTTOM,
    DRAWN,
    HEIGHT,
    LEFT,
    PEN,
    RIGHT,
    SHADE,
    TOP,
    WIDTH,
    X,
    Y,
)


@kernel
def in_dotted_lines(facts: Array, usual: float) -> Array:
    """Which marks are dots or dashes with too many like them close by on the same level."""
    dotted = np.zeros(len(facts), np.bool_)
    for i in range(len(facts)):
        if facts[i, HEIGHT] > 0.25 * usual:
            continue
        alike, reach = 0, 2 * usual + 4 * facts[i, WIDTH]
        for way in range(-1, 2, 2):
            j = i + way
            while 0 <= j < len(facts) and abs(facts[j, LEFT] - facts[i, LEFT]) < reach:
                level = abs(facts[j, Y] - facts[i, Y]) < 1.2 + 0.03 * abs(facts[j, X] - facts[i, X])
                alike += level and 0.5 < facts[j, AREA] / facts[i, AREA] < 2
                j += way
        dotted[i] = alike >= 5
    return dotted


@kernel
def _root(parents: Array, i: int) -> int:
    while parents[i] != i:
        i = parents[i]
    return i


@kernel
def _are_one_digit(one: Array, two: Array, apart: float, usual: float, few: bool) -> bool:
    """Whether two glyphs, this far apart from top to bottom, are pieces of the same digit."""
    big, small = (one, two) if one[HEIGHT] > two[HEIGHT] else (two, one)
    lower, upper = (one, two) if one[TOP] > two[TOP] else (two, one)
    tall, low, wide, pen = big[HEIGHT], small[HEIGHT], small[WIDTH], big[PEN]
    whole = max(one[BOTTOM], two[BOTTOM]) - upper[TOP]
    shared = min(one[RIGHT], two[RIGHT]) - max(one[LEFT], two[LEFT])
    within = apart <= -0.5 * low
    if shared < 0.3 * min(wide, big[WIDTH]) and not (within and wide <= low <= 0.5 * tall):
        return False  # side by side
    halves = few and apart < 1.5 * pen and whole < 2.2 * usual  # `usual` may be half a digit
    if whole > max(1.45 * usual, 1.2 * tall) and not halves:
        return False  # on two lines
    if tall > 2.5 * usual and low > 0.6 * usual:
        return False  # a digit beside a brace, an arrow or an edge
    if small[SHADE] < 0.35 * big[SHADE] or (apart > 2 * pen and small[AREA] < 3 * pen**2):
        return False  # a speck
    if wide < 0.3 * usual and small[TOP] < big[TOP] and tall > 0.7 * usual and not within:
        return False  # a point or comma of the line above
    under = small[TOP] > big[BOTTOM] - 0.15 * tall and wide > max(2.5 * low, 0.6 * tall)
    if under and (wide > 1.1 * tall or apart > pen):
        return False  # an underline
    return not (lower[WIDTH] > 1.3 * whole and upper[DRAWN] and lower[TOP] > upper[BOTTOM] - pen)


@kernel
def join_pieces(facts: Array, glyphs: Array, usual: float, few: bool) -> Array:
    """Join the pieces of broken digits in `glyphs`, a copy of `facts`. Returns each mark's row.

    `few` says that there are too few marks for `usual` to be trusted.
    """
    parents = np.arange(len(facts))
    for i in range(len(facts)):
        for j in range(i + 1, len(facts)):
            if facts[j, LEFT] > facts[i, RIGHT] + 1:
                break
            apart = max(facts[j, TOP] - facts[i, BOTTOM], facts[i, TOP] - facts[j, BOTTOM])
            if apart > max(0.16 * usual, facts[i, PEN]):
                continue
            a, b = _root(parents, i), _root(parents, j)
            one, two = glyphs[min(a, b)], glyphs[max(a, b)]
            if a == b or not _are_one_digit(one, two, apart, usual, few):
                continue
            parents[max(a, b)], area = min(a, b), one[AREA] + two[AREA]
            one[PEN] = one[PEN] if one[HEIGHT] > two[HEIGHT] else two[PEN]
            one[SHADE] = (one[SHADE] * one[AREA] + two[SHADE] * two[AREA]) / area
            one[AREA], one[DRAWN] = area, max(one[DRAWN], two[DRAWN])
            one[TOP], one[BOTTOM] = min(one[TOP], two[TOP]), max(one[BOTTOM], two[BOTTOM])
            one[RIGHT] = max(one[RIGHT], two[RIGHT])
            one[WIDTH], one[HEIGHT] = one[RIGHT] - one[LEFT], one[BOTTOM] - one[TOP]
    for i in range(len(facts)):
        parents[i] = _root(parents, i)
    return parents


@kernel
def are_tall(glyphs: Array, usual: float) -> Array:
    """Which glyphs count as digits: those that no much taller or darker neighbour outdoes."""
    tall, digits = np.zeros(len(glyphs), np.bool_), np.zeros(len(glyphs), np.bool_)
    for i, glyph in enumerate(glyphs):
        height, width = glyph[HEIGHT], glyph[WIDTH]
        flat = width > 3 * height and glyph[AREA] < 1.8 * width * glyph[PEN]
        tall[i] = digits[i] = (
            glyph[DRAWN] > 0
            and not flat
            and (height > 0.4 * usual or height > max(13, 5 * glyph[PEN]))
        )
    for i, glyph in enumerate(glyphs):
        if not digits[i]:
            continue
        height = glyph[HEIGHT]
        for way in (-1, 1):
            j = i + way
            while 0 <= j < len(glyphs) and abs(glyphs[j, LEFT] - glyph[LEFT]) < 4 * height:
                other = glyphs[j]
                size = other[HEIGHT]
                across = max(other[LEFT] - glyph[RIGHT], glyph[LEFT] - other[RIGHT])
                down = max(other[TOP] - glyph[BOTTOM], glyph[TOP] - other[BOTTOM])
                small = size < 0.45 * height and (size < 0.55 * usual or height < 2 * usual)
                faint = other[SHADE] < 0.33 * glyph[SHADE] and size < 1.5 * height
                if (small or faint) and across < 0.8 * height and down < 0.3 * height:
                    tall[j] = False
                j += way
    return tall


@kernel
def chain(glyphs: Array, tall: Array) -> tuple[Array, Array, Array]:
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
        best, least = lines, 1e9
        for line in range(lines):
            larger, smaller = max(height, heights[line]), min(height, heights[line])
            off = abs(middle - middles[line]) / (0.5 * larger + 0.2 * smaller)
            far = max(glyph[LEFT] - rights[line], 0) / larger
            if far < 2:  # a line may climb or sink from one digit to the next
                off = min(off, 0.15 + abs(middle - lasts[line]) / (0.5 * larger + 0.2 * smaller))
            if off < 1 and larger < 4 * smaller:
                cost = off + 0.9 * far / (far + 3) + 0.1 * larger / smaller
                if cost < least:
                    best, least = line, cost
        lines = max(lines, best + 1)
        line_of[i], lasts[best] = best, middle
        counts[best] += 1
        middles[best] += (middle - middles[best]) / min(counts[best], 2.5)
        heights[best] += (height - heights[best]) / min(counts[best], 3.0)
        rights[best] = max(rights[best], glyph[RIGHT])
        weights[best] += height
        sizes[best] += height * height
        levels[best] += height * middle
    return line_of, sizes[:lines] / weights[:lines], levels[:lines] / weights[:lines]


@kernel
def attach(glyphs: Array, tall: Array, line_of: Array, sizes: Array, reach: float) -> None:
    """Give each dot, comma, dash and loose stroke to the line of the digit beside it."""
    for i, glyph in enumerate(glyphs):
        if tall[i]:
            continue
        least = 1e9
        middle, height, width = (glyph[TOP] + glyph[BOTTOM]) / 2, glyph[HEIGHT], glyph[WIDTH]
        for way in (-1, 1):
            j = i + way
            while 0 <= j < len(glyphs) and abs(glyphs[j, LEFT] - glyph[LEFT]) < reach:
                digit = glyphs[j]
                j += way
                if not tall[j - way]:
                    continue
                size = sizes[line_of[j - way]]
                across = max(digit[LEFT] - glyph[RIGHT], glyph[LEFT] - digit[RIGHT], 0) / size
                above, below = (digit[TOP] - middle) / size, (middle - digit[BOTTOM]) / size
                if across > 1.1 or above > 0.3 or below > 0.38:
                    continue
                if glyph[SHADE] < 0.35 * digit[SHADE] or glyph[AREA] < 0.4 * digit[PEN] ** 2:
                    continue
                if below > -0.1 and width > max(2.5 * height, 0.6 * size):
                    continue  # an underline
                small = glyph[AREA] < 1.1 * digit[PEN] ** 2 and below < -0.33 and across > 0.05
                if width < 0.3 * size and (small or (across > 0.35 and above > -0.2)):
                    continue  # a speck, too high for a decimal point
                high = above + (0.35 if width < 0.3 * size else 0.1)  # points lie low
                cost = across + 3 * max(high, below - 0.15, 0)
                if cost < least:
                    least, line_of[i] = cost, line_of[j - way]
