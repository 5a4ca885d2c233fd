"""The work's SQLite file. Every change is on disk by the time that its block ends."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eigendigit.base.errors import InputError

# Step n takes a store from schema version n to n + 1, which SQLite keeps as its user_version.
_STEPS = [
    Path(__file__).with_name(name).read_text("utf-8") for name in ("schema.sql", "schema2.sql")
]
SCHEMA_VERSION = len(_STEPS)
_APPLICATION_ID = 0x45444754  # "EDGT"
_LOOK_AGAIN = 1.0  # seconds: a change by another process wakes nobody here


class MissingError(LookupError):
    """Nothing of the kind has this id."""


class Database:
    """One connection, which the server's threads take in turn. Hold `lock` to see one revision."""

    def __init__(self, path: Path) -> None:
        self.lock = threading.Condition(threading.RLock())
        try:
            self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
            self._db.row_factory = sqlite3.Row
            try:
                self._upgrade(path)
            except BaseException:
                self._db.close()
                raise
        except sqlite3.Error as error:
            raise InputError(f"Cannot open {path}: {error}.") from error

    def close(self) -> None:
        with self.lock:
            self._db.close()

    @property
    def revision(self) -> int:
        """How many changes there have been."""
        return int(self.note("revision") or 0)

    @contextmanager
    def change(self) -> Iterator[int]:
        """A transaction, and the revision that it makes. One inside another is a part of it."""
        with self.lock:
            if self._db.in_transaction:
                yield self.revision
                return
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self.set_note("revision", self.revision + 1)
                yield self.revision
            self.lock.notify_all()

    def wait_until(self, is_so: Callable[[], object]) -> None:
        """Block until a condition holds. It is tried after each change, and on `wake`."""
        with self.lock:
            while not is_so():
                self.lock.wait(_LOOK_AGAIN)

    def wake(self) -> None:
        with self.lock:
            self.lock.notify_all()

    def all(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self.lock:
            return self._db.execute(query, values).fetchall()

    def one(self, what: str, query: str, *values: object) -> sqlite3.Row:
        if rows := self.all(query, *values):
            return rows[0]
        raise MissingError(f"There is no such {what}. It may have been deleted.")

    def insert(self, table: str, /, **columns: object) -> int:
        names, marks = '", "'.join(columns), ", ".join("?" * len(columns))
        with self.lock:
            query = f'INSERT INTO {table} ("{names}") VALUES ({marks})'
            return self._db.execute(query, tuple(columns.values())).lastrowid or 0

    def update(self, table: str, id_: int, /, **columns: object) -> None:
        settings = ", ".join(f'"{name}" = ?' for name in columns)
        self.all(f"UPDATE {table} SET {settings} WHERE id = ?", *columns.values(), id_)

    def note(self, name: str) -> Any:
        rows = self.all("SELECT content FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set_note(self, name: str, content: object) -> None:
        with self.change():
            self.all("REPLACE INTO notes VALUES (?, ?)", name, json.dumps(content))

    def item(self, kind: str, id_: int) -> Any:
        query = "SELECT content FROM items WHERE kind = ? AND id = ?"
        return json.loads(self.one(kind, query, kind, id_)[0])

    def items(self, kind: str) -> dict[int, Any]:
        rows = self.all("SELECT id, content FROM items WHERE kind = ? ORDER BY id", kind)
        return {id_: json.loads(content) for id_, content in rows}

    def keep(self, kind: str, content: object) -> int:
        """Store an item, unless it is there already, and give its id."""
        text = json.dumps(content)
        with self.change():
            known = self.all("SELECT id FROM items WHERE kind = ? AND content = ?", kind, text)
            return int(known[0][0]) if known else self.insert("items", kind=kind, content=text)

    def _upgrade(self, path: Path) -> None:
        (version,), (owner,) = self.all("PRAGMA user_version") + self.all("PRAGMA application_id")
        if owner != _APPLICATION_ID and self.all("SELECT 1 FROM sqlite_master"):
            raise InputError(f"{path} is another program's database. Name another folder.")
        if version > SCHEMA_VERSION:
            raise InputError(
                f"{path} has schema version {version}, and this eigendigit reads up to "
                f"{SCHEMA_VERSION}. Upgrade eigendigit to open it."
            )
        for setting in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
            self.all(f"PRAGMA {setting}")
        for done, step in enumerate(_STEPS[version:], version + 1):
            marks = f"PRAGMA user_version = {done}; PRAGMA application_id = {_APPLICATION_ID};"
            self._db.executescript(f"BEGIN IMMEDIATE; {step} {marks} COMMIT;")
