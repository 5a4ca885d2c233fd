"""Rubbing out fillers: the lines that run up to a number, so that nobody can add a digit.

Left alone, a filler is read as a minus. Lengths are in digit heights, unless said.
"""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.page.paper.sheet import Sheet, project
from eigendigit.page.ruling.removal import Writing

# A filler is too long for a minus. Less will do if it comes from beyond the picture's edge.
FREE_LENGTH, EDGE_LENGTH = 1.8, 0.9
STUBS = 3  # shorter ones at that edge are fillers too if there are so many, or one long one
STUB_LENGTH = 0.1
LEAST_SHADE = 0.3  # of the writing's

# Following it.
THICKEST = 0.3
SWELL, SWELL_PIXELS = 1.5, 1.5  # times its thickness, plus pixels: there it has met a digit
FADED = 0.4  # of its shade: there it has ended
MEMORY = 12  # columns that its shade and thickness rest on
PAST_WALL = 0.25  # where it is taken up, since it may start on a wall

# The digit that it runs up to.
DIGIT_HEIGHT = 0.6
REACH = 1.0  # from the filler's end
INSET = 0.15  # of that digit's height: a line nearer its top or foot is a rule
CLEARANCE = 0.15  # so is one that passes nearer than this to other digits
RUNS_ON = 1.5  # a line that is traced so far past the digit is a rule, or strikes it out

RIM = 0.5  # of its thickness, plus a pixel, that is rubbed out on each side


class _Stroke(NamedTuple):
    """A level stroke from column `start` on. `spans` has its top and bottom in each column."""

    start: int
    spans: Array
    length: float  # in the heights of the digit at its end

    @property
    def thickness(self) -> float:
        return float(np.ptp(self.spans, axis=1).mean())

    @property
    def end(self) -> tuple[float, float]:
        return self.start + len(self.spans), float(self.spans[-MEMORY:].mean())


def without_fillers(writing: Writing) -> Sheet | None:
    """The writing's source with its fillers rubbed out, in the picture too; None if it has none.

    1. Follow each level stroke that starts at the left edge, a ruled line or a wide mark.
    2. Keep those that end just before the middle of a digit, and are too long for a minus.
    3. Stubs at the edge may still be minus signs, so the sheet notes where they were.
    """
    if not writing.digit:
        return None
    found = [stroke for seed in _seeds(writing) if (stroke := _leading_in(writing, *seed))]
    at_edge = [one for one in found if one.start == 0 and one.length > STUB_LENGTH]
    fillers = [one for one in found if one.start and one.length > FREE_LENGTH]
    sure = any(one.length > EDGE_LENGTH for one in at_edge)
    if sure or len(at_edge) >= STUBS:
        fillers += at_edge
    if not fillers:
        return None
    sheet = writing.source
    dark, picture = sheet.dark.copy(), sheet.picture.copy()
    for filler in fillers:
        _rub_out(filler, dark, picture, sheet)
    stubs = np.reshape([one.end for one in at_edge if not sure], (-1, 2))
    return replace(sheet, dark=dark, picture=picture, stubs=project(sheet.to_picture, stubs))


def _seeds(writing: Writing) -> list[tuple[int, int]]:
    """The (x, y) from which strokes are followed to the right."""
    dark, marks, inset = writing.source.dark, writing.marks, PAST_WALL * writing.digit
    inked = np.pad(dark[:, 0] > LEAST_SHADE * writing.shade, 1)
    seeds = [(0, y) for y in np.flatnonzero(np.diff(inked)).reshape(-1, 2).sum(axis=1) // 2]
    lines = writing.level[writing.level.start > inset]
    seeds += zip(lines.start + inset, lines.at(lines.start + inset), strict=True)
    wide = marks[(marks.width > FREE_LENGTH * writing.digit) & (marks.left > 0)]
    for label, (left, top, _, bottom) in zip(wide.label, wide.boxes.astype(int), strict=True):
        rows = np.flatnonzero(marks.labels[top:bottom, left + int(inset)] == label)
        seeds += [(left + inset, top + rows.mean())] if len(rows) else []
    return [(int(x), int(y)) for x, y in seeds if x < dark.shape[1] and 0 <= y < len(dark)]


def _leading_in(writing: Writing, x: int, y: int) -> _Stroke | None:
    """The stroke from (x, y), if it ends at a digit."""
    digit, dark = writing.digit, writing.source.dark
    spans = _follow(dark, x, y, THICKEST * digit, LEAST_SHADE * writing.shade)
    if len(spans) < (EDGE_LENGTH if x else STUB_LENGTH) * digit or x + len(spans) == dark.shape[1]:
        return None
    stroke = _Stroke(x, spans, 0)
    (end, level), marks, lines = stroke.end, writing.marks, writing.level
    marks = marks[(marks.top < level + digit) & (marks.bottom > level - digit)]
    inset = INSET * np.minimum(marks.height, digit)
    met = (marks.left < end + REACH * digit) & (marks.right > end)
    levels = level, spans.mean()  # one that climbs may end at the digit's very top
    met &= (marks.top + inset < max(levels)) & (marks.bottom - inset > min(levels))
    met &= (marks.top < level) & (marks.bottom > level)
    digits = marks.could_be_digit & (marks.height > DIGIT_HEIGHT * digit)
    passed = (marks.left > x) & (marks.right < end)
    passed &= np.maximum(marks.top - level, level - marks.bottom) < CLEARANCE * digit
    if not (met := met & digits).any() or (passed & digits).any():
        return None
    through = np.abs(lines.at(np.full(len(lines), end)) - level) < stroke.thickness
    if (through & (lines.start < end) & (lines.stop > end + RUNS_ON * digit)).any():
        return None
    walls = writing.upright[(writing.upright.start < level) & (writing.upright.stop > level)]
    xs = walls.at(np.full(len(walls), level))
    if ((xs > end - PAST_WALL * digit) & (xs < marks.left[met].min())).any():
        return None  # a dash in a cell of its own
    size = marks.height[met & ~marks.cut].max(initial=digit)
    before = min(x, int(PAST_WALL * digit))
    spans = np.pad(spans, ((before, 0), (0, 0)), "edge")
    return _Stroke(x - before, spans, len(spans) / size)


@kernel
def _follow(dark: Array, start: int, y: int, thickest: float, faintest: float) -> Array:
    """The top and bottom of a level stroke in each column, until it fades or meets another."""
    height, width = dark.shape
    spans, shade, thickness, count = np.empty((width - start, 2)), 0.0, 0.0, 0
    for x in range(start, width):
        middle = y
        for row in range(max(y - 1, 0), min(y + 2, height)):
            middle = row if dark[row, x] > dark[middle, x] else middle
        peak = float(dark[middle, x])
        top, bottom, half = middle, middle + 1, (shade if count else peak) / 2
        while top > 0 and dark[top - 1, x] > half:
            top -= 1
        while bottom < height and dark[bottom, x] > half:
            bottom += 1
        swollen = bottom - top > (SWELL * thickness + SWELL_PIXELS if count else thickest)
        if swollen or peak < (FADED * shade if count else faintest):
            break
        spans[count, 0], spans[count, 1], y = top, bottom, (top + bottom) // 2
        count += 1
        shade += (peak - shade) / min(count, MEMORY)
        thickness += (bottom - top - thickness) / min(count, MEMORY)
    return spans[:count]


def _rub_out(filler: _Stroke, dark: Bytes, picture: Bytes, sheet: Sheet) -> None:
    """Replace a filler by paper, in the darkness and in the picture."""
    xs, middles = filler.start + np.arange(len(filler.spans)), filler.spans.mean(axis=1)
    half = (0.5 + RIM) * filler.thickness + 1
    edges = [np.column_stack([xs, middles + way * half]) for way in (-1, 1)]
    outline = np.concatenate([edges[0], edges[1][::-1]])
    _fill_in(dark, outline + 0.5, 2 * half, cv2.MORPH_OPEN)
    outline = project(sheet.to_picture, outline + 0.5)
    _fill_in(picture, outline, 2 * half * sheet.scale, cv2.MORPH_CLOSE)


def _fill_in(image: Bytes, outline: Array, room: float, how: int) -> None:
    """Fill an outline in from above and below, which spares a wall that crosses it."""
    (left, top), (right, bottom) = np.maximum(outline.min(0) - room, 0), outline.max(0) + room
    part = image[int(top) : int(bottom), int(left) : int(right)]
    mask = np.zeros_like(part)
    cv2.fillPoly(mask, [(outline - (int(left), int(top))).astype(np.int32)], 1)
    window = np.ones((int(room) | 1, 1), np.uint8)
    np.copyto(part, cv2.morphologyEx(part, how, window), where=mask > 0)
