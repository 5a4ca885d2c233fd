"""Features of every run of pieces: its shape, the ink around it, and its size and place.

Stored readers depend on these features.
"""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.directions import View, direction_features
from eigendigit.recognition.second.line import HEIGHT, Line, line_of
from eigendigit.recognition.second.pieces import (
    AREA,
    BOTTOM,
    LEFT,
    MASS,
    RIGHT,
    STROKE,
    TOP,
    Pieces,
    cut_pieces,
)

_VIEW = View(span=4.4, aspect=0.5, upright=0.5, grid=6)
_COLUMNS, _ROWS, _TURNS = 7, 5, 4  # of the grid on which the surrounding ink is pooled
_MOST = 1000  # pieces
_CELL = 4  # pixels that are pooled as one
SHAPE, SURROUNDINGS, MEASURES = _VIEW.size, _COLUMNS * _ROWS * _TURNS, 20
FEATURES = SHAPE + SURROUNDINGS + MEASURES


@dataclass(frozen=True, eq=False)
class Lattice:
    """A line's candidate characters. A reading is a chain of runs from first piece to last."""

    line: Line
    pieces: Pieces
    boxes: Array  # (candidates, 4), in the line's image
    sizes: Array  # each candidate's ink, where a typical digit has 1
    features: Array  # (candidates, FEATURES)

    @property
    def runs(self) -> Array:
        return self.pieces.runs


def lattice_of(ink: Array) -> Lattice | None:
    """The candidates in a line of ink, unless it has none or is far too long for a number."""
    line = line_of(ink)
    pieces = cut_pieces(line.image) if line else None
    return _describe(line, pieces) if line and pieces and 0 < len(pieces.table) <= _MOST else None


def _describe(line: Line, pieces: Pieces) -> Lattice:
    runs, table = pieces.runs, pieces.table
    boxes, masses, images, features = _in_line(
        line.image, pieces.labels, table, runs, pieces.pen, line.slant
    )
    features[:, :SHAPE] = direction_features(images, _VIEW)
    return Lattice(line, pieces, boxes, masses / (2.2 * HEIGHT * max(pieces.pen, 0.5)), features)


@kernel
def _in_line(
    image: Array, labels: Array, table: Array, runs: Array, pen: float, slant: float
) -> tuple[Array, Array, Array, Array]:
    """Each run's box, mass and image, and its features but for the shape.

    It is one call, since after each a thread must wait for the GIL.
    """
    boxes, masses = _boxes(table, runs)
    wide = tall = 0
    for box in boxes:
        wide, tall = max(wide, box[RIGHT] - box[LEFT]), max(tall, box[BOTTOM] - box[TOP])
    images = np.zeros((len(runs), tall + 2, wide + 2), np.uint8)
    _paint(image, labels, runs, boxes, images)
    features = np.zeros((len(runs), FEATURES), np.float32)
    cells, starts, contacts = _cells(image, labels, table)
    _surround(cells, starts, runs, boxes, features)
    _measure(table, contacts, runs, boxes, pen, slant, features)
    return boxes, masses, images, features


@kernel
def _boxes(table: Array, runs: Array) -> tuple[Array, Array]:
    boxes, masses = np.zeros((len(runs), 4), np.int32), np.zeros(len(runs), np.float32)
    for i in range(len(runs)):
        box = boxes[i]
        box[LEFT] = box[TOP] = 1 << 30
        for piece in range(runs[i, 0], runs[i, 1]):
            row = table[piece]
            box[LEFT], box[TOP] = min(box[LEFT], row[LEFT]), min(box[TOP], row[TOP])
            box[RIGHT], box[BOTTOM] = max(box[RIGHT], row[RIGHT]), max(box[BOTTOM], row[BOTTOM])
            masses[i] += row[MASS]
    return boxes, masses


@kernel
def _paint(image: Array, labels: Array, runs: Array, boxes: Array, out: Array) -> None:
    for i in range(len(runs)):
        first, stop = runs[i]
        left, top, right, bottom = boxes[i]
        for y in range(top, bottom):
            source, owner = image[y, left:right], labels[y, left:right]
            target = out[i, y - top + 1, 1:]
            for x in range(len(source)):
                target[x] = source[x] * ((owner[x] >= first) & (owner[x] < stop))


@kernel
def _cells(image: Array, labels: Array, table: Array) -> tuple[Array, Array, Array]:
    """Each piece's edges in small cells, as rows of (x, y, strength in each of four turns).

    Also where each piece's cells start, and how much ink joins each piece to those just after it.
    """
    count = len(table)
    cells = np.zeros((int(table[:, AREA].sum()) + 1, 2 + _TURNS), np.float32)
    starts, contacts = np.zeros(count + 1, np.int32), np.zeros((count, 4), np.float32)
    size = 0
    for piece in range(count):
        left, top = max(int(table[piece, LEFT]), 1), max(int(table[piece, TOP]), 1)
        right = min(int(table[piece, RIGHT]), image.shape[1] - 1)
        bottom = min(int(table[piece, BOTTOM]), image.shape[0] - 1)
        for y0 in range(top, bottom, _CELL):
            for x0 in range(left, right, _CELL):
                cell, found = cells[size], 0
                for y in range(y0, min(y0 + _CELL, bottom)):
                    for x in range(x0, min(x0 + _CELL, right)):
                        if labels[y, x] != piece:
                            continue
                        east = (np.float32(image[y, x + 1]) - np.float32(image[y, x - 1])) / 255
                        south = (np.float32(image[y + 1, x]) - np.float32(image[y - 1, x])) / 255
                        cell[0] += x + 0.5
                        cell[1] += y + 0.5
                        cell[2 if abs(east) > abs(south) else 3] += abs(abs(east) - abs(south))
                        cell[4 if east * south > 0 else 5] += 1.41 * min(abs(east), abs(south))
                        found += 1
                        if 0 < labels[y, x + 1] - piece <= 4:
                            contacts[piece, labels[y, x + 1] - piece - 1] += image[y, x] / 255
                if found:
                    cell[0] /= found
                    cell[1] /= found
                    size += 1
        starts[piece + 1] = size
    return cells, starts, contacts


@kernel
def _place(value: float, low: float, high: float, reach: float) -> float:
    """Steps from the middle of a span: its ends are at ±1, and beyond them a step is `reach`."""
    if value < low:
        return -1 - (low - value) / reach
    return 1 + (value - high) / reach if value > high else 2 * (value - low) / (high - low) - 1


@kernel
def _surround(cells: Array, starts: Array, runs: Array, boxes: Array, out: Array) -> None:
    """Pool the edges of the other pieces on a grid that is pinned to each candidate's box."""
    grid = np.zeros((_ROWS + 2, _COLUMNS + 2, _TURNS), np.float32)
    for i in range(len(runs)):
        grid[:] = 0
        first, stop = runs[i]
        left, top, right, bottom = boxes[i]
        before = starts[max(first - 8, 0)], starts[first]
        after = starts[stop], starts[min(stop + 8, len(starts) - 1)]
        for begin, end in (before, after):
            for k in range(begin, end):
                u = _place(cells[k, 0], left, right, 0.3 * HEIGHT) + (_COLUMNS + 1) / 2
                v = _place(cells[k, 1], top, bottom, 0.45 * HEIGHT) + (_ROWS + 1) / 2
                if 0 < u < _COLUMNS + 1 and 0 < v < _ROWS + 1:
                    column, row = int(u), int(v)
                    a, b = np.float32(u - column), np.float32(v - row)
                    for turn in range(_TURNS):
                        lower = cells[k, 2 + turn] * b
                        upper = cells[k, 2 + turn] - lower
                        grid[row, column, turn] += upper - upper * a
                        grid[row, column + 1, turn] += upper * a
                        grid[row + 1, column, turn] += lower - lower * a
                        grid[row + 1, column + 1, turn] += lower * a
        for row in range(_ROWS):
            for column in range(_COLUMNS):
                for turn in range(_TURNS):
                    value = max(grid[row + 1, column + 1, turn], 0) / (10 * HEIGHT)
                    out[i, SHAPE + (row * _COLUMNS + column) * _TURNS + turn] = np.sqrt(value)


@kernel
def _measure(
    table: Array, contacts: Array, runs: Array, boxes: Array, pen: float, slant: float, out: Array
) -> None:
    """Sizes, gaps and cuts, each on a scale of about 1."""
    pen = max(pen, 0.5)
    darkness = table[:, MASS].sum() / table[:, AREA].sum()
    for i in range(len(runs)):
        first, stop = runs[i]
        left, top, right, bottom = boxes[i]
        mass = area = cut_left = cut_right = inner_gap = mass_left = mass_right = 0.0
        gap_left = gap_right = 1.0 * HEIGHT
        near, near_top, near_bottom = 1e-3, 1e-3 * top, 1e-3 * bottom
        reach, strokes = table[first, RIGHT], 0
        for piece in range(max(first - 12, 0), min(stop + 12, len(table))):
            row = table[piece]
            for step in range(4):
                other = piece + step + 1
                cut_left += contacts[piece, step] * (piece < first <= other < stop)
                cut_right += contacts[piece, step] * (first <= piece < stop <= other)
            if first <= piece < stop:
                mass, area = mass + row[MASS], area + row[AREA]
                inner_gap, reach = max(inner_gap, row[LEFT] - reach), max(reach, row[RIGHT])
                strokes += piece == first or row[STROKE] != table[piece - 1, STROKE]
                continue
            gap = left - row[RIGHT] if piece < first else row[LEFT] - right
            if piece < first:
                gap_left, mass_left = min(gap_left, gap), mass_left + row[MASS]
            else:
                gap_right, mass_right = min(gap_right, gap), mass_right + row[MASS]
            weight = row[MASS] * (row[BOTTOM] - row[TOP]) ** 2 / (1 + (gap / HEIGHT) ** 2) ** 2
            near += weight
            near_top, near_bottom = near_top + weight * row[TOP], near_bottom + weight * row[BOTTOM]
        digit = 2.2 * HEIGHT * pen
        values = (
            np.log((right - left + 3) / HEIGHT),
            1.5 * np.log((bottom - top + 3) / HEIGHT),
            np.log(mass / digit + 0.02) / 1.5,
            2 * np.tanh((top - near_top / near) / HEIGHT),
            2 * np.tanh((bottom - near_bottom / near) / HEIGHT),
            2 * np.log(mass / area / darkness),
            np.sqrt(cut_left / pen),
            np.sqrt(cut_right / pen),
            np.tanh(3 * gap_left / HEIGHT),
            np.tanh(3 * gap_right / HEIGHT),
            np.tanh(2 * mass_left / digit),
            np.tanh(2 * mass_right / digit),
            2 * np.sqrt(inner_gap / HEIGHT),
            np.log(float(strokes)),
            0.5 * np.log(pen),
            0.5 * slant,
            np.tanh(mass / (pen * pen) / 4),
            np.log((right - left + 1) / (bottom - top + 1)) / 2,
            np.log(mass / pen / (right - left + bottom - top) + 0.1),
            2 * np.tanh(((top + bottom) / 2 - near_bottom / near) / HEIGHT + 0.5),
        )
        for k in range(MEASURES):
            out[i, SHAPE + SURROUNDINGS + k] = values[k]
