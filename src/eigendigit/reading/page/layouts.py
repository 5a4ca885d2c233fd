"""Reading a picture as one number, as lines of numbers, or as tables."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.reading.page.ink import candidates
from eigendigit.reading.page.lines import find_lines, split_numbers
from eigendigit.reading.page.paper import Box
from eigendigit.reading.page.writing import CROP, PAGE, find_writing
from eigendigit.reading.recognition.reader import Reader, Reading
from eigendigit.reading.rules import Rule

LAYOUTS = ("page", "number", "table")


@dataclass(frozen=True)
class Found:
    """One field of a picture. `turns` is the count of `np.rot90` turns that sets it upright."""

    table: int | None
    row: int
    column: int
    box: Box
    reading: Reading
    turns: int = 0


def read_page(
    picture: Bytes, layout: str, reader: Reader, rules: Mapping[int | None, Rule] | None = None
) -> list[Found]:
    """Every field of the picture in reading order: at least one, which may be blank."""
    rules = rules or {}
    marks = find_writing(picture, CROP if layout == "number" else PAGE).marks
    if layout == "number":
        places = [(1, 1, line.marks) for _, line in candidates(marks)[:1]]
    else:
        rows = enumerate(split_numbers(find_lines(marks)), 1)
        places = [(r, c, part.marks) for r, row in rows for c, (part, _) in enumerate(row, 1)]
    if not places:
        return [Found(None, 1, 1, (0, 0, *marks.sheet.picture_size), Reading("", 1.0, "blank"))]
    inks = [place[2].ink() for place in places]
    readings = reader.read(inks, [rules.get(place[1], rules.get(None)) for place in places])
    return [
        Found(None, row, column, marks.sheet.box(np.reshape(ink.bounds(), (2, 2))), reading)
        for (row, column, ink), reading in zip(places, readings, strict=True)
    ]
