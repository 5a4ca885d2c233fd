"""A field before it is read."""

from dataclasses import dataclass

from eigendigit.base.arrays import Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.sheet import Box


@dataclass(frozen=True)
class Place:
    """Where a field is, its ink, and the reason, if any, why its geometry cannot be trusted."""

    table: int | None
    row: int
    column: int
    box: Box
    ink: Bytes
    doubt: Doubt | None = None
