"""The readers that were taught in a folder, and the one in use."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from eigendigit.reading.teaching import teach
from eigendigit.recognition.reader import Reader
from eigendigit.recognition.storage import load_reader
from eigendigit.review.database import Database, MissingError
from eigendigit.review.pictures import Pictures
from eigendigit.review.private import private_file
from eigendigit.review.records import Record

FIRST = 0  # the number of the reader to start from: the bundled one, or that of --model


class InUse(NamedTuple):
    number: int
    reader: Reader
    model: Path | None  # None for the bundled one


class Readers:
    def __init__(self, db: Database, folder: Path, first: Path | None) -> None:
        self._db, self._folder, self._first = db, folder, first and first.absolute()
        self._teaching = threading.Lock()
        taught, chosen = self._numbers(), db.note("reader")
        last = chosen if chosen in (FIRST, *taught) else max(taught, default=FIRST)
        self.in_use = self._load(FIRST if first else last)

    def describe(self) -> list[dict[str, Any]]:
        """Each reader. One that version 1 taught has no scores."""
        scores = self._scores()
        return [
            {"number": number, "model": (path := self._path(number)) and str(path)}
            | {"in_use": number == self.in_use.number}
            | scores.get(number, {})
            for number in (FIRST, *self._numbers())
        ]

    def use(self, number: int) -> None:
        if number not in (FIRST, *self._numbers()):
            raise MissingError("There is no such reader.")
        self.in_use = self._load(number)
        self._db.set_note("reader", number)

    def teach(self, checked: Sequence[Record], pictures: Pictures) -> dict[str, Any]:
        """Teach the reader in use, and go on with the result unless it is worse.

        The two are compared on examples that neither was taught: those checked since the last time.
        """
        with self._teaching:
            base = self.in_use
            last = self._scores().get(base.number, {})
            known = {at for at, one in enumerate(checked) if one.version <= last.get("version", -1)}
            if checked and len(known) == len(checked):
                same = {"before": last["after"], "after": last["after"], "left_out": 0}
                return {"examples": len(checked), "new": 0, "taken": False} | same
            examples = ((pictures.example(one.id), one.text) for one in checked)
            result = teach(examples, base.reader, known=known)
            scores = {
                "examples": result.count,
                "new": result.count - len(known),
                "left_out": len(result.unread) + len(result.doubted),
                "before": result.before,
                "after": result.after,
            }
            if taken := result.after >= result.before and result.after > 0:
                number = max([FIRST, *self._numbers(), *self._scores()]) + 1
                result.reader.save(self._taught(number))
                private_file(self._taught(number))
                origin = {"parent": base.number, "version": max(one.version for one in checked)}
                self._db.keep("reader", {"number": number} | scores | origin)
                self.use(number)
            return scores | {"taken": taken}

    def _scores(self) -> dict[int, dict[str, Any]]:
        return {scores["number"]: scores for scores in self._db.items("reader").values()}

    def _numbers(self) -> list[int]:
        paths = self._folder.glob("taught-*.safetensors")
        names = (path.stem.removeprefix("taught-") for path in paths)
        return sorted(int(name) for name in names if name.isdecimal() and int(name) != FIRST)

    def _path(self, number: int) -> Path | None:
        return self._first if number == FIRST else self._taught(number)

    def _taught(self, number: int) -> Path:
        return self._folder / f"taught-{number}.safetensors"

    def _load(self, number: int) -> InUse:
        return InUse(number, load_reader(self._path(number)), self._path(number))
