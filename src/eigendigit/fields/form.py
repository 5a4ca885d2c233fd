"""A printed form: a picture of one copy, where its fields are, and the sums between them.

`form_file` builds one from what a user wrote, and `kinds` says what a field's text means.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from eigendigit.fields.field import Box
from eigendigit.fields.sums import Sum

Kind = Literal["integer", "decimal", "id", "date", "time", "picture"]
Order = Literal["dmy", "mdy", "ymd"]
End = float | str | None  # of a range: a number, a date or time as its value is written, or open


@dataclass(frozen=True)
class FormField:
    """One place on a form, and what belongs there.

    Attributes:
        box: In the pixels of the form's picture. It may include the printed frame.
        pattern: What the text looks like.
        range: The lowest and highest value.
        allowed: The values to expect, in the order given. For an `id`, this is its roster.
        allowed_file: FILE or FILE:COLUMN as it was written, if they came from a file.
        required: Whether a blank needs a look.
        order: Of a date's parts. With None, only a date that reads one way has a value.
        luhn: Whether an `id` ends in Luhn's check digit.
        unique: Whether it is an `id` that no two copies should share.
    """

    name: str
    box: Box
    kind: Kind
    pattern: str | None = None
    range: tuple[End, End] | None = None
    allowed: tuple[str, ...] | None = field(default=None, hash=False, repr=False)
    allowed_file: str | None = None
    required: bool = False
    order: Order | None = None
    luhn: bool = False
    unique: bool = False

    @property
    def roster(self) -> tuple[str, ...]:
        """The IDs that should each have a copy."""
        return (self.allowed or ()) if self.kind == "id" else ()


@dataclass(frozen=True)
class Form:
    """All that is needed to read copies of a form, on any computer.

    Attributes:
        name: What `Field.form` says of its copies.
        picture: The name of the picture's file, as it was written.
        page: Which page of that file, from 1.
        image: That page alone, as the bytes of an image file.
        size: Its width and height, which the boxes refer to.
        fields: In the order given, which is that of a copy's `Field`s and of the columns.
        checks: Their indices are into `fields`.
        files: What it was loaded from. No output may replace these.
    """

    name: str
    picture: str
    page: int
    image: bytes = field(repr=False)
    size: tuple[int, int]
    fields: tuple[FormField, ...]
    checks: tuple[Sum, ...] = ()
    files: tuple[Path, ...] = field(default=(), compare=False)

    def field_named(self, name: str) -> FormField:
        return {one.name: one for one in self.fields}[name]
