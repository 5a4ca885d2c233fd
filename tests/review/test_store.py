import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit import Field, InputError, Rule
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.reading.job import Job
from eigendigit.reading.results import Page
from eigendigit.review.records import Record, merge, place
from eigendigit.review.store import SCHEMA_VERSION, Store


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def field(box, row=1, column=1, text="1"):
    return Field("a.png", 1, None, row, column, text, 0.99, "ok", "", box)


def test_a_store_of_version_1_still_opens(tmp_path):
    """version1.sql is the dump of a real store. Never regenerate it."""
    path = database(tmp_path / "old", Path(__file__).with_name("version1.sql").read_text())
    with closing(Store(path)) as store:
        (page,) = store.pages()
        records = store.records(page)
        assert (page.file, store.image(page.id)[:2]) == ("zoë.png", b"\xff\xd8")
    assert [(r.field.text, r.correction, r.added, r.removed) for r in records] == [
        ("12", "012", False, False),
        ("7", None, False, True),
        ("", "3.5", True, False),
    ]


def test_a_migrated_store_keeps_every_row_and_takes_jobs_doubts_and_rivals(tmp_path):
    def rows():
        with closing(sqlite3.connect(path)) as db:
            tables = ("files", "pages", "images", "fields")
            return [row for table in tables for row in db.execute(f"SELECT * FROM {table}")]

    path = database(tmp_path / "old", Path(__file__).with_name("version1.sql").read_text())
    before = rows()
    Store(path).close()
    assert [new[: len(old)] for old, new in zip(before, rows(), strict=True)] == before

    job = Job.of("table", {2: Rule(range=(0, 9))})
    new = replace(field((0, 0, 5, 5)), doubts=(Doubt.CUT, Doubt.DIGIT), rivals=(Rival("7", 0.2),))
    with closing(Store(path)) as store:
        assert store.job(1) is None
        assert {(r.field.doubts, r.field.rivals) for r in store.records(store.page(1))} == {
            ((), ())
        }
        page = store.save_page("cd" * 32, Page([new], 1, (8, 8)), job)
    with closing(Store(path)) as store:
        (record,) = store.records(page)
        assert (record.field, Job.from_dict(store.job(page.file_id))) == (new, job)
        checked = store.check(record.id, "7", removed=False).final()
        assert (checked.doubts, checked.rivals) == ((), ())


def test_a_newer_foreign_or_broken_store_is_refused_and_left_alone(tmp_path):
    Store(tmp_path / "newer").close()
    database(tmp_path / "newer", f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    database(tmp_path / "foreign", "CREATE TABLE recipes (name)")
    (tmp_path / "broken").write_text("no database" * 20)
    for name, cause in [("newer", "Upgrade"), ("foreign", "another"), ("broken", "not a database")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=cause):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@given(st.permutations([(row, column) for row in (1, 2, 3) for column in (1, 2)]), st.booleans())
def test_boxes_added_in_any_order_end_in_reading_order(places, upside_down):
    records = []
    for row, column in places:
        x, y = (900 - 100 * n if upside_down else 100 * n for n in (column, row))
        new = Record(field((x, y, x + 50, y + 50), text=f"{row}{column}"))
        records = place(new, records, turns=2 * upside_down)
    assert all(r.field.text == f"{r.field.row}{r.field.column}" for r in records)


def test_a_new_reading_across_a_correction_is_kept_but_flagged():
    corrected = Record(field((0, 0, 50, 20)), id=1, correction="12")
    wider, kept = merge([corrected], [field((0, 0, 120, 20), text="1734")], turns=0)
    assert (kept.id, kept.correction) == (1, "12")
    assert (wider.field.text, wider.field.status) == ("1734", "review")
    assert wider.field.doubts == (Doubt.OVERLAP,)
