"""Writing fields for programs and spreadsheets, a page at a time."""

import codecs
import json
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, TextIO, cast

from eigendigit.base.spreadsheet import write_rows
from eigendigit.fields.field import FIELD_NAMES, Field

FORMATS = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
}


def write_pages(
    stream: BinaryIO,
    pages: Iterable[Sequence[Field]],
    format_: str,
    stack: bool = False,
    *,
    notes: Sequence[str] = (),
    forms: Sequence[Any] = (),
) -> None:
    """Write each page's fields in one of `FORMATS`. `stack` is for workbooks."""
    if format_ == "xlsx":
        from eigendigit.export.workbook import write_workbook

        write_workbook(stream, pages, stack)
    elif format_ == "csv":
        rows = (field.as_columns().values() for page in pages for field in page)
        write_rows(cast(TextIO, codecs.getwriter("utf-8")(stream)), FIELD_NAMES, rows)
    else:
        for page in pages:
            lines = (json.dumps(field.as_dict(), ensure_ascii=False) + "\n" for field in page)
            stream.write("".join(lines).encode())
            stream.flush()
