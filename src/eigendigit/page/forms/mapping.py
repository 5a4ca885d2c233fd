"""The map from a chart to a copy: a perspective, after a smooth bend of the paper.

Points are (x, y) rows, counted from the centre of the first pixel, as OpenCV's are.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import project, shift

_BUMPS = 7  # Gaussians each way, whose weighted sum is the bend
_STIFFNESS = 0.05  # the ridge on their weights, so that paper with no print on it stays flat
_MISSES = (4.0, 2.0, 1.0, 1.0)  # tolerances in each round of reweighting, as multiples of the last
_FEWEST = 8  # points for a perspective: twice what determines one
_MOST_STRETCH = 4  # times, of one direction or corner over another: no camera gives more
_EARLY = 1.2  # an image is halved a little early, so that no thin stroke falls between samples
_MESH = 16  # pixels between the points of a warp that are mapped exactly


@dataclass(frozen=True, eq=False)
class Mapping:
    """`bend` is the (x, y) weights of the bumps that are spread over a chart of `size`."""

    perspective: Array
    size: tuple[int, int]
    bend: Array | None = None

    def __call__(self, points: Array) -> Array:
        moved = points if self.bend is None else points + self._bumps(points) @ self.bend
        return project(self.perspective, moved)

    def then(self, matrix: Array) -> "Mapping":
        return replace(self, perspective=matrix @ self.perspective)

    def refitted(self, points: Array, targets: Array, tolerance: float) -> "Mapping":
        """The map that takes most points to within `tolerance` chart pixels of their targets."""
        if len(points) < _FEWEST:
            return self
        flat = project(np.linalg.inv(self.perspective), targets)
        change = cv2.findHomography(points, flat, cv2.RANSAC, _MISSES[0] * tolerance)[0]
        if change is None or not is_plausible(change, self.size):
            change = np.eye(3)
        offsets, bumps = project(np.linalg.inv(change), flat) - points, self._bumps(points)
        bend, ridge = np.zeros((_BUMPS**2, 2)), _STIFFNESS * np.eye(_BUMPS**2)
        for times in _MISSES:  # the weights of Geman and McClure, which let outliers go
            misses = np.square(offsets - bumps @ bend).sum(axis=1) / (times * tolerance) ** 2
            weighted = bumps.T / np.square(1 + misses)
            bend = np.linalg.solve(weighted @ bumps + ridge, weighted @ offsets)
        return Mapping(self.perspective @ change, self.size, bend)

    def mesh(self, to_chart: Array, size: tuple[int, int]) -> Array:
        """For each pixel of a view of this size, its place in the copy, as `cv2.remap` takes it."""
        across, down = (side // _MESH + 3 for side in size)
        nodes = (np.mgrid[:down, :across][::-1].reshape(2, -1).T - 0.5) * _MESH - 0.5
        coarse = self(project(to_chart, nodes)).reshape(down, across, 2).astype(np.float32)
        fine = cv2.resize(coarse, None, fx=_MESH, fy=_MESH)
        return np.asarray(fine[_MESH : _MESH + size[1], _MESH : _MESH + size[0]])

    def slopes(self, point: Array) -> Array:
        """The rows are where a step to the right, and a step down, lead in the copy."""
        here, *there = self(point + np.array([[0.0, 0], [1, 0], [0, 1]]))
        return np.asarray(there - here)

    def scale(self, point: Array) -> float:
        """The copy's pixels to one of the chart's."""
        return float(abs(np.linalg.det(self.slopes(point))) ** 0.5)

    def _bumps(self, points: Array) -> Array:
        steps = points / self.size * (_BUMPS - 1)
        heights = np.exp(-0.5 * np.square(steps[:, :, None] - np.arange(_BUMPS)))
        return np.asarray(heights[:, 0, :, None] * heights[:, 1, None]).reshape(len(points), -1)


def is_plausible(perspective: Array, size: tuple[int, int]) -> bool:
    """Whether a sheet could look so: not mirrored, folded through the horizon or squashed flat."""
    corners = np.array([[0, 0, 1], [size[0], 0, 1], [*size, 1], [0, size[1], 1]])
    depths = corners @ perspective[2] * np.sign(perspective[2, 2])
    if not depths.min() * _MOST_STRETCH > depths.max() > 0:
        return False
    slopes = Mapping(perspective, size).slopes(np.divide(size, 2))
    most, least = np.linalg.svd(slopes, compute_uv=False)
    return bool(np.linalg.det(slopes) > 0 and least * _MOST_STRETCH > most)


def halvings_for(scale: float) -> int:
    """How often to halve an image that has `scale` pixels to one of its view's."""
    return max(int(np.log2(scale * _EARLY)), 0)


def resizing(shape: tuple[int, ...], new_shape: tuple[int, ...]) -> Array:
    """The map from an image's pixels to those of a resized one."""
    stretch = np.diag([new_shape[1] / shape[1], new_shape[0] / shape[0], 1])
    return np.asarray(shift(-0.5, -0.5) @ stretch @ shift(0.5, 0.5))


def sampled(image: Bytes, mesh: Array) -> Bytes:
    """The image at a mesh's points. Beyond its edge lies paper of about its own colour."""
    paper = np.quantile(image[:: 1 + len(image) // 16, :: 1 + image.shape[1] // 16], 0.75, (0, 1))
    view = cv2.remap(image, mesh, None, cv2.INTER_LINEAR, borderValue=np.atleast_1d(paper).tolist())
    return np.asarray(view, np.uint8)


def inside(points: Array, shape: tuple[int, ...], room: float = 0) -> Array:
    """Which points lie in an image of this shape, at least `room` from its edge."""
    return np.asarray(((points >= room - 1) & (points <= np.subtract(shape[1::-1], room))).all(-1))
