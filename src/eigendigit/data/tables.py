"""Rows of clean text from a text file, CSV or spreadsheet, as people keep them."""

import csv
import datetime
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.base.spreadsheet import plain_cell

_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .ods, and .xls, begin
_SEPARATORS = ";\t|,"  # the comma comes last, since it may be a decimal mark
_BLOCK_BYTES = 1_000_000
_MOST_LINE_BYTES = 16_000_000  # room for a million IDs on one line
_SAMPLE_ROWS = 1000  # that choose the separator
_TITLE_ROWS = 50  # filled rows, among which a header may be
_NOTE_LINES = 3  # a quoted cell of more lines than this, all with digits, has swallowed rows
_LETTER = re.compile(r"[^\W\d½]")


class Row(NamedTuple):
    """A row that is not empty."""

    number: int  # as a spreadsheet counts them, from 1
    cells: dict[int, str]  # the filled ones, by column counted from 0
    width: int | None  # its cells in a text file, the empty ones too; None in a spreadsheet


class Moment(str):
    """A cell that a spreadsheet stores as a date or time, so that what was typed is lost."""


def table_content(path: Path, name: str, most_bytes: float = math.inf) -> bytes:
    """A file's bytes. One that is too large, or has an endless line, is not read to its end."""
    blocks: list[bytes] = []
    size = line = 0
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            blocks.append(block)
            size += len(block)
            line = 0 if b"\n" in block or b"\r" in block else line + len(block)
            if size > most_bytes:
                raise InputError(f"{name} is over the limit of {most_bytes / 10**6:g} MB.")
            if line > _MOST_LINE_BYTES and not blocks[0].startswith(_SPREADSHEETS):
                raise InputError(f"{name} has a line of over {_MOST_LINE_BYTES // 10**6} MB.")
    return b"".join(blocks)


def read_table(content: bytes, name: str, relevance: Callable[[list[Row]], int]) -> list[Row]:
    """The rows of a file. `name` stands for it in messages.

    `relevance` says how much of what the caller seeks is in some rows, and 0 if none. It chooses a
    spreadsheet's sheet, or a text's separator. Bytes that are not UTF-8 become U+FFFD.
    """
    if content.startswith(_SPREADSHEETS):
        return _sheet_rows(content, name, relevance)
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f'{name} is not UTF-8 text or a spreadsheet. Save it as "CSV UTF-8".')
    return _text_rows(text, name, relevance)


def from_header(rows: list[Row], is_header: Callable[[Row], bool]) -> list[Row]:
    """The first header and the rows below it, without the titles above. Empty if there is none."""
    return next((rows[at:] for at, row in enumerate(rows[:_TITLE_ROWS]) if is_header(row)), [])


def _sheet_rows(content: bytes, name: str, relevance: Callable[[list[Row]], int]) -> list[Row]:
    from eigendigit.data.workbooks.sheets import read_sheets

    sheets = (
        [row for number, cells in sheet if (row := _row(number, cells, None)).cells]
        for sheet in read_sheets(content, name)
    )
    relevant = list(filter(relevance, sheets))
    if len(relevant) > 1:
        raise InputError(f"{name} has lists on several sheets. Save the one that you mean alone.")
    return relevant[0] if relevant else []


def _text_rows(text: str, name: str, relevance: Callable[[list[Row]], int]) -> list[Row]:
    def sample(separator: str | None) -> list[Row]:
        rows = (_row(n, dict(enumerate(c)), len(c)) for n, c in _split(text, separator, name))
        return list(islice((row for row in rows if row.cells), _SAMPLE_ROWS))

    samples = {mark: sample(mark) for mark in _SEPARATORS if mark in text or mark == ";"}
    best = max(samples, key=lambda mark: relevance([r for r in samples[mark] if r.width != 1]))
    separator = best if relevance(samples[best]) or not relevance(sample(None)) else None
    rows, odd_quotes = [], text.count('"') % 2 == 1
    for number, cells in _split(text, separator, name):
        if any("\n" in cell and (odd_quotes or _holds_rows(cell)) for cell in cells):
            raise InputError(
                f"{name}, row {number} has a line break inside a cell: a quote is not closed."
            )
        if (row := _row(number, dict(enumerate(cells)), len(cells))).cells:
            rows.append(row)
    return rows


def _split(text: str, separator: str | None, name: str) -> Iterator[tuple[int, list[str]]]:
    """Numbered rows of raw cells. None parts them at spaces."""
    lines, number = io.StringIO(text, newline=None), 0
    rows = (
        csv.reader(lines, delimiter=separator, skipinitialspace=True)
        if separator
        else map(str.split, lines)
    )
    try:
        for number, cells in enumerate(rows, 1):
            yield number, cells
    except csv.Error as error:
        raise InputError(f"{name}, row {number + 1}: {error}. Check its quotes.") from error


def _holds_rows(cell: str) -> bool:
    lines = cell.splitlines()
    return len(lines) > _NOTE_LINES and all(re.search(r"\d", line) for line in lines[1:-1])


def _row(number: int, cells: Mapping[int, object], width: int | None) -> Row:
    return Row(number, {at: text for at, cell in cells.items() if (text := _clean(cell))}, width)


def _clean(cell: object) -> str:
    if isinstance(cell, datetime.time | datetime.date | datetime.timedelta):
        return Moment(re.sub(r"(:\d\d):00$", r"\1", str(cell)))
    if isinstance(cell, float):  # the 15 digits that a spreadsheet shows
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    text = plain_cell(str(cell).strip())
    text = re.sub(r"""^="(.*)"$|^'([^']*)'$""", r"\1\2", text)  # ways to keep leading zeros
    return text if _LETTER.search(text) else text.removeprefix("'").replace("−", "-")
