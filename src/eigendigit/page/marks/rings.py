"""Removing circles and rounded frames from around numbers."""

import cv2
import numpy as np

from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.sheet import depth_in

MOST = 200  # only the largest marks are examined
BOXES = 20


def without_rings(marks: Marks) -> Marks:
    """Drop empty boxes, and each mark that goes around a digit with no digit joined to it."""
    drawn = np.flatnonzero(marks.could_be_digit)
    if len(drawn) < 2:
        return marks
    outer = drawn[np.argsort(-marks.height[drawn])[:MOST]]
    small, large = marks.boxes[drawn], marks.boxes[outer, None]
    inside = ((small[:, :2] > large[..., :2]) & (small[:, 2:] < large[..., 2:])).all(axis=2)
    inside &= marks.height[drawn] > 0.3 * marks.height[outer, None]
    kept = np.ones(len(marks), bool)
    for i in outer[inside.any(axis=1)].tolist():
        kept[i] = not _is_ring(marks, i)
    hollow = marks.area[outer] > 1.3 * marks.pen[outer] * (marks.width + marks.height)[outer]
    for i in (
        outer[
            hollow & (marks.height[outer] > 20) & (marks.height[outer] < 0.35 * len(marks.labels))
        ][:BOXES].tolist()
        if len(drawn) < 3 * BOXES
        else []
    ):
        kept[i] &= not _is_empty_box(marks, i)
    return marks[kept]


def _is_empty_box(marks: Marks, index: int) -> bool:
    """Whether the mark is a plain rectangle, with corners sharper than those of any 0."""
    points = marks.pixels(index).astype(np.int32)
    width, height = cv2.minAreaRect(points)[1]
    square = cv2.contourArea(cv2.convexHull(points)) > 0.96 * width * height
    return bool(square and min(width, height) > 6 * marks.pen[index] and _is_ring(marks, index))


def _is_ring(marks: Marks, index: int) -> bool:
    """Whether the mark follows nearly all of its own convex outline, and nothing else."""
    points = (marks.pixels(index) - marks.boxes[index, :2]).astype(np.int32)
    size = points.max(axis=0) + 1
    filled = cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), cv2.convexHull(points), 1)
    inward = depth_in(filled)[points[:, 1], points[:, 0]]
    angles = np.arctan2(*(points / size - 0.5).T)
    around = len(np.unique(np.floor(angles / (2 * np.pi) * 24))) >= 22
    return bool(around and inward.max() < 1.5 * marks.pen[index] + 0.12 * size.min())
