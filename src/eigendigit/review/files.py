"""The files of the work, and how far each has been read.

A file is *expected* until its content arrives, then *waiting*, *reading* and *done*. One that is
*stopped* waits for the user. Each start of a read is a new *turn*, and a page is stored only for
the turn in progress, so a file that was stopped, deleted or sent again takes no late page.
"""

import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, Literal

from eigendigit.base.errors import InputError
from eigendigit.reading.results import Page
from eigendigit.review.database import Database
from eigendigit.review.originals import Originals
from eigendigit.review.store import Store

State = Literal["expected", "waiting", "reading", "stopped", "done"]

_STRIKES = 3  # starts in a row that store no page: such a file may be what kills the server
_FILES = "SELECT id, name, sha256, settings_id, state, pages, done, turn, notices FROM files"
_WHY_MISSING = {
    "expected": "it has not reached the server",
    "stopped": "reading was stopped before this page",
    "done": "this page was never read",
}


@dataclass(frozen=True)
class StoredFile:
    id: int
    name: str
    sha256: str
    settings_id: int | None  # None if version 1 stored it, which kept no original
    state: State
    pages: int
    done: int
    turn: int
    notices: list[str]

    @property
    def is_busy(self) -> bool:
        return self.state in ("waiting", "reading")

    @property
    def why_missing(self) -> str:
        """What is said of a page that has no reading."""
        return _WHY_MISSING.get(self.state, "this page has not been read yet")


class Files:
    def __init__(self, db: Database, store: Store, originals: Originals) -> None:
        self._db, self._store, self.originals = db, store, originals

    def all(self, since: int = -1) -> list[StoredFile]:
        return self._select("revision > ?", since)

    def get(self, file_id: int) -> StoredFile:
        return _file(self._db.one("file", f"{_FILES} WHERE id = ?", file_id))

    def ids_if_deleted(self, since: int) -> list[int] | None:
        """The ids of all files, if any was deleted after a revision. −1 is before them all."""
        if (self._db.note("deletion") or 0) <= since:
            return None
        return [id_ for (id_,) in self._db.all("SELECT id FROM files")]

    def expect(self, names: Iterable[str], settings_id: int) -> list[int]:
        """List some files before they arrive, so that one that never does is missed."""
        with self._db.change() as revision:
            marks = {"settings_id": settings_id, "state": "expected", "revision": revision}
            return [
                self._db.insert("files", name=name, sha256=secrets.token_hex(16), **marks)
                for name in names
            ]

    def receive(self, file_id: int, stream: IO[bytes]) -> int:
        """Keep an expected file, and have it read. Give its id: a known file keeps its own.

        It also stands for any of its name that an earlier batch never sent.
        """
        with self.originals.receiving(stream) as (sha256, copy), self._db.change():
            file = self.get(file_id)
            if file.state != "expected":
                return file.id  # a retry of a request whose answer was lost
            self.originals.keep(sha256, copy)
            query = """name = ? AND state = 'expected'
                AND revision < (SELECT revision FROM files WHERE id = ?)"""
            for earlier in self._select(query, file.name, file.id):
                self.delete(earlier.id)
            if known := self._select("name = ? AND sha256 = ?", file.name, sha256):
                self.delete(file.id)
            id_ = known[0].id if known else file.id
            self._change(id_, sha256=sha256, state="stopped", settings_id=file.settings_id)
            self.read([id_], file.settings_id)
            return id_

    def read(self, file_ids: Iterable[int], settings_id: int | None) -> None:
        """Have files read from their start with some settings, or, with None, go on."""
        with self._db.change():
            for file in map(self.get, file_ids):
                if file.state == "expected" or not self.originals.path(file.sha256).exists():
                    raise InputError(f"{file.name} is not in the work folder. Drop it again.")
                if settings_id is not None:
                    self._change(file.id, settings_id=settings_id, done=0, notices="[]")
                if settings_id is not None or file.state == "stopped":
                    self._change(file.id, state="waiting", turn=0, strikes=0)

    def stop(self) -> None:
        with self._db.change():
            for file in self._select("state IN ('waiting', 'reading')"):
                self._change(file.id, state="stopped", turn=0)

    def delete(self, file_id: int) -> None:
        with self._db.change() as revision:
            sha256 = self.get(file_id).sha256
            self._db.all("DELETE FROM files WHERE id = ?", file_id)
            self._db.set_note("deletion", revision)
            if not self._select("sha256 = ?", sha256):
                with suppress(FileNotFoundError, PermissionError):  # Windows, while it is read
                    self.originals.path(sha256).unlink()

    def recover(self) -> None:
        """Go on with what an earlier server was reading."""
        for file in self._select("state = 'reading' AND strikes >= ?", _STRIKES):
            self.end(file, f"The server ended {_STRIKES} times on page {file.done + 1}.")
        for file in self._select("state = 'reading'"):
            self._change(file.id, state="waiting", turn=0)

    def next_waiting(self) -> StoredFile | None:
        return next(iter(self._select("state = 'waiting' ORDER BY id LIMIT 1")), None)

    def claim(self) -> StoredFile | None:
        """Begin the turn of the first file that is waiting."""
        with self._db.change() as revision:
            if file := self.next_waiting():
                self._db.all("UPDATE files SET strikes = strikes + 1 WHERE id = ?", file.id)
                self._change(file.id, state="reading", turn=revision)
            return file and self.get(file.id)

    def save(self, claimed: StoredFile, page: Page, notices: Iterable[str] = ()) -> bool:
        """Store the next page of a turn. False if that turn is over."""
        with self._db.change():
            if not (file := self._in_turn(claimed)):
                return False
            notices = [*file.notices, *notices]
            if not self._store.save(file.id, file.settings_id, page):
                notices.append(f"Page {page.number} keeps its earlier reading: {page.error}.")
            progress = {"pages": max(page.count_in_file, file.pages), "done": page.number}
            self._change(file.id, **progress, strikes=0, notices=_listed(notices))
            if page.number >= page.count_in_file:
                self._change(file.id, state="done", turn=0)
            return True

    def end(self, claimed: StoredFile, cause: str) -> None:
        """Stop a turn that cannot go on."""
        with self._db.change():
            if file := self._in_turn(claimed):
                notices = _listed([*file.notices, cause])
                self._change(file.id, state="stopped", turn=0, notices=notices)

    def missing(self, file: StoredFile) -> Iterator[int]:
        """The numbers of a file's pages that have no reading, not even an error."""
        rows = self._db.all("SELECT number FROM pages WHERE file_id = ?", file.id)
        stored = {number for (number,) in rows}
        return (number for number in range(1, file.pages + 1) if number not in stored)

    def describe(self, file: StoredFile) -> dict[str, Any]:
        shown = {key: getattr(file, key) for key in ("id", "name", "state", "pages", "done")}
        kept = self.originals.path(file.sha256).exists()
        missing = sum(1 for _ in self.missing(file))
        return shown | {"missing": missing, "kept": kept, "notices": file.notices}

    def _in_turn(self, claimed: StoredFile) -> StoredFile | None:
        return next(iter(self._select("id = ? AND turn = ?", claimed.id, claimed.turn)), None)

    def _select(self, condition: str, *values: object) -> list[StoredFile]:
        return [_file(row) for row in self._db.all(f"{_FILES} WHERE {condition}", *values)]

    def _change(self, file_id: int, **columns: object) -> None:
        with self._db.change() as revision:
            self._db.update("files", file_id, revision=revision, **columns)


def _file(row: Any) -> StoredFile:
    return StoredFile(**dict(row) | {"notices": json.loads(row["notices"])})


def _listed(notices: Iterable[str]) -> str:
    return json.dumps(list(dict.fromkeys(notices)))
