"""Fields as an .xlsx workbook: a list of them all, and each table laid out as it is on paper."""

import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from eigendigit.fields.field import FIELD_NAMES, Field, tables_of

MAX_ROWS = 1_048_576  # of a sheet; a longer list goes on in the next
_FILLS = {"review": "#FFE699", "error": "#F8B4B4"}
_WIDTHS = {"file": 32, "text": 14, "confidence": 13, "reason": 44, "box": 22}


def write_workbook(stream: BinaryIO, pages: Iterable[Sequence[Field]], stack: bool = False) -> None:
    """Write the pages' fields as they come. With `stack`, tables of one width share a sheet."""
    with _workbook(stream) as workbook:
        book = _Book(workbook)
        listing = _Listing(book, "Fields", FIELD_NAMES)
        stacks: dict[int, _Listing] = {}
        for fields in pages:
            for field in fields:
                listing.append(_listed(field))
            tables = tables_of(fields)
            for number, rows in tables.items():
                if not stack:
                    _lay_out(book, rows, len(tables) > 1)
                    continue
                width = max(cell.column for row in rows for cell in row)
                if width not in stacks:
                    header = ["file", "page", "table", "row", *map(str, range(1, width + 1))]
                    stacks[width] = _Listing(book, "Stack", header)
                for row in rows:
                    stacks[width].append([row[0].file, row[0].page, number, row[0].row], row)
            if stack and not tables:
                where = f"{fields[0].file}, page {fields[0].page}"
                warnings.warn(f"{where} gave no table, so it is not in the stack.", stacklevel=2)
        if len(stacks) > 1:
            widths = ", ".join(map(str, stacks))
            message = f"The tables have {widths} columns. Each width has a Stack sheet of its own."
            warnings.warn(message, stacklevel=2)
        listing.finish()
        for stacked in stacks.values():
            stacked.finish()


@contextmanager
def _workbook(stream: BinaryIO) -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as scratch:
        workbook = xlsxwriter.Workbook(stream, {"tmpdir": scratch})
        yield workbook
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError, such as a full disk


class _Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._names = {"history"}  # Excel keeps this one for itself
        self.bold = workbook.add_format({"bold": True, "bottom": 1})
        self._text = workbook.add_format({"num_format": "@"})
        self._marked = {
            status: workbook.add_format({"num_format": "@", "bg_color": fill})
            for status, fill in _FILLS.items()
        }

    def add_sheet(self, wanted: str, ending: str = "", on_disk: bool = False) -> Any:
        """A sheet under the nearest free name that Excel takes: 31 UTF-16 units, few signs.

        A sheet `on_disk` takes no memory for its rows, but holds a file open to the end. So the
        few long lists are, and the many small tables are not.
        """
        wanted = re.sub(r"[][:*?/\\'\U00010000-\U0010ffff]", "_", wanted) or "Table"
        name, copy = wanted[: 31 - len(ending)] + ending, 1
        while name.lower() in self._names:
            copy += 1
            tail = f"{ending} ({copy})"
            name = wanted[: 31 - len(tail)] + tail
        self._names.add(name.lower())
        self._workbook.constant_memory = on_disk  # a sheet takes the mode that it is added in
        sheet = self._workbook.add_worksheet(name)
        self._workbook.constant_memory = False
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet

    def write(self, sheet: Any, row: int, column: int, value: Field | str | float | None) -> None:
        """Text goes in as text, so that it is never taken for a number or a formula."""
        if isinstance(value, Field):
            style = self._marked.get(value.status, self._text)
            if value.text:
                sheet.write_string(row, column, value.text, style)
            else:
                sheet.write_blank(row, column, None, style)
        elif isinstance(value, str):
            if value:
                sheet.write_string(row, column, value)
        elif value is not None:
            sheet.write_number(row, column, value)


class _Listing:
    """Rows under a header that stays in view and filters them."""

    def __init__(self, book: _Book, name: str, header: Sequence[str]) -> None:
        self._book, self._name, self._header = book, name, header
        self._start()

    def append(self, values: Sequence[Any], cells: Sequence[Field] = ()) -> None:
        if self._rows == MAX_ROWS:
            self.finish()
            self._start()
        for column, value in enumerate(values):
            self._book.write(self._sheet, self._rows, column, value)
        for cell in cells:
            self._book.write(self._sheet, self._rows, len(values) + cell.column - 1, cell)
        self._rows += 1

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self._rows - 1, len(self._header) - 1)

    def _start(self) -> None:
        self._sheet, self._rows = self._book.add_sheet(self._name, on_disk=True), 1
        self._sheet.freeze_panes(1, 0)
        for column, title in enumerate(self._header):
            self._sheet.set_column(column, column, _WIDTHS.get(title, 10))
            self._sheet.write_string(0, column, title, self._book.bold)


def _listed(field: Field) -> list[Any]:
    return list((field.as_columns() | {"text": field}).values())


def _lay_out(book: _Book, rows: list[list[Field]], one_of_several: bool) -> None:
    first = rows[0][0]
    ending = f" p{first.page}" + (f" t{first.table}" if one_of_several else "")
    sheet = book.add_sheet(PurePath(first.file).stem, ending)
    for row in rows:
        for cell in row:
            book.write(sheet, cell.row - 1, cell.column - 1, cell)
