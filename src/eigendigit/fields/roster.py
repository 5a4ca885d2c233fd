"""A list of allowed values, from a roster as people keep it: with a title, names and gaps."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.data.tables import Row, from_header, read_table, table_content
from eigendigit.fields.alphabet import is_readable

MAX_BYTES = 50_000_000
_MOST_COLUMNS = 100  # of numbers, that may be asked for by name
_SHOWN_COLUMNS, _SHOWN_CHARACTERS = 12, 40  # in a message
_ID_CHARACTERS = 3  # shorter numbers, as of a roll, often equal a count or a sum by chance

_PLAIN = re.compile(r"-?[0-9]+([-.,][0-9]+)*")
_TIME = re.compile(r"[0-9]{1,2}(:[0-9]{2}){1,2}")
_DATE = re.compile(
    r"([0-9]{4}([-/])[0-9]{2}\2[0-9]{2}|[0-9]{1,2}([-./])[0-9]{1,2}\3[0-9]{4})"
    rf"([ T]{_TIME.pattern})?"
)
_WORD = re.compile(r"[^\W\d]{3}")
_TOTAL = re.compile(r"((sub|grand )?total|sum|summe|count):?", re.IGNORECASE)
_HEADING = re.compile(r"(?!no ).*\b(id|nr|no\.|number|nummer|code|roll)(?!\w)", re.IGNORECASE)


class Choice(NamedTuple):
    """A column of numbers. Its `number`, counted from 1, or its `heading` asks for it."""

    number: int
    heading: str


class SeveralColumnsError(InputError):
    """A roster has numbers in several columns, and `choices` lists them."""

    def __init__(self, message: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(message, code="several-columns")
        self.choices = tuple(choices)


def read_roster(path: PathLike, column: str | None = None, name: str | None = None) -> list[str]:
    """The numbers in a text file, CSV or spreadsheet, as text, so that leading zeros stay.

    If several columns hold numbers, `column` is the heading or the number of the one to take.
    `name` stands for the file in messages.
    """
    name, wanted = name or str(path), (column or "").strip().casefold()
    if not Path(path).exists():
        raise InputError(f"There is no list of allowed values at {name}.")
    content = table_content(Path(path), name, MAX_BYTES)
    rows = _without_title(read_table(content, name, lambda rows: _counts(rows).total()), wanted)
    if not wanted and len(rows) == 1 and all(map(_is_value, rows[0].cells.values())):
        return _tidied(list(rows[0].cells.values()))
    return _tidied(_entries(rows, _choose_column(rows, wanted, name), name))


def _is_value(cell: str) -> bool:
    return is_readable(cell) and not _DATE.fullmatch(cell)


def _is_plain(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell)) and _is_value(cell)


def _counts(rows: list[Row], counted: Callable[[str], bool] = _is_value) -> Counter[int]:
    """How many numbers each column holds."""
    return Counter(place for row in rows for place, cell in row.cells.items() if counted(cell))


def _without_title(rows: list[Row], wanted: str) -> list[Row]:
    """Leave out a title that holds a number, such as "Year, 2027".

    Only a header that is known for one marks it as a title: "Bo, absent" has the same shape.
    """

    def is_header(row: Row) -> bool:
        cells = row.cells.values()
        named = any(_HEADING.match(cell) or cell.casefold() == wanted for cell in cells)
        return named and len(cells) > 1 and not _counts([row])

    below = from_header(rows, is_header)
    numbered_above = sum(bool(_counts([row])) for row in rows[: len(rows) - len(below)])
    return below if numbered_above == 1 and _counts(below) else rows


def _choose_column(rows: list[Row], wanted: str, name: str) -> int:
    counts = _counts(rows)
    if not counts:
        raise InputError(f"{name} holds no numbers.")
    likely = _likely_columns(counts, _counts(rows, _is_plain))
    if not wanted and len(likely) == 1:
        return likely[0]
    headings = {place: _heading(rows, place) for place in sorted(counts)[:_MOST_COLUMNS]}
    for place, heading in headings.items():
        if wanted and wanted in (heading.casefold(), str(place + 1)):
            return place
    choices = [Choice(place + 1, headings.get(place, "")) for place in likely]
    shown = ", ".join(
        f"{number} {heading[:_SHOWN_CHARACTERS]}".strip()
        for number, heading in choices[:_SHOWN_COLUMNS]
    )
    if wanted:
        raise InputError(f"{name} has no column of numbers called {wanted!r}. It has: {shown}.")
    raise SeveralColumnsError(
        f"{name} has numbers in several columns: {shown}. Name one by its number or heading, "
        "as in FILE:1. If the commas are decimal commas, end each line with a semicolon.",
        choices,
    )


def _likely_columns(counts: Counter[int], plain: Counter[int]) -> list[int]:
    """The columns over half as full as the fullest.

    Times, phone numbers and classes such as 4/5 often stand beside the IDs. So only plain numbers
    count, unless they are mere strays beside a list of such values.
    """
    strays = max(plain.values(), default=0) < min(2, max(counts.values()))
    counts = counts if strays else plain
    most = max(counts.values())
    return sorted(place for place, count in counts.items() if 2 * count > most)


def _heading(rows: list[Row], place: int) -> str:
    """The last text above a column's first number."""
    cells = (row.cells[place] for row in rows if place in row.cells)
    return ["", *takewhile(lambda cell: not _is_value(cell), cells)][-1]


def _entries(rows: list[Row], place: int, name: str) -> list[str]:
    """The numbers of a column, without the totals below a list of IDs."""
    plain = (row.cells.get(place, "") for row in rows if not _says_total(row))
    shortest = min((len(cell) for cell in plain if _is_value(cell)), default=0)
    values: list[str] = []
    group = 0  # where the entries since the last total begin
    for row in rows:
        cell = row.cells.get(place, "")
        if not _is_value(cell):
            if re.search(r"\d", cell) and not (_WORD.search(cell) or _DATE.fullmatch(cell)):
                shown = cell[:_SHOWN_CHARACTERS]
                raise InputError(
                    f"{name}, row {row.number}: {shown!r} is not a number that can be read."
                )
        elif _says_total(row) and any(_totals(cell, values[at:], shortest) for at in (group, 0)):
            group = len(values)
            warnings.warn(
                f"{name}, row {row.number}: {cell} was left out, as the total of the rows above.",
                stacklevel=1,
            )
        else:
            values.append(cell)
    return values


def _says_total(row: Row) -> bool:
    words = [cell for cell in row.cells.values() if not _is_value(cell)]
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0]))


def _totals(cell: str, values: list[str], shortest: int) -> bool:
    """Whether `cell` is the count or the sum of the values, and not by chance.

    Sum is also a surname, and a lost person costs more than a total among the allowed values.
    `shortest` is the length of the column's shortest entry.
    """
    if shortest < _ID_CHARACTERS or not values:
        return False
    may_add = len(values) > 2 and all(map(str.isdecimal, [cell, *values]))
    is_sum = may_add and float(cell) == sum(map(float, values))
    return is_sum or (cell == str(len(values)) and len(cell) < shortest)


def _tidied(values: list[str]) -> list[str]:
    values = [value for value in values if not _TIME.fullmatch(value)] or values
    if all(re.fullmatch(r"[0-9]{3,}\.0", value) for value in values):  # IDs that were floats once
        return [value.removesuffix(".0") for value in values]
    return values
