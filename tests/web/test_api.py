import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

import eigendigit as ed
from eigendigit.reading.job import Job
from tests.reading.samples import MARKS, PAGE, ROSTER, ZIP_BOX, save_pages, zip_code


def exported(client):
    return list(csv.DictReader(io.StringIO(client.get("/api/export?format=csv").text)))


def check(client, field, correction, removed=False):
    body = {"correction": correction, "removed": removed}
    assert client.put(f"/api/fields/{field['id']}", json=body).status_code == 200


def test_the_page_reads_as_the_library_does(client):
    (page,) = client.upload(MARKS, layout="table", range="2-4=0..9")
    rules = dict.fromkeys([2, 3, 4], ed.Rule(range=(0, 9)))
    expected = [(f.text, f.reason, list(f.box)) for f in ed.read(MARKS, "table", columns=rules)]
    assert [(f["text"], f["reason"], f["box"]) for f in page["fields"]] == expected
    job = client.get(f"/api/files/{page['file_id']}").json["job"]
    assert Job.from_dict(job) == Job.of("table", rules)


def test_reading_again_keeps_corrections_and_the_original(client):
    (page,) = client.upload(PAGE)
    first, second, third = page["fields"][:3]
    check(client, first, "007")
    check(client, second, None, removed=True)
    check(client, third, third["text"])
    (again,) = client.upload(PAGE, pattern="#")
    assert len(again["fields"]) == len(page["fields"])
    assert again["fields"][0] == first | {"correction": "007"}
    assert "pattern" in again["fields"][3]["reason"]
    assert [(row["text"], row["status"], row["reason"]) for row in exported(client)[:2]] == [
        ("007", "ok", "corrected from 02138"),
        ("1729", "ok", "checked"),
    ]


def test_a_correction_moves_into_its_cell_when_the_layout_changes(client):
    check(client, client.upload(MARKS)[0]["fields"][0], "9999")
    client.upload(MARKS, layout="table")
    book = openpyxl.load_workbook(io.BytesIO(client.get("/api/export?stack=1").data))
    assert next(book["Stack"].iter_rows(2, values_only=True))[4:6] == ("9999", "7")
    assert book["Fields"].max_row == 21


def test_an_added_box_is_read_and_takes_its_place(client):
    (page,) = client.upload(PAGE)
    check(client, page["fields"][0], None, removed=True)
    answer = client.post(f"/api/pages/{page['id']}/fields", json={"box": ZIP_BOX}).json
    assert answer["id"] not in {field["id"] for field in page["fields"]}
    assert [f["doubts"] for f in answer["page"]["fields"] if f["added"]] == [["added"]]
    first, second = exported(client)[:2]
    assert (first["text"], first["status"], second["text"]) == ("02138", "review", "94305")
    crop = Image.open(io.BytesIO(client.get(f"/api/fields/{answer['id']}/crop").data))
    assert 1.5 < crop.width / crop.height < 4


def test_two_files_of_one_name_stay_apart_and_names_are_only_text(client, tmp_path):
    name = "../../=1+1.pdf"
    pages = client.upload(save_pages(tmp_path / "a.pdf", [zip_code()] * 2), name)
    client.upload(ROSTER, name)
    assert [(row["file"], row["page"]) for row in exported(client)] == [(name, p) for p in "121"]
    assert {path.name for path in tmp_path.rglob("*")} == {"a.pdf", "work", "review.sqlite"}
    client.delete(f"/api/files/{pages[0]['file_id']}")
    assert [row["status"] for row in exported(client)] == ["error"]
    assert client.get(f"/api/pages/{pages[0]['id']}/image").status_code == 404


def test_accepting_an_error_does_not_hide_it(client):
    check(client, client.upload(ROSTER)[0]["fields"][0], "")
    assert [row["status"] for row in exported(client)] == ["error"]


def test_a_drawing_is_rebuilt_best_by_its_own_subspace(client):
    ring = np.hypot(*np.ogrid[-1:1:200j, -1.5:1.5:200j])
    content = io.BytesIO()
    Image.fromarray(np.abs(ring - 0.7) > 0.06).save(content, "PNG")
    answer = client.post("/api/draw", data=content.getvalue()).json
    assert answer["text"] == "0"
    assert np.argmax(answer["digits"][0]["probabilities"]) == 0
    assert np.argmin(answer["subspaces"]["residuals"]) == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "127.0.0.1.other.test"},
        {"Host": "other.test", "Origin": "http://other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_foreign_requests_are_refused(client, headers):
    assert client.get("/api/work", headers={"Origin": "http://localhost"}).status_code == 200
    assert client.get("/api/work", headers=headers).status_code == 403
    assert client.post("/api/teach", headers=headers).status_code == 403


def test_a_roster_of_several_columns_has_a_code(client):
    def send(**more):
        return client.post("/api/roster", data={"file": (io.BytesIO(b"1;7\n2;8"), "a"), **more})

    assert send().json["code"] == "several-columns"
    assert send(column="2").json["values"] == ["7", "8"]


def test_size_limits(client):
    huge = {"CONTENT_LENGTH": str(2 * 10**9)}
    form = {"file": (io.BytesIO(b"x"), "a.png")}
    assert client.post("/api/files", data=form, environ_overrides=huge).status_code == 413
    assert client.put("/api/fields/1", json={"correction": "1" * 20_000}).status_code == 413


TEXT = st.text(st.characters(), max_size=12) | st.text("0123456789=.,-#{}()|; ", max_size=12)
NUMBER = st.integers(-9, 500) | st.integers() | st.floats()
VALUE = st.none() | st.booleans() | NUMBER | TEXT | st.lists(NUMBER, min_size=3, max_size=4)
ID = st.integers(0, 3) | st.integers(-1, 10**20)
KEYS = st.sampled_from(["correction", "removed", "box"])
OPTIONS = st.sampled_from(["layout", "pattern", "range", "allowed", "column", "format", "stack"])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ID, VALUE | st.dictionaries(KEYS, VALUE), st.dictionaries(OPTIONS, TEXT, max_size=2), TEXT)
def test_no_request_breaks_the_server(client, tmp_path, id_, body, options, text):
    if not client.get("/api/work").json["pages"]:
        client.upload(save_pages(tmp_path / "a.tif", [zip_code()] * 2))
    content = text.encode(errors="replace")
    options = {key: value.encode(errors="replace").decode() for key, value in options.items()}
    answers = [
        client.put(f"/api/fields/{id_}", json=body),
        client.post(f"/api/pages/{id_}/fields", json=body),
        client.get(f"/api/fields/{id_}/crop"),
        client.get(f"/api/pages/{id_}/thumbnail"),
        client.post("/api/files", data={**options, "file": (io.BytesIO(content), "a")}),
        client.post("/api/roster", data={**options, "file": (io.BytesIO(content), "a")}),
        client.post("/api/draw", data=content),
        client.get("/api/export", query_string={"format": "csv"} | options),
    ]
    for answer in answers:
        assert answer.status_code < 500
        assert answer.data if answer.status_code < 400 else answer.json["error"]
