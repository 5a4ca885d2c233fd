"""The review page's API, over loopback, beside the library's time for the same reading.

    python -m benchmarks.web

The work folder holds 100 and 1,000 pages of 20 cells, and then four of 5,000, all on the example
mark sheet's picture. A key's time is from its press in Chromium until the frame that answers
it is painted.
"""

import io
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, starmap
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from PIL import Image
from playwright.sync_api import sync_playwright
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

import eigendigit as ed
from benchmarks.harness import seconds, system, table
from eigendigit.data.inputs import Input
from eigendigit.reading.job import Job
from eigendigit.reading.read import read_pages
from eigendigit.reading.results import Page
from eigendigit.review.settings import settings_of
from eigendigit.review.workspace import Workspace

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
KEYS = ["4", "2", "Enter", "Enter", "ArrowDown", "ArrowUp", "Control+d", "Control+z"] * 15
PACE = 120  # milliseconds between keys: a quick typist
TIMER = """window.times = [];
addEventListener("keydown", ({ timeStamp }) => {
    requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - timeStamp)));
}, true)"""


@contextmanager
def serving(folder: str) -> Iterator[Callable[..., bytes]]:
    """Start the command, and give a function that calls its API, and has its `address`."""
    line = [sys.executable, "-m", "eigendigit", "serve", folder, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        printed = urlsplit(server.stdout.readline().decode().strip())
        key = {"Authorization": f"Bearer {parse_qs(printed.query)['key'][0]}"}

        def call(
            method: str, path: str, body: bytes = b"", kind: str = "application/json"
        ) -> bytes:
            with closing(HTTPConnection(printed.netloc)) as connection:
                connection.request(method, f"/api{path}", body, {"Content-Type": kind} | key)
                response = connection.getresponse()
                if response.status >= 400:
                    raise RuntimeError(response.read())
                return response.read()

        call.address = printed.geturl()
        try:
            yield call
        finally:
            server.terminate()


def ms(function: Callable[[], object], repeats: int = 3) -> str:
    return f"{seconds(function, repeats) * 1e3:,.1f} ms"


def encoded(image: Image.Image, format_: str, **options: object) -> bytes:
    content = io.BytesIO()
    image.save(content, format_, **options)
    return content.getvalue()


def library(content: bytes, layout: str = "page") -> str:
    return ms(lambda: list(ed.read(content, layout)))


def reading() -> Iterator[list[str]]:
    page = Image.open(EXAMPLES / "page.jpg")
    digit = encoded(page.crop((195, 215, 268, 325)).resize((240, 360)), "PNG")
    with tempfile.TemporaryDirectory() as folder, serving(folder) as call:
        yield [
            "Draw one digit",
            ms(partial(call, "POST", "/draw", digit), 9),
            library(digit, "number"),
        ]
        for work, content in [
            ("Read and store a photo", (EXAMPLES / "page.jpg").read_bytes()),
            (
                "The same, a PDF of 20 pages",
                encoded(page, "PDF", save_all=True, append_images=[page] * 19),
            ),
        ]:
            boundary, body = encode_multipart({"file": FileStorage(io.BytesIO(content), work)})
            kind = f'multipart/form-data; boundary="{boundary}"'
            yield [work, ms(partial(call, "POST", "/files", body, kind)), library(content)]


def keystrokes(address: str) -> str:
    """The median, the 95th percentile and the longest."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}#review")
        page.wait_for_selector(".row.active img")
        page.wait_for_timeout(1000)
        page.evaluate(TIMER)
        for key in KEYS:
            page.keyboard.press(key)
            page.wait_for_timeout(PACE)
        times = page.evaluate("times")
    high = statistics.quantiles(times, n=20)[-1]
    return f"{statistics.median(times):.0f}, {high:.0f}, {max(times):.0f} ms"


def tiled(sheet: Page, rows: int, columns: int) -> Page:
    """A table of many cells on the same picture. Every seventh is doubtful."""
    wide, high = sheet.size[0] // columns, sheet.size[1] // rows
    cells = [
        replace(
            sheet.fields[at % len(sheet.fields)],
            row=row + 1,
            column=column + 1,
            box=(column * wide, row * high, (column + 1) * wide, (row + 1) * high),
            status="ok" if at % 7 else "review",
        )
        for at in range(rows * columns)
        for row, column in [divmod(at, columns)]
    ]
    return replace(sheet, fields=cells)


def reviewing(sheet: Page, copies: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        with closing(Workspace(Path(folder))) as work, work.db.change():
            settings_id = work.keep_settings(settings_of({"layout": "table"}))
            for file_id in work.files.expect(map(str, range(copies)), settings_id):
                work.files.save(work.files.get(file_id), sheet)
        with serving(folder) as call:
            call("POST", "/draw", sheet.rendered["page"])  # so that the server has warmed up
            places = cycle(range(1, copies * len(sheet.fields), len(sheet.fields)))
            return [
                f"{copies:,} × {len(sheet.fields):,}",
                ms(partial(call, "GET", "/work")),
                ms(partial(call, "PUT", "/fields/1", json.dumps({"correction": "7"}).encode()), 9),
                keystrokes(call.address),
                ms(lambda: call("GET", f"/fields/{next(places)}/crop"), 9),
                ms(partial(call, "GET", "/export?format=csv")),
                ms(partial(call, "GET", "/export?format=xlsx&stack=1"), 1),
            ]


def main() -> None:
    print(system())
    table(["Work", "Web API", "Library"], reading())
    photo = (EXAMPLES / "marks.jpg").read_bytes()
    job = Job.of("table", render=lambda *_: {"page": photo})
    (sheet,) = read_pages([Input("marks.jpg", photo)], job)
    small = tiled(sheet, 5, 4)
    works = (small, 100), (small, 1000), (tiled(sheet, 100, 50), 4)
    header = [
        "Pages × fields",
        "List all",
        "Save a correction",
        "A key",
        "A first crop",
        "CSV",
        ".xlsx",
    ]
    table(header, starmap(reviewing, works))


if __name__ == "__main__":
    main()
