"""Telling rules, underlines and walls from the straight strokes of digits, by how lines meet."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.paper.sheet import Sheet, transposed
from eigendigit.page.ruling.junctions import breaks, junctions
from eigendigit.page.ruling.tracing import Lines


class Network:
    """All traced lines, the level ones first, and their junctions. Methods pass masks of lines.

    Each junction is listed twice, once from the side of each line: as (`line`, `other`).
    """

    def __init__(self, sheet: Sheet, level: Lines, upright: Lines) -> None:
        self.is_level = np.arange(len(level) + len(upright)) < len(level)
        start, stop, self.width, self.shade, self.wobble, self.solidity, self.exposure = (
            np.concatenate([getattr(level, name), getattr(upright, name)])
            for name in ("start", "stop", "width", "shade", "wobble", "solidity", "exposure")
        )
        self.length, self.solid = stop - start, self.solidity > 0.88
        self.weight = np.log(self.shade * self.width)
        ends = np.concatenate([level.ends(), upright.ends()[..., ::-1]])
        run = ends[:, 1] - ends[:, 0]
        self.slope = np.where(self.is_level, run[:, 1], run[:, 0]) / self.length
        self.middle = ends.mean(axis=1)
        onward = 3 * run / self.length[:, None]
        self.at_edge = sheet.margin(ends + np.stack([-onward, onward], axis=1)) < 0
        met = junctions(level, upright)
        across, down = met[:, 0].astype(np.intp), met[:, 1].astype(np.intp) + len(level)
        self.line, self.other = np.concatenate([across, down]), np.concatenate([down, across])
        self.place = np.concatenate([met[:, 2], met[:, 3]])
        past = np.stack([self.place - start[self.line], stop[self.line] - self.place], axis=1)
        slack = 3 + self.width[self.other] + 0.04 * self.length[self.line]
        self.at_end = (past < slack[:, None]) & (past > -0.8 * slack[:, None])
        self.flush = (self.at_end & (past > -1)).any(axis=1)
        stops = self.at_end.any(axis=1)
        if len(met):  # a traced line may have jumped the gap between two boxes
            stops[: len(met)] |= breaks(sheet.dark, level.path, level.shade, upright.width, met)
        self.jumps = self._jumps(sheet, upright, met, ~(stops | self._mirrored(stops)))
        self.at_corner = stops & self._mirrored(stops)
        self.ruled = self._ruled()

    def _jumps(self, sheet: Sheet, upright: Lines, met: Array, crossing: Array) -> Array:
        """The uprights that break off just before most of the lines that they cross."""
        gappy = ~self.is_level & (self.solidity > 0.78) & (self.solidity < 0.96)
        gappy &= self.count(crossing) > 1
        if not gappy.any():
            return np.asarray(gappy)
        swapped, reach = np.ascontiguousarray(met[:, [1, 0, 3, 2]]), self.width + 3
        gaps = breaks(transposed(sheet.dark), upright.path, upright.shade, reach, swapped)
        return np.asarray(
            gappy & (self.count(crossing & np.tile(gaps, 2)) > 0.7 * self.count(crossing))
        )

    def _ruled(self) -> Array:
        """The lines of ruled or squared paper: many, long and close. No digits look like that."""
        slender = (self.length > 35 * self.width) & (self.wobble < 0.3 + 0.01 * self.length)
        slender &= self.exposure > 0.6
        ruled = np.zeros(len(slender), bool)
        if slender.sum() < 4:
            return ruled
        for axis, members in enumerate([slender & ~self.is_level, slender & self.is_level]):
            members = members & (self.length > 0.5 * self.length[members].max(initial=0))
            steps = np.diff(np.sort(self.middle[members, axis]))
            if len(steps) > 2 and 4 * (pitch := np.median(steps)) < self.length[members].min():
                ruled |= members & (np.mean(np.abs(steps - pitch) < 0.25 * pitch) > 0.6)
        return np.asarray(ruled | slender & (self.count(ruled[self.other]) > 3))

    def count(self, junction: Array) -> Array:
        """For each line, how many of its junctions are among those chosen."""
        return np.bincount(self.line[junction], minlength=len(self.length))

    def held_ends(self, holders: Array) -> Array:
        """How many ends of each line are on one of `holders`, or on the picture's edge."""
        held = [self.count(holders[self.other] & self.at_end[:, end]) > 0 for end in (0, 1)]
        return np.asarray(1 * (held[0] | self.at_edge[:, 0]) + (held[1] | self.at_edge[:, 1]))

    def frames(self, sure: Array, possible: Array) -> Array:
        """`sure`, and the most of `possible` that can all have both ends held."""
        chosen = sure | possible
        while (chosen & ~sure).any() and (
            loose := chosen & ~sure & (self.held_ends(chosen) < 2)
        ).any():
            chosen = chosen & ~loose
        return np.asarray(chosen)

    def _alike(self, leeway: float = 1) -> Array:
        """The junctions whose two lines are square to each other, and about as heavy."""
        square = np.abs(self.slope[self.line] + self.slope[self.other]) < 0.11 * leeway
        return np.asarray(
            square & (np.abs(self.weight[self.line] - self.weight[self.other]) < 0.8 * leeway)
        )

    def suspects(self) -> Array:
        """The lines to leave out while measuring the digits, whose size is not yet known."""
        slender = self.length / self.width
        thin = (slender > 14) & self.solid & (self.exposure > 0.45) | (slender > 60)
        crossing = self.count(thin[self.other]) >= 3
        straight = self.wobble < 0.3 + 0.006 * self.length
        to_edge = self.at_edge.any(axis=1) & straight & (slender > 25)
        crossing |= straight & (
            self.count(self._alike() & (self.length[self.other] > 2 * self.length[self.line])) > 0
        )
        crossing |= self.ruled
        sure = thin & (self.is_level | crossing | to_edge | self.at_edge.all(axis=1))
        held = (self.count(thin[self.other]) > 0) | ~self.at_edge.any(axis=1)
        possible = (slender > np.where(held, 6, 14)) & self.solid
        return self.frames(sure, possible & (self.exposure > 0.3))

    def ruling(self, digit: float, pen: float = np.inf, tall: float = 0) -> tuple[Array, Array]:
        """The lines that are no part of digits of this height; and those that may be walls or 1s.

        `pen` is the weight of the digits' strokes. A line that is as heavy needs more proof.
        `tall` is the height of the largest writing, which on a form is far above the print's.
        """
        size, edges = self.length / digit, self.at_edge.sum(axis=1)
        long = np.where(self.is_level, size > 2.5, (size > 3.3) & (self.length > 25 * self.width))
        free = (self.held_ends(long) == 0) & (self.count(long[self.other] & self._alike()) < 2)
        long &= ~free | (self.length > 1.5 * min(tall, 5 * digit))
        inked = np.abs(self.weight - pen) < 0.45
        true = (self.wobble < 0.25 + 0.004 * self.length) & (np.abs(self.slope) < 0.1)
        long |= (edges == 1) & (size > 2) & (true | ~inked)
        long |= (edges == 2) & (size > np.where(inked & ~true, 2.5, 1.3))
        long &= self.solid | (size > 6) | (edges == 2)
        long &= (size > 8) | (self.exposure > np.where(inked, 0.6, 0.4) - 0.15 * edges)
        long |= self.ruled
        long |= (self.count(long[self.other]) >= 2) & (size > 2.6) & self.solid
        straight = self.solid & (self.wobble < 0.3 + 0.012 * self.length)
        alike = self._alike()
        crosses = self.count(long[self.other] & alike & ~self.at_end.any(axis=1)) > 0
        ends_on = (self.count(long[self.other] & alike) > 0) & (self.length > min(tall, 5 * digit))
        long |= (crosses | ends_on) & (size > 2.3) & straight
        long &= ~self._stacked_strokes(long, size)
        straight &= ~self.jumps
        closing = self.count(long[self.other] & self.at_corner) > 1  # digits may overflow a box
        chosen = self.frames(
            long, straight & (size > np.where(self.is_level | closing, 0.65, 1.02))
        )
        if (chosen == long).all():
            return long | self._teeth(long, straight, digit), np.zeros_like(long)
        # A short line between two others may be a stroke. A wall makes a corner; or it looks like
        # the lines that it ends on, is square to them, and leaves room for a digit on each side.
        holds = chosen[self.other] & chosen[self.line]
        corner = self.count(holds & self.at_corner & self._alike(1.6)) > 0
        corner &= ~self._crowded(long, 0.6 * digit, 3) & (self.exposure > 0.4)
        boxed = (self.count(holds & self.at_corner) > 0) | (self.held_ends(long) == 2) & (edges < 2)
        neat = self.count(holds & alike & self.flush & boxed[self.other])
        divider = (neat + edges >= 2) & (self.wobble < 0.3 + 0.005 * self.length)
        divider &= ~corner & ~long & ~self._crowded(long | corner, 0.75 * digit, 0)
        in_table = self.count(holds & (self.count(long[self.other]) >= 3)[self.other]) > 0
        in_row = self.count(holds & (self.count(divider[self.other]) >= 2)[self.other]) > 0
        divider &= (size > 1.9) | ~self.is_level & (in_row | ~in_table)
        ones = divider & ~self.is_level & (size < 1.9)
        uneven = self._off_beat(chosen & (long | corner | divider), ones)
        divider &= ~uneven
        chosen = self.frames(long, chosen & (corner | divider))
        chosen |= self._teeth(long, straight, digit)
        spared = ~chosen & ~self.is_level & (neat == 2) & (self.wobble < 0.3)
        return chosen, chosen & ones & ~in_row & (size < 1.35) | spared

    def _stacked_strokes(self, long: Array, size: Array) -> Array:
        """The uprights that are only the stems of digits in a column, nearly end to end."""
        uprights = long & ~self.is_level
        short = (size < 10) & (self.length < 0.6 * self.length[uprights].max(initial=0))
        clean = (self.solidity > 0.96) & (self.exposure > 0.7)
        clean &= self.wobble < 0.35 + 0.004 * self.length
        stems = short & ~clean & (self.held_ends(long) < 2) | self.jumps
        return np.asarray(uprights & stems & (self.shade > 40))

    def _teeth(self, long: Array, straight: Array, digit: float) -> Array:
        """The evenly spaced, equal uprights that stand on a line, in a row of open boxes."""
        teeth = np.zeros_like(long)
        if len(self.line) < 6:
            return teeth
        stands = self._mirrored(self.at_end[:, 1]) & self._alike(1.3) & straight[self.other]
        for base in np.flatnonzero(long & self.is_level & (self.count(stands) > 2)):
            own = np.flatnonzero(stands & (self.line == base))
            lengths = self.length[self.other[own]]
            own = own[np.abs(lengths - np.median(lengths)) < 2 + 0.12 * lengths]
            own = own[np.argsort(self.place[own])]
            if len(own) < (3 if self.at_corner[own].any() else 5):
                continue
            steps = np.diff(self.place[own])
            pitch = np.sort(steps)[(len(steps) - 1) // 2]
            even = (np.abs(steps / pitch - (steps / pitch).round()) < 0.13) & (steps > pitch / 2)
            if pitch > 0.75 * digit and even.mean() > 0.7:
                teeth[self.other[own[np.append(even, False) | np.append(False, even)]]] = True
        return teeth

    def _mirrored(self, junction: Array) -> Array:
        """The same fact about each junction, from the side of its other line."""
        return np.concatenate([junction[len(junction) // 2 :], junction[: len(junction) // 2]])

    def _spacing(self, walls: Array) -> tuple[Array, Array]:
        """For each junction, how far it is along `line` to the nearest other wall, each way."""
        keys = self.line * 1e6 + self.place
        theirs = np.concatenate([[-1e6], np.sort(keys[walls[self.other]]), [np.inf]])
        before = keys - theirs[np.searchsorted(theirs, keys) - 1]
        return before, theirs[np.searchsorted(theirs, keys, "right")] - keys

    def _crowded(self, walls: Array, room: float, double: float) -> Array:
        """The lines that are near a parallel wall, but more than `double` widths from it."""
        nearest = np.minimum(*self._spacing(walls))
        near = (nearest < room) & (nearest > double * self.width[self.other])
        return np.bincount(self.other[near], minlength=len(walls)) > 0

    def _off_beat(self, walls: Array, ones: Array) -> Array:
        """Those of `ones` that split one box of an even row of boxes in two."""
        before, after = self._spacing(walls)
        off = np.zeros(len(walls), bool)
        for line in np.unique(self.line[ones[self.other]]):
            own = (self.line == line) & walls[self.other]
            widths = after[own & (after < 1e5)]
            if len(widths) > 2:
                pitch = np.sort(widths)[
                    np.searchsorted(np.cumsum(np.sort(widths)), 0.7 * widths.sum())
                ]
                off[self.other[own & (before + after < 1.25 * pitch)]] = True
        return np.asarray(off & ones)

    def ruling_of_empty_sheet(self, suspects: Array) -> Array:
        """With nothing else on the sheet, a few straight strokes that form no frame are digits."""
        many = suspects & (self.length > 25 * self.width)
        free = (self.count(~suspects[self.other]) == 0) | (many.sum() > 3)
        ruled = many & (self.is_level & free | (many.sum() > 3) & (self.held_ends(many) > 0))
        lone = ~self.is_level & (self.count(suspects[self.other]) == 0)
        chosen = self.frames(
            ruled | self.ruled, suspects & ~(lone & (self.length < 40 * self.width))
        )
        inner = chosen & ~self.is_level & (self.count(self.at_corner) == 0)
        inner &= self.count(chosen[self.other]) == 2
        if inner.any():  # 1s that reach from the top of their box to its bottom
            chosen &= ~inner | self.ruling(0.7 * float(np.median(self.length[inner])))[0]
        return chosen

    def strikes(self, chosen: Array) -> Array:
        """The level lines that are neither walls of a table nor among many like them."""
        level = chosen & self.is_level
        rules = np.sort(self.weight[level & (self.length > 0.4 * self.length.max(initial=0))])
        alike = np.searchsorted(rules, self.weight + 0.35) - np.searchsorted(
            rules, self.weight - 0.35
        )
        held = self.held_ends(chosen)
        walled = (held == 2) & (self.count(chosen[self.other]) >= 3)
        return np.asarray(level & ~walled & ((alike < 3) | (held == 0) & (alike < 8)))
