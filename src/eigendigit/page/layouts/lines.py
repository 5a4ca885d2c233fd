"""The numbers of a page that is read line by line."""

from itertools import pairwise

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.doubts import place_of
from eigendigit.page.layouts.place import Place
from eigendigit.page.marks.lines import Line, find_lines
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.spacing import split_numbers
from eigendigit.page.paper.sheet import Bounds
from eigendigit.page.ruling.removal import Writing


def page_places(writing: Writing) -> list[Place]:
    """Every number, in reading order."""
    writing = writing.levelled()
    marks = writing.marks.without_ghosts()
    lines = find_lines(_split_between_lines(marks[~(marks.aside & marks.cut)], writing.digit))
    rows = split_numbers(lines, [_verdicts_of_walls(line, writing) for line in lines])
    return [
        place_of(number, writing, row, column, Doubt.GAP if unsure else None, limits)
        for row, numbers in enumerate(rows, 1)
        for column, ((number, unsure), limits) in enumerate(
            zip(numbers, _shares_of_line([number for number, _ in numbers]), strict=True), 1
        )
    ]


def _shares_of_line(numbers: list[Line]) -> list[Bounds]:
    """Each number's stretch of its line, which ends half-way to its neighbours."""
    middles = [(a.marks.right.max() + b.marks.left.min()) / 2 for a, b in pairwise(numbers)]
    ends = [-np.inf, *middles, np.inf] if numbers else []
    return [(left, -np.inf, right, np.inf) for left, right in pairwise(ends)]


def _split_between_lines(marks: Marks, digit: float) -> Marks:
    """Cut each mark that joins two lines at its thinnest row between them."""
    parts, kept = [], np.ones(len(marks), bool)
    plain = marks[marks.could_be_digit & (np.abs(marks.height - digit) < 0.4 * digit)]
    double = (marks.height > 1.7 * digit) & (marks.height < 2.9 * digit)
    for i in np.flatnonzero(double & (marks.pen < 2 * marks.usual_pen()))[:200].tolist():
        beside = np.maximum(plain.left - marks.right[i], marks.left[i] - plain.right) < 3 * digit
        down = (plain.centre[beside, 1] - marks.top[i]) / marks.height[i]
        if ((down > 0.05) & (down < 0.4)).any() and ((down > 0.6) & (down < 0.95)).any():
            points = marks.pixels(i)
            rows = np.bincount(points[:, 1] - int(marks.top[i]))
            off_centre = np.abs(np.linspace(-1, 1, len(rows)))
            cut = marks.top[i] + np.argmin(rows + marks.pen[i] * (off_centre / 0.25) ** 2)
            parts += [(i, points[points[:, 1] < cut]), (i, points[points[:, 1] >= cut])]
            kept[i] = False
    return marks.with_parts(kept, [part for part in parts if len(part[1])])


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
