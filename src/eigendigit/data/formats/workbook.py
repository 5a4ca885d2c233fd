"""Spreadsheets. Each sheet is read as the text table that it would be saved as."""

from collections.abc import Iterable
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook
from xlsxwriter.utility import xl_rowcol_to_cell

from eigendigit.base.errors import InputError
from eigendigit.data.formats.file import File
from eigendigit.data.formats.stored import Stored
from eigendigit.data.formats.text import NoNumbersError, TextTable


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


def open_workbook(file: File) -> list[Stored]:
    """The sheets that hold numbers."""
    sheets: list[Stored] = []
    with file.open() as stream:
        try:
            book = CalamineWorkbook.from_filelike(stream)
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                with suppress(NoNumbersError):
                    if (sheet := Sheet(file, name, rows)).shape:
                        sheets.append(sheet)
        except CalamineError as error:
            raise InputError(f"{file} cannot be read as a workbook: {error}.") from error
    return sheets
