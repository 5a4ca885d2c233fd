"""Finding what lies around the paper: a desk, a black margin, a book's cover."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.reading.page.sheet import closed, square

SIDE = 128
NO_DESK = np.zeros((1, 1), bool)


def find_desk(picture: Bytes, small: Bytes, pen: float) -> Array:
    """A small mask of what is not the main sheet. `small` is a grey thumbnail, `pen` in its pixels.

    The sheet is the broadest light area. Past its outline, a shadow on more paper differs from it
    only in shade, while a desk differs in colour or texture too, or is black, or surrounds it.
    """
    ground = closed(small, max(5, 2.5 * pen))
    factor = max(1, np.sqrt(small.size) / SIDE)
    size = (max(1, round(small.shape[1] / factor)), max(1, round(small.shape[0] / factor)))
    rough = cv2.medianBlur(cv2.resize(cv2.subtract(ground, small), size), 7).astype(np.float32)
    shade = np.asarray(cv2.resize(ground, size))
    if min(size) < 8 or (shade.min() > 0.8 * shade.max() and np.ptp(rough) < 5):
        return NO_DESK
    tint = _tint(picture, size)
    light = shade > cv2.threshold(shade, 0, 1, cv2.THRESH_OTSU)[0]
    centre = np.outer(*(np.hanning(side + 2)[1:-1] for side in shade.shape))
    worth = (centre * light * (shade / 255) ** 2 / (2 + rough)).ravel()
    if not worth.any():
        return NO_DESK
    typical = np.searchsorted(np.cumsum(worth), np.linspace(0.01, 0.99, 99) * worth.sum())
    white, grain = np.median(shade.ravel()[typical]), np.median(rough.ravel()[typical])
    tinged = np.abs(tint - np.median(tint.reshape(-1, 2)[typical], axis=0)) @ np.ones(2)
    textured = (rough > 2 * grain + 2.5) & ((shade < 0.8 * white) | (tinged > 0.05))
    strange = (tinged > 0.11) | textured | (shade < 0.2 * white)
    paper = cv2.morphologyEx((light & ~strange).view(np.uint8), cv2.MORPH_OPEN, square(5))
    outlines = cv2.findContours(paper, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return NO_DESK
    outline = max(outlines, key=cv2.contourArea)
    hull = cv2.convexHull(outline)
    inside = closed(cv2.fillPoly(np.zeros_like(shade), [outline], 1), 9) > 0
    if _is_surrounded(hull, shade):
        strange |= cv2.fillConvexPoly(np.zeros_like(shade), hull, 1) == 0
    desk = strange & ~inside
    return np.asarray(cv2.dilate(closed(desk.view(np.uint8), 5), square(3)) > 0)


def _tint(picture: Bytes, size: tuple[int, int]) -> Array:
    """The shares of red and of blue in the light, which a shadow hardly changes."""
    if picture.ndim == 2:
        return np.zeros((size[1], size[0], 2))
    sampled = cv2.resize(picture, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_NEAREST)
    colour = cv2.medianBlur(cv2.resize(sampled, size), 5).astype(np.float32) + 8
    return np.asarray(colour[..., ::2] / (colour @ np.ones((3, 1), np.float32)))


def _is_surrounded(hull: Array, shade: Bytes) -> bool:
    """Whether the outline has four sides, and three or more of them are sharp edges in view."""
    quad = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)[:, 0]
    if len(quad) != 4:
        return False
    step = cv2.dilate(shade, square(5)) > 1.3 * cv2.erode(shade, square(5))
    points = np.linspace(quad, np.roll(quad, 1, axis=0), 20).round().astype(np.intp)
    return bool(np.count_nonzero(step[points[..., 1], points[..., 0]].mean(axis=0) > 0.8) >= 3)
