"""A sheet's writing, with its rules, underlines and walls taken out."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.threads import map_ordered
from eigendigit.page.marks.marks import Marks, find_marks
from eigendigit.page.marks.rings import without_rings
from eigendigit.page.paper.sheet import Sheet, project, rotation, transposed
from eigendigit.page.ruling import choosing
from eigendigit.page.ruling.broken import broken_lines
from eigendigit.page.ruling.combs import with_missing_walls
from eigendigit.page.ruling.erasing import are_slivers, erase
from eigendigit.page.ruling.network import Network
from eigendigit.page.ruling.tilt import levelling
from eigendigit.page.ruling.tracing import Lines, trace

ROOM = 30  # pixels that are kept around the used part of a sheet
FAINT_SHARES = 0.15, 0.4  # of the writing's shade: a mark between them may or may not be a digit
FAINT_OVER_GRAIN = 3.2  # times the grain: a fainter one is a blotch in rough paper

SHORTEST = 14.0  # pixels: no shorter line is traced
SIDE_IN_SHORTEST = 90  # the same, on a large sheet
TWO_THREADS = 500_000  # pixels: a larger sheet is traced both ways at once
# A sheet with no ruling skips the rest. It has no frame, and no line longer than a stroke.
SPANNING = 0.8  # of the sheet's shorter side: a longer line is always examined
FRAME_LINES = 2  # each way
LONGEST_STROKE = 1.02  # digit heights
BROKEN_MARKS = 30  # a sheet with fewer has no dotted lines that matter
TRACED_WEIGHT = 0.8  # a stroke's shade times width when it is traced, over the same as a mark


@dataclass(frozen=True)
class Writing:
    """A sheet's ink without its ruling, and the ruling that was removed."""

    source: Sheet  # with its ruling
    marks: Marks
    level: Lines
    upright: Lines  # traced in the transposed sheet, so x and y change places
    strikes: Lines  # the level lines that are not ruling or walls, so may strike a number out
    possible_ones: Array  # the (x, y) of walls that might be 1s

    @cached_property
    def faint(self) -> Marks:
        """The digit-like marks that may be left out for being much fainter than the writing."""
        marks, (least, most) = self.marks, FAINT_SHARES
        if marks.shade.min(initial=255) > most * marks.shade.max(initial=0):
            return marks[:0]
        share = marks.shade / max(marks.usual_shade(), 1)
        clear = marks.shade > FAINT_OVER_GRAIN * marks.grain
        return marks[marks.could_be_digit & clear & (share > least) & (share < most)]

    @cached_property
    def digit(self) -> float:
        """The usual height of a digit, or 0 if there is none."""
        return self.marks.usual_height()

    @cached_property
    def shade(self) -> float:
        return self.marks.usual_shade()

    @cached_property
    def pen(self) -> float:
        return self.marks.usual_pen()

    @cached_property
    def cut(self) -> Marks:
        """The marks that the picture's edge runs through."""
        return self.marks[self.marks.cut]

    def used_part(self) -> tuple[float, ...]:
        """The box that holds all the ink and ruling, with some room around it."""
        ends = self.marks.boxes, self.level.ends(), self.upright.ends()[..., ::-1]
        points = np.concatenate([some.reshape(-1, 2) for some in ends])
        return (*points.min(axis=0) - ROOM, *points.max(axis=0) + ROOM)

    def turned(self, turns: int) -> "Writing":
        """The writing found afresh after quarter turns, as `np.rot90` counts them."""
        return remove_ruling(self.source.warped(rotation(turns * np.pi / 2)))

    def with_broken_lines(self) -> "Writing":
        """The writing with dotted and dashed lines among its ruling, and without their pieces."""
        level, across = broken_lines(self.marks, False)
        upright, down = broken_lines(self.marks, True)
        if not (pieces := across | down).any():
            return self
        level, upright = self.level + level, self.upright + upright
        return replace(self, marks=self.marks[~pieces], level=level, upright=upright)

    def with_strokes(self, strokes: Array) -> "Writing":
        """The writing with some of the erased uprights put back, since they are digits."""
        upright, ones = self.upright[~strokes], self.possible_ones
        middles = self.upright[strokes].ends().mean(axis=1)[:, ::-1]
        settled = (np.abs(ones[:, None] - middles).max(axis=2) < 1).any(axis=1)
        marks = _without(self.source, self.level, upright)
        restored = replace(self, marks=marks, upright=upright, possible_ones=ones[~settled])
        return restored.with_broken_lines()

    def levelled(self, least: float = 0) -> "Writing":
        """With level lines of writing, if they are tilted by at least this many radians."""
        matrix = levelling(self.marks, self.level)
        if matrix is None or abs(matrix[0, 1]) < least:
            return self
        old = self.marks.sheet
        sheet = old.warped(matrix, self.used_part())
        matrix = np.linalg.inv(sheet.to_picture) @ old.to_picture
        height, width = sheet.dark.shape
        level = self.level.mapped(matrix, width)
        upright = self.upright.mapped(matrix[[1, 0, 2]][:, [1, 0, 2]], height)
        return Writing(
            self.source,
            _marks_between(sheet, level, upright),
            level,
            upright,
            self.strikes.mapped(matrix, width),
            project(matrix, self.possible_ones),
        )


def remove_ruling(sheet: Sheet) -> Writing:
    """Find the ink that is writing.

    What counts as a rule depends on the size of the digits, and that cannot be measured while
    rules join them up. So all suspects go first, and the real choice follows the measurement.

    1. Trace every straight line, level and upright.
    2. Erase all that may be ruling, and measure the digits that are left.
    3. Choose the lines that are ruling beside digits of that size.
    4. Add the walls of a comb that digits hid.
    5. Erase the chosen lines from the original sheet, and find its marks.
    6. Take the dotted and dashed lines too, whose pieces would pass for writing.
    """
    writing = _without_unbroken_lines(sheet)
    return writing.with_broken_lines() if len(writing.marks) >= BROKEN_MARKS else writing


def _without_unbroken_lines(sheet: Sheet) -> Writing:
    level, upright = trace_both_ways(sheet)
    longest = max(level.length.max(initial=0), upright.length.max(initial=0))
    if longest < SPANNING * min(sheet.dark.shape) and min(len(level), len(upright)) < FRAME_LINES:
        marks = without_rings(find_marks(sheet))
        if longest <= LONGEST_STROKE * marks.usual_height() or not longest:
            none = np.zeros(0, np.intp)
            return Writing(sheet, marks, level[none], upright[none], level[none], np.zeros((0, 2)))
    network = Network(sheet, level, upright)
    is_level = network.is_level

    suspects = choosing.suspects(network)
    marks = _without(sheet, level[suspects[is_level]], upright[suspects[~is_level]])
    if digit := marks.usual_height():
        pen, tall = weight_of_strokes(marks), marks.large_height()
        chosen, ones = choosing.ruling(network, digit, pen, tall, marks.usual_pen())
    else:
        chosen, ones = choosing.ruling_of_empty_sheet(network, suspects), np.zeros_like(suspects)
    across, walls = level[chosen[is_level]], upright[chosen[~is_level]]
    down = with_missing_walls(sheet.dark, across, walls, digit)
    if len(down) > len(walls) or not np.array_equal(chosen, suspects):
        del marks  # so that the new ones get their memory
        marks = _without(sheet, across, down)
    strikes = level[choosing.strikes(network, chosen)[is_level]] if len(across) else across
    return Writing(sheet, marks, across, down, strikes, network.middle[ones])


def weight_of_strokes(marks: Marks) -> float:
    """The log(shade × width) of a traced stroke of the writing; infinite if there is none."""
    return float(np.log(TRACED_WEIGHT * marks.usual_shade() * marks.usual_pen() or np.inf))


def trace_both_ways(sheet: Sheet) -> tuple[Lines, Lines]:
    """The sheet's level lines and its upright ones, be they ruling or strokes."""
    shortest = max(SHORTEST, np.sqrt(sheet.dark.size) / SIDE_IN_SHORTEST)

    def one_way(upright: bool) -> Lines:
        if upright:
            return trace(transposed(sheet.dark), transposed(sheet.grain), shortest)
        return trace(sheet.dark, sheet.grain, shortest)

    spread = map_ordered if sheet.dark.size > TWO_THREADS else map
    level, upright = spread(one_way, (False, True))
    return level, upright


def _without(sheet: Sheet, level: Lines, upright: Lines) -> Marks:
    dark = sheet.dark.copy()
    erase(dark, level)
    if len(upright):
        turned = transposed(dark)
        erase(turned, upright)
        cv2.transpose(turned, dark)
    return _marks_between(replace(sheet, dark=dark), level, upright)


def _marks_between(sheet: Sheet, level: Lines, upright: Lines) -> Marks:
    marks = find_marks(sheet)
    for lines in (level, upright):
        if len(lines):
            marks = marks[~are_slivers(marks, lines, lines is upright)]
    return without_rings(marks)
