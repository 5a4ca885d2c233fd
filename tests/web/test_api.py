import csv
import io
import os
import shutil
from unittest.mock import ANY

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

import eigendigit as ed
from eigendigit.web.server import create_app
from tests.reading.samples import MARKS, PAGE, ROSTER, ZIP_BOX, save_pages, zip_code
from tests.review.paper import store, table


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
    settings = client.get(f"/api/files/{page['file_id']}").json["settings"]
    assert (settings["layout"], settings["rules"][0]["range"]) == ("table", "2-4=0..9")


def test_reading_again_keeps_corrections_and_the_original(client):
    (page,) = client.upload(PAGE)
    first, second, third = page["fields"][:3]
    check(client, first, "007")
    check(client, second, None, removed=True)
    check(client, third, third["text"])
    (again,) = client.upload(PAGE, pattern="#")
    assert len(again["fields"]) == len(page["fields"])
    assert again["fields"][0] == first | {"correction": "007", "version": ANY, "value": ANY}
    assert "pattern" in again["fields"][3]["reason"]
    assert [(row["text"], row["status"], row["reason"]) for row in exported(client)[:2]] == [
        ("007", "ok", "corrected from 02138"),
        ("1729", "ok", "checked"),
    ]


def test_a_correction_moves_into_its_cell_when_the_layout_changes(client):
    check(client, client.upload(MARKS)[0]["fields"][0], "9999")
    client.upload(MARKS, layout="table")
    book = openpyxl.load_workbook(io.BytesIO(client.get("/api/export?stack=1").data))
    assert next(book["Stack"].iter_rows(2, values_only=True))[4:6] == (9999, 7)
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


def test_two_files_of_one_name_stay_apart_and_names_are_only_text(client, work, tmp_path):
    name = "../../=1+1.pdf"
    pages = client.upload(save_pages(tmp_path / "a.pdf", [zip_code()] * 2), name)
    client.upload(ROSTER, name)
    assert [(row["file"], row["page"]) for row in exported(client)] == [(name, p) for p in "121"]
    assert not list(work.folder.parent.rglob("*1+1*"))
    client.delete(f"/api/files/{pages[0]['file_id']}")
    assert [row["status"] for row in exported(client)] == ["error"]
    assert client.get(f"/api/pages/{pages[0]['id']}/image").status_code == 404


def test_an_unread_file_cannot_be_accepted(client):
    (error,) = client.upload(ROSTER)[0]["fields"]
    assert client.put(f"/api/fields/{error['id']}", json={"correction": ""}).status_code == 400
    assert [row["status"] for row in exported(client)] == ["error"]


def test_a_change_names_the_version_that_it_changes(client, work):
    def put(correction, version):
        return client.put("/api/fields/1", json={"correction": correction, "version": version})

    (field,) = store(work, table("90?"))["fields"]
    changed = put("40", field["version"]).json
    refusal = put("90", field["version"])
    assert (refusal.status_code, refusal.json["field"]) == (409, changed)
    assert put("40", field["version"]).json == changed  # a retry
    assert put("41", changed["version"]).json["correction"] == "41"


def test_only_what_changed_is_sent_again(client, work):
    def since(answer):
        return client.get(f"/api/work?since={answer['revision']}").json

    first, second = (store(work, table("1"), name) for name in "ab")
    whole = client.get("/api/work").json
    assert "pages" not in since(whole)
    check(client, second["fields"][0], "2")
    client.delete(f"/api/files/{first['file_id']}")
    assert [page["file"] for page in since(whole)["pages"]] == ["b"]
    assert since(whole)["file_ids"] == [second["file_id"]]


def test_a_folder_keeps_its_paths_and_gives_only_its_pictures(client, work):
    names = ["f/1a/x.jpg", "f/1b/x.jpg", "f/labels.csv", "f/x.overlay.jpg", "notes.txt"]
    ids = client.post("/api/batches", json={"names": names}).json["files"]
    assert [id_ is not None for id_ in ids] == [True, True, False, False, True]
    for _ in range(2):  # the second is a retry
        assert client.put(f"/api/files/{ids[1]}/content", data=b"x").json == {"id": ids[1]}
    list(work.follow(ids[1]))
    assert [(row["file"], "reached" in row["reason"]) for row in exported(client)] == [
        ("f/1a/x.jpg", True),
        ("f/1b/x.jpg", False),
        ("notes.txt", True),
    ]
    client.upload(ROSTER, "f/1a/x.jpg")  # dropping it again makes up for it
    assert [row["file"] for row in exported(client)].count("f/1a/x.jpg") == 1


def test_a_file_that_never_comes_is_missed_though_its_namesake_comes(client, work):
    def send(*names):
        *_, last = client.post("/api/batches", json={"names": names}).json["files"]
        client.put(f"/api/files/{last}/content", data=str(last))
        return sum(file.state == "expected" for file in work.files.all())

    assert send("image.jpg", "image.jpg") == 1
    assert send("image.jpg") == 0  # dropped again


def test_a_long_roster_stays_on_the_server_and_reading_again_needs_no_upload(client, work):
    content = "\n".join(map(str, range(1_000_000, 1_060_000))).encode()
    roster = client.post("/api/roster", data={"file": (io.BytesIO(content), "ids.txt")}).json
    (page,) = client.upload(MARKS, layout="table")
    rules = [{"columns": "1", "roster": {"id": roster["id"]}}]
    again = {"files": [page["file_id"]], "settings": {"layout": "table", "rules": rules}}
    assert client.post("/api/reading", json=again).status_code == 200
    (line,) = work.follow(page["file_id"])
    assert "not on the list" in line["page"]["fields"][0]["reason"]


@pytest.mark.parametrize(
    ("settings", "label", "where"),
    [
        ({"rules": [{"columns": "B-C", "range": "0..9"}]}, "Columns", ["rules", 0, "columns"]),
        ({"rules": [{"columns": "All"}, {"range": "9..x"}]}, "Range", ["rules", 1, "range"]),
        ({"rules": [{"pattern": "#{"}]}, "Pattern", ["rules", 0, "pattern"]),
        ({"rules": [{"allowed": "1 a"}]}, "Allowed values", ["rules", 0, "allowed"]),
        ({"rules": [{"range": "1..2"}] * 2}, "Columns", ["rules", 1, "columns"]),
        ({"layout": "table", "total_row": "last, x"}, "Total rows", ["total_row"]),
    ],
)
def test_a_mistake_in_the_settings_names_its_box(client, settings, label, where):
    answer = client.put("/api/settings", json=settings).json
    assert (answer["error"].split(":")[0], answer["where"]) == (label, where)
    refusal = client.post("/api/batches", json={"names": ["a"], "settings": settings})
    assert (refusal.status_code, refusal.json) == (400, answer | {"code": "box"})
    assert client.get("/api/work").json["files"] == []


def test_the_writers_notices_come_with_each_export(client, work):
    store(work, table("02138"))
    for _ in range(2):
        assert "leading zeros" in client.get("/api/export?format=csv").headers["Eigendigit-Notices"]


def test_every_route_needs_the_key(work):
    app = create_app(work)
    stranger = app.test_client()
    for rule in app.url_map.iter_rules():
        path = rule.build(dict.fromkeys(rule.arguments, 1))[1]
        for method in rule.methods:
            for headers in ({}, {"Authorization": "Bearer wröng"}):
                assert stranger.open(path, method=method, headers=headers).status_code == 401
    assert "Set-Cookie" not in stranger.get("/?key=wrong").headers
    with stranger.get(f"/?key={work.key}") as page:
        assert "HttpOnly" in page.headers["Set-Cookie"]
    assert stranger.get("/api/work").status_code == 200


def test_the_key_lasts_and_the_work_is_its_owners_alone(make_work, tmp_path):
    tmp_path.chmod(0o755)
    with make_work(tmp_path) as first, make_work() as other:
        assert first.key != other.key
    with make_work(tmp_path) as again:
        assert (again.key, again.id) == (first.key, first.id)
    assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in tmp_path.iterdir())


def test_a_change_meant_for_another_folder_is_refused(work, make_work, tmp_path):
    store(work, table("90?"))
    with make_work(shutil.copytree(work.folder, tmp_path / "copy")) as copy:
        path = f"/api/fields/1?work={work.id}&key={copy.key}"
        answer = create_app(copy).test_client().put(path, json={"correction": "1"})
        assert (answer.status_code, copy.store.record(1)[1].correction) == (421, None)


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


@pytest.mark.parametrize(
    ("request_line", "size", "limit"),
    [
        ("POST /api/files", 2 * 10**9, "1 GB"),
        ("PUT /api/files/1/content", 2 * 10**9, "1 GB"),
        ("POST /api/roster", 6 * 10**7, "50 MB"),
        ("POST /api/draw", 5 * 10**6, "4 MB"),
        ("PUT /api/fields/1", 20_000, "10 kB"),
    ],
)
def test_each_limit_names_itself(client, request_line, size, limit):
    method, path = request_line.split()
    body = {"json": {}} if "fields" in path else {"data": {"file": (io.BytesIO(b"x"), "a.png")}}
    answer = client.open(
        path, method=method, environ_overrides={"CONTENT_LENGTH": str(size)}, **body
    )
    assert (answer.status_code, limit in answer.json["error"]) == (413, True)


def test_a_long_option_is_not_blamed_on_the_file(client):
    form = {"file": (io.BytesIO(b"x"), "a.png"), "allowed": "1 " * 6_000_000}
    assert "An option may have up to 10 MB" in client.post("/api/files", data=form).json["error"]


TEXT = st.text(st.characters(), max_size=12) | st.text("0123456789=.,-#{}()|; ", max_size=12)
NUMBER = st.integers(-9, 500) | st.integers() | st.floats()
VALUE = st.none() | st.booleans() | NUMBER | TEXT | st.lists(NUMBER, min_size=3, max_size=4)
ID = st.integers(0, 3) | st.integers(-1, 10**20)
KEYS = st.sampled_from(
    "correction removed box version confirmed names files count number layout rules forms".split()  # noqa: SIM905
)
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
        *(client.put(f"/api/{path}", json=body) for path in ("settings", "reader")),
        *(client.post(f"/api/{path}", json=body) for path in ("batches", "spot-check")),
        client.post("/api/reading", json={"files": [id_], "settings": body}),
        client.get(f"/api/work?since={id_}"),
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
