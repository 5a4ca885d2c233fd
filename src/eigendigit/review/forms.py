"""The forms of a work folder. A *draft* is a form as the editor has it, with boxes as typed.

A saved draft never changes, since pages were read with it. Editing one saves another in its place.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from eigendigit.base.arrays import Bytes
from eigendigit.base.errors import InputError
from eigendigit.data.pictures import load_picture
from eigendigit.export.overlay import fit, to_jpeg
from eigendigit.fields.form import Form, FormField
from eigendigit.fields.form_file import as_toml, form_of
from eigendigit.fields.rule_options import parse_rules, split_values
from eigendigit.reading.forms import template_of
from eigendigit.review.database import Database
from eigendigit.review.originals import Originals
from eigendigit.review.settings import BoxError, RosterOf, as_id, in_box, shaped

Draft = dict[str, Any]

_DRAFT = {"name": "", "picture": 0, "fields": [], "checks": []}
_CHECK = {"sum": [], "equals": "", "within": ""}
_TEXTS = dict.fromkeys(("name", "kind", "pattern", "range", "allowed", "order"), "")
_FIELD = _TEXTS | {"box": [], "roster": {}, "required": False, "luhn": False, "unique": True}
_PICTURE_SIDE = 3600  # pixels: a larger picture aligns no better
_TYPED_VALUES = 30  # of a list from a file: any more are kept as a roster
_LOADED = 16  # forms that are held ready, with what has been learnt from their pictures


class Forms:
    def __init__(self, db: Database, pictures: Originals, roster_of: RosterOf) -> None:
        self._db, self._pictures, self._roster_of = db, pictures, roster_of
        self.form = lru_cache(_LOADED)(lambda id_: self.built(self.draft(id_)))

    def listed(self) -> list[dict[str, Any]]:
        drafts = {id_: self.draft(id_) for id_ in self._db.note("forms") or []}
        return [
            {"id": id_, "name": draft["name"], "fields": len(draft["fields"])}
            for id_, draft in drafts.items()
        ]

    def newest(self, form_id: int) -> int:
        """The id of the form that is now offered under this one's name, or else its own."""
        name = self.draft(form_id)["name"]
        return next((int(one["id"]) for one in self.listed() if one["name"] == name), form_id)

    def draft(self, form_id: int) -> Draft:
        return dict(self._db.item("form", form_id))

    def save(self, given: object, replaced: int | None = None) -> int:
        form = self.built(given)
        template_of(form)  # refuse a picture that no copy could be matched to
        with self._db.change():
            others = [one for one in self.listed() if one["id"] != replaced]
            if any(one["name"] == form.name for one in others):
                raise BoxError(f"Form's name: there is already a form called {form.name}.", "name")
            form_id = self._db.keep("form", _draft_of(given) | {"name": form.name})
            self._db.set_note("forms", [*(one["id"] for one in others), form_id])
            return form_id

    def delete(self, form_id: int) -> None:
        """Stop offering a form. Pages that were read with it keep their fields and checks."""
        with self._db.change():
            self.draft(form_id)
            self._db.set_note("forms", [one["id"] for one in self.listed() if one["id"] != form_id])

    def built(self, given: object) -> Form:
        """The form of a draft. A mistake in it says where it is."""
        draft = _draft_of(given)
        if not draft["name"].strip():
            raise BoxError("Form's name: give it one.", "name")
        if not draft["fields"]:
            raise InputError("The form has no fields yet. Click a cell, or drag a box.")
        fields: dict[str, Any] = {}
        for at, field in enumerate(draft["fields"]):
            if (name := field["name"].strip()) in fields or not name:
                cause = f"another field is called {name}" if name else "give the field one"
                raise BoxError(f"Name: {cause}.", "fields", at, "name")
            fields[name] = self._table(field, "fields", at)
        checks = [_check(check, "checks", at) for at, check in enumerate(draft["checks"])]
        picture = self.picture(draft["picture"])
        description = {"picture": picture["name"], "fields": fields, "checks": checks}
        with _located(list(fields)):
            return form_of(description, self.image(draft["picture"]), draft["name"].strip())

    def keep_picture(self, picture: Bytes) -> int:
        picture = fit(picture, 1, _PICTURE_SIDE)
        return self._keep_image(to_jpeg(picture), "reference.jpg", picture.shape[1::-1])

    def picture(self, picture_id: int) -> dict[str, Any]:
        return dict(self._db.item("picture", as_id(picture_id)))

    def image(self, picture_id: int) -> bytes:
        return self._pictures.path(self.picture(picture_id)["sha256"]).read_bytes()

    def pixels(self, picture_id: int) -> Bytes:
        return load_picture(self.image(picture_id))

    def draft_from(self, form: Form) -> Draft:
        """A form from a file, ready for the editor."""
        is_whole = form.page == 1 and not form.image.startswith(b"\x89PNG")
        name = f"reference{PurePath(form.picture).suffix.lower() if is_whole else '.png'}"
        names = [field.name for field in form.fields]
        return {
            "name": form.name,
            "picture": self._keep_image(form.image, name, form.size),
            "fields": [self._boxes(field) for field in form.fields],
            "checks": [
                {"sum": [names[at] for at in one.parts], "equals": names[one.total]}
                | {"within": f"{one.within:.15g}" if one.within else ""}
                for one in form.checks
            ],
        }

    def archive(self, form_id: int) -> bytes:
        """A ZIP of form.toml and its picture, which `eigendigit read --form` takes."""
        form, content = self.form(form_id), io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("form.toml", as_toml(form))
            archive.writestr(form.picture, form.image)
        return content.getvalue()

    def _keep_image(self, content: bytes, name: str, size: tuple[int, ...]) -> int:
        with self._pictures.receiving(io.BytesIO(content)) as (sha256, copy):
            self._pictures.keep(sha256, copy)
        picture = {"sha256": sha256, "name": name, "width": size[0], "height": size[1]}
        return self._db.keep("picture", picture)

    def _table(self, field: Mapping[str, Any], *where: str | int) -> dict[str, Any]:
        """A field's part of a form file. Boxes that its kind does not show are ignored."""
        kind = field["kind"]
        table = {key: field[key] for key in ("box", "kind", "required")}
        if kind == "picture":
            return table
        with in_box(*where, "range"):
            typed = {"range": field["range"].strip() and _ends(field["range"], kind)}
        typed["pattern"] = field["pattern"].strip()
        typed["allowed"] = list(filter(None, split_values(field["allowed"].strip())))
        if field["roster"]:
            typed["allowed"] = self._roster_of(as_id(field["roster"].get("id")))
        typed["order"] = kind == "date" and field["order"]
        switches = {key: field[key] for key in ("luhn", "unique") if kind == "id"}
        return table | switches | {key: value for key, value in typed.items() if value}

    def _boxes(self, field: FormField) -> dict[str, Any]:
        values, roster = field.allowed or (), {}
        if len(values) > _TYPED_VALUES:
            id_ = self._db.keep("roster", {"values": values})
            roster = {"id": id_, "name": field.allowed_file or "the form", "count": len(values)}
        ends = ("" if end is None else str(end) for end in field.range or ())
        boxes = {key: getattr(field, key, None) or default for key, default in _TEXTS.items()}
        switches = {key: getattr(field, key) for key in ("required", "luhn", "unique")}
        allowed = "" if roster else "".join(f"{value}; " for value in values).strip()
        rules = {"range": "..".join(ends), "allowed": allowed, "roster": roster}
        return boxes | switches | rules | {"box": list(field.box)}


def _draft_of(given: object) -> Draft:
    draft = shaped(given, _DRAFT, "A form")
    fields = [shaped(field, _FIELD, "A field") for field in draft["fields"]]
    return draft | {
        "fields": fields,
        "checks": [shaped(c, _CHECK, "A sum") for c in draft["checks"]],
    }


def _ends(text: str, kind: str) -> list[Any]:
    if kind not in ("date", "time"):
        (rule,) = parse_rules([], [text], []).values()
        return [
            int(end) if end is not None and end.is_integer() else end for end in rule.range or ()
        ]
    if len(ends := re.split(r"\s*(?:\.\.|\bto\b)\s*", text.strip())) != 2:
        example = "2027-01-01..2027-12-31" if kind == "date" else "08:00..18:00"
        raise InputError(f"write it as {example}, not {text!r}.")
    return ends


def _check(check: Mapping[str, Any], *where: str | int) -> dict[str, Any]:
    if not (check["sum"] and check["equals"]):
        raise BoxError("Choose the fields to add up, and their total.", *where, "equals")
    try:
        within = float(check["within"].replace(",", ".").strip() or 0)
    except ValueError as error:
        raise BoxError("May be off by: write a number, such as 0.5.", *where, "within") from error
    return dict(check) | {"within": within}


@contextmanager
def _located(names: list[str]) -> Iterator[None]:
    """Trace a mistake to its field or sum, by the words that `form_of` begins it with."""
    try:
        yield
    except InputError as error:
        places = {f"Field {name!r}: ": ("fields", at) for at, name in enumerate(names)}
        message = str(error).replace("`", "")
        if check := re.match(r"Check (\d+): ", message):
            raise BoxError(message[check.end() :], "checks", int(check[1]) - 1, "equals") from error
        for words, where in places.items():
            if str(error).startswith(words):
                box = re.search("range|pattern|allowed|$", str(error)[len(words) :])
                raise BoxError(message, *where, box[0] if box else "") from error
        raise
