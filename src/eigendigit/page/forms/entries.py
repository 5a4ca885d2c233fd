"""What was written in a field of a copy.

1. The field's window is cut from the copy, and shifted onto the print around the box.
2. If that print is not there, the field is adrift, and nothing in it can be trusted.
3. Ruling and labels are taken off.
4. The pieces that remain are shared out between this box and its surroundings.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.forms.aligning import Alignment
from eigendigit.page.forms.belonging import is_overwritten, is_struck, own_ink
from eigendigit.page.forms.chart import darkness, dilated, grey_of, inked
from eigendigit.page.forms.frames import has_lines, without
from eigendigit.page.forms.labels import IsNumber, Labels, labels_on
from eigendigit.page.forms.mapping import halvings_for, inside, resizing, sampled
from eigendigit.page.forms.pieces import UNIT, Pieces, grown, part
from eigendigit.page.forms.printing import REACH, Printing, evenness_of
from eigendigit.page.forms.written import ROOM_BESIDE, Written, moved
from eigendigit.page.paper.sheet import Box, corners, project, quantile, shift, shrink, square

# Lengths are in a window's pixels, unless they are in heights of the writing.
_PLAY = 6  # how far a window may be shifted
_PULL = 0.004  # of the print's darkness, that each pixel of that costs
_LINE_SHADE = 0.3  # of their median: the least darkness of a line that is there
_BARE, _LINE_OVER_GRAIN = 0.25, 1.5  # the quantile that is bare paper, and a line's times that
_LINES_FOUND = 0.6  # the share of them that must be: one wall of two is not enough
_INSET = 0.12 * UNIT  # of the box, that may be beyond the photo's edge
_CAPTION = 0.42  # of the box's height, from its top or its foot
_AT_EDGE = 2  # the copy's pixels: ink so near its edge is cut
_BLOT = 0.55  # of the reference's evenness: anything less is not empty paper

_EDGE = 5  # across the soft edge of a stroke
_SHADE = 0.9  # the quantile of the writing's darkness that is its shade
_ROOM_ABOVE = 0.25  # heights: the paper that the readers see above and below
_LEAST_HEIGHT = 0.25 * UNIT  # that a lone dash is framed as


@dataclass(frozen=True, eq=False)
class Entry:
    """One field of a copy.

    Attributes:
        box: The field's box and its writing, in the copy's pixels.
        shown: The same part of the copy, upright.
        written: None if there is no writing.
        is_displaced: Whether it is adrift, and lines lie where the reference has none.
        labels: What it has in common with the reference.
        is_aside: Whether its ink keeps to the top or the foot of the box, as a caption does.
    """

    box: Box
    shown: Bytes
    written: Written | None
    doubt: Doubt | None
    is_displaced: bool
    labels: Labels
    is_aside: bool

    @property
    def is_old(self) -> bool:
        """Whether all its figures are on the reference too: print, or that very sheet's."""
        return self.written is not None and self.labels.shared and not self.labels.new

    @property
    def is_changed(self) -> bool:
        """Whether it has a figure more or less than on the reference."""
        return self.labels.lost or (self.labels.new and self.written is not None)


class Photo:
    """A copy's picture, with how it lies on the chart."""

    def __init__(self, picture: Bytes, alignment: Alignment) -> None:
        self.picture, self.shape = picture, picture.shape[:2]
        self.alignment, self.mapping = alignment, alignment.mapping
        self._sizes = {1: picture}

    @property
    def turns(self) -> int:
        """The `np.rot90` turns that set it upright."""
        across, down = self.mapping.slopes(np.divide(self.mapping.size, 2))[0]
        return int(np.round(np.arctan2(down, across) / (np.pi / 2))) % 4

    def scale(self, printing: Printing) -> float:
        """The picture's pixels to one of a window's."""
        return self.mapping.scale(printing.centre) * math.sqrt(np.linalg.det(printing.to_chart))

    def window(self, printing: Printing) -> Bytes:
        """In grey, and with _PLAY more on each side."""
        factor = 2 ** halvings_for(self.scale(printing))
        if factor not in self._sizes:
            self._sizes[factor] = shrink(self._sizes[1], factor)
        picture, (width, height) = self._sizes[factor], printing.size
        mapping = self.mapping.then(resizing(self.shape, picture.shape))
        size = width + 2 * _PLAY, height + 2 * _PLAY
        return grey_of(
            sampled(picture, mapping.mesh(printing.to_chart @ shift(-_PLAY, -_PLAY), size))
        )


def entry_of(photo: Photo, printing: Printing, is_number: IsNumber) -> Entry:
    wide = photo.window(printing)
    wide_dark = darkness(wide, REACH)
    (x, y), (width, height), box = _shift_onto(printing, wide_dark), printing.size, printing.box
    grey, dark = (one[y : y + height, x : x + width].copy() for one in (wide, wide_dark))

    lines, strokes = printing.frames.lines_on(dark), inked(dark)
    clean = printing.frames.taken_off(dark, lines)
    labels = labels_on(printing, clean, strokes & inked(clean), is_number)
    clean = without(clean, labels.printed)
    pieces = Pieces.of(strokes & inked(clean))
    own, doubt = own_ink(printing, pieces, clean)

    def on_copy(some: Box) -> Array:
        to_chart = printing.to_chart @ shift(x - _PLAY, y - _PLAY)
        return photo.mapping(project(to_chart, corners(some)))

    written, whole = None, _bounds(own | printing.own)
    if own.any():
        strangers = dilated(pieces.mask(pieces.mean(printing.own) < 1), square(_EDGE))
        near = dilated(own, square(_EDGE))
        ruled = without(dark, labels.printed) * (near | (1 - strangers))
        ruled = np.maximum(ruled, np.minimum(dark, lines))
        written = _written(printing, labels, own, clean * near, ruled, photo.scale(printing))
        if not inside(on_copy(_bounds(own)), photo.shape, _AT_EDGE).all():
            doubt = Doubt.CUT
        elif is_struck(own, written.height):
            doubt = Doubt.STRUCK
        elif not doubt and is_overwritten(printing, pieces, own, clean):
            doubt = Doubt.CORRECTED
        elif labels.in_doubt:
            doubt = Doubt.PRINTED
    elif evenness_of(grey, box) < _BLOT * printing.evenness:
        doubt = Doubt.NO_NUMBER
    if not inside(on_copy(grown(box, -_INSET, -_INSET)), photo.shape).all():
        doubt = Doubt.OUTSIDE
    elif _is_adrift(printing, dark, photo.alignment):
        doubt = Doubt.ADRIFT
    place = _upright_box(on_copy(whole), photo.shape)
    is_displaced = doubt is Doubt.ADRIFT and has_lines(inked(clean) & strokes)
    is_aside = not part(own, grown(box, 0, -_CAPTION * (box[3] - box[1]))).any()
    return Entry(place, part(grey, whole), written, doubt, is_displaced, labels, is_aside)


def _written(
    printing: Printing, labels: Labels, own: Bytes, ink: Bytes, ruled: Bytes, scale: float
) -> Written:
    bounds, figure = _bounds(own), max(Pieces.of(own).height.max(), _LEAST_HEIGHT)
    above = _ROOM_ABOVE * figure + max(figure - bounds[3] + bounds[1], 0) / 2
    frame, shade = grown(bounds, ROOM_BESIDE * figure, above), quantile(ink[own > 0], _SHADE)
    slashes = [(a, b) for a, b in labels.slashes if bounds[0] < b and a < bounds[2]]
    walls = [(a, b) for a, b in printing.walls if bounds[0] < a and b < bounds[2]]
    is_printed = inked(ruled)[printing.box[1] : printing.box[3]].mean(axis=0) > _LINES_FOUND
    walls = [(a, b) for a, b in walls if is_printed[a - _EDGE : b + _EDGE].any()]
    cells, slashes, walls = (
        moved(some, -max(frame[0], 0)) for some in (printing.cells, slashes, walls)
    )
    on_line, on_dots = (
        bool(part(one, bounds).any()) for one in (printing.frames.long, printing.frames.dotted)
    )
    views = part(ruled, frame), part(ink, frame)
    return Written(*views, shade, float(figure), scale, cells, slashes, walls, on_line, on_dots)


def _shift_onto(printing: Printing, dark: Bytes) -> tuple[int, int]:
    """The corner, in a window with play, at which the most print lies on ink."""
    steps = np.arange(2 * _PLAY + 1)
    offsets = (steps[:, None] * dark.shape[1] + steps).ravel()
    scores = 1 - _PULL * np.hypot(*np.mgrid[-_PLAY : _PLAY + 1, -_PLAY : _PLAY + 1]).ravel()
    under = (
        np.sqrt(dark.ravel()[(points @ (1, dark.shape[1]))[:, None] + offsets], dtype=np.float32)
        for points in (*printing.lines, printing.marks)
        if len(points)
    )
    y, x = divmod(int(np.argmax(scores * sum((one.mean(axis=0) for one in under), 1))), len(steps))
    return x, y


def _is_adrift(printing: Printing, dark: Bytes, alignment: Alignment) -> bool:
    """Lines of both directions fix a box. Without, the print around it must be in place too."""
    near = dilated(dark, square(_EDGE))
    least = _LINE_OVER_GRAIN * (quantile(near[::3, ::3], _BARE) + 1)
    for shades in (near[points[:, 1], points[:, 0]] for points in printing.lines if len(points)):
        if np.mean(shades > max(_LINE_SHADE * np.median(shades), least)) < _LINES_FOUND:
            return True
    return not (printing.is_framed or alignment.holds_at(printing.centre))


def _bounds(mask: Bytes) -> Box:
    left, top, width, height = cv2.boundingRect(mask)
    return left, top, left + width, top + height


def _upright_box(points: Array, shape: tuple[int, ...]) -> Box:
    """The box around some points, kept to at least one pixel of a picture."""
    low = np.clip(points.min(axis=0).round(), 0, np.subtract(shape[::-1], 1)).astype(int)
    high = np.clip(points.max(axis=0).round(), low + 1, shape[::-1]).astype(int)
    return int(low[0]), int(low[1]), int(high[0]), int(high[1])
