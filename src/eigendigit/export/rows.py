"""Writing fields for programs and spreadsheets."""

import codecs
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import BinaryIO, TextIO, cast

from eigendigit.base.spreadsheet import write_rows
from eigendigit.export.cells import plain
from eigendigit.export.copies import Columns, Copy
from eigendigit.export.findings import Finding, Survey, announce
from eigendigit.export.spool import spooled
from eigendigit.fields.field import FIELD_NAMES, Field, Value
from eigendigit.fields.form import Form
from eigendigit.fields.values import EXACT_DIGITS

FORMATS = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
}

_SPOILT = {  # the texts of a CSV that a spreadsheet changes, and how
    re.compile(r"0\d+"): "drops the leading zeros of",
    re.compile(rf"\d{{{EXACT_DIGITS + 1},}}"): "rounds off the last digits of",
}


def write_pages(
    stream: BinaryIO,
    pages: Iterable[Sequence[Field]],
    format_: str,
    stack: bool = False,
    *,
    notes: Sequence[str] = (),
    forms: Sequence[Form] = (),
) -> None:
    """Write each page's fields in one of `FORMATS`, and warn of what the batch shows.

    `stack`, and `notes`, which are more sentences to show, are for workbooks. `forms` are those
    that the pages were read with: they give a CSV one row a copy, and say which IDs to check.
    """
    if format_ == "xlsx":
        from eigendigit.export.workbook import write_workbook

        write_workbook(stream, pages, stack, notes, forms)
        return
    if format_ == "csv" and forms:
        _write_copies(stream, pages, forms)
        return
    survey = Survey(forms)
    if format_ == "csv":
        fields = chain.from_iterable(survey.watch(pages))
        rows = ([*field.as_columns().values()] for field in fields)
        _write_csv(stream, FIELD_NAMES, rows, texts=[FIELD_NAMES.index("text")])
    else:
        for page in survey.watch(pages):
            lines = (json.dumps(field.as_dict(), ensure_ascii=False) + "\n" for field in page)
            stream.write("".join(lines).encode())
            stream.flush()
    announce(survey.findings())


def _write_copies(
    stream: BinaryIO, pages: Iterable[Sequence[Field]], forms: Sequence[Form]
) -> None:
    strays = []

    def row(fields: list[Field]) -> list[Value]:
        if any(field.text and not field.name for field in fields):
            message = (
                "It has numbers outside any form, which a workbook holds but this CSV does not."
            )
            strays.append(Finding.at(fields[0], "left out", message))
        return [plain(at) if isinstance(at, Field) else at for at in columns.row(Copy.of(fields))]

    with spooled(pages, forms) as spool:
        columns = Columns(chain(*spool.names.values()), with_form=len(spool.names) > 1)
        _write_csv(stream, columns.header, map(row, spool), range(1, len(columns.header)))
    announce(spool.survey.findings() + strays)


def _write_csv(
    stream: BinaryIO, header: Sequence[str], rows: Iterable[list[Value]], texts: Sequence[int]
) -> None:
    """Write the rows, and warn if a spreadsheet would change what the columns `texts` hold."""
    examples: dict[str, str] = {}

    def watched() -> Iterator[list[Value]]:
        for row in rows:
            for cell in (row[column] for column in texts):
                for spelling, harm in _SPOILT.items():
                    if isinstance(cell, str) and spelling.fullmatch(cell):
                        examples.setdefault(harm, cell)
            yield row

    write_rows(cast(TextIO, codecs.getwriter("utf-8")(stream)), header, watched())
    for harm, example in examples.items():
        message = f"A spreadsheet that opens this CSV {harm} texts such as {example}."
        warnings.warn(f"{message} An .xlsx output keeps them.", stacklevel=2)
