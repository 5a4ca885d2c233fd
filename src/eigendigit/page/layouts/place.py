"""A field before it is read, and how its grey crop is framed."""

import math
from dataclasses import dataclass

from eigendigit.base.arrays import Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.paper.sheet import Bounds, Box

GREY_HEIGHT = 64  # pixels: a taller crop is averaged down to this
ROOM_ABOVE = 0.25  # digit heights, and as much below: for a tail or a loose top that was lost
ROOM_BESIDE = 1.0  # digit heights: for a point, a sign or a faint digit that was lost
PAST_WALL = 2  # the sheet's pixels: a wall shown whole looks less like a 1 than half of one

UNLIMITED = (-math.inf, -math.inf, math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Place:
    """Where a field is, two views of it, and why, if at all, its geometry cannot be trusted."""

    table: int | None  # from 1, as are row and column; None outside tables
    row: int
    column: int
    box: Box  # in the picture's pixels
    grey: Bytes  # uncleaned, upright and level, with dark ink on light paper
    ink: Bytes  # one line of writing alone: 0 is paper, 255 full ink; one pixel if it is blank
    doubt: Doubt | None = None

    @property
    def id(self) -> str:
        """Such as "r2c3", or "t1r2c3" in a table. Rivals for one field share theirs."""
        return f"{f't{self.table}' if self.table else ''}r{self.row}c{self.column}"


def frame_around(ink: Bounds, digit: float, limits: Bounds = UNLIMITED) -> Bounds:
    """What the grey crop shows: the ink, at least a digit tall, and room around it.

    The room stops at `limits`: a cell's walls, or half-way to the next number. The ink does not.
    """
    left, top, right, bottom = ink
    beside = ROOM_BESIDE * digit
    above = ROOM_ABOVE * digit + max(digit - (bottom - top), 0) / 2
    return (
        min(left, max(left - beside, limits[0])),
        min(top, max(top - above, limits[1])),
        max(right, min(right + beside, limits[2])),
        max(bottom, min(bottom + above, limits[3])),
    )
