"""Reading is a job that the folder keeps, and no export passes off a part of it as the whole."""

import io
import shutil
import sqlite3
import threading

import openpyxl
import pytest

from eigendigit.review import batch
from eigendigit.review.database import MissingError
from eigendigit.review.output import write_work
from eigendigit.review.settings import settings_of
from tests.reading.samples import save_pages, zip_code
from tests.review.paper import exported

PAGES = 6


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    return save_pages(tmp_path_factory.mktemp("scans") / "a.tif", [zip_code()] * PAGES).read_bytes()


@pytest.fixture
def hold(monkeypatch):
    """Reading waits before page 3 until `hold.set()`. `hold.read` lists the pages read."""
    event, read_batch = threading.Event(), batch.read_batch
    event.read = []

    def held(pages, job):
        assert pages[0].number < 3 or event.wait(60)
        event.read += [page.number for page in pages]
        return read_batch(pages, job)

    monkeypatch.setattr(batch, "read_batch", held)
    yield event
    event.set()


def begin(work, content, name="a.tif"):
    """Send a file, and wait for its first two pages."""
    (file_id,) = work.files.expect([name], work.keep_settings(settings_of({})))
    work.files.receive(file_id, io.BytesIO(content))
    work.db.wait_until(lambda: work.files.get(file_id).done >= 2)
    return file_id


def finish(work):
    work.db.wait_until(lambda: not any(file.is_busy for file in work.files.all()))


def test_an_export_during_a_batch_says_what_it_lacks(make_work, document, hold):
    with make_work() as work:
        begin(work, document)
        work.files.expect(["b.jpg"], work.keep_settings(settings_of({})))
        statuses, book = exported(work, "file", "page", "status"), io.BytesIO()
        write_work(work, book, "xlsx")
        assert [file["missing"] for file in work.describe()["files"]] == [4, 1]
        hold.set()
    assert [status == "error" for *_, status in statuses] == [False] * 2 + [True] * 5
    assert statuses[-2:] == [("a.tif", 6, "error"), ("b.jpg", 1, "error")]
    assert str([*openpyxl.load_workbook(book)["Notes"].values]).count("not been read yet") >= 4


def test_a_batch_goes_on_from_its_page_after_a_kill(make_work, document, hold, tmp_path):
    with make_work() as work:
        begin(work, document)
        with work.db.lock:  # what a kill would leave
            shutil.copytree(work.folder, tmp_path / "killed")
        hold.set()
    hold.read.clear()
    with make_work(tmp_path / "killed") as work:
        finish(work)
        assert exported(work, "text") == [("02138",)] * PAGES
    assert sorted(hold.read) == [3, 4, 5, 6]


def test_a_stopped_file_stays_missing_until_it_goes_on(make_work, document, hold):
    with make_work() as work:
        file_id = begin(work, document)
        work.files.stop()
        hold.set()
    with make_work(work.folder) as work:
        assert exported(work, "reason")[2:] == [("reading was stopped before this page",)] * 4
        work.files.read([file_id], None)
        finish(work)
        assert exported(work, "text") == [("02138",)] * PAGES


def test_a_file_that_is_removed_while_it_is_read_stays_away(make_work, document, hold):
    with make_work() as work:
        file_id = begin(work, document)
        work.files.delete(file_id)
        hold.set()
    with make_work(work.folder) as work:
        assert (work.files.all(), work.store.pages()) == ([], [])
        assert not list((work.folder / "review-files").iterdir())
        with pytest.raises(MissingError):
            work.files.receive(file_id, io.BytesIO(document))


def test_a_file_that_keeps_killing_the_server_is_set_aside(make_work, document):
    with make_work() as work:
        file_id = begin(work, document)
        finish(work)
        work.db.update("files", file_id, state="reading", done=3, strikes=3)
    with make_work(work.folder) as work:
        (file,) = work.files.all()
    assert (file.state, file.notices) == ("stopped", ["The server ended 3 times on page 4."])


def test_a_full_disk_is_reported_and_ends_no_thread(work, document, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(batch, "_PAUSE", 0)
    with monkeypatch.context() as patch:
        patch.setattr(work.store, "save", full)
        (file_id,) = work.files.expect(["a.tif"], work.keep_settings(settings_of({})))
        work.files.receive(file_id, io.BytesIO(document))
        assert "disk is full" in list(work.follow(file_id))[-1]["error"]
        finish(work)
    work.files.read([file_id], None)
    finish(work)
    assert exported(work, "text") == [("02138",)] * PAGES
