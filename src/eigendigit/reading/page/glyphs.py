"""The steps from marks to lines. Each takes rows sorted by their left edge.

A row of `facts` is laid out as in `Marks`. A glyph is one mark, or the pieces of a broken digit.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel


@kernel
def in_dotted_lines(facts: Array, usual: float) -> Array:
    """Which marks are dots or dashes with too many like them close by on the same level."""
    dotted = np.zeros(len(facts), np.bool_)
    for i in range(len(facts)):
        if facts[i, 12] > 0.25 * usual:
            continue
        alike, reach = 0, 2 * usual + 4 * facts[i, 11]
        for way in range(-1, 2, 2):
            j = i + way
            while 0 <= j < len(facts) and abs(facts[j, 0] - facts[i, 0]) < reach:
                level = abs(facts[j, 5] - facts[i, 5]) < 1.2 + 0.03 * abs(facts[j, 4] - facts[i, 4])
                alike += level and 0.5 < facts[j, 6] / facts[i, 6] < 2
                j += way
        dotted[i] = alike >= 5
    return dotted


@kernel
def _root(parents: Array, i: int) -> int:
    while parents[i] != i:
        i = parents[i]
    return i


@kernel
def join_pieces(facts: Array, usual: float) -> tuple[Array, Array]:
    """Join the pieces of broken digits: those close above each other, that together fit a line.

    Returns the glyphs (left, top, right, bottom, area, shade, pen, drawn), and each mark's glyph.
    """
    count, digits = len(facts), 0
    glyphs, parents = np.empty((count, 8)), np.arange(count)
    for i in range(count):
        for k in range(4):
            glyphs[i, k] = facts[i, k]
        glyphs[i, 4], glyphs[i, 5], glyphs[i, 6] = facts[i, 6], facts[i, 7], facts[i, 8]
        glyphs[i, 7] = facts[i, 13]
        digits += facts[i, 13] > 0
    for i in range(count):
        for j in range(i + 1, count):
            if facts[j, 0] > facts[i, 2] + 1:
                break
            apart = max(facts[j, 1] - facts[i, 3], facts[i, 1] - facts[j, 3])
            if apart > max(0.16 * usual, facts[i, 8]):
                continue
            a, b = _root(parents, i), _root(parents, j)
            one, two = glyphs[min(a, b)], glyphs[max(a, b)]
            big, small = (one, two) if one[3] - one[1] > two[3] - two[1] else (two, one)
            tall, low, wide = big[3] - big[1], small[3] - small[1], small[2] - small[0]
            shared = min(one[2], two[2]) - max(one[0], two[0])
            whole = max(one[3], two[3]) - min(one[1], two[1])
            if a == b or (shared < 0.3 * min(wide, big[2] - big[0]) and apart > -0.5 * low):
                continue
            if shared < 0.3 * min(wide, big[2] - big[0]) and (low > 0.5 * tall or wide > low):
                continue
            alone = digits < 4 and apart < 1.5 * big[6]  # few marks: `usual` may be half a digit
            if whole > max(1.45 * usual, 1.2 * tall) and not (alone and whole < 2.2 * usual):
                continue
            if small[5] < 0.35 * big[5] or (apart > 2 * big[6] and small[4] < 3 * big[6] ** 2):
                continue
            if (
                wide < 0.3 * usual
                and small[1] < big[1]
                and tall > 0.7 * usual
                and apart > -0.5 * low
            ):
                continue  # perhaps a point or comma of the line above
            under = small[1] > big[3] - 0.15 * tall and wide > 2.5 * low
            if under and wide > 0.6 * tall and (wide > 1.1 * tall or apart > big[6]):
                continue
            lower, upper = (one, two) if one[1] > two[1] else (two, one)
            if lower[2] - lower[0] > 1.3 * whole and upper[7] and lower[1] > upper[3] - big[6]:
                continue  # a flourish under the number
            one[5] = (one[5] * one[4] + two[5] * two[4]) / (one[4] + two[4])
            one[0], one[1], one[2] = min(one[0], two[0]), min(one[1], two[1]), max(one[2], two[2])
            one[3], one[4], one[6] = max(one[3], two[3]), one[4] + two[4], big[6]
            one[7] = max(one[7], two[7])
            parents[max(a, b)] = min(a, b)
    owner, kept = np.empty(count, np.int64), 0
    for i in range(count):
        if parents[i] == i:
            for k in range(8):
                glyphs[kept, k] = glyphs[i, k]
            owner[i] = kept
            kept += 1
        else:
            owner[i] = owner[_root(parents, i)]
    return glyphs[:kept], owner


@kernel
def are_tall(glyphs: Array, usual: float) -> Array:
    """Which glyphs count as digits: those that no much taller or darker neighbour outdoes."""
    tall, digits = np.zeros(len(glyphs), np.bool_), np.zeros(len(glyphs), np.bool_)
    for i, glyph in enumerate(glyphs):
        height, width = glyph[3] - glyph[1], glyph[2] - glyph[0]
        flat = width > 3 * height and glyph[4] < 1.8 * width * glyph[6]
        tall[i] = digits[i] = (
            glyph[7] > 0 and not flat and (height > 0.4 * usual or height > max(13, 5 * glyph[6]))
        )
    for i, glyph in enumerate(glyphs):
        if not digits[i]:
            continue
        height = glyph[3] - glyph[1]
        for way in (-1, 1):
            j = i + way
            while 0 <= j < len(glyphs) and abs(glyphs[j, 0] - glyph[0]) < 4 * height:
                other = glyphs[j]
                size = other[3] - other[1]
                across = max(other[0] - glyph[2], glyph[0] - other[2])
                down = max(other[1] - glyph[3], glyph[1] - other[3])
                small = size < 0.45 * height and (size < 0.55 * usual or height < 2 * usual)
                faint = other[5] < 0.33 * glyph[5] and size < 1.5 * height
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
    weights, lines = np.zeros(len(glyphs)), 0
    for i, glyph in enumerate(glyphs):
        if not tall[i]:
            continue
        middle, height = (glyph[1] + glyph[3]) / 2, glyph[3] - glyph[1]
        best, least = lines, 1e9
        for line in range(lines):
            larger, smaller = max(height, heights[line]), min(height, heights[line])
            off = abs(middle - middles[line]) / (0.5 * larger + 0.2 * smaller)
            if off < 1 and larger < 4 * smaller:
                far = max(glyph[0] - rights[line], 0) / larger
                cost = off + 0.5 * far / (far + 3) + 0.1 * larger / smaller
                if cost < least:
                    best, least = line, cost
        lines = max(lines, best + 1)
        line_of[i] = best
        counts[best] += 1
        middles[best] += (middle - middles[best]) / min(counts[best], 2.5)
        heights[best] += (height - heights[best]) / min(counts[best], 3.0)
        rights[best] = max(rights[best], glyph[2])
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
        middle, height, width = (glyph[1] + glyph[3]) / 2, glyph[3] - glyph[1], glyph[2] - glyph[0]
        for way in (-1, 1):
            j = i + way
            while 0 <= j < len(glyphs) and abs(glyphs[j, 0] - glyph[0]) < reach:
                digit = glyphs[j]
                j += way
                if not tall[j - way]:
                    continue
                size = sizes[line_of[j - way]]
                across = max(digit[0] - glyph[2], glyph[0] - digit[2], 0) / size
                above, below = (digit[1] - middle) / size, (middle - digit[3]) / size
                if across > 1.1 or above > 0.3 or below > 0.38:
                    continue
                if glyph[5] < 0.35 * digit[5] or glyph[4] < 0.4 * digit[6] ** 2:
                    continue
                if below > -0.1 and width > max(2.5 * height, 0.6 * size):
                    continue  # an underline
                small = glyph[4] < 1.1 * digit[6] ** 2 and below < -0.33 and across > 0.05
                if width < 0.3 * size and (small or (across > 0.35 and above > -0.2)):
                    continue  # a speck, too high for a decimal point
                high = above + (
                    0.35 if width < 0.3 * size else 0.1
                )  # points lie low, loose tops high
                cost = across + 3 * max(high, below - 0.15, 0)
                if cost < least:
                    least, line_of[i] = cost, line_of[j - way]
