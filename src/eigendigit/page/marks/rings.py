"""Removing circles and rounded frames from around numbers."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.page.marks.marks import BOTTOM, HEIGHT, LEFT, RIGHT, SHADE, TOP, Marks
from eigendigit.page.paper.sheet import depth_in

MOST = 200  # only the tallest marks are examined, which bounds the work
INNER_HEIGHT = 0.3  # of the ring's: what it goes around is a digit, and no speck in a 0
INNER_SHADE = 0.25  # of the ring's: anything fainter is a JPEG's echo of the 0 itself
# A 0 with a stroke in it stands beside digits of its own size.
FELLOW_HEIGHT = 0.75  # of the ring's, at least
FELLOW_GAP = 0.6  # of the ring's height, at most
FELLOW_OFFSET = 0.3  # the same, between their middles

# A ring follows its own convex outline all the way round.
SECTORS = 24
SECTORS_INKED = 22  # of those, since a drawn circle may not quite close
RING_PENS = 1.5  # pen widths that it may reach inwards
RING_DENT = 0.12  # of its shorter side, on top of that

# An empty box that was too small to be traced.
MOST_BOXES = 20  # that are examined
MOST_MARKS_WITH_BOXES = 60  # on a fuller sheet none is
BOX_OUTLINE = 1.3  # its stroke's length over its width plus height; a whole box has 2
BOX_HEIGHT = 20  # pixels, at least: a smaller 0 looks square too
BOX_SHARE = 0.35  # of the sheet's height, at most: a larger one may be the crop's only digit
BOX_SQUARENESS = 0.96  # share of its smallest rectangle that its hull fills
BOX_SIDE = 6  # pen widths, at least


def without_rings(marks: Marks) -> Marks:
    """Drop empty boxes, and each mark that goes around a digit with no digit joined to it."""
    drawn = np.flatnonzero(marks.could_be_digit)
    if len(drawn) < 2:
        return marks
    outer = drawn[np.argsort(-marks.height[drawn])[:MOST]]
    kept = np.ones(len(marks), bool)
    inside = _inside(marks.facts[outer], marks.facts[drawn])
    for row in np.flatnonzero(inside.any(axis=1)).tolist():
        i = outer[row]
        kept[i] = not (_encloses(marks, i, drawn[inside[row]]) and _is_ring(marks, i))
    others = marks[kept & marks.could_be_digit]
    for i in np.flatnonzero(~kept).tolist():
        kept[i] = _has_fellow(marks[i : i + 1], others)
    if len(drawn) < MOST_MARKS_WITH_BOXES:
        hollow = marks.area > BOX_OUTLINE * marks.pen * (marks.width + marks.height)
        sized = (marks.height > BOX_HEIGHT) & (marks.height < BOX_SHARE * len(marks.labels))
        sized &= np.minimum(marks.width, marks.height) > BOX_SIDE * marks.pen
        for i in outer[(hollow & sized)[outer]][:MOST_BOXES].tolist():
            kept[i] &= not _is_empty_box(marks, i)
    return marks[kept]


@kernel
def _inside(outer: Array, inner: Array) -> Array:
    """[i, j]: whether inner mark j is within the box of outer mark i, and like a digit to it."""
    inside = np.zeros((len(outer), len(inner)), np.bool_)
    for i in range(len(outer)):
        for j in range(len(inner)):
            if inner[j, TOP] > outer[i, TOP] and inner[j, BOTTOM] < outer[i, BOTTOM]:
                inside[i, j] = (
                    (inner[j, LEFT] > outer[i, LEFT])
                    & (inner[j, RIGHT] < outer[i, RIGHT])
                    & (inner[j, HEIGHT] > INNER_HEIGHT * outer[i, HEIGHT])
                    & (inner[j, SHADE] > INNER_SHADE * outer[i, SHADE])
                )
    return inside


def _encloses(marks: Marks, index: int, inner: Array) -> bool:
    """Whether any of the inner marks is within this one's outline, and not just within its box."""
    hull = marks.hull(index)
    return any(cv2.pointPolygonTest(hull, xy, False) > 0 for xy in marks.centre[inner].tolist())


def _has_fellow(ring: Marks, others: Marks) -> bool:
    """Whether the ring is shaped like a 0, and a digit as tall stands right beside it."""
    gap = np.maximum(others.left - ring.right, ring.left - others.right)
    level = np.abs(others.centre[:, 1] - ring.centre[:, 1]) < FELLOW_OFFSET * ring.height
    beside = level & (gap < FELLOW_GAP * ring.height) & (ring.width < ring.height)
    beside &= (others.left < ring.left) | (others.right > ring.right)
    return bool((beside & (others.height > FELLOW_HEIGHT * ring.height)).any())


def _is_empty_box(marks: Marks, index: int) -> bool:
    """Whether the mark is a plain rectangle, with corners sharper than those of any 0."""
    hull = marks.hull(index)
    width, height = cv2.minAreaRect(hull)[1]
    square = cv2.contourArea(hull) > BOX_SQUARENESS * width * height
    roomy = min(width, height) > BOX_SIDE * marks.pen[index]
    return bool(square and roomy and _is_ring(marks, index))


def _is_ring(marks: Marks, index: int) -> bool:
    """Whether the mark follows nearly all of its own convex outline, and nothing else."""
    points = (marks.pixels(index) - marks.boxes[index, :2]).astype(np.int32)
    size = points.max(axis=0) + 1
    filled = cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), cv2.convexHull(points), 1)
    inward = depth_in(filled)[points[:, 1], points[:, 0]]
    angles = np.arctan2(*(points / size - 0.5).T)
    around = len(np.unique(np.floor(angles / (2 * np.pi) * SECTORS))) >= SECTORS_INKED
    return bool(around and inward.max() < RING_PENS * marks.pen[index] + RING_DENT * size.min())
