"""The working image of a page, and the way back from it to the picture."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes

Box = tuple[int, int, int, int]  # left, top, right, bottom
Bounds = tuple[float, float, float, float]

FAINTEST = 12  # shades: anything closer to the paper's own shade is not ink


@dataclass(frozen=True)
class Sheet:
    """How much darker than its paper each pixel is, in a frame that may be scaled and turned."""

    dark: Bytes
    grain: Bytes  # how much the bare paper varies, around each pixel
    desk: Array  # a small mask over the whole picture: what seems to lie around the paper
    to_picture: Array  # 3×3; pixel (x, y) covers [x, x + 1) × [y, y + 1) in both frames
    picture: Bytes  # in grey and at full size, with dark ink on light paper
    # The picture's (x, y) where a stub at its edge was rubbed out, which may have been a minus.
    stubs: Array = field(default_factory=lambda: np.zeros((0, 2)))

    @property
    def picture_size(self) -> tuple[int, int]:
        """The picture's width and height."""
        return self.picture.shape[1], self.picture.shape[0]

    @cached_property
    def scale(self) -> float:
        """The picture's pixels to one of the sheet's."""
        (a, b), (c, d) = self.to_picture[:2, :2].tolist()
        return float(abs(a * d - b * c) ** 0.5)

    def warped(self, matrix: Array, part: tuple[float, ...] | None = None) -> "Sheet":
        """The sheet, or as much as holds a box of it, after a projective map."""
        points = project(matrix, corners(part or (0, 0, *self.dark.shape[::-1])))
        low, high = np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))
        matrix = shift(*-low) @ matrix
        size = (int(high[0] - low[0]), int(high[1] - low[1]))
        return replace(
            self,
            dark=warp(self.dark, matrix, size),
            grain=warp(self.grain, matrix, size, cv2.INTER_NEAREST),
            to_picture=self.to_picture @ np.linalg.inv(matrix),
        )

    def box(self, points: Array) -> Box:
        """The box in the picture that holds these (x, y) points of the sheet."""
        xs, ys = project(self.to_picture, points).T.tolist()
        width, height = self.picture_size
        x, y = min(max(round(min(xs)), 0), width - 1), min(max(round(min(ys)), 0), height - 1)
        right, bottom = max(round(max(xs)), x + 1), max(round(max(ys)), y + 1)
        return x, y, min(right, width), min(bottom, height)

    def margin(self, points: Array) -> Array:
        """About how far, in the sheet's pixels, each (x, y) point is from the picture's edge."""
        points = project(self.to_picture, points)
        return np.asarray(np.minimum(points, self.picture_size - points).min(axis=-1) / self.scale)

    def desk_under(self, small: Array) -> Array:
        """The desk's mask for a reduced copy of the sheet."""
        to_desk = np.diag([*np.divide(self.desk.shape[::-1], self.picture_size), 1])
        to_sheet = np.diag([*np.divide(self.dark.shape, small.shape)[::-1], 1])
        matrix, size = np.linalg.inv(to_desk @ self.to_picture @ to_sheet), small.shape[::-1]
        return warp(self.desk.view(np.uint8), matrix, (size[0], size[1]), cv2.INTER_NEAREST) > 0

    def on_desk(self, points: Array) -> Array:
        """Which (x, y) points of the sheet lie beside the paper."""
        size = np.array(self.desk.shape[::-1])
        places = project(self.to_picture, points) / self.picture_size * size
        places = np.minimum(np.maximum(places, 0), size - 1).astype(np.intp)
        return np.asarray(self.desk[places[..., 1], places[..., 0]])


def corners(box: tuple[float, ...]) -> Array:
    left, top, right, bottom = box
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def rotation(angle: float) -> Array:
    """The map that levels a line which runs down to the right at `angle` radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]).round(12)


def project(matrix: Array, points: Array) -> Array:
    if not points.size:
        return points
    flat = np.asarray(points, float).reshape(1, -1, 2)
    return np.asarray(cv2.perspectiveTransform(flat, matrix)).reshape(points.shape)


def warp(image: Array, matrix: Array, size: tuple[int, int], how: int = cv2.INTER_LINEAR) -> Bytes:
    centred = shift(-0.5, -0.5) @ matrix @ shift(0.5, 0.5)  # OpenCV counts from a pixel's centre
    if not matrix[2, :2].any():  # a turn, which is quicker
        return np.asarray(
            cv2.warpAffine(image, centred[:2] / centred[2, 2], size, flags=how), np.uint8
        )
    return np.asarray(cv2.warpPerspective(image, centred, size, flags=how), np.uint8)


def shrink(image: Bytes, factor: float) -> Bytes:
    """Average down by `factor`, in halvings as far as they go, since those are much quicker."""
    size = (max(1, round(image.shape[1] / factor)), max(1, round(image.shape[0] / factor)))
    while image.shape[1] // 2 >= size[0] and image.shape[0] // 2 >= size[1]:
        even = image[: image.shape[0] & ~1, : image.shape[1] & ~1]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    if size == image.shape[1::-1]:
        return image
    return np.asarray(cv2.resize(image, size))


def sampled(image: Array, step: float) -> Bytes:
    """One pixel in every `step` each way. Unlike an average, it keeps a thin stroke's shade."""
    size = [max(1, round(length / max(step, 1))) for length in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST), np.uint8)


def transposed(image: Bytes) -> Bytes:
    return np.asarray(cv2.transpose(image), np.uint8)


@lru_cache(64)
def centrality(height: int, width: int) -> Array:
    """Weights that fall from 1 in the middle of a thumbnail to nearly 0 at its edges."""
    return np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]).astype(np.float32)


def square(size: float) -> Bytes:
    """A window for morphology, of the next odd size."""
    return np.ones((int(size) | 1,) * 2, np.uint8)


def closed(image: Array, size: float) -> Bytes:
    """The image with everything dark and narrower than `size` filled in from around it."""
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_CLOSE, square(size)), np.uint8)


def quantile(values: Array, share: float) -> float:
    rank = int(share * (values.size - 1) + 0.5)
    return float(np.partition(values.ravel(), rank)[rank])


def depth_in(mask: Array) -> Array:
    """Each pixel's distance from the outside of the mask, or of the image."""
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return np.asarray(cv2.distanceTransform(framed, cv2.DIST_L2, 3)[1:-1, 1:-1])


def labelled(mask: Array, corners: bool = True) -> tuple[int, Array]:
    """The count of connected areas, the background included, and each pixel's area.

    `corners` says whether pixels that share only a corner are connected.
    """
    return cv2.connectedComponents(mask, connectivity=8 if corners else 4)


def otsu(image: Array) -> tuple[float, Array]:
    """The level that best parts light from dark, and the mask (0 or 1) of what is above it."""
    return cv2.threshold(image, 0, 1, cv2.THRESH_OTSU)


def rim(image: Array) -> list[Array]:
    """The outermost rows and columns."""
    return [image[0], image[-1], image[:, 0], image[:, -1]]


def window(image: Array, size: float) -> tuple[Array, Array]:
    """The least and the greatest value within a square of this size around each pixel."""
    return cv2.erode(image, square(size)), cv2.dilate(image, square(size))
