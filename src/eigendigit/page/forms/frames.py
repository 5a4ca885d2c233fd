"""The ruling in a field's window: found on the reference by its shape, and taken off a copy."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.cells import holes_in
from eigendigit.page.forms.chart import crests, dilated, inked, opened, runs
from eigendigit.page.forms.pieces import UNIT, Pieces
from eigendigit.page.paper.sheet import Box, square

Span = tuple[int, int]  # left and right

# Lengths are in a window's pixels.
_LONG, _SHORT = UNIT, 27  # a straight run that is ruling by itself; and if it frames a cell
_THICKEST = 13  # a thicker run, or one in the box's middle, may be writing
_MIDDLE, _ACROSS = 0.3, 0.85  # of the box: above that middle; and the length of one that is not
_LEAST_CELL = 20  # the sides of a cell, and the pitch of a comb
_FRAME = 15  # twice the way from a cell to the far side of its wall
_DOT_GAP, _THICKEST_DOT = 15, 8  # between the dots or dashes of a line, and across them
_DOTTED = 0.7 * UNIT  # the least stretch of them that no writing touches
_HIDDEN = 4 * UNIT  # the longest that writing may
_TOOTH = 8, 9, 0.7 * UNIT  # of a comb: its least height, greatest width and greatest height
_TEETH, _TEETH_LEEWAY = 3, 3  # the fewest; and by how much their ends and steps may differ
_WIDEST_CELL, _COMB_EVENNESS, _COMB_COVER = 1.8 * UNIT, 1.4, 0.5  # times, and share of the box
_ZONE, _LONG_ZONE = 7, 13  # across a line: where a copy may have it, blurred or a little off
_HALO = 9  # more for a blurred wall, where no 1 stands beside it
_STANDS_OUT = 1.35  # times the print's darkness: a stroke that is drawn over it
_BRIDGE = 13  # the longest stretch of a stroke that a line may hide


@dataclass(frozen=True, eq=False)
class Frames:
    """Masks of the zones in which a copy has each kind of line."""

    long: Bytes
    dotted: Bytes
    short: Bytes
    upright: Bytes
    teeth: Bytes

    def lines_on(self, dark: Bytes) -> Bytes:
        """The darkness of the ruling, measured on this very window."""
        uprights = runs(dark, 1, _SHORT)
        ones = dilated(crests(uprights) & inked(uprights) & ~self.upright, _run(_ZONE))
        walls = self.upright | (dilated(self.upright, _run(_HALO)) & ~ones)
        lines = np.maximum(runs(dark, _LONG, 1) * self.long, uprights * walls)
        if self.dotted.any():
            lines = np.maximum(lines, runs(_joined(dark, _DOT_GAP), _LONG, 1) * self.dotted)
        if self.short.any():
            lines = np.maximum(lines, runs(dark, _SHORT, 1) * self.short)
        if self.teeth.any():
            lines = np.maximum(lines, runs(dark, 1, _TOOTH[0]) * self.teeth)
        return np.asarray(lines)

    def taken_off(self, dark: Bytes, lines: Bytes) -> Bytes:
        """The darkness without the lines. Strokes across them stay whole."""
        clean = without(dark, lines)
        down = cv2.morphologyEx(clean, cv2.MORPH_CLOSE, np.ones((_BRIDGE, 3), np.uint8))
        across = cv2.morphologyEx(clean, cv2.MORPH_CLOSE, np.ones((3, _BRIDGE), np.uint8))
        level, upright = self.long | self.dotted | self.short, self.upright | self.teeth
        bridges = np.maximum(down * level, across * upright)
        return np.asarray(np.maximum(clean, np.minimum(bridges, dark)))


def without(dark: Bytes, printed: Bytes) -> Bytes:
    """The darkness wherever it stands out from the print that is expected there."""
    return np.asarray(dark * (dark > cv2.convertScaleAbs(printed, alpha=_STANDS_OUT)))


def has_lines(ink: Bytes) -> bool:
    return bool(runs(ink, 2 * _LONG, 1).any() or runs(ink, 1, _LONG).any())


def find_frames(dark: Bytes, box: Box) -> tuple[Frames, Bytes, Bytes, list[Span], list[Span]]:
    """The ruling, masks of its level lines and uprights, a comb's cells, and the walls in a box."""
    ink = inked(dark)
    long = runs(ink, _LONG, 1) & ink
    thick = opened(long, _run(_THICKEST).T)
    thick[middle_of(box)] = 1
    long &= ~thick | runs(ink, max(round(_ACROSS * (box[2] - box[0])), _LONG), 1)
    dotted = _dotted(ink & ~long)
    short, upright = runs(ink, _SHORT, 1) & ink, runs(ink, 1, _SHORT) & ink
    holes, framed = holes_in(long | short | upright, _LEAST_CELL), np.zeros_like(ink)
    cv2.polylines(framed, holes, True, 1, _FRAME)
    upright &= framed | runs(ink, 1, max(_LONG, box[3] - box[1]))
    short &= framed & ~long
    teeth, spans = _teeth(ink & ~upright, long, box)
    cells = [
        (x, x + width)
        for x, y, width, height in map(cv2.boundingRect, holes)
        if y < (box[1] + box[3]) / 2 < y + height
    ]
    across, down = _run(_ZONE), _run(_ZONE).T
    zones = (
        (long, _run(_LONG_ZONE).T),
        (dotted, down),
        (short, square(_ZONE)),
        (upright, across),
        (teeth, across),
    )
    frames = Frames(*(dilated(mask, way) for mask, way in zones))
    own = [sorted(one for one in some if box[0] < sum(one) / 2 < box[2]) for some in (cells, spans)]
    comb = max((some for some in own if _is_comb(some, box)), key=len, default=[])
    walls = [(before[1], after[0]) for before, after in pairwise(own[0])]
    return frames, long | short | (dotted & ink), upright, comb, walls


def middle_of(box: Box) -> tuple[slice, slice]:
    """Where a level line is likelier drawn by hand, to strike out or to fill up, than printed."""
    inset = round(_MIDDLE * (box[3] - box[1]))
    return np.s_[box[1] + inset : box[3] - inset, box[0] : box[2]]


def _is_comb(cells: list[Span], box: Box) -> bool:
    """Whether the cells are each for one digit, and fill the box."""
    widths = [right - left for left, right in cells]
    even = len(widths) > 1 and max(widths) < min(_COMB_EVENNESS * min(widths), _WIDEST_CELL)
    return even and sum(widths) > _COMB_COVER * (box[2] - box[0])


def _dotted(ink: Bytes) -> Bytes:
    """Rows of low pieces, as solid lines that carry on under any writing."""
    pieces = Pieces.of(ink)
    rows = runs(_joined(pieces.mask(pieces.height <= _THICKEST_DOT), _DOT_GAP), round(_DOTTED), 1)
    return dilated(rows, _run(_HIDDEN)) & runs(_joined(ink, _DOT_GAP), _LONG, 1)


def _teeth(ink: Bytes, long: Bytes, box: Box) -> tuple[Bytes, list[Span]]:
    """The mask of even, short uprights that stand on a line, and the spans between them."""
    least, widest, tallest = _TOOTH
    stems = opened(ink & ~long, _run(least).T)
    pieces = Pieces.of(stems)
    standing = pieces.mean(dilated(long, _run(5).T)) > 0
    standing &= (pieces.width <= widest) & (pieces.height < tallest)
    standing &= (pieces.top < box[3]) & (pieces.bottom > box[1])
    ends = np.column_stack([pieces.top, pieces.bottom])
    alike = (np.abs(ends[:, None] - ends).max(axis=2) <= _TEETH_LEEWAY) & standing
    teeth = alike[np.argmax(alike.sum(axis=1) * standing)]
    xs: Array = np.sort(pieces.left[teeth] + pieces.width[teeth] // 2)
    steps = np.diff(xs)
    pitch = np.sort(steps)[(len(steps) - 1) // 2] if len(xs) >= _TEETH else 0
    if (
        pitch < _LEAST_CELL
        or np.abs(steps - pitch * np.round(steps / pitch)).max() > 2 * _TEETH_LEEWAY
    ):
        return np.zeros_like(ink), []
    xs = np.linspace(xs[0], xs[-1], round((xs[-1] - xs[0]) / pitch) + 1).round().astype(int)
    mask, (top, bottom) = np.zeros_like(ink), np.median(ends[teeth], axis=0).astype(int)
    mask[max(top - _TEETH_LEEWAY, 0) : bottom + _TEETH_LEEWAY, xs] = 1  # and those under writing
    return dilated(mask, _run(3)), list(pairwise(xs.tolist()))


def _run(length: float) -> Bytes:
    return np.ones((1, int(length) | 1), np.uint8)


def _joined(dark: Bytes, gap: int) -> Bytes:
    return np.asarray(cv2.morphologyEx(dark, cv2.MORPH_CLOSE, _run(gap)), np.uint8)
