import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from eigendigit import InputError
from eigendigit.review.database import SCHEMA_VERSION, Database
from eigendigit.review.output import write_work
from eigendigit.review.workspace import Workspace

VERSION_1 = Path(__file__).with_name("version1.sql")  # the dump of a real store: never renew it
TAUGHT_1 = Path(__file__).parents[1] / "recognition" / "taught-0.1.0.safetensors"


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def test_a_folder_of_version_1_opens_whole(tmp_path):
    database(tmp_path / "review.sqlite", VERSION_1.read_text())
    (tmp_path / "taught-1.safetensors").write_bytes(TAUGHT_1.read_bytes())
    with closing(Workspace(tmp_path)) as work:
        described, exported = work.describe(), io.BytesIO()
        assert write_work(work, exported, "jsonl") == []
        assert work.store.image(1)[:2] == b"\xff\xd8"
        assert work.decide(2, "9", version=0)["value"] == 9
        with pytest.raises(InputError, match="Drop it again"):
            work.files.read([1], None)
    (page,), (file,) = described["pages"], described["files"]
    assert (page["file"], file["state"], file["missing"]) == ("zoë.png", "done", 0)
    assert Path(described["model"]).name == "taught-1.safetensors"
    assert [(f["text"], f["correction"], f["added"], f["removed"]) for f in page["fields"]] == [
        ("12", "012", False, False),
        ("7", None, False, True),
        ("", "3.5", True, False),
    ]
    lines = map(json.loads, exported.getvalue().splitlines())
    assert [(f["text"], f["status"]) for f in lines] == [("012", "ok"), ("3.5", "ok")]


def test_migrating_keeps_every_row(tmp_path):
    def rows():
        with closing(sqlite3.connect(path)) as db:
            tables = ("files", "pages", "images", "fields")
            return [row for table in tables for row in db.execute(f"SELECT * FROM {table}")]

    path = database(tmp_path / "old", VERSION_1.read_text())
    before = rows()
    Database(path).close()
    assert [new[: len(old)] for old, new in zip(before, rows(), strict=True)] == before


def test_a_newer_foreign_or_broken_store_is_refused_and_left_alone(tmp_path):
    Database(tmp_path / "newer").close()
    database(tmp_path / "newer", f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    database(tmp_path / "foreign", "CREATE TABLE recipes (name)")
    (tmp_path / "broken").write_text("no database" * 20)
    for name, cause in [("newer", "Upgrade"), ("foreign", "another"), ("broken", "not a database")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=cause):
            Database(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
