"""The review's work in SQLite. Every change is on disk by the time that its call returns."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.data.inputs import natural_order
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field, Rival
from eigendigit.reading.job import Job
from eigendigit.reading.results import Page
from eigendigit.review.records import Record, merge, place

# Step n takes a store from schema version n to n + 1, which SQLite keeps as its user_version.
_STEPS = [
    Path(__file__).with_name(name).read_text("utf-8") for name in ("schema.sql", "schema2.sql")
]
SCHEMA_VERSION = len(_STEPS)
_APPLICATION_ID = 0x45444754  # "EDGT"
_PAGES = """SELECT pages.id, file_id, name, number, width, height, turns
    FROM pages JOIN files ON files.id = file_id"""
_NEW_FIELD = "INSERT INTO fields VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, 0, ?, ?)"
_DOUBTS = {doubt.value: doubt for doubt in Doubt}  # a stored code may have gone out of use


class MissingError(LookupError):
    """No file, page or field has this id."""


@dataclass(frozen=True)
class StoredPage:
    id: int
    file_id: int
    file: str
    page: int
    width: int
    height: int
    turns: int


class Store:
    """One connection, which the server's threads take in turn."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        try:
            self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
            try:
                self._upgrade(path)
            except BaseException:
                self._db.close()
                raise
        except sqlite3.Error as error:
            raise InputError(f"Cannot open {path}: {error}.") from error

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def pages(self) -> list[StoredPage]:
        pages = [StoredPage(*row) for row in self._all(_PAGES)]
        return sorted(pages, key=lambda page: (natural_order(page.file), page.file_id, page.page))

    def page(self, page_id: int) -> StoredPage:
        return StoredPage(*self._one("page", f"{_PAGES} WHERE pages.id = ?", page_id))

    def image(self, page_id: int) -> bytes:
        return bytes(self._one("image", "SELECT jpeg FROM images WHERE page_id = ?", page_id)[0])

    def records(self, page: StoredPage) -> list[Record]:
        query = 'SELECT * FROM fields WHERE page_id = ? ORDER BY "table", "row", "column", id'
        return [_record(page, row) for row in self._all(query, page.id)]

    def record(self, field_id: int) -> tuple[StoredPage, Record]:
        row = self._one("field", "SELECT * FROM fields WHERE id = ?", field_id)
        page = self.page(row[1])
        return page, _record(page, row)

    def job(self, file_id: int) -> dict[str, Any] | None:
        """The JSON form of the job that last read a file. None if version 1 stored it."""
        (job,) = self._one("file", "SELECT job FROM files WHERE id = ?", file_id)
        return dict(json.loads(job)) if job else None

    def save_page(self, sha256: str, page: Page, job: Job) -> StoredPage:
        """Store a reading. If the page is known, whatever the user touched on it stays."""
        with self._transaction():
            file = page.file, sha256
            self._all("INSERT OR IGNORE INTO files (name, sha256) VALUES (?, ?)", *file)
            (file_id,) = self._one("file", "SELECT id FROM files WHERE name=? AND sha256=?", *file)
            where = file_id, page.number
            self._all("INSERT OR IGNORE INTO pages VALUES (NULL, ?, ?, 0, 0, 0)", *where)
            query = "SELECT id, width FROM pages WHERE file_id = ? AND number = ?"
            page_id, was_read = self._one("page", query, *where)
            if page.error and was_read:
                return self.page(page_id)
            self._all("UPDATE files SET job = ? WHERE id = ?", json.dumps(job.as_dict()), file_id)
            query = "UPDATE pages SET width = ?, height = ?, turns = ? WHERE id = ?"
            self._all(query, *page.size, page.turns, page_id)
            if page.rendered:
                query = "INSERT OR IGNORE INTO images VALUES (?, ?)"
                self._all(query, page_id, page.rendered["page"])
            stored = self.page(page_id)
            earlier = self.records(stored)
            self._replace(page_id, earlier, merge(earlier, page.fields, page.turns))
            return stored

    def add_field(self, page: StoredPage, field: Field) -> int:
        """Store a field that the user drew a box for, and give its id."""
        with self._transaction():
            earlier = self.records(self.page(page.id))
            self._replace(page.id, earlier, place(Record(field, added=True), earlier, page.turns))
            return int(self._one("field", "SELECT last_insert_rowid()")[0])

    def check(self, field_id: int, correction: str | None, removed: bool) -> Record:
        with self._transaction():
            query = "UPDATE fields SET correction = ?, removed = ? WHERE id = ?"
            self._all(query, correction, removed, field_id)
            return self.record(field_id)[1]

    def delete_file(self, file_id: int) -> None:
        with self._transaction():
            self._one("file", "SELECT id FROM files WHERE id = ?", file_id)
            self._all("DELETE FROM files WHERE id = ?", file_id)

    def _replace(self, page_id: int, earlier: list[Record], records: list[Record]) -> None:
        gone = {record.id for record in earlier} - {record.id for record in records}
        self._db.executemany("DELETE FROM fields WHERE id = ?", [(id_,) for id_ in gone])
        for record in records:
            f = record.field
            if record.id is None:
                reading = f.text, f.confidence, f.status, f.reason, json.dumps(f.box)
                more = record.added, json.dumps(f.doubts), json.dumps(f.rivals)
                self._all(_NEW_FIELD, page_id, f.table, f.row, f.column, *reading, *more)
            else:
                query = 'UPDATE fields SET "table" = ?, "row" = ?, "column" = ? WHERE id = ?'
                self._all(query, f.table, f.row, f.column, record.id)

    def _upgrade(self, path: Path) -> None:
        (version,), (owner,) = self._all("PRAGMA user_version") + self._all("PRAGMA application_id")
        if owner != _APPLICATION_ID and self._all("SELECT 1 FROM sqlite_master"):
            raise InputError(f"{path} is another program's database. Name another folder.")
        if version > SCHEMA_VERSION:
            raise InputError(
                f"{path} has schema version {version}, and this eigendigit reads up to "
                f"{SCHEMA_VERSION}. Upgrade eigendigit to open it."
            )
        for setting in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
            self._all(f"PRAGMA {setting}")
        for done, step in enumerate(_STEPS[version:], version + 1):
            marks = f"PRAGMA user_version = {done}; PRAGMA application_id = {_APPLICATION_ID};"
            self._db.executescript(f"BEGIN IMMEDIATE; {step} {marks} COMMIT;")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _all(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def _one(self, what: str, query: str, *values: object) -> Any:
        if rows := self._all(query, *values):
            return rows[0]
        raise MissingError(f"There is no such {what}. Reload the page to see what is stored.")


def _record(page: StoredPage, columns: tuple[Any, ...]) -> Record:
    id_, _, table, row, column, text, confidence, status, reason, box, *more = columns
    added, correction, removed, doubts, rivals = more
    field = Field(
        *(page.file, page.page, table, row, column, text, confidence, status, reason),
        box=tuple(json.loads(box) or ()) or None,
        doubts=tuple(_DOUBTS[code] for code in json.loads(doubts) if code in _DOUBTS),
        rivals=tuple(Rival(*pair) for pair in json.loads(rivals)),
    )
    return Record(field, id_, bool(added), correction, bool(removed))
