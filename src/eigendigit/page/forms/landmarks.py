"""First fits of a chart to a copy, from points that look the same at any turn and scale.

ORB (Rublee and others, 2011) is quick. SIFT (Lowe, 2004) takes ten times as long, and copes with
more blur and slant, so it is tried only where ORB's fits fail.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.mapping import is_plausible

Method = Literal["orb", "sift"]
METHODS: tuple[Method, ...] = ("orb", "sift")

_COUNT = {"orb": 1500, "sift": 3000}  # landmarks of a picture, at most
_SPARE = 3  # times as many are detected, so that they can be spread
_TILES = 8  # each way: every tile gives its strongest first, or a bold heading would give all
_ORB_LEVELS, _ORB_STEP, _ORB_CONTRAST, _ORB_EDGE = 6, 1.25, 12, 16
_SIFT_CONTRAST = 0.02
_RATIO = {"orb": 0.85, "sift": 0.8}  # Lowe's test: a match's distance over the runner-up's
_MISS = 5.0  # pixels by which a match may miss a fit
_FEWEST = 10  # matches that agree, for a fit
_FITS = 2  # the best may be a row off in a table, or rest on a shared heading
_TRIALS = 5000


class Landmarks(NamedTuple):
    points: Array
    descriptions: Array


class Fit(NamedTuple):
    """A perspective from chart to copy, and the points of the chart that gave it."""

    perspective: Array
    points: Array


def landmarks_of(dark: Bytes, method: Method, mask: Bytes | None = None) -> Landmarks:
    count = _COUNT[method]
    finder: Any = (
        cv2.SIFT.create(_SPARE * count, contrastThreshold=_SIFT_CONTRAST)
        if method == "sift"
        else cv2.ORB.create(
            _SPARE * count, _ORB_STEP, _ORB_LEVELS, _ORB_EDGE, fastThreshold=_ORB_CONTRAST
        )
    )
    found = finder.detect(dark, mask) if min(dark.shape) > 2 * _ORB_EDGE else ()
    if len(found) < _FEWEST:
        return Landmarks(np.empty((0, 2)), np.empty((0, 0)))
    kept, descriptions = finder.compute(
        dark, [found[i] for i in _spread(found, dark.shape)[:count]]
    )
    return Landmarks(np.asarray(cv2.KeyPoint.convert(kept), float), descriptions)


def _spread(found: Any, shape: tuple[int, ...]) -> Array:
    """An order of key points in which the tiles take turns."""
    tiles = (np.asarray(cv2.KeyPoint.convert(found)) / shape[::-1] * _TILES).astype(int) @ (
        1,
        _TILES,
    )
    order = np.lexsort(([-point.response for point in found], tiles))
    ranks = np.arange(len(order)) - np.searchsorted(tiles[order], tiles[order])
    return order[np.argsort(ranks, kind="stable")]


def fits(chart: Landmarks, copy: Landmarks, method: Method, size: tuple[int, int]) -> Iterator[Fit]:
    """The fit that most matches agree on, and then the one that most of the rest do."""
    if min(len(chart.points), len(copy.points)) < _FEWEST:
        return
    ours, theirs = _matches(chart.descriptions, copy.descriptions, method)
    points, targets = chart.points[ours], copy.points[theirs]
    for _ in range(_FITS):
        if len(points) < _FEWEST:
            return
        matrix, mask = cv2.findHomography(points, targets, cv2.USAC_PROSAC, _MISS, maxIters=_TRIALS)
        if matrix is None or (agree := mask.ravel() > 0).sum() < _FEWEST:
            return
        if not is_plausible(matrix, size):  # they lie too close together to tell the perspective
            affine = cv2.estimateAffinePartial2D(points[agree], targets[agree], method=cv2.LMEDS)[0]
            matrix = np.zeros((3, 3)) if affine is None else np.vstack([affine, (0, 0, 1)])
        if is_plausible(matrix, size):
            yield Fit(matrix, points[agree])
        points, targets = points[~agree], targets[~agree]


def _matches(ours: Array, theirs: Array, method: Method) -> tuple[Array, Array]:
    """The indices of descriptions that are each other's nearest by far, the clearest pair first.

    As vectors of one length, all their distances come from one matrix product.
    """
    likeness = _vectors(ours, method) @ _vectors(theirs, method).T
    rows, nearest = np.arange(len(ours)), likeness.argmax(axis=1)
    best = likeness[rows, nearest]
    mutual = best >= likeness.max(axis=0)[nearest]
    likeness[rows, nearest] = -1
    ratios = (1 - best) / np.maximum(1 - likeness.max(axis=1), 1e-6)
    most = _RATIO[method] ** (2 if method == "sift" else 1)  # Hamming's distance is a squared one
    kept = np.flatnonzero(mutual & (ratios < most))
    kept = kept[np.argsort(ratios[kept], kind="stable")]
    return kept, nearest[kept]


def _vectors(descriptions: Array, method: Method) -> Array:
    if method == "orb":
        bits = np.unpackbits(descriptions, axis=1)
        return np.asarray((bits - np.float32(0.5)) * np.float32(2 / np.sqrt(bits.shape[1])))
    return np.asarray(np.sqrt(descriptions / (descriptions.sum(axis=1, keepdims=True) + 1e-6)))
