"""The ink of a picture that holds one number."""

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.reading.page.doubts import doubt_about
from eigendigit.reading.page.lines import Line, find_lines
from eigendigit.reading.page.marks import NO_INK, Marks
from eigendigit.reading.page.paper import survey
from eigendigit.reading.page.place import GAP, Place
from eigendigit.reading.page.ruling import Writing
from eigendigit.reading.page.sheet import corners
from eigendigit.reading.page.writing import CROP, find_writing


def field_ink(picture: Bytes) -> Bytes:
    """The number's clean crop: 0 is paper, 255 full ink. Blank paper gives one pixel of 0."""
    writing = find_writing(survey(picture), CROP)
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
        Place(
            None,
            1,
            1,
            marks.sheet.box(corners(line.marks.bounds())),
            line.marks.ink(),
            doubt_about(line, writing) or (GAP if line.has_hole() else ""),
        )
        for prominence, line in found[:4]
        if prominence >= 0.2 * found[0][0]
    ]


def candidates(marks: Marks, frame: tuple[float, ...]) -> list[tuple[float, Line]]:
    """Each stretch of writing in a frame with its prominence, the most prominent first."""
    found = []
    for line in find_lines(marks):
        line = _without_neighbours(line)
        breaks = (np.flatnonzero(line.gaps() > 4) + 1).tolist() if len(line.marks) > 1 else []
        for start, stop in zip([0, *breaks], [*breaks, None], strict=True):
            if (part := line[start:stop]).tall.any():
                found.append((_prominence(part, frame), part))
    return sorted(found, key=lambda candidate: -candidate[0])


def _without_neighbours(line: Line) -> Line:
    """Drop faint smudges apart from the rest, and scraps that reach in over the picture's edge."""
    marks = line.marks
    if len(marks) == 1:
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
