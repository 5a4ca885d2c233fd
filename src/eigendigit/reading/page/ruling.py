"""Telling rules, underlines and walls from the straight strokes of digits, and removing them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.reading.page.marks import Marks, find_marks
from eigendigit.reading.page.sheet import Sheet, project, rotation
from eigendigit.reading.page.tilt import levelling
from eigendigit.reading.page.tracing import STEP, Lines, erase, trace


@dataclass(frozen=True)
class Writing:
    """A sheet's ink without its ruling, and the ruling that was removed."""

    source: Sheet  # with its ruling
    marks: Marks
    level: Lines
    upright: Lines  # traced in the transposed sheet, so x and y change places
    strikes: Lines  # the level lines that are not ruling or walls, so may strike a number out
    possible_ones: Array  # the (x, y) of walls that might be 1s

    @property
    def is_noise(self) -> bool:
        return False

    def turned(self, turns: int) -> "Writing":
        return remove_ruling(self.source.warped(rotation(turns * np.pi / 2)))

    def levelled(self, least: float = 0) -> "Writing":
        """With level lines of writing, if they are tilted by at least this many radians."""
        matrix = levelling(self.marks, self.level)
        if matrix is None or abs(matrix[0, 1]) < least:
            return self
        left, top, right, bottom = self.marks.bounds()
        old = self.marks.sheet
        sheet = old.warped(matrix, (left - 20, top - 20, right + 20, bottom + 20))
        matrix = np.linalg.inv(sheet.to_picture) @ old.to_picture
        height, width = sheet.dark.shape
        return Writing(
            self.source,
            find_marks(sheet),
            self.level.mapped(matrix, width),
            self.upright.mapped(matrix[[1, 0, 2]][:, [1, 0, 2]], height),
            self.strikes.mapped(matrix, width),
            project(matrix, self.possible_ones),
        )


def junctions(level: Lines, upright: Lines, slack: float = 0) -> Array:
    """Rows of (level line, upright line, x, y), wherever two meet or end close to each other."""
    return _junctions(
        np.column_stack([level.start, level.stop, level.width]),
        level.path,
        np.column_stack([upright.start, upright.stop, upright.width]),
        upright.path,
        float(slack),
    )


@kernel
def _junctions(level: Array, ys: Array, upright: Array, xs: Array, slack: float) -> Array:
    middles = [xs[j, int((upright[j, 0] + upright[j, 1]) / 2 / STEP)] for j in range(len(upright))]
    found, count = np.empty((256, 4)), 0
    for i in range(len(level)):
        for j in range(len(upright)):
            x, reach = float(middles[j]), STEP + 2 + slack + level[i, 2] + upright[j, 2]
            far = reach + 0.15 * (upright[j, 1] - upright[j, 0])
            if not level[i, 0] - far < x < level[i, 1] + far:
                continue
            y = 0.0
            for _ in range(3):
                y = ys[i, min(max(int(x / STEP), 0), ys.shape[1] - 1)]
                x = xs[j, min(max(int(y / STEP), 0), xs.shape[1] - 1)]
            if not level[i, 0] - reach < x < level[i, 1] + reach:
                continue
            if upright[j, 0] - reach < y < upright[j, 1] + reach:
                if count == len(found):
                    found = np.concatenate((found, found))
                found[count, 0], found[count, 1], found[count, 2], found[count, 3] = i, j, x, y
                count += 1
    return found[:count]


class _Web:
    """All traced lines, the level ones first, and how they hold each other."""

    def __init__(self, sheet: Sheet, level: Lines, upright: Lines) -> None:
        self.is_level = np.arange(len(level) + len(upright)) < len(level)
        start, stop, self.width, self.shade, self.wobble, self.slope = (
            np.concatenate([getattr(level, name), getattr(upright, name)])
            for name in ("start", "stop", "width", "shade", "wobble", "slope")
        )
        self.length = stop - start
        ends = np.concatenate([level.ends(), upright.ends()[..., ::-1]])
        inward = ends + np.clip(ends[:, ::-1] - ends, -40, 40) / 2
        margin = sheet.margin(ends)
        alongside = (margin < 2 + self.width[:, None]).all(axis=1)
        self.at_edge = (margin < STEP + 2) & (
            (sheet.margin(inward) > margin + 1) | alongside[:, None]
        )
        met = junctions(level, upright)
        across, down = met[:, 0].astype(np.intp), met[:, 1].astype(np.intp) + len(level)
        # Each junction is listed twice, once from the side of each line.
        self.line, self.other = np.concatenate([across, down]), np.concatenate([down, across])
        place = np.concatenate([met[:, 2], met[:, 3]])
        slack = STEP + 2 + self.width[self.other] + 0.03 * self.length[self.line]
        self.at_end = (
            np.stack([place - start[self.line], stop[self.line] - place], 1) < slack[:, None]
        )
        self.at_corner = self.at_end.any(axis=1) & np.roll(self.at_end.any(axis=1), len(met))

    def count(self, junction: Array) -> Array:
        """For each line, how many of its junctions are among those chosen."""
        return np.bincount(self.line[junction], minlength=len(self.length))

    def held_ends(self, holders: Array) -> Array:
        """How many ends of each line are on one of `holders`, or on the picture's edge."""
        held = [self.count(holders[self.other] & self.at_end[:, end]) > 0 for end in (0, 1)]
        return np.asarray((np.stack(held, axis=1) | self.at_edge).sum(axis=1))

    def frames(self, sure: Array, possible: Array) -> Array:
        """`sure`, and the most of `possible` that can all have both ends held."""
        chosen = sure | possible
        while (loose := chosen & ~sure & (self.held_ends(chosen) < 2)).any():
            chosen = chosen & ~loose
        return np.asarray(chosen)

    def loose(self, chosen: Array) -> Array:
        """The lines that neither run to a wall or the edge at both ends, nor have many like them."""
        weight = np.log(self.shade * self.width)
        rules = np.sort(
            weight[chosen & self.is_level & (self.length > 0.4 * self.length.max(initial=0))]
        )
        alike = np.searchsorted(rules, weight + 0.35) - np.searchsorted(rules, weight - 0.35)
        return np.asarray(
            (alike < 3) & ((self.held_ends(chosen) < 2) | (self.count(chosen[self.other]) < 3))
        )

    def suspects(self) -> Array:
        """The lines to leave out while measuring the digits, whose size is not yet known."""
        thin = self.length > 14 * self.width
        crossing = self.count(thin[self.other]) >= 3
        straight = self.wobble < 0.3 + 0.006 * self.length
        to_edge = self.at_edge.any(axis=1) & straight & (self.length > 25 * self.width)
        return self.frames(
            thin & (self.is_level | crossing | to_edge), self.length > 6 * self.width
        )

    def ruling(self, digit: float) -> Array:
        """The lines that are no part of digits of this height."""
        size, edges = self.length / digit, self.at_edge.sum(axis=1)
        long = np.where(self.is_level, size > 2.5, (size > 3.5) & (self.length > 30 * self.width))
        long |= (edges == 1) & (size > 2) | (edges == 2) & (size > 1.3)
        long |= (self.count(long[self.other]) >= 2) & (size > 2.6)
        long |= (self.held_ends(long) > 0) & (size > 2.6)
        straight = self.wobble < 0.3 + 0.012 * self.length
        chosen = self.frames(long, straight & (size > np.where(self.is_level, 0.7, 1.02)))
        # A short upright between two rules may be a 1. A wall is a corner, or looks like them.
        holds = chosen[self.other] & (self.length[self.other] > 0.7 * digit)
        corner = self.count(holds & self.at_corner) > 0
        boxed = self.count(holds & self.at_corner & chosen[self.line]) > 0
        weight = self.shade * self.width
        alike = np.abs(np.log(weight[self.line] / weight[self.other])) < 0.55
        square = np.abs(self.slope[self.line] + self.slope[self.other]) < 0.05
        like_wall = self.count(holds & alike & square & boxed[self.other]) > 0
        return self.frames(long, chosen & (self.is_level | corner | like_wall | (size > 1.8)))

    def ruling_of_empty_sheet(self, suspects: Array) -> Array:
        """With nothing else on the sheet, a few straight strokes that form no frame are digits."""
        many = suspects & (self.length > 25 * self.width)
        ruled = many & (
            (self.is_level & (self.count(~suspects[self.other]) == 0)) | (many.sum() > 3)
        )
        lone = (
            ~self.is_level
            & (self.count(suspects[self.other]) == 0)
            & (self.length < 40 * self.width)
        )
        return self.frames(ruled & (self.is_level | (self.held_ends(many) > 0)), suspects & ~lone)


def remove_ruling(sheet: Sheet) -> Writing:
    """Find the ink that is writing.

    What counts as a rule depends on the size of the digits, and that cannot be measured while
    rules join them up. So all suspects go first, and the real choice follows the measurement.
    """
    shortest = max(14.0, np.sqrt(sheet.dark.size) / 90)
    level = trace(sheet.dark, sheet.grain, shortest)
    upright = trace(
        np.asarray(cv2.transpose(sheet.dark)), np.asarray(cv2.transpose(sheet.grain)), shortest
    )
    web = _Web(sheet, level, upright)

    def without(chosen: Array) -> Writing:
        across, down = level[chosen[web.is_level]], upright[chosen[~web.is_level]]
        dark = sheet.dark.copy()
        erase(dark, across)
        if len(down):
            turned = np.asarray(cv2.transpose(dark))
            erase(turned, down)
            dark = np.asarray(cv2.transpose(turned))
        marks = find_marks(replace(sheet, dark=dark))
        strikes = level[(chosen & web.loose(chosen))[web.is_level]]
        return Writing(sheet, marks, across, down, strikes, np.zeros((0, 2)))

    suspects = web.suspects()
    writing = without(suspects)
    digit = writing.marks.usual_height()
    chosen = web.ruling(digit) if digit else web.ruling_of_empty_sheet(suspects)
    return writing if np.array_equal(chosen, suspects) else without(chosen)
