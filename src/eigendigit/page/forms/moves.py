"""Telling another printing of a form by print that has moved.

A table that is one row lower, or whose labels are in another order, has a frame wherever the form
has one. But some print is missing from its place, and stands where the reference has none like it.
A smudge, a name that is painted out and the reference's own handwriting are only missing.

Lengths are in the chart's pixels.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.anchors import HALF, Anchors
from eigendigit.page.forms.chart import Chart
from eigendigit.page.paper.sheet import FAINTEST

_SUSPECTS = 20  # missing anchors that are looked for, those nearest to a field first
_BESIDE, _ABOVE = 14, 2.0  # units from a field, along its row and across it: where its label is
_REACH = 120
_SLACK = 3  # between places, or moves, that are the same
_SAME = 0.85  # a moved anchor's least likeness at its new place, as a share of the page's usual
_BETTER = 0.2  # than at its own place, and than to the reference at the new one
_COMMON = 0.8  # an anchor so like another part of the reference is a piece of its ruling
_GONE = 0.65  # and has moved only if less than this share of its ink is at one of the two places
_WITNESSES = 3  # anchors that moved alike
_LEAST_MOVE = 0.6  # of the nearest box's width or height: centred text shifts with its length


def has_moved(
    chart: Chart, printed: Bytes, over: Bytes, anchors: Anchors, likeness: Array, found: Array
) -> bool:
    """`printed` is the chart's print, `over` the copy's, and `likeness` the anchors' on that."""
    usual, boxes = float(np.median(likeness[found])), chart.boxes
    gaps = np.maximum(
        boxes[:, :2] - anchors.points[:, None], anchors.points[:, None] - boxes[:, 2:]
    )
    distances = (gaps / (_BESIDE, _ABOVE) / chart.unit).max(axis=2)
    away = np.where(likeness < usual - _BETTER, distances.min(axis=1), np.inf)
    suspects = np.argsort(away)[: min(_SUSPECTS, int((away < 1).sum()))]
    if len(suspects) < _WITNESSES:
        return False
    missing, nearest = anchors[suspects], boxes[distances[suspects].argmin(axis=1)]
    places = _best_places(over, missing)[0]
    there, expected = (missing.found_on(image, _SLACK, places)[1] for image in (over, printed))
    moves = places - missing.points
    moved = (there > _SAME * usual) & (there > np.maximum(likeness[suspects], expected) + _BETTER)
    moved &= (np.abs(moves) > _LEAST_MOVE * (nearest[:, 2:] - nearest[:, :2])).any(axis=1)
    if moved.sum() < _WITNESSES:
        return False
    missing, places, moves = missing[moved], places[moved], moves[moved]
    left = _ink_share(missing, over, missing.points) < _GONE
    arrived = _ink_share(missing, printed, places) < _GONE
    moves = moves[(left & arrived) | (_best_places(printed, missing)[1] < _COMMON)]
    alike = np.abs(moves[:, None] - moves).max(axis=2) <= _SLACK
    return bool((alike.sum(axis=1) >= _WITNESSES).any())


def _best_places(image: Bytes, anchors: Anchors) -> tuple[Array, Array]:
    """Where within _REACH, other than at its own place, each anchor fits best; and how well."""
    places, likeness = [], []
    for (x, y), patch in zip(anchors.points.tolist(), anchors.patches, strict=True):
        left, top = max(x - _REACH, 0), max(y - _REACH, 0)
        area = image[top : y + _REACH, left : x + _REACH].astype(np.float32)
        scores = cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED)
        cv2.circle(scores, (x - left - HALF, y - top - HALF), HALF // 2, -1, cv2.FILLED)
        _, best, _, (across, down) = cv2.minMaxLoc(scores)
        places.append((left + across + HALF, top + down + HALF))
        likeness.append(best)
    return np.array(places, np.int64), np.array(likeness)


def _ink_share(anchors: Anchors, image: Bytes, places: Array) -> Array:
    """How much of each anchor's ink has ink under it, at these places. More ink does no harm."""
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image, HALF), anchors.patches.shape[1:]
    )
    under, ink = windows[places[:, 1], places[:, 0]], np.maximum(anchors.patches, 0)
    inked = under > np.maximum(under.mean(axis=(1, 2), keepdims=True), FAINTEST)
    return np.asarray((ink * inked).sum(axis=(1, 2)) / ink.sum(axis=(1, 2)))
