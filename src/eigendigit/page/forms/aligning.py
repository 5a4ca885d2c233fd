"""Laying a copy over the reference, and telling whether it is a copy of that form at all.

1. Landmarks give a first perspective, which may rest on the heading alone.
2. Coarse anchors are looked for, first near those landmarks and then ever farther away. Each
   round refits the map, so it follows a bent sheet outwards.
3. Fine anchors make it exact, and the share of them that is found measures the match.
4. If print beside a field has moved, this is another printing, however well the rest agrees.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.anchors import HALF, anchors_of
from eigendigit.page.forms.chart import SIDE, Chart, darkness
from eigendigit.page.forms.landmarks import Fit, Landmarks, Method, fits, landmarks_of
from eigendigit.page.forms.mapping import Mapping, halvings_for, inside, resizing, sampled
from eigendigit.page.forms.moves import Fixtures
from eigendigit.page.paper.sheet import shrink, square

# All lengths are in the chart's pixels, but the coarse anchors' are in those of half its size.
_COARSE_SPACING, _COARSE_COUNT, _COARSE_REACH = 14, 200, 9
_FINE_SPACING, _FINE_COUNT, _FINE_REACH = 13, 700, 4
_COARSE_MISS, _FINE_MISS = 2.0, 1.2  # by which an anchor may miss the map, and still count fully
_GROWTH = 0.3 * SIDE  # how much farther from the landmarks each round looks
_ROUNDS = 6  # at most
_SETTLED, _MOST = 3.0, 0.9  # a round that moves this share of the anchors by less is the last
_ALIKE = 0.55  # the least likeness of an anchor that is found
_IN_PLACE = 2.5  # how far from its place it may then be
_FEWEST, _LEAST_SHARE = 12, 0.35  # anchors that are found, and of those on the form, for a match
_NEIGHBOURS, _NEIGHBOURS_FOUND = 8, 0.6  # an anchor among missing ones was found by chance


@dataclass(frozen=True, eq=False)
class Target:
    """A picture as charts are matched to it: the reference itself, or a copy."""

    dark: Bytes
    mask: Bytes | None = None
    _landmarks: dict[Method, Landmarks] = field(default_factory=dict)

    def landmarks(self, method: Method) -> Landmarks:
        if method not in self._landmarks:
            self._landmarks[method] = landmarks_of(self.dark, method, self.mask)
        return self._landmarks[method]


@dataclass(frozen=True, eq=False)
class Alignment:
    """A map from the chart to a copy's picture, the anchors in the photo, and which were found."""

    mapping: Mapping
    points: Array
    found: Array

    @property
    def share(self) -> float:
        return float(self.found.mean())

    def holds_at(self, point: Array) -> bool:
        """Whether enough of the print nearest to a point of the chart was found."""
        nearest = np.argsort(np.linalg.norm(self.points - point, axis=1))[:_NEIGHBOURS]
        return bool(self.found[nearest].mean() >= _LEAST_SHARE)

    def then(self, matrix: Array) -> "Alignment":
        return replace(self, mapping=self.mapping.then(matrix))


class Copy:
    """A page's picture, reduced for aligning."""

    def __init__(self, picture: Bytes) -> None:
        self.shape = picture.shape[:2]
        grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        self._grey = np.asarray(grey, np.uint8)
        small = shrink(self._grey, np.sqrt(self._grey.size) / SIDE)
        self.target = Target(darkness(small))
        self.from_small = resizing(small.shape, self.shape)

    def laid_over(self, chart: Chart, mapping: Mapping) -> Bytes:
        """Its darkness in the chart's frame."""
        factor = 2 ** halvings_for(mapping.scale(np.divide(chart.size, 2)))
        grey = shrink(self._grey, factor)
        mesh = mapping.then(resizing(self.shape, grey.shape)).mesh(np.eye(3), chart.size)
        return darkness(sampled(grey, mesh))


class Aligner:
    """Aligns copies to one chart. Threads may share it."""

    def __init__(self, chart: Chart) -> None:
        self.chart, self._printed = chart, chart.print_of(chart.dark)
        self._target = Target(chart.dark, chart.paper & ~chart.filled)
        self._fixtures = Fixtures(chart, self._printed)
        inner = np.asarray(cv2.erode(chart.paper, square(HALF)), np.uint8)
        away = cv2.distanceTransform(1 - chart.filled, cv2.DIST_L2, 3)
        self._fine = anchors_of(self._printed, inner, _FINE_SPACING, _FINE_COUNT, away)
        halved = _halved(self._printed), _halved(inner)
        self._coarse = anchors_of(*halved, _COARSE_SPACING, _COARSE_COUNT, away[::2, ::2])

    @property
    def has_print(self) -> bool:
        """Whether there is enough to align by."""
        return len(self._fine) >= _FEWEST

    def alignments(self, copy: Copy, method: Method) -> Iterator[Alignment]:
        """The ways in which the copy matches, the likeliest first."""
        ours, theirs = self._target.landmarks(method), copy.target.landmarks(method)
        for fit in fits(ours, theirs, method, self.chart.size):
            mapping = self._grown(copy, fit)
            if mapping and (alignment := self._finished(copy, mapping)):
                yield alignment

    def _grown(self, copy: Copy, fit: Fit) -> Mapping | None:
        mapping = Mapping(copy.from_small @ fit.perspective, self.chart.size)
        points = 2.0 * self._coarse.points + 0.5
        away = np.linalg.norm(points[:, None] - fit.points, axis=2).min(axis=1)
        for count in range(1, _ROUNDS + 1):
            before, tried = mapping(points), away < count * _GROWTH
            near = tried & inside(before, copy.shape)
            over = _halved(self.chart.print_of(copy.laid_over(self.chart, mapping)))
            places, likeness = self._coarse[near].found_on(over, _COARSE_REACH)
            if not (alike := likeness > _ALIKE).any() or alike.mean() < _LEAST_SHARE / 2:
                return None
            targets = mapping(2 * places[alike] + 0.5)
            mapping = mapping.refitted(points[near][alike], targets, _COARSE_MISS)
            moves = np.linalg.norm(mapping(points) - before, axis=1)[near]
            if tried.all() and np.quantile(moves, _MOST) < _SETTLED * mapping.scale(points[0]):
                break
        return mapping

    def _finished(self, copy: Copy, mapping: Mapping) -> Alignment | None:
        scale = mapping.scale(np.divide(self.chart.size, 2))
        anchors = self._fine[inside(mapping(self._fine.points), copy.shape, HALF * scale)]
        over = self.chart.print_of(copy.laid_over(self.chart, mapping))
        places, likeness = anchors.found_on(over, _FINE_REACH)
        if (alike := likeness > _ALIKE).sum() < _FEWEST:
            return None
        points, targets = anchors.points.astype(float), mapping(places)
        mapping = mapping.refitted(points[alike], targets[alike], _FINE_MISS)
        found = alike & (np.linalg.norm(mapping(points) - targets, axis=1) < _IN_PLACE * scale)
        outline = _outline(points, found, self.chart.boxes)
        on_form = np.array(
            [cv2.pointPolygonTest(outline, at, False) >= 0 for at in points.tolist()]
        )
        if found.sum() < max(_FEWEST, _LEAST_SHARE * on_form.sum()):
            return None
        if self._fixtures.have_moved(over, outline, float(np.median(likeness[found]))):
            return None
        return Alignment(mapping, points[on_form], found[on_form])


def _outline(points: Array, found: Array, boxes: Array) -> Array:
    """The hull of the boxes and the print that was found. Beyond it may be a desk."""
    places = (points @ (1, 1j)).astype(np.complex64)
    nearest = np.argpartition(np.abs(places[found, None] - places), _NEIGHBOURS)[:, :_NEIGHBOURS]
    sure = points[found][found[nearest].mean(axis=1) > _NEIGHBOURS_FOUND]
    return cv2.convexHull(np.vstack([sure, boxes.reshape(-1, 2)]).astype(np.float32))


def _halved(image: Bytes) -> Bytes:
    even = image[: image.shape[0] & ~1, : image.shape[1] & ~1]
    return np.asarray(
        cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8
    )
