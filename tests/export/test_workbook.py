import csv
import io
import resource
import shutil
import subprocess
import zipfile
from dataclasses import replace
from datetime import datetime, time

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit.base.text import printable
from eigendigit.export import sheets
from eigendigit.export.rows import write_pages
from eigendigit.fields.sums import Sum, recheck
from tests.conftest import unavailable
from tests.export.samples import cell, fill, grid, peak, picture, saved, unread, written


def banner(pages, **options):
    """The drawing on the first sheet."""
    write_pages(content := io.BytesIO(), pages, "xlsx", **options)
    with zipfile.ZipFile(content) as parts:
        name = "xl/drawings/drawing1.xml"
        return parts.read(name).decode() if name in parts.namelist() else ""


def test_it_opens_on_the_table_with_the_fields_last():
    book = written([grid([["07", ""], ["?", "9?"]]) + grid([["5"]], table=2)], "xlsx")
    assert book.sheetnames == ["a p1 t1", "a p1 t2", "Fields"]
    assert list(book.active.values) == [(7, None), (None, 9)]
    assert [[fill(at) for at in row] for row in book.active] == [[None] * 2, ["review"] * 2]


def test_cells_are_typed():
    texts = ["1½", "02138", "4000123412341234", "9/50", "8:05", "19/10/2023", "19/10/1882"]
    values = [1.5, "02138", texts[2], "9/50", time(8, 5), datetime(2023, 10, 19), "1882-10-19"]
    assert list(written([grid([texts])], "xlsx").active.values) == [tuple(values)]


def test_the_list_of_fields_has_text_and_value():
    book = written([grid([["02138", "-0,40?"]], file="=1+1.png", table=None)], "xlsx")
    sheet = book.active
    assert book.sheetnames == ["Fields"]
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "G2", "F3", "G3")] == [
        ("=1+1.png", "s"),
        ("02138", "s"),
        ("-0,40", "s"),
        (-0.4, "n"),
    ]
    assert (sheet["F1"].value, sheet["G1"].value) == ("text", "value")
    assert [fill(sheet[at]) for at in ("F2", "F3", "G3")] == [None, "review", "review"]


def test_libreoffice_adds_the_numbers_up_and_shows_them_as_written(tmp_path):
    if not shutil.which("soffice"):
        unavailable("LibreOffice is not installed")
    texts = ["161", "069", "000", "1½", "2.50", "-1,250.75", "+4.3", "7,5", "02138", "8:05"]
    book = openpyxl.load_workbook(saved(tmp_path / "a.xlsx", [grid([texts])]))
    book.active["K1"] = "=SUM(A1:I1)"
    book.active["K1"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    line = ["soffice", profile, "--headless", "--convert-to", as_shown, "a.xlsx"]
    subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    assert next(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == [
        *("161", "069", "000", "1.5", "2.50", "-1,250.75", "+4.3", "7.5", "02138", "08:05"),
        "-1004.95",
    ]


def test_like_tables_stack_and_the_rest_is_noted():
    pages = [grid([["9"]], page=2), grid([["1", "2"], ["3", ""]]), grid([["5", "6"]], file="b.png")]
    pages += [grid([["4"]], file="c.png", table=None), unread("d.pdf")]
    with pytest.warns(match="has 1 column, not 2"), pytest.warns(match="c.png: .* gave no table"):
        book = written(pages, "xlsx", stack=True, notes=["=Checked 5 cells."])
    assert book.sheetnames == ["Stack", "Stack (2)", "Notes", "Fields"]
    assert list(book["Stack"].values) == [
        ("file", "page", "table", "row", "1", "2"),
        ("a.png", 1, 1, 1, 1, 2),
        ("a.png", 1, 1, 2, 3, None),
        ("b.png", 1, 1, 1, 5, 6),
    ]
    assert list(book["Notes"].values)[1:] == [
        ("error", "d.pdf", 1, "The file is damaged."),
        ("left out", "a.png", 2, "Table 1 has 1 column, not 2, so it is in the sheet Stack (2)."),
        ("left out", "c.png", 1, "The page gave no table, so it is not in the stack."),
        ("note", None, None, "=Checked 5 cells."),
    ]
    assert book["Notes"]["D5"].data_type == "s"


@pytest.mark.parametrize("table", [1, None])
def test_missing_work_is_said_on_the_sheet_that_opens(table):
    page = grid([["1"]], table=table)
    said = banner([page, unread("b.png"), unread("c.png")])
    assert "Incomplete: 2 errors" in said
    assert "c.png: The file is damaged." in said
    assert not banner([page], notes=["All is well."])
    assert written([page, unread("b.png")], "xlsx").active.title == ("a p1" if table else "Fields")


def test_a_failed_sum_is_one_finding_with_its_figures():
    page = recheck(grid([["1", "5"], ["2", "5"], ["4", "10"]]), [Sum((0, 2), 4)], None)
    assert list(written([page], "xlsx")["Notes"].values)[1:] == [
        (
            "sum",
            "a.png",
            1,
            "Table 1, rows 1-3, column 1: the parts add up to 3, but the total is 4.",
        )
    ]
    assert "To check: 1 failed sum" in banner([page])


def test_a_cell_in_two_failed_sums_is_in_both_findings():
    page = recheck(grid([["1", "5"], ["2", ""]]), [Sum((0,), 1), Sum((0,), 2)], None)
    assert [row[-1] for row in written([page], "xlsx")["Notes"].values][1:] == [
        "Table 1, row 1, columns 1-2: the parts add up to 1, but the total is 5.",
        "Table 1, rows 1-2, column 1: the parts add up to 1, but the total is 2.",
    ]


def test_numbers_beside_a_table_are_noted():
    book = written([[*grid([["1"]]), cell("2023", table=None)]], "xlsx")
    assert list(book.active.values) == [(1,)]
    assert book["Notes"]["D2"].value.endswith("only in the sheet Fields: 2023.")


@pytest.mark.parametrize(("stack", "first"), [(False, (0, 0)), (True, (1, 4))])
def test_each_word_is_a_picture_within_its_cell(stack, first):
    page = grid([["~", "7"], ["~", "8"]])
    images = written([page, unread("b.png")], "xlsx", stack=stack).active._images
    assert [image._data() for image in images] == [page[0].picture, page[2].picture]
    for below, image in enumerate(images):
        for corner in (image.anchor._from, image.anchor.to):
            assert (corner.row, corner.col) == (first[0] + below, first[1])


def test_pictures_past_the_limit_are_noted(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_PICTURES", 2)
    book = written([grid([["~", "7"]] * 3)], "xlsx")
    assert len(book.active._images) == 2
    assert "first 2 words" in book["Notes"]["D2"].value


@given(st.text(min_size=1, max_size=60) | st.sampled_from(["'a", "a[1]:*?", "<r>x</r>", "😀" * 40]))
def test_any_name_survives_in_a_workbook(name):
    name = printable(name)
    book = written([grid([["1"]], file=name), grid([["2"]], file=name.upper())], "xlsx")
    assert book["Fields"]["A2"].value == name
    assert [sheet["A1"].value for sheet in book.worksheets[:2]] == [1, 2]


def test_more_tables_than_open_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    try:
        book = written([grid([[str(page)]], page=page) for page in range(1, 201)], "xlsx")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert book["a p200"]["A1"].value == 200


def test_a_long_list_takes_no_more_memory(tmp_path):
    short, long = (
        peak(tmp_path / "a.xlsx", (grid([[str(n)]], table=None) for n in range(pages)))
        for pages in (600, 2400)
    )
    assert long < short + 200_000


def test_pictures_wait_on_disk(tmp_path):
    large = picture(size=(64, 480))
    pages = ([replace(cell("~"), picture=large + bytes(n))] for n in range(300))
    assert peak(tmp_path / "a.xlsx", pages, stack=True) < 300 * len(large) / 2


def test_a_full_sheet_goes_on_in_the_next(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    book = written([grid([list("12345")], table=None)], "xlsx")
    assert [[c.value for c in sheet["F"][1:]] for sheet in book] == [["1", "2"], ["3", "4"], ["5"]]
