"""The ink of a picture that holds one number."""

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.reading.page.lines import Line, find_lines
from eigendigit.reading.page.marks import NO_INK, Marks
from eigendigit.reading.page.writing import CROP, find_writing


def field_ink(picture: Bytes) -> Bytes:
    """The number's clean crop: 0 is paper, 255 full ink. Blank paper gives one pixel of 0."""
    found = candidates(find_writing(picture, CROP).marks)
    return found[0][1].marks.ink() if found else NO_INK


def candidates(marks: Marks) -> list[tuple[float, Line]]:
    """Each stretch of writing with its prominence, the likeliest to be the number first."""
    found = []
    for line in find_lines(marks):
        line = _without_neighbours(line)
        breaks = np.flatnonzero(line.gaps() > 4) + 1
        for members in np.split(np.arange(len(line.marks)), breaks):
            if (part := line[members]).tall.any():
                found.append((_prominence(part), part))
    return sorted(found, key=lambda candidate: -candidate[0])


def _without_neighbours(line: Line) -> Line:
    """Drop the scraps of other writing that reach in over the picture's edge."""
    marks = line.marks
    whole = line.tall & ~marks.cut
    if not marks.cut.any() or not whole.any():
        return line
    left, top, right, bottom = marks[whole].bounds()
    gap = np.maximum(marks.left - right, left - marks.right) / line.size
    narrow = marks.width < 0.4 * line.size
    return line[~(marks.cut & narrow & (gap > np.where(marks.height < 0.7 * line.size, 0.25, 1.2)))]


def _prominence(line: Line) -> float:
    """Large, dark, whole and central writing is prominent."""
    marks = line.marks[line.tall]
    height, width = marks.sheet.dark.shape
    x, y = np.abs(marks.centre / (width, height) - 0.5).T
    strokes = np.minimum(marks.area / marks.pen, 3 * marks.height) * np.where(marks.cut, 0.3, 1)
    weight = strokes * marks.shade * (1.02 - 4 * y**2) ** 2 * (1.1 - 4 * x**2)
    return float(weight.sum() / np.sqrt(len(marks)))
