"""The connected pieces of ink in a window, and which of them belong to its box."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import Box

UNIT = 64  # pixels of a window. All lengths in this package's windows are in those
LEAST_FIGURE = 10  # the longer side of a piece that may be a figure

_SPECK = 6  # pixels of area
_GHOST = 0.3  # of the darkest figure's shade: a fainter piece is show-through, or rubbed out
_MOSTLY, _PARTLY = 0.5, 0.25  # of a piece that is in the box: enough, and if no other box has more
_NEXT = 0.9  # heights of the writing: the widest gap to its next figure
_IN_LINE = 0.6  # of that figure's height, that is level with the writing
_LIKE_HEIGHTS = 0.55, 1.8  # its height over the writing's


@dataclass(frozen=True, eq=False)
class Pieces:
    """Each array has an entry for each label. The first, which is the paper's, has no size."""

    labels: Array
    left: Array
    top: Array
    right: Array
    bottom: Array
    area: Array

    @classmethod
    def of(cls, mask: Bytes) -> "Pieces":
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        stats[0] = 0
        left, top, width, height, area = stats.T
        return cls(
            labels.astype(np.min_scalar_type(count)), left, top, left + width, top + height, area
        )

    @property
    def height(self) -> Array:
        return np.asarray(self.bottom - self.top)

    @property
    def width(self) -> Array:
        return np.asarray(self.right - self.left)

    @property
    def is_figure(self) -> Array:
        return np.asarray(np.maximum(self.width, self.height) >= LEAST_FIGURE)

    @cached_property
    def _pixels(self) -> tuple[Array, Array]:
        at = np.flatnonzero(self.labels.ravel() > 0)
        return at, self.labels.ravel()[at]

    def mean(self, image: Array) -> Array:
        """Of an image over each piece. Of a mask, that is the share of the piece in it."""
        at, labels = self._pixels
        sums = np.bincount(labels, image.ravel()[at], len(self.area))
        return np.asarray(sums / np.maximum(self.area, 1))

    def mask(self, which: Array) -> Bytes:
        at, labels = self._pixels
        mask = np.zeros(self.labels.shape, np.uint8)
        mask.ravel()[at] = which[labels]
        return mask

    def thinned(self, mask: Bytes) -> "Pieces":
        """The same pieces, with only their pixels in a mask."""
        labels = self.labels * mask
        area = np.bincount(labels.ravel(), minlength=len(self.area))
        return replace(self, labels=labels, area=area)

    def is_real(self, dark: Bytes, among: Array) -> Array:
        """Which are neither specks, nor ghosts beside the darkest figure `among` some."""
        shades = self.mean(dark)
        darkest = shades[among & self.is_figure].max(initial=0)
        return np.asarray((self.area >= _SPECK) & (shades > _GHOST * darkest))

    def bounds(self, which: Array) -> Box:
        lows, highs = (self.left[which], self.top[which]), (self.right[which], self.bottom[which])
        return int(lows[0].min()), int(lows[1].min()), int(highs[0].max()), int(highs[1].max())

    def within(self, box: Bytes, others: Bytes) -> Array:
        """Which lie more in the mask of a box than in that of the other boxes, or outside."""
        ours, theirs = self.mean(box), self.mean(others)
        return np.asarray((ours >= _MOSTLY) | ((ours > _PARTLY) & (ours > 2 * theirs)))

    def gaps_to(self, own: Array) -> Array:
        """For figures that would continue the line of `own`, the gap in its heights; else inf."""
        if not (own := own & self.is_figure).any():
            return np.full(len(own), np.inf)
        left, top, right, bottom = self.bounds(own)
        height = self.height[own].max()
        level = np.minimum(self.bottom, bottom) - np.maximum(self.top, top)
        alike = (self.height > _LIKE_HEIGHTS[0] * height) & (
            self.height < _LIKE_HEIGHTS[1] * height
        )
        gaps = np.maximum(self.left - right, left - self.right) / height
        return np.where(alike & (level > _IN_LINE * self.height) & ~own, gaps, np.inf)

    def continued(self, own: Array, free: Array) -> Array:
        """`own`, with those `free` pieces that carry its line on, and the marks between them."""
        grown = own
        while (more := free & ~grown & (self.gaps_to(grown) < _NEXT)).any():
            grown = grown | more
        if grown is own:
            return own
        left, top, right, bottom = self.bounds(grown)
        between = (self.left > left) & (self.right < right) & (self.top < bottom)
        return np.asarray(grown | (free & between & (self.bottom > top)))


def grown(box: Box, beside: float, above: float) -> Box:
    x, y = round(beside), round(above)
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y


def part(image: Bytes, box: Box) -> Bytes:
    return image[max(box[1], 0) : box[3], max(box[0], 0) : box[2]]
