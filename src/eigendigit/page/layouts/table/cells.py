"""Sharing a table's ink out among its cells. Lengths are in digit heights, unless said."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.place import GREY_HEIGHT, PAST_WALL, Place, frame_around
from eigendigit.page.layouts.table.contents import Cell, contents
from eigendigit.page.layouts.table.finding import Tables
from eigendigit.page.layouts.table.plain import plain_digits
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.neighbours import chained, neighbours, spans
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import Bounds, closed, corners, shift, square
from eigendigit.page.ruling.broken import DEFAULT_DIGIT
from eigendigit.page.ruling.tracing import Lines
from eigendigit.page.ruling.walls import Grid

WILDEST_SKEW = 0.6  # a cell's tilt or shear, as the change to a unit axis: more is a false wall

# A mark that lies across a wall.
POKE = 0.45  # how far it may reach into another cell unexamined
SIZE_IN_POKES = 2.6  # or its own size over this, if that is less
PART_STROKE = 0.9  # the length of stroke in a cell that makes a digit there
TAIL_STROKE = 1.5  # more is no tail of a digit in the next row
JOINED_LENGTH = 1.5  # a shorter mark is one digit
MAJORITY = 0.62  # share of it in one cell, for that to be clearly its own

# Writing that runs on where no wall is drawn.
MISSING_WALL = 0.2  # share of it that is drawn, at most
RUN_ON_GAP = 0.6  # between the writing on its two sides
OVERHANG = 0.3  # share of the writing's width past a gutter: more may be two numbers

# Long tails, as of an old-fashioned 7 or 9, beside small digits.
BODY_LEAST = 0.5  # a lower mark is no digit
TAILED = 1.5  # times the height of the lowest digit, and at least of the usual one
SQUEEZE = 0.35  # of their length is kept in the grey crop

# A digit just past a wall, that is nearer to the number before it than to any in its own cell.
OVERFLOW_HEIGHT = 0.6
OVERFLOW_GAP = 0.35
OVERFLOW_APART = 0.9

# Painting what is not the cell's own out of its grey crop.
RIM = 3  # pixels: the window that takes in a stroke's soft edge
PAPER_WINDOW = 11  # the crop's pixels: broader than any stroke


def cell_places(tables: Tables, number: int) -> Iterator[Place]:
    """The cells of one table, row by row.

    1. Cut the marks that join two cells, and give each mark to the cell that holds its centre.
    2. Where no wall is drawn, keep writing that runs on together.
    3. Cut each cell's writing out square to the walls, without what the next rows reach into it.
    """
    writing, grid = tables.writing, tables.grids[number]
    height, width = grid.shape
    marks = _split_at_walls(writing.marks[tables.owners == number], grid, writing.digit)
    digit, shade = marks.usual_height() or writing.digit or DEFAULT_DIGIT, marks.usual_shade()
    cell_of, unsure = _cells_of(marks, grid, digit)
    row_of_label, intruded = _intruders(marks, grid, cell_of // width)
    order = np.lexsort([marks.left, cell_of])
    bounds = np.searchsorted(cell_of[order], np.arange(height * width + 1)).tolist()
    outlines, marks = _outlines(grid), marks[order]
    axes = _axes(outlines)
    frames = np.concatenate([outlines.min(axis=1), outlines.max(axis=1)], axis=1)
    plain = plain_digits(marks, cell_of[order], frames, digit, shade, writing)
    squared = outlines @ np.linalg.inv(axes)[:, :2, :2].swapaxes(1, 2)
    limits = np.hstack([squared.min(axis=1) - PAST_WALL, squared.max(axis=1) + PAST_WALL]).tolist()
    for cell, (start, stop) in enumerate(pairwise(bounds)):
        row, column = divmod(cell, width)
        own, doubt = marks[start:stop][plain[start:stop]], None
        if len(own):
            size = float(own.height @ own.height / own.height.sum())
        else:
            around = Cell(frames[cell].tolist(), digit, shade)
            own, size, doubt = contents(marks[start:stop], around, writing)
        frame = _frame(own, size or digit, axes[cell], limits[cell])
        body = _body(own, digit, axes[cell], frame)
        tallest = round(GREY_HEIGHT / _kept(body))
        grey = cut_out(own.sheet.picture, own.sheet.to_picture @ axes[cell], frame, tallest)
        if len(own):
            if intruded[cell] or tables.stains is not None:
                grey = _painted(grey, own, axes[cell], frame, row_of_label, row, tables.stains)
            doubt = doubt or (Doubt.GAP if unsure[cell] else _under_streak(own, tables.ones, digit))
        grey = _squeezed(grey, body) if body else grey
        box = own.sheet.box(outlines[cell])
        yield Place(number + 1, row + 1, column + 1, box, grey, own.ink(), doubt)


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
    maps = np.tile(np.eye(3), (len(axes), 1, 1))
    maps[tame & (np.linalg.det(axes) > 0), :2, :2] = axes[tame & (np.linalg.det(axes) > 0)]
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


def _painted(
    grey: Bytes,
    own: Marks,
    to_sheet: Array,
    frame: Bounds,
    row_of_label: Array,
    row: int,
    stains: Bytes | None,
) -> Bytes:
    """The crop with paper in place of other rows' digits, streaks and dotted lines."""
    points = corners(frame) @ to_sheet[:2, :2].T
    left, top = np.maximum(points.min(axis=0), 0).astype(int).tolist()
    right, bottom = (points.max(axis=0) + 1).astype(int).tolist()
    labels = own.labels[top:bottom, left:right]
    rows = row_of_label.take(labels, mode="clip")
    mask: Array = ((rows >= 0) & (rows != row)) * np.uint8(255)
    if stains is not None:
        mask |= stains[top:bottom, left:right]
    if not mask.any():
        return grey
    mask = cv2.dilate(mask, square(RIM))
    mask[np.isin(labels, own.label.astype(labels.dtype), kind="table")] = 0
    mask = cut_out(mask, shift(-left, -top) @ to_sheet, frame, GREY_HEIGHT)
    share = cv2.resize(mask, grey.shape[::-1]) / np.float32(255)
    return np.asarray(grey + share * (closed(grey, PAPER_WINDOW) - grey), np.uint8)


def _under_streak(own: Marks, streaks: Lines, digit: float) -> Doubt | None:
    if not len(streaks):
        return None
    left, top, right, bottom = own.bounds()
    y = (top + bottom) / 2
    x = streaks.at(np.full(len(streaks), y))
    near = (x > left - digit) & (x < right + digit) & (streaks.start < y) & (streaks.stop > y)
    return Doubt.WALL if near.any() else None


def _split_at_walls(marks: Marks, grid: Grid, digit: float) -> Marks:
    """Cut up the marks that join the digits of two cells. One that pokes through stays whole."""
    inset = np.minimum(POKE * digit, np.column_stack([marks.width, marks.height]) / SIZE_IN_POKES)
    starts = np.array(grid.cell_of(marks.boxes[:, :2] + inset))
    straddling = (starts != grid.cell_of(marks.boxes[:, 2:] - inset)).any(axis=0)
    parts, kept, halved = [], np.ones(len(marks), bool), np.zeros(len(marks), bool)
    middles = (grid.ys[:-1] + grid.ys[1:]) / 2
    for i in np.flatnonzero(straddling & marks.could_be_digit).tolist():
        points = marks.pixels(i)
        rows, columns = grid.cell_of(points + 0.5)
        cells, owner, counts = np.unique(
            rows + 1j * columns, return_inverse=True, return_counts=True
        )
        strokes = counts / marks.pen[i] / digit
        # A tail hangs into the next row, but ends above the middle of the writing there.
        levels = grid.straight(points[[0, -1]] + 0.5)[:, 1]
        row = np.clip(cells.real.astype(int), 0, len(middles) - 1)
        tail = (strokes < TAIL_STROKE) & ((levels[1] < middles[row]) | (levels[0] > middles[row]))
        large = np.flatnonzero((strokes > PART_STROKE) & ~(tail & (np.ptp(rows) > 0)))
        if len(large) > 1 and max(marks.width[i], marks.height[i]) > JOINED_LENGTH * digit:
            kept[i] = False
            parts += [(i, points[owner == cell]) for cell in large]
        halved[i] = counts.max() < MAJORITY * counts.sum() and not (
            marks.height[i] > JOINED_LENGTH * digit and len(large) == 1
        )
    return marks.flagged_as_shared(halved).with_parts(kept, parts)


def _cells_of(marks: Marks, grid: Grid, digit: float) -> tuple[Array, Array]:
    """Each mark's cell, counted row by row; and the cells that may hold a part of their neighbour.

    Writing that runs on through a merged cell goes to its first column. Writing that overhangs a
    gutter goes to the column of its middle.
    """
    height, width = grid.shape
    rows, columns = np.clip(grid.cell_of(marks.centre), 0, [[height - 1], [width - 1]])
    unsure = np.zeros(height * width, bool)
    drawn = grid.covers[1][:-1].T >= MISSING_WALL  # each cell's left side
    drawn[:, 0] = True
    room = np.cumsum(drawn).reshape(height, width)[rows, columns]
    boxes = grid.straight_boxes(marks.boxes)
    tall = marks.could_be_digit & (marks.height > OVERFLOW_HEIGHT * digit)
    unsure[
        (rows * width + columns)[tall][_overflows(boxes[tall], rows[tall], room[tall], digit)]
    ] = True
    if drawn.all():
        return rows * width + columns, unsure
    after = neighbours(boxes, (boxes[:, 1] + boxes[:, 3]) / 2, room, digit, RUN_ON_GAP * digit)
    last = chained(after)
    left, _, right, _ = spans(boxes, last)[last].T
    first = columns.copy()
    np.minimum.at(first, last, columns)
    first, runs_on = first[last], first[last] < columns[last]
    wall = np.minimum(first + 1, width)
    before = (grid.xs[wall] - left) / (right - left)
    gutter = runs_on & ~grid.upright.drawn.any(axis=1)[wall]
    columns = np.where(runs_on, first + (gutter & (before < 0.5)), columns)
    halved = gutter & (before > OVERHANG) & (before < 1 - OVERHANG)
    unsure[(rows * width + columns)[halved]] = True
    return rows * width + columns, unsure


def _overflows(boxes: Array, rows: Array, rooms: Array, digit: float) -> Array:
    """The digits on both sides of a drawn wall that a number may have run over."""
    after = neighbours(boxes, (boxes[:, 1] + boxes[:, 3]) / 2, rows, digit, OVERFLOW_APART * digit)
    inner = (after >= 0) & (rooms[after] == rooms)
    has_before = np.bincount(after[inner], minlength=len(boxes)) > 0
    close = (after >= 0) & ~inner & (boxes[after, 0] - boxes[:, 2] < OVERFLOW_GAP * digit)
    over = np.flatnonzero(close & (has_before != inner[after]))
    return np.concatenate([over, after[over]])
