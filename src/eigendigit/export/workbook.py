"""Fields as an .xlsx workbook: forms and tables first, then notes, and the list of fields last."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import BinaryIO, get_args

from eigendigit.export import sheets
from eigendigit.export.cells import Content
from eigendigit.export.copies import Columns, Copy
from eigendigit.export.findings import Finding, Kind, announce, counted, listed
from eigendigit.export.sheets import Banner, Book, Cell, Sheet, open_book
from eigendigit.export.spool import Spool, spooled
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import FIELD_NAMES, Field, tables_of
from eigendigit.fields.form import Form

_NOTES, _ABSENT, _FIELDS = "Notes", "Absent", "Fields"
_MISSING: tuple[Kind, ...] = ("error", "left out")  # the findings that make the results incomplete
_HEADLINES: dict[Kind, tuple[str, str]] = {  # what is counted, and what the banner says of that
    "error": ("error", "{} in reading"),
    "left out": ("page", "{} left out"),
    "outside": ("page", "writing outside the table on {}"),
    "sum": ("failed sum", "{}"),
    "duplicate": ("duplicate ID", "{}"),
    "absent": ("roster", "absentees from {}"),
    "ambiguous": ("", "numbers kept as text"),
}


def write_workbook(
    stream: BinaryIO,
    pages: Iterable[Sequence[Field]],
    stack: bool = False,
    notes: Sequence[str] = (),
    forms: Sequence[Form] = (),
) -> None:
    """Write the pages' fields. With `stack`, tables of one width share a sheet."""
    widths: Counter[int] = Counter()  # of the tables

    def measured(fields: Sequence[Field]) -> Sequence[Field]:
        widths.update(map(_width, tables_of(fields).values()))
        return fields

    with (
        spooled(map(measured, pages), forms) as spool,
        open_book(stream, reserved=(_NOTES, _ABSENT, _FIELDS)) as book,
    ):
        stacks = {width: book.free_name("Stack") for width, _ in widths.most_common() if stack}
        findings = spool.survey.findings()
        if stack or widths or spool.names:
            findings += (found for fields in spool for found in _left_out(fields, stacks, stack))
        banner = _banner(findings)
        if spool.names:
            _write_copies(book, spool, banner)
        if widths and stack:
            _write_stacks(book, spool, stacks, banner)
        elif widths:
            _write_tables(book, spool, banner)
        if book.pictures > sheets.MAX_PICTURES:
            notes = [*notes, f"Only the first {sheets.MAX_PICTURES:,} words have their pictures."]
        _write_notes(book, [*findings, *(Finding("note", note) for note in notes)], banner)
        _write_absentees(book, spool)
        _write_fields(book, spool, banner, opens=not (widths or spool.names))
    announce(findings)


def _width(rows: list[list[Field]]) -> int:
    return max(row[-1].column for row in rows)


def _left_out(fields: list[Field], stacks: dict[int, str], stack: bool) -> Iterator[Finding]:
    """What a page has that the sheets of tables and forms do not show."""
    first = fields[0]
    if first.status == "error" or Doubt.NO_MATCH in first.doubts:
        return  # the survey has these
    loose = [field for field in fields if field.table is None and field.name is None]
    if len(loose) == len(fields):
        where = "it is not in the stack" if stack else f"it is only in the sheet {_FIELDS}"
        yield Finding.at(first, "left out", f"The page gave no table, so {where}.")
        return
    for number, rows in tables_of(fields).items() if stack else ():
        usual, width = next(iter(stacks)), _width(rows)
        if width != usual:
            message = f"Table {number} has {counted(width, 'column')}, not {usual}, so it is in"
            yield Finding.at(first, "left out", f"{message} the sheet {stacks[width]}.")
    if beside := [field for field in loose if field.status in ("ok", "review")]:
        texts = [f.text if f.status == "ok" else f"{f.text}? ({f.reason})" for f in beside]
        message = f"Outside the table, and only in the sheet {_FIELDS}: {listed(texts)}."
        is_sure = all(field.status == "ok" for field in beside)
        yield Finding.at(first, "note" if is_sure else "outside", message)


def _banner(findings: Sequence[Finding]) -> Banner | None:
    counts = Counter(finding.kind for finding in findings)
    counts["left out"] = len({(one.file, one.page) for one in findings if one.kind == "left out"})
    parts = [
        headline.format(counted(counts[kind], noun))
        for kind, (noun, headline) in _HEADLINES.items()
        if counts[kind]
    ]
    if not parts:
        return None
    is_incomplete = any(counts[kind] for kind in _MISSING)
    begin, fill = ("Incomplete", "error") if is_incomplete else ("To check", "review")
    # One error may stand for all the files after a stop, so the last is given in full.
    errors = [str(finding) for finding in findings if finding.kind == "error"]
    lines = [f"{begin}: {', '.join(parts)}. See the sheet {_NOTES}.", *errors[-1:]]
    return Banner(lines, fill, _NOTES)


def _write_copies(book: Book, spool: Spool, banner: Banner | None) -> None:
    """A sheet for each form. A page that gave neither copy nor table gets its row in the first."""
    columns = {form: Columns(names) for form, names in spool.names.items()}
    sheet_of = {
        form: Sheet(book, book.free_name(form), columns[form].header, banner) for form in columns
    }
    for copy in (Copy.of(fields) for fields in spool if not tables_of(fields)):
        form = next(iter(columns)) if copy.form is None else copy.form
        row = columns[form].row(copy)
        if copy.cells:
            sheet_of[form].append([Cell.of(at) if isinstance(at, Field) else at for at in row])
        else:
            sheet_of[form].append([Cell(at, "error") for at in row if not isinstance(at, Field)])
    for sheet in sheet_of.values():
        sheet.finish()


def _write_stacks(book: Book, spool: Spool, stacks: dict[int, str], banner: Banner | None) -> None:
    before = ["file", "page", "table", "row"]
    sheet_of = {
        width: Sheet(book, name, [*before, *map(str, range(1, width + 1))], banner)
        for width, name in stacks.items()
    }
    for fields in spool:
        for rows in tables_of(fields).values():
            sheet = sheet_of[_width(rows)]
            for row in rows:
                sheet.append([*(getattr(row[0], name) for name in before), *_cells(row)])
    for sheet in sheet_of.values():
        sheet.finish()


def _write_tables(book: Book, spool: Spool, banner: Banner | None) -> None:
    """A sheet for each table, laid out as it is on paper."""
    for fields in spool:
        tables = tables_of(fields)
        for number, rows in tables.items():
            ending = f" p{fields[0].page}" + (f" t{number}" if len(tables) > 1 else "")
            sheet = Sheet(book, book.free_name(PurePath(fields[0].file).stem, ending), (), banner)
            by_number = {row[0].row: row for row in rows}
            for at in range(1, max(by_number) + 1):
                sheet.append(_cells(by_number[at]) if at in by_number else [])
            sheet.finish()


def _cells(row: list[Field]) -> list[Cell | None]:
    by_column = {field.column: Cell.of(field) for field in row}
    return [by_column.get(column) for column in range(1, row[-1].column + 1)]


def _write_notes(book: Book, findings: Sequence[Finding], banner: Banner | None) -> None:
    if not findings:
        return
    sheet = Sheet(book, _NOTES, ["kind", "file", "page", "note"])
    if banner:
        sheet.colour_tab(banner.fill)
    for one in sorted(findings, key=lambda finding: get_args(Kind).index(finding.kind)):
        fill = "error" if one.kind in _MISSING else "" if one.kind == "note" else "review"
        sheet.append([Cell(one.kind, fill), one.file, one.page, one.message])
    sheet.finish()


def _write_absentees(book: Book, spool: Spool) -> None:
    if rows := [(form, name, one) for form, name, ids in spool.survey.absentees() for one in ids]:
        sheet = Sheet(book, _ABSENT, ["form", "field", "id"])
        for row in rows:
            sheet.append(row)
        sheet.finish()


def _write_fields(book: Book, spool: Spool, banner: Banner | None, opens: bool) -> None:
    header = [name for name in FIELD_NAMES if name != "value"]
    header.insert(header.index("text") + 1, "value")
    header += ["form", "name"] if spool.names else []
    sheet = Sheet(book, _FIELDS, header, banner)
    if opens:
        sheet.open_here()
    for fields in spool:
        for field in fields:
            value = None if field.value is None else Cell.of(field)
            cells: dict[str, Cell | Content] = {"text": Cell.of_text(field), "value": value}
            cells = field.as_columns() | cells | {"form": field.form, "name": field.name}
            sheet.append([cells[name] for name in header])
    sheet.finish()
