"""Deciding whether the ink is darker or lighter than its ground.

Pixels are those of a thumbnail. An area's depth is the radius of the largest disc inside it.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import (
    FAINTEST,
    closed,
    depth_in,
    labelled,
    otsu,
    quantile,
    rim,
    square,
)

PLAINLY_DARK = 1.3  # how much further the shades reach below the usual one than above it
WHITE_RIM = 0.1  # of the range of shades: an edge so near the lightest is paper or a wall
BLACK_RIM = 0.025  # the same, for an edge so near the darkest that it is the ground
BORDER_WINDOW = 5  # pixels: what is left out along the border of a board or a patch
SIDE_IN_STROKES = 40  # writing this many times narrower than the picture is filled in

# A blackboard on a light wall.
BOARD_AREA = 0.1  # of the picture, at least
BOARD_SQUARENESS = 0.92  # share of its smallest rectangle that it fills
BOARD_DARK = 0.65  # share of it that is dark, unlike an empty frame
CHALK_CONTRAST = 4 * FAINTEST  # shades

# A light sheet on a dark desk, as against a fat, light stroke.
SHEET_QUANTILE = 0.99  # of all shades: the lightest, but for glints
SHEET_SHADE = 0.6  # of that, at least
SHEET_CORNERS = 0.86  # share of its smallest rectangle that it fills; an oval has 0.79
SHEET_COMPACT = 9  # squared depths of area: up to this, it may be dented
DENTED_FILL = 0.85  # share of its convex hull that it then fills
CONVEX_FILL = 0.97  # the same, for a longer one
SHEET_DEPTHS = 5, 24  # pixels: below the first it is a stroke, and above the second a sheet
SHEET_BORDER = 3  # pixels that are left out
FAT_ONE = 2.2  # height over width: a taller, empty sheet may be a 1

# The writing on such a sheet.
SHEET_STROKE = 7  # pixels: the window that a stroke fits into
SHEET_MAJORITY = 2  # light strokes over dark ones

# With no sheet, all strokes vote.
SIDE_IN_WINDOWS = 3
STROKE_WINDOWS = 3, 41  # pixels, at least and at most
RIM_VOTE = 0.1  # the weight at the picture's edge, against 1.1 in the middle
MAJORITY = 1.5  # light strokes over dark ones
# Patches of sunlight do not.
PATCH_COMPACT = 11  # squared depths of area, at most
PATCH_DEPTHS = 7, 20  # pixels: below the first it is a stroke, and above the second a patch


def is_light_on_dark(small: Bytes) -> bool:
    """Whether the strokes are lighter than their ground. Dark ink has the benefit of the doubt.

    The first of these that applies decides.

    1. The shades reach much further down than up, and the edge is light: dark ink.
    2. The edge is white: dark ink, unless the picture shows a blackboard.
    3. A broad light area is a sheet: what is written on it decides, whatever glints around it.
    4. The edge is black: light ink.
    5. Light strokes and dark ones vote by their contrast.
    """
    middle = tuple(slice(length // 4, length - length // 4) for length in small.shape)
    usual, edge = quantile(small[middle], 0.5), quantile(np.concatenate(rim(small)), 0.5)
    darkest, lightest = cv2.minMaxLoc(small)[:2]
    if usual - darkest > PLAINLY_DARK * (lightest - usual) and edge > (usual + darkest) / 2:
        return False
    if edge >= lightest - WHITE_RIM * (lightest - darkest):
        return _shows_board(small)
    sheet = _broad_light_area(small)
    if sheet.any():
        dark, light = _strokes(small, SHEET_STROKE)
        if max(dark[sheet].max(), light[sheet].max()) > FAINTEST**3:
            return bool(light[sheet].sum() > SHEET_MAJORITY * dark[sheet].sum())
        across, down = cv2.boundingRect(sheet.view(np.uint8))[2:]
        if sheet[len(small) // 2, small.shape[1] // 2] and down < FAT_ONE * across:
            return False
    elif edge <= darkest + BLACK_RIM * (lightest - darkest):
        return True
    least, most = STROKE_WINDOWS
    dark, light = _strokes(small, min(max(max(small.shape) // SIDE_IN_WINDOWS, least), most))
    centre = np.outer(*(np.hanning(side + 2)[1:-1] + RIM_VOTE for side in small.shape))
    return bool((centre * light)[~_patches(small)].sum() > MAJORITY * (centre * dark).sum())


def _shows_board(small: Bytes) -> bool:
    """Whether a light picture holds a broad, dark rectangle with something light on it."""
    dark = otsu(~small)[1]
    outlines = cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outline = max(outlines, key=cv2.contourArea, default=None)
    if outline is None or cv2.contourArea(outline) < BOARD_AREA * small.size:
        return False
    inside = cv2.erode(cv2.fillPoly(np.zeros_like(small), [outline], 1), square(BORDER_WINDOW)) > 0
    square_cut = cv2.contourArea(outline) > BOARD_SQUARENESS * np.prod(cv2.minAreaRect(outline)[1])
    if not (square_cut and inside.any() and dark[inside].mean() > BOARD_DARK):
        return False
    return bool(small[inside].max() - quantile(small[inside], 0.5) > CHALK_CONTRAST)


def _patches(small: Bytes) -> Array:
    """Where the light areas are too squat to be strokes: paper, or patches of sunlight."""
    light = closed(otsu(small)[1], max(small.shape) / SIDE_IN_STROKES)
    count, labels = labelled(light)
    depth, deepest = depth_in(light), np.zeros(count, np.float32)
    np.maximum.at(deepest, labels.ravel(), depth.ravel())
    compact = np.bincount(labels.ravel()) < PATCH_COMPACT * deepest**2
    squat = compact & (deepest > PATCH_DEPTHS[0]) | (deepest > PATCH_DEPTHS[1])
    return np.asarray(cv2.dilate(squat[labels].view(np.uint8), square(BORDER_WINDOW)) > 0)


def _strokes(small: Bytes, size: int) -> tuple[Array, Array]:
    """The cubed contrast of what is darker, and lighter, than its surroundings within `size`."""
    half = size // 2
    padded = cv2.copyMakeBorder(small, half, half, half, half, cv2.BORDER_REFLECT)
    median = cv2.medianBlur(padded, size | 1)[half:-half, half:-half]
    dark = cv2.subtract(cv2.min(closed(small, size), median), small).astype(np.float32)
    light = cv2.subtract(small, cv2.max(~closed(~small, size), median)).astype(np.float32)
    return dark * dark * dark, light * light * light


def _broad_light_area(small: Bytes) -> Array:
    """The inside of the broadest light area, if it is shaped like a sheet and not like a stroke."""
    level = max(otsu(small)[0], SHEET_SHADE * quantile(small, SHEET_QUANTILE))
    light = closed((small > level).view(np.uint8), max(small.shape) / SIDE_IN_STROKES)
    depth = depth_in(light)
    deepest = np.unravel_index(depth.argmax(), depth.shape)
    labels = labelled(light)[1]
    area = labels == labels[deepest]
    outline = cv2.convexHull(cv2.findNonZero(area.view(np.uint8)))
    size, hull, reach = area.sum(), cv2.contourArea(outline), depth[deepest]
    runs_out_of_view = any(map(np.any, rim(area)))
    cornered = hull > SHEET_CORNERS * np.prod(cv2.minAreaRect(outline)[1]) or runs_out_of_view
    squat = size > (DENTED_FILL if size < SHEET_COMPACT * reach**2 else CONVEX_FILL) * hull
    if reach < SHEET_DEPTHS[0] or not ((squat and cornered) or reach > SHEET_DEPTHS[1]):
        return np.zeros(area.shape, bool)
    return np.asarray(area & (depth > SHEET_BORDER))
