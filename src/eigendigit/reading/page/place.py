"""A field before it is read."""

from dataclasses import dataclass

from eigendigit.base.arrays import Bytes
from eigendigit.reading.page.sheet import Box

CUT = "the ink is cut by the picture's edge"
STRUCK = "a line runs through it"
GAP = "a gap may or may not split the number"
WALL = "a stroke may be a wall or a 1"
SLASH = "a slanted stroke may be a 1, or strike the cell out"
SHARED = "the ink runs into another line or cell"
MORE = "there is more than one number here"
ASIDE = "it seems to lie beside the sheet"
NO_TABLE = "no ruled table was found"
TURNED = "the page may be turned"
FAINT = "a faint mark beside it may be a digit"
TINY = "the writing is too small to read"
CROWDED = "the picture is too noisy to find numbers in"
SLIGHT = "it is very faint, or much smaller than the other writing"


@dataclass(frozen=True)
class Place:
    """Where a field is, its ink, and the reason, if any, why its geometry cannot be trusted."""

    table: int | None
    row: int
    column: int
    box: Box
    ink: Bytes
    doubt: str = ""
