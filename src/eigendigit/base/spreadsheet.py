"""Writing CSV that a spreadsheet opens without running any of it."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

from eigendigit.base.files import PathLike, atomic_write

# A sign begins a formula, unless just a number follows it: -1,250.75, +.5 or -1½.
_FORMULA = re.compile(r"(?![+-][\d.,]*[\d½]\Z)'*(\s*[=+\-@]|[\t\r])")


def safe_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def plain_cell(cell: str) -> str:
    """Undo `safe_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def write_rows(stream: TextIO, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV to an open stream, a row at a time. None becomes an empty cell."""
    writer = csv.writer(stream, lineterminator="\n")
    # The writer quotes a carriage return only if it ends lines with one.
    quoter = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(map(safe_cell, header))
    for row in rows:
        cells = [safe_cell(cell) for cell in row]
        breaks = any(isinstance(cell, str) and "\r" in cell for cell in cells)
        (quoter if breaks else writer).writerow(cells)


def write_csv(path: PathLike, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Write a UTF-8 CSV file, whole or not at all."""
    with (
        atomic_write(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        write_rows(stream, header, rows)
