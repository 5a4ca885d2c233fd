"""Telling punched holes from 0s, and staples from 1s, by their plain shapes and their places."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.marks import Marks

# They lie in the margin, by themselves.
MARGIN = 0.14  # of the picture's shorter side, from its edge or from the desk
LONELY = 0.7  # of its own length: a mark with a digit nearer than this is one of a number
MOST = 60  # marks in the margin that are examined, which bounds the work
LEAST_LENGTH = 12  # pixels
ECHO_SHADE = 0.25  # of their shade: anything fainter is a JPEG's echo, and no digit

# A hole shows as a disc, a rim or a crescent.
ROUND_ASPECT = 1.4  # its length over its breadth, at most
ROUND_LEEWAY = 0.08  # of its radius: how far its outline strays from a circle, on average
CIRCLE_LEEWAY = 0.015  # the same, for a circle that no hand drew
DOUBTFUL_LEEWAY = 0.025  # and for one that hardly any hand draws
CIRCLE_ASPECT = 0.05  # of its height: how far its width is from that, at most
PIXEL_LEEWAY = 0.3  # pixels, on top of each leeway
HOLLOW = 0.45  # of its radius: within this it is all ink or all paper

# A staple is a straight bar, or two.
BAR_LENGTH = 3.5  # times its breadth
BAR_FILL = 0.65  # share of its smallest rectangle that it fills

WAYS = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])


def find_hardware(marks: Marks) -> tuple[Array, Array]:
    """Which marks are punched holes, and which others may be holes or staples.

    1. Take the marks that lie in the margin, with no digit beside them.
    2. Keep the rounds and the bars that are further out than all other writing.
    3. A perfect circle among those is a hole.
    """
    holes, suspects = np.zeros((2, len(marks)), bool)
    length = np.maximum(marks.width, marks.height)
    long = np.flatnonzero((length >= LEAST_LENGTH) & marks.could_be_digit & ~marks.aside)
    outer = long[_in_margin(marks[long])]
    for i in outer[np.argsort(marks.sheet.margin(marks.centre[outer]))][:MOST].tolist():
        if _is_lonely(marks, i):
            stray = _stray_from_circle(marks[i : i + 1])
            holes[i], suspects[i] = stray < CIRCLE_LEEWAY, stray < ROUND_LEEWAY or _is_bar(marks, i)
    if not suspects.any():
        return holes, suspects
    firm = marks.could_be_digit & (marks.shade > ECHO_SHADE * marks.shade[suspects].min())
    if len(written := marks[firm & ~suspects & ~marks.aside & ~marks.cut]):
        left, top, right, bottom = written.bounds()
        suspects &= ((marks.centre < (left, top)) | (marks.centre > (right, bottom))).any(axis=1)
    return holes & suspects, suspects & ~holes


def is_circle(mark: Marks) -> bool:
    """Whether one mark is rounder than anyone writes a 0."""
    width, height = float(mark.width[0]), float(mark.height[0])
    even = abs(width - height) <= 1 + CIRCLE_ASPECT * height
    return even and height >= LEAST_LENGTH and _stray_from_circle(mark) < DOUBTFUL_LEEWAY


def _in_margin(marks: Marks) -> Array:
    sheet = marks.sheet
    reach = MARGIN * min(sheet.picture_size) / sheet.scale
    by_edge = sheet.margin(marks.centre) < reach
    if not sheet.desk.any():
        return np.asarray(by_edge)
    return np.asarray(by_edge | sheet.on_desk(marks.centre[:, None] + reach * WAYS).any(axis=1))


def _is_lonely(marks: Marks, index: int) -> bool:
    """Whether no digit stands beside the mark. Another bar like it, as of a staple, may."""
    left, top, right, bottom = marks.boxes[index].tolist()
    reach = LONELY * max(right - left, bottom - top)
    near = (marks.left < right + reach) & (marks.right > left - reach)
    near &= (marks.top < bottom) & (marks.bottom > top) & marks.could_be_digit
    near &= marks.shade > ECHO_SHADE * marks.shade[index]
    near[index] = False
    others = np.flatnonzero(near)
    return not len(others) or (
        len(others) == 1 and all(_is_bar(marks, i) for i in (index, *others))
    )


def _stray_from_circle(mark: Marks) -> float:
    """How far a disc's or rim's outline is from a circle, in radii; infinite for other shapes."""
    shorter, longer = sorted((mark.width[0], mark.height[0]))
    if longer > ROUND_ASPECT * shorter:
        return np.inf
    hull = mark.hull(0)
    centre, radius = cv2.minEnclosingCircle(hull)
    stray = (radius - (cv2.contourArea(hull) / np.pi) ** 0.5 - PIXEL_LEEWAY) / radius
    if stray > ROUND_LEEWAY:
        return np.inf
    inked = np.count_nonzero(np.hypot(*(mark.pixels(0) - centre).T) < HOLLOW * radius)
    return np.inf if 0 < inked < np.pi * (HOLLOW * radius - 1) ** 2 else float(stray)


def _is_bar(marks: Marks, index: int) -> bool:
    breadth, length = sorted(cv2.minAreaRect(marks.hull(index))[1])
    return bool(length > BAR_LENGTH * breadth and marks.area[index] > BAR_FILL * breadth * length)
