"""Deciding whether the ink is darker or lighter than its ground."""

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


def is_light_on_dark(small: Bytes) -> bool:
    """Whether the strokes are lighter than their ground. Dark ink has the benefit of the doubt."""
    height, width = small.shape
    usual = quantile(
        small[height // 4 : height - height // 4, width // 4 : width - width // 4], 0.5
    )
    edge = quantile(np.concatenate(rim(small)), 0.5)
    darkest, lightest = cv2.minMaxLoc(small)[:2]
    if usual - darkest > 1.3 * (lightest - usual) and edge > (usual + darkest) / 2:
        return False
    near = 0.1 * (lightest - darkest)
    if edge >= lightest - near:
        return _shows_board(small)
    sheet = _broad_light_area(small)
    if sheet.any():  # what is written on it decides, whatever glints on the desk around it
        dark, light = _strokes(small, 7)
        if max(dark[sheet].max(), light[sheet].max()) > FAINTEST**3:
            dim = quantile(small[sheet], 0.5) < 0.8 * small[sheet].max()
            return bool(dim and light[sheet].sum() > 2 * dark[sheet].sum())
        across, down = cv2.boundingRect(sheet.view(np.uint8))[2:]
        if sheet[height // 2, width // 2] and down < 2.2 * across:  # or else it is a fat 1
            return False
    elif edge <= darkest + near / 4:
        return True
    dark, light = _strokes(small, min(max(max(small.shape) // 3, 3), 41))
    centre = np.outer(*(np.hanning(side + 2)[1:-1] + 0.1 for side in small.shape))
    return bool((centre * light)[~_patches(small)].sum() > 1.5 * (centre * dark).sum())


def _shows_board(small: Bytes) -> bool:
    """Whether a light picture holds a broad, dark rectangle with something light on it."""
    dark = otsu(~small)[1]
    outlines = cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outline = max(outlines, key=cv2.contourArea, default=None)
    if outline is None or cv2.contourArea(outline) < 0.1 * small.size:
        return False
    inside = cv2.erode(cv2.fillPoly(np.zeros_like(small), [outline], 1), square(5)) > 0
    square_cut = cv2.contourArea(outline) > 0.92 * np.prod(cv2.minAreaRect(outline)[1])
    if not (square_cut and inside.any() and dark[inside].mean() > 0.65):
        return False
    return bool(small[inside].max() - quantile(small[inside], 0.5) > 4 * FAINTEST)


def _patches(small: Bytes) -> Array:
    """Where the light areas are too squat to be strokes: paper, or patches of sunlight."""
    light = closed(otsu(small)[1], max(small.shape) / 40)
    count, labels = labelled(light)
    depth, deepest = depth_in(light), np.zeros(count, np.float32)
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
    level = max(otsu(small)[0], 0.6 * quantile(small, 0.99))
    light = closed((small > level).view(np.uint8), max(small.shape) / 40)
    depth = depth_in(light)
    deepest = np.unravel_index(depth.argmax(), depth.shape)
    labels = labelled(light)[1]
    area = labels == labels[deepest]
    outline = cv2.convexHull(cv2.findNonZero(area.view(np.uint8)))
    size, hull, reach = area.sum(), cv2.contourArea(outline), depth[deepest]
    cornered = hull > 0.86 * np.prod(cv2.minAreaRect(outline)[1]) or any(map(np.any, rim(area)))
    squat = size > (0.85 if size < 9 * reach**2 else 0.97) * hull
    if reach < 5 or not ((squat and cornered) or reach > 24):
        return np.zeros(area.shape, bool)
    return np.asarray(area & (depth > 3))
