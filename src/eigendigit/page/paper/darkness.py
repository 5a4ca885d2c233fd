"""Taking the paper away: light, shadow and grain."""

from dataclasses import replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.features.runs import pieces_of
from eigendigit.page.paper.sheet import Box, Sheet, closed, quantile, shift, shrink, square, window
from eigendigit.page.paper.survey import Survey

# The closing that finds the paper. Whatever is dark and broader than its window is no ink.
REACH_IN_PENS = 2.5  # pen widths, so that crossings and blots are filled in too
REACH_RANGE = 11, 61  # pixels
SIDE_IN_REACHES = 50  # a large sheet gets a wider window, since its headings may be bold
WIDEST_FOR_SIDE = 25  # pixels: the most that this gives
DIMMEST_PAPER = 1 / 3  # of white: dividing by less would swell the noise in black areas

# Dithered scans and dry pencil, whose strokes would fall to pieces.
SPECKLED = 0.5  # share of the darkness that changes from pixel to pixel
SPECKLE_BLUR = 3, 3  # pixels
SPECKLE_KEPT = 0.15  # share of the sharp image that is added to the blurred one

# The grain is a local median of samples of the darkness.
SAMPLES_IN_REACH = 3
SAMPLES_IN_SIDE = 150  # at most, which bounds the work
GRAIN_WINDOW = 13  # samples: wide enough for paper to outnumber ink
ROUGHEST = 60  # shades: darkness beyond this is never taken for grain
DENSE_WINDOW = 9  # samples: a smaller rough patch is dense writing
DENSE_SIDE = 20  # samples: a smaller sheet has no room to tell

# Punched holes, whose rims would pass for 0s.
HOLE_SIDE = 60  # samples: a smaller sheet is a crop, which has none
SIDE_IN_HOLES = 6  # a hole is at most this many times smaller than the sheet
HOLE_ASPECT = 1.3  # its longer side over its shorter
HOLE_FILL = 0.7  # share of its box; a disc has 0.79
HOLE_ROOM = 5  # samples: the window that is blanked around it

# A desk's texture, which has far larger peaks than its median suggests.
BLACK_LIGHT = 0.25  # of white: a darker desk always has its grain raised
BLACK_EXCESS = 5  # shades
DIM_LIGHT = 0.8  # of white: a darker area may be desk that the survey missed
NOISE_GAIN = 1.4  # times the paper's grain: the most that the camera's noise explains
TEXTURE_GAIN = 3  # a texture's peaks over its median
TEXTURE_ROOM = 5  # samples: the window that it spreads over
# The paper right beside the desk, where writing must not be lost to that spread.
EDGE_WINDOW = 9  # samples
EDGE_LIGHT = 0.45  # of white, at least
EDGE_STEP = 1.4  # times as light as the darkest in the window
EDGE_INSIDE = 3  # samples: the window that is all paper
EDGE_EVENNESS = 0.85  # of the lightest nearby, throughout that window


def measure_darkness(seen: Survey, factor: float, part: Box | None = None) -> Sheet:
    """The darkness of the picture, or of a part of it, at 1/`factor` of its size.

    1. A morphological closing gives the paper's shade under every stroke. Unlike a blur, it
       keeps the edges of shadows.
    2. Darkness is the share of that light which a pixel lacks, so it is the same in a shadow.
    3. The closing runs along the tops of the paper's grain, so what is left of bare paper
       measures that grain. It is raised on a desk and in punched holes.
    4. The grain is subtracted.
    """
    left, top, right, bottom = part or (0, 0, *seen.grey.shape[::-1])
    grey = shrink(seen.grey[top:bottom, left:right], factor)
    (height, width), side = grey.shape, np.sqrt(grey.size)
    reach = min(max(REACH_IN_PENS * seen.pen / factor, REACH_RANGE[0]), REACH_RANGE[1])
    ground = closed(grey, max(reach, min(side / SIDE_IN_REACHES, WIDEST_FOR_SIDE)))
    lit = np.maximum(ground, max(1, int(seen.white * DIMMEST_PAPER)))
    dark = _without_speckle(cv2.divide(cv2.subtract(ground, grey), lit, lit, 255))
    scale = shift(left, top) @ np.diag([(right - left) / width, (bottom - top) / height, 1])
    sheet = Sheet(dark, dark, seen.desk, scale, seen.grey)

    step = max(2, round(reach / SAMPLES_IN_REACH), round(side / SAMPLES_IN_SIDE))
    coarse = _grain_of(dark[::step, ::step])
    if seen.desk.any():
        lighting = ground[::step, ::step] / np.float32(max(seen.white, 1))
        coarse = _with_texture(coarse, lighting, sheet.desk_under(coarse))
    if min(coarse.shape) > HOLE_SIDE:
        coarse[_holes(ground[::step, ::step])] = 255
    grain = np.asarray(cv2.resize(coarse, (width, height)), np.uint8)
    return replace(sheet, dark=np.asarray(cv2.subtract(dark, grain, dark)), grain=grain)


def _without_speckle(dark: Array) -> Array:
    soft = cv2.blur(dark, SPECKLE_BLUR)
    if cv2.norm(dark, soft) > SPECKLED * cv2.norm(dark):
        return cv2.addWeighted(soft, 1.0, dark, SPECKLE_KEPT, 0)
    return dark


def _grain_of(samples: Array) -> Array:
    half = GRAIN_WINDOW // 2
    padded = cv2.copyMakeBorder(samples, half, half, half, half, cv2.BORDER_REFLECT)
    grain: Array = cv2.medianBlur(padded, GRAIN_WINDOW)[half:-half, half:-half]
    grain = np.minimum(grain, ROUGHEST)
    return ~closed(~grain, DENSE_WINDOW) if min(grain.shape) > DENSE_SIDE else grain


def _holes(ground: Array) -> Array:
    """The round, dark spots too broad to be ink, such as punched holes, with room around them."""
    spots = (ground < closed(ground, min(ground.shape) / SIDE_IN_HOLES) // 2).view(np.uint8)
    labels, stats = pieces_of(spots)
    width, height, area = stats.T[2:]
    holes = np.maximum(width, height) < HOLE_ASPECT * np.minimum(width, height) + 1
    holes &= area > HOLE_FILL * width * height
    holes[0] = False
    return np.asarray(cv2.dilate(holes[labels].view(np.uint8), square(HOLE_ROOM)) > 0)


def _with_texture(grain: Array, lighting: Array, desk: Array) -> Bytes:
    """Raise the grain where it is more than the camera's noise: a desk's has far larger peaks."""
    black = desk & (lighting < BLACK_LIGHT)
    darkest, lightest = window(lighting, EDGE_WINDOW)
    by_edge = (lighting > EDGE_LIGHT) & (lighting > EDGE_STEP * darkest)
    lighting = np.maximum(lighting, DIMMEST_PAPER)
    all_paper = cv2.erode(lighting, square(EDGE_INSIDE)) > EDGE_EVENNESS * lightest
    noise = quantile((grain * lighting)[~desk], 0.5) if not desk.all() else 0
    excess = (grain - (NOISE_GAIN * noise + 1) / lighting) * (desk | (lighting < DIM_LIGHT))
    excess[black] = np.maximum(excess[black], grain[black] + BLACK_EXCESS)
    raised: Array = np.clip(TEXTURE_GAIN * excess, 0, 255).astype(np.uint8)
    raised = cv2.dilate(raised, square(TEXTURE_ROOM))
    raised[by_edge & all_paper] = 0
    return np.asarray(cv2.add(grain, raised))
