"""What is printed in and around a field's box, as far as the reference alone can tell.

Ruling is known by its shape. Any other piece may be a label, or the handwriting of a reference
that is filled in; `entries` settles that by whether a copy has it too.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.chart import Chart, crests, darkness, dilated, inked
from eigendigit.page.forms.frames import Frames, Span, find_frames, middle_of
from eigendigit.page.forms.mapping import halvings_for, resizing
from eigendigit.page.forms.pieces import UNIT, Pieces
from eigendigit.page.paper.sheet import (
    Box,
    closed,
    corners,
    project,
    rotation,
    shift,
    shrink,
    square,
)

REACH = 0.4 * UNIT  # whatever is dark and broader is shading, and no stroke

_ROOM = 1.3, 0.6  # units, beside and above the box, for writing that overflows
_LARGEST_UNIT = 2.0  # times the form's usual one: people write no larger in a large box
_LONGEST_SIDE, _MOST_AREA = 40, 50  # units, and square ones: a larger box is seen smaller
_TILTS = np.radians(np.arange(-10, 10.1, 0.5))  # of the reference, that are tried
_TILT_POINTS = 1500

_NEAR = 0.3 * UNIT  # of the box: where ruling must be found on a copy
_STRONG = 0.4  # of the usual darkness of such print: anything fainter may be a shadow's edge
_SAMPLES, _FEWEST = 150, 20  # points of each kind, at most; fewer than the second tell nothing
_WALLED = 0.8 * UNIT  # from the middle of the box's height to the lines of a cell beside it


@dataclass(frozen=True, eq=False)
class Printing:
    """A field's window on the reference.

    Attributes:
        to_chart: The map from the window's pixels.
        box: The field's box in the window, and `own` its mask. `others` masks the other boxes.
        dark: The darkness without the ruling, `pieces` its pieces, and `spines` their middles.
        inner: Which of those would be read as the field's writing.
        lines: Points on the level lines at the box, and on the upright ones.
        marks: Points on the other print around it.
        cells: The left and right of each cell, if the box is a comb.
        walls: The same for what lies between the box's cells, whether they are a comb or not.
        walled: For each column, whether lines run above and below, as in a table's next cell.
        evenness: The light of the box's dimmest paper, as a share of its usual light.
    """

    to_chart: Array
    box: Box
    own: Bytes
    others: Bytes
    frames: Frames
    dark: Bytes
    pieces: Pieces
    spines: Pieces
    inner: Array
    lines: tuple[Array, Array]
    marks: Array
    cells: list[Span]
    walls: list[Span]
    walled: Array
    evenness: float

    @property
    def size(self) -> tuple[int, int]:
        return self.dark.shape[1], self.dark.shape[0]

    @property
    def centre(self) -> Array:
        """On the chart."""
        return project(self.to_chart, np.divide(self.size, 2))

    @property
    def is_framed(self) -> bool:
        """Whether it has lines of both directions."""
        return all(len(points) for points in self.lines)


def printings_of(grey: Bytes, chart: Chart) -> list[Printing]:
    """One for each of the chart's boxes. `grey` is the reference."""
    halvings = [grey]
    while min(halvings[-1].shape) > 2 * UNIT:
        halvings.append(shrink(halvings[-1], 2))
    return [_printing(halvings, chart, index) for index in range(len(chart.boxes))]


def evenness_of(grey: Bytes, box: Box) -> float:
    """Low if something too broad to be a stroke, such as a blot or a thumb, lies in the box."""
    light = closed(grey[box[1] : box[3] : 2, box[0] : box[2] : 2], REACH / 2)
    return float(light.min() / max(np.median(light), 1))


def _printing(halvings: list[Bytes], chart: Chart, index: int) -> Printing:
    to_chart, size, box = _window(chart, index)
    to_reference = np.linalg.inv(chart.from_reference) @ to_chart
    source = halvings[min(halvings_for(np.linalg.det(to_reference) ** 0.5), len(halvings) - 1)]
    grey = _viewed(source, resizing(halvings[0].shape, source.shape) @ to_reference, size)
    own = np.asarray(cv2.rectangle(np.zeros_like(grey), box[:2], box[2:], 1, cv2.FILLED), np.uint8)
    others = _other_boxes(chart, index, to_chart, size) & ~own
    dark = darkness(grey, REACH)
    frames, level, upright, cells, walls = find_frames(dark, box)
    clean = frames.taken_off(dark, frames.lines_on(dark))
    pieces = Pieces.of(inked(dark) & inked(clean))
    real = pieces.is_real(clean, pieces.within(own, others))
    inner = pieces.continued(pieces.within(own, others) & real, real & (pieces.mean(others) == 0))
    near = dilated(own, square(2 * _NEAR)) & crests(dark)
    level[middle_of(box)] = 0
    if not cells:  # away from its sides, an upright may be a 1
        upright[:, box[0] + round(_NEAR) : box[2] - round(_NEAR)] = 0
    lines = (
        _sample(_thinned(level & near), dark),
        _sample(_thinned((upright & near & ~frames.long).T).T, dark),
    )
    marks = _sample(pieces.mask(~inner) & ~others & crests(dark), dark)
    return Printing(
        to_chart=to_chart,
        box=box,
        own=own,
        others=others,
        frames=frames,
        dark=clean,
        pieces=pieces,
        spines=pieces.thinned(crests(clean)),
        inner=inner,
        lines=lines,
        marks=marks,
        cells=cells,
        walls=walls,
        walled=_walled(frames.long, box),
        evenness=evenness_of(grey, box),
    )


def _walled(long: Bytes, box: Box) -> Array:
    middle = (box[1] + box[3]) // 2
    reach = max(round(_WALLED), box[3] - middle + round(_NEAR))
    above, below = long[max(middle - reach, 0) : middle], long[middle : middle + reach]
    return np.asarray(above.any(axis=0) & below.any(axis=0))


def _window(chart: Chart, index: int) -> tuple[Array, tuple[int, int], Box]:
    """The map from a field's window to the chart, the window's size, and the box in it."""
    low, high = chart.boxes[index].reshape(2, 2)
    sides = high - low
    unit = max(min(*sides, _LARGEST_UNIT * chart.unit), sides.max() / _LONGEST_SIDE)
    unit = max(unit, np.sqrt(sides.prod() / _MOST_AREA))
    width, height = np.maximum(sides * UNIT / unit, 1).round().astype(int).tolist()
    beside, above = (round(room * UNIT) for room in _ROOM)
    size = width + 2 * beside, height + 2 * above
    turn = rotation(-_tilt(chart.dark, low - unit, high + unit)) @ np.diag([unit / UNIT] * 2 + [1])
    to_chart = shift(*(low + high) / 2) @ turn @ shift((1 - size[0]) / 2, (1 - size[1]) / 2)
    return to_chart, size, (beside, above, beside + width, above + height)


def _tilt(dark: Bytes, low: Array, high: Array) -> float:
    """The slope at which the ink of a part of the chart piles up most in rows."""
    (left, top), (right, bottom) = np.maximum([low, high], 0).astype(int)
    part = dark[top : bottom + 1, left : right + 1]
    ys, xs = (axis[:: 1 + len(axis) // _TILT_POINTS] for axis in np.nonzero(inked(part)))
    if not len(xs):
        return 0.0
    rows = (ys - np.tan(_TILTS)[:, None] * (xs - xs.mean()) + part.shape[1]).round().astype(int)
    piles = np.array([np.square(np.bincount(row, part[ys, xs])).sum() for row in rows])
    return float(_TILTS[np.argmax(piles * (1 - np.abs(_TILTS)))])  # in doubt, level


def _viewed(grey: Bytes, to_grey: Array, size: tuple[int, int]) -> Bytes:
    how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(grey, to_grey[:2], size, None, how, cv2.BORDER_REPLICATE))


def _other_boxes(chart: Chart, index: int, to_chart: Array, size: tuple[int, int]) -> Bytes:
    mask, from_chart = np.zeros(size[::-1], np.uint8), np.linalg.inv(to_chart)
    seen = project(to_chart, corners((0, 0, *size)))
    near = (chart.boxes[:, :2] < seen.max(axis=0)) & (chart.boxes[:, 2:] > seen.min(axis=0))
    for other in np.flatnonzero(near.all(axis=1)):
        if other != index:
            outline = project(from_chart, corners(tuple(chart.boxes[other])))
            cv2.fillConvexPoly(mask, outline.round().astype(np.int32), 1)
    return mask


def _thinned(level: Bytes) -> Bytes:
    """The top row of each level line, so that a bold stroke counts no more than a fine rule."""
    return np.asarray(level & ~np.roll(level, 1, axis=0))


def _sample(mask: Bytes, dark: Bytes) -> Array:
    """Evenly spread (x, y) points of a mask."""
    usual = np.median(dark[mask > 0]) if mask.any() else 0
    points = np.argwhere(mask & (dark > _STRONG * usual))[:, ::-1]
    count = min(len(points), _SAMPLES) if len(points) >= _FEWEST else 0
    chosen = np.linspace(0, len(points) - 1, count)
    return np.asarray(points[chosen.astype(int)])
