"""The main path in a stock Firefox, which Playwright cannot drive but Marionette can."""

import csv
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.conftest import unavailable
from tests.reading.samples import PAGE


@pytest.fixture
def firefox(tmp_path):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        unavailable("Firefox is not installed")
    prefs = {
        "browser.download.dir": str(tmp_path),
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,  # so it reaches nothing but the test's own server
    }
    options = {"gecko_log": str(tmp_path / "log"), "workspace": str(tmp_path), "prefs": prefs}
    driver = Marionette(bin=path, port=0, headless=True, **options)
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=800)
        yield driver
    finally:
        driver.cleanup()


def test_read_correct_draw_undo_and_export(firefox, address, tmp_path):
    def until(condition):
        return Wait(firefox, 60).until(lambda _: condition())

    def shown(selector, text=""):
        def found():
            elements = firefox.find_elements(By.CSS_SELECTOR, selector)
            return next((one for one in elements if one.is_displayed() and text in one.text), None)

        return until(found)

    def type_(*keys):
        firefox.get_active_element().send_keys(*keys)

    firefox.navigate(address)
    shown("summary").click()
    shown(".pattern").send_keys("##")
    firefox.find_element(By.ID, "files").send_keys(str(PAGE))
    shown("#read-summary", "10 fields, 9 to check")
    shown("#read-summary a").click()
    shown(".row.active input")
    type_(Keys.CONTROL, "d")
    type_(Keys.ENTER)
    type_("07", Keys.ENTER)
    type_("19", Keys.ENTER)
    type_(Keys.CONTROL, "z")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    box = shown("#sheet g.ok rect")  # around the last number
    mouse.pointer_move(-30, -20, origin=box).pointer_down().pointer_move(30, 20, origin=box)
    mouse.pointer_up().perform()
    type_("43", Keys.ENTER)
    shown("#saving", "All changes saved")
    firefox.refresh()
    shown("#badge", "6")
    shown("nav a", "Export").click()
    shown("#csv").click()
    saved = tmp_path / "numbers.csv"
    until(lambda: saved.exists() and saved.stat().st_size)
    rows = [(row["text"], row["status"]) for row in csv.DictReader(saved.read_text().splitlines())]
    assert rows[:3] == [("94305", "ok"), ("07", "ok"), ("6174", "review")]
    assert (len(rows), rows[-1]) == (9, ("43", "ok"))
