"""The ink of a picture that holds one number."""

from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.doubts import place_of
from eigendigit.page.layouts.place import Place
from eigendigit.page.marks.lines import Line, find_lines
from eigendigit.page.marks.marks import NO_INK, Marks
from eigendigit.page.paper.survey import inset, survey
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.writing import CROP, find_writing


def field_ink(picture: Bytes) -> Bytes:
    """The number's clean crop: 0 is paper, 255 full ink. Blank paper gives one pixel of 0."""
    left, top, right, bottom = inset(picture)
    writing = find_writing(survey(picture[top:bottom, left:right]), CROP)
    places = number_places(writing) if writing else []
    return places[0].ink if places else NO_INK


def number_places(writing: Writing) -> list[Place]:
    """The likeliest number of a picture, then any other writing that is nearly as prominent."""
    marks = writing.marks
    if min(marks.labels.shape) > 3 * marks.usual_height():
        writing = writing.levelled(least=0.15)
        marks = writing.marks
    found = candidates(marks, (0, 0, *marks.labels.shape[::-1]))
    return [
        place_of(line, writing, 1, 1, Doubt.GAP if line.has_hole() else None)
        for prominence, line in found[:4]
        if prominence >= 0.2 * found[0][0]
    ]


def candidates(marks: Marks, frame: tuple[float, ...]) -> list[tuple[float, Line]]:
    """Each stretch of writing in a frame with its prominence, the most prominent first."""
    found = []
    for line in find_lines(marks):
        line = _without_neighbours(_without_underline(line))
        breaks = (np.flatnonzero(line.gaps() > 4) + 1).tolist() if len(line.marks) > 1 else []
        for start, stop in zip([0, *breaks], [*breaks, None], strict=True):
            if (part := line[start:stop]).tall.any():
                found.append((_prominence(part, frame), part))
    found.sort(key=lambda candidate: -candidate[0])
    if not found or len(found[0][1].marks) == len(marks):
        return found
    best = _with_loose_strokes(found[0][1], marks)
    taken = set(best.marks.label.tolist())
    return [
        (found[0][0], best),
        *(other for other in found[1:] if other[1].marks.label[0] not in taken),
    ]


def _with_loose_strokes(line: Line, marks: Marks) -> Line:
    """Add the pieces of a broken digit that lie above or below the line, such as a 5's top."""
    same = marks.label[:, None] == line.marks.label
    own, tall = same.any(axis=1), same[:, line.tall].any(axis=1)
    shade, pen = line.marks.shade.max(), line.marks.pen.max()
    free = ~own & (marks.shade > 0.45 * shade) & (marks.area > 2 * pen**2) & ~marks.aside
    added, single = False, marks.left[tall].max() < marks.right[tall].min()
    while free.any():
        left, top, right, bottom = marks[own].bounds()
        size, wide = bottom - top, right - left
        across = np.maximum(marks.left - right, left - marks.right)
        above, below = top - marks.bottom, marks.top - bottom
        bar = (marks.width > marks.height) & (marks.top < top) & (marks.width < 2 * size)
        near = bar & (marks.height < 0.6 * size) & (above < 0.45 * size) & (across < 0.4 * size)
        whole = np.maximum(marks.bottom, bottom) - np.minimum(marks.top, top)
        underline = (below > -pen) & (marks.width > 1.5 * marks.height)
        piece = np.maximum(np.maximum(above, below), across) < np.maximum(0.08 * whole, 1.2 * pen)
        near |= single & piece & ~underline & (np.maximum(marks.width, wide) < 1.1 * whole)
        if not (near := near & free).any():
            break
        own, free, added = own | near, free & ~near, True
    if not added:
        return line
    order = np.flatnonzero(own)[np.argsort(marks.left[own], kind="stable")]
    return Line(marks[order], tall[order], max(line.size, 0.8 * np.ptp(marks.boxes[own, 1::2])))


def _without_underline(line: Line) -> Line:
    """Drop a broad stroke that passes under digits, and whatever is lower still."""
    marks = line.marks
    if len(marks) < 2 or len(marks) > 100:
        return line
    x, y = marks.centre.T
    over = (x > marks.left[:, None]) & (x < marks.right[:, None]) & (marks.bottom < y[:, None])
    over &= (
        marks.could_be_digit & (marks.height > 0.4 * line.size) & (marks.width < 3 * marks.height)
    )
    over &= (marks.width > 1.15 * marks.height)[:, None] & (
        marks.width[:, None] > 0.8 * marks.height
    )
    broad = (over.sum(axis=1) > 1) | (over & (marks.width[:, None] > 1.3 * marks.height)).any(
        axis=1
    )
    if not broad.any():
        return line
    line = line[~broad & (y < y[broad].min())]
    return replace(line, size=line.marks.height[line.tall].max()) if line.tall.any() else line[:0]


def _without_neighbours(line: Line) -> Line:
    """Drop faint smudges apart from the rest, and scraps that reach in over the picture's edge."""
    marks = line.marks
    if len(marks) < 2:
        return line
    faint = marks.shade < 0.5 * marks.shade[line.tall].max()
    whole = line.tall & ~(marks.cut | faint | marks.aside)
    if whole.all() or not whole.any():
        return line
    left, _, right, _ = marks[whole].bounds()
    gap = np.maximum(marks.left - right, left - marks.right) / line.size
    scrap = marks.cut & (marks.width < 0.4 * line.size)
    scrap &= gap > np.interp(marks.height / line.size, [0.2, 0.7], [0.25, 1.2])
    return line[~(scrap | (faint | marks.aside) & (gap > 0.9))]


def _prominence(line: Line, frame: tuple[float, ...]) -> float:
    """Large, dark, whole and central writing is prominent."""
    left, top, right, bottom = frame
    total, digits = 0.0, line.marks[line.tall]
    strokes = np.minimum(digits.area / digits.pen, 3 * digits.height) * digits.shade
    strokes *= np.where(digits.cut | digits.aside, 0.3, 1)
    for (x, y), weight in zip(digits.centre.tolist(), strokes.tolist(), strict=True):
        across = min(abs(2 * (x - left) / (right - left) - 1), 1)
        down = min(abs(2 * (y - top) / (bottom - top) - 1), 1)
        total += weight * (1.05 - down**2) ** 2 * (1.1 - across**2)
    return float(total / len(digits) ** 0.4)
