"""Sorting marks into lines of writing, and lines into numbers."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.glyphs import are_tall, attach, chain, in_dotted_lines, join_pieces
from eigendigit.page.marks.marks import Marks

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
    marks = marks[~in_dotted_lines(marks.facts, usual)]
    glyphs = marks.facts.copy()
    rows = join_pieces(marks.facts, glyphs, usual, bool(marks.could_be_digit.sum() < 4))
    first = rows == np.arange(len(rows))
    glyphs, owner = glyphs[first], (np.cumsum(first) - 1)[rows]
    tall = are_tall(glyphs, usual)
    line_of, sizes, levels = chain(glyphs, tall)
    attach(glyphs, tall, line_of, sizes, 5 * sizes.max(initial=0))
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
    on_page_widest = _widest_space(on_page)
    between = np.concatenate([np.zeros(0), *(space[space > on_page_widest] for space in spaces)])
    usual_between = np.median(between) if len(between) else 0
    close = sum(map(len, spaces)) - len(between)  # how much evidence there is for the usual gap
    numbers = []
    for line, gap, space, verdict in zip(lines, gaps, spaces, verdicts, strict=True):
        widest = _widest_space(_usual_space(space, on_page, 2))
        # An evenly spaced line may be single digits, if other lines part their numbers that way.
        if len(between) - len(space) >= 3 and usual_between > 1.3 * on_page_widest:
            widest = min(widest, max(0.75 * usual_between, on_page_widest))
        verdict = np.where((verdict == 0) & _follow_sign(line, gap, widest), -1, verdict)
        ratio = np.where(verdict, 2 * verdict, gap / widest)
        starts = [0, *(np.flatnonzero(ratio > 1) + 1).tolist(), len(line.marks)]
        unsure = np.abs(np.log(np.maximum(ratio, 0.01))) < 0.17
        unsure |= (ratio <= 1) & (gap > min(1.6, 1.25 * on_page_widest)) & (verdict == 0)
        unsure |= (ratio > 1) & (gap < 1.1) & (verdict == 0) & (close < 2)
        parts = [
            (line[start:stop], bool(unsure[max(start - 1, 0) : stop].any()))
            for start, stop in pairwise(starts)
        ]
        numbers.append(_without_strays(parts))
    return numbers


def _follow_sign(line: Line, gaps: Array, widest: float) -> Array:
    """The gaps after a dash that stands well clear of what comes before it: a minus sign."""
    dash = ~line.tall & (line.marks.width > 2 * line.marks.height)
    before = np.concatenate([[np.inf], gaps])[:-1]
    return np.asarray(dash[:-1] & line.tall[1:] & (before > np.maximum(widest, 1.5 * gaps)))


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
    joined = np.count_nonzero(line.tall & (line.marks.width > 1.7 * line.size))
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
