"""The routes of the form editor."""

import base64
import io
import json
import tomllib
from contextlib import closing
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from flask import Blueprint, Response, request, send_file
from werkzeug.datastructures import FileStorage

from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Input
from eigendigit.data.pictures import load_picture
from eigendigit.export.overlay import fit, to_jpeg
from eigendigit.fields.form_file import form_of
from eigendigit.page.forms.cells import printed_boxes
from eigendigit.reading.job import Job
from eigendigit.reading.read import read_pages
from eigendigit.review.pictures import crops_of
from eigendigit.web.incoming import DESCRIPTION, ID, body, file_name, roster_in, upload, work

editing = Blueprint("editing", __name__, url_prefix="/api")

_SHOWN_SIDE = 2400  # pixels


@editing.post("/pictures")
def keep_picture() -> tuple[dict[str, Any], int]:
    name, content = upload()
    try:
        picture = load_picture(content.read())
    except InputError as error:
        raise InputError(str(error).replace("the image", name, 1)) from error
    return {"id": work().forms.keep_picture(picture)}, 201


@editing.post(f"/pictures/{ID}/turned")
def turn_picture(id_: int) -> tuple[dict[str, Any], int]:
    return {"id": work().forms.keep_picture(np.rot90(work().forms.pixels(id_), -1).copy())}, 201


@editing.get(f"/pictures/{ID}")
def describe_picture(id_: int) -> dict[str, Any]:
    size = {key: work().forms.picture(id_)[key] for key in ("width", "height")}
    return size | {"id": id_, "cells": printed_boxes(work().forms.pixels(id_))}


@editing.get(f"/pictures/{ID}/image")
def picture_image(id_: int) -> Response:
    return Response(to_jpeg(fit(work().forms.pixels(id_), 1, _SHOWN_SIDE)), mimetype="image/jpeg")


@editing.post("/forms")
def add_form() -> tuple[dict[str, Any], int]:
    return {"id": work().forms.save(body(DESCRIPTION))}, 201


@editing.put(f"/forms/{ID}")
def replace_form(id_: int) -> dict[str, Any]:
    return {"id": work().forms.save(body(DESCRIPTION), id_)}


@editing.get(f"/forms/{ID}")
def describe_form(id_: int) -> dict[str, Any]:
    return work().forms.draft(id_)


@editing.delete(f"/forms/{ID}")
def delete_form(id_: int) -> dict[str, Any]:
    work().forms.delete(id_)
    return {}


@editing.get(f"/forms/{ID}/archive")
def form_archive(id_: int) -> Response:
    return send_file(io.BytesIO(work().forms.archive(id_)), "application/zip", True, "form.zip")


@editing.post("/drafts")
def open_form_file() -> dict[str, Any]:
    """A draft from a form file, which comes with the picture and the lists that it names."""
    parts = {_last_part(part.filename or ""): part for part in request.files.getlist("file")}
    if len(found := [name for name in parts if name.lower().endswith(".toml")]) != 1:
        raise InputError("Send one form file, with its picture and any lists that it names.")

    def sent(path: str) -> FileStorage:
        if (name := _last_part(path)) not in parts:
            raise InputError(f"It names {name}, so drop that together with it.")
        parts[name].seek(0)
        return parts[name]

    def read_list(text: str) -> list[str]:
        file, _, column = (text, "", "") if _last_part(text) in parts else text.partition(":")
        return roster_in(sent(file), column)

    try:
        description = tomllib.loads(parts[found[0]].read().decode("utf-8-sig"))
        picture = sent(str(description["picture"])).read() if "picture" in description else b""
        form = form_of(description, picture, found[0][: -len(".toml")], read_list)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file_name(found[0])}: {error}") from error
    return work().forms.draft_from(form)


@editing.post("/trials")
def try_form() -> dict[str, Any]:
    """Read the first page of a copy with a draft, and keep nothing."""
    name, content = upload()
    try:
        draft = json.loads(request.form.get("draft", ""))
    except (ValueError, RecursionError) as error:
        raise InputError('Send the form as JSON, in the part "draft".') from error
    job = Job.of(model=work().readers.in_use.reader, forms=work().forms.built(draft))
    with closing(read_pages([Input(name, content.read())], replace(job, render=crops_of))) as pages:
        page = next(pages)
    crops = page.rendered or {}
    return {
        "fields": [
            field.as_dict() | {"crop": _data_url(crops.get(field.name or ""), page.turns)}
            for field in page.fields
        ]
    }


def _last_part(path: str) -> str:
    return PureWindowsPath(path).name  # which takes either kind of slash


def _data_url(jpeg: bytes | None, turns: int) -> str | None:
    upright = jpeg and to_jpeg(np.rot90(load_picture(jpeg), turns).copy())
    return f"data:image/jpeg;base64,{base64.b64encode(upright).decode()}" if upright else None
