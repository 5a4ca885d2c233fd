"""Excel's format before 2007."""

import io
from typing import Any

import xlrd

from eigendigit.data.workbooks.cells import Sheet, padding_of


def read_xls(content: bytes) -> list[Sheet]:
    book = xlrd.open_workbook(
        file_contents=content, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
    )
    return [
        [
            (number, cells)
            for number, row in enumerate(sheet.get_rows(), 1)
            if (cells := {at: _shown(one, book) for at, one in enumerate(row) if _is_filled(one)})
        ]
        for sheet in book.sheets()
        if not sheet.visibility
    ]


def _is_filled(cell: Any) -> bool:
    return bool(cell.value != "" and cell.ctype != xlrd.XL_CELL_ERROR)


def _shown(cell: Any, book: Any) -> object:
    if cell.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
        return moment.time() if cell.value < 1 else moment if cell.value % 1 else moment.date()
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_NUMBER and cell.value >= 0 and cell.value.is_integer():
        number_format = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        if width := padding_of(getattr(number_format, "format_str", None) or ""):
            return str(int(cell.value)).zfill(width)
    return cell.value
