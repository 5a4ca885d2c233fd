"""Measuring the width of the pen, which says how broad a dark area can be and still be ink."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import FAINTEST, closed, depth_in, otsu, quantile, rim, square


def pen_width(small: Bytes, white: float) -> tuple[float, bool]:
    """The width of the broader strokes, or 0; and whether they are bold, as in one digit's crop."""
    side = min(small.shape)
    darkest, lightest = cv2.minMaxLoc(small)[:2]
    even = quantile(np.concatenate(rim(small)), 0.55) > 0.93 * white and lightest < 1.08 * white
    if even and darkest < 0.4 * white:
        dark = cv2.subtract(np.full_like(small, white), small)
    else:
        dark = cv2.subtract(closed(small, max(5, 0.4 * side, 0.1 * max(small.shape))), small)
    if (deepest := dark.max()) < FAINTEST:
        return 0, False
    level, mask = otsu(dark)
    core = cv2.erode(mask, square(3))
    unshrunk = side >= 40 and small.size < 120**2
    if not cv2.countNonZero(
        cv2.erode(core, square(5 if unshrunk else 3))
    ):  # nothing is broad, so all is stroke
        return 2 * cv2.countNonZero(mask) / max(cv2.countNonZero(mask - core), 1), False
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    width, height, area = stats.T[2:]
    depth = depth_in(mask)
    spine = np.flatnonzero((depth >= cv2.dilate(depth, square(3))) & mask.view(bool))
    widths, owners = 2 * depth.ravel()[spine], labels.ravel()[spine]

    # A stroke's darkness falls off within a pixel or two; a shadow's fades.
    border = np.flatnonzero(mask > core)
    fall = cv2.morphologyEx(dark, cv2.MORPH_GRADIENT, square(max(3, side / 24) if even else 3))
    crisp = np.bincount(labels.ravel()[border], fall.ravel()[border] - 0.45 * level, count) > 0

    # What touches the edge is a margin or a shadow, unless it is all the writing that there is.
    hugs = np.max([np.bincount(edge, minlength=count) / len(edge) for edge in rim(labels)], axis=0)
    black = np.bincount(owners, dark.ravel()[spine] - 0.6 * deepest, count) > 0
    filling = (hugs > 0) & (hugs < 0.95) & (height > 0.45 * len(mask)) & black & even
    if filling.any() and _has_thin_strokes(small, labels, filling):
        filling[:] = False
    strokes = (crisp & ((hugs == 0) | filling) & (area > 3))[owners]
    strokes &= np.maximum(width, height)[owners] > 1.5 * widths
    strokes &= (widths < 0.05 * side) | (dark.ravel()[spine] > 0.45 * white)
    pen = quantile(widths[strokes], 0.8) if strokes.any() else 0
    return pen, bool(even and pen > 0.1 * side and strokes.mean() > 0.8)


def _has_thin_strokes(small: Bytes, labels: Array, broad: Array) -> bool:
    """Whether there is fine writing away from the borders of the broad areas."""
    borders = cv2.morphologyEx(broad[labels].view(np.uint8), cv2.MORPH_GRADIENT, square(13))
    thin = cv2.subtract(closed(small, 5), small) > FAINTEST + small // 32
    return bool(np.count_nonzero(thin & (borders == 0)) > 25)
