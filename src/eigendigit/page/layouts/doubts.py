"""What the page around a number says against trusting it."""

from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.place import GREY_HEIGHT, UNLIMITED, Place, frame_around
from eigendigit.page.marks.lines import Line
from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import Bounds, corners
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.ruling.tracing import Lines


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


def place_of(
    number: Line,
    writing: Writing,
    row: int,
    column: int,
    doubt: Doubt | None,
    limits: Bounds = UNLIMITED,
) -> Place:
    """A number outside any table, with `doubt` unless there is a graver one."""
    digits = number.marks[number.tall]
    if _is_aside(digits, writing):
        doubt = Doubt.ASIDE
    elif _is_slight(digits, writing):
        doubt = Doubt.SLIGHT
    else:
        doubt = doubt_about(number, writing) or doubt
    sheet, bounds = digits.sheet, number.marks.bounds()
    frame = frame_around(bounds, number.size, limits)
    grey = cut_out(sheet.picture, sheet.to_picture, frame, GREY_HEIGHT)
    return Place(None, row, column, sheet.box(corners(bounds)), grey, number.marks.ink(), doubt)


def _is_aside(digits: Marks, writing: Writing) -> bool:
    """Whether the marks lie on the desk, or are by an edge and do not look like the writing."""
    if not (digits.near_desk | digits.cut).all():
        return bool(digits.aside.mean() > 0.5)
    size, few = digits.height.max() / writing.digit, len(digits) < 3
    unlike = min(digits.shade.max() / writing.shade, size) < 0.75
    unlike |= max(size, digits.pen.max() / writing.pen) > 1.6
    alone = (writing.marks.near_desk | writing.marks.cut)[writing.marks.could_be_digit].all()
    if digits.near_desk.all():
        return bool(digits.aside.mean() > 0.5 or unlike or (few and alone))
    across = digits.labels.shape[1]
    by_side = (np.abs(digits.centre[:, 0] / across - 0.5) > 0.35) & (digits.width < 0.15 * across)
    return bool(few and (unlike or (alone and by_side.all())))


def _is_slight(digits: Marks, writing: Writing) -> bool:
    """Whether the marks are too faint or small to be taken for writing unless they read well."""
    shade, height = max(digits.shade.tolist()), max(digits.height.tolist())
    if len(digits) > 2:
        return bool(shade < max(20, 0.2 * writing.shade))
    speck = height < 0.1 * len(digits.labels) and (digits.area < 4 * digits.pen**2).all()
    faint = shade < max(23 + 1.5 * digits.grain.max(), 0.45 * writing.shade)
    return bool(speck or faint or height < 0.45 * writing.digit)


def doubt_about(line: Line, writing: Writing) -> Doubt | None:
    """The first reason to doubt that this is all of the number and nothing else, or None."""
    around = _Around(*line.marks.bounds(), line.size, max(line.marks.shade.tolist()))
    if _is_cut(around, writing.cut):
        return Doubt.CUT
    heights = line.marks.height[line.tall]
    if line.marks.shared.any() or heights.max() > 1.9 * max(writing.digit, heights.min()):
        return Doubt.SHARED
    if _is_struck(around, writing.strikes):
        return Doubt.STRUCK
    if len(writing.possible_ones) and around.holds(writing.possible_ones).any():
        return Doubt.WALL
    return Doubt.FAINT if _has_faint_digit(around, line.marks, writing.faint) else None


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
