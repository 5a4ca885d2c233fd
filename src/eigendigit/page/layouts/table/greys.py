"""Cutting each cell's grey crop out of the picture. Lengths are in digit heights, unless said."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.layouts.place import GREY_HEIGHT, PAST_WALL, frame_around
from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import Bounds, closed, corners, shift, square
from eigendigit.page.ruling.walls import Grid

WILDEST_SKEW = 0.6  # a cell's tilt or shear, as the change to a unit axis: more is a false wall

# Long tails, as of an old-fashioned 7 or 9, beside small digits.
BODY_LEAST = 0.5  # a lower mark is no digit
TAILED = 1.5  # times the height of the lowest digit, and at least of the usual one
SQUEEZE = 0.35  # of their length is kept in the grey crop

# Painting what is not the cell's own out of its grey crop.
RIM = 3  # pixels: the window that takes in a stroke's soft edge
PAPER_WINDOW = 11  # the crop's pixels: broader than any stroke


class Greys:
    """The crops of one table's cells, which are counted row by row."""

    def __init__(self, grid: Grid, marks: Marks, cell_of: Array, stains: Bytes | None) -> None:
        self.width, self.stains = grid.shape[1], stains
        self.outlines = _outlines(grid)
        self.axes = _axes(self.outlines)
        squared = self.outlines @ np.linalg.inv(self.axes)[:, :2, :2].swapaxes(1, 2)
        walls = squared.min(axis=1) - PAST_WALL, squared.max(axis=1) + PAST_WALL
        self.walls = np.hstack(walls).tolist()
        self.row_of_label, self.intruded = _intruders(marks, grid, cell_of // self.width)

    def cut(self, cell: int, own: Marks, size: float, digit: float) -> Bytes:
        """The crop of a cell with this writing, whose digits have this `size`.

        1. Cut the writing out square to the walls.
        2. Paint out what the next rows reach into it, and any streak or dotted wall.
        3. Shorten long tails.
        """
        axes, sheet = self.axes[cell], own.sheet
        frame = _frame(own, size or digit, axes, self.walls[cell])
        body = _body(own, digit, axes, frame)
        tallest = round(GREY_HEIGHT / _kept(body))
        grey = cut_out(sheet.picture, sheet.to_picture @ axes, frame, tallest)
        if len(own) and (self.intruded[cell] or self.stains is not None):
            grey = self._painted(grey, cell, own, frame)
        return _squeezed(grey, body) if body else grey

    def _painted(self, grey: Bytes, cell: int, own: Marks, frame: Bounds) -> Bytes:
        to_sheet = self.axes[cell]
        points = corners(frame) @ to_sheet[:2, :2].T
        left, top = np.maximum(points.min(axis=0), 0).astype(int).tolist()
        right, bottom = (points.max(axis=0) + 1).astype(int).tolist()
        labels = own.labels[top:bottom, left:right]
        rows = self.row_of_label.take(labels, mode="clip")
        mask: Array = ((rows >= 0) & (rows != cell // self.width)) * np.uint8(255)
        if self.stains is not None:
            mask |= self.stains[top:bottom, left:right]
        if not mask.any():
            return grey
        mask = np.asarray(cv2.dilate(mask, square(RIM)), np.uint8)
        mask[np.isin(labels, own.label.astype(labels.dtype), kind="table")] = 0
        mask = cut_out(mask, shift(-left, -top) @ to_sheet, frame, GREY_HEIGHT)
        share = cv2.resize(mask, grey.shape[::-1]) / np.float32(255)
        return np.asarray(grey + share * (closed(grey, PAPER_WINDOW) - grey), np.uint8)


def _outlines(grid: Grid) -> Array:
    """Each cell's corners: top left, top right, bottom left, bottom right."""
    nodes = grid.nodes
    four = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, :-1], nodes[1:, 1:]
    return np.stack(four, axis=2).reshape(-1, 4, 2)


def _axes(outlines: Array) -> Array:
    """For each cell, the 3×3 map to the sheet from a frame that is square to its walls."""
    along = (outlines[:, 1::2] - outlines[:, ::2]).sum(axis=1)
    down = (outlines[:, 2:] - outlines[:, :2]).sum(axis=1)
    axes = np.stack([along, down], axis=2)
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1)
    tame = np.abs(axes - np.eye(2)).max(axis=(1, 2)) < WILDEST_SKEW
    tame &= np.linalg.det(axes) > 0
    maps = np.tile(np.eye(3), (len(axes), 1, 1))
    maps[tame, :2, :2] = axes[tame]
    return maps


def _frame(own: Marks, digit: float, to_sheet: Array, walls: list[float]) -> Bounds:
    """What the grey crop shows, in the cell's own frame: its writing, or all of an empty cell."""
    limits = walls[0], walls[1], walls[2], walls[3]
    if not len(own):
        return limits
    (a, b), (c, d) = to_sheet[:2, :2].tolist()
    to_cell = np.array([[d, -c], [-b, a]]) / (a * d - b * c)
    xs, ys = (own.boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2) @ to_cell).T.tolist()
    return frame_around((min(xs), min(ys), max(xs), max(ys)), digit, limits)


def _body(own: Marks, digit: float, to_sheet: Array, frame: Bounds) -> tuple[float, float] | None:
    """The top and bottom of digits without their long tails, if any, as shares of the frame."""
    heights = [height for height in own.height.tolist() if height > BODY_LEAST * digit]
    if len(heights) < 2 or max(heights) < TAILED * (height := max(min(heights), digit)):
        return None
    plain = own[(own.height > BODY_LEAST * digit) & (own.height < TAILED * height)]
    middles = (plain.boxes[:, :2] + plain.boxes[:, 2:]) / 2 @ np.linalg.inv(to_sheet)[1, :2]
    edges = middles.min() - height / 2, middles.max() + height / 2
    top, bottom = np.clip((np.array(edges) - frame[1]) / (frame[3] - frame[1]), 0, 1).tolist()
    return top, bottom


def _kept(body: tuple[float, float] | None) -> float:
    """The share of a crop's height that is left, once all but this body is squeezed."""
    return SQUEEZE + (1 - SQUEEZE) * (body[1] - body[0]) if body else 1


def _squeezed(grey: Bytes, body: tuple[float, float]) -> Bytes:
    """The crop with shorter tails. The reader scales it to one height, and would miss the rest."""
    parts = np.split(grey, np.multiply(body, len(grey)).round().astype(int))
    return np.vstack(
        [
            cv2.resize(part, (part.shape[1], rows), interpolation=cv2.INTER_AREA)
            for part, share in zip(parts, (SQUEEZE, 1, SQUEEZE), strict=True)
            if (rows := round(len(part) * share))
        ]
    )


def _intruders(marks: Marks, grid: Grid, rows: Array) -> tuple[Array, Array]:
    """The row of each label that is plainly one row's digit, or -1; and the cells they enter."""
    plain = marks.could_be_digit & ~marks.shared
    row_of_label = np.full(int(marks.label.max(initial=0)) + 2, -1)
    row_of_label[marks.label[plain].astype(np.intp)] = rows[plain]
    tips = marks.boxes[plain][:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
    reached, columns = grid.cell_of(tips)
    into = reached != np.repeat(rows[plain], 4)
    intruded: Array = np.zeros(np.add(grid.shape, 2), bool)
    intruded[reached[into] + 1, columns[into] + 1] = True
    return row_of_label, intruded[1:-1, 1:-1].ravel()
