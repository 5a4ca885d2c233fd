"""Fields made by hand, and the outputs that they give."""

import io
import tracemalloc
from dataclasses import replace

import numpy as np
import openpyxl

from eigendigit import Field
from eigendigit.export.rows import write_pages
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.form import Form, FormField
from eigendigit.fields.kinds import value_of
from eigendigit.fields.values import with_values
from eigendigit.reading.results import failed, word_picture

BOX = (1, 2, 3, 4)


def picture(seed=0, size=(40, 200)):
    return word_picture(np.random.default_rng(seed).integers(0, 256, size, np.uint8))


def cell(text, row=1, column=1, *, file="a.png", page=1, table=1):
    """`7?` is to review, and `~` is a word."""
    if text == "~":
        drawn = picture(1000 * page + row)
        return Field(file, page, table, row, column, "", 1, "word", "", BOX, picture=drawn)
    status = "review" if "?" in text else "ok" if text else "blank"
    reason = "unclear" * (status == "review")
    return Field(file, page, table, row, column, text.strip("?"), 0.5, status, reason, BOX)


def grid(rows, decimal=None, **where):
    cells = [cell(t, r, c, **where) for r, row in enumerate(rows, 1) for c, t in enumerate(row, 1)]
    return with_values(cells, decimal)


def unread(file):
    return failed(file, 1, 1, "the file is damaged").fields


def unmatched(file):
    doubt = Doubt.NO_MATCH
    return [replace(cell("?", file=file, table=None), reason=doubt.sentence, doubts=(doubt,))]


def form(name, /, **fields):
    """Each field is a kind, or the options of a `FormField`."""
    options = {key: {"kind": one} if isinstance(one, str) else one for key, one in fields.items()}
    described = tuple(FormField(key, BOX, **one) for key, one in options.items())
    return Form(name, "a.jpg", 1, b"", (9, 9), described)


def copy(form, file, *texts):
    return [
        replace(
            cell(text, at, file=file, table=None),
            value=value_of(one, text.strip("?~")),
            name=one.name,
            form=form.name,
        )
        for at, (one, text) in enumerate(zip(form.fields, texts, strict=True), 1)
    ]


def written(pages, format_, **options):
    content = io.BytesIO()
    write_pages(content, iter(pages), format_, **options)
    return openpyxl.load_workbook(content) if format_ == "xlsx" else content.getvalue().decode()


def saved(path, pages, **options):
    with path.open("wb") as stream:
        write_pages(stream, pages, "xlsx", **options)
    return path


def peak(path, pages, **options):
    """The most memory that writing a workbook takes, in bytes."""
    written([grid([["~"]])], "xlsx")  # for the imports
    tracemalloc.start()
    try:
        saved(path, pages, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def fill(cell):
    return {"FFFFE699": "review", "FFF8B4B4": "error"}.get(cell.fill.fgColor.rgb)
