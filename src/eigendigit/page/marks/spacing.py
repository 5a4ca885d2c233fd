"""Splitting lines of writing into numbers, at the gaps that are wide for their writer.

Gaps are in digit heights. A space is a gap between two digits.
"""

from itertools import pairwise

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.lines import Line

# The widest gap within a number.
WIDEST_GAIN = 1.45  # times the usual space
WIDEST_MARGIN = 0.5  # more than that
WIDEST_GAP = 2.4  # beyond it even evenly spaced digits are separate numbers

# The usual space is a mean that is drawn towards a prior.
PRIOR_SPACE = 0.35  # for a page
PRIOR_WEIGHT = 0.3  # spaces that it counts as
PAGE_WEIGHT = 2  # spaces that the page's mean counts as, for a line
FIRST_GUESS = 0.25  # the quantile of the spaces that the search starts from
ROUNDS = 3
OVERLAP = 0.2  # marks that overlap by more are one digit's, and have no space
TOUCHING_WIDTH = 1.7  # a wider mark is two digits with a space of 0

# An evenly spaced line may be single digits, if other lines part their numbers that way.
PARTINGS = 3  # gaps between numbers on the page, beyond this line's own spaces
PARTING_GAIN = 1.3  # their median over the page's widest gap
PARTING_SHARE = 0.75  # of that median: a wider gap then ends a number

# A gap that could go either way.
CLOSE_CALL = 0.17  # the logarithm of its ratio to the widest gap, either way
WIDE_INSIDE = 1.6  # a gap so wide was kept within a number
WIDE_FOR_PAGE = 1.25  # or one this many times the page's widest

# A minus sign may stand apart from its number.
SIGN_ASPECT = 2  # width over height
SIGN_CLEARANCE = 1.5  # the gap before it over the gap after it
SIGN_WIDTH = 0.25  # a stray mark so wide may be the next number's sign


def split_numbers(lines: list[Line], verdicts: list[Array]) -> list[list[tuple[Line, bool]]]:
    """Each line's numbers, each with whether a gap in it or beside it could go either way.

    1. Measure the usual space between digits on the whole page.
    2. Measure it on each line, with the page's as a prior, so that evenly spaced digits stay
       together.
    3. End a number at each gap that is much wider than that. A verdict of 1 for a gap, or of -1,
       settles that it does or does not end one.
    4. Drop the parts that hold no digit.
    """
    gaps = [line.gaps() for line in lines]
    spaces = [_spaces(line, gap) for line, gap in zip(lines, gaps, strict=True)]
    all_spaces = np.concatenate([np.zeros(0), *spaces])
    on_page = _usual_space(all_spaces, PRIOR_SPACE, PRIOR_WEIGHT)
    on_page_widest = _widest_space(on_page)
    partings = all_spaces[all_spaces > on_page_widest]
    usual_parting = np.median(partings) if len(partings) else 0
    clearly_parted = usual_parting > PARTING_GAIN * on_page_widest
    numbers = []
    for line, gap, space, verdict in zip(lines, gaps, spaces, verdicts, strict=True):
        widest = _widest_space(_usual_space(space, on_page, PAGE_WEIGHT))
        if clearly_parted and len(partings) - len(space) >= PARTINGS:
            widest = min(widest, max(PARTING_SHARE * usual_parting, on_page_widest))
        verdict = np.where((verdict == 0) & _follow_sign(line, gap, widest), -1, verdict)
        ends = np.where(verdict, verdict > 0, gap / widest > 1)
        close_call = (gap > widest * np.exp(-CLOSE_CALL)) & (gap < widest * np.exp(CLOSE_CALL))
        wide_inside = ~ends & (gap > min(WIDE_INSIDE, WIDE_FOR_PAGE * on_page_widest))
        unsure = (verdict == 0) & (close_call | wide_inside)
        starts = [0, *(np.flatnonzero(ends) + 1).tolist(), len(line.marks)]
        parts = [
            (line[start:stop], bool(unsure[max(start - 1, 0) : stop].any()))
            for start, stop in pairwise(starts)
        ]
        numbers.append(_without_strays(parts))
    return numbers


def _follow_sign(line: Line, gaps: Array, widest: float) -> Array:
    """The gaps after a dash that stands well clear of what comes before it: a minus sign."""
    dash = ~line.tall & (line.marks.width > SIGN_ASPECT * line.marks.height)
    clear = np.concatenate([[np.inf], gaps])[:-1] > np.maximum(widest, SIGN_CLEARANCE * gaps)
    return np.asarray(dash[:-1] & line.tall[1:] & clear)


def _without_strays(parts: list[tuple[Line, bool]]) -> list[tuple[Line, bool]]:
    """Drop what holds no digit. If it may be the next number's sign, that number is in doubt."""
    kept, sign = [], False
    for part, unsure in parts:
        if part.tall.any():
            kept.append((part, unsure or sign))
        sign = not part.tall.any() and bool(part.marks.width.max() > SIGN_WIDTH * part.size)
    return kept


def _spaces(line: Line, gaps: Array) -> Array:
    """The gaps between neighbouring digits, with a 0 for each pair that seems to touch."""
    between = gaps[line.tall[1:] & line.tall[:-1] & (gaps > -OVERLAP)]
    joined = np.count_nonzero(line.tall & (line.marks.width > TOUCHING_WIDTH * line.size))
    return np.concatenate([np.maximum(between, 0), np.zeros(joined)])


def _widest_space(usual: float) -> float:
    return min(WIDEST_GAIN * usual + WIDEST_MARGIN, WIDEST_GAP)


def _usual_space(spaces: Array, prior: float, weight: float) -> float:
    """The mean of the narrower spaces: those that it does not itself rule out as too wide."""
    spaces = np.sort(spaces[spaces < WIDEST_GAP])
    if not len(spaces):
        return prior
    usual = float(spaces[int(FIRST_GUESS * (len(spaces) - 1))])
    for _ in range(ROUNDS):
        inner = spaces[spaces <= _widest_space(usual)]
        usual = float((inner.sum() + weight * prior) / (len(inner) + weight))
    return usual
