"""From a picture to its writing, at a size that suits the digits and with level ruling.

A side is that of a square with as many pixels, unless it is called the shorter or the longer.
"""

from dataclasses import replace

import cv2
import numpy as np

from eigendigit.page.fillers import without_fillers
from eigendigit.page.marks.marks import SMALLEST, Marks, are_bent
from eigendigit.page.mending import mended
from eigendigit.page.paper.darkness import ROUGHEST, measure_darkness
from eigendigit.page.paper.sheet import Box, Sheet, corners, rotation, transposed
from eigendigit.page.paper.survey import Survey
from eigendigit.page.ruling.removal import ROOM, Writing, remove_ruling
from eigendigit.page.ruling.tilt import angle_of_ruling
from eigendigit.page.ruling.tracing import trace

CROP = 240  # pixels: the side of the first look at one number
PAGE = 1100  # the same for a page or a table

# A closer look at small writing.
COMFORTABLE = 28  # pixels: the digit height that it aims for
TALL_ENOUGH = 0.7 * COMFORTABLE  # pixels: taller digits need none
HOPELESS = 9  # picture pixels: lower digits would gain nothing
BROADEST_PEN = 20  # pixels: no look is so close that strokes are broader
LEAST_ZOOM = 1.2  # times: less is not worth the time
MOST_ZOOM = 0.3  # the next look's factor over this one's, at least
# Digits that are blurred into specks, and so have no height yet.
BLURRED_SHADE = 0.4  # of the writing's
BLURRED_COUNT = 10  # marks, at least
BLURRED_MAJORITY = 1.5  # times as many as the digits
# Thin, small digits that have faded away altogether.
FADED_SHADE = 6  # shades: the trace that they leave
FADED_ZOOM = 3  # times: how much closer a look must be possible

# Writing that is paler than any ink, on a page with no other.
PALE_SHADE = 20  # shades: some of such writing has been missed
SMOOTH_GRAIN = 8  # shades, at most
PALE_BENDS = 2  # marks that bend like digits

# Strokes too blurred for the survey to measure, which would come out hollow.
BLURRED_PEN = 1.5  # their full width over that of their marks
PEN_SURPRISE = 1.3  # times the width that the look allowed for
ALLOWED_PEN = 5.5  # pixels: what any look allows for
SIDE_IN_PENS = 120  # the same, on a large sheet

# A picture that is all noise.
NOISE_STEP = 8  # pixels between samples
NOISE_SHARE = 0.9  # of them with the roughest grain
NOISE_FLOOR = ROUGHEST / 3  # shades: the grain of even the smoothest part
# Speckle, which a median may clear.
SPECKLE_COUNT = 500  # marks
SPECKLE_BLOCKS = 12  # each way
SPECKLE_COVER = 0.85  # share of the blocks with a mark; writing leaves margins
SPECKLE_SPREAD = 1.7  # upper over lower quartile of the heights; writing is more even
SPECKLE_UPRIGHT = 0.4  # share of marks taller than wide, if their shapes are random
SPECKLE_UPRIGHT_LEEWAY = 0.15
SPECKLE_HEIGHT = 40  # pixels: the median of such marks, at most
SPECKLE_WINDOW = 5  # pixels
# Dense writing is no speckle: from each mark to the next is along its lines, or across them.
ORDER_LENGTH = 6  # pixels: a smaller mark has the order of the pixels themselves
ORDER_SAMPLE = 300  # marks
ORDER = 0.2  # how far those directions agree, from 0 to 1; chance gives 0.06
ORDER_SHAPE = 0.25  # or the mean logarithm of width over height is so far from 0, as for words

# Ruling that is too steep to be traced as it lies.
STEEP = 0.1  # radians
SMALL_SHEET = 400  # pixels, longer side: up to here it is looked for only if something is left
LEFT_BEHIND = 0.5  # of the shorter side: the length of such a mark
LEAST_RULED_SIDE = 128  # pixels, shorter side: a smaller sheet's spectrum says too little
# The turn is kept if it reveals real rules.
RULE_LENGTH = 40  # pixels, at least
SIDE_IN_RULES = 16  # the same, on a large sheet
RULE_SLENDERNESS = 30  # length over width
RULE_SOLIDITY = 0.9
MANY_RULES = 4
LENGTH_OF_MANY = 0.4  # shorter sides, together
LENGTH_OF_FEW = 1.5  # the same for fewer, which might be slanted 1s


def find_writing(seen: Survey, side: int) -> Writing | None:
    """The picture's writing, or None if it is all noise. `side` is that of the first look.

    Digits in pieces are mended. On a page, the lines that lead up to numbers are rubbed out.
    """
    writing = _closest_look(seen, side)
    for repair in (mended, without_fillers) if side == PAGE else (mended,):
        if writing and (sheet := repair(writing)):
            writing = remove_ruling(sheet)
    return writing


def _closest_look(seen: Survey, side: int) -> Writing | None:
    """The writing, as the last of one or more looks finds it.

    Each look measures the darkness of a shrunken picture, and removes its ruling. Another follows

    1. at the same size, once, if the pen proves much broader than the survey said;
    2. at a larger size, if there are no marks but there is a trace of something;
    3. at a larger size, and of the used part only, if the digits are small.
    """
    closest, part, first = max(1, seen.pen / BROADEST_PEN), None, True
    factor = max(closest, np.sqrt(seen.grey.size) / side)
    while True:
        sheet = measure_darkness(seen, factor, part)
        if _is_noise(sheet):
            return None
        writing = _without_ruling(sheet)
        if part is None and _is_speckled(writing.marks):  # a part has lost its margins
            smooth = np.asarray(cv2.medianBlur(sheet.dark, SPECKLE_WINDOW), np.uint8)
            writing = remove_ruling(replace(sheet, dark=smooth))
            clear = 0 < len(writing.marks) < SPECKLE_COUNT or _stand_in_rows(writing.marks)
            return writing if clear else None
        pen = BLURRED_PEN * factor * writing.marks.usual_pen()
        allowed = factor * max(ALLOWED_PEN, np.sqrt(sheet.dark.size) / SIDE_IN_PENS)
        if first and pen > PEN_SURPRISE * max(seen.pen, allowed):
            seen, first = replace(seen, pen=pen), False
            continue
        first = False
        if not len(writing.marks) and factor > FADED_ZOOM * closest and (part := _traces(sheet)):
            factor = max(closest, MOST_ZOOM * factor)
            continue
        if side == PAGE and writing.shade < PALE_SHADE:
            writing = _stronger(writing)
        size, bold = _smaller_writing(writing.marks), factor * writing.marks.broad_pen()
        closest = max(closest, bold / BROADEST_PEN)
        if factor < LEAST_ZOOM * closest or size > TALL_ENOUGH or size * factor < HOPELESS:
            return writing
        factor = max(closest, factor * max(size / COMFORTABLE, MOST_ZOOM))
        part = writing.source.box(corners(writing.used_part()))
        seen = replace(seen, pen=max(seen.pen, bold))  # or a bold heading would come out hollow


def _stronger(pale: Writing) -> Writing:
    """The writing with what is too pale to be ink on most paper, if this is smooth enough."""
    sheet = pale.source
    if sheet.grain.mean() > SMOOTH_GRAIN or sheet.dark.max() < FADED_SHADE:
        return pale
    writing = remove_ruling(replace(sheet, dark=np.asarray(cv2.add(sheet.dark, sheet.dark))))
    return writing if are_bent(writing.marks).sum() >= PALE_BENDS else pale


def _is_noise(sheet: Sheet) -> bool:
    rough = np.mean(sheet.grain[::NOISE_STEP, ::NOISE_STEP] >= ROUGHEST)
    return bool(rough > NOISE_SHARE and sheet.grain.min() > NOISE_FLOOR)


def _traces(sheet: Sheet) -> Box | None:
    """The part of the picture that holds all that is even slightly dark, if anything is."""
    x, y, width, height = cv2.boundingRect((sheet.dark > FADED_SHADE).view(np.uint8))
    around = x - ROOM, y - ROOM, x + width + ROOM, y + height + ROOM
    return sheet.box(corners(around)) if width else None


def _is_speckled(marks: Marks) -> bool:
    """Whether marks lie everywhere, without the margins, even height or rows of writing."""
    marks = marks[~marks.aside]
    if len(marks) < SPECKLE_COUNT:
        return False
    blocks = (marks.centre / marks.labels.shape[::-1] * SPECKLE_BLOCKS).astype(int)
    covered = len(set((blocks @ (1, SPECKLE_BLOCKS)).tolist())) > SPECKLE_COVER * SPECKLE_BLOCKS**2
    low, middle, high = np.quantile(marks.height, [0.25, 0.5, 0.75])
    upright = np.mean(marks.height > marks.width)
    shapeless = abs(upright - SPECKLE_UPRIGHT) < SPECKLE_UPRIGHT_LEEWAY and middle < SPECKLE_HEIGHT
    uneven = high > SPECKLE_SPREAD * low
    return bool(covered and (uneven or shapeless)) and not _stand_in_rows(marks)


def _stand_in_rows(marks: Marks) -> bool:
    """Whether the marks, or the steps to their neighbours, run one way or square to it."""
    marks = marks[np.maximum(marks.width, marks.height) >= ORDER_LENGTH]
    places = marks.centre @ (1, 1j)
    if len(places) < ORDER_SAMPLE:
        return False
    if abs(np.log(marks.width / marks.height).mean()) > ORDER_SHAPE:
        return True
    steps = places[:: len(places) // ORDER_SAMPLE, None] - places
    nearest = np.where(steps == 0, np.inf, np.abs(steps)).argmin(axis=1)
    angles = np.angle(steps[np.arange(len(steps)), nearest])
    return bool(abs(np.exp(4j * angles).mean()) > ORDER)


def _smaller_writing(marks: Marks) -> float:
    """The height of the smaller digits, counting what may be digits blurred into specks."""
    size = marks.small_height()
    dark = marks.shade > BLURRED_SHADE * marks.usual_shade()
    blurred = marks[(marks.height < SMALLEST) & ~marks.aside & dark]
    enough = max(BLURRED_COUNT, BLURRED_MAJORITY * marks.could_be_digit.sum()) if size else 0
    return float(blurred.height.max()) if len(blurred) > enough else size


def _without_ruling(sheet: Sheet) -> Writing:
    """On a small sheet, steep ruling is looked for only if something long was left behind."""
    if max(sheet.dark.shape) > SMALL_SHEET:
        return remove_ruling(_with_level_ruling(sheet))
    writing = remove_ruling(sheet)
    longest = np.hypot(writing.marks.width, writing.marks.height).max(initial=0)
    if longest < LEFT_BEHIND * min(sheet.dark.shape):
        return writing
    level = _with_level_ruling(sheet)
    return writing if level is sheet else remove_ruling(level)


def _with_level_ruling(sheet: Sheet) -> Sheet:
    """Turn the sheet if it has ruling too steep to be traced as it lies."""
    side = min(sheet.dark.shape)
    if side < LEAST_RULED_SIDE or abs(angle := angle_of_ruling(sheet)) < STEEP:
        return sheet
    turned = sheet.warped(rotation(angle))
    lengths = []
    for dark, grain in (
        (turned.dark, turned.grain),
        (transposed(turned.dark), transposed(turned.grain)),
    ):
        lines = trace(dark, grain, max(RULE_LENGTH, side / SIDE_IN_RULES))
        ruled = (lines.length > RULE_SLENDERNESS * lines.width) & (np.abs(lines.slope) < STEEP)
        lengths += lines.length[ruled & (lines.solidity > RULE_SOLIDITY)].tolist()
    enough = (LENGTH_OF_FEW if len(lengths) < MANY_RULES else LENGTH_OF_MANY) * side
    return turned if len(lengths) > 1 and sum(lengths) > enough else sheet
