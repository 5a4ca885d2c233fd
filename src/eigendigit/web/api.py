"""The routes of reviewing. Each checks what arrives, and leaves the rest to the workspace."""

import io
import json
from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, request, send_file

from eigendigit.base.errors import InputError
from eigendigit.base.text import printable
from eigendigit.export.rows import FORMATS
from eigendigit.review.output import findings_of, write_work
from eigendigit.review.settings import as_id
from eigendigit.review.spot_check import USUAL_SIZE
from eigendigit.web.drawing import explain_drawing
from eigendigit.web.incoming import DRAWING, ID, body, body_like, within, work

api = Blueprint("api", __name__, url_prefix="/api")

MAX_TEXT = 200
_MOST_SAMPLED = 1000  # fields that one request adds to a spot check
_NOTICES, _NOTICE = 12, 300  # how many fit in a header, and the characters of each


@api.get("/work")
def describe_work() -> dict[str, Any]:
    since = request.args.get("since", type=int)
    return work().describe(-1 if since is None else as_id(since))


@api.get(f"/pages/{ID}/image")
def page_image(id_: int) -> Response:
    return Response(work().store.image(id_), mimetype="image/jpeg")


@api.get(f"/pages/{ID}/thumbnail")
def page_thumbnail(id_: int) -> Response:
    return Response(work().pictures.thumbnail(id_), mimetype="image/jpeg")


@api.post(f"/pages/{ID}/fields")
def add_field(id_: int) -> tuple[dict[str, Any], int]:
    box = body().get("box")
    numbers = isinstance(box, list) and all(type(n) in (int, float) and abs(n) < 1e9 for n in box)
    if not box or not numbers or len(box) != 4:
        raise InputError('"box" is four numbers: left, top, right and bottom.')
    left, top, right, bottom = map(round, box)
    return work().add_field(id_, (left, top, right, bottom)), 201


@api.post(f"/pages/{ID}/copy")
def type_in_copy(id_: int) -> dict[str, Any]:
    return work().type_in(id_, body_like({"form": ""})["form"])


@api.get(f"/fields/{ID}/crop")
def field_crop(id_: int) -> Response:
    return Response(work().pictures.crop(id_), mimetype="image/jpeg")


@api.put(f"/fields/{ID}")
def decide_field(id_: int) -> dict[str, Any]:
    given = body()
    correction, version = given.get("correction", ...), given.get("version")
    removed, confirmed = given.get("removed", False), given.get("confirmed", False)
    if not (isinstance(correction, str | None) and type(removed) is type(confirmed) is bool):
        raise InputError(
            'Send "correction", as text or null. "removed" and "confirmed" are true or false.'
        )
    if not (version is None or type(version) is int):
        raise InputError('"version" is the whole number that the field had when it was fetched.')
    if correction is not None:
        correction = correction.strip()
        if len(correction) > MAX_TEXT or printable(correction) != correction:
            raise InputError(f"A correction is one line of at most {MAX_TEXT} characters.")
    return work().decide(id_, correction, removed, version, confirmed)


@api.post("/spot-check")
def draw_sample() -> dict[str, Any]:
    count = body_like({"count": USUAL_SIZE})["count"]
    if not 1 <= count <= _MOST_SAMPLED:
        raise InputError(f"A spot check takes from 1 to {_MOST_SAMPLED:,} fields at a time.")
    work().spot_check.draw(work().sheets(), count)
    return work().spot_check.describe() or {}


@api.get("/findings")
def list_findings() -> dict[str, Any]:
    return {"findings": [asdict(finding) for finding in findings_of(work())]}


@api.get("/export")
def export() -> Response:
    format_, stack = request.args.get("format", "xlsx"), request.args.get("stack") == "1"
    if format_ not in FORMATS or (stack and format_ != "xlsx"):
        raise InputError("The format is xlsx, csv or jsonl, and only xlsx can stack tables.")
    content = io.BytesIO()
    notices = write_work(work(), content, format_, stack)
    content.seek(0)
    response = send_file(content, FORMATS[format_], True, f"numbers.{format_}")
    more = [f"And {len(notices) - _NOTICES:,} more."] * (len(notices) > _NOTICES)
    shown = [notice[:_NOTICE] for notice in notices[:_NOTICES]]
    response.headers["Eigendigit-Notices"] = json.dumps(shown + more)
    return response


@api.post("/teach")
def teach() -> dict[str, Any]:
    return work().teach()


@api.put("/reader")
def use_reader() -> dict[str, Any]:
    work().readers.use(as_id(body().get("number")))
    return {}


@api.post("/draw")
def draw() -> dict[str, Any]:
    within(DRAWING)
    return explain_drawing(request.get_data(), work().readers.in_use.reader)
