"""The traced lines of a sheet, and how they meet. A line's weight is log(shade × width)."""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.paper.sheet import Sheet, transposed
from eigendigit.page.ruling.junctions import BREAK_REACH, breaks, junctions
from eigendigit.page.ruling.tracing import Lines


@dataclass(frozen=True)
class Straightness:
    """How much a line may wobble."""

    pixels: float
    of_length: float  # on top of that


SOLID = 0.88  # share of a line's length with no gap
EDGE_REACH = 3  # pixels: a line that stops so near the picture's edge runs off it

# A junction at the end of a line.
END_PIXELS = 3  # the line may overshoot by this, and the other's width
END_OF_LENGTH = 0.04  # of its length, on top of that
END_SHORTFALL = 0.8  # of all that, if it falls short instead

# Two lines that were made together.
SQUARE_SLOPE = 0.11  # off a right angle
ALIKE_WEIGHT = 0.8  # apart

# The stems of a column of digits, traced as one line that jumps the gap before each rule.
JUMP_SOLIDITY = 0.78, 0.96
JUMP_SHARE = 0.7  # of its crossings with a gap beside them

# The lines of ruled or squared paper: many, long and close. No digits look like that.
RULED_SLENDERNESS = 35  # length over width
RULED_STRAIGHT = Straightness(0.3, 0.01)
RULED_EXPOSURE = 0.6
RULED_COUNT = 4  # lines; also how many of them a crossing line must meet
RULED_LENGTH = 0.5  # of the longest
RULED_PITCHES = 4  # their length over the distance between them
RULED_LEEWAY = 0.25  # of that distance
RULED_EVEN = 0.6  # share of the steps within that leeway

TWIN_LEEWAY = 0.1  # of their length, between the levels and the lengths of two walls

# The pieces of one faded wall. These are added up.
IN_LINE_PIXELS, IN_LINE_SLOPE = 2, 0.004

LINE_STRIDE = 1e6  # pixels: longer than any line, so that (line, place) sorts as one number


class Network:
    """All traced lines, the level ones first, and their junctions. Methods pass masks of lines.

    Each junction is listed twice, once from the side of each line: as (`line`, `other`), at
    `place` along `line`. So `count(chosen[other])` is how many chosen lines each line meets.
    """

    def __init__(self, sheet: Sheet, level: Lines, upright: Lines) -> None:
        self.is_level = np.arange(len(level) + len(upright)) < len(level)
        start, stop, self.width, self.shade, self.wobble, self.solidity, self.exposure = (
            np.concatenate([getattr(level, name), getattr(upright, name)])
            for name in ("start", "stop", "width", "shade", "wobble", "solidity", "exposure")
        )
        self.length, self.solid = stop - start, self.solidity > SOLID
        self.dotted = np.concatenate([level.dotted, upright.dotted])
        self.slenderness = self.length / self.width
        self.weight = np.log(self.shade * self.width)
        ends = np.concatenate([level.ends(), upright.ends()[..., ::-1]])
        run = ends[:, 1] - ends[:, 0]
        self.slope = np.where(self.is_level, run[:, 1], run[:, 0]) / self.length
        self.middle = ends.mean(axis=1)
        onward = EDGE_REACH * run / self.length[:, None]
        self.at_edge = sheet.margin(ends + np.stack([-onward, onward], axis=1)) < 0
        self.edges = self.at_edge.sum(axis=1)  # how many of its ends run off the picture

        met = junctions(level, upright)
        across, down = met[:, 0].astype(np.intp), met[:, 1].astype(np.intp) + len(level)
        self.line, self.other = np.concatenate([across, down]), np.concatenate([down, across])
        self.place = np.concatenate([met[:, 2], met[:, 3]])
        past = np.stack([self.place - start[self.line], stop[self.line] - self.place], axis=1)
        slack = END_PIXELS + self.width[self.other] + END_OF_LENGTH * self.length[self.line]
        self.at_end = (past < slack[:, None]) & (past > -END_SHORTFALL * slack[:, None])
        self.flush = (self.at_end & (past > -1)).any(axis=1)  # it ends there, and not short of it
        stops = self.at_end.any(axis=1)
        if len(met):  # a traced line may have jumped the gap between two boxes
            stops[: len(met)] |= breaks(sheet.dark, level.path, level.shade, upright.width, met)
        self.jumps = self._jumps(sheet, upright, met, ~(stops | self.mirrored(stops)))
        self.at_corner = stops & self.mirrored(stops)
        self.ruled = self._ruled()

    def count(self, junction: Array) -> Array:
        """For each line, how many of its junctions are among those chosen."""
        return np.bincount(self.line[junction], minlength=len(self.length))

    def meets(self, lines: Array) -> Array:
        """For each line, how many of `lines` it meets."""
        return self.count(lines[self.other])

    def mirrored(self, junction: Array) -> Array:
        """The same fact about each junction, from the side of its other line."""
        return np.concatenate([junction[len(junction) // 2 :], junction[: len(junction) // 2]])

    def straight(self, within: Straightness) -> Array:
        return np.asarray(self.wobble < within.pixels + within.of_length * self.length)

    def alike(self, leeway: float = 1) -> Array:
        """The junctions whose two lines are square to each other, and about as heavy."""
        square = np.abs(self.slope[self.line] + self.slope[self.other]) < SQUARE_SLOPE * leeway
        heavier = np.abs(self.weight[self.line] - self.weight[self.other])
        return np.asarray(square & (heavier < ALIKE_WEIGHT * leeway))

    def held_ends(self, holders: Array) -> Array:
        """How many ends of each line are on one of `holders`, or on the picture's edge."""
        held = [self.count(holders[self.other] & self.at_end[:, end]) > 0 for end in (0, 1)]
        return np.asarray(1 * (held[0] | self.at_edge[:, 0]) + (held[1] | self.at_edge[:, 1]))

    def frames(self, sure: Array, possible: Array) -> Array:
        """`sure`, and the most of `possible` that can all have both ends held."""
        chosen = sure | possible
        while (chosen & ~sure).any():
            loose = chosen & ~sure & (self.held_ends(chosen) < 2)
            if not loose.any():
                break
            chosen = chosen & ~loose
        return np.asarray(chosen)

    def spacing(self, walls: Array) -> tuple[Array, Array]:
        """For each junction, how far it is along `line` to the nearest other wall, each way.

        Where there is none, that is about `LINE_STRIDE` or more.
        """
        keys = self.line * LINE_STRIDE + self.place
        theirs = np.concatenate([[-LINE_STRIDE], np.sort(keys[walls[self.other]]), [np.inf]])
        before = keys - theirs[np.searchsorted(theirs, keys) - 1]
        return before, theirs[np.searchsorted(theirs, keys, "right")] - keys

    def crowded(self, walls: Array, room: float, double: float) -> Array:
        """The lines within `room` of a parallel wall, but more than `double` widths from it."""
        nearest = np.minimum(*self.spacing(walls))
        near = (nearest < room) & (nearest > double * self.width[self.other])
        return np.bincount(self.other[near], minlength=len(walls)) > 0

    def twins(self, lines: Array) -> Array:
        """Those of `lines` that stand beside another of them, upright and of the same length."""
        found = lines & ~self.is_level
        spans = np.column_stack([self.middle[found, 1], self.length[found]])
        same = np.abs(spans[:, None] - spans).max(axis=2) < TWIN_LEEWAY * self.length[found]
        found[found] = same.sum(axis=1) > 1
        return np.asarray(found)

    def in_line_with(self, walls: Array, lines: Array) -> Array:
        """Those of the upright `lines` that lie where one of the upright `walls` would go on."""
        x, y = (self.middle[lines, None] - self.middle[walls]).transpose(2, 0, 1)
        found = np.zeros_like(lines)
        off = np.abs(x - self.slope[walls] * y) - IN_LINE_SLOPE * np.abs(y)
        found[lines] = (off < IN_LINE_PIXELS).any(axis=1)
        return found

    def _jumps(self, sheet: Sheet, upright: Lines, met: Array, crossing: Array) -> Array:
        """The uprights that break off just before most of the lines that they cross."""
        crossings = self.count(crossing)
        gappy = (self.solidity > JUMP_SOLIDITY[0]) & (self.solidity < JUMP_SOLIDITY[1])
        gappy &= ~self.is_level & ~self.dotted & (crossings > 1)
        if not gappy.any():
            return np.asarray(gappy)
        swapped, reach = np.ascontiguousarray(met[:, [1, 0, 3, 2]]), self.width + BREAK_REACH
        gaps = breaks(transposed(sheet.dark), upright.path, upright.shade, reach, swapped)
        broken = self.count(crossing & np.tile(gaps, 2))
        return np.asarray(gappy & (broken > JUMP_SHARE * crossings))

    def _ruled(self) -> Array:
        """The lines of ruled or squared paper."""
        slender = (self.slenderness > RULED_SLENDERNESS) & self.straight(RULED_STRAIGHT)
        slender &= self.exposure > RULED_EXPOSURE
        ruled = np.zeros(len(slender), bool)
        if slender.sum() < RULED_COUNT:
            return ruled
        for axis, members in enumerate([slender & ~self.is_level, slender & self.is_level]):
            members = members & (self.length > RULED_LENGTH * self.length[members].max(initial=0))
            if members.sum() < RULED_COUNT:
                continue
            steps = np.diff(np.sort(self.middle[members, axis]))
            pitch = np.median(steps)
            even = np.mean(np.abs(steps - pitch) < RULED_LEEWAY * pitch) > RULED_EVEN
            if even and RULED_PITCHES * pitch < self.length[members].min():
                ruled |= members
        return np.asarray(ruled | slender & (self.meets(ruled) >= RULED_COUNT))
