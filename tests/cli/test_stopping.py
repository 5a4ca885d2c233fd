import csv
import os
import signal
import subprocess
import sys
import threading

import openpyxl
import psutil
import pytest
from typer.testing import CliRunner

import eigendigit as ed
from eigendigit.cli import batch, stopping
from eigendigit.cli.app import app
from eigendigit.fields.field import Field
from eigendigit.reading import read as reading
from eigendigit.reading.results import Page
from tests.reading.samples import zip_code


@pytest.mark.parametrize(
    ("threads", "number", "reaches_workers"),  # two threads are worker processes, for so many files
    [("1", signal.SIGINT, False), ("2", signal.SIGHUP, False), ("2", signal.SIGTERM, True)],
)
def test_a_signal_keeps_what_was_read(tmp_path, threads, number, reaches_workers):
    zip_code().save(tmp_path / "a.png")
    (scratch := tmp_path / "scratch").mkdir()
    files = ["a.png", "missing.png", *["a.png"] * 5000]
    line = [sys.executable, "-m", "eigendigit", "--threads", threads, "read", *files, "-oout.xlsx"]
    with subprocess.Popen(
        line,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        assert any("missing.png" in message for message in process.stderr)
        workers = psutil.Process(process.pid).children() if reaches_workers else []
        os.kill(process.pid, number)  # and then the group, as `timeout` does
        os.killpg(process.pid, number)
        for worker in workers:  # as a service manager does
            worker.send_signal(number)
        rest = process.stderr.read()
    assert "Stopped after" in rest
    assert "Traceback" not in rest
    assert process.returncode == 128 + number
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx")["Fields"].values
    first, *_, last = (dict(zip(header, row, strict=True)) for row in rows)
    assert first["text"] == "02138"
    assert last["status"] == "error"
    assert last["reason"].endswith(f"the {len(files) - len(rows):,} files after it")
    assert not list(tmp_path.rglob("*.part"))


@pytest.fixture
def read_until(tmp_path, monkeypatch):
    """Run the command on files of three pages, with `event` in place of reading the third page."""

    def run(event, files=("a.pdf", "b.pdf")):
        def pages(*_):
            for file in files:
                for number in (1, 2, 3):
                    if (file, number) == ("a.pdf", 3):
                        event()
                    yield Page([Field(file, number, None, 1, 1, "7", 1, "ok", "", (0, 0, 9, 9))], 3)

        monkeypatch.setattr(reading, "read_pages", pages)
        done = CliRunner().invoke(app, ["read", *files, "-o", str(tmp_path / "out.csv")])
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
            rows = [
                (r["file"], r["page"], r["status"], r["reason"]) for r in csv.DictReader(stream)
            ]
        assert rows[:2] == [("a.pdf", "1", "ok", ""), ("a.pdf", "2", "ok", "")]
        return done, rows[2:]

    return run


def terminate():
    signal.raise_signal(signal.SIGTERM)


def test_the_page_in_hand_is_finished(read_until):
    done, rows = read_until(terminate)
    assert done.exit_code == 143
    assert rows == [
        ("a.pdf", "3", "ok", ""),
        ("b.pdf", "1", "error", "incomplete: reading stopped before this file"),
    ]


def test_a_page_that_hangs_is_given_up(read_until, monkeypatch):
    for module in (batch, stopping):
        monkeypatch.setattr(module, "GRACE_SECONDS", 0.01)
    done, [(file, page, status, reason)] = read_until(
        lambda: (terminate(), threading.Event().wait(60))
    )
    assert (done.exit_code, file, page, status) == (143, "a.pdf", "3", "error")
    assert reason.endswith("from page 3 of 3 and the 1 file after it")


def test_a_signal_during_the_last_page_leaves_a_whole_result(read_until):
    done, rows = read_until(terminate, ["a.pdf"])
    assert (done.exit_code, rows) == (0, [("a.pdf", "3", "ok", "")])


@pytest.mark.parametrize("failure", [ed.InputError("A worker process died."), MemoryError()])
def test_a_failure_keeps_what_was_read(read_until, failure):
    def fail():
        raise failure

    done, [(*_, reason)] = read_until(fail)
    assert done.exception is failure
    assert reason.startswith("incomplete")


def test_nohup_is_respected(read_until):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        done, rows = read_until(lambda: signal.raise_signal(signal.SIGHUP))
    finally:
        signal.signal(signal.SIGHUP, before)
    assert (done.exit_code, len(rows)) == (0, 4)
