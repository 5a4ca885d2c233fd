"""The JSON API: it checks what arrives, and leaves the work to the workspace."""

import io
import json
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, current_app, request, send_file

from eigendigit.base.errors import InputError
from eigendigit.data.inputs import printable
from eigendigit.export.rows import FORMATS, write_pages
from eigendigit.fields.roster import read_roster
from eigendigit.fields.rule_options import parse_rules
from eigendigit.review.workspace import Workspace
from eigendigit.web.drawing import explain_drawing

api = Blueprint("api", __name__, url_prefix="/api")

MAX_TEXT = 200
_ID = "<int(max=9223372036854775807):id_>"
_MAX_JSON, _MAX_DRAWING = 10_000, 4_000_000  # bytes


@api.get("/work")
def describe_work() -> dict[str, Any]:
    return _work().describe()


@api.post("/files")
def read_file() -> Response:
    """Read one upload, and answer with a line of JSON as each of its pages is stored."""
    uploads = request.files.getlist("file")
    if len(uploads) != 1:
        raise InputError('Send one file, as the part "file" of a multipart form.')
    name = printable((uploads[0].filename or "unnamed")[:255])
    options = (request.form.getlist(option) for option in ("pattern", "range", "allowed"))
    patterns, ranges, allowed = ([text for text in texts if text.strip()] for texts in options)
    layout = request.form.get("layout", "page")
    pages = _work().read(name, uploads[0].read(), layout, parse_rules(patterns, ranges, allowed))

    def lines() -> Iterator[str]:
        try:
            for page in pages:
                yield json.dumps(page) + "\n"
        except sqlite3.OperationalError as error:  # the status line has gone already
            yield json.dumps({"error": f"The page could not be stored: {error}."}) + "\n"

    return Response(lines(), mimetype="application/x-ndjson")


@api.post("/roster")
def list_roster() -> dict[str, Any]:
    upload = request.files.get("file")
    if upload is None:
        raise InputError('Send the list as the part "file" of a multipart form.')
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "list")
        upload.save(path)
        return {"values": read_roster(path, request.form.get("column") or None, name="The list")}


@api.get(f"/files/{_ID}")
def describe_file(id_: int) -> dict[str, Any]:
    return {"job": _work().store.job(id_)}


@api.delete(f"/files/{_ID}")
def delete_file(id_: int) -> dict[str, Any]:
    _work().store.delete_file(id_)
    return {}


@api.get(f"/pages/{_ID}/image")
def page_image(id_: int) -> Response:
    return Response(_work().store.image(id_), mimetype="image/jpeg")


@api.get(f"/pages/{_ID}/thumbnail")
def page_thumbnail(id_: int) -> Response:
    return Response(_work().thumbnail(id_), mimetype="image/jpeg")


@api.post(f"/pages/{_ID}/fields")
def add_field(id_: int) -> tuple[dict[str, Any], int]:
    box = _body().get("box")
    numbers = isinstance(box, list) and all(type(n) in (int, float) and abs(n) < 1e9 for n in box)
    if not box or not numbers or len(box) != 4:
        raise InputError('"box" is four numbers: left, top, right and bottom.')
    left, top, right, bottom = map(round, box)
    return _work().add_field(id_, (left, top, right, bottom)), 201


@api.get(f"/fields/{_ID}/crop")
def field_crop(id_: int) -> Response:
    return Response(_work().crop(id_), mimetype="image/jpeg")


@api.put(f"/fields/{_ID}")
def check_field(id_: int) -> dict[str, Any]:
    body = _body()
    correction, removed = body.get("correction", ...), body.get("removed", False)
    if not isinstance(correction, str | None) or not isinstance(removed, bool):
        raise InputError('Send "correction", as text or null. "removed" is true or false.')
    if correction is not None:
        correction = correction.strip()
        if len(correction) > MAX_TEXT or printable(correction) != correction:
            raise InputError(f"A correction is one line of at most {MAX_TEXT} characters.")
    return _work().store.check(id_, correction, removed).as_dict()


@api.get("/export")
def export() -> Response:
    format_, stack = request.args.get("format", "xlsx"), request.args.get("stack") == "1"
    if format_ not in FORMATS or (stack and format_ != "xlsx"):
        raise InputError("The format is xlsx, csv or jsonl, and only xlsx can stack tables.")
    content = io.BytesIO()
    write_pages(content, _work().final_pages(), format_, stack)
    content.seek(0)
    return send_file(content, FORMATS[format_], True, f"numbers.{format_}")


@api.post("/teach")
def teach() -> dict[str, Any]:
    return _work().teach()


@api.post("/draw")
def draw() -> dict[str, Any]:
    request.max_content_length = _MAX_DRAWING
    return explain_drawing(request.get_data(), _work().reader)


def _work() -> Workspace:
    workspace: Workspace = current_app.extensions["workspace"]
    return workspace


def _body() -> dict[str, Any]:
    request.max_content_length = _MAX_JSON
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        raise InputError("Send a JSON object, with the content type application/json.")
    return body
