"""What reading one field's ink gives."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "review", "blank"]


@dataclass(frozen=True)
class Glyph:
    """One character of a reading."""

    text: str
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the ink as given
    confidence: float
    probabilities: tuple[float, ...]  # of the digits 0 to 9, given that it is a digit


@dataclass(frozen=True)
class Reading:
    """`confidence` is the chance that the whole of `text` is right.

    `ok` is safe to use unchecked. `review` has a reason, and empty text if the ink is no number.
    """

    text: str
    confidence: float
    status: Status
    reason: str = ""
    glyphs: tuple[Glyph, ...] = ()
