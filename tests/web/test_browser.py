"""The whole flow, in a real browser, against the real command."""

import csv
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import eigendigit as ed
from eigendigit.fields.field import Rival
from eigendigit.reading.job import Job
from eigendigit.reading.results import Page
from eigendigit.review.workspace import Workspace
from tests.conftest import unavailable
from tests.reading.samples import MARKS, PAGE, ROSTER, ZIP_BOX

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=60_000)  # the first reading may compile kernels


@contextmanager
def serving(folder, port=0):
    line = [sys.executable, "-m", "eigendigit", "serve", folder, "--port", str(port)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        unavailable("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab. Its scripts must not fail, and it must ask nothing of any other host."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    yield page
    page.close()
    assert not faults


def drag(page, *points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=3)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_read_review_survive_a_kill_export_and_teach(page, tmp_path):
    name = "<img src=x onerror=alert(1)>.jpg"
    fourth = list(ed.read(PAGE, pattern="#{40}"))[3].text
    with serving(tmp_path) as (server, address):
        (listening,) = psutil.Process(server.pid).net_connections()
        assert listening.laddr.ip == "127.0.0.1"
        for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}):
            with closing(HTTPConnection(*listening.laddr)) as connection:
                connection.request("GET", "/api/work", headers=header)
                assert connection.getresponse().status == 403
        page.goto(address)
        page.click("summary")
        page.fill(".pattern", "#{40}")  # so that every field is doubtful, in the page's order
        page.set_input_files("#files", {"name": name, "mimeType": "", "buffer": PAGE.read_bytes()})
        expect(page.locator(".tile strong")).to_have_text(name)
        page.click("#read-summary a")
        expect(page.locator("#sheet g.review")).to_have_count(10)
        expect(page.locator(".row.active input")).to_be_focused()

        press(page, "Control+d", "Enter", "0", "7", "Enter", "9", "Enter", "Control+z")
        expect(page.locator(".row.active input")).to_have_value(fourth)
        expect(page.locator("#badge")).to_have_text("7")
        picture = page.locator("#sheet image").bounding_box()
        scale = picture["width"] / 1600
        corners = [ZIP_BOX[:2], ZIP_BOX[2:]]
        drag(page, *[(picture["x"] + x * scale, picture["y"] + y * scale) for x, y in corners])
        expect(page.locator(".row.active input")).to_have_value("02138")
        press(page, "Enter")
        expect(page.locator("#saving")).to_have_text("All changes saved")

    press(page, "5", "Enter")  # the server is dead
    expect(page.locator(".row.unsaved")).to_have_count(1)
    expect(page.locator("#problem")).to_contain_text("not saved")

    page.on("dialog", lambda dialog: dialog.accept())
    with serving(tmp_path) as (_, address):
        page.goto(f"{address}#export")
        with page.expect_download() as download:
            page.click("#csv")
        rows = list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))
        assert [(row["text"], row["status"]) for row in rows[:4]] == [
            ("02138", "ok"),
            ("94305", "ok"),
            ("07", "ok"),
            (fourth, "review"),
        ]
        page.click("nav >> text=Review")
        expect(page.locator(".row.active input")).to_be_focused()
        press(page, "Enter", "Enter")
        page.click("nav >> text=Teach")
        page.click("text=Teach from 5 checked numbers")
        expect(page.locator("#taught p")).to_contain_text("5 examples")
        expect(page.locator("#model")).to_contain_text("taught-1.safetensors")
    with closing(Workspace(tmp_path)) as reopened:
        assert reopened.model.name == "taught-1.safetensors"


def test_a_phone_reads_a_table_with_a_roster_and_draws(page, tmp_path):
    page.set_viewport_size({"width": 375, "height": 700})
    with serving(tmp_path) as (_, address):
        page.goto(address)
        page.click("text=Ruled tables")
        page.click("summary")
        page.fill(".columns", "1")
        page.once("dialog", lambda dialog: dialog.accept("2"))  # which column?
        page.set_input_files(".roster", {"name": "a", "mimeType": "", "buffer": b"1;7\n2;8"})
        expect(page.locator(".allowed")).to_have_value("7; 8;")
        page.set_input_files(".roster", ROSTER)
        expect(page.locator(".allowed")).to_have_value("1041; 1042; 1057; 1063; 1078; 1085;")
        page.set_input_files("#files", MARKS)
        expect(page.locator("#read-summary")).to_contain_text("1 page, 20 fields")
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
        page.close()  # before the server goes, since a stroke may still be on its way


def test_a_click_takes_a_rival(page, tmp_path):
    rivals = Rival("02188", 0.3), Rival("02133", 0.1)
    field = ed.Field("a", 1, None, 1, 1, "02138", 0.5, "review", "a digit is unclear", ZIP_BOX)
    stored = Page([replace(field, rivals=rivals)], 1, (1600, 1200), 0, {"page": PAGE.read_bytes()})
    with closing(Workspace(tmp_path)) as workspace:
        workspace.store.save_page("ab", stored, Job.of())
    with serving(tmp_path) as (_, address):
        page.goto(f"{address}#review")
        page.click(".rival >> text=02188")
        expect(page.locator(".row.checked input")).to_have_value("02188")


def test_a_port_in_use(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("serve", tmp_path, "--port", taken.getsockname()[1], fails=True)
    assert "in use" in done.stderr
