"""Small patches of a chart's print, and where they lie on a copy that is laid over the chart."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel

HALF = 12  # pixels from a patch's centre to its edge
_QUALITY = 0.004  # of the strongest corner, which is far above that of a thin frame's
_CORNER_BLOCK = 7  # pixels
_LEAST_SPREAD = 4.0  # shades: the standard deviation of a patch with print in it
_NOISE = 1.0  # shades: the same for bare paper, which keeps its likeness to anything low
_FAR = 0.1  # of likeness, that the farthest shift costs: of two rows of a table, take the nearer


@dataclass(frozen=True, eq=False)
class Anchors:
    """Whole (x, y) points, and the patches around them, each with a mean of 0 and a norm of 1."""

    points: Array
    patches: Array

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: Array) -> "Anchors":
        return Anchors(self.points[which], self.patches[which])

    def found_on(self, image: Bytes, reach: int) -> tuple[Array, Array]:
        """Each anchor's best place within `reach` of its own, and the likeness there.

        The likeness is the correlation of the two patches, from −1 to 1.
        """
        room = HALF + reach
        padded = np.pad(image, room)
        shifts, likeness = _search(padded, np.ascontiguousarray(self.points), self.patches, reach)
        return self.points + shifts, likeness


def anchors_of(printed: Bytes, paper: Bytes, spacing: int, most: int, priority: Array) -> Anchors:
    """Corners of the print, at least `spacing` apart. `priority` is an image: low goes first."""
    found = cv2.goodFeaturesToTrack(printed, 0, _QUALITY, spacing, None, paper, _CORNER_BLOCK)
    points = np.empty((0, 2), np.int64) if found is None else found[:, 0].astype(np.int64)
    padded = np.pad(printed, HALF)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * HALF + 1,) * 2)
    patches = windows[points[:, 1], points[:, 0]].astype(np.float32)
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    norms = np.linalg.norm(patches, axis=(1, 2))
    kept = np.flatnonzero(norms > _LEAST_SPREAD * (2 * HALF + 1))
    kept = kept[np.argsort(priority[points[kept, 1], points[kept, 0]], kind="stable")[:most]]
    return Anchors(points[kept], patches[kept] / norms[kept, None, None])


@kernel
def _search(padded: Bytes, corners: Array, patches: Array, reach: int) -> tuple[Array, Array]:
    """For each patch, the shift with the best correlation, to a part of a pixel, and that value."""
    side, span = patches.shape[1], 2 * reach + 1
    wide = side + span - 1
    shifts, likeness = np.zeros((len(corners), 2)), np.zeros(len(corners))
    area, scores = np.zeros(wide * wide, np.float32), np.zeros((span, span))
    products = np.zeros(span * wide, np.float32)
    sums, squares = np.zeros((wide + 1, wide + 1)), np.zeros((wide + 1, wide + 1))
    for i in range(len(corners)):
        for y in range(wide):
            row, row_squares = 0.0, 0.0
            for x in range(wide):
                shade = float(padded[corners[i, 1] + y, corners[i, 0] + x])
                area[y * wide + x] = shade
                row, row_squares = row + shade, row_squares + shade * shade
                sums[y + 1, x + 1] = sums[y, x + 1] + row
                squares[y + 1, x + 1] = squares[y, x + 1] + row_squares
        products[:] = 0
        for y in range(side):
            for x in range(side):  # one long run over all the shifts, which vectorises
                weight, rest = patches[i, y, x], area[y * wide + x :]
                for at in range((span - 1) * wide + span):
                    products[at] += weight * rest[at]
        best, across, down = -2.0, 0, 0
        for y in range(span):
            for x in range(span):
                bottom, right = y + side, x + side
                total = sums[bottom, right] - sums[y, right] - sums[bottom, x] + sums[y, x]
                energy = squares[bottom, right] - squares[y, right] - squares[bottom, x]
                energy += squares[y, x] - total * total / side**2 + (_NOISE * side) ** 2
                scores[y, x] = products[y * wide + x] / np.sqrt(energy)
                score = scores[y, x] - _FAR * ((x - reach) ** 2 + (y - reach) ** 2) / reach**2
                if score > best:
                    best, across, down = score, x, y
        likeness[i] = scores[down, across]
        shifts[i, 0] = across - reach + _summit(scores[down], across)
        shifts[i, 1] = down - reach + _summit(scores[:, across], down)
    return shifts, likeness


@kernel
def _summit(scores: Array, at: int) -> float:
    """How far from `at` the parabola through it and its neighbours peaks."""
    if at == 0 or at == len(scores) - 1:
        return 0.0
    curve = 2 * scores[at] - scores[at - 1] - scores[at + 1]
    return float(min(max((scores[at + 1] - scores[at - 1]) / (2 * max(curve, 1e-9)), -1), 1))
