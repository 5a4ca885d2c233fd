"""The routes by which files, rosters and settings come in, and reading starts and stops."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from flask import Blueprint, Response, request

from eigendigit.data.pictures import IMAGE_SUFFIXES
from eigendigit.review.database import MissingError
from eigendigit.review.settings import RULE_BOXES, BoxError, as_id, settings_of
from eigendigit.web import incoming
from eigendigit.web.incoming import DESCRIPTION, ID, ROSTER, body_like, upload, work

intake = Blueprint("intake", __name__, url_prefix="/api")


@intake.put("/settings")
def remember_settings() -> dict[str, Any]:
    """Keep the Read view as it is typed, and say what is wrong with it, if anything."""
    settings = settings_of(incoming.body(DESCRIPTION))
    work().db.set_note("settings", settings)
    try:
        work().job_of(settings)
    except BoxError as error:
        return {"error": str(error), "where": error.where}
    return {}


@intake.post("/roster")
def keep_roster() -> dict[str, Any]:
    name, content = upload(ROSTER)
    values = incoming.roster_in(content, request.form.get("column"))
    return {"id": work().db.keep("roster", {"values": values}), "name": name, "values": values}


@intake.post("/batches")
def expect_files() -> tuple[dict[str, Any], int]:
    given = body_like({"names": [], "settings": {}}, DESCRIPTION)
    names = [incoming.file_name(name) for name in given["names"]]
    settings_id = work().keep_settings(settings_of(given["settings"]))
    ids = iter(work().files.expect(filter(_is_wanted, names), settings_id))
    return {"files": [next(ids) if _is_wanted(name) else None for name in names]}, 201


@intake.put(f"/files/{ID}/content")
def receive_file(id_: int) -> dict[str, Any]:
    return {"id": work().files.receive(id_, request.stream)}


@intake.post("/files")
def read_file() -> Response:
    """Take one upload, and answer with a line of JSON as each of its pages is stored."""
    workspace, (name, content), form = work(), upload(), request.form
    settings = {
        "layout": form.get("layout", "page"),
        "rules": [{box: text} for box in RULE_BOXES for text in form.getlist(box)],
        "decimal": form.get("decimal", ""),
        "forms": form.getlist("form", int),
    } | {key: ";".join(form.getlist(key)) for key in ("total_row", "total_column")}
    settings_id = workspace.keep_settings(settings_of(settings))
    with workspace.db.change():  # or an upload of the same name could stand for this one
        (expected,) = workspace.files.expect([name], settings_id)
        file_id = workspace.files.receive(expected, content.stream)

    def lines() -> Iterator[str]:
        try:
            for line in workspace.follow(file_id):
                yield json.dumps(line) + "\n"
        except (MissingError, sqlite3.OperationalError) as error:  # the status line has gone
            yield json.dumps({"error": str(error)}) + "\n"

    return Response(lines(), mimetype="application/x-ndjson")


@intake.get(f"/files/{ID}")
def describe_file(id_: int) -> dict[str, Any]:
    file = work().files.get(id_)
    settings = file.settings_id and work().db.item("settings", file.settings_id)
    return work().files.describe(file) | {"settings": settings}


@intake.delete(f"/files/{ID}")
def delete_file(id_: int) -> dict[str, Any]:
    work().files.delete(id_)
    return {}


@intake.post("/reading")
def read_again() -> dict[str, Any]:
    given = body_like({"files": [], "settings": {}}, DESCRIPTION)
    anew = work().keep_settings(settings_of(given["settings"])) if given["settings"] else None
    work().files.read(map(as_id, given["files"]), anew)
    return {}


@intake.delete("/reading")
def stop_reading() -> dict[str, Any]:
    work().files.stop()
    return {}


def _is_wanted(name: str) -> bool:
    """As in the command, a folder gives its pictures, and a file that is named is always tried."""
    path = PurePosixPath(name.lower())
    is_picture = path.suffix in IMAGE_SUFFIXES or path.suffix == ".pdf"
    is_hidden = any(part.startswith((".", "__macosx")) for part in path.parts[1:])
    return len(path.parts) < 2 or (is_picture and not is_hidden and ".overlay." not in path.name)
