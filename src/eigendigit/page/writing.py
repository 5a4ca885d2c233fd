"""From a picture to its writing, at a size that suits the digits and with level ruling."""

from dataclasses import replace

import cv2
import numpy as np

from eigendigit.page.marks.marks import SMALLEST, Marks
from eigendigit.page.paper.sheet import Sheet, corners, rotation, transposed
from eigendigit.page.paper.survey import ROUGHEST, Survey, lift
from eigendigit.page.ruling.removal import Writing, remove_ruling
from eigendigit.page.ruling.tilt import angle_of_ruling
from eigendigit.page.ruling.tracing import trace

CROP = 240  # the side of a square with as many pixels as the first look at one number takes
PAGE = 1100
COMFORTABLE = 28  # the digit height, in pixels, that a second look aims for


def find_writing(seen: Survey, side: int) -> Writing | None:
    """The picture's writing, or None if it is all noise.

    The first look is at a shrunken picture. Only small writing gets a closer one.
    """
    closest, part, first = max(1, seen.pen / 20), None, not seen.bold
    factor = max(closest, np.sqrt(seen.grey.size) / side)
    while True:
        sheet = lift(seen, factor, part)
        if np.mean(sheet.grain[::8, ::8] >= ROUGHEST) > 0.9 and sheet.grain.min() > ROUGHEST / 3:
            return None
        writing = _without_ruling(sheet)
        if _is_speckled(writing.marks):
            writing = remove_ruling(replace(sheet, dark=np.asarray(cv2.medianBlur(sheet.dark, 5))))
            return writing if 0 < len(writing.marks) < 500 else None
        pen = 1.5 * factor * writing.marks.usual_pen()
        if first and pen > 1.3 * max(seen.pen, factor * max(5.5, np.sqrt(sheet.dark.size) / 120)):
            seen, first = replace(seen, pen=pen), False  # too blurred for the survey to measure
            continue
        first = False
        if not len(writing.marks) and factor > 3 * closest and sheet.dark.max() > 6:
            left, top, width, height = cv2.boundingRect((sheet.dark > 6).view(np.uint8))
            part = sheet.box(corners((left - 30, top - 30, left + width + 30, top + height + 30)))
            factor = max(closest, 0.3 * factor)  # thin, small digits may have faded away
            continue
        size = _smaller_writing(writing.marks)
        if factor < 1.2 * closest or size > 0.7 * COMFORTABLE or size * factor < 9:
            return writing
        factor = max(closest, factor * max(size / COMFORTABLE, 0.3))
        part = writing.source.box(corners(writing.used_part()))


def _is_speckled(marks: Marks) -> bool:
    """Whether marks lie everywhere, without the margins or the even height of writing."""
    marks = marks[~marks.aside]
    if len(marks) < 500:
        return False
    blocks = (marks.centre / marks.labels.shape[::-1] * 12).astype(int) @ (1, 12)
    low, middle, high = np.quantile(marks.height, [0.25, 0.5, 0.75])
    upright = np.mean(marks.height > marks.width)
    return bool(
        len(set(blocks.tolist())) > 0.85 * 12**2
        and (high > 1.7 * low or (abs(upright - 0.4) < 0.15 and middle < 40))
    )


def _smaller_writing(marks: Marks) -> float:
    """The height of the smaller digits, counting what may be digits blurred into specks."""
    size = marks.small_height()
    blurred = marks[
        (marks.height < SMALLEST) & ~marks.aside & (marks.shade > 0.4 * marks.usual_shade())
    ]
    if len(blurred) > (max(10, 1.5 * marks.could_be_digit.sum()) if size else 0):
        return float(blurred.height.max())
    return size


def _without_ruling(sheet: Sheet) -> Writing:
    """On a small sheet, steep ruling is looked for only if something long was left behind."""
    if max(sheet.dark.shape) > 400:
        return remove_ruling(_with_level_ruling(sheet))
    writing = remove_ruling(sheet)
    longest = np.hypot(writing.marks.width, writing.marks.height).max(initial=0)
    if longest < 0.5 * min(sheet.dark.shape) or (level := _with_level_ruling(sheet)) is sheet:
        return writing
    return remove_ruling(level)


def _with_level_ruling(sheet: Sheet) -> Sheet:
    """Turn the sheet if it has ruling too steep to be traced as it lies."""
    side = min(sheet.dark.shape)
    if side < 128 or abs(angle := angle_of_ruling(sheet)) < 0.1:
        return sheet
    turned = sheet.warped(rotation(angle))
    lengths = []
    for dark, grain in (
        (turned.dark, turned.grain),
        (transposed(turned.dark), transposed(turned.grain)),
    ):
        lines = trace(dark, grain, max(40, side / 16))
        ruled = (lines.length > 30 * lines.width) & (np.abs(lines.slope) < 0.1)
        lengths += lines.length[ruled & (lines.solidity > 0.9)].tolist()
    return (
        turned
        if len(lengths) > 1 and sum(lengths) > (1.5 if len(lengths) < 4 else 0.4) * side
        else sheet
    )
