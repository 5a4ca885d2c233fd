"""The writing in one field, cut into glyphs, and as the readers see it.

Lengths are in heights of its tallest piece, unless they are said to be pixels of its window.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.frames import Span
from eigendigit.page.forms.pieces import LEAST_FIGURE
from eigendigit.page.paper.sheet import depth_in, shrink

ROOM_BESIDE = 0.7  # the paper that the readers see on each side

_INK = 0.3  # of the writing's shade
_WIDEST_GAP = 0.35  # to which the gaps between spread figures are closed up
_SPREAD, _EVEN = (0.6, 2.5), 1.5  # the gaps of figures in unseen boxes; the widest over the least
_WALL = 3  # pixels of a comb's cell on each side, where a neighbour's figure may reach
_FOOT = 0.3  # the part of the figures that a point stands between
_POINT_GAP, _WIDE_POINT_GAP = 0.3, 0.55  # the least room for one there

# What fills an unused place.
_DASH_HEIGHT, _DASH_SHAPE = 0.35, 2.0  # at most; and its least width in its own heights
_LINE_LENGTH, _LINE_HEIGHT = 1.0, 0.2  # of a line that runs into a figure: at least, and at most
_BLOB_DEPTH, _BLOB_SHAPE = 0.36, 1.5  # the inner radius over the longer side; that over the shorter
_STAR_ARMS, _STAR_RING = 6, 0.6  # at least; counted outside this share of its radius
_STAR_HOLE = 0.01  # of its box: a cross over a figure encloses more paper than this
_STAR_CENTRE, _STAR_INKED = 0.25, 0.8  # of its radius: where the strokes cross; and the ink there


def moved(spans: list[Span], by: int) -> list[Span]:
    return [(left + by, right + by) for left, right in spans]


@dataclass(frozen=True, eq=False)
class Written:
    """Darkness, framed with a little room.

    Attributes:
        ruled: The writing amid its ruling, and `alone` without.
        shade: How dark it is, and `height` how tall its figures are, in pixels.
        scale: The copy's pixels to one of these.
        cells: If the box is a comb, its cells.
        slashes: Those in it that the form's picture has too.
        walls: The printed ones that divide it.
        is_on_line: Whether it stands on a line, and `is_on_dots` whether on a dotted one.
    """

    ruled: Bytes
    alone: Bytes
    shade: float
    height: float
    scale: float
    cells: list[Span]
    slashes: list[Span]
    walls: list[Span]
    is_on_line: bool
    is_on_dots: bool

    @cached_property
    def mask(self) -> Bytes:
        return np.asarray(self.alone > _INK * self.shade).view(np.uint8)

    @cached_property
    def glyphs(self) -> list[Span]:
        """The runs of columns with ink."""
        edges = np.flatnonzero(np.diff(self.mask.any(axis=0), prepend=False, append=False))
        return [(left, right) for left, right in edges.reshape(-1, 2).tolist()]

    @property
    def span(self) -> Span:
        return self.glyphs[0][0], self.glyphs[-1][1]

    @property
    def may_hide_a_point(self) -> bool:
        """A point is just like a dot. On a solid line it mostly shows, so that takes a wide gap."""
        if self.cells or not (self.is_on_dots or self.is_on_line) or not self.glyphs:
            return False
        rows = np.flatnonzero(self.mask.any(axis=1))
        feet = np.flatnonzero(self.mask[max(rows[-1] - round(_FOOT * self.height), 0) :].any(0))
        least = _POINT_GAP if self.is_on_dots else _WIDE_POINT_GAP
        return bool(np.diff(feet).max(initial=0) > least * self.height)

    @property
    def used_cells(self) -> list[bool]:
        parts = (self.mask[:, max(a + _WALL, 0) : max(b - _WALL, 0)] for a, b in self.cells)
        return [bool(part.any(axis=1).sum() >= LEAST_FIGURE) for part in parts]

    @property
    def is_spread(self) -> bool:
        """Whether its figures stand evenly apart, as in boxes that are not printed."""
        gaps = np.diff(np.ravel(self.glyphs))[1::2] / self.height
        if not len(gaps):
            return False
        return bool(_SPREAD[0] < gaps.min() <= gaps.max() < min(_SPREAD[1], _EVEN * gaps.min()))

    def between(self, left: int, right: int) -> "Written":
        """Only what is in these columns."""
        room = round(ROOM_BESIDE * self.height)
        ruled, alone = (
            np.pad(image[:, left:right], ((0, 0), (room, room)))
            for image in (self.ruled, self.alone)
        )
        cells = moved(self.cells, room - left)
        return replace(self, ruled=ruled, alone=alone, cells=cells, slashes=[], walls=[])

    def parts(self, dividers: list[Span]) -> list["Written"]:
        """What stands before, between and after its slashes or walls."""
        edges = np.reshape([0, *np.add(dividers, (-_WALL, _WALL)).ravel(), -1], (-1, 2))
        parts = (self.between(*span) for span in edges.clip(-1).tolist())
        return [one.between(*one.span) if one.glyphs else one for one in parts]

    def greys(self) -> tuple[Bytes, Bytes]:
        """For the line reader: no larger than on the copy, since it trusts small writing less."""
        factor = max(1 / self.scale, 1)
        return ~shrink(self.ruled, factor), ~shrink(self._closed_up(), factor)

    def ink(self) -> Bytes:
        """For the kernel reader."""
        return np.asarray(cv2.convertScaleAbs(self._closed_up(), alpha=255 / self.shade), np.uint8)

    def _closed_up(self) -> Bytes:
        if not (self.glyphs and (self.cells or self.is_spread)):
            return self.alone
        gap = np.ones((1, round(_WIDEST_GAP * self.height) | 1), np.uint8)
        kept = cv2.dilate(self.mask.max(axis=0, keepdims=True), gap)[0] > 0
        kept[: self.glyphs[0][0]] = kept[self.glyphs[-1][1] :] = True
        return np.ascontiguousarray(self.alone[:, kept])

    def _shape(self, glyph: Span) -> Bytes:
        part = self.mask[:, glyph[0] : glyph[1]]
        rows = np.flatnonzero(part.any(axis=1))
        return part[rows[0] : rows[-1] + 1].copy()

    def is_dash(self, glyph: Span) -> bool:
        height, width = self._shape(glyph).shape
        return bool(height < _DASH_HEIGHT * self.height and width > _DASH_SHAPE * height)

    def blob_size(self, glyph: Span) -> float:
        """Its diameter if it is a solid spot, or else 0."""
        shape = self._shape(glyph)
        least, most = sorted(shape.shape)
        solid = most < _BLOB_SHAPE * least and depth_in(shape).max() > _BLOB_DEPTH * most
        return most / self.height if solid else 0

    def is_star(self, glyph: Span) -> bool:
        """Whether it is an asterisk, which the line reader takes for a word."""
        shape = self._shape(glyph)
        ys, xs = np.ogrid[-1 : 1 : len(shape) * 1j, -1 : 1 : shape.shape[1] * 1j]
        radii = np.hypot(xs, ys)
        arms = cv2.connectedComponents(shape * (radii > _STAR_RING))[0] - 1
        if arms < _STAR_ARMS or max(shape.shape) > _BLOB_SHAPE * min(shape.shape):
            return False
        outlines = cv2.findContours(shape, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        loops = sum(cv2.contourArea(one) > _STAR_HOLE * shape.size for one in outlines) - 1
        return bool(loops < 1 and shape[radii < _STAR_CENTRE].mean() > _STAR_INKED)

    def without_lines(self, left: int, right: int) -> Span:
        """These columns, less any long level line that runs up to the figures or on from them."""
        mask = self.mask[:, left:right]
        extents: Array = len(mask) - mask[::-1].argmax(axis=0) - mask.argmax(axis=0)
        tall = np.flatnonzero(mask.any(axis=0) & (extents > _LINE_HEIGHT * self.height))
        if not len(tall):
            return left, right
        start, stop = left + int(tall[0]), left + int(tall[-1]) + 1
        lengths = mask[:, : tall[0]].any(axis=0).sum(), mask[:, tall[-1] :].any(axis=0).sum()
        before, after = np.greater(lengths, _LINE_LENGTH * self.height)
        return start if before else left, stop if after else right
