"""Cutting an upright, reduced view out of a picture."""

import math

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import Bounds, corners, project, shift


def cut_out(picture: Bytes, to_picture: Array, frame: Bounds, tallest: int) -> Bytes:
    """The part of a grey picture in `frame`, whose (x, y) the 3×3 `to_picture` maps onto it.

    1. Pull the frame's sides in to the picture's edge.
    2. Average the pixels under the frame down, if it is more than `tallest` of them high.
    3. Warp them upright at about their own scale, so that no thin stroke falls between samples.

    The frame's corners go to whole pixels, so one that is square to the picture adds no blur.
    """
    size = picture.shape[::-1]
    quad = project(to_picture, corners(frame))
    if quad.min() < 0 or (quad > size).any():
        quad = project(to_picture, corners(_within(frame, to_picture, size)))
    a, b, c, d = points = quad.round().tolist()
    across = max((math.dist(a, b) + math.dist(d, c)) / 2, 1)
    down = max((math.dist(a, d) + math.dist(b, c)) / 2, 1)
    scale = min(tallest / down, 1)
    width, height = max(round(across * scale), 1), max(round(down * scale), 1)

    xs, ys = zip(*points, strict=True)
    (left, right), (top, bottom) = _span(xs, size[0]), _span(ys, size[1])
    part = _averaged(picture[top:bottom, left:right], scale)
    if points == [[left, top], [right, top], [right, bottom], [left, bottom]]:
        return part.copy()
    stretch = part.shape[1] / (right - left), part.shape[0] / (bottom - top)
    source = (np.subtract(points, (left, top)) * stretch).astype(np.float32)
    matrix = cv2.getPerspectiveTransform(corners((0, 0, width, height)).astype(np.float32), source)
    centred = shift(-0.5, -0.5) @ matrix @ shift(0.5, 0.5)  # OpenCV counts from a pixel's centre
    how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpPerspective(part, centred, (width, height), None, how, cv2.BORDER_REPLICATE)
    return np.asarray(view, np.uint8)


def _within(frame: Bounds, to_picture: Array, size: tuple[int, ...]) -> Bounds:
    """The frame, with each side pulled towards the centre until its middle is in the picture."""
    left, top, right, bottom = frame
    x, y = (left + right) / 2, (top + bottom) / 2
    middles = np.array([(x, y), (left, y), (x, top), (right, y), (x, bottom)])
    centre, *sides = project(to_picture, middles).tolist()
    pulled = []
    for side, edge, middle in zip(sides, frame, (x, y, x, y), strict=True):
        share = 1.0
        for start, end, length in zip(centre, side, size, strict=True):
            if 0 < start < length and not 0 <= end <= length:
                share = min(share, (min(max(end, 0), length) - start) / (end - start))
        pulled.append(middle + share * (edge - middle))
    return pulled[0], pulled[1], pulled[2], pulled[3]


def _span(values: tuple[float, ...], length: int) -> tuple[int, int]:
    """The range of at least one pixel, out of `length`, that holds the values."""
    start = int(min(max(min(values), 0), length - 1))
    return start, int(min(max(max(values), start + 1), length))


def _averaged(image: Array, scale: float) -> Bytes:
    """The image averaged down to `scale`, in halvings first, since those are much quicker."""
    width, height = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        even = image[: image.shape[0] & ~1, : image.shape[1] & ~1]
        image = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if image.shape != (height, width):
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return image
