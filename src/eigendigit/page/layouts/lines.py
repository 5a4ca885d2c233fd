"""The numbers of a page that is read line by line. Lengths are in digit heights."""

from bisect import bisect, insort
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.doubts import place_of
from eigendigit.page.layouts.leftovers import Leftover, leftovers
from eigendigit.page.layouts.place import Place
from eigendigit.page.marks.hardware import find_hardware
from eigendigit.page.marks.lines import Line, find_lines
from eigendigit.page.marks.marks import Marks
from eigendigit.page.marks.spacing import split_numbers
from eigendigit.page.paper.sheet import Bounds
from eigendigit.page.ruling.combs import TALLEST_WALL
from eigendigit.page.ruling.removal import Writing

# A mark that joins digits of two lines.
DOUBLE_HEIGHTS = 1.7, 2.9
DOUBLE_PEN = 2  # times the usual: a fatter mark is one large digit
MOST_DOUBLES = 200  # that are examined, which bounds the work
PLAIN_LEEWAY = 0.4  # a plain digit's height is this near the usual
NEIGHBOUR_REACH = 3  # within this, a plain digit lies beside each half
UPPER_HALF, LOWER_HALF = (0.05, 0.4), (0.6, 0.95)  # where their middles lie, down the mark
CUT_LEEWAY = 0.25  # of half its height: cutting so far off its middle costs as much as a stroke
CLUMP = 2  # its strokes' length over its width plus height: an 8, however large, has about 1.7
LINE_ROOM = 0.7  # of a clump on each side of a rule, for it to be digits of two lines

# A wall in a gap.
NARROW_BOX = 2.4  # a narrower box is a comb's, or a square of the paper
WALL_GAP = 0.3  # digits that stand closer are one number that runs over a wall
DIGIT_WIDTH = 0.6  # the least that a digit counts as, in filling a box
ONE_DIGIT = 1.15  # a box whose digits are narrower together holds only one
COMB_WALLS = 2  # between neighbouring digits, if their boxes are separate

CROWDED = 1.5  # heights of smaller writing: so near a number, it may belong to it


class _Item(NamedTuple):
    """What takes up a stretch of a row: a number, or a clump that the lines left over."""

    bounds: Bounds
    what: Line | Leftover
    unsure: bool = False  # of a gap


def page_places(writing: Writing) -> list[Place]:
    """Every number, in reading order.

    1. Level the writing, and drop punched holes.
    2. Cut the marks that join two lines, and find the lines.
    3. Take up the smaller and the fainter writing that those leave over.
    4. Split each line into numbers, at its wide gaps and at the walls of wide boxes.
    """
    writing = writing.levelled()
    holes, suspects = find_hardware(writing.marks)
    hardware = set(writing.marks.label[suspects].tolist())
    if holes.any():
        writing = replace(writing, marks=writing.marks[~holes])
    marks = _split_between_lines(writing)
    lines = find_lines(marks.without_ghosts())
    if extras := list(leftovers(marks, lines, writing)):
        taken = np.concatenate([extra.marks.label for extra in extras])
        lines = [line[~np.isin(line.marks.label, taken)] for line in lines]
        lines = [line for line in lines if line.tall.any()]
    numbers = split_numbers(lines, [_verdicts_of_walls(line, writing) for line in lines])
    rows = [[_Item(n.marks.bounds(), n, unsure) for n, unsure in row] for row in numbers if row]
    places = []
    for row, items in enumerate(_with_leftovers(rows, extras), 1):
        found = []
        for item, limits in zip(items, _shares_of_line(items), strict=True):
            if isinstance(item.what, Leftover):
                found += item.what.places
                continue
            plain = hardware and hardware.issuperset(item.what.marks.label[item.what.tall].tolist())
            unsure = item.unsure or (extras and _is_crowded(item, items))
            doubt = Doubt.HARDWARE if plain else Doubt.GAP if unsure else None
            found.append(place_of(item.what, writing, row, len(found) + 1, doubt, limits))
        places += [
            at if (at.row, at.column) == (row, column) else replace(at, row=row, column=column)
            for column, at in enumerate(found, 1)
        ]
    return places


def page_lines(writing: Writing) -> list[Line]:
    """The lines of writing that is already level, from top to bottom."""
    return find_lines(_split_between_lines(writing).without_ghosts())


def _with_leftovers(rows: list[list[_Item]], extras: list[Leftover]) -> list[list[_Item]]:
    """Put each leftover in the row of the nearest item level with it, or in a row of its own."""
    if not extras:
        return rows
    owners = [row for row in rows for _ in row]
    boxes = np.array(
        [item.bounds for row in rows for item in row] + [e.marks.bounds() for e in extras]
    )
    levels = [np.mean([item.bounds[1::2] for item in row]) for row in rows]
    for extra in extras:
        own, known = boxes[len(owners)], boxes[: len(owners)]
        x, y = (own[:2] + own[2:]) / 2
        level = np.flatnonzero((known[:, 1] < y) & (known[:, 3] > y))
        if len(level):
            row = owners[level[np.abs(known[level, ::2] - x).min(axis=1).argmin()]]
        else:
            row, at = [], bisect(levels, y)
            rows.insert(at, row)
            levels.insert(at, y)
        insort(row, _Item(tuple(own), extra), key=lambda item: item.bounds[0])
        owners.append(row)
    return rows


def _is_crowded(item: _Item, items: list[_Item]) -> bool:
    """Whether a leftover is so near the number that it may be its cents, or more of its digits."""
    left, _, right, _ = item.bounds
    extras = (other.bounds for other in items if isinstance(other.what, Leftover))
    return any(max(a - right, left - c) < CROWDED * (d - b) for a, b, c, d in extras)


def _shares_of_line(items: list[_Item]) -> list[Bounds]:
    """Each item's stretch of its line, which ends half-way to its neighbours."""
    middles = [(a.bounds[2] + b.bounds[0]) / 2 for a, b in pairwise(items)]
    ends = [-np.inf, *middles, np.inf]
    return [(left, -np.inf, right, np.inf) for left, right in pairwise(ends)]


def _split_between_lines(writing: Writing) -> Marks:
    """Cut each mark that joins two lines: between the digits beside it, or along the rules."""
    marks, digit = writing.marks, writing.digit
    parts, kept = [], np.ones(len(marks), bool)
    plain = marks[marks.could_be_digit & (np.abs(marks.height - digit) < PLAIN_LEEWAY * digit)]
    tall = (marks.height > DOUBLE_HEIGHTS[0] * digit) & (marks.pen < DOUBLE_PEN * marks.usual_pen())
    for i in np.flatnonzero(tall)[:MOST_DOUBLES].tolist():
        mark = marks[i : i + 1]
        if cuts := _cut_by_neighbours(mark, plain, digit) or _cuts_by_rules(mark, writing):
            points = marks.pixels(i)
            lines = np.searchsorted(cuts, points[:, 1], "right")
            parts += [(i, points[lines == line]) for line in np.unique(lines)]
            kept[i] = False
    return marks.with_parts(kept, parts)


def _cut_by_neighbours(mark: Marks, plain: Marks, digit: float) -> list[float]:
    """The y of its thinnest row between two lines, if it has plain digits of both beside it."""
    apart = np.maximum(plain.left - mark.right, mark.left - plain.right)
    down = (plain.centre[apart < NEIGHBOUR_REACH * digit, 1] - mark.top) / mark.height
    beside = all(((down > low) & (down < high)).any() for low, high in (UPPER_HALF, LOWER_HALF))
    if not beside or mark.height[0] > DOUBLE_HEIGHTS[1] * digit:
        return []
    rows = np.bincount(mark.pixels(0)[:, 1] - int(mark.top[0]))
    off_centre = np.abs(np.linspace(-1, 1, len(rows)))
    return [mark.top[0] + np.argmin(rows + mark.pen * (off_centre / CUT_LEEWAY) ** 2)]


def _cuts_by_rules(mark: Marks, writing: Writing) -> list[float]:
    """The y of each rule that passes through a clump of several digits, with room on both sides."""
    if mark.area[0] < CLUMP * mark.pen[0] * (mark.width[0] + mark.height[0]):
        return []
    x, room = mark.centre[0, 0], LINE_ROOM * writing.digit
    rules = writing.level[(writing.level.start < mark.left) & (writing.level.stop > x)]
    cuts = [float(mark.top[0])]
    for y in np.sort(rules.at(np.full(len(rules), x))).tolist():
        if cuts[-1] + room < y < mark.bottom[0] - room:
            cuts.append(y)
    return cuts[1:]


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
    xs, short = xs[order], walls.length[order] < TALLEST_WALL * line.size
    box = np.searchsorted(xs, marks.centre[:, 0])
    widths = np.diff(xs, prepend=-np.inf, append=np.inf)[box] / line.size
    digits = np.bincount(box, line.tall * np.maximum(marks.width / line.size, DIGIT_WIDTH))[box]
    gaps = np.flatnonzero(np.diff(box) > 0)
    narrow = np.maximum(widths[gaps], widths[gaps + 1]) < NARROW_BOX
    single = np.maximum(digits[gaps], digits[gaps + 1]) < ONE_DIGIT
    apart = line.gaps()[gaps] > WALL_GAP
    verdicts[gaps[~narrow & apart]] = 1
    verdicts[gaps[narrow & single & short[box[gaps]] & (np.diff(box)[gaps] <= COMB_WALLS)]] = -1
    return verdicts
