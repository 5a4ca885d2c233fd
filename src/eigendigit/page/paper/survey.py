"""Taking the paper away: light, shadow, colour, polarity and grain."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.desk import NO_DESK, find_desk
from eigendigit.page.paper.pen import pen_width
from eigendigit.page.paper.polarity import is_light_on_dark
from eigendigit.page.paper.sheet import (
    Box,
    Sheet,
    closed,
    quantile,
    rim,
    shift,
    shrink,
    square,
)

SPECKLED = 0.5  # the share of the darkness that changes from pixel to pixel
ROUGHEST = 60  # of 255: darkness beyond this is never taken for grain


@dataclass(frozen=True)
class Survey:
    """What a thumbnail tells about a picture."""

    grey: Bytes  # the whole picture, with dark ink on light paper
    pen: float  # the width of the broader strokes, in the picture's pixels
    white: float  # the shade of well-lit paper
    desk: Array
    bold: bool  # the strokes fill so much of the picture that the paper is taken as even
    otherwise: bool | None  # if the survey may have been misled, `inverted` for a second try


def inset(picture: Bytes) -> Box:
    """The photo, if the picture is one laid on a blank page, as in a PDF; or else all of it."""
    height, width = picture.shape[:2]
    step = max(1, min(height, width) // 200)
    green = picture[::step, ::step, 1] if picture.ndim == 3 else picture[::step, ::step]
    if (
        min(green[0].min(), green[-1].min()) >= 254
        or min(green[:, 0].min(), green[:, -1].min()) >= 254
    ):
        x, y, across, down = cv2.boundingRect((green < 250).view(np.uint8))
        inner = green[y + 4 : y + down - 4, x + 4 : x + across - 4] < 250
        if min(across, down) > 40 and inner.mean() > 0.7 and min(map(np.mean, rim(inner))) > 0.8:
            return (x + 1) * step, (y + 1) * step, (x + across - 1) * step, (y + down - 1) * step
    return 0, 0, width, height


def survey(picture: Bytes, inverted: bool | None = None) -> Survey:
    """Size up a picture; or, if told whether its ink is the lighter, take its pen to be fine."""
    picture = np.ascontiguousarray(picture)
    grey: Array = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    side = np.sqrt(grey.size)
    factor = max(1, side / min(max(side / 4, 128), 256))
    small = shrink(grey, factor)
    told = inverted is not None
    if inverted is None:
        inverted = is_light_on_dark(shrink(small, max(1, np.sqrt(small.size) / 128)))
    if inverted:
        picture = grey = ~grey
        small = ~small
    white = quantile(small[::2, ::2], 0.95)
    pen, bold = (0.0, False) if told else pen_width(small, white)
    desk = NO_DESK if bold else find_desk(picture, small, pen)
    height, width = small.shape
    otherwise: bool | None = None
    if inverted or pen > 0.04 * min(height, width) > 3:  # a desk or a shadow can feign these
        otherwise = False
    elif (
        side > 400
        and quantile(small[height // 3 : -height // 3, width // 3 : -width // 3], 0.7) < white / 2
    ):
        otherwise = True
    pen *= pen > 3  # finer than that, a thumbnail cannot tell
    return Survey(grey, pen * factor, white, desk, bold, otherwise)


def lift(seen: Survey, factor: float, part: Box | None = None) -> Sheet:
    """The darkness of the picture, or of a part of it, at 1/`factor` of its size.

    A closing gives the paper's shade under every stroke, and keeps the edges of shadows. It runs
    along the tops of the paper's grain, so what is left of bare paper measures that grain.
    """
    size = (seen.grey.shape[1], seen.grey.shape[0])
    left, top, right, bottom = part or (0, 0, *size)
    grey = shrink(seen.grey[top:bottom, left:right], factor)
    height, width = grey.shape
    reach = min(max(2.5 * seen.pen / factor, 11), 61)
    ground = closed(grey, max(reach, min(np.sqrt(grey.size) / 50, 25)))
    if seen.bold:
        ground = np.maximum(ground, int(seen.white))
    lit = np.maximum(ground, max(1, int(seen.white / 3)))  # noise in black areas must not swell
    dark: Array = cv2.divide(cv2.subtract(ground, grey), lit, scale=255)
    soft = cv2.blur(dark, (3, 3))
    if cv2.norm(dark, soft) > SPECKLED * cv2.norm(dark):  # dithered, or dry pencil
        dark = cv2.addWeighted(soft, 1.0, dark, 0.15, 0)
    step = max(2, round(reach / 3), round(np.sqrt(grey.size) / 150))
    coarse: Array = cv2.copyMakeBorder(dark[::step, ::step], 6, 6, 6, 6, cv2.BORDER_REFLECT)
    coarse = np.minimum(cv2.medianBlur(coarse, 13)[6:-6, 6:-6], ROUGHEST)
    if min(coarse.shape) > 20:  # dense writing is no grain
        coarse = ~closed(~coarse, 9)
    if seen.bold:
        coarse[:] = min(quantile(dark, 0.15), ROUGHEST / 2)
    scale = shift(left, top) @ np.diag([(right - left) / width, (bottom - top) / height, 1])
    sheet = Sheet(dark, dark, seen.desk, scale, seen.grey)
    if seen.desk.any():
        lighting = ground[::step, ::step] / np.float32(max(seen.white, 1))
        coarse = _with_texture(coarse, lighting, sheet.desk_under(coarse))
    if min(coarse.shape) > 60:
        coarse[_holes(ground[::step, ::step])] = 255
    grain = np.asarray(cv2.resize(coarse, (width, height)), np.uint8)
    return replace(sheet, dark=np.asarray(cv2.subtract(dark, grain)), grain=grain)


def _holes(ground: Array) -> Array:
    """The round, dark spots too broad to be ink, such as punched holes, with room around them."""
    spots = (ground < closed(ground, min(ground.shape) / 6) // 2).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(spots)
    width, height, area = stats.T[2:]
    round_ = (np.maximum(width, height) < 1.3 * np.minimum(width, height) + 1) & (
        area > 0.7 * width * height
    )
    round_[0] = False
    return np.asarray(cv2.dilate(round_[labels].view(np.uint8), square(5)) > 0)


def _with_texture(grain: Array, lighting: Array, desk: Array) -> Bytes:
    """Raise the grain where it is more than the camera's noise: a desk's has far larger peaks."""
    black = desk & (lighting < 0.25)
    on_paper = (lighting > 0.45) & (lighting > 1.4 * cv2.erode(lighting, square(9)))  # by its edge
    lighting = np.maximum(lighting, 1 / 3)
    noise = quantile((grain * lighting)[~desk], 0.5) if not desk.all() else 0
    excess = (grain - (1.4 * noise + 1) / lighting) * (desk | (lighting < 0.8))
    excess[black] = np.maximum(excess[black], grain[black] + 5)
    raised = cv2.dilate(np.clip(3 * excess, 0, 255).astype(np.uint8), square(5))
    raised[on_paper & (cv2.erode(lighting, square(3)) > 0.85 * cv2.dilate(lighting, square(9)))] = 0
    return np.asarray(cv2.add(grain, raised))
