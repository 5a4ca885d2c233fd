"""Readings that are written out, so that a test of reviewing does not hang on the reader."""

import io
import json
from dataclasses import replace

from PIL import Image

from eigendigit import Field
from eigendigit.fields.doubts import Doubt
from eigendigit.reading.results import Page
from eigendigit.review.output import write_work
from eigendigit.review.settings import settings_of

SIZE = 1000, 800


def number(text, box, row=1, column=1, table=None):
    """A text that ends in ? is doubtful, and one that is a lone W is a word."""
    field = Field("a.png", 1, table, row, column, text, 0.99, "ok" if text else "blank", "", box)
    if text.endswith("?"):
        doubt = {"reason": Doubt.DIGIT.sentence, "doubts": (Doubt.DIGIT,), "confidence": 0.5}
        return replace(field, text=text[:-1], status="review", **doubt)
    return replace(field, text="", status="word") if text == "W" else field


def cell_box(row, column):
    return 200 * column - 200, 100 * row - 100, 200 * column, 100 * row


def ink_box(row, column, offset=0):
    left, top, _, _ = cell_box(row, column)
    return left + 20 + offset, top + 30, left + 80 + offset, top + 70


def table(*rows):
    """Each row is its cells' texts, with _ for a blank."""
    return [
        number(text.strip("_"), cell_box(row, column), row, column, 1)
        for row, texts in enumerate(rows, 1)
        for column, text in enumerate(texts.split(), 1)
    ]


def lines(*rows):
    """The same writing, as it is found with no ruling."""
    written = [[cell for cell in table(*rows) if cell.row == n + 1] for n in range(len(rows))]
    return [
        replace(cell, table=None, column=column, box=ink_box(cell.row, cell.column))
        for line in written
        for column, cell in enumerate((cell for cell in line if cell.status != "blank"), 1)
    ]


def store(work, fields, name="a.png", size=SIZE, turns=0, **settings):
    """Store a reading, of a new file or a known one, and give the page's description."""
    picture = io.BytesIO()
    Image.new("L", size, 230).save(picture, "JPEG")
    page = Page(fields, 1, size, turns, {"page": picture.getvalue()})
    with work.db.change() as revision:
        settings_id = work.keep_settings(settings_of(settings))
        known = [file.id for file in work.files.all() if file.name == name]
        (file_id,) = known or work.files.expect([name], settings_id)
        marks = {"state": "done", "done": 1, "settings_id": settings_id, "revision": revision}
        work.db.update("files", file_id, **marks)
        work.store.save(file_id, settings_id, page)
    return work.sheet(work.store.page_of(file_id, 1)).describe()


def exported(work, *keys):
    """Some keys of each field in an export, or else its text with a ? if it is to review."""
    content = io.BytesIO()
    write_work(work, content, "jsonl")
    fields = list(map(json.loads, content.getvalue().splitlines()))
    if keys:
        return [tuple(field[key] for key in keys) for field in fields]
    return [field["text"] + "?" * (field["status"] == "review") for field in fields]
