"""Finding what lies around the paper: a desk, a black margin, a book's cover."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import centrality, closed, otsu, square

SIDE = 100
NO_DESK = np.zeros((1, 1), bool)


def find_desk(picture: Bytes, small: Bytes, pen: float) -> Array:
    """A small mask of what is not the main sheet. `small` is a grey thumbnail, `pen` in its pixels.

    The sheet is the broadest light area. Past its outline, a shadow on more paper differs from it
    only in shade, while a desk differs in colour or texture too, or is black, or surrounds it.
    """
    ground = closed(small, max(5, 2.5 * pen))
    factor = max(3, np.sqrt(small.size) / SIDE)
    size = (max(1, round(small.shape[1] / factor)), max(1, round(small.shape[0] / factor)))
    shade = np.asarray(cv2.resize(ground, size), np.uint8)
    darkest, lightest = cv2.minMaxLoc(shade)[:2]
    if min(size) < 12 or darkest > (0.85 if picture.size > 1.5e6 else 0.55) * lightest:
        return NO_DESK
    rough = cv2.medianBlur(cv2.resize(cv2.subtract(ground, small), size), 5).astype(np.float32)
    tint = _tint(picture, size)
    light = shade > otsu(shade)[0]
    centre = centrality(*shade.shape)
    worth = (centre * light * np.square(shade, dtype=np.float32) / (2 + rough)).ravel()
    if not worth.any():
        return NO_DESK
    typical = np.searchsorted(np.cumsum(worth, dtype=float), np.arange(1, 100) / 100 * worth.sum())
    white, grain = (float(np.sort(image.ravel()[typical])[49]) for image in (shade, rough))
    tinged = np.abs(tint - np.sort(tint.reshape(-1, 2)[typical], axis=0)[49]) @ np.ones(
        2, np.float32
    )
    textured = (rough > 2 * grain + 2.5) & ((shade < 0.8 * white) | (tinged > 0.05))
    textured = closed((~textured).view(np.uint8), 7) == 0  # or writing in a shadow would count
    strange = (tinged > 0.11) | textured | (shade < 0.2 * white)
    paper = cv2.morphologyEx((light & ~strange).view(np.uint8), cv2.MORPH_OPEN, square(5))
    outlines = cv2.findContours(paper, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return NO_DESK
    outline = max(outlines, key=cv2.contourArea)
    hull = cv2.convexHull(outline)
    framed = np.zeros((size[1] + 10, size[0] + 10), np.uint8)
    inside = closed(cv2.fillPoly(framed, [outline + 5], 1), 9)[5:-5, 5:-5] > 0
    if np.count_nonzero(~strange & ~inside) > 0.05 * inside.size and _is_surrounded(hull, shade):
        strange |= cv2.fillConvexPoly(np.zeros_like(shade), hull, 1) == 0
    desk = strange & ~inside
    return np.asarray(cv2.dilate(closed(desk.view(np.uint8), 5), square(3)) > 0)


def _tint(picture: Bytes, size: tuple[int, int]) -> Array:
    """The shares of red and of blue in the light, which a shadow hardly changes."""
    if picture.ndim == 2:
        return np.zeros((size[1], size[0], 2), np.float32)
    colour = cv2.medianBlur(cv2.resize(picture, size), 5).astype(np.float32) + 8
    red_and_blue = cv2.transform(colour, np.array([[1, 0, 0], [0, 0, 1]]))
    return np.asarray(red_and_blue / cv2.transform(colour, np.ones((2, 3))))


def _is_surrounded(hull: Array, shade: Bytes) -> bool:
    """Whether the outline has four sides, and three or more of them are sharp edges in view."""
    quad = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)[:, 0]
    if len(quad) != 4:
        return False
    step = cv2.dilate(shade, square(5)) > 1.3 * cv2.erode(shade, square(5))
    points = np.linspace(quad, np.roll(quad, 1, axis=0), 20).round().astype(np.intp)
    return bool(np.count_nonzero(step[points[..., 1], points[..., 0]].mean(axis=0) > 0.8) >= 3)
