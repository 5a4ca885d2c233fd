import csv
import io
import json
from dataclasses import replace

import pytest

from eigendigit.export.terminal import describe
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.fields.sums import Sum, recheck
from tests.export.samples import cell, copy, form, grid, written

pytestmark = pytest.mark.filterwarnings("error")


def test_json_lines():
    page = grid([["02138", "12", "1½"]], file="=1+1.png", table=None)
    lines = written([page], "jsonl").splitlines()
    assert json.loads(lines[0]) == {
        **{"file": "=1+1.png", "page": 1, "table": None, "row": 1, "column": 1, "text": "02138"},
        **{"confidence": 0.5, "status": "ok", "reason": "", "box": [1, 2, 3, 4]},
        **{"doubts": [], "rivals": [], "value": "02138", "name": None, "form": None},
    }
    assert '"value": 12,' in lines[1]
    assert '"value": 1.5,' in lines[2]


def test_only_json_lines_has_doubts_and_rivals():
    plain = grid([["-0.4?"]])
    page = [replace(plain[0], doubts=(Doubt.MARK,), rivals=(Rival("-04", 0.25),))]
    line = json.loads(written([page], "jsonl"))
    assert (line["doubts"], line["rivals"]) == (["mark"], [{"text": "-04", "confidence": 0.25}])
    assert written([page], "csv") == written([plain], "csv")


def test_csv_keeps_numbers_and_disarms_names():
    text = written([grid([["-1,250.75", "7,5", "9/50"]], file="=é.png")], "csv")
    assert text.startswith("file,page,table,row,column,text,confidence,status,reason,box,value\n")
    assert [(r["file"], r["text"], r["value"]) for r in csv.DictReader(io.StringIO(text))] == [
        ("'=é.png", "-1,250.75", "-1250.75"),
        ("'=é.png", "7,5", "7.5"),
        ("'=é.png", "9/50", ""),
    ]


@pytest.mark.parametrize(
    ("text", "harm"), [("02138", "leading zeros"), ("4000123412341234", "last digits")]
)
def test_csv_says_once_what_a_spreadsheet_would_spoil(text, harm):
    with pytest.warns(UserWarning, match=f"{harm} of texts such as {text}") as said:
        assert f",{text}," in written([grid([["0", "0.5", text]])] * 2, "csv")
    assert len(said) == 1


@pytest.mark.parametrize("format_", ["csv", "jsonl", "xlsx"])
def test_an_ambiguous_number_gives_a_notice_that_names_the_option(format_):
    with pytest.warns(UserWarning, match=r"1\.250 in a\.png .* 1 more .*--decimal"):
        written([grid([["1.250"], ["3.500"]])], format_)
    written([grid([["1.250"], ["3.500"]], "comma")], format_)


def test_a_table_in_the_terminal():
    page = [*grid([["~", "10", ""], ["~", "7?", "?"]]), cell("2023", table=None)]
    (text,) = describe([page], "table", colour=False)
    assert text.splitlines() == [
        "a.png",
        "table 1, 2 to review (?)",
        " ~  10   _",
        " ~   7?   ?",
        "outside the table",
        "row  column  text  confidence  status",
        "  1       1  2023       50.0%  ok",
    ]
    assert "\x1b[34m ~" in next(describe([page], "table", colour=True))


def test_a_failed_sum_in_the_terminal():
    page = recheck(grid([["1", "2", "4"]]), [Sum((0, 1), 2)], None)
    (text,) = describe([page], "table", colour=False)
    assert text.endswith("row 1, columns 1-3: the parts add up to 3, but the total is 4.\n")


def test_a_form_in_the_terminal():
    exam = form("exam", student="picture", mark="integer")
    (text,) = describe([copy(exam, "a.png", "~", "7?")], "page", False, [exam])
    assert text.splitlines() == [
        "a.png: exam",
        "field    text  confidence  status",
        "student                    word",
        "mark     7          50.0%  review: unclear",
    ]
