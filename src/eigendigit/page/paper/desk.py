"""Finding what lies around the paper: a desk, a black margin, a book's cover.

Pixels are those of the desk's own small mask.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import centrality, closed, otsu, square, window

NO_DESK = np.zeros((1, 1), bool)

SIDE = 100  # pixels, at most
LEAST_FACTOR = 3  # thumbnail pixels to one of the mask's
LEAST_SIDE = 12  # pixels: a smaller mask has no room for a desk
INK_WINDOW = 5  # thumbnail pixels: writing narrower than this is filled in first
INK_IN_PENS = 2.5  # the same, for a broad pen
SMOOTHING = 5  # pixels: the window of the medians, and of the clean-up of each mask

# A picture with no desk is evenly light. A crop may be much less even than a whole photo.
PHOTO_SIZE = 1.5e6  # the picture's pixels times its channels
EVEN_PHOTO = 0.85  # darkest over lightest
EVEN_CROP = 0.55

# What the paper is like: a median over the pixels that are light, smooth and central.
ROUGHNESS_FLOOR = 2  # shades, so that a burnt-out glare does not outweigh the paper
SAMPLES = 100
TINT_FLOOR = 8  # shades added to each channel, so that black has no colour

# What is unlike the paper.
ROUGH_GAIN = 2  # times the paper's grain
ROUGH_MARGIN = 2.5  # shades more than that
ROUGH_SHADE = 0.8  # of the paper's: a rough area counts only if it is this dark
ROUGH_TINT = 0.05  # shares of red and blue: or if its colour is this far off
ROUGH_WINDOW = 7  # pixels: a smaller rough area is writing in a shadow
OTHER_TINT = 0.11  # shares of red and blue: another colour, however smooth
BLACK_SHADE = 0.2  # of the paper's: darker than a shadow
DESK_ROOM = 3  # pixels: the window by which the desk grows, to cover the paper's edge

# A plain grey desk is like a shadow, except that it surrounds the paper.
PLAIN_SHARE = 0.05  # of the mask: at least so much is plain, yet outside the paper
CORNER_TOLERANCE = 0.02  # of the outline's length, in simplifying it to four sides
EDGE_STEP = 1.3  # lightest over darkest, across a sharp edge
EDGE_SAMPLES = 20  # along each side
EDGE_SHARE = 0.8  # of those that are sharp
SHARP_SIDES = 3  # of the four, since one may be out of view


def find_desk(picture: Bytes, small: Bytes, pen: float) -> Array:
    """A small mask of what is not the main sheet. `small` is a grey thumbnail, `pen` in its pixels.

    1. Fill the writing in, and measure each area's shade, roughness and colour.
    2. Mark what is unlike the paper. A shadow on more paper differs from it only in shade, while
       a desk differs in colour or texture too, or is black.
    3. The paper is the broadest light area of the rest. The desk is what is marked outside it,
       or everything outside it if it has four sides with sharp edges.
    """
    ground = closed(small, max(INK_WINDOW, INK_IN_PENS * pen))
    factor = max(LEAST_FACTOR, np.sqrt(small.size) / SIDE)
    size = (max(1, round(small.shape[1] / factor)), max(1, round(small.shape[0] / factor)))
    shade = np.asarray(cv2.resize(ground, size), np.uint8)
    darkest, lightest = cv2.minMaxLoc(shade)[:2]
    even = darkest > (EVEN_PHOTO if picture.size > PHOTO_SIZE else EVEN_CROP) * lightest
    if even or min(size) < LEAST_SIDE:
        return NO_DESK
    rough = cv2.medianBlur(cv2.resize(cv2.subtract(ground, small), size), SMOOTHING)
    light = shade > otsu(shade)[0]
    strange = _unlike_paper(shade, light, rough.astype(np.float32), _tint(picture, size))
    if strange is None:
        return NO_DESK
    paper = cv2.morphologyEx((light & ~strange).view(np.uint8), cv2.MORPH_OPEN, square(SMOOTHING))
    outlines = cv2.findContours(paper, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return NO_DESK
    outline = max(outlines, key=cv2.contourArea)
    hull, inside = cv2.convexHull(outline), cv2.fillPoly(np.zeros_like(shade), [outline], 1) > 0
    much_is_plain = np.count_nonzero(~strange & ~inside) > PLAIN_SHARE * inside.size
    if much_is_plain and _is_surrounded(hull, shade):
        strange |= cv2.fillConvexPoly(np.zeros_like(shade), hull, 1) == 0
    desk = closed((strange & ~inside).view(np.uint8), SMOOTHING)
    return np.asarray(cv2.dilate(desk, square(DESK_ROOM)) > 0)


def _unlike_paper(shade: Bytes, light: Array, rough: Array, tint: Array) -> Array | None:
    """Where the picture is textured, coloured or black; None if nothing in it is like paper."""
    weight = centrality(*shade.shape) * light * np.square(shade, dtype=np.float32)
    weight = (weight / (ROUGHNESS_FLOOR + rough)).ravel()
    if not weight.any():
        return None
    shares, middle = np.arange(1, SAMPLES) / SAMPLES, SAMPLES // 2 - 1
    typical = np.searchsorted(np.cumsum(weight, dtype=float), shares * weight.sum())
    white, grain = (float(np.sort(image.ravel()[typical])[middle]) for image in (shade, rough))
    usual_tint = np.sort(tint.reshape(-1, 2)[typical], axis=0)[middle]
    tinged = np.abs(tint - usual_tint) @ np.ones(2, np.float32)
    textured = rough > ROUGH_GAIN * grain + ROUGH_MARGIN
    textured &= (shade < ROUGH_SHADE * white) | (tinged > ROUGH_TINT)
    textured = closed((~textured).view(np.uint8), ROUGH_WINDOW) == 0
    return np.asarray((tinged > OTHER_TINT) | textured | (shade < BLACK_SHADE * white))


def _tint(picture: Bytes, size: tuple[int, int]) -> Array:
    """The shares of red and of blue in the light, which a shadow hardly changes."""
    if picture.ndim == 2:
        return np.zeros((size[1], size[0], 2), np.float32)
    colour = cv2.medianBlur(cv2.resize(picture, size), SMOOTHING).astype(np.float32) + TINT_FLOOR
    red_and_blue = cv2.transform(colour, np.array([[1, 0, 0], [0, 0, 1]]))
    return np.asarray(red_and_blue / cv2.transform(colour, np.ones((2, 3))))


def _is_surrounded(hull: Array, shade: Bytes) -> bool:
    """Whether the outline has four sides, and most of them are sharp edges in view."""
    quad = cv2.approxPolyDP(hull, CORNER_TOLERANCE * cv2.arcLength(hull, True), True)[:, 0]
    if len(quad) != 4:
        return False
    darkest, lightest = window(shade, SMOOTHING)
    points = np.linspace(quad, np.roll(quad, 1, axis=0), EDGE_SAMPLES).round().astype(np.intp)
    sharp = (lightest > EDGE_STEP * darkest)[points[..., 1], points[..., 0]]
    return bool(np.count_nonzero(sharp.mean(axis=0) > EDGE_SHARE) >= SHARP_SIDES)
