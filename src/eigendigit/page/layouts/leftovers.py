"""The audit of a page: finding the writing among the marks that its lines have left over.

Lines are found at the size and the shade of the main writing. Whatever is much smaller or fainter
is taken up here, one clump at a time and on its own terms. Lengths are in a mark's own heights.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.doubts import (
    FIRM_SHADE,
    NEXT_DIGIT,
    are_shreds,
    fit_in,
    is_clear_writing,
    place_of,
)
from eigendigit.page.layouts.place import GREY_HEIGHT, Place, frame_around
from eigendigit.page.marks.lines import Line, find_lines
from eigendigit.page.marks.marks import LEGIBLE_HEIGHT, Marks, are_bent, find_marks
from eigendigit.page.marks.spacing import split_numbers
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.darkness import measure_darkness
from eigendigit.page.paper.desk import NO_DESK
from eigendigit.page.paper.sheet import corners, labelled, project
from eigendigit.page.paper.survey import Survey
from eigendigit.page.ruling.removal import Writing

# Marks that may be writing.
LEAST_HEIGHT = 4  # pixels
FLATTEST = 8  # width over height: anything wider is a shred of a rule
SMALLER = 0.45  # of the height of the page's digits, or its line's: it is another hand's
AMONG = 0.15  # of a digit's height: a mark so near its box is part of its number, as in ½
OVER_GRAIN = 2.5  # its shade over the grain, at least

# They clump with their neighbours along a line.
CLUMP_REACH = 0.6  # each way
ACROSS = np.array([-1, 0, 1, 0])
CLUMP_GRID = 2  # pixels to one of the mask that joins them

# A closer look, for a clump that the sheet shows too small.
SMALL = 14  # pixels
CLOSER = 24  # pixels: the height that it aims for
LEAST_ZOOM = 1.3  # times
ROOM = 1.2  # around the clump

# A clump of one mark is a point, a comma or a speck, unless it is digits that run together.
RUN_TOGETHER = 1.2  # width over height
NARROWEST = 0.95  # the same: a narrower clump in a line is one small digit of it, in pieces

ONE_PIXELS = 13  # of the picture: the least height of a dark stroke that may be a 1
ONE_HEIGHT = 0.7  # of the page's digits: the same for a pale one
PALE_BENDS = 2  # marks that bend: a very pale clump with fewer may be the edge of a shadow

# Writing that is too small to read still bends, and stands in a row.
TINY_BEND = 1.15  # a stroke's length over the longer side of its box
TINY_LENGTH = 2.2  # the width of such marks together
TINY_ROW = 1.4  # their height together
TINY_SHADE = 40  # shades


class Leftover(NamedTuple):
    """A clump of marks with the places in it, from left to right."""

    marks: Marks
    places: list[Place]


def leftovers(marks: Marks, lines: list[Line], writing: Writing) -> Iterator[Leftover]:
    """The writing among the marks that is no digit, point or sign of the lines found in them.

    1. Take the marks that are not tall in a line, and do not lie among its digits.
    2. Join neighbours into clumps. One that is a single point or dash stays with its line.
    3. Look at each more closely if it is small, and find the numbers in it.
    """
    size, tall = _standing(marks, lines)
    main = tall & (marks.height > SMALLER * np.maximum(size, writing.digit))
    settled = tall & (marks.height > SMALLER * size)  # in a line of its own small size
    loose = (marks.height >= LEAST_HEIGHT) & (marks.width < FLATTEST * marks.height) & ~main
    loose &= (marks.shade > OVER_GRAIN * marks.grain) & ~marks.aside & ~marks.cut
    if not (loose & ~settled).any():
        return
    digits = marks[main]
    loose[loose] = ~_are_among(marks[loose], digits, (0, 0)) & ~are_shreds(marks[loose], writing)
    among = _are_among(marks, digits, (AMONG, 0))
    if (pieces := loose & tall & ~settled).any():  # such as the loose top of a 5
        loose &= ~(pieces & _are_among(marks, digits, (0, SMALLER)))
    for members in _clumps(marks, np.flatnonzero(loose)):
        clump, attached = marks[members], bool(size[members].any())
        if settled[members].all() or among[members].all():
            continue
        if not _stands_alone(clump, attached, digits, writing):
            continue
        if places := _places(clump, writing, attached, _room(clump, digits)):
            low, high = np.reshape(clump.bounds(), (2, 2))
            within = (marks.centre >= low - 1) & (marks.centre <= high + 1)  # its crumbs too
            yield Leftover(marks[within.all(axis=1) & ~main], places)


def _stands_alone(clump: Marks, attached: bool, digits: Marks, writing: Writing) -> bool:
    """Whether a clump may be a field of its own, and is no speck or part of a number."""
    left, top, right, bottom = clump.bounds()
    width, height = right - left, bottom - top
    if len(clump) > 1 or width >= RUN_TOGETHER * height:
        return not attached or width >= NARROWEST * height
    speck = height * clump.sheet.scale < LEGIBLE_HEIGHT
    return not (attached or speck or _is_faint_digit(clump, digits, writing))


def _standing(marks: Marks, lines: list[Line]) -> tuple[Array, Array]:
    """The digit height of each mark's line, or 0 if it has none; and whether it is tall there."""
    labels = [some.label.astype(np.intp) for some in (marks, *(line.marks for line in lines))]
    sizes, tall = np.zeros((2, np.concatenate(labels).max(initial=0) + 1))
    for line, own in zip(lines, labels[1:], strict=True):
        sizes[own], tall[own] = line.size, line.tall
    return sizes[labels[0]], tall[labels[0]] > 0


def _is_faint_digit(mark: Marks, digits: Marks, writing: Writing) -> bool:
    """Whether the mark may be one more digit of a number, which is in doubt for that."""
    (x, y), reach = mark.centre[0], NEXT_DIGIT * digits.height
    beside = (digits.left - reach < x) & (digits.right + reach > x)
    beside &= (digits.top < y) & (digits.bottom > y)
    return bool(beside.any()) and mark.label[0] in writing.faint.label


def _mask(marks: Marks, boxes: Array) -> Array:
    mask = np.zeros(np.floor_divide(marks.labels.shape, CLUMP_GRID) + 1, np.uint8)
    for left, top, right, bottom in np.maximum(boxes // CLUMP_GRID, 0).astype(int).tolist():
        mask[top : bottom + 1, left : right + 1] = 1
    return mask


def _under(mask: Array, marks: Marks) -> Array:
    x, y = (marks.centre // CLUMP_GRID).astype(int).T
    return np.asarray(mask[y, x])


def _are_among(marks: Marks, digits: Marks, reach: tuple[float, float]) -> Array:
    """Which marks lie in the box of a digit, or within reach, so that its crop shows them."""
    boxes = digits.boxes + digits.height[:, None] * (-reach[0], -reach[1], *reach)
    return np.asarray(_under(_mask(marks, boxes), marks) > 0)


def _clumps(marks: Marks, which: Array) -> list[Array]:
    """The indices `which`, sorted into groups of neighbours."""
    if not len(which):
        return []
    marks = marks[which]
    boxes = marks.boxes + CLUMP_REACH * marks.height[:, None] * ACROSS
    owners = _under(labelled(_mask(marks, boxes))[1], marks)
    order = np.argsort(owners, kind="stable")
    return np.split(which[order], np.flatnonzero(np.diff(owners[order])) + 1)


def _room(clump: Marks, digits: Marks) -> Array:
    """The left and right (x, y) of the clump's stretch, which ends half-way to these digits."""
    left, top, right, bottom = clump.bounds()
    level, reach = (digits.top < bottom) & (digits.bottom > top), 2 * (bottom - top)
    before = digits.right[level & (digits.right < right)].max(initial=left - reach)
    after = digits.left[level & (digits.left > left)].min(initial=right + reach)
    return np.asarray(np.divide([(before + left, top + bottom), (right + after, top + bottom)], 2))


def _places(clump: Marks, writing: Writing, attached: bool, room: Array) -> list[Place]:
    """The numbers and words in a clump. Beside a number, only sure writing counts."""
    marks = _closer(clump)
    own = replace(writing, marks=marks)
    if marks is not clump:  # the ruling is in another frame
        none = writing.strikes[:0]
        own = Writing(marks.sheet, marks, none, none, none, np.zeros((0, 2)))
    to_own = np.linalg.inv(marks.sheet.to_picture) @ clump.sheet.to_picture
    left, right = project(to_own, room)[:, 0]
    lines, limits = find_lines(marks), (left, -np.inf, right, np.inf)
    rows = split_numbers(lines, [np.zeros(len(line.marks) - 1) for line in lines])
    places = []
    for number, unsure in (number for row in rows for number in row):
        digits = number.marks[number.tall]
        sure = is_clear_writing(digits, own, writing.shade)
        if sure or (not attached and _may_be_digits(digits, writing)):
            place = place_of(number, own, 1, 1, Doubt.GAP if unsure else None, limits)
            pale = not len(digits.without_ghosts(writing.shade))
            if not sure or clump.near_desk.any() or (pale and are_bent(digits).sum() < PALE_BENDS):
                place = replace(
                    place, doubt=Doubt.PALE if fit_in(digits, writing) else Doubt.SLIGHT
                )
            elif pale:
                place = replace(place, doubt=Doubt.PALE)
            places.append(place)
    if not places and not attached and writing.digit and _is_tiny_writing(marks):
        return [_tiny_place(marks)]
    return places


def _may_be_digits(marks: Marks, writing: Writing) -> bool:
    """Whether marks are worth reading. A lone straight stroke is, if it is a firm or a tall 1."""
    if len(marks) > 1 or are_bent(marks).any():
        return True
    height = marks.height[0] * marks.sheet.scale
    firm = marks.shade[0] > FIRM_SHADE * writing.shade and height > ONE_PIXELS
    tall = height > ONE_HEIGHT * writing.digit * writing.marks.sheet.scale
    return bool((firm or tall) and marks.width[0] < marks.height[0])


def _closer(clump: Marks) -> Marks:
    """The clump's marks, found again in the picture if that shows them much larger."""
    sheet, height = clump.sheet, float(clump.height.max())
    factor = max(1, sheet.scale * height / CLOSER)
    if height >= SMALL or sheet.scale < LEAST_ZOOM * factor:
        return clump
    bounds = np.array(clump.bounds())
    part = sheet.box(corners(tuple(bounds + ROOM * height * np.array([-1, -1, 1, 1]))))
    white = float(sheet.picture[part[1] : part[3], part[0] : part[2]].max())
    near = measure_darkness(Survey(sheet.picture, 0, white, NO_DESK, False, None), factor, part)
    turn = np.eye(3)
    turn[:2, :2] = np.linalg.inv(sheet.to_picture)[:2, :2] * sheet.scale
    marks = find_marks(near if np.allclose(turn, np.eye(3), atol=0.02) else near.warped(turn))
    centres = project(np.linalg.inv(sheet.to_picture) @ marks.sheet.to_picture, marks.centre)
    reach = CLUMP_REACH * height, 1
    return marks[((centres > bounds[:2] - reach) & (centres < bounds[2:] + reach)).all(axis=1)]


def _is_tiny_writing(marks: Marks) -> bool:
    """Whether marks that are too low to be digits are drawn like writing, and stand in a row."""
    if not len(marks) or marks.height.max() >= LEGIBLE_HEIGHT:
        return False
    bent = marks.area > TINY_BEND * marks.pen * np.maximum(marks.width, marks.height)
    drawn = marks[bent & (marks.shade > TINY_SHADE) & (marks.height > LEAST_HEIGHT)]
    height = marks.height.max()
    in_row = np.ptp(marks.bounds()[1::2]) < TINY_ROW * height
    return bool(in_row and drawn.width.sum() > TINY_LENGTH * height)


def _tiny_place(marks: Marks) -> Place:
    sheet, bounds = marks.sheet, marks.bounds()
    frame = frame_around(bounds, float(marks.height.max()))
    grey = cut_out(sheet.picture, sheet.to_picture, frame, GREY_HEIGHT)
    return Place(None, 1, 1, sheet.box(corners(bounds)), grey, marks.ink(), Doubt.TINY)
