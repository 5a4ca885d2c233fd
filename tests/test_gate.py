# ruff: noqa: C408
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

import eigendigit as ed
from benchmarks.gate import floors, sets
from benchmarks.gate.failures import write_sheets
from benchmarks.gate.forms import means
from benchmarks.gate.measure import sheet_outcomes
from benchmarks.gate.peer import tidied
from benchmarks.gate.scoring import Outcome, Score, is_right, score


@pytest.mark.parametrize("name", sets.NAMES)
def test_real_paper_is_read_no_worse_than_its_floor(name, shared_data):
    assert not floors.shortfalls(floors.measure(name), floors.load()[name], floors.SLACK)


def test_no_floor_was_ever_lowered():
    def git(*words):
        return subprocess.run(["git", *words], cwd=floors.FILE.parent, capture_output=True).stdout

    commits = shutil.which("git") and git("log", "--format=%H", "--", floors.FILE.name).split()
    if not commits:
        pytest.skip("there is no git history")
    for commit in map(bytes.decode, commits):
        for name, old in json.loads(git("show", f"{commit}:./{floors.FILE.name}")).items():
            assert name in sets.NAMES
            assert not floors.shortfalls(floors.load()[name], old), (name, commit)


@pytest.mark.parametrize("name", sets.CROPS)
def test_halves_share_no_picture(name, shared_data):
    development, test, both = (set(sets.crops(name, half)) for half in sets.HALVES)
    assert not development & test
    assert development | test == both
    assert 0.4 < len(test) / len(both) < 0.6


def scored(truth, read, table=1, complete=True, rows=None):
    """Rows end with |. In both, _ is a blank; in `read`, a closing ~ means review."""
    labels = [[cell.strip("_") for cell in row.split()] for row in truth.split("|")]
    fields = []
    for row, line in enumerate(read.split("|"), 1):
        for column, cell in enumerate(line.split(), 1):
            status = "review" if "~" in cell else "blank" if cell == "_" else "ok"
            place = ("page", 1, table, row, column)
            fields.append(ed.Field(*place, cell.strip("_~"), 1, status, "", (0, 0, 9, 9)))
    sheet = sets.Sheet(Path(), "table", labels, rows or range(len(labels)), complete)
    counts = score(sheet_outcomes("pages", sheet, fields))._asdict()
    return {key: count for key, count in counts.items() if count and key != "numbers"}


@pytest.mark.parametrize(
    ("truth", "read", "counts"),
    [
        ("12 34|56 78", "12 34~|56 70", dict(fields=4, right=3, ok=3, wrong_ok=1)),
        ("12 34|56 78|90 11", "12 34|90 11", dict(fields=6, right=4, ok=4, missed=2)),
        ("12 34|56 78", "34|78", dict(fields=4, right=2, ok=2, missed=2)),
        ("12 34|56 78", "_~ _~ _~|_~ 12 34|5~ 56 78", dict(fields=4, right=4, ok=4, invented=1)),
        ("12 34", "12 _", dict(fields=2, right=1, ok=1, missed=1)),
        ("12 34", "12 _~", dict(fields=2, right=1, ok=1)),
        ("12 _ _", "12 _ 1", dict(fields=3, right=2, ok=2, wrong_ok=1, invented=1, invented_ok=1)),
        ("! ! ! 12", "8 8~ _ 12", dict(fields=4, right=2, ok=2, wrong_ok=1, missed=1)),
        ("? 12", "99 12", dict(fields=1, right=1, ok=1)),
        ("12 34", "", dict(fields=2, missed=2)),
    ],
)
def test_a_table_is_scored(truth, read, counts):
    assert scored(truth, read) == counts


def test_words_are_right_for_names_but_miss_numbers_and_only_numbers_could_be_ok():
    labels = [("!", "word"), ("12", "word"), ("", "blank"), ("34", "ok")]
    total = score(Outcome(Path(), None, truth, "", at, at == "ok") for truth, at in labels)
    assert (total.fields, total.numbers, total.right, total.missed) == (4, 2, 3, 1)


def test_a_number_in_the_wrong_column_is_wrong_in_a_table_but_not_on_a_page():
    truth, read = "11 22|33 44|55 66", "11 22|33 44|_~ 55"
    assert scored(truth, read)["right"] == 4
    assert scored(truth, read, table=None)["right"] == 5


def test_unlabelled_writing_and_the_other_half_are_not_scored():
    counts = scored("12|34|56", "1900|12|34|50", complete=False, rows=[1])
    assert counts == dict(fields=1, right=1, ok=1)


def test_each_set_has_its_conventions():
    assert is_right("clinic-cells", "1.5", "1,5")
    assert not is_right("clinic-cells", "15", "1,5")
    assert not is_right("tablet-numbers", "11.000", "11,000")
    assert is_right("cheque-amounts", "-2.250", "2250")
    assert not is_right("cheque-amounts", "2250½", "2250")
    assert tidied("No 1 1/2.", set("12½")) == "1½"


@pytest.mark.parametrize(
    ("label", "right", "wrong"),
    [
        ("1.5", 1.5, 15.0),
        ("030", 30, None),
        ("024", "024", "24"),
        ("2023-12-05", "2023-12-05", 2023),
    ],
)
def test_forms_compare_values(label, right, wrong):
    assert means(right, label)
    assert not means(wrong, label)


def floor(**changes):
    return floors.floor_of(Score(200, 150, 100, 3, 2, 2, 0)._replace(**changes))


@pytest.mark.parametrize(
    ("changes", "short"),
    [
        (dict(right=149, wrong_ok=4, missed=3, invented=3), []),
        (dict(right=148, missed=4, invented=4), ["right", "missed", "invented"]),
        (dict(wrong_ok=5), ["net_ok", "wrong_ok"]),
        (dict(ok=60, wrong_ok=1), []),
        (dict(ok=0, wrong_ok=0), ["net_ok"]),
        (dict(fields=199), ["fields"]),
    ],
)
def test_what_a_floor_lets_pass(changes, short):
    found = floors.shortfalls(floor(**changes), floor(), slack=1)
    assert [line.partition(":")[0] for line in found] == short


def test_floors_only_tighten():
    assert floors.tightened(floor(), floor(right=160, missed=9, ok=50)) == floor(right=160)


def test_contact_sheets_hold_only_this_run(tmp_path):
    Image.new("L", (40, 20)).save(picture := tmp_path / "crop.png")
    wrong = Outcome(picture, None, "1", "7", "ok", False)
    right = Outcome(picture, None, "1", "1", "ok", True)
    write_sheets([wrong] * 81, tmp_path, "set")
    assert len(list(tmp_path.glob("set-*"))) == 2
    write_sheets([wrong] + [right] * 81, tmp_path, "set")
    assert len(list(tmp_path.glob("set-*"))) == 1
