"""A folder of work, and what the page can do with it."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box
from eigendigit.learning.labels import clean_text
from eigendigit.reading.job import Job
from eigendigit.reading.read import read
from eigendigit.reading.results import Page
from eigendigit.recognition.storage import load_reader
from eigendigit.review.batch import Batch
from eigendigit.review.by_hand import is_unmatched, unread_copy
from eigendigit.review.database import Database
from eigendigit.review.files import Files
from eigendigit.review.forms import Forms
from eigendigit.review.originals import Originals
from eigendigit.review.pictures import Pictures, keepsake
from eigendigit.review.places import live, would_hide
from eigendigit.review.private import private_file
from eigendigit.review.readers import Readers
from eigendigit.review.records import is_unread, to_review
from eigendigit.review.settings import DEFAULTS, Settings, job_of
from eigendigit.review.sheets import Sheet, objection_to
from eigendigit.review.spot_check import SpotCheck
from eigendigit.review.store import Store, StoredPage

_JOBS = 32  # that are held ready, with their rules compiled
_LEAST_BOX = 2  # pixels


class ConflictError(Exception):
    """A change names a version of a field that is no longer the last."""

    def __init__(self, field: dict[str, Any]) -> None:
        super().__init__("This field has been changed elsewhere since it was shown here.")
        self.field = field


class Workspace:
    """Opening one goes on with any reading that was under way. Call `close` at the end.

    Attributes:
        key: The secret that a request must carry. It lasts, so that a tab outlives a restart.
        id: Tells this work from any other, a copy of its folder included. It is no secret.
    """

    def __init__(self, folder: Path, model: Path | None = None) -> None:
        self.folder = folder.resolve()
        if model:
            load_reader(model)  # a bad one is refused before anything is made
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as opened:
            self.db = Database(private_file(self.folder / "review.sqlite"))
            opened.callback(self.db.close)
            self.key = _key(private_file(self.folder / "review.key"))
            self.id = hashlib.sha256(self.key.encode() + os.fsencode(self.folder)).hexdigest()[:12]
            self.store = Store(self.db, lambda settings_id: self.job(settings_id).forms)
            self.files = Files(self.db, self.store, Originals(self.folder / "review-files"))
            self.pictures = Pictures(self.store)
            self.readers = Readers(self.db, self.folder, model)
            self.forms = Forms(self.db, Originals(self.folder / "review-forms"), self.roster)
            self.spot_check = SpotCheck(self.db, self.store)
            self.job = lru_cache(_JOBS)(self._load_job)
            self.batch = Batch(self.db, self.files, self._reading_job)
            opened.callback(self.batch.close)
            self.close = opened.pop_all().close

    def describe(self, since: int = -1) -> dict[str, Any]:
        """The work, with just the files and pages that changed after a revision."""
        revision = self.db.revision
        head = {"id": self.id, "revision": revision, "trouble": self.batch.trouble}
        if since == revision:
            return head
        if since > revision:  # the folder has been put back from a backup
            since = -1
        model = self.readers.in_use.model
        return head | {
            "folder": str(self.folder),
            "model": model and str(model),
            "readers": self.readers.describe(),
            "settings": self.db.note("settings") or DEFAULTS,
            "forms": self.forms.listed(),
            "spot_check": self.spot_check.describe(),
            "file_ids": self.files.ids_if_deleted(since),
            "files": [self.files.describe(file) for file in self.files.all(since)],
            "pages": [self.sheet(page).describe() for page in self.store.pages(since)],
        }

    def roster(self, roster_id: int) -> list[str]:
        return list(self.db.item("roster", roster_id)["values"])

    def job_of(self, settings: Settings) -> Job:
        return job_of(settings, self.roster, self.forms.form)

    def keep_settings(self, settings: Settings) -> int:
        """Check some settings, and give the id by which files refer to them."""
        self.job_of(settings)
        return self.db.keep("settings", settings)

    def form_ids(self, settings_id: int | None) -> list[int]:
        settings = self._settings(settings_id)
        return list(settings["forms"]) if settings["layout"] == "form" else []

    def sheet(self, page: StoredPage) -> Sheet:
        page, records = self.store.snapshot(page)
        return Sheet.of(page, records, self.job(page.settings_id))

    def sheets(self) -> Iterator[Sheet]:
        return map(self.sheet, self.store.pages())

    def follow(self, file_id: int) -> Iterator[dict[str, Any]]:
        """Describe each page of a file once it is stored. End with an error if one never is."""
        number = 0

        def has_news() -> bool:
            file = self.files.get(file_id)
            return file.done > number or not file.is_busy or bool(self.batch.trouble)

        while True:
            self.db.wait_until(has_news)
            file = self.files.get(file_id)
            if file.done <= number:
                break
            number += 1
            page = self.store.page_of(file_id, number)
            yield {"pages": file.pages, "page": self.sheet(page).describe()}
        if file.state != "done":
            yield {"error": self.batch.trouble or " ".join(["Reading stopped.", *file.notices])}

    def add_field(self, page_id: int, box: Box) -> dict[str, Any]:
        """Read a box that the user drew. Its reading is a suggestion, so it is always to review."""
        page = self.store.page(page_id)
        left, right = (min(max(x, 0), page.width) for x in box[::2])
        top, bottom = (min(max(y, 0), page.height) for y in box[1::2])
        if min(right - left, bottom - top) < _LEAST_BOX:
            raise InputError("The box must cover some of the page.")
        box = left, top, right, bottom
        guess = next(read(self.pictures.cut(page, box), "number", self.readers.in_use.reader))
        id_ = self.store.add(page, to_review(replace(guess, box=box), Doubt.ADDED))
        return {"id": id_, "page": self.sheet(page).describe()}

    def type_in(self, page_id: int, form_name: str) -> dict[str, Any]:
        """Give a page that matches no form the fields of one, for the user to fill in."""
        with self.db.change():
            sheet = self.sheet(self.store.page(page_id))
            page, fields = sheet.page, [record.field for record in sheet.records]
            if not is_unmatched(fields):
                raise InputError("Only a page that matches no form can be typed in.")
            forms = {form.name: form for form in sheet.job.forms}
            if form_name not in forms:
                raise InputError(f'"form" is one that the page was read with: {", ".join(forms)}.')
            copy = unread_copy(fields[0], forms[form_name], Doubt.BY_HAND)
            size = page.width, page.height
            self.store.save(page.file_id, page.settings_id, Page(copy, 1, size, page.turns))
        return self.sheet(page).describe()

    def decide(
        self,
        field_id: int,
        correction: str | None,
        removed: bool = False,
        version: int | None = None,
        confirmed: bool = False,
    ) -> dict[str, Any]:
        """Store what the user made of a field, if `version` is its last, or None for any.

        A correction that breaks the field's rule is stored too, but is to review until confirmed.
        """
        page, record = self.store.record(field_id)
        if is_unread(record.field):
            raise InputError("This page was not read, so it has nothing to accept or correct.")
        job = self.job(page.settings_id)
        with self.db.change():
            page, stored = self.store.snapshot(page)
            placed = {one.id: one for one in live(stored, page.reading, page.turns)}
            record = placed.get(field_id) or self.store.record(field_id)[1]
            is_stale = version is not None and (
                version != record.version
                or (field_id not in placed and would_hide(record, stored, page.reading, page.turns))
            )
            is_asked = correction is not None and not confirmed
            objection = objection_to(correction or "", record.field, job) if is_asked else ""
            if not is_stale:
                self.store.decide(field_id, correction, removed, objection)
        if is_stale and (record.correction, record.removed) != (correction, removed):
            raise ConflictError(self._describe_field(field_id))
        return self._describe_field(field_id)  # also for a retry whose first answer was lost

    def teach(self) -> dict[str, Any]:
        """Teach from every number that the user has accepted or corrected."""
        checked = [
            record
            for sheet in self.sheets()
            for record in sheet.records
            if record.field.box and not (record.removed or record.objection)
            if clean_text(record.correction or "")
        ]
        return self.readers.teach(checked, self.pictures)

    def _describe_field(self, field_id: int) -> dict[str, Any]:
        page, record = self.store.record(field_id)
        sheet = self.sheet(page)
        return sheet.describe_field(next((r for r in sheet.records if r.id == field_id), record))

    def _settings(self, settings_id: int | None) -> Settings:
        return self.db.item("settings", settings_id) if settings_id else DEFAULTS

    def _load_job(self, settings_id: int | None) -> Job:
        return self.job_of(self._settings(settings_id))

    def _reading_job(self, settings_id: int | None) -> Job:
        return replace(self.job(settings_id), reader=self.readers.in_use.reader, render=keepsake)


def _key(path: Path) -> str:
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(24))
    return path.read_text().strip()
