"""The whole flow in a real browser, and reading as a job that outlasts the tab."""

import json
import os
import signal
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

import eigendigit as ed
from eigendigit.web import server
from tests.reading.samples import MARKS, PAGE, ROSTER, ZIP_BOX
from tests.review.paper import exported, lines, store, table
from tests.web.browsing import (
    ACTIVE,
    command_serving,
    csv_rows,
    downloaded,
    drag,
    on_screen,
    press,
    saved,
)


def test_read_review_survive_a_kill_export_and_teach(page, tmp_path):
    name = "<img src=x onerror=alert(1)>.jpg"
    fourth = list(ed.read(PAGE, pattern="##|#{40}"))[3].text
    with command_serving(tmp_path) as (process, address):
        page.goto(address)
        page.click("summary")
        page.fill(".pattern", "##|#{40}")  # so that all but the last are doubtful
        page.set_input_files("#files", {"name": name, "mimeType": "", "buffer": PAGE.read_bytes()})
        expect(page.locator(".tile strong")).to_have_text(name)
        assert "key" not in page.evaluate("location.href")
        page.click("#read-summary a")
        expect(page.locator("#sheet g.review")).to_have_count(9)
        expect(page.locator(ACTIVE)).to_be_focused()

        press(page, "Control+d", "Enter", "0", "7", "Enter", "1", "9", "Enter", "Control+z")
        expect(page.locator(ACTIVE)).to_have_value(fourth)
        expect(page.locator("#badge")).to_have_text("6")
        drag(page, *on_screen(page, "#sheet", ZIP_BOX))
        expect(page.locator(ACTIVE)).to_have_value("02138")
        press(page, "2", "1", "Enter")
        saved(page)
        listening = psutil.Process(process.pid).net_connections()
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

    press(page, "5", "5", "Enter")  # the server is dead
    expect(page.locator(".row.unsaved")).to_have_count(1)
    expect(page.locator("#outage")).to_contain_text("1 change not saved")

    with command_serving(tmp_path, urlsplit(address).port):
        saved(page)
        press(page, "Enter")
        rows = [(row["text"], row["status"]) for row in csv_rows(page)]
        assert rows[:4] == [("21", "ok"), ("94305", "ok"), ("07", "ok"), ("55", "ok")]
        page.click("nav >> text=Teach")
        page.click("text=Teach from 5 checked numbers")
        expect(page.locator("#taught p")).to_contain_text("5 examples")
        expect(page.locator("#model")).to_contain_text("taught-1.safetensors")
        page.click("#readers button")
        expect(page.locator("#model")).to_have_text("the bundled model")


def test_a_phone_reads_a_table_with_a_roster_and_draws(page, address):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(address)
    page.click("text=Ruled tables")
    page.click("summary")
    page.fill(".columns", "A")
    page.once("dialog", lambda dialog: dialog.accept("2"))  # which column?
    page.set_input_files("#rules .roster", {"name": "a", "mimeType": "", "buffer": b"1;7\n2;8"})
    expect(page.locator("#rules .roster-chip")).to_contain_text("2 values from a")
    expect(page.locator("#rules .fault")).to_contain_text("Columns: ")
    expect(page.locator(".columns")).to_have_attribute("aria-invalid", "true")
    page.fill(".columns", "1")
    page.set_input_files("#files", MARKS)
    expect(page.locator("#read-summary")).to_contain_text("1 page, 20 fields")
    assert "not on the list" in csv_rows(page)[0]["reason"]

    page.goto(address)  # the settings are still there
    expect(page.locator(".columns")).to_have_value("1")
    page.set_input_files("#rules .roster", ROSTER)
    expect(page.locator("#rules .roster-chip")).to_contain_text("6 values from roster.csv")
    before = page.inner_text("#read-summary h2")
    page.click("#again")
    expect(page.locator("#read-summary h2")).not_to_have_text(before)
    for view in ("Read", "Review", "Export", "Teach", "Draw"):
        page.click(f"nav >> text={view}")
        expect(page.locator(f"#{view.lower()}-view")).to_be_visible()
        widths = "[...document.querySelectorAll('html, main')].map((e) => e.scrollWidth)"
        assert max(page.evaluate(widths)) <= 375

    pad = page.locator("#canvas").bounding_box()
    drag(page, *[(pad["x"] + x, pad["y"] + y) for x, y in [(120, 30), (185, 30), (140, 125)]])
    expect(page.locator("#drawn")).to_have_text("7")
    expect(page.locator("#rebuilt figure")).to_have_count(11)
    page.click("#clear")
    expect(page.locator("#drawn")).to_be_empty()


def test_a_folder_goes_on_after_failed_requests_and_a_reload(page, address, work, tmp_path):
    for name in ("1a/marks.jpg", "1b/marks.jpg", "labels.csv"):
        (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / name).write_bytes(MARKS.read_bytes())
    page.route("**/content?*", lambda route: route.abort())
    page.goto(address)
    page.set_input_files("#folder-files", tmp_path / "class")
    expect(page.locator("#gaps")).to_have_text("Reading · 2 pages not read")
    expect(page.locator("#read-notices")).to_contain_text("class/labels.csv")
    assert exported(work, "status") == [("error",)] * 2
    page.reload()
    page.unroute("**/content?*")
    expect(page.locator(".tile strong")).to_have_text(["class/1a/marks.jpg", "class/1b/marks.jpg"])
    expect(page.locator("#gaps")).to_be_empty()


def test_what_is_missing_shows_in_the_header_and_in_export(page, address, work):
    store(work, table("1 2"), "a.png", layout="table")
    store(work, lines("3"), "b.png", layout="table")
    work.files.expect(["c.png"], work.files.get(1).settings_id)
    page.goto(f"{address}#export")
    expect(page.locator("#gaps")).to_have_text("1 page not read · 1 without a table")
    expect(page.locator("#warnings .error")).to_contain_text(["c.png: not arrived", "b.png"])
    page.check("#stack")
    downloaded(page, "#xlsx")
    expect(page.locator("#exported")).to_contain_text("b.png: The page gave no table")


def test_the_server_refuses_in_json_what_is_foreign_or_too_large(address):
    def answer(**headers):
        with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
            connection.request("POST", "/api/files", headers=headers)
            response = connection.getresponse()
            return response.status, json.load(response)["error"]

    assert answer()[0] == 401
    assert answer(Host="other.test")[0] == answer(Origin="http://other.test")[0] == 403
    assert "1 GB" in answer(**{"Content-Length": str(2 * 10**9)})[1]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_it_cleanly_while_it_warms_up(tmp_path):
    with command_serving(tmp_path) as (process, address):
        with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
            connection.request("GET", "/")
            connection.getresponse()  # so it is serving
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_a_port_in_use(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("serve", tmp_path, "--port", taken.getsockname()[1], fails=True)
    assert "in use" in done.stderr


def test_where_a_port_can_be_held_alone_it_is_not_offered_for_reuse(monkeypatch):
    """On Windows SO_REUSEADDR binds a port that is in use. Another option stands in for its own."""
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)
    with server._bound(0) as bound:
        assert bound.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert not bound.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)
