"""What reading gives: one Field for each number found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, NamedTuple

from eigendigit.fields.doubts import Doubt

Box = tuple[int, int, int, int]
Status = Literal["ok", "review", "blank", "word", "error"]
Value = int | float | str | None


class Rival(NamedTuple):
    """Another text that the ink may be, and the chance that it is."""

    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Field:
    """One number found, one empty place, or one page that could not be read.

    Attributes:
        file: The file's name as given, or "<image 1>" and so on for pixels or bytes.
        page: Its page. This and the next three count from 1.
        table: The table on the page, or None outside tables.
        row: The table's row, or the line of a plain page.
        column: The table's column, or the place in the line.
        text: The number as written, leading zeros included. Empty if there is none.
        confidence: The chance that the whole of `text` is right.
        status: "ok" is safe to use unchecked. "review" carries the best guess. "blank" is empty
            paper, and "word" is writing where no number belongs, such as a heading or a name.
        reason: Why the status is "review" or "error".
        box: Left, top, right and bottom, in pixels of the page as displayed. None for an error.
        doubts: The codes of what `reason` says in words.
        rivals: The likeliest other texts, the best first.
        value: What `text` means: a number, or a string for an ID such as "02138", a date such as
            "2023-10-19" or a time such as "08:00". None if it is blank, no number, or ambiguous.
        name: The field's name in its form. None outside forms, as is the next.
        form: The name of the form that the page is a copy of.
        picture: A small JPEG of a word, for the workbook. It is no part of the JSON form.
    """

    file: str
    page: int
    table: int | None
    row: int
    column: int
    text: str
    confidence: float
    status: Status
    reason: str
    box: Box | None
    doubts: tuple[Doubt, ...] = ()
    rivals: tuple[Rival, ...] = ()
    value: Value = None
    name: str | None = None
    form: str | None = None
    picture: bytes | None = field(default=None, repr=False, compare=False)

    def as_columns(self) -> dict[str, Any]:
        """The cells of its row in a spreadsheet."""
        cells = {name: getattr(self, name) for name in FIELD_NAMES}
        return cells | {"box": " ".join(map(str, self.box or ()))}

    def as_dict(self) -> dict[str, Any]:
        """The JSON form."""
        rivals = [rival._asdict() for rival in self.rivals]
        return {name: getattr(self, name) for name in self.__slots__[:-1]} | {"rivals": rivals}


FIELD_NAMES: tuple[str, ...] = (*Field.__slots__[:10], "value")  # the columns of a list of fields


def tables_of(fields: Sequence[Field]) -> dict[int, list[list[Field]]]:
    """Each table of a page, as rows of cells."""
    tables: dict[int, list[list[Field]]] = {}
    cells = sorted((f for f in fields if f.table), key=lambda f: (f.table, f.row, f.column))
    for (table, _), row in groupby(cells, lambda cell: (cell.table or 0, cell.row)):
        tables.setdefault(table, []).append(list(row))
    return tables


def scale_box(box: Box, size: tuple[int, ...], new_size: tuple[int, ...]) -> Box:
    """Where a box lies when a picture of `size` (width, height) is stretched to `new_size`."""
    x, y = new_size[0] / size[0], new_size[1] / size[1]
    return round(box[0] * x), round(box[1] * y), round(box[2] * x), round(box[3] * y)
