"""The filled cells of a spreadsheet's visible sheets."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory

Cells = dict[int, object]  # by column, counted from 0

_SMALL_AREA = 2_000_000  # cells of a rectangle that Calamine fills in a tenth of a second
_CELL_BYTES = 32  # what Calamine keeps for each cell of the rectangle, filled or not
_COPIES = 4  # of an unzipped workbook that are in memory while its gaps are closed
_DAMAGE = CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError
_PLACE = re.compile(rb'(<(?:\w+:)?c (?:[^<>]* )?r=")([A-Z]{1,3})([0-9]{1,7})(?=")')


def read_sheets(content: bytes, name: str) -> list[list[tuple[int, Cells]]]:
    """Each sheet's filled rows, with their numbers counted from 1."""
    try:
        content, rows, columns = _without_gaps(content, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = (
            book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        )
        return [list(_filled(sheet.to_python(False), rows, columns)) for sheet in sheets]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is not a spreadsheet that can be read ({error}).") from error


def _filled(
    sheet: Iterable[Sequence[object]], rows: Sequence[int], columns: Sequence[int]
) -> Iterator[tuple[int, Cells]]:
    for number, row in zip(rows, sheet, strict=False):
        if cells := {place: cell for place, cell in zip(columns, row, strict=False) if cell != ""}:
            yield number, cells


def _without_gaps(content: bytes, name: str) -> tuple[bytes, Sequence[int], Sequence[int]]:
    """The workbook with unused rows and columns taken out, and where the others used to be.

    Calamine fills the whole rectangle around a sheet's cells. One stray cell at the far end of an
    .xlsx sheet would cost gigabytes, or abort the process.
    """
    unchanged = content, range(1, 2**31), range(2**31)
    if not content.startswith(b"PK"):
        return unchanged
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_memory(_COPIES * sum(part.file_size for part in archive.infolist()), name)
        parts = {part: archive.read(part) for part in archive.namelist()}
    sheets = [part for part in parts if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)]
    numbers, letters = set(), set()
    for sheet in sheets:
        for place in _PLACE.finditer(parts[sheet]):
            letters.add(place[2])
            numbers.add(int(place[3]))
    column_of = {letter: xl_cell_to_rowcol(f"{letter.decode()}1")[1] for letter in letters}
    rows, columns = sorted(numbers), sorted(column_of.values())
    if not rows or rows[-1] * (columns[-1] + 1) <= _SMALL_AREA:
        return unchanged
    require_memory(len(rows) * len(columns) * _CELL_BYTES, name)
    new_row = {row: b"%d" % rank for rank, row in enumerate(rows, 1)}
    new_column = {column: xl_col_to_name(rank).encode() for rank, column in enumerate(columns)}

    def moved(place: re.Match[bytes]) -> bytes:
        return b"".join([place[1], new_column[column_of[place[2]]], new_row[int(place[3])]])

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for part, data in parts.items():
            archive.writestr(part, _PLACE.sub(moved, data) if part in sheets else data)
    return packed.getvalue(), rows, columns
