"""A stored field: a place on the paper, its reading, and what the user made of it."""

from dataclasses import dataclass, replace
from typing import Any

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field, Value


@dataclass(frozen=True, slots=True)
class Record:
    """Readings and versions are revisions of the store, so a greater one is later.

    Attributes:
        field: As it was read. Once the user has touched it, only its place is renewed.
        reading: The last reading of its page that found it. None for a box that the user drew.
        version: When the user last decided it, or 0.
        correction: None until it is checked. The same text, if it was accepted as read.
        objection: What is wrong with the correction, until the user confirms it.
    """

    field: Field
    id: int = 0
    reading: int | None = None
    version: int = 0
    added: bool = False
    correction: str | None = None
    removed: bool = False
    objection: str = ""

    @property
    def decided(self) -> bool:
        return self.removed or self.correction is not None

    @property
    def touched(self) -> bool:
        return self.added or self.decided

    @property
    def text(self) -> str:
        return self.field.text if self.correction is None else self.correction

    def as_dict(self) -> dict[str, Any]:
        marks = "version", "added", "correction", "removed", "objection"
        return {"id": self.id} | self.field.as_dict() | {key: getattr(self, key) for key in marks}

    def final(self) -> Field | None:
        """The field to export. A removed cell of a table or form stays, as a blank."""
        field, text = self.field, self.correction
        if field.status == "error" and (self.removed or not text):
            return field  # version 1 let an error be accepted, which does not make the page blank
        if self.removed:
            if not is_cell(field):
                return None
            text = ""
        if text is None or (field.status == "word" and not (text or self.removed)):
            return field
        reason = "checked" if text == field.text else f"corrected from {field.text or 'nothing'}"
        status: Any = "ok" if text else "blank"
        checked = replace(
            field, text=text, confidence=1.0, status=status, reason=reason, doubts=(), rivals=()
        )
        if self.objection and not self.removed:
            return to_review(checked, Doubt.RULE, f"{reason}, but {self.objection}")
        return checked

    def at(self, place: Field) -> "Record":
        """The same, under the address of another field."""
        address = {key: getattr(place, key) for key in ("table", "row", "column", "name", "form")}
        return replace(self, field=replace(self.field, value=self.value_at(place), **address))

    def value_at(self, place: Field) -> Value:
        """What its reading means there, if that is known: the place may now be of another kind."""
        return place.value if place.text == self.field.text else None

    def in_line(self, row: int, column: int) -> "Record":
        """The same, outside any table or form."""
        loose = replace(self.field, table=None, row=row, column=column, name=None, form=None)
        return replace(self, field=loose)


def is_cell(field: Field) -> bool:
    """Whether a table or a form gives it its address, whatever is written around it."""
    return field.table is not None or field.name is not None


def is_unread(field: Field) -> bool:
    """Whether it stands for a whole page that gave nothing, which no keystroke can put right."""
    return field.status == "error" or Doubt.NO_MATCH in field.doubts


def to_review(field: Field, doubt: Doubt, reason: str = "") -> Field:
    return replace(field, status="review", reason=reason or doubt.sentence, doubts=(doubt,))
