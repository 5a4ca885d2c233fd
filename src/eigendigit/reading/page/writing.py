"""From a picture to its writing, at a size that suits the digits and with level ruling."""

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.reading.page.paper import Survey, lift, survey
from eigendigit.reading.page.ruling import Writing, remove_ruling
from eigendigit.reading.page.sheet import Box, Sheet, corners, rotation
from eigendigit.reading.page.tilt import angle_of_ruling
from eigendigit.reading.page.tracing import trace

CROP = 300  # the side of a square with as many pixels as the first look at one number takes
PAGE = 1100
COMFORTABLE = 28  # the digit height, in pixels, that a second look aims for


def find_writing(picture: Bytes, side: int) -> Writing:
    """Look at a shrunken picture first, and look closer only if its digits are small."""
    seen = survey(picture)
    factor = max(1, np.sqrt(seen.grey.size) / side, seen.pen / 10)
    writing = _look(seen, factor)
    marks = writing.marks
    size = marks.small_height()
    if factor < 1.2 or size >= 0.7 * COMFORTABLE or not len(marks):
        return writing
    left, top, right, bottom = marks.bounds()
    ruling = [writing.level.ends().reshape(-1, 2), writing.upright.ends().reshape(-1, 2)[:, ::-1]]
    room = 60
    written = corners((left - room, top - room, right + room, bottom + room))
    part = marks.sheet.box(np.concatenate([written, *ruling]))
    return _look(seen, max(1, factor * max(size, 3) / COMFORTABLE, seen.pen / 20), part)


def _look(seen: Survey, factor: float, part: Box | None = None) -> Writing:
    return remove_ruling(_with_level_ruling(lift(seen, factor, part)))


def _with_level_ruling(sheet: Sheet) -> Sheet:
    """Turn the sheet if it has ruling too steep to be traced as it lies."""
    side = min(sheet.dark.shape)
    if side < 128 or abs(angle := angle_of_ruling(sheet.dark)) < 0.1:
        return sheet
    turned = sheet.warped(rotation(angle))
    for dark, grain in ((turned.dark, turned.grain), (turned.dark.T, turned.grain.T)):
        lines = trace(np.ascontiguousarray(dark), np.ascontiguousarray(grain), side / 5)
        ruled = (lines.length > 40 * lines.width) & (np.abs(lines.slope) < 0.1)
        if lines.length[ruled].sum() > 1.5 * side:
            return turned
    return sheet
