import csv
import io
import json
import resource
import tracemalloc
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit import Field
from eigendigit.data.inputs import printable
from eigendigit.export import workbook
from eigendigit.export.rows import write_pages
from eigendigit.export.terminal import describe
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival


def cell(text, row=1, column=1, *, file="a.png", page=1, table=1):
    status = "review" if "?" in text else "ok" if text else "blank"
    return Field(file, page, table, row, column, text.strip("?"), 0.5, status, "", (1, 2, 3, 4))


def grid(rows, **where):
    return [cell(t, r, c, **where) for r, row in enumerate(rows, 1) for c, t in enumerate(row, 1)]


def written(pages, format_, **options):
    content = io.BytesIO()
    write_pages(content, iter(pages), format_, **options)
    return openpyxl.load_workbook(content) if format_ == "xlsx" else content.getvalue().decode()


LINE = [cell("02138", file="=1+1.png", table=None), cell("-0.4?", 1, 2, file="é.png", table=None)]


def test_json_lines():
    assert json.loads(written([LINE], "jsonl").splitlines()[0]) == {
        **{"file": "=1+1.png", "page": 1, "table": None, "row": 1, "column": 1, "text": "02138"},
        **{"confidence": 0.5, "status": "ok", "reason": "", "box": [1, 2, 3, 4]},
        **{"doubts": [], "rivals": [], "value": None, "name": None, "form": None},
    }


def test_only_json_lines_has_doubts_and_rivals():
    page = [replace(LINE[1], doubts=(Doubt.MARK,), rivals=(Rival("-04", 0.25),))]
    line = json.loads(written([page], "jsonl"))
    assert (line["doubts"], line["rivals"]) == (["mark"], [{"text": "-04", "confidence": 0.25}])
    assert written([page], "csv") == written([LINE[1:]], "csv")
    assert written([page], "xlsx")["Fields"].max_column == 10


def test_csv_keeps_numbers_and_disarms_names():
    rows = csv.DictReader(io.StringIO(written([LINE], "csv")))
    assert [(row["file"], row["text"], row["box"]) for row in rows] == [
        ("'=1+1.png", "02138", "1 2 3 4"),
        ("é.png", "-0.4", "1 2 3 4"),
    ]


def test_a_workbook_holds_text_and_marks_the_doubtful():
    sheet = written([LINE], "xlsx")["Fields"]
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "F2", "F3")] == [
        ("=1+1.png", "s"),
        ("02138", "s"),
        ("-0.4", "s"),
    ]
    assert [sheet[at].fill.fill_type for at in ("F2", "F3")] == [None, "solid"]


def test_each_table_gets_a_sheet():
    book = written([grid([["07", ""], ["?", "9"]]) + grid([["5"]], table=2)], "xlsx")
    assert book.sheetnames == ["Fields", "a p1 t1", "a p1 t2"]
    assert list(book["a p1 t1"].values) == [("07", None), (None, "9")]
    assert book["a p1 t1"]["A2"].fill.fill_type == "solid"


def test_like_tables_stack():
    pages = [grid([["1", "2"], ["3", ""]]), grid([["9"]], page=2), grid([["5", "6"]], file="b.png")]
    with pytest.warns(UserWarning, match="2, 1 columns"), pytest.warns(match="gave no table"):
        book = written([*pages, LINE], "xlsx", stack=True)
    assert book.sheetnames == ["Fields", "Stack", "Stack (2)"]
    assert list(book["Stack"].values) == [
        ("file", "page", "table", "row", "1", "2"),
        ("a.png", 1, 1, 1, "1", "2"),
        ("a.png", 1, 1, 2, "3", None),
        ("b.png", 1, 1, 1, "5", "6"),
    ]


@given(st.text(min_size=1, max_size=60) | st.sampled_from(["'a", "a[1]:*?", "<r>x</r>", "😀" * 40]))
def test_any_name_survives_in_a_workbook(name):
    name = printable(name)
    book = written([grid([["1"]], file=name), grid([["2"]], file=name.upper())], "xlsx")
    assert book["Fields"]["A2"].value == name
    assert [sheet["A1"].value for sheet in book.worksheets[1:]] == ["1", "2"]


def test_more_tables_than_open_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    try:
        book = written([grid([[str(page)]], page=page) for page in range(1, 401)], "xlsx")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert book["a p400"]["A1"].value == "400"


def test_a_long_list_takes_no_more_memory(tmp_path):
    def peak(pages):
        tracemalloc.start()
        try:
            with (tmp_path / "a.xlsx").open("wb") as stream:
                write_pages(stream, ([cell(str(n), table=None)] for n in range(pages)), "xlsx")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3000) < peak(600) + 300_000


def test_a_full_sheet_goes_on_in_the_next(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    book = written([grid([list("12345")], table=None)], "xlsx")
    assert [[c.value for c in sheet["F"][1:]] for sheet in book] == [["1", "2"], ["3", "4"], ["5"]]


def test_a_table_in_the_terminal():
    (text,) = describe([grid([["10", ""], ["7?", "?"]])], "table", colour=False)
    assert text == "a.png\ntable 1, 2 to review (?)\n10   _\n 7?   ?\n"
