"""The review page's API, over loopback, beside the library's time for the same reading.

    python -m benchmarks.web

The work folder holds the example mark sheet 100 times, and then 1,000 times.
"""

import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from PIL import Image
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

import eigendigit as ed
from benchmarks.harness import seconds, system, table
from eigendigit.data.inputs import Input
from eigendigit.reading.job import Job
from eigendigit.reading.read import read_pages
from eigendigit.reading.results import Page
from eigendigit.review.store import Store

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@contextmanager
def serving(folder: str) -> Iterator[Callable[..., bytes]]:
    """Start the command, and give a function that calls its API."""
    line = [sys.executable, "-m", "eigendigit", "serve", folder, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        address = urlsplit(server.stdout.readline().decode()).netloc

        def call(
            method: str, path: str, body: bytes = b"", kind: str = "application/json"
        ) -> bytes:
            with closing(HTTPConnection(address)) as connection:
                connection.request(method, f"/api{path}", body, {"Content-Type": kind})
                response = connection.getresponse()
                if response.status >= 400:
                    raise RuntimeError(response.read())
                return response.read()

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


def reviewing(sheet: Page, copies: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        with closing(Store(Path(folder, "review.sqlite"))) as store:
            for copy in range(copies):
                store.save_page(str(copy), sheet, Job.of("table"))
        with serving(folder) as call:
            call("POST", "/draw", sheet.rendered["page"])  # so that the server has warmed up
            places = iter(range(1, copies * len(sheet.fields), len(sheet.fields)))
            return [
                f"{copies * len(sheet.fields):,}",
                ms(partial(call, "GET", "/work")),
                ms(partial(call, "PUT", "/fields/1", json.dumps({"correction": "7"}).encode()), 9),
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
    header = ["Fields", "List all", "Save a correction", "A page's first crop", "CSV", ".xlsx"]
    table(header, (reviewing(sheet, copies) for copies in (100, 1000)))


if __name__ == "__main__":
    main()
