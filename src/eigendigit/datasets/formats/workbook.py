"""Spreadsheets. Each sheet is read as the text table that it would be saved as."""

import re
from collections.abc import Iterable
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import Stored
from eigendigit.datasets.formats.text import NoNumbersError, TextTable

_FILLED = re.compile(rb'<c r="([A-Z]{1,3}\d{1,7})"[^>/]*><[vfi]')
_SURELY_FITS = 20_000_000
_CELL_BYTES = 64


class Sheet(TextTable):
    def __init__(self, file: File, name: str, rows: Iterable[Iterable[object]]) -> None:
        super().__init__(file)
        self.name, self.where = name, f"{file}, sheet {name!r}"
        self._lines = [";".join(map(_text, row)) + ";" for row in rows]

    def lines(self) -> Iterable[str]:
        return self._lines

    def place(self, line: int, column: int | None = None) -> str:
        if column:
            return f"{self.where}, cell {xl_rowcol_to_cell(line - 1, column - 1)}"
        return f"{self.where}, row {line}"


def _text(cell: object) -> str:
    if isinstance(cell, float) and not cell.is_integer():
        return f"{cell:.17e}"  # every digit, in a form that cannot pass for thousands
    return str(cell).replace(";", ":").removesuffix(".0")


def _check_extent(file: File) -> None:
    """Calamine fills the rectangle around a sheet's values, and aborts if that does not fit."""
    for member in file.members() if file.start(2) == b"PK" and not file.member else []:
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.member or ""):
            continue
        stated = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3}\d{1,7})"', member.start())
        if stated and _cells_up_to([stated[1]]) < _SURELY_FITS:
            continue
        with member.open() as stream:  # formatting alone may have stretched the stated extent
            pieces = iter(lambda: stream.read(1 << 24), b"")
            cells = _cells_up_to(cell for piece in pieces for cell in _FILLED.findall(piece))
        require_memory(cells * _CELL_BYTES, f"{file} has a sheet of {cells:,} cells, and it")


def _cells_up_to(references: Iterable[bytes]) -> int:
    """The area from A1 to the furthest row and column among references such as AB12."""
    last_row, columns = 0, {b"A"}
    for reference in references:
        column = reference.rstrip(b"0123456789")
        columns.add(column)
        last_row = max(last_row, int(reference[len(column) :]))
    return int(last_row * (1 + max(xl_cell_to_rowcol(f"{c.decode()}1")[1] for c in columns)))


def open_workbook(file: File) -> list[Stored]:
    """The sheets that hold numbers."""
    _check_extent(file)
    sheets: list[Stored] = []
    with file.open() as stream:
        try:
            book = CalamineWorkbook.from_filelike(stream)
            for name in book.sheet_names:
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                with suppress(NoNumbersError):
                    if (sheet := Sheet(file, name, rows)).shape:
                        sheets.append(sheet)
        except CalamineError as error:
            raise InputError(f"{file} cannot be read as a workbook: {error}.") from error
    return sheets
