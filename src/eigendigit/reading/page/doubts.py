"""What the page around a number says against trusting it."""

from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.reading.page import place
from eigendigit.reading.page.lines import Line
from eigendigit.reading.page.marks import Marks
from eigendigit.reading.page.ruling import Writing
from eigendigit.reading.page.tracing import Lines


class _Around(NamedTuple):
    """A number's box, and the height and shade of its digits."""

    left: float
    top: float
    right: float
    bottom: float
    size: float
    shade: float

    def holds(self, points: Array) -> Array:
        """Which points are in the number, or where one more digit of it would be."""
        x, y = points.T
        beside = (x > self.left - 0.9 * self.size) & (x < self.right + 0.9 * self.size)
        return np.asarray(beside & (y > self.top) & (y < self.bottom))


def doubt_about(line: Line, writing: Writing) -> str:
    """The first reason to doubt that this is all of the number and nothing else, or ""."""
    around = _Around(*line.marks.bounds(), line.size, max(line.marks.shade.tolist()))
    if _is_cut(around, writing.cut):
        return place.CUT
    heights = line.marks.height[line.tall]
    if line.marks.shared.any() or heights.max() > 1.9 * max(writing.digit, heights.min()):
        return place.SHARED
    if _is_struck(around, writing.strikes):
        return place.STRUCK
    if len(writing.possible_ones) and around.holds(writing.possible_ones).any():
        return place.WALL
    return place.FAINT if _has_faint_digit(around, line.marks, writing.faint) else ""


def _is_cut(around: _Around, cut: Marks) -> bool:
    """A crop hugs its number. On a larger picture, ink at the edge has probably lost a part."""
    if not len(cut) or around.size * cut.sheet.scale > 0.35 * min(cut.sheet.picture_size):
        return False
    inked = (cut.shade > 0.5 * around.shade) & (cut.height > 0.2 * around.size)
    return bool((inked & around.holds(cut.centre)).any())


def _is_struck(around: _Around, strikes: Lines) -> bool:
    if not len(strikes):
        return False
    left, top, right, bottom = around[:4]
    y = strikes.at(np.full(len(strikes), (left + right) / 2))
    over = np.minimum(strikes.stop, right) - np.maximum(strikes.start, left) > (right - left) / 2
    through = np.abs(y - (top + bottom) / 2) < 0.27 * (bottom - top)
    return bool((over & through & (strikes.shade > 0.55 * around.shade)).any())


def _has_faint_digit(around: _Around, own: Marks, faint: Marks) -> bool:
    if not len(faint):
        return False
    likely = (faint.height > 0.7 * around.size) & (faint.shade > 0.18 * around.shade)
    xs = faint.centre[likely & around.holds(faint.centre), :1]
    return not ((own.left < xs) & (own.right > xs)).any(axis=1).all()
