"""A random sample of the fields that were not doubtful, and what its errors say of the rest."""

import math
import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.review.database import Database, MissingError
from eigendigit.review.places import drawn_over, live
from eigendigit.review.records import Record
from eigendigit.review.sheets import Sheet
from eigendigit.review.store import Store, StoredPage

CONFIDENCE = 0.95
USUAL_SIZE = 60  # with no error, that many put the bound under 5%


def upper_bound(errors: int, checked: int) -> float:
    """The exact one-sided bound on a share (Clopper and Pearson, 1934).

    It is the share at which so few errors would turn up only one time in twenty. It takes the
    sample as drawn with replacement, which errs on the safe side.
    """
    from scipy.special import betaincinv

    return float(betaincinv(errors + 1, checked - errors, CONFIDENCE)) if errors < checked else 1.0


class SpotCheck:
    def __init__(self, db: Database, store: Store) -> None:
        self._db, self._store = db, store

    def draw(self, sheets: Iterable[Sheet], count: int) -> None:
        """Add to the sample. If pages have been read since it was drawn, begin a new one."""
        revision, sample = self._db.revision, self._db.note("sample")
        earlier = sample["fields"] if sample and not self._pages_since(sample) else []
        sure = {
            record.id
            for sheet in sheets
            for record in sheet.records
            if not record.touched and sheet.finals[record.id].status in ("ok", "blank")
        }
        if not (rest := list(sure.difference(earlier))):
            raise InputError("No sure or blank field is left to check.")
        drawn = earlier + random.sample(rest, min(count, len(rest)))
        begun = sample if earlier else {"among": len(rest), "revision": revision}
        self._db.set_note("sample", begun | {"fields": drawn})

    def describe(self) -> dict[str, Any] | None:
        if not (sample := self._db.note("sample")):
            return None
        pairs = list(self._readings(sample["fields"]))
        checked = [(text, record) for text, record in pairs if record.decided]
        errors = sum(text != ("" if record.removed else record.text) for text, record in checked)
        found = {
            "fields": [record.id for _, record in pairs],
            "among": sample["among"],
            "checked": len(checked),
            "errors": errors,
            "bound": upper_bound(errors, len(checked)),
            "pages_since": self._pages_since(sample),
        }
        return found | {"report": _report(found) if checked else ""}

    def _readings(self, field_ids: Iterable[int]) -> Iterator[tuple[str, Record]]:
        """Each field's text as it was read, and the field or else the box that has corrected it."""
        drawn_on = {id_ for (id_,) in self._db.all("SELECT page_id FROM fields WHERE added")}

        @cache
        def standing(page: StoredPage) -> list[Record]:
            return live(self._store.records(page), page.reading, page.turns)

        for id_ in field_ids:
            with suppress(MissingError):
                page, record = self._store.record(id_)
                box = drawn_over(record, standing(page)) if page.id in drawn_on else None
                yield record.field.text, box or record

    def _pages_since(self, sample: dict[str, Any]) -> int:
        query = "SELECT count(*) FROM pages WHERE reading > ? AND width > 0"
        return int(self._db.all(query, sample["revision"])[0][0])


def _report(found: dict[str, Any]) -> str:
    checked, among, errors = found["checked"], found["among"], found["errors"]
    sentences = [
        f"Spot check: {errors:,} wrong in {checked:,} picked at random from the {among:,} fields "
        "that were read as sure or blank."
    ]
    if checked < among:
        bound = math.ceil(found["bound"] * 1000) / 10  # up, so that it stays a bound
        sentences.append(
            f"With {CONFIDENCE:.0%} confidence, at most {bound:g}% of those were read wrongly."
        )
    if skipped := len(found["fields"]) - checked:
        sentences.append(f"Another {skipped:,} of the sample have not been checked.")
    if found["pages_since"]:
        sentences.append(f"This says nothing of the pages read since ({found['pages_since']:,}).")
    return " ".join(sentences)
