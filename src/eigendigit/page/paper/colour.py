"""Turning a picture grey without losing ink that differs from its paper in colour alone.

A tint is how far a pixel's colour is from any of the paper around it, in shades of Cr or Cb.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import (
    FAINTEST,
    closed,
    depth_in,
    quantile,
    sampled,
    shrink,
    square,
)

# A glance at a sample of the pixels, which is all that most pictures need.
SAMPLE_SIDE = 300  # pixels, at most
LEAST_SAMPLES = 4  # that are hidden ink
FRINGE = 5  # pixels: the window around visible ink, into which a JPEG spills its colour

SIDE = 1100  # pixels: the closer look, at most

# The paper's colours, on a coarse grid.
GRID_SIDE = 60  # points
GRID_STEP = 4  # pixels between them, at least
PAPER_WINDOW = 11  # points: wide enough for paper to outnumber a bold pen's ink
FILL_WINDOW = 5  # points: any colour that is so broad is paper too, and reaches so far

CLEAR_TINT = 20  # a stroke reaches this, and a JPEG's noise or a pale ruling does not
RIM_TINT = 10  # and ends here
VISIBLE = 50  # shades darker than the paper: such ink needs no help
BOARD = 128  # shades: on anything darker, light ink is as visible as dark
TINT_GAIN = 2.5  # shades of darkness that a shade of tint becomes
DARK_GROUND = 100  # shades: on anything darker, ink is made lighter instead

# Which tinted patches are ink.
LEAST_AREA = 3  # pixels, as of a decimal point
MOST_PATCHES = 20_000  # the largest, which bounds the work on a pattern
# A highlighter, or the fringe of a dark stroke, has far darker ink in it.
DARKER = 45  # shades more than its usual darkness
DARKER_SHARE = 0.06  # of its pixels; a digit that crosses a rule has fewer
# A tinted row is a long, broad band.
BAND_DEPTH = 4  # pixels, at least
BAND_LENGTH = 24  # depths, at least
BAND_BREADTH = 0.2  # of its length, at most


def grey_of(picture: Bytes) -> Bytes:
    """The picture's brightness, in which strokes of another colour stand out like any ink.

    1. Look for tints that the brightness hides, in a sample. Usually there are none.
    2. Find the tinted patches, and keep those that are no band and hold no darker ink.
    3. Paint those into the grey picture, as dark as they are tinted.
    """
    if picture.ndim == 2:
        return picture
    grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    side = np.sqrt(grey.size)
    if not _may_hide_ink(sampled(picture, side / SAMPLE_SIDE)):
        return grey
    ground, darkness, tint = _against_paper(shrink(picture, max(1, side / SIDE)))
    count, labels, stats, _ = cv2.connectedComponentsWithStats((tint > RIM_TINT).view(np.uint8))
    hidden = np.bincount(labels[_are_hidden(darkness, tint)], minlength=count)
    scale = np.divide(grey.shape, tint.shape)
    for label in np.argsort(-hidden)[: min(np.sum(hidden >= LEAST_AREA), MOST_PATCHES)].tolist():
        x, y, width, height = stats[label, :4].tolist()
        part = np.s_[y : y + height, x : x + width]
        own = labels[part] == label
        if _is_ink(own, darkness[part], tint[part]):
            ends = np.rint([(y, x), (y + height, x + width)] * scale).astype(int)
            _paint(grey[slice(*ends[:, 0]), slice(*ends[:, 1])], ground[part], tint[part] * own)
    return grey


def _may_hide_ink(sample: Array) -> bool:
    _, darkness, tint = _against_paper(sample)
    hidden = _are_hidden(cv2.dilate(darkness, square(FRINGE)), tint)
    return bool(np.count_nonzero(hidden) >= LEAST_SAMPLES)


def _against_paper(picture: Array) -> tuple[Array, Array, Array]:
    """The paper's shade around each pixel, how clearly brightness shows it, and its tint."""
    planes = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
    shade, size = planes[0], planes[0].shape[::-1]
    step = max(GRID_STEP, np.sqrt(shade.size) / GRID_SIDE)
    ground = cv2.resize(cv2.medianBlur(sampled(shade, step), PAPER_WINDOW), size)
    darkness = cv2.subtract(ground, shade)
    cv2.copyTo(cv2.absdiff(ground, shade), (ground < BOARD).view(np.uint8), darkness)
    return ground, darkness, cv2.max(_tint(planes[1], step), _tint(planes[2], step))


def _tint(plane: Array, step: float) -> Array:
    """How far each value lies outside the range of the paper's."""
    grid, size = sampled(plane, step), plane.shape[::-1]
    usual = cv2.medianBlur(grid, PAPER_WINDOW)
    low = cv2.erode(cv2.min(usual, closed(grid, FILL_WINDOW)), square(FILL_WINDOW))
    high = cv2.dilate(cv2.max(usual, ~closed(~grid, FILL_WINDOW)), square(FILL_WINDOW))
    below, above = cv2.resize(low, size), cv2.resize(high, size)
    return cv2.max(cv2.subtract(plane, above), cv2.subtract(below, plane))


def _are_hidden(darkness: Array, tint: Array) -> Array:
    return np.asarray((tint > CLEAR_TINT) & (darkness < tint) & (darkness < VISIBLE))


def _is_ink(own: Array, darkness: Array, tint: Array) -> bool:
    """Whether a tinted patch is pale writing, and not a highlight, a band or a dark pen's."""
    usual = quantile(darkness[own], 0.5)
    filled = closed(own.view(np.uint8), FRINGE) > 0
    if usual > VISIBLE or np.mean(darkness[filled] > usual + DARKER) > DARKER_SHARE:
        return False
    breadth, length = sorted(own.shape)
    if breadth > BAND_BREADTH * length:
        return True
    depth = depth_in((own & (tint > tint[own].max() / 2)).view(np.uint8)).max()
    return bool(depth < BAND_DEPTH or length < BAND_LENGTH * depth)


def _paint(grey: Bytes, ground: Array, tint: Array) -> None:
    """Set a part of the grey picture off from its ground by the tint, which may be smaller."""
    ground, tint = (cv2.resize(image, grey.shape[::-1]) for image in (ground, tint))
    contrast = TINT_GAIN * (tint.astype(np.float32) - RIM_TINT)
    inked, usual = contrast > 0, quantile(ground, 0.5)
    lighter = usual < DARK_GROUND and grey[tint > 0].mean() > usual - FAINTEST
    painted = np.clip(ground + (contrast if lighter else -contrast), 0, 255)
    grey[inked] = (np.maximum if lighter else np.minimum)(grey, painted)[inked]
