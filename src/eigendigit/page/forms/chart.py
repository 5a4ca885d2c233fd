"""The reference and a copy as they are compared: small, and as darkness, which shadows spare."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.mapping import resizing
from eigendigit.page.paper.sheet import (
    FAINTEST,
    Box,
    closed,
    project,
    quantile,
    shift,
    shrink,
    square,
)

SIDE = 800  # pixels, of a square as large as a chart: a form's usual print is legible so
_LEAST_UNIT, _MOST_SIDE = 18, 1400  # pixels: a chart is larger, up to the second, for small boxes
_REACH = 15  # pixels: whatever is dark and broader is no print
_SMOOTHED = 5  # pixels of a median, or paper would be as light as its grain or a sharpened rim
_WHITE, _DIMMEST = 0.9, 0.5  # the quantile that is lit paper, and the least light, as its share
_PAPER_SIDE, _PAPER_REACH = 150, 9  # pixels: of the thumbnail that finds the sheet, and its bands
_PAPER_LIGHT = 0.55  # of the fields' light: anything darker around them is the desk
_LINE_UNITS, _LEAST_LINE = 0.8, 13  # a straight run so long in a box is print; and in pixels
_BARE, _GRAIN = 0.4, 1.5  # the quantile of darkness that is the paper's grain, and ink's margin
_HALO, _HALO_REACH = 3, 7  # what is so many times fainter than a pixel so near is its halo
_CREST = 0.8  # of the darkest pixel nearby
_SOFTENED = 1.0  # pixels of blur, so that a sharp picture and a soft one look alike


@dataclass(frozen=True, eq=False)
class Chart:
    """The part of the reference that is the form's paper.

    Attributes:
        dark: Its darkness, with all that is written on it.
        paper: A mask of the sheet.
        boxes: The fields' boxes, as rows, and `filled` a mask of them.
        from_reference: The map from the reference's pixels.
    """

    dark: Bytes
    paper: Bytes
    boxes: Array
    filled: Bytes
    from_reference: Array

    @property
    def size(self) -> tuple[int, int]:
        return self.dark.shape[1], self.dark.shape[0]

    @property
    def unit(self) -> float:
        """The usual one, in pixels."""
        return _usual_unit(self.boxes)

    def print_of(self, dark: Bytes) -> Bytes:
        """The chart's darkness, or a copy's laid over it, with only straight lines in the boxes."""
        length = max(round(_LINE_UNITS * self.unit), _LEAST_LINE)
        x, y, width, height = cv2.boundingRect(self.filled)
        near = np.s_[
            max(y - length, 0) : y + height + length, max(x - length, 0) : x + width + length
        ]
        printed, part = dark.copy(), dark[near]
        lines = np.minimum(part, np.maximum(runs(part, length, 1), runs(part, 1, length)))
        np.copyto(printed[near], lines, where=self.filled[near].view(bool))
        return np.asarray(cv2.GaussianBlur(printed, (5, 5), _SOFTENED), np.uint8)


def chart_of(grey: Bytes, boxes: Sequence[Box]) -> Chart:
    """`boxes` are the fields', in the pixels of the reference."""
    paper, edges = _paper(grey, boxes), np.array(boxes, float)
    x, y, width, height = cv2.boundingRect(paper)
    stretch = np.tile(np.divide(grey.shape, paper.shape)[::-1], 2)
    left, top, right, bottom = (np.array([x, y, x + width, y + height]) * stretch).astype(int)
    part = grey[top:bottom, left:right]
    side = np.sqrt(part.size)
    small = shrink(part, max(min(side / SIDE, _usual_unit(edges) / _LEAST_UNIT), side / _MOST_SIDE))
    from_reference = resizing(part.shape, small.shape) @ shift(-left, -top)
    edges = project(from_reference, edges.reshape(-1, 2) - 0.5).reshape(-1, 4)
    filled = np.zeros_like(small)
    for edge in edges.round().astype(int).tolist():
        cv2.rectangle(filled, edge[:2], edge[2:], 1, cv2.FILLED)
    sheet = cv2.resize(paper[y : y + height, x : x + width], small.shape[::-1])
    return Chart(darkness(small), np.asarray(sheet, np.uint8), edges, filled, from_reference)


def grey_of(picture: Bytes) -> Bytes:
    """Pale ink of any colour shows in the darkest channel, and highlighted ink in the lightness."""
    if picture.ndim == 2:
        return picture
    red, green, blue = cv2.split(picture)
    darkest, light = cv2.min(cv2.min(red, green), blue), cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.addWeighted(darkest, 0.5, light, 0.5, 0), np.uint8)


def darkness(grey: Bytes, reach: float = _REACH) -> Bytes:
    """The share of its paper's light that each pixel lacks. A dark desk's texture counts less."""
    ground = closed(cv2.medianBlur(grey, _SMOOTHED), reach)
    lit = np.maximum(ground, max(int(_DIMMEST * quantile(ground[::8, ::8], _WHITE)), 1))
    return np.asarray(cv2.divide(cv2.subtract(ground, grey), lit, scale=255), np.uint8)


def inked(dark: Bytes) -> Bytes:
    """A mask of the strokes, without the halo that blur gives them or the grain of the paper."""
    grain = quantile(dark[::3, ::3], _BARE)
    halo = cv2.dilate(dark, square(_HALO_REACH)) // _HALO
    return np.asarray(dark > np.maximum(halo, min(int(FAINTEST + _GRAIN * grain), 255))).view("u1")


def crests(dark: Bytes) -> Bytes:
    """A mask that holds the middles of the strokes, however blurred they are."""
    highest = cv2.convertScaleAbs(cv2.dilate(dark, square(5)), alpha=_CREST)
    return np.asarray(dark >= highest).view(np.uint8)


def dilated(image: Bytes, window: Bytes) -> Bytes:
    return np.asarray(cv2.dilate(image, window), np.uint8)


def opened(image: Bytes, window: Bytes) -> Bytes:
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_OPEN, window), np.uint8)


def runs(dark: Bytes, across: int, down: int) -> Bytes:
    """The darkness of straight lines at least so long, which may slope by a pixel or two."""
    run = np.ones((down | 1, across | 1), np.uint8)
    slack = np.ones((3, 1) if across > down else (1, 3), np.uint8)
    return opened(dilated(dark, slack), run)


def _usual_unit(boxes: Array) -> float:
    return float(np.median((boxes[:, 2:] - boxes[:, :2]).min(axis=1)))


def _paper(grey: Bytes, boxes: Sequence[Box]) -> Bytes:
    """A small mask of the sheet: the convex hull of the light areas that hold the boxes."""
    small = shrink(grey, max(np.sqrt(grey.size) / _PAPER_SIDE, 1))
    light, held = closed(small, _PAPER_REACH), np.zeros_like(small)
    stretch = np.tile(np.divide(small.shape, grey.shape)[::-1], 2)
    for edge in (np.array(boxes) * stretch).astype(int).tolist():
        cv2.rectangle(held, edge[:2], edge[2:], 1, cv2.FILLED)
    lit = (light > _PAPER_LIGHT * np.median(light[held > 0])).view(np.uint8)
    areas = cv2.connectedComponents(opened(lit, square(3)) | held)[1]
    hull = cv2.convexHull(cv2.findNonZero(np.isin(areas, areas[held > 0]).view(np.uint8)))
    return np.asarray(cv2.fillConvexPoly(held, hull, 1), np.uint8)
