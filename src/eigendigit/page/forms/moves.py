"""Telling another printing of a form by print that has moved.

A table that is one row lower, or whose labels are in another order, has a frame wherever the form
has one. But some cell or label is missing from its place, and stands where the reference has none.
A smudge, a name that is painted out and the reference's own handwriting are only missing.

Lengths are in the chart's pixels. `over` is a copy's print, laid over the chart.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.cells import cells_in
from eigendigit.page.forms.chart import Chart, dilated, inked, runs
from eigendigit.page.forms.pieces import Pieces, grown, part
from eigendigit.page.paper.sheet import Box, quantile, square

_SLACK = 3  # between places that are the same
_LEAST_MOVE = 0.6  # of a box's width or height: centred text shifts with its length
_NEAR = 2.5  # units from a field: the print that matters to it

_WALL = 11  # the least side of a cell
_LEAST_CELL = 0.6  # units: a smaller one may be the loop of a figure
_ALONG = np.linspace(0.2, 0.8, 7)[:, None]  # where each of its walls is looked for
_GONE = 0.3  # the share of those points with ink, below which a wall is not there
_LIKE = 0.2  # of a cell's sides: how much it may differ from itself, or stray from its line

_STRONG, _DARKEST = 0.4, 0.99  # a letter's darkness, as a share of this quantile of the chart's
_RULE = 40  # a longer straight run is no letter
_LETTER_GAP = 9
_HEIGHTS, _SHAPE = (5, 40), 2.6  # of a label; and its least width in heights: some four letters
_LETTERED = 0.25  # of its variance, that is along its rows: a piece of a line has none
_SUSPECTS, _REACH = 6, 220  # missing labels that are looked for, and how far
_SAME = 0.92  # their least likeness at the new place, as a share of the page's usual
_BETTER = 0.12  # than at their own place, and than to the reference at the new one


class Fixtures:
    """The cells and labels beside a chart's fields, which every copy has in the same places."""

    def __init__(self, chart: Chart, printed: Bytes) -> None:
        self._chart, self._printed = chart, printed
        self._labels, self._ink = _labels(chart, printed), _near_ink(printed)
        cells = _cells(printed)
        cells = cells[np.ptp(cells, axis=1).min(axis=1) > _LEAST_CELL * chart.unit]
        lows, highs = cells.min(axis=1)[:, None], cells.max(axis=1)[:, None]
        gaps = np.maximum(chart.boxes[:, :2] - highs, lows - chart.boxes[:, 2:]).max(axis=2)
        self._cells = cells[gaps.min(axis=1) < _NEAR * chart.unit]

    def have_moved(self, over: Bytes, outline: Array, usual: float) -> bool:
        """Beyond the `outline` of the form, the reference may show its desk.

        `usual` is the likeness of print that is in its place.
        """
        labels = [
            box
            for box in self._labels
            if cv2.pointPolygonTest(outline, box[2:], True) > -self._chart.unit
        ]
        return self._cell_has_moved(over) or self._label_has_moved(over, labels, usual)

    def _cell_has_moved(self, over: Bytes) -> bool:
        """Whether a cell is gone, and one of its size has come in its row or column."""
        if not len(gone := self._cells[_lack_walls(self._cells, _near_ink(over))]):
            return False
        come = (cells := _cells(over))[_lack_walls(cells, self._ink)]
        sides = np.ptp(gone, axis=1)[:, None]
        alike = (np.abs(np.ptp(come, axis=1) - sides) < _LIKE * sides).all(axis=2)
        moves = np.abs(come.mean(axis=1) - gone.mean(axis=1)[:, None]) / sides
        return bool(
            (alike & (moves.max(axis=2) > _LEAST_MOVE) & (moves.min(axis=2) < 2 * _LIKE)).any()
        )

    def _label_has_moved(self, over: Bytes, labels: list[Box], usual: float) -> bool:
        at_home = [_best_place(over, part(self._printed, box), box, _SLACK)[1] for box in labels]
        for likeness, box in sorted(zip(at_home, labels, strict=True))[:_SUSPECTS]:
            if likeness > usual - _BETTER:
                break
            patch = part(self._printed, box)
            (x, y), there = _best_place(over, patch, box, _REACH)
            moved = box[0] + x, box[1] + y, box[2] + x, box[3] + y
            expected = _best_place(self._printed, patch, moved, _SLACK)[1]
            far = (
                abs(y) > _LEAST_MOVE * self._chart.unit
                or abs(x) > box[2] - box[0] + self._chart.unit
            )
            if far and there > max(_SAME * usual, likeness + _BETTER, expected + _BETTER):
                return True
        return False


def _near_ink(printed: Bytes) -> Bytes:
    return dilated(inked(printed), square(2 * _SLACK))


def _cells(printed: Bytes) -> Array:
    """(cells, 4, 2): their corners."""
    corners = [cv2.boxPoints(cv2.minAreaRect(cell)) for cell in cells_in(printed, _WALL)]
    return np.reshape(corners, (-1, 4, 2))


def _lack_walls(cells: Array, ink: Bytes) -> Array:
    points = cells[:, :, None] + _ALONG * (np.roll(cells, 1, axis=1) - cells)[:, :, None]
    points = np.clip(points, 0, np.subtract(ink.shape[::-1], 1)).astype(int)
    lacking = ink[points[..., 1], points[..., 0]].mean(axis=2) < _GONE
    return np.asarray(lacking.sum(axis=1) > 1)  # one may be a 1 that splits a cell


def _labels(chart: Chart, printed: Bytes) -> list[Box]:
    """The boxes of the nearest words to the left of each field, above it and to its right."""
    words = _words(chart, printed)
    lefts, tops, rights, bottoms = np.reshape(words, (-1, 4)).T
    chosen: set[int] = set()
    for left, top, right, bottom in chart.boxes:
        in_row, in_column = (tops < bottom) & (bottoms > top), (lefts < right) & (rights > left)
        for gaps, lined_up, most in (
            (left - lefts, in_row, np.inf),
            (top - tops, in_column, _NEAR * chart.unit),
            (lefts - right, in_row, _NEAR * chart.unit),
        ):
            if (near := lined_up & (gaps > 0) & (gaps < most)).any():
                chosen.add(int(np.argmin(np.where(near, gaps, np.inf))))
    return [words[at] for at in sorted(chosen)]


def _words(chart: Chart, printed: Bytes) -> list[Box]:
    ink = inked(chart.dark) & (chart.dark > _STRONG * quantile(chart.dark, _DARKEST))
    letters = ink & ~(runs(ink, _RULE, 1) | runs(ink, 1, _RULE // 2) | chart.filled)
    joined = cv2.morphologyEx(letters, cv2.MORPH_CLOSE, np.ones((1, _LETTER_GAP), np.uint8))
    words = Pieces.of(np.asarray(joined, np.uint8) & chart.paper)
    is_word = (words.height >= _HEIGHTS[0]) & (words.height <= _HEIGHTS[1])
    is_word &= words.width > _SHAPE * np.maximum(words.height, _LETTER_GAP)
    edges = np.column_stack([words.left, words.top, words.right, words.bottom])[is_word]
    boxes: list[Box] = [tuple(box) for box in edges.tolist()]
    return [
        box
        for box in boxes
        if (patch := part(printed, box)).var(axis=1).mean() > _LETTERED * patch.var()
    ]


def _best_place(image: Bytes, patch: Bytes, box: Box, reach: int) -> tuple[list[int], float]:
    """The move within `reach` at which a patch that is now in `box` fits best; and how well."""
    around = grown(box, reach, reach)
    scores = cv2.matchTemplate(part(image, around), patch, cv2.TM_CCOEFF_NORMED)
    _, best, _, corner = cv2.minMaxLoc(scores)
    return (np.maximum(around[:2], 0) + corner - box[:2]).tolist(), best
