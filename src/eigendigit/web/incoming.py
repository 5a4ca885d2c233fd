"""What a request brings, within limits that each have their own message."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from flask import current_app, g, request
from werkzeug.datastructures import FileStorage

from eigendigit.base.errors import InputError
from eigendigit.base.scratch import scratch_folder
from eigendigit.base.text import printable
from eigendigit.fields import roster
from eigendigit.review.settings import shaped
from eigendigit.review.workspace import Workspace

ID = "<int(max=9223372036854775807):id_>"
MAX_NAME = 1000  # characters, with its folders


class Limit(NamedTuple):
    size: int  # bytes
    message: str


FILE = Limit(10**9, "A file may have up to 1 GB. Split it, or use `eigendigit read`.")
OPTION = Limit(10**7, "An option may have up to 10 MB. Send a longer list as a roster.")
PARTS = Limit(200, "A request may have up to 200 parts.")
ROSTER = Limit(roster.MAX_BYTES, f"A list may have up to {roster.MAX_BYTES // 10**6} MB.")
DRAWING = Limit(4 * 10**6, "A drawing may have up to 4 MB.")
CHANGE = Limit(10**4, "A change may have up to 10 kB.")
DESCRIPTION = Limit(10**7, "Settings, a form or a list of files may have up to 10 MB.")


def work() -> Workspace:
    workspace: Workspace = current_app.extensions["workspace"]
    return workspace


def within(limit: Limit) -> None:
    """Hold this request's body to a limit. Call it before anything reads the body."""
    g.limit, request.max_content_length = limit, limit.size


def why_too_large() -> str:
    limit = g.get("limit", FILE)
    if not 0 < (request.content_length or 0) <= limit.size:
        return str(limit.message)
    return f"{OPTION.message} {PARTS.message}"  # Werkzeug does not say which it was


def body(limit: Limit = CHANGE) -> dict[str, Any]:
    within(limit)
    try:
        content = request.get_json(silent=True)
    except RecursionError:
        content = None
    if not isinstance(content, dict):
        raise InputError("Send a JSON object, with the content type application/json.")
    return content


def body_like(defaults: Mapping[str, Any], limit: Limit = CHANGE) -> dict[str, Any]:
    return shaped(body(limit), defaults, "The request")


def upload(limit: Limit = FILE) -> tuple[str, FileStorage]:
    """The name and content of the one file in a multipart form."""
    within(limit)
    uploads = request.files.getlist("file")
    if len(uploads) != 1:
        raise InputError('Send one file, as the part "file" of a multipart form.')
    return file_name(uploads[0].filename), uploads[0]


def roster_in(part: FileStorage, column: str | None) -> list[str]:
    with scratch_folder() as scratch:
        part.save(path := scratch / "list")
        return roster.read_roster(path, column or None, name=file_name(part.filename))


def file_name(given: object) -> str:
    if not isinstance(given, str | None):
        raise InputError("A file's name is text.")
    return printable((given or "unnamed")[-MAX_NAME:])
