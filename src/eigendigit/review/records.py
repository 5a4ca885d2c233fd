"""A stored field: its original reading, and what the user made of it."""

from dataclasses import dataclass, replace
from typing import Any

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box, Field


@dataclass(frozen=True, slots=True)
class Record:
    field: Field
    id: int | None = None  # None until stored
    added: bool = False
    correction: str | None = None  # None until checked; the same text if accepted as read
    removed: bool = False

    @property
    def touched(self) -> bool:
        return self.added or self.removed or self.correction is not None

    def as_dict(self) -> dict[str, Any]:
        marks = {"added": self.added, "correction": self.correction, "removed": self.removed}
        return {"id": self.id} | self.field.as_dict() | marks

    def final(self) -> Field | None:
        """The field to export. A removed cell of a table stays, as a blank."""
        field, text = self.field, self.correction
        if field.status == "error" and (self.removed or not text):
            return field  # having seen an error does not make the page blank
        if self.removed:
            if field.table is None:
                return None
            text = ""
        if text is None:
            return field
        reason = "checked" if text == field.text else f"corrected from {field.text or 'nothing'}"
        status: Any = "ok" if text else "blank"
        return replace(
            field, text=text, confidence=1.0, status=status, reason=reason, doubts=(), rivals=()
        )

    def moved(self, table: int | None, row: int, column: int) -> "Record":
        return replace(self, field=replace(self.field, table=table, row=row, column=column))


def to_review(field: Field, doubt: Doubt) -> Field:
    return replace(field, status="review", reason=doubt.sentence, doubts=(doubt,))


def merge(earlier: list[Record], fields: list[Field], turns: int) -> list[Record]:
    """The records of a page that is read again: all that the user touched, and the rest anew."""
    kept = [record for record in earlier if record.touched]
    records = []
    for field in fields:
        if twin := next((record for record in kept if _same_place(record.field, field)), None):
            kept.remove(twin)
            records.append(twin.moved(field.table, field.row, field.column))
        else:
            records.append(Record(field))
    for record in kept:
        if record.correction and not record.removed:
            records = [_warned(other, record.field) for other in records]
        records = place(record, records, turns)
    return records


def place(record: Record, others: list[Record], turns: int) -> list[Record]:
    """Put a record into the reading order of a page, outside its tables. It is returned last."""
    left, top, _, bottom = _upright(record.field.box, turns)
    middle = (top + bottom) / 2
    loose = [(r.field, _upright(r.field.box, turns)) for r in others if r.field.table is None]
    beside = [(abs(box[0] - left), f.row) for f, box in loose if box[1] <= middle <= box[3]]
    if beside:
        row = min(beside)[1]
        column = 1 + max(
            (f.column for f, box in loose if f.row == row and box[0] < left), default=0
        )
    else:
        row, column = 1 + max((f.row for f, box in loose if box[3] < middle), default=0), 1

    def make_room(other: Record) -> Record:
        field = other.field
        if field.table is None and beside and field.row == row and field.column >= column:
            return other.moved(None, row, field.column + 1)
        if field.table is None and not beside and field.row >= row:
            return other.moved(None, field.row + 1, field.column)
        return other

    return [*map(make_room, others), record.moved(None, row, column)]


def _upright(box: Box | None, turns: int) -> Box:
    left, top, right, bottom = box or (0, 0, 0, 0)
    for _ in range(turns % 4):
        left, top, right, bottom = top, -right, bottom, -left
    return left, top, right, bottom


def _shares(first: Field, second: Field) -> tuple[float, float]:
    """How much of each field's box the other covers."""
    a, b = first.box, second.box
    if not a or not b:
        return 0, 0
    wide, high = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    if wide <= 0 or high <= 0:
        return 0, 0
    both = wide * high
    return both / ((a[2] - a[0]) * (a[3] - a[1])), both / ((b[2] - b[0]) * (b[3] - b[1]))


def _same_place(old: Field, new: Field) -> bool:
    of_old, of_new = _shares(old, new)
    if (old.table is None) != (new.table is None):  # one is a cell, and one just the ink in it
        return (of_new if old.table else of_old) > 0.8
    return min(of_old, of_new) > 0.8


def _warned(record: Record, checked: Field) -> Record:
    if record.touched or max(_shares(record.field, checked)) < 0.5:
        return record
    return Record(to_review(record.field, Doubt.OVERLAP))
