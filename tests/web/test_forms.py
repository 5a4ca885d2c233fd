"""Making a form in the page, and reviewing its copies. The quiz is the synthetic example."""

import copy
import csv
import io
import json
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.form_file import load_form
from eigendigit.review.records import to_review
from tests.reading.samples import EXAMPLES, ROSTER
from tests.review.paper import SIZE, exported, number, store, table
from tests.web.browsing import ACTIVE, REACTION, downloaded, drag, on_screen, press, saved

QUIZ = EXAMPLES / "quiz"
NAMES = "name", "student", "date", "q1", "q2", "q3", "q4", "total"


def parts(*paths):
    return {"file": [(io.BytesIO(path.read_bytes()), path.name) for path in paths]}


@pytest.fixture
def draft(client):
    sent = parts(QUIZ / "form.toml", QUIZ / "reference.jpg", ROSTER)
    return client.post("/api/drafts", data=sent).json


def copy_of(texts):
    """The quiz's fields, with these readings."""
    return [
        replace(field, table=None, name=name, form="form", box=(100 * at, 0, 100 * at + 90, 90))
        for at, (field, name) in enumerate(zip(table(texts), NAMES, strict=True))
    ]


def test_a_form_file_goes_through_the_editor_unchanged(client, draft, tmp_path):
    form_id = client.post("/api/forms", json=draft).json["id"]
    zipfile.ZipFile(io.BytesIO(client.get(f"/api/forms/{form_id}/archive").data)).extractall(
        tmp_path
    )
    first, back = load_form(QUIZ / "form.toml"), load_form(tmp_path / "form.toml")
    assert back.fields == tuple(replace(field, allowed_file=None) for field in first.fields)
    assert (back.checks, back.image) == (first.checks, first.image)
    lone = client.post("/api/drafts", data=parts(QUIZ / "form.toml", QUIZ / "reference.jpg"))
    assert "It names roster.csv" in lone.json["error"]


@pytest.mark.parametrize(
    ("where", "typed", "cause"),
    [
        (["fields", 4, "name"], "q1", "another field is called q1"),
        (["fields", 3, "range"], "ten", "Range: "),
        (["fields", 2, "range"], "2027-02-30..", "Field 'date': range"),
        (["fields", 1, "pattern"], "#{", "Field 'student': "),
        (["checks", 0, "equals"], "date", "has no sum"),
        (["checks", 0, "within"], "half", "May be off by"),
    ],
)
def test_a_mistake_in_a_draft_names_its_box(client, draft, where, typed, cause):
    draft[where[0]][where[1]][where[2]] = typed
    answer = client.post("/api/forms", json=draft).json
    assert (answer["where"], cause in answer["error"]) == (where, True)


JUNK = st.text("q1.,-;#{ ½", max_size=5) | st.lists(
    st.integers() | st.floats() | st.none(), max_size=4
)
PLACE = st.tuples(st.just("fields"), st.integers(0, 3)) | st.just(("checks", 0))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(PLACE, JUNK, st.data())
def test_no_draft_breaks_the_server(client, draft, place, junk, data):
    draft = copy.deepcopy(draft)
    boxes = draft[place[0]][place[1]]
    boxes[data.draw(st.sampled_from(sorted(boxes)))] = junk
    answer = client.post("/api/trials", data=parts(ROSTER) | {"draft": json.dumps(draft)})
    assert answer.status_code in (200, 400)


def test_corrections_take_their_kinds_and_are_checked_again(work, draft):
    chosen = {"layout": "form", "forms": [work.forms.save(draft)]}
    store(work, copy_of("W 1041 1/2/27 1 2 3 4 19"), "a", **chosen)
    store(work, copy_of("W 1042 1/2/27 _ _ _ 4 4"), "b", **chosen)
    assert exported(work)[3:8] == ["1?", "2?", "3?", "4?", "19?"]
    assert work.decide(3, "30/2/27")["objection"] == "not a real date"
    assert work.decide(3, "28/2/27")["value"] == "2027-02-28"
    assert work.decide(2, "1043")["objection"] == "not on the roster"
    assert work.decide(8, "")["objection"] == "it is required, but blank"
    for id_, text in [(2, "1042"), (4, "1½"), (8, "10,5")]:
        work.decide(id_, text)
    assert exported(work)[:10] == ["", "1042?", "28/2/27", "1½", "2", "3", "4", "10,5", "", "1042?"]

    draft["fields"][3]["name"] = draft["checks"][0]["sum"][0] = "first"
    chosen["forms"] = [work.forms.save(draft, *chosen["forms"])]
    fields = copy_of("W 1041 1/2/27 1 2 3 4 19")
    store(work, [*fields[:3], replace(fields[3], name="first"), *fields[4:]], "a", **chosen)
    assert exported(work, "name", "value", "status")[3] == ("first", 1.5, "ok")
    assert len(work.forms.listed()) == 1


def test_an_accepted_field_takes_the_kind_that_it_has_now(work, draft):
    def read_as(kind, value):
        draft["fields"][1] |= {"kind": kind, "allowed": "", "roster": {}, "pattern": ""}
        form_id = work.forms.save(draft, *(one["id"] for one in work.forms.listed()))
        fields = copy_of("W 0041 1/2/27 1 2 3 4 10")
        fields[1] = replace(fields[1], value=value)
        store(work, fields, layout="form", forms=[form_id])

    read_as("integer", 41)
    work.decide(2, "0041")
    read_as("id", "0041")
    assert exported(work, "value", "reason")[1] == ("0041", "checked")


def test_a_field_that_the_form_has_gained_does_not_pass_for_a_blank(client, work, draft):
    form_id = work.forms.save(draft)
    store(work, copy_of("W 1041 1/2/27 1 2 3 4 10"), layout="form", forms=[form_id])
    draft["fields"].append(draft["fields"][3] | {"name": "bonus"})
    work.forms.save(draft, form_id)
    answer = client.get("/api/export?format=csv")
    (row,) = csv.DictReader(answer.text.splitlines())
    assert (row["bonus"], row["status"], row["review"]) == ("", "review", "bonus")
    assert "before the form was changed: 1 page" in answer.headers["Eigendigit-Notices"]


def test_a_page_that_matches_no_form_is_typed_in_by_name(client, work, draft):
    chosen = {"layout": "form", "forms": [work.forms.save(draft)]}
    unmatched = [to_review(number("", (0, 0, *SIZE)), Doubt.NO_MATCH)]
    address = f"/api/pages/{store(work, unmatched, **chosen)['id']}/copy"
    assert "read with: form" in client.post(address, json={"form": "other"}).json["error"]
    page = client.post(address, json={"form": "form"}).json
    assert ([field["name"] for field in page["fields"]], page["unread"]) == (list(NAMES), "")
    assert client.post(address, json={"form": "form"}).status_code == 400
    assert exported(work) == ["?"] * 8
    typed = ["Zoë", "1041", "1/2/27", "1", "", "3", "4", "9"]
    for field, text in zip(page["fields"], typed, strict=True):
        work.decide(field["id"], text)
    assert exported(work)[3:] == ["1?", "?", "3?", "4?", "9?"]  # they add up to 8
    work.decide(page["fields"][7]["id"], "8")
    values = [("Zoë",), ("1041",), ("2027-02-01",), (1,), (None,), (3,), (4,), (8,)]
    for again in (unmatched, copy_of("W 7 7 7 7 7 7 7")):
        assert not store(work, again, **chosen)["unread"]
        assert exported(work, "value") == values
        assert not any(text.endswith("?") for text in exported(work))


def test_from_photos_to_a_workbook(page, address):
    def click(x, y):
        page.mouse.click(*on_screen(page, "#form-sheet", (x, y, x, y))[0])

    page.goto(address)
    page.click("text=Copies of a form")
    page.click("text=Make a form")
    page.set_input_files("#form-files", QUIZ / "reference.jpg")
    drag(page, *on_screen(page, "#form-sheet", (700, 120, 940, 200)))
    page.keyboard.type("<b>ID</b>")
    expect(page.locator("[data-box=kind]")).to_have_value("id")
    click(150, 510)
    page.keyboard.type("candidate assignment")
    expect(page.locator("[data-box=kind]")).to_have_value("decimal")
    page.fill("#field-boxes [data-box=name]", "q1")
    page.fill("#field-boxes [data-box=range]", "ten")
    page.click("#form-save")
    expect(page.locator("#field-boxes .fault")).to_contain_text("Range: ")
    page.keyboard.press("Control+a")
    page.keyboard.type("0..10")
    page.fill("#repeats", "3")
    page.click("text=+3 along the row")
    click(850, 510)
    page.keyboard.type("total")
    page.click("#add-check")
    page.reload()  # the draft is kept
    expect(page.locator("#field-list button")).to_have_text(["<b>ID</b>", *NAMES[3:]])
    page.set_input_files("#trial-file", QUIZ / "copies" / "1.jpg")
    expect(page.locator("#trial img")).to_have_count(6)
    page.click("#form-save")

    expect(page.locator("#forms")).to_contain_text("6 fields")
    page.set_input_files("#files", [QUIZ / "copies" / name for name in ("1.jpg", "3.jpg")])
    expect(page.locator(".tile")).to_have_count(2)
    page.click("nav >> text=Copies")
    expect(page.locator("#grids td.summed")).to_have_count(5)
    first, third = (
        [*row.locator("td").all_inner_texts()] for row in page.locator("tbody tr:visible").all()
    )
    page.click("#grids td.summed >> nth=-1")
    expect(page.locator(".row.active .label")).to_have_text("total")
    expect(page.locator("#sum small")).to_have_text(list(NAMES[3:]))
    total = sum(float(mark.strip("·") or 0) for mark in third[1:5])
    page.keyboard.type(f"{total:g}\n")
    expect(page.locator("#sum")).to_be_hidden()

    page.click("nav >> text=Copies")
    page.click("#grids tbody tr >> nth=1 >> td >> nth=0")
    expect(page.locator(ACTIVE)).to_have_value(third[0])
    page.wait_for_timeout(REACTION)
    press(page, *first[0], "Enter")
    expect(page.locator(".row.review", has_text="3.jpg has the same ID")).to_have_count(1)
    press(page, "Control+z")
    saved(page)
    book = openpyxl.load_workbook(io.BytesIO(downloaded(page, "#xlsx").read_bytes()))
    header, *rows = book.active.values
    assert [row[header.index("<b>ID</b>")] for row in rows] == [first[0], third[0]]
    assert rows[1][header.index("total")] == total
