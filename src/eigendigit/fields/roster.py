"""A list of allowed values, from a roster as people keep it: with a title, names and gaps."""

import csv
import io
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike

MAX_BYTES = 50_000_000

Rows = list[list[str]]

_NUMBER = re.compile(r"-?[0-9]+([-.,][0-9]+)*")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}([-.])[0-9]{1,2}\1[0-9]{4}")
_WORD = re.compile(r"[^\W\d]{3}")
_TOTAL = re.compile(r"((sub|grand )?total|sum|summe|count|average|mean):?", re.IGNORECASE)
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_roster(path: PathLike, column: str | None = None, name: str | None = None) -> list[str]:
    """The numbers in a text file, CSV or spreadsheet, as text, so that leading zeros stay.

    If several columns hold numbers, `column` is the heading or the number of the one to take.
    `name` stands for the file in messages.
    """
    name = name or str(path)
    if not Path(path).exists():
        raise InputError(f"There is no list of allowed values at {name}.")
    with Path(path).open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB for a list.")
    read_rows = _sheet_rows if content.startswith(_SPREADSHEETS) else _text_rows
    rows = _without_titles(read_rows(content, name))
    filled = [[cell for cell in row if cell] for row in rows if any(row)]
    if not column and len(filled) == 1 and all(map(_NUMBER.fullmatch, filled[0])):
        return filled[0]
    return _values(_choose_column(rows, column, name), name)


def _clean(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = str(cell).strip().replace("−", "-")
    return re.sub(r"""^="(.*)"$|^'([^']*)'?$""", r"\1\2", text)  # two ways to keep leading zeros


def _sheet_rows(content: bytes, name: str) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [book.get_sheet_by_name(title).to_python(False) for title in book.sheet_names]
    except CalamineError as error:
        raise InputError(f"{name} is not a spreadsheet that can be read ({error}).") from error
    cleaned = ([[_clean(cell) for cell in row] for row in sheet] for sheet in sheets)
    numbered = [rows for rows in cleaned if _counts(rows)]
    if len(numbered) > 1:
        raise InputError(f"{name} has numbers on several sheets. Save the one that you mean alone.")
    return numbered[0] if numbered else []


def _text_rows(content: bytes, name: str) -> Rows:
    text = content.decode("utf-8-sig", errors="replace")  # names may be garbled, but digits are not
    if "\0" in text:
        raise InputError(f'{name} is not UTF-8 text or a spreadsheet. Save it as "CSV UTF-8".')

    def split(separator: str) -> Rows:
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[_clean(cell) for cell in row] for row in reader]

    try:
        splits = [split(separator) for separator in ";\t|," if separator in text] or [split(";")]
        rows = max(splits, key=lambda rows: _counts([row for row in rows if len(row) > 1]).total())
        rows = rows if _counts(rows) else [line.split() for line in text.splitlines()]
    except csv.Error as error:
        raise InputError(f"{name} cannot be read as CSV ({error}).") from error
    if text.count('"') % 2 or any(cell.count("\n") > 2 for row in rows for cell in row):
        raise InputError(f"{name} has a quote that is not closed.")
    return rows


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _DATE.fullmatch(cell)


def _counts(rows: Rows) -> Counter[int]:
    """How many numbers each column holds."""
    return Counter(place for row in rows for place, cell in enumerate(row) if _is_value(cell))


def _choose_column(rows: Rows, wanted: str | None, name: str) -> list[str]:
    counts = _counts(rows)
    if not counts:
        raise InputError(f"{name} holds no numbers.")

    def cells(place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in rows]

    most = max(counts.values())
    likely = sorted(place for place, count in counts.items() if 2 * count > most)
    if not wanted and len(likely) == 1:
        return cells(likely[0])
    headings = {place: _heading(cells(place)) for place in sorted(counts)[:100]}
    for place, heading in headings.items():
        if wanted and wanted.strip().casefold() in (heading.casefold(), str(place + 1)):
            return cells(place)
    choices = ", ".join(f"{p + 1} {headings.get(p, '')[:30]}".strip() for p in likely[:12])
    if wanted:
        raise InputError(f"{name} has no column of numbers called {wanted!r}. It has: {choices}.")
    raise InputError(
        f"{name} has numbers in several columns: {choices}. Name one by its number or heading, "
        "as in FILE:1. If the commas are decimal commas, end each line with a semicolon.",
        code="several-columns",
    )


def _heading(cells: list[str]) -> str:
    """The last text above a column's first number."""
    return next((c for c in reversed([*takewhile(lambda c: not _is_value(c), cells)]) if c), "")


def _without_titles(rows: Rows) -> Rows:
    """Empty the rows whose numbers are not entries: totals, and a title such as "Year, 2027"."""
    rows = [[] if any(map(_TOTAL.fullmatch, row)) else row for row in rows]
    numbered = [place for place, row in enumerate(rows) if any(map(_is_value, row))]
    headers = [place for place, row in enumerate(rows[:20]) if sum(map(bool, row)) > 1]
    header = next((place for place in headers if place not in numbered), 0)
    if len(numbered) > 2 and numbered[0] < header < numbered[1]:
        rows[numbered[0]] = []
    return rows


def _values(cells: list[str], name: str) -> list[str]:
    values = []
    for row, cell in enumerate(cells, 1):
        if _is_value(cell):
            values.append(cell)
        elif re.search(r"\d", cell) and not (_WORD.search(cell) or _DATE.fullmatch(cell)):
            raise InputError(f"{name}, row {row}: {cell[:40]!r} is not a number that can be read.")
    if all(re.fullmatch(r"[0-9]{3,}\.0", value) for value in values):  # IDs that were floats once
        return [value.removesuffix(".0") for value in values]
    return values
