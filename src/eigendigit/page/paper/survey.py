"""Sizing a picture up from a thumbnail, before any ink is looked for."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.colour import grey_of
from eigendigit.page.paper.desk import find_desk
from eigendigit.page.paper.panels import without_panels
from eigendigit.page.paper.pen import pen_width
from eigendigit.page.paper.polarity import is_light_on_dark
from eigendigit.page.paper.sheet import Box, quantile, rim, shrink

# A photo laid on a blank page, whose white margin would pass for the paper.
INSET_SAMPLES = 200  # along the picture's shorter side
MARGIN_SHADE = 254  # two opposite edges are at least this white, as no photographed paper is
PHOTO_SHADE = 250  # anything darker belongs to the photo
PHOTO_BORDER = 4  # samples that are skipped, since the photo's own edge is blurred
PHOTO_SIDE = 40  # samples: anything smaller is a blot
PHOTO_FILL = 0.7  # share of its box that a photo covers, and writing does not
PHOTO_RIM_FILL = 0.8  # the same for each side of the box

# The thumbnail. A side is that of a square with as many pixels.
THUMBNAIL_FACTOR = 4  # picture pixels to one of its own, as far as the next line allows
THUMBNAIL_SIDES = 128, 256  # pixels
POLARITY_SIDE = 128  # pixels: enough to tell light strokes from dark ones
WHITE_QUANTILE = 0.95  # of all shades: well-lit paper, but not a glint
FINEST_PEN = 3  # thumbnail pixels: a finer pen cannot be measured

# A survey that may have been misled, and is worth a second try.
SUSPECT_PEN = 0.04  # of the shorter side: a desk or a shadow can feign so broad a pen
BOARD_SIDE = 400  # picture pixels: a larger picture with a dark middle may show a blackboard
BOARD_QUANTILE = 0.7  # of the shades in its middle third
BOARD_SHADE = 0.5  # of white


@dataclass(frozen=True)
class Survey:
    """What a thumbnail tells about a picture."""

    grey: Bytes  # the whole picture, with dark ink on light paper
    pen: float  # the width of the broader strokes, in the picture's pixels; 0 if they are fine
    white: float  # the shade of well-lit paper
    desk: Array  # a small mask of what lies around the paper
    inverted: bool  # the ink was lighter than its ground
    otherwise: bool | None  # if the survey may have been misled, `inverted` for a second try


def inset(picture: Bytes) -> Box:
    """The photo, if the picture is one laid on a blank page, as in a PDF; or else all of it."""
    height, width = picture.shape[:2]
    step = max(1, min(height, width) // INSET_SAMPLES)
    green = picture[::step, ::step, 1] if picture.ndim == 3 else picture[::step, ::step]
    top, bottom, left, right = (edge.min() >= MARGIN_SHADE for edge in rim(green))
    if (top and bottom) or (left and right):
        photo = green < PHOTO_SHADE
        x, y, across, down = cv2.boundingRect(photo.view(np.uint8))
        inner = photo[y : y + down, x : x + across]
        inner = inner[PHOTO_BORDER:-PHOTO_BORDER, PHOTO_BORDER:-PHOTO_BORDER]
        filled = min(across, down) > PHOTO_SIDE and inner.mean() > PHOTO_FILL
        if filled and min(map(np.mean, rim(inner))) > PHOTO_RIM_FILL:
            return (x + 1) * step, (y + 1) * step, (x + across - 1) * step, (y + down - 1) * step
    return 0, 0, width, height


def survey(picture: Bytes, inverted: bool | None = None) -> Survey:
    """Size up a picture; or, if told whether its ink is the lighter, take its pen to be fine.

    1. Make it grey, with coloured ink and the light writing on dark panels as dark ink.
    2. Decide whether the ink is lighter than its ground, and if so invert the picture.
    3. Measure the paper's shade and the pen's width.
    4. Find the desk.
    5. Note whether steps 2 and 3 may have been misled.
    """
    picture = np.ascontiguousarray(picture)
    told = inverted is not None
    grey = grey_of(picture) if told else without_panels(grey_of(picture))
    side, (least, most) = np.sqrt(grey.size), THUMBNAIL_SIDES
    factor = max(1, side / min(max(side / THUMBNAIL_FACTOR, least), most))
    small = shrink(grey, factor)
    if inverted is None:
        inverted = is_light_on_dark(shrink(small, max(1, np.sqrt(small.size) / POLARITY_SIDE)))
    if inverted:
        picture = grey = ~grey
        small = ~small
    white = quantile(small[::2, ::2], WHITE_QUANTILE)
    pen = 0.0 if told else pen_width(small, white)
    desk = find_desk(picture, small, pen)
    otherwise: bool | None = None
    if inverted or pen > SUSPECT_PEN * min(small.shape) > FINEST_PEN:
        otherwise = False
    elif side > BOARD_SIDE and _has_dark_middle(small, white):
        otherwise = True
    return Survey(grey, pen * (pen > FINEST_PEN) * factor, white, desk, inverted, otherwise)


def _has_dark_middle(small: Bytes, white: float) -> bool:
    rows, columns = (slice(length // 3, -length // 3) for length in small.shape)
    return quantile(small[rows, columns], BOARD_QUANTILE) < BOARD_SHADE * white
