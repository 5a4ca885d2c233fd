"""Tables and copies of forms as a pandas DataFrame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, get_args

from eigendigit.base.errors import InputError
from eigendigit.export.cells import typed
from eigendigit.export.copies import Columns, Copy
from eigendigit.export.findings import Finding, Survey, announce, listed
from eigendigit.fields.field import Field, Value
from eigendigit.fields.form_file import Forms, load_forms

if TYPE_CHECKING:
    import pandas

Of = Literal["value", "text", "status", "confidence", "reason"]
_Rows = tuple[Sequence[str | int], list[list[Field | Value]]]  # a header, and the rows under it


def to_dataframe(
    fields: Iterable[Field], of: Of = "value", *, form: Forms = None
) -> "pandas.DataFrame":
    """What `read` gave, as a DataFrame with a row for each row of a table, or copy of a form.

    >>> marks = ed.to_dataframe(ed.read("marks.jpg", "table"))
    >>> marks[marks.status != "ok"]

    A doubtful cell holds the best guess. Its row has the `status` "review", and the column
    `review` names it. A page that was not read has a row too. This needs pandas.

    Args:
        fields: In the order that `read` gives them. A table's columns are called 1, 2 and so on,
            and a page with no table gives its lines.
        of: What each cell holds. A "value" is a number, a date or a time, or else the text.
        form: As for `read`. With it, duplicate IDs are to review, and absentees give a warning.
    """
    import pandas

    if of not in get_args(Of):
        raise InputError(f"`of` is one of {', '.join(get_args(Of))}, not {of!r}.")
    survey = Survey(load_forms(form))
    pages = [survey.flag_duplicates(page) for page in list(survey.watch(_pages(fields)))]
    findings = survey.findings()
    if form or any(field.name for page in pages for field in page):
        header, rows = _copies(pages)
    else:
        header, rows = _lines(pages)
        findings += (found for page in pages for found in _outside(page))
    announce(findings)

    def shown(cell: Field | Value) -> Any:
        if not isinstance(cell, Field):
            return cell
        return typed(cell) if of == "value" else getattr(cell, of)

    def column(cells: list[Any]) -> Any:
        if {type(cell) for cell in cells} - {type(None)} == {date}:
            return pandas.to_datetime(cells)
        return pandas.Series(cells, dtype=object).convert_dtypes()

    return pandas.DataFrame(
        {name: column([shown(row[at]) for row in rows]) for at, name in enumerate(header)}
    )


def _pages(fields: Iterable[Field]) -> Iterator[list[Field]]:
    """A page ends where its file or number changes, or a place comes again: a file read twice."""
    page: dict[object, Field] = {}
    for _, run in groupby(fields, lambda field: (field.file, field.page)):
        for field in run:
            place = field.name, field.table, field.row, field.column
            if place in page:
                yield [*page.values()]
                page = {}
            page[place] = field
        yield [*page.values()]
        page = {}


def _copies(pages: Sequence[list[Field]]) -> _Rows:
    copies = [Copy.of(page) for page in pages]
    several = len({copy.form for copy in copies} - {None}) > 1
    columns = Columns((name for copy in copies for name in copy.cells), with_form=several)
    return columns.header, [columns.row(copy) for copy in copies]


def _lines(pages: Sequence[list[Field]]) -> _Rows:
    lines = []
    for page in pages:
        cells = sorted([f for f in page if f.table] or page, key=lambda f: (f.table, f.row))
        lines += [list(line) for _, line in groupby(cells, lambda f: (f.table, f.row))]
    numbers = range(1, 1 + max((field.column for line in lines for field in line), default=0))
    rows: list[list[Field | Value]] = []
    for line in lines:
        first, by_column = line[0], {field.column: field for field in line}
        copy = Copy.of([f if f.status == "error" else replace(f, name=str(f.column)) for f in line])
        where = first.file, first.page, first.table, first.row
        rows.append([*where, copy.status, *map(by_column.get, numbers), copy.review, copy.reason])
    return ["file", "page", "table", "row", "status", *numbers, "review", "reason"], rows


def _outside(page: list[Field]) -> Iterator[Finding]:
    beside = [f.text or "?" for f in page if f.table is None and f.status in ("ok", "review")]
    if beside and any(field.table for field in page):
        message = f"Outside the table, and so not in the DataFrame: {listed(beside)}."
        yield Finding.at(page[0], "left out", message)
