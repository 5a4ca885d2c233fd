"""A server to point a browser at, and what a user does there."""

import csv
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect
from waitress import wasyncore

from eigendigit.web.server import create_server

expect.set_options(timeout=60_000)  # the first reading may compile kernels
ACTIVE = ".row.active input"
REACTION = 300  # milliseconds: the page takes no key so soon after it has moved by itself


@contextmanager
def command_serving(folder, port=0):
    """The real command, and the address that it prints. It is killed at the end."""
    line = [sys.executable, "-m", "eigendigit", "serve", folder, "--port", str(port)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def serving(work, port=0):
    """The same server on a thread, which is quicker to start."""
    server = create_server(work, port)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}/?key={work.key}"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
        thread.join()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, *points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=3)
    page.mouse.up()


def on_screen(page, drawing, box):
    """Where two corners of a box of a page's picture are."""
    corners = """(image, [a, b, c, d]) => [[a, b], [c, d]].map((corner) => {
        const { x, y } = new DOMPoint(...corner).matrixTransform(image.getScreenCTM());
        return [x, y];
    })"""
    return page.locator(f"{drawing} image").evaluate(corners, list(box))


def saved(page):
    expect(page.locator("#saving")).to_have_text("All changes saved")


def downloaded(page, button):
    page.click("nav >> text=Export")
    with page.expect_download() as download:
        page.click(button)
    return Path(download.value.path())


def csv_rows(page):
    return list(csv.DictReader(downloaded(page, "#csv").read_text("utf-8-sig").splitlines()))
