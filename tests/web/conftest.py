import io
import json
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from eigendigit.web.server import create_app
from tests.conftest import unavailable
from tests.web.browsing import serving

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def client(work):
    """The application, called with its key and no socket. `upload` gives the pages of a file."""
    client = create_app(work).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {work.key}"

    def upload(path, name=None, **options):
        file = io.BytesIO(path.read_bytes()), name or path.name
        lines = client.post("/api/files", data={"file": file, **options}).text.splitlines()
        return [json.loads(line)["page"] for line in lines]

    client.upload = upload
    return client


@pytest.fixture(scope="session")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab. Its scripts must not fail, and it must ask nothing of any other host."""
    faults = []
    own = "http://127.0.0.1:", "blob:http://127.0.0.1:", "data:"
    with closing(browser.new_context(viewport={"width": 1280, "height": 800})) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        yield context.new_page()
    assert not faults


@pytest.fixture
def address(work):
    with serving(work) as printed:
        yield printed
