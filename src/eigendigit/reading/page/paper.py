"""Taking the paper away: light, shadow, colour, polarity and grain."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes

Box = tuple[int, int, int, int]

THUMBNAIL = 320
FAINTEST = 12  # of 255: anything closer to the paper's own shade is not ink


@dataclass(frozen=True)
class Sheet:
    """How much darker than its paper each pixel is, in a frame that may be scaled and turned."""

    dark: Bytes
    grain: Bytes  # how much the bare paper varies, around each pixel
    to_picture: Array  # 3×3; pixel (x, y) covers [x, x + 1) × [y, y + 1) in both frames
    picture_size: tuple[int, int]  # width, height

    def warped(self, matrix: Array) -> "Sheet":
        """The whole sheet after a projective map."""
        height, width = self.dark.shape
        corners = project(matrix, np.array([[0, 0], [width, 0], [width, height], [0, height]]))
        low, high = corners.min(axis=0), corners.max(axis=0)
        matrix = shift(*-low) @ matrix
        size = (round(high[0] - low[0]), round(high[1] - low[1]))
        return replace(
            self,
            dark=warp(self.dark, matrix, size),
            grain=warp(self.grain, matrix, size, cv2.INTER_NEAREST),
            to_picture=self.to_picture @ np.linalg.inv(matrix),
        )

    def box(self, points: Array) -> Box:
        """The box in the picture that holds these (x, y) points of the sheet."""
        points = project(self.to_picture, points)
        width, height = self.picture_size
        (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        x, y = min(max(round(left), 0), width - 1), min(max(round(top), 0), height - 1)
        return x, y, min(max(round(right), x + 1), width), min(max(round(bottom), y + 1), height)

    def margin(self, points: Array) -> Array:
        """About how far, in the sheet's pixels, each (x, y) point is from the picture's edge."""
        points = project(self.to_picture, points)
        scale = np.sqrt(abs(np.linalg.det(self.to_picture[:2, :2])))
        return np.asarray(np.minimum(points, self.picture_size - points).min(axis=-1) / scale)


def shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def rotation(angle: float) -> Array:
    """The map that levels a line which runs down to the right at `angle` radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]).round(12)


def project(matrix: Array, points: Array) -> Array:
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(moved[..., :2] / moved[..., 2:])


def warp(image: Array, matrix: Array, size: tuple[int, int], how: int = cv2.INTER_LINEAR) -> Bytes:
    centred = shift(-0.5, -0.5) @ matrix @ shift(0.5, 0.5)  # OpenCV counts from a pixel's centre
    return np.asarray(cv2.warpPerspective(image, centred, size, flags=how), np.uint8)


def to_grey(picture: Bytes) -> Bytes:
    picture = np.ascontiguousarray(picture)
    return picture if picture.ndim == 2 else np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def shrink(image: Bytes, factor: float) -> Bytes:
    """Average down by `factor`, in halvings as far as they go, since those are much quicker."""
    size = (max(1, round(image.shape[1] / factor)), max(1, round(image.shape[0] / factor)))
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        even = image[: image.shape[0] & ~1, : image.shape[1] & ~1]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return image if factor <= 1 else np.asarray(cv2.resize(image, size))


def closed(image: Array, size: float) -> Bytes:
    """The image with everything dark and narrower than `size` filled in from around it."""
    square = np.ones((int(size) | 1,) * 2, np.uint8)
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_CLOSE, square), np.uint8)


def is_light_on_dark(small: Bytes) -> bool:
    """Whether the strokes are lighter than their ground. Dark ink has the benefit of the doubt."""
    size = int(np.clip(max(small.shape) // 3, 3, 41)) | 1
    median = cv2.medianBlur(small, size)
    if max(small.shape) <= 2.5 * min(small.shape):  # one fat digit may fill such a picture
        rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
        if np.ptp(rim) < 20 and rim.min() >= small.max() - 20:
            return False
    centre = np.outer(*(np.hanning(side + 2)[1:-1] + 0.1 for side in small.shape))
    dark = cv2.subtract(cv2.min(closed(small, size), median), small).astype(np.float32)
    light = cv2.subtract(small, cv2.max(~closed(~small, size), median)).astype(np.float32)
    if (centre * light**3).sum() <= 2 * (centre * dark**3).sum():
        return False
    # Glints on a dark desk are light too, but then there is also a broad sheet as light as they.
    broad = ~closed(~small, max(size, min(small.shape) // 4))
    ground = np.average(median, weights=light**3)
    ink = np.average(small, weights=light**3)
    return bool(np.average(broad > (ground + ink) / 2, weights=centre) < 0.15)


def pen_width(small: Bytes) -> float:
    """The width of the broader strokes, or 0. Dark areas that are not strokes do not count."""
    ground = closed(small, max(5, 0.6 * min(small.shape), 0.2 * max(small.shape)))
    dark = cv2.subtract(ground, small)
    level, mask = cv2.threshold(dark, 0, 1, cv2.THRESH_OTSU)
    if level < FAINTEST:
        return 0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    spine = (depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8))) & (mask > 0)
    widths, owners = 2 * depth[spine], labels[spine]
    left, top, width, height, _ = stats.T
    inside = (left > 0) & (top > 0) & (left + width < mask.shape[1]) & (top + height < len(mask))
    # A stroke is far darker than the paper right beside it; a shadow fades into it.
    ring = cv2.dilate(mask, np.ones((5, 5), np.uint8)) > cv2.dilate(mask, np.ones((3, 3), np.uint8))
    crisp = not ring.any() or np.median(dark[ring]) < 0.25 * np.median(dark[spine])
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    along_edge = np.bincount(rim, minlength=count)  # a margin hugs the edge; a digit touches it
    filling = (height > 0.6 * len(mask)) & (along_edge < 0.9 * height)
    strokes = (inside | (crisp & filling))[owners] & (
        np.maximum(width, height)[owners] > 2 * widths
    )
    return float(np.quantile(widths[strokes], 0.8)) if count > 1 and strokes.any() else 0


@dataclass(frozen=True)
class Survey:
    """What a thumbnail tells about a picture."""

    grey: Bytes  # the whole picture, with dark ink on light paper
    pen: float  # in the picture's pixels
    white: float  # the shade of well-lit paper


def survey(picture: Bytes) -> Survey:
    grey = to_grey(picture)
    factor = max(1, np.sqrt(grey.size) / THUMBNAIL)
    small = shrink(grey, factor)
    if is_light_on_dark(shrink(small, max(1, np.sqrt(small.size) / 160))):
        grey, small = ~grey, ~small
    return Survey(grey, pen_width(small) * factor, float(np.quantile(small[::2, ::2], 0.9)))


def lift(seen: Survey, factor: float) -> Sheet:
    """The picture's darkness at 1/`factor` of its size.

    A closing gives the paper's shade under every stroke, and keeps the edges of shadows. It runs
    along the tops of the paper's grain, so what is left of bare paper measures that grain.
    """
    grey = shrink(seen.grey, factor)
    height, width = grey.shape
    reach = float(np.clip(2.5 * seen.pen / factor, 11, 61))
    ground = closed(grey, max(reach, min(np.sqrt(grey.size) / 50, 25)))
    dark = cv2.divide(
        cv2.subtract(ground, grey), np.maximum(ground, max(1, int(seen.white / 4))), scale=255
    )
    step = max(2, round(reach / 3), round(np.sqrt(grey.size) / 150))
    coarse = cv2.medianBlur(np.pad(dark[::step, ::step], 6, mode="symmetric"), 13)[6:-6, 6:-6]
    coarse = np.minimum(coarse, 60)
    grain = cv2.resize(coarse, (width, height))
    size = (seen.grey.shape[1], seen.grey.shape[0])
    scale = np.diag([size[0] / width, size[1] / height, 1])
    return Sheet(np.asarray(cv2.subtract(dark, grain)), np.asarray(grain), scale, size)
