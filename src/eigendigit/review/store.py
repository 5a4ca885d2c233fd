"""The pages that have been read, and their fields."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from eigendigit.data.inputs import natural_order
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field, Rival, scale_box
from eigendigit.fields.form import Form
from eigendigit.reading.results import Page
from eigendigit.review.by_hand import still_by_hand
from eigendigit.review.database import Database
from eigendigit.review.places import twins
from eigendigit.review.records import Record

_PAGES = """SELECT pages.id, file_id, name, number, width, height, turns, pages.settings_id, reading
    FROM pages JOIN files ON files.id = file_id"""
_PLACE = "table", "row", "column", "box", "name", "form"  # what a new reading always renews
_AS_JSON = "box", "doubts", "rivals", "value"
_DOUBTS = {doubt.value: doubt for doubt in Doubt}  # a stored code may have gone out of use


@dataclass(frozen=True)
class StoredPage:
    id: int
    file_id: int
    file: str
    page: int
    width: int  # 0 if it could not be read
    height: int
    turns: int
    settings_id: int | None
    reading: int


class Store:
    def __init__(self, db: Database, forms_of: Callable[[int | None], Sequence[Form]]) -> None:
        """`forms_of` takes the id of some settings."""
        self._db, self._forms_of = db, forms_of

    def pages(self, since: int = -1) -> list[StoredPage]:
        """Those that changed after a revision, in the order of their files' names."""
        rows = self._db.all(f"{_PAGES} WHERE pages.revision > ?", since)
        pages = [StoredPage(*row) for row in rows]
        return sorted(pages, key=lambda page: (natural_order(page.file), page.file_id, page.page))

    def page(self, page_id: int) -> StoredPage:
        return StoredPage(*self._db.one("page", f"{_PAGES} WHERE pages.id = ?", page_id))

    def page_of(self, file_id: int, number: int) -> StoredPage:
        query = f"{_PAGES} WHERE file_id = ? AND number = ?"
        return StoredPage(*self._db.one("page", query, file_id, number))

    def image(self, page_id: int) -> bytes:
        return bytes(self._db.one("image", "SELECT jpeg FROM images WHERE page_id = ?", page_id)[0])

    def records(self, page: StoredPage) -> list[Record]:
        """All that were ever found or drawn on a page. `places.live` picks those that count."""
        rows = self._db.all("SELECT * FROM fields WHERE page_id = ? ORDER BY id", page.id)
        return [_record(page, row) for row in rows]

    def snapshot(self, page: StoredPage) -> tuple[StoredPage, list[Record]]:
        """A page as it is now, and its records. A deleted one has none."""
        with self._db.lock:
            rows = self._db.all(f"{_PAGES} WHERE pages.id = ?", page.id)
            page = StoredPage(*rows[0]) if rows else page
            return page, self.records(page)

    def record(self, field_id: int) -> tuple[StoredPage, Record]:
        row = self._db.one("field", "SELECT * FROM fields WHERE id = ?", field_id)
        page = self.page(row["page_id"])
        return page, _record(page, row)

    def save(self, file_id: int, settings_id: int | None, page: Page) -> bool:
        """Store a page's reading, and say so. An error does not replace an earlier reading."""
        with self._db.change() as revision:
            query = """INSERT OR IGNORE INTO pages (file_id, number, width, height, turns)
                VALUES (?, ?, 0, 0, 0)"""
            self._db.all(query, file_id, page.number)
            stored = self.page_of(file_id, page.number)
            if page.error and stored.width:
                return False
            if page.size != (stored.width, stored.height):
                self._rescale(stored, page)
            records = self.records(stored)
            fields = still_by_hand(page.fields, records, self._forms_of(settings_id))
            for field, twin in zip(fields, twins(records, fields), strict=True):
                columns = _columns(field)
                if twin is None:
                    self._db.insert("fields", page_id=stored.id, reading=revision, **columns)
                else:
                    if twin.touched:
                        value = json.dumps(twin.value_at(field))
                        columns = {key: columns[key] for key in _PLACE} | {"value": value}
                    self._db.update("fields", twin.id, reading=revision, **columns)
            marks = {"settings_id": settings_id, "reading": revision, "revision": revision}
            self._db.update("pages", stored.id, turns=page.turns, **marks)
            return True

    def add(self, page: StoredPage, field: Field) -> int:
        """Store a field that the user drew a box for, and give its id."""
        with self._db.change() as revision:
            self._db.update("pages", self.page(page.id).id, revision=revision)
            marks = {"added": True, "reading": None, "version": revision}
            return self._db.insert("fields", page_id=page.id, **marks, **_columns(field))

    def decide(self, field_id: int, correction: str | None, removed: bool, objection: str) -> None:
        with self._db.change() as revision:
            self._db.update("pages", self.record(field_id)[0].id, revision=revision)
            marks = {"correction": correction, "removed": removed, "objection": objection}
            self._db.update("fields", field_id, version=revision, **marks)

    def _rescale(self, stored: StoredPage, page: Page) -> None:
        """Take a page's picture at a new size, and keep the earlier boxes on their ink."""
        for record in self.records(stored):
            if record.field.box:
                box = scale_box(record.field.box, (stored.width, stored.height), page.size)
                self._db.update("fields", record.id, box=json.dumps(box))
        self._db.update("pages", stored.id, width=page.size[0], height=page.size[1])
        if page.rendered:
            self._db.all("REPLACE INTO images VALUES (?, ?)", stored.id, page.rendered["page"])


def _columns(field: Field) -> dict[str, Any]:
    plain = "table", "row", "column", "text", "confidence", "status", "reason", "name", "form"
    encoded = {key: json.dumps(getattr(field, key)) for key in _AS_JSON}
    return {key: getattr(field, key) for key in plain} | encoded


def _record(page: StoredPage, row: sqlite3.Row) -> Record:
    box, doubts, rivals, value = json.loads(f"[{','.join(row[key] for key in _AS_JSON)}]")
    field = Field(
        *(page.file, page.page, row["table"], row["row"], row["column"]),
        *(row["text"], row["confidence"], row["status"], row["reason"]),
        box=box and tuple(box),
        doubts=tuple(_DOUBTS[code] for code in doubts if code in _DOUBTS),
        rivals=tuple(Rival(*pair) for pair in rivals),
        value=value,
        name=row["name"],
        form=row["form"],
    )
    marks = bool(row["added"]), row["correction"], bool(row["removed"]), row["objection"]
    return Record(field, row["id"], row["reading"], row["version"], *marks)
