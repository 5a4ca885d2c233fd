"""Measuring the width of the pen, which says how broad a dark area can be and still be ink.

Pixels are the thumbnail's, and a side is its shorter one.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.features.runs import pieces_of
from eigendigit.page.paper.sheet import FAINTEST, closed, depth_in, otsu, quantile, rim, square

NEIGHBOURS = square(3)

# Evenly white paper, as in a scan, on which even the broadest dark area may be a stroke.
RIM_QUANTILE = 0.55  # of the shades along the picture's edge
EVEN_RIM = 0.93  # of white, at least
EVEN_GLARE = 1.08  # of white, at most, anywhere
BLACK_INK = 0.4  # of white: with ink this dark, the paper is taken as one shade

# On other paper, a closing finds the ground. Its window is the largest of these.
LEAST_WINDOW = 5  # pixels
WINDOW_OF_SIDE = 0.4
WINDOW_OF_LENGTH = 0.1  # of the longer side

# If no dark area is broad, all are strokes.
BROAD = 3  # pixels: the window that fits inside a broad area's core

# What touches the edge is a margin or a shadow, unless it is a digit that fills its picture.
FILLING_SHADE = 0.6  # of the deepest darkness, at least
FILLING_HUG = 0.95  # share of one edge that it covers, at most
FILLING_HEIGHT = 0.45  # of the picture's, at least
# But it is no digit if there is fine writing elsewhere.
FINE_ROOM = 13  # pixels: the window around its border that does not count
FINE_WINDOW = 5  # pixels: fine strokes are narrower
FINE_NOISE = 32  # a pixel's shade over its noise
FINE_AREA = 25  # pixels

# Which areas are strokes.
SPECK_AREA = 3  # pixels
STROKE_LENGTH = 1.5  # its own widths: a blot is shorter
PALE_WIDTH = 0.05  # of the side: a broader stroke must be dark, or it is a shadow
PALE_SHADE = 0.45  # of white
PEN_QUANTILE = 0.8  # of the strokes' widths


def pen_width(small: Bytes, white: float) -> float:
    """The width of the broader strokes, or 0.

    1. Threshold whatever is darker than its surroundings, however broad.
    2. Measure each area's width along its spine, the ridge of its distance transform.
    3. Keep the areas that are strokes: long, and not a shadow or a margin.
    """
    side = min(small.shape)
    darkest, lightest = cv2.minMaxLoc(small)[:2]
    white_rim = quantile(np.concatenate(rim(small)), RIM_QUANTILE) > EVEN_RIM * white
    even = white_rim and lightest < EVEN_GLARE * white
    if even and darkest < BLACK_INK * white:
        dark = cv2.subtract(np.full_like(small, white), small)
    else:
        size = max(LEAST_WINDOW, WINDOW_OF_SIDE * side, WINDOW_OF_LENGTH * max(small.shape))
        dark = cv2.subtract(closed(small, size), small)
    if (deepest := dark.max()) < FAINTEST:
        return 0
    mask = otsu(dark)[1]
    core = cv2.erode(mask, NEIGHBOURS)
    if not cv2.countNonZero(cv2.erode(core, square(BROAD))):
        return 2 * cv2.countNonZero(mask) / max(cv2.countNonZero(mask - core), 1)

    labels, stats = pieces_of(mask)
    count, (width, height, area) = len(stats), stats.T[2:]
    depth = depth_in(mask)
    spine = np.flatnonzero((depth >= cv2.dilate(depth, NEIGHBOURS)) & mask.view(bool))
    widths, owners, shades = 2 * depth.ravel()[spine], labels.ravel()[spine], dark.ravel()[spine]

    hugs = np.max([np.bincount(edge, minlength=count) / len(edge) for edge in rim(labels)], axis=0)
    black = np.bincount(owners, shades - FILLING_SHADE * deepest, count) > 0
    filling = (hugs > 0) & (hugs < FILLING_HUG) & (height > FILLING_HEIGHT * len(mask))
    filling &= black & even
    if filling.any() and _has_fine_writing(small, labels, filling):
        filling[:] = False

    strokes = (((hugs == 0) | filling) & (area > SPECK_AREA))[owners]
    strokes &= np.maximum(width, height)[owners] > STROKE_LENGTH * widths
    strokes &= (widths < PALE_WIDTH * side) | (shades > PALE_SHADE * white)
    return quantile(widths[strokes], PEN_QUANTILE) if strokes.any() else 0


def _has_fine_writing(small: Bytes, labels: Array, broad: Array) -> bool:
    """Whether there are thin strokes away from the borders of the broad areas."""
    borders = cv2.morphologyEx(broad[labels].view(np.uint8), cv2.MORPH_GRADIENT, square(FINE_ROOM))
    thin = cv2.subtract(closed(small, FINE_WINDOW), small) > FAINTEST + small // FINE_NOISE
    return bool(np.count_nonzero(thin & (borders == 0)) > FINE_AREA)
