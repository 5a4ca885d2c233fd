"""What the page around a number says against trusting it.

Lengths are in the number's own digit heights, unless said.
"""

from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.place import GREY_HEIGHT, UNLIMITED, Place, frame_around
from eigendigit.page.marks.hardware import is_circle
from eigendigit.page.marks.lines import Line
from eigendigit.page.marks.marks import BENT_LENGTH, LEGIBLE_HEIGHT, Marks, are_bent
from eigendigit.page.marks.trimming import one_line
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import Bounds, Sheet, corners, project
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.ruling.tracing import Lines

NEXT_DIGIT = 0.9  # each way: where one more digit of the number would be
FEW_DIGITS = 3  # marks: fewer than this may be a stray thing

# ASIDE: on the desk, or by an edge and unlike the writing.
ASIDE_SHARE = 0.5  # of its digits on the desk
UNLIKE_BELOW = 0.75  # of the writing's shade or height
UNLIKE_ABOVE = 1.6  # of the writing's height or pen
WALL_OFFSET = 0.35  # of the sheet's width from its middle: a lone cut stroke there is a wall
WALL_WIDTH = 0.15  # of the sheet's width, at most

# SLIGHT: faint or small. A row of digits may be fainter than a stray mark.
ROW_SHADE, ROW_SHARE = 20, 0.2  # shades, and of the writing's shade
STRAY_SHADE, STRAY_SHARE = 23, 0.45  # the same
STRAY_OVER_GRAIN = 1.5  # times the grain, on top of those shades
STRAY_HEIGHT = 0.45  # of the writing's
STROKE_HEIGHT = 0.6  # the same for one straight stroke, as any fibre or scratch is
# But this is writing, however small or faint it is.
PAIR_WIDTH = 1.2  # of a single mark that is two digits
FIT_HEIGHTS = 0.7, 1.4  # of the writing's: or they are just like it, but for their shade
SHRED = 1.3  # length over breadth, of a mark that is left over from the line that it lies along
EVEN_HEIGHT, FIRM_SHADE = 0.65, 0.45  # or its marks are all so tall, and this share as dark

# CUT: ink on the picture's edge.
CROP_HEIGHT = 0.35  # of the picture's shorter side: a crop of taller digits hugs its number
CUT_SHADE = 0.5  # of the number's
CUT_HEIGHT = 0.2

# SHARED: a mark that spans two lines.
DOUBLE_HEIGHT = 1.9  # of the writing's, and of the number's lowest digit

# STRUCK: a line through the number.
STRIKE_COVER = 0.5  # of its width
STRIKE_OFFSET = 0.27  # of its height, from its middle
STRIKE_SHADE = 0.55  # of the number's

# FAINT: a mark that was left out, but may be a digit.
FAINT_HEIGHT = 0.7
FAINT_SHADE = 0.18  # of the number's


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
        reach = NEXT_DIGIT * self.size
        beside = (x > self.left - reach) & (x < self.right + reach)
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
        clear = is_clear_writing(digits, writing, writing.shade) or fit_in(digits, writing)
        doubt = Doubt.PALE if clear else Doubt.SLIGHT
    else:
        doubt = doubt_about(number, writing) or doubt
    number = one_line(number)
    sheet, bounds = digits.sheet, number.marks.bounds()
    frame = frame_around(bounds, number.size, limits)
    grey = cut_out(sheet.picture, sheet.to_picture, frame, GREY_HEIGHT)
    return Place(None, row, column, sheet.box(corners(bounds)), grey, number.marks.ink(), doubt)


def _is_aside(digits: Marks, writing: Writing) -> bool:
    """Whether the marks lie on the desk, or are by an edge and do not look like the writing."""
    on_desk = bool(digits.aside.mean() > ASIDE_SHARE)
    if not (digits.near_desk | digits.cut).all():
        return on_desk
    size, few = digits.height.max() / writing.digit, len(digits) < FEW_DIGITS
    unlike = min(digits.shade.max() / writing.shade, size) < UNLIKE_BELOW
    unlike |= max(size, digits.pen.max() / writing.pen) > UNLIKE_ABOVE
    alone = (writing.marks.near_desk | writing.marks.cut)[writing.marks.could_be_digit].all()
    if digits.near_desk.all():
        return bool(on_desk or unlike or (few and alone))
    across = digits.labels.shape[1]
    by_side = np.abs(digits.centre[:, 0] / across - 0.5) > WALL_OFFSET
    wall = alone and (by_side & (digits.width < WALL_WIDTH * across)).all()
    return bool(few and (unlike or wall))


def _is_slight(digits: Marks, writing: Writing) -> bool:
    """Whether the marks are too faint or small to be taken for writing unless they read well."""
    shade, height = max(digits.shade.tolist()), max(digits.height.tolist())
    if len(digits) >= FEW_DIGITS:
        return bool(shade < max(ROW_SHADE, ROW_SHARE * writing.shade))
    least = max(STRAY_SHADE + STRAY_OVER_GRAIN * digits.grain.max(), STRAY_SHARE * writing.shade)
    stroke = len(digits) == 1 and digits.area[0] < BENT_LENGTH * digits.pen[0] * height
    small = height < (STROKE_HEIGHT if stroke else STRAY_HEIGHT) * writing.digit
    return bool(shade < least or (small and not is_clear_writing(digits, writing, writing.shade)))


def is_clear_writing(digits: Marks, writing: Writing, shade: float) -> bool:
    """Whether marks are several digits or letters, and so no specks, beside ink of this shade."""
    digits = digits[~are_shreds(digits, writing)]
    height = digits.height.max(initial=0)
    if height < LEGIBLE_HEIGHT:
        return False
    firm = digits.shade.min() > FIRM_SHADE * shade
    if not (_side_by_side(digits) or (firm and digits.width.max() > PAIR_WIDTH * height)):
        return False
    even = len(digits) > 1 and digits.height.min() > EVEN_HEIGHT * height
    return bool(are_bent(digits).any() or (even and firm))


def fit_in(digits: Marks, writing: Writing) -> bool:
    """Whether marks have the size and the upright shape of the page's digits, and stand clear."""
    height = digits.height * digits.sheet.scale / max(writing.digit * writing.marks.sheet.scale, 1)
    fit = (height > FIT_HEIGHTS[0]) & (height < FIT_HEIGHTS[1]) & ~digits.near_desk
    fit &= (digits.width < PAIR_WIDTH * digits.height) & (digits.shade > ROW_SHADE)
    return bool(fit.any() and (_side_by_side(digits[fit]) or are_bent(digits[fit]).any()))


def _side_by_side(marks: Marks) -> bool:
    """Whether the first mark and the last stand next to each other, and not one over the other."""
    (x, y), (last_x, last_y) = marks.centre[[0, -1]].tolist()
    return bool(last_x > marks.right[0] and abs(last_y - y) < last_x - x)


def are_shreds(marks: Marks, writing: Writing) -> Array:
    """Which marks lie lengthwise on a line that was erased."""
    shreds = np.zeros(len(marks), bool)
    for lines, boxes in (
        (writing.level, marks.boxes),
        (writing.upright, marks.boxes[:, [1, 0, 3, 2]]),
    ):
        long = np.flatnonzero(boxes[:, 2] - boxes[:, 0] > SHRED * (boxes[:, 3] - boxes[:, 1]))
        if len(lines) and len(long):
            left, top, right, bottom = boxes[long].T
            y, room = lines.at(np.tile((left + right) / 2, (len(lines), 1))), lines.width[:, None]
            along = (lines.start[:, None] < right + room) & (lines.stop[:, None] > left - room)
            shreds[long] |= (along & (y > top - room) & (y < bottom + room)).any(axis=0)
    return shreds


def doubt_about(line: Line, writing: Writing) -> Doubt | None:
    """The first reason to doubt that this is all of the number and nothing else, or None."""
    around = _Around(*line.marks.bounds(), line.size, max(line.marks.shade.tolist()))
    if _is_cut(around, writing.cut) or _has_stub(around, line.marks.sheet):
        return Doubt.CUT
    if line.tall.sum() == 1 and is_circle(line.marks[line.tall]):
        return Doubt.HARDWARE
    heights = line.marks.height[line.tall]
    if line.marks.shared.any() or heights.max() > DOUBLE_HEIGHT * max(writing.digit, heights.min()):
        return Doubt.SHARED
    if _is_struck(around, writing.strikes):
        return Doubt.STRUCK
    if len(writing.possible_ones) and around.holds(writing.possible_ones).any():
        return Doubt.WALL
    return Doubt.FAINT if _has_faint_digit(around, line.marks, writing.faint) else None


def _is_cut(around: _Around, cut: Marks) -> bool:
    """A crop hugs its number. On a larger picture, ink at the edge has probably lost a part."""
    if not len(cut) or around.size * cut.sheet.scale > CROP_HEIGHT * min(cut.sheet.picture_size):
        return False
    inked = (cut.shade > CUT_SHADE * around.shade) & (cut.height > CUT_HEIGHT * around.size)
    return bool((inked & around.holds(cut.centre)).any())


def _has_stub(around: _Around, sheet: Sheet) -> bool:
    if not len(sheet.stubs):
        return False
    return bool(around.holds(project(np.linalg.inv(sheet.to_picture), sheet.stubs)).any())


def _is_struck(around: _Around, strikes: Lines) -> bool:
    if not len(strikes):
        return False
    left, top, right, bottom = around[:4]
    y = strikes.at(np.full(len(strikes), (left + right) / 2))
    covered = np.minimum(strikes.stop, right) - np.maximum(strikes.start, left)
    over = covered > STRIKE_COVER * (right - left)
    through = np.abs(y - (top + bottom) / 2) < STRIKE_OFFSET * (bottom - top)
    return bool((over & through & (strikes.shade > STRIKE_SHADE * around.shade)).any())


def _has_faint_digit(around: _Around, own: Marks, faint: Marks) -> bool:
    if not len(faint):
        return False
    likely = (faint.height > FAINT_HEIGHT * around.size) & (
        faint.shade > FAINT_SHADE * around.shade
    )
    xs = faint.centre[likely & around.holds(faint.centre), :1]
    return not ((own.left < xs) & (own.right > xs)).any(axis=1).all()
