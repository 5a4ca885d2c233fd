"""A folder of work: its store, its reader, and what the page can do with them."""

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Input
from eigendigit.data.pictures import load_picture, open_document
from eigendigit.data.pixels import Scan
from eigendigit.export.overlay import fit, to_jpeg
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box, Field, scale_box
from eigendigit.learning.labels import clean_text
from eigendigit.reading.job import Job, Rules
from eigendigit.reading.read import read, read_pages
from eigendigit.reading.teaching import teach
from eigendigit.recognition.reader import Reader
from eigendigit.recognition.storage import load_reader
from eigendigit.review.records import to_review
from eigendigit.review.store import MissingError, Store, StoredPage

_KEPT_SIDE, _THUMBNAIL_SIDE, _CROP_SIDE = 3600, 420, 480  # pixels, on the longer side


class Workspace:
    def __init__(self, folder: Path, model: Path | None = None) -> None:
        self.folder = folder.resolve()
        self._base = load_reader(model)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        model = model or (self._model_path(self._taught()) if self._taught() else None)
        self._job = Job.of(model=model, render=_keepsake)
        self.store = Store(self.folder / "review.sqlite")
        self._teaching = threading.Lock()
        self._decoding = threading.Lock()  # so that a page's crops decode it only once
        self._decoded = lru_cache(6)(lambda page_id: load_picture(self.store.image(page_id)))

    @property
    def reader(self) -> Reader:
        return self._job.reader

    @property
    def model(self) -> Path | None:
        """The reader's file, or None for the bundled one."""
        return Path(self._job.model) if self._job.model else None

    def close(self) -> None:
        self.store.close()

    def describe(self) -> dict[str, Any]:
        pages = [self._describe(page) for page in self.store.pages()]
        return {"folder": str(self.folder), "model": self._job.model, "pages": pages}

    def read(
        self, name: str, content: bytes, layout: str, rules: Rules
    ) -> Iterator[dict[str, Any]]:
        """Read a file. Each page is described once it is stored."""
        job = replace(self._job, layout=layout, rules=rules)
        pages = read_pages([Input(name, content)], job)
        sha256 = hashlib.sha256(content).hexdigest()
        return (
            {
                "pages": page.count_in_file,
                "page": self._describe(self.store.save_page(sha256, page, job)),
            }
            for page in pages
        )

    def add_field(self, page_id: int, box: Box) -> dict[str, Any]:
        """Read a box that the user drew. Its reading is a suggestion, so it is always to review."""
        page = self.store.page(page_id)
        left, right = (min(max(x, 0), page.width) for x in box[::2])
        top, bottom = (min(max(y, 0), page.height) for y in box[1::2])
        if right - left < 2 or bottom - top < 2:
            raise InputError("The box must cover some of the page.")
        box = left, top, right, bottom
        guess = next(read(self._cut(page, box), "number", self.reader))
        field = to_review(replace(guess, box=box), Doubt.ADDED)
        return {"id": self.store.add_field(page, field), "page": self._describe(page)}

    def crop(self, field_id: int) -> bytes:
        page, record = self.store.record(field_id)
        if record.field.box is None:
            raise MissingError("This field has no picture.")
        margin = 0.05 if record.field.table else 0.2
        return to_jpeg(fit(self._cut(page, record.field.box, margin), 1, _CROP_SIDE))

    def thumbnail(self, page_id: int) -> bytes:
        with open_document(self.store.image(page_id)) as document:
            return to_jpeg(fit(document.scan(0, _THUMBNAIL_SIDE**2).picture, 1, _THUMBNAIL_SIDE))

    def final_pages(self) -> Iterator[list[Field]]:
        """Each page's fields, with the corrections. A page with none left is blank."""
        for page in self.store.pages():
            fields = [field for record in self.store.records(page) if (field := record.final())]
            whole = (0, 0, page.width, page.height)
            yield fields or [Field(page.file, page.page, None, 1, 1, "", 1, "blank", "", whole)]

    def teach(self) -> dict[str, Any]:
        """Teach the starting model from every checked number, and read with the result from now."""
        with self._teaching:
            result = teach(self._examples(), self._base)
            path = self._model_path(self._taught() + 1)
            result.reader.save(path)
            self._job = replace(self._job, reader=result.reader, model=str(path))
        return {
            "examples": result.count,
            "left_out": len(result.unread) + len(result.doubted),
            "before": result.before,
            "after": result.after,
        }

    def _examples(self) -> Iterator[tuple[Array, str]]:
        for page in self.store.pages():
            for record in self.store.records(page):
                box, text = record.field.box, record.correction or ""
                if box and not record.removed and clean_text(text):
                    is_tight = not (record.added or record.field.table)
                    yield self._cut(page, box, margin=0.2 if is_tight else 0), text

    def _describe(self, page: StoredPage) -> dict[str, Any]:
        return asdict(page) | {"fields": [record.as_dict() for record in self.store.records(page)]}

    def _cut(self, page: StoredPage, box: Box, margin: float = 0) -> Array:
        """A box of the page, upright, with a margin that is a share of its height."""
        with self._decoding:
            picture = self._decoded(page.id)
        height, width = picture.shape[:2]
        left, top, right, bottom = scale_box(box, (page.width, page.height), (width, height))
        more = round(margin * (right - left if page.turns % 2 else bottom - top))
        left, top = (min(max(a - more, 0), end - 1) for a, end in ((left, width), (top, height)))
        part = picture[top : max(bottom + more, top + 1), left : max(right + more, left + 1)]
        return np.rot90(part, page.turns).copy()

    def _taught(self) -> int:
        names = (
            path.stem.removeprefix("taught-") for path in self.folder.glob("taught-*.safetensors")
        )
        return max((int(name) for name in names if name.isdecimal()), default=0)

    def _model_path(self, number: int) -> Path:
        return self.folder / f"taught-{number}.safetensors"


def _keepsake(scan: Scan, fields: list[Field]) -> dict[str, bytes]:
    return {"page": to_jpeg(fit(scan.picture, 1, _KEPT_SIDE))}
