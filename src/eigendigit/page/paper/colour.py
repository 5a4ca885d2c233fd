"""Turning a picture grey without losing ink that differs from its paper in colour alone.

A tint is how far a pixel's colour is from any of the paper around it, in shades of Cr or Cb.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.features.runs import pieces_of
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
SAMPLE_SIDE = 256  # pixels, at most
LEAST_SAMPLES = 3  # that are hidden ink
DESK = 0.55  # of the lightest paper: colours on a darker ground belong to things around it
FRINGE = 5  # pixels: the window around visible ink, into which a JPEG spills its colour

# A closer look at the part that holds those samples.
SIDE = 1100  # pixels of the whole picture, at most
ROOM = 0.05  # of the picture, on each side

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
    planes = _planes(sampled(picture, side / SAMPLE_SIDE))
    paper = _paper(planes)
    ground, darkness, tint = _against(paper, planes, (0, 0, 1, 1))
    hidden = _are_hidden(cv2.dilate(darkness, square(FRINGE)), tint)
    hidden &= ground > DESK * paper[0].max()
    if np.count_nonzero(hidden) < LEAST_SAMPLES:
        return grey
    x, y, width, height = cv2.boundingRect(hidden.view(np.uint8))
    shares = np.divide((x, y, x + width, y + height), hidden.shape[::-1] * 2)
    shares = np.clip(shares + ROOM * np.array([-1, -1, 1, 1]), 0, 1)
    left, top, right, bottom = np.rint(shares * (grey.shape[::-1] * 2)).astype(int)
    planes = _planes(shrink(picture[top:bottom, left:right], max(1, side / SIDE)))
    _paint_all(grey[top:bottom, left:right], *_against(paper, planes, tuple(shares)))
    return grey


def _planes(picture: Bytes) -> Sequence[Array]:
    return cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))


def _paper(planes: Sequence[Array]) -> Array:
    """Five grids: the paper's shade, then the least and the most of its Cr, and of its Cb."""
    step = max(GRID_STEP, np.sqrt(planes[0].size) / GRID_SIDE)
    shade, *colours = (sampled(plane, step) for plane in planes)
    grids, window = [cv2.medianBlur(shade, PAPER_WINDOW)], square(FILL_WINDOW)
    for grid in colours:
        usual = cv2.medianBlur(grid, PAPER_WINDOW)
        grids.append(cv2.erode(cv2.min(usual, closed(grid, FILL_WINDOW)), window))
        grids.append(cv2.dilate(cv2.max(usual, ~closed(~grid, FILL_WINDOW)), window))
    return np.array(grids)


def _against(
    paper: Array, planes: Sequence[Array], shares: tuple[float, ...]
) -> tuple[Array, Array, Array]:
    """The paper's shade at each pixel, how clearly brightness shows the pixel, and its tint.

    `shares` says which part of the picture the planes show: left, top, right and bottom.
    """
    shade, red, blue = planes
    left, top, right, bottom = np.rint(np.multiply(shares, paper.shape[:0:-1] * 2)).astype(int)
    left, top = min(left, paper.shape[2] - 1), min(top, paper.shape[1] - 1)
    part = paper[:, top : max(bottom, top + 1), left : max(right, left + 1)]
    ground, *bounds = (cv2.resize(grid, shade.shape[::-1]) for grid in part)
    darkness = cv2.subtract(ground, shade)
    cv2.copyTo(cv2.absdiff(ground, shade), (ground < BOARD).view(np.uint8), darkness)
    tints = [
        cv2.max(cv2.subtract(low, plane), cv2.subtract(plane, high))
        for plane, low, high in zip((red, blue), bounds[::2], bounds[1::2], strict=True)
    ]
    return ground, darkness, cv2.max(*tints)


def _paint_all(grey: Bytes, ground: Array, darkness: Array, tint: Array) -> None:
    labels, stats = pieces_of((tint > RIM_TINT).view(np.uint8))
    hidden = np.bincount(labels[_are_hidden(darkness, tint)], minlength=len(stats))
    scale = np.divide(grey.shape, tint.shape)
    for label in np.argsort(-hidden)[: min(np.sum(hidden >= LEAST_AREA), MOST_PATCHES)].tolist():
        x, y, width, height = stats[label, :4].tolist()
        part = np.s_[y : y + height, x : x + width]
        own = labels[part] == label
        if _is_ink(own, darkness[part], tint[part]):
            ends = np.rint([(y, x), (y + height, x + width)] * scale).astype(int)
            _paint(grey[slice(*ends[:, 0]), slice(*ends[:, 1])], ground[part], tint[part] * own)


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
