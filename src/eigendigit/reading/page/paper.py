"""Taking the paper away: light, shadow, colour, polarity and grain."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.reading.page.desk import find_desk
from eigendigit.reading.page.sheet import Box, Sheet, closed, shift, shrink, square, warp

THUMBNAIL = 256
FAINTEST = 12  # of 255: anything closer to the paper's own shade is not ink


@dataclass(frozen=True)
class Survey:
    """What a thumbnail tells about a picture."""

    grey: Bytes  # the whole picture, with dark ink on light paper
    pen: float  # the width of the broader strokes, in the picture's pixels
    white: float  # the shade of well-lit paper
    desk: Array


def survey(picture: Bytes) -> Survey:
    picture = np.ascontiguousarray(picture)
    grey = picture if picture.ndim == 2 else np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
    factor = max(1, np.sqrt(grey.size) / THUMBNAIL)
    small = shrink(grey, factor)
    if _is_light_on_dark(shrink(small, max(1, np.sqrt(small.size) / 128))):
        picture = grey = ~grey
        small = ~small
    pen = _pen_width(small)
    return Survey(
        grey, pen * factor, _quantile(small[::2, ::2], 0.9), find_desk(picture, small, pen)
    )


def lift(seen: Survey, factor: float, part: Box | None = None) -> Sheet:
    """The darkness of the picture, or of a part of it, at 1/`factor` of its size.

    A closing gives the paper's shade under every stroke, and keeps the edges of shadows. It runs
    along the tops of the paper's grain, so what is left of bare paper measures that grain.
    """
    size = (seen.grey.shape[1], seen.grey.shape[0])
    left, top, right, bottom = part or (0, 0, *size)
    grey = shrink(seen.grey[top:bottom, left:right], factor)
    height, width = grey.shape
    reach = float(np.clip(2.5 * seen.pen / factor, 11 / min(factor, 1), 61))
    ground = closed(grey, max(reach, min(np.sqrt(grey.size) / 50, 25)))
    lit = np.maximum(ground, max(1, int(seen.white / 3)))  # noise in black areas must not swell
    dark = cv2.divide(cv2.subtract(ground, grey), lit, scale=255)
    step = max(2, round(reach / 3), round(np.sqrt(grey.size) / 150))
    coarse = cv2.copyMakeBorder(dark[::step, ::step], 6, 6, 6, 6, cv2.BORDER_REFLECT)
    coarse = np.minimum(cv2.medianBlur(coarse, 13)[6:-6, 6:-6], 60)
    scale = shift(left, top) @ np.diag([(right - left) / width, (bottom - top) / height, 1])
    if seen.desk.any():
        lighting = lit[::step, ::step] / np.float32(max(seen.white, 1))
        coarse = _with_texture(
            coarse, lighting, _desk_in(seen, scale @ np.diag([step, step, 1]), coarse)
        )
    grain = np.asarray(cv2.resize(coarse, (width, height)))
    return Sheet(np.asarray(cv2.subtract(dark, grain)), grain, seen.desk, scale, size)


def _desk_in(seen: Survey, to_picture: Array, image: Array) -> Array:
    to_desk = np.diag([*np.divide(seen.desk.shape, seen.grey.shape)[::-1], 1]) @ to_picture
    size = (image.shape[1], image.shape[0])
    return warp(seen.desk.view(np.uint8), np.linalg.inv(to_desk), size, cv2.INTER_NEAREST) > 0


def _with_texture(grain: Array, lighting: Array, desk: Array) -> Bytes:
    """Raise the grain where it is more than the camera's noise: a desk's has far larger peaks."""
    noise = _quantile((grain * lighting)[~desk], 0.5) if not desk.all() else 0
    excess = (grain - (1.4 * noise + 1) / lighting) * (desk | (lighting < 0.8))
    return np.asarray(
        cv2.add(grain, cv2.dilate(np.clip(3 * excess, 0, 255).astype(np.uint8), square(5)))
    )


def _quantile(values: Array, share: float) -> float:
    rank = int(share * (values.size - 1) + 0.5)
    return float(np.partition(values.ravel(), rank)[rank])


def _is_light_on_dark(small: Bytes) -> bool:
    """Whether the strokes are lighter than their ground. Dark ink has the benefit of the doubt."""
    rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    darkest, lightest = int(small.min()), int(small.max())
    if int(rim.min()) - darkest > 3 * (lightest - int(rim.min())):
        return False
    centre = np.outer(*(np.hanning(side + 2)[1:-1] + 0.1 for side in small.shape))
    sheet = _broad_light_area(small)
    if sheet.any():  # what is written on it decides, whatever glints on the desk around it
        dark, light = _strokes(small, 7)
        if max(dark[sheet].max(), light[sheet].max()) > FAINTEST**3:
            return bool(light[sheet].sum() > 2 * dark[sheet].sum())
        width, height = cv2.boundingRect(sheet.view(np.uint8))[2:]
        if sheet[len(small) // 2, small.shape[1] // 2] and height < 2.2 * width:  # else a fat 1
            return False
    dark, light = _strokes(small, min(max(max(small.shape) // 3, 3), 41))
    if (centre * light).sum() <= 1.5 * (centre * dark).sum():
        return False
    return bool((centre * light)[~_patches(small)].sum() > 1.5 * (centre * dark).sum())


def _patches(small: Bytes) -> Array:
    """Where the light areas are too squat to be strokes: paper, or patches of sunlight."""
    light = closed(cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)[1], max(small.shape) / 40)
    count, labels = cv2.connectedComponents(light)
    depth, deepest = _depth(light), np.zeros(count, np.float32)
    np.maximum.at(deepest, labels.ravel(), depth.ravel())
    squat = (np.bincount(labels.ravel()) < 11 * deepest**2) & (deepest > 7) | (deepest > 20)
    return np.asarray(cv2.dilate(squat[labels].view(np.uint8), square(5)) > 0)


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
    level = max(cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)[0], 0.6 * _quantile(small, 0.99))
    light = closed((small > level).view(np.uint8), max(small.shape) / 40)
    depth = _depth(light)
    deepest = np.unravel_index(depth.argmax(), depth.shape)
    labels = cv2.connectedComponents(light)[1]
    area = labels == labels[deepest]
    hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(area.view(np.uint8))))
    squat = area.sum() < 9 * depth[deepest] ** 2 and area.sum() > 0.8 * hull
    if depth[deepest] < 6 or not (squat or area.sum() > 0.97 * hull or depth[deepest] > 22):
        return np.zeros_like(area)
    return np.asarray(area & (depth > 3))


def _depth(mask: Array) -> Array:
    """Each pixel's distance from the outside of the mask, or of the image."""
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return np.asarray(cv2.distanceTransform(framed, cv2.DIST_L2, 3)[1:-1, 1:-1])


def _pen_width(small: Bytes) -> float:
    """The width of the broader strokes, or 0. Dark areas that are not strokes do not count."""
    ground = closed(small, max(5, 0.4 * min(small.shape), 0.1 * max(small.shape)))
    dark = cv2.subtract(ground, small)
    level, mask = cv2.threshold(dark, 0, 1, cv2.THRESH_OTSU)
    if dark.max() < FAINTEST:
        return 0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    depth = _depth(mask)
    spine = (depth >= cv2.dilate(depth, square(3))) & (mask > 0)
    widths, owners = 2 * depth[spine], labels[spine]
    width, height, area = stats.T[2:]
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    along_edge = np.bincount(rim, minlength=count)  # a margin hugs the edge; a digit touches it
    filling = (height > 0.6 * len(mask)) & (along_edge < 0.9 * height)
    # A stroke's darkness falls off within a pixel or two; a shadow's fades.
    fall = cv2.morphologyEx(dark, cv2.MORPH_GRADIENT, square(3))
    border = (mask > 0) & (depth < 1.2)
    steps = np.bincount(labels[border], fall[border], count)
    crisp = steps > 0.45 * level * np.bincount(labels[border], minlength=count)
    strokes = (crisp & ((along_edge == 0) | filling) & (area > 3))[owners]
    strokes &= np.maximum(width, height)[owners] > 2 * widths
    return _quantile(widths[strokes], 0.8) if strokes.any() else 0
