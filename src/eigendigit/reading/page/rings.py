"""Removing circles and rounded frames from around numbers."""

import cv2
import numpy as np

from eigendigit.reading.page.marks import Marks
from eigendigit.reading.page.sheet import depth_in

MOST = 200  # only the largest marks are examined


def without_rings(marks: Marks) -> Marks:
    """Drop each mark that goes around a digit and has no digit's ink joined to it."""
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
    return marks[kept]


def _is_ring(marks: Marks, index: int) -> bool:
    """Whether the mark follows nearly all of its own convex outline, and nothing else."""
    points = (marks.pixels(index) - marks.boxes[index, :2]).astype(np.int32)
    size = points.max(axis=0) + 1
    filled = cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), cv2.convexHull(points), 1)
    inward = depth_in(filled)[points[:, 1], points[:, 0]]
    angles = np.arctan2(*(points / size - 0.5).T)
    around = len(np.unique(np.floor(angles / (2 * np.pi) * 24))) >= 22
    return bool(around and inward.max() < 1.5 * marks.pen[index] + 0.12 * size.min())
