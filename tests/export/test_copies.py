import csv
import io
from dataclasses import replace
from datetime import datetime, time

import pytest

from eigendigit.export.findings import batch_findings
from eigendigit.export.terminal import describe
from eigendigit.fields.sums import Sum, recheck
from tests.export.samples import copy, fill, form, grid, peak, unmatched, unread, written

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROLL = {"kind": "id", "unique": True, "allowed": ("024", "29", "31", "007")}
EXAM = form(
    "exam",
    roll=ROLL,
    course="id",
    day="date",
    at="time",
    name="picture",
    q="decimal",
    sum="decimal",
)
PAGES = [
    copy(EXAM, "1.jpg", "024", "101", "19/10/2023", "8.05", "~", "1½", "1.5"),
    unmatched("2.jpg"),
    recheck(copy(EXAM, "3.jpg", "29", "101", "31/2/2023?", "", "", "3", "4"), [Sum((5,), 6)], None),
    unread("4.jpg"),
    copy(EXAM, "5.jpg", "024", "101", "", "", "", "", ""),
]
HEADER = ["file", "page", "status", *(one.name for one in EXAM.fields), "review", "reason"]
STATUSES = ["review", "review", "review", "error", "review"]


def test_the_first_sheet_has_a_typed_row_for_each_page():
    book = written(PAGES, "xlsx", forms=[EXAM])
    assert book.sheetnames == ["exam", "Notes", "Absent", "Fields"]
    header, *rows = book.active.values
    assert list(header) == HEADER
    assert [row[2] for row in rows] == STATUSES
    assert rows[0][3:10] == ("024", "101", datetime(2023, 10, 19), time(8, 5), None, 1.5, 1.5)
    assert rows[2][5] == "31/2/2023"
    assert rows[2][10:] == (
        "day, q, sum",
        "day: unclear; q, sum: the parts add up to 3, but the total is 4",
    )
    assert [rows[1][-1], rows[3][-1]] == ["the page does not match the form", "the file is damaged"]
    marked = {at.coordinate for row in book.active for at in row if fill(at) == "review"}
    assert marked == {"D2", "F4", "I4", "J4", "D6"}
    assert {fill(at) for at in book.active[3] + book.active[5]} == {"error"}
    (image,) = book.active._images
    assert (image.anchor._from.row, image.anchor._from.col) == (1, 7)
    assert list(book["Absent"].values)[1:] == [("exam", "roll", "31"), ("exam", "roll", "007")]
    assert [row[0] for row in book["Notes"].values][1:] == [
        *("error", "left out", "sum", "duplicate", "absent")
    ]


def test_csv_has_the_same_rows():
    with pytest.warns(match="leading zeros of texts such as 024"):
        header, *rows = csv.reader(io.StringIO(written(PAGES, "csv", forms=[EXAM])))
    assert header == HEADER
    assert [row[2] for row in rows] == STATUSES
    assert rows[0][3:11] == ["024", "101", "2023-10-19", "08:05", "", "1.5", "1.5", "roll"]
    assert rows[3] == ["4.jpg", "1", "error", *[""] * 8, "the file is damaged"]


def test_the_findings_of_a_batch():
    assert [str(finding) for finding in batch_findings(PAGES, [EXAM])] == [
        "2.jpg: The page does not match the form.",
        "3.jpg: q, sum: the parts add up to 3, but the total is 4.",
        "4.jpg: The file is damaged.",
        "Duplicate roll: 024 is on 2 copies (1.jpg; 5.jpg).",
        "Absent: no copy of exam has the roll 31, 007. The ID is not sure on 2 pages.",
    ]


def test_blank_ids_and_those_of_other_forms_are_no_duplicates():
    a, b = (form(name, roll={"kind": "id", "unique": True}) for name in "ab")
    pages = [copy(a, "1", ""), copy(a, "2", ""), copy(a, "3", "7"), copy(b, "4", "7")]
    assert not batch_findings(pages, [a, b])


@pytest.mark.parametrize("format_", ["csv", "jsonl", "xlsx", "text"])
def test_every_format_gives_notice_of_duplicates_and_absentees(format_):
    with pytest.warns(match="Duplicate roll: 024"), pytest.warns(match="Absent: .* 31, 007"):
        _ = (
            list(describe(PAGES, "page", False, [EXAM]))
            if format_ == "text"
            else written(PAGES, format_, forms=[EXAM])
        )


def test_several_forms_with_awkward_names():
    a, b = form("Fields", **{"=1+1": "integer"}), form("a/b", page="integer", review="integer")
    pages = [copy(b, "1.jpg", "7", "8"), copy(a, "2.jpg", "9")]
    book = written(pages, "xlsx", forms=[a, b])
    assert book.sheetnames == ["Fields (2)", "a_b", "Fields"]
    assert (book.active["D1"].value, book.active["D1"].data_type) == ("=1+1", "s")
    assert book["a_b"]["D2"].value == 7
    assert written(pages, "csv", forms=[a, b]).splitlines() == [
        "file,page_,form,status,'=1+1,page,review,review_,reason",
        "1.jpg,1,a/b,ok,,7,8,,",
        "2.jpg,1,Fields,ok,9,,,,",
    ]


def test_an_integer_that_a_spreadsheet_would_round_stays_text():
    card = form("card", number="integer")
    book = written([copy(card, "1.jpg", "4000123412341239")], "xlsx", forms=[card])
    assert book.active["D2"].value == "4000123412341239"


def test_a_csv_of_copies_says_what_it_cannot_hold():
    with pytest.warns(match="a.png: It has numbers outside any form"):
        assert "a.png,1,review," in written([grid([["1"]])], "csv", forms=[EXAM])


def test_a_thousand_copies_are_not_held_in_memory(tmp_path):
    card = form("card", roll={"kind": "id", "unique": True})
    pages = (
        [replace(copy(card, f"{n}.jpg", str(n))[0], reason=f"{n:>10000}")] for n in range(1000)
    )
    assert peak(tmp_path / "a.xlsx", pages, forms=[card]) < 1000 * 10_000 / 3
