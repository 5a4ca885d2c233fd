"""The numbers of a page that is read line by line."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.reading.page import place
from eigendigit.reading.page.doubts import doubt_about
from eigendigit.reading.page.lines import Line, find_lines, split_numbers
from eigendigit.reading.page.place import Place
from eigendigit.reading.page.ruling import Writing
from eigendigit.reading.page.sheet import corners


def page_places(writing: Writing) -> list[Place]:
    """Every number, in reading order."""
    writing = writing.levelled()
    marks = writing.marks
    shade, height = marks.usual_shade(), marks.usual_height()
    lines = find_lines(marks[marks.shade > 0.22 * shade])
    places = []
    rows = split_numbers(lines, [_verdicts_of_walls(line, writing) for line in lines])
    for row, numbers in enumerate(rows, 1):
        for column, (number, unsure) in enumerate(numbers, 1):
            doubt = doubt_about(number, writing) or (place.GAP if unsure else "")
            digits = number.marks[number.tall]
            if digits.aside.mean() > 0.5:
                doubt = place.ASIDE
            elif digits.shade.max() < 0.45 * shade or (
                len(digits) < 3 and digits.height.max() < 0.45 * height
            ):
                doubt = place.SLIGHT
            box = marks.sheet.box(corners(number.marks.bounds()))
            optional = doubt == place.SLIGHT or digits.near_desk.mean() > 0.5
            places.append(Place(None, row, column, box, number.marks.ink(), doubt, optional))
    return places


def _verdicts_of_walls(line: Line, writing: Writing) -> Array:
    """For each gap of the line: 1 if a wall there ends a number, -1 if it cannot, else 0.

    A row of one-digit boxes holds one number. The close lines of squared paper say nothing.
    """
    marks, walls = line.marks, writing.upright
    verdicts = np.zeros(len(marks) - 1)
    if not len(walls):
        return verdicts
    y = marks.centre[line.tall, 1].mean()
    walls = walls[(walls.start < y) & (walls.stop > y)]
    xs = walls.at(np.full(len(walls), y))
    order = np.argsort(xs)
    xs, short = xs[order], walls.length[order] < 3.5 * line.size
    box = np.searchsorted(xs, marks.centre[:, 0])
    widths = np.diff(xs, prepend=-np.inf, append=np.inf)[box] / line.size
    digits = np.bincount(box, line.tall * np.maximum(marks.width / line.size, 0.6))[box]
    gaps = np.flatnonzero(np.diff(box) > 0)
    narrow = np.maximum(widths[gaps], widths[gaps + 1]) < 2.4
    single = np.maximum(digits[gaps], digits[gaps + 1]) < 1.15
    apart = line.gaps()[gaps] > 0.3
    verdicts[gaps[~narrow & apart]] = 1
    verdicts[gaps[narrow & single & short[box[gaps]] & (np.diff(box)[gaps] <= 2)]] = -1
    return verdicts
