"""Sorting marks into lines of writing, and lines into numbers."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.reading.page.marks import Marks

WIDEST_GAP = 2.4  # in digit heights: beyond it even evenly spaced digits are separate numbers


@dataclass(frozen=True)
class Line:
    """The marks of one line from left to right, and which of them are as tall as digits."""

    marks: Marks
    tall: Array
    size: float

    def __getitem__(self, which: Array | slice) -> "Line":
        return Line(self.marks[which], self.tall[which], self.size)

    def gaps(self) -> Array:
        """The spaces between the marks, in digit heights. A narrow mark counts as wider."""
        marks = self.marks
        spare = np.maximum(np.where(self.tall, 0.45, 0.2) * self.size - marks.width, 0) / 2
        reached = np.maximum.accumulate(marks.right + spare)[:-1]
        return np.asarray((marks.left - spare)[1:] - reached) / self.size

    def has_hole(self) -> bool:
        """Whether a digit could be missing, or a second number start, in one of the gaps."""
        gaps = np.sort(self.gaps())
        usual = gaps[(len(gaps) - 2) // 2] if len(gaps) > 1 else 0.6
        return bool(len(gaps) and gaps[-1] > 1.4 * max(usual, 0) + 0.95)


def find_lines(marks: Marks) -> list[Line]:
    """The lines from top to bottom. Specks and underlines belong to none."""
    marks = marks[np.argsort(marks.left, kind="stable")]
    usual = marks.usual_height()
    if not usual:
        return []
    glyphs, owner = _join_pieces(marks.facts, usual)
    tall = _are_tall(glyphs, usual)
    line_of, sizes, levels = _chain(glyphs, tall)
    _attach(glyphs, tall, line_of, sizes, 5 * sizes.max(initial=0))
    line_of, tall = line_of[owner], tall[owner]
    order = np.argsort(line_of, kind="stable")
    bounds = np.searchsorted(line_of[order], np.arange(len(sizes) + 1))
    members = [order[bounds[i] : bounds[i + 1]] for i in range(len(sizes))]
    return [Line(marks[members[i]], tall[members[i]], sizes[i]) for i in np.argsort(levels)]


def split_numbers(lines: list[Line], verdicts: list[Array]) -> list[list[tuple[Line, bool]]]:
    """Each line's numbers, each with whether a gap in it or beside it could go either way.

    A gap ends a number when it is much wider than the usual gap between digits. That is measured
    on the line itself, with the page's as a prior, so that evenly spaced digits stay together.
    A verdict of 1 for a gap, or of -1, settles that it does or does not.
    """
    gaps = [line.gaps() for line in lines]
    spaces = [_spaces(line, gap) for line, gap in zip(lines, gaps, strict=True)]
    on_page = _usual_space(np.concatenate([np.zeros(0), *spaces]), 0.35, 0.3)
    numbers = []
    for line, gap, space, verdict in zip(lines, gaps, spaces, verdicts, strict=True):
        ratio = gap / _widest_space(_usual_space(space, on_page, 2))
        ratio = np.where(verdict, 2 * verdict, ratio)
        starts = [0, *(np.flatnonzero(ratio > 1) + 1).tolist(), len(line.marks)]
        unsure = np.abs(np.log(np.maximum(ratio, 0.01))) < 0.17
        unsure |= (ratio <= 1) & (gap > 1.6) & (verdict == 0)
        parts = [
            (line[start:stop], bool(unsure[max(start - 1, 0) : stop].any()))
            for start, stop in pairwise(starts)
        ]
        numbers.append(_without_strays(parts))
    return numbers


def _without_strays(parts: list[tuple[Line, bool]]) -> list[tuple[Line, bool]]:
    """Drop what holds no digit. If it may be the next number's sign, that number is in doubt."""
    kept, sign = [], False
    for part, unsure in parts:
        if part.tall.any():
            kept.append((part, unsure or sign))
        sign = not part.tall.any() and bool(part.marks.width.max() > 0.25 * part.size)
    return kept


def _spaces(line: Line, gaps: Array) -> Array:
    """The gaps between neighbouring digits, with a 0 for each pair that seems to touch."""
    between = gaps[line.tall[1:] & line.tall[:-1] & (gaps > -0.2)]
    joined = np.count_nonzero(line.tall & (line.marks.width > 1.35 * line.size))
    return np.concatenate([np.maximum(between, 0), np.zeros(joined)])


def _widest_space(usual: float) -> float:
    return min(1.45 * usual + 0.5, WIDEST_GAP)


def _usual_space(spaces: Array, prior: float, weight: float) -> float:
    """The mean of the narrower spaces: those that it does not itself rule out as too wide."""
    spaces = np.sort(spaces[spaces < WIDEST_GAP])
    if not len(spaces):
        return prior
    usual = float(spaces[(len(spaces) - 1) // 4])
    for _ in range(3):
        inner = spaces[spaces <= _widest_space(usual)]
        usual = float((inner.sum() + weight * prior) / (len(inner) + weight))
    return usual


@kernel
def _root(parents: Array, i: int) -> int:
    while parents[i] != i:
        i = parents[i]
    return i


@kernel
def _join_pieces(facts: Array, usual: float) -> tuple[Array, Array]:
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
def _are_tall(glyphs: Array, usual: float) -> Array:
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
def _chain(glyphs: Array, tall: Array) -> tuple[Array, Array, Array]:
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
def _attach(glyphs: Array, tall: Array, line_of: Array, sizes: Array, reach: float) -> None:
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
                if across > 1.1 or above > 0.3 or below > 0.33:
                    continue
                if glyph[5] < 0.35 * digit[5] or glyph[4] < 0.4 * digit[6] ** 2:
                    continue
                if below > -0.1 and width > max(2.5 * height, 0.6 * size):
                    continue  # an underline
                if across > 0.35 and above > -0.2 and width < 0.3 * size:
                    continue  # a speck, too high for a decimal point
                cost = across + 3 * max(above + 0.1, below - 0.05, 0)
                if cost < least:
                    least, line_of[i] = cost, line_of[j - way]
