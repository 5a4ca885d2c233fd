"""Joining marks into glyphs, and telling the digits among them from points, dashes and specks.

A glyph is one mark, or the pieces of a broken digit. Each kernel takes rows laid out as in
`Marks.facts` and sorted by their left edge. `usual` is the usual digit height.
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

# A dotted line to write on.
DOT_HEIGHT = 0.25  # digit heights, at most
DOT_REACH = 2  # digit heights each way, within which others are counted
DASH_REACH = 4  # its own widths, on top of that
DOT_LEVEL = 1.2  # pixels that another may lie above or below it
DOT_SLOPE = 0.03  # on top of that
DOT_AREA_RATIO = 2  # either way
DOTS_IN_LINE = 5  # others

# The pieces of a broken digit lie one above the other.
BREAK = 0.16  # digit heights between them, or else a pen's width
STACKED = 0.3  # share of the narrower one's width that both cover
NESTED = 0.5  # or a small piece lies this share of its height within one twice as tall
# They do not lie on two lines.
JOINED_HEIGHT = 1.45  # digit heights, together
JOINED_GROWTH = 1.2  # or this many times the taller one's height
HALVES_HEIGHT = 2.2  # digit heights, if so few marks were measured that those may be halves
HALVES_BREAK = 1.5  # pen widths between such halves
# They are not a digit beside a brace, an arrow or an edge.
BRACE_HEIGHT = 2.5  # digit heights
BRACED_HEIGHT = 0.6  # digit heights
# The smaller is no speck.
SPECK_SHADE = 0.35  # of the larger one's
# It is no point or comma of the line above.
POINT_WIDTH = 0.3  # digit heights
WHOLE_HEIGHT = 0.7  # digit heights: a glyph so tall lacks no top
# It is no underline.
UNDERLINE_RISE = 0.15  # of the taller one's height: how far above its foot one may start
UNDERLINE_ASPECT = 2.5  # width over height
UNDERLINE_WIDTH = 0.6  # of the taller one's height, if it stands apart
TOUCHING_UNDERLINE_WIDTH = 1.1  # the same, if it is close enough to be the foot of a 2
FLOURISH_WIDTH = 1.3  # of their height together, for one that is not flat

# A digit is no dash, and is not tiny.
DASH_ASPECT = 3  # width over height
DASH_STROKE = 1.8  # its stroke's length over its width; touching digits have more
DIGIT_HEIGHT = 0.4  # of the usual height
SMALL_DIGIT_PIXELS = 13  # or it is a smaller hand's, if it is this tall
SMALL_DIGIT_PENS = 5  # and this many pen widths
# Beside a much taller or darker glyph, it is a comma or a smudge.
SEARCH = 4  # heights of that glyph, each way
OUTDONE_HEIGHT = 0.45  # of that glyph's
OUTDONE_USUAL = 0.55  # of the usual height, if that glyph is a giant
GIANT_HEIGHT = 2  # usual heights
OUTDONE_SHADE = 0.33  # of that glyph's
SMUDGE_HEIGHT = 1.5  # of that glyph's, at most
BESIDE_ACROSS, BESIDE_DOWN = 0.8, 0.3  # heights of that glyph, between the two


@kernel
def in_dotted_lines(facts: Array, usual: float) -> Array:
    """Which marks are dots or dashes with too many like them close by on the same level."""
    dotted = np.zeros(len(facts), np.bool_)
    for i in range(len(facts)):
        if facts[i, HEIGHT] > DOT_HEIGHT * usual:
            continue
        alike, reach = 0, DOT_REACH * usual + DASH_REACH * facts[i, WIDTH]
        for way in range(-1, 2, 2):
            j = i + way
            while 0 <= j < len(facts) and abs(facts[j, LEFT] - facts[i, LEFT]) < reach:
                across, down = abs(facts[j, X] - facts[i, X]), abs(facts[j, Y] - facts[i, Y])
                same_size = 1 / DOT_AREA_RATIO < facts[j, AREA] / facts[i, AREA] < DOT_AREA_RATIO
                alike += same_size and down < DOT_LEVEL + DOT_SLOPE * across
                j += way
        dotted[i] = alike >= DOTS_IN_LINE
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
    within = apart <= -NESTED * low
    nested = within and wide <= low <= tall / 2
    if shared < STACKED * min(wide, big[WIDTH]) and not nested:
        return False
    halves = few and apart < HALVES_BREAK * pen and whole < HALVES_HEIGHT * usual
    two_lines = whole > max(JOINED_HEIGHT * usual, JOINED_GROWTH * tall) and not halves
    braced = tall > BRACE_HEIGHT * usual and low > BRACED_HEIGHT * usual
    faint = small[SHADE] < SPECK_SHADE * big[SHADE]
    over_whole_digit = small[TOP] < big[TOP] and tall > WHOLE_HEIGHT * usual and not within
    point = over_whole_digit and wide < POINT_WIDTH * usual
    under = small[TOP] > big[BOTTOM] - UNDERLINE_RISE * tall
    flat = wide > max(UNDERLINE_ASPECT * low, UNDERLINE_WIDTH * tall)
    underline = under and flat and (wide > TOUCHING_UNDERLINE_WIDTH * tall or apart > pen)
    under_digit = upper[DRAWN] > 0 and lower[TOP] > upper[BOTTOM] - pen
    flourish = under_digit and lower[WIDTH] > FLOURISH_WIDTH * whole
    return not (two_lines or braced or faint or point or underline or flourish)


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
            if apart > max(BREAK * usual, facts[i, PEN]):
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
        dash = width > DASH_ASPECT * height and glyph[AREA] < DASH_STROKE * width * glyph[PEN]
        least = min(DIGIT_HEIGHT * usual, max(SMALL_DIGIT_PIXELS, SMALL_DIGIT_PENS * glyph[PEN]))
        tall[i] = digits[i] = glyph[DRAWN] > 0 and not dash and height > least
    for i, glyph in enumerate(glyphs):
        if not digits[i]:
            continue
        height = glyph[HEIGHT]
        giant = height >= GIANT_HEIGHT * usual
        for way in (-1, 1):
            j = i + way
            while 0 <= j < len(glyphs) and abs(glyphs[j, LEFT] - glyph[LEFT]) < SEARCH * height:
                other = glyphs[j]
                size = other[HEIGHT]
                across = max(other[LEFT] - glyph[RIGHT], glyph[LEFT] - other[RIGHT])
                down = max(other[TOP] - glyph[BOTTOM], glyph[TOP] - other[BOTTOM])
                beside = across < BESIDE_ACROSS * height and down < BESIDE_DOWN * height
                comma = size < OUTDONE_HEIGHT * height
                comma &= size < OUTDONE_USUAL * usual or not giant
                smudge = other[SHADE] < OUTDONE_SHADE * glyph[SHADE]
                smudge &= size < SMUDGE_HEIGHT * height
                if beside and (comma or smudge):
                    tall[j] = False
                j += way
    return tall
