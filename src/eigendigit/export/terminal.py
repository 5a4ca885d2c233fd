"""Fields as a table for people to read. It is printed page by page, as the pages are ready."""

from collections.abc import Iterable, Iterator, Sequence

from eigendigit.base.text import printable
from eigendigit.export.findings import Survey, announce, failed_sums, page_name
from eigendigit.fields.field import Field, tables_of
from eigendigit.fields.form import Form

_COLOURS = {"ok": 32, "review": 33, "blank": 2, "word": 34, "error": 31}


def describe(
    pages: Iterable[Sequence[Field]], layout: str, colour: bool, forms: Sequence[Form] = ()
) -> Iterator[str]:
    """The text for each page. After the last, it warns of what the batch of forms shows."""
    survey = Survey(forms)
    for place, fields in enumerate(survey.watch(pages)):
        name = page_name(fields[0].file, fields[0].page)
        if layout == "number" and not forms:
            wide = max(len(name), 28)
            header = "" if place else f"{'file':<{wide}}  {_heading(10)}\n"
            yield header + "".join(f"{name:<{wide}}  {_reading(f, 10, colour)}\n" for f in fields)
            continue
        named = [field for field in fields if field.name]
        loose = [field for field in fields if field.table is None and not field.name]
        lines = [
            *[""] * bool(place),
            name + (f": {printable(named[0].form or '')}" if named else ""),
        ]
        if named:
            lines += _list(named, "field", [printable(f.name or "") for f in named], colour)
        for number, rows in tables_of([field for field in fields if not field.name]).items():
            lines += _grid(number, rows, colour)
        if loose and len(loose) < len(fields):
            lines.append("outside the form" if named else "outside the table")
        if loose:
            lines += _list(
                loose, "row  column", [f"{f.row:>3}  {f.column:>6}" for f in loose], colour
            )
        yield "".join(f"{line.rstrip()}\n" for line in lines)
    announce(found for found in survey.findings() if found.kind in ("duplicate", "absent"))


def _list(fields: Sequence[Field], title: str, labels: Sequence[str], colour: bool) -> list[str]:
    wide, width = max(map(len, [title, *labels])), max(4, *(len(field.text) for field in fields))
    rows = zip(labels, fields, strict=True)
    lines = [f"{label:<{wide}}  {_reading(field, width, colour)}" for label, field in rows]
    return [f"{title:<{wide}}  {_heading(width)}", *lines]


def _heading(width: int) -> str:
    return f"{'text':<{width}}  confidence  status"


def _reading(field: Field, width: int, colour: bool) -> str:
    sure = f"{int(field.confidence * 1000) / 1000:.1%}" if field.text else ""
    status = f"{field.status}: {field.reason}" if field.reason else field.status
    return f"{field.text:<{width}}  {sure:>10}  {_painted(status, field, colour)}"


def _grid(number: int, rows: list[list[Field]], colour: bool) -> list[str]:
    cells = [cell for row in rows for cell in row]
    width = max(len(_cell(cell)) for cell in cells)
    doubtful = sum(cell.status == "review" for cell in cells)
    return [
        f"table {number}" + (f", {doubtful} to review (?)" if doubtful else ""),
        *(" ".join(_painted(f"{_cell(c):>{width}}", c, colour) for c in row) for row in rows),
        *(finding.message for finding in failed_sums(cells)),
    ]


def _cell(field: Field) -> str:
    if field.status == "review":
        return f"{field.text}?"
    return f"{field.text or ('~' if field.status == 'word' else '_')} "


def _painted(text: str, field: Field, colour: bool) -> str:
    return f"\x1b[{_COLOURS[field.status]}m{text}\x1b[0m" if colour else text
