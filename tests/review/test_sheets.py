"""What a correction does to its page: rules, values, sums and words."""

import io

import openpyxl
import pytest

from eigendigit.review.output import write_work
from tests.review.paper import exported, store, table


def first_id(page, at=0):
    return page["fields"][at]["id"]


@pytest.mark.parametrize(
    ("rule", "typed", "objection"),
    [
        ({}, "4o", "not a number"),
        ({"range": "0..50"}, "400", "outside the range 0 to 50"),
        ({"allowed": "40 90"}, "41", "not on the list of allowed values"),
        ({"columns": "2", "range": "0..5"}, "40", ""),
        ({"pattern": "##-##"}, "12-34", ""),
        ({"range": "0..50"}, "90", ""),  # as it was read, with its reason on show
        ({"range": "0..50"}, "", ""),
    ],
)
def test_a_correction_that_breaks_its_rule_is_to_review_until_confirmed(
    work, rule, typed, objection
):
    id_ = first_id(store(work, table("90 1"), rules=[rule]))
    assert work.decide(id_, typed)["objection"] == objection
    assert exported(work)[0] == typed + "?" * bool(objection)
    assert not work.decide(id_, typed, confirmed=True)["objection"]
    assert exported(work)[0] == typed


def test_corrections_have_values(work):
    page = store(work, table("1 2 3"), decimal="comma")
    for at, text in enumerate(["1½", "1,250", "02138"]):
        work.decide(first_id(page, at), text)
    assert exported(work, "value") == [(1.5,), (1.25,), ("02138",)]


def test_a_sum_is_checked_again_after_each_correction(work):
    page = store(work, table("1 2 9", "4 4 8"), layout="table", total_column="3=1-2")
    reason = "the parts add up to 3, but the total is 9"
    assert page["failed_sums"] == [{"fields": [1, 2, 3], "reason": reason}]
    assert exported(work) == ["1?", "2?", "9?", "4", "4", "8"]
    work.decide(1, "7")
    assert exported(work) == ["7", "2", "9", "4", "4", "8"]
    work.decide(4, "5")
    (page,) = work.describe()["pages"]
    assert [one["fields"] for one in page["failed_sums"]] == [[4, 5, 6]]
    assert [field["status"] for field in page["fields"][4:]] == ["review", "review"]


def test_the_page_shows_just_the_failed_sums_that_the_export_has(work):
    page = store(work, table("1? ? 5?", "1.250 1.250 7"), layout="table", total_column="3=1-2")
    assert [one["fields"] for one in page["failed_sums"]] == [[4, 5, 6]]
    assert ["sum" in doubts for (doubts,) in exported(work, "doubts")] == [False] * 3 + [True] * 3


def test_a_sum_that_is_wrong_on_the_paper_stays_a_finding(work):
    store(work, table("1 2 9"), layout="table", total_column="last")
    for id_, text in enumerate("129", 1):
        work.decide(id_, text)
    assert exported(work, "reason")[0] == ("the parts add up to 3, but the total is 9; checked",)


def test_a_word_is_exported_as_its_picture_until_it_is_given_a_text(work):
    def sheet():
        content = io.BytesIO()
        write_work(work, content, "xlsx")
        return openpyxl.load_workbook(content).active, b"xl/media/" in content.getvalue()

    id_ = first_id(store(work, table("W 5"), layout="table", rules=[{"range": "0..9"}]))
    work.decide(id_, "")
    assert exported(work, "status") == [("word",), ("ok",)]
    assert sheet()[1]
    assert not work.decide(id_, "Zoë")["objection"]
    cells, has_picture = sheet()
    assert ([cell.value for cell in cells[1]], has_picture) == (["Zoë", 5], False)
