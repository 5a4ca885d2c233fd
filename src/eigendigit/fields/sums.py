"""Sums that should hold between fields: a form's checks, and the totals declared for a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field
from eigendigit.fields.values import DECIMAL_MARKS, number_of

Lines = int | str | Iterable[int | str] | None  # how a program declares totals

_LINE = r" *([0-9]{1,6}|last) *"
_SPAN = re.compile(rf"{_LINE}(?:-{_LINE})?")
_LAST = -1
_TELLING = 2  # sums that must hold to show where the parts begin: one may hold by chance


@dataclass(frozen=True)
class Sum:
    """Some fields should add up to another. Each is an index into the fields of a page."""

    parts: tuple[int, ...]
    total: int
    within: float = 0  # how far off the total may be, where people round it

    @property
    def members(self) -> tuple[int, ...]:
        return (*self.parts, self.total)

    def allows(self, difference: Decimal) -> bool:
        return abs(difference) <= Decimal(str(self.within))

    def objection(self, numbers: Sequence[Decimal | None]) -> str:
        """Why its members' numbers fail it, or "" if they do not, or if one is not known."""
        known = [number for number in numbers if number is not None]
        if len(known) < len(numbers) or self.allows((added := sum(known[:-1])) - known[-1]):
            return ""
        return f"the parts add up to {Decimal(added):f}, but the total is {known[-1]:f}"


def amount(text: str, is_doubted: bool, decimal: str | None) -> Decimal | None:
    """What a field adds to a sum: 0 if it is blank, and None if that is not known."""
    return number_of(text, decimal) if text or is_doubted else Decimal(0)


def recheck(fields: Sequence[Field], sums: Iterable[Sum], decimal: str | None) -> list[Field]:
    """The fields after a correction: those of a failed sum are to review, and no others for it."""
    fields = [_without_objection(field) for field in fields]
    mark = DECIMAL_MARKS.get(decimal or "")
    numbers = [amount(field.text, bool(field.doubts), mark) for field in fields]
    for one in sums:
        if objection := one.objection([numbers[i] for i in one.members]):
            for i in one.members:
                fields[i] = _with_objection(fields[i], objection)
    return fields


def _with_objection(field: Field, objection: str) -> Field:
    if Doubt.SUM in field.doubts or field.status in ("word", "error"):
        return field
    reason = "; ".join(filter(None, (objection, field.reason)))
    return replace(field, status="review", reason=reason, doubts=(Doubt.SUM, *field.doubts))


def _without_objection(field: Field) -> Field:
    if Doubt.SUM not in field.doubts:
        return field
    at, reasons = field.doubts.index(Doubt.SUM), field.reason.split("; ")
    reason = "; ".join(reasons[:at] + reasons[at + 1 :])
    field = replace(field, reason=reason, doubts=field.doubts[:at] + field.doubts[at + 1 :])
    return field if field.doubts else replace(field, status="ok" if field.text else "blank")


@dataclass(frozen=True)
class Total:
    """A table's column that adds up each row, or its row that adds up each column.

    Attributes:
        line: Which of the two it is.
        at: Its number, from 1. The last is −1.
        spans: The first and last line of each run that it adds up. With none, it adds up the
            lines before it, as far back as makes most sums hold: that leaves out IDs or years.
    """

    line: Literal["row", "column"]
    at: int
    spans: tuple[tuple[int, int], ...] = ()

    @property
    def furthest(self) -> int:
        """The highest line that it names."""
        return max([self.at, *(last for _, last in self.spans)])

    def __str__(self) -> str:
        """As it is typed."""
        spans = ",".join(f"{a}-{b}" if a != b else str(a) for a, b in self.spans)
        return f"{self.at}={spans}".rstrip("=").replace(f"{_LAST}", "last", self.at == _LAST)


def parse_totals(rows: Lines, columns: Lines) -> tuple[Total, ...]:
    """Totals as people type them: `14`, `last`, `7=2-6` or `7=2,4-6`."""
    return (*_parse("row", rows), *_parse("column", columns))


def _parse(line: Literal["row", "column"], texts: Lines) -> Iterator[Total]:
    if texts is None:
        return
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        total, equals, parts = str(text).lower().partition("=")
        at = re.fullmatch(_LINE, total)
        found = [_SPAN.fullmatch(part) for part in re.split("[,+]", parts)] if equals else []
        spans = [(_number(span[1]), _number(span[2] or span[1])) for span in found if span]
        if not (at and _number(at[1]) and len(spans) == len(found)) or not all(
            0 < first <= last and not first <= _number(at[1]) <= last for first, last in spans
        ):
            raise InputError(
                f"A total {line} is written as 7, last, or 7=2-6 to say what it adds up, "
                f"not {text!r}."
            )
        yield Total(line, _number(at[1]), tuple(spans))


def _number(text: str) -> int:
    return _LAST if text == "last" else int(text)


class Cell(NamedTuple):
    """As much of a field as its table's totals need."""

    table: int | None
    row: int
    column: int
    text: str
    number: Decimal | None  # see `amount`


def table_sums(
    fields: Sequence[Field], totals: Sequence[Total], decimal: str | None = None
) -> list[Sum]:
    """The sums that some totals declare among the fields of a page."""
    mark = DECIMAL_MARKS.get(decimal or "")
    cells = [
        Cell(f.table, f.row, f.column, f.text, amount(f.text, bool(f.doubts), mark)) for f in fields
    ]
    return cell_sums(cells, totals)


def cell_sums(cells: Sequence[Cell], totals: Sequence[Total]) -> list[Sum]:
    """A sum for each total that is written. A table that is too small for a total has none."""
    sums = []
    for line in ("row", "column"):
        declared = [total for total in totals if total.line == line]
        tables: dict[int, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
        for i, cell in enumerate(cells if declared else ()):
            if cell.table:
                across, along = (
                    (cell.column, cell.row) if line == "row" else (cell.row, cell.column)
                )
                tables[cell.table][across][along] = i
        for table in tables.values():
            sums += _sums_along(list(table.values()), cells, declared)
    return sums


def _sums_along(
    runs: list[dict[int, int]], cells: Sequence[Cell], totals: list[Total]
) -> Iterator[Sum]:
    """`runs` are a table's columns, or rows, each as the indices of its cells by their number."""
    last = max(number for run in runs for number, i in run.items() if cells[i].text or number == 1)
    numbers = [last if total.at == _LAST else total.at for total in totals]
    for total, at in zip(totals, numbers, strict=True):
        written = [run for run in runs if at in run and cells[run[at]].text]
        first = 1 + max((other for other in numbers if other < at), default=0)
        spans = total.spans or [(_likeliest_start(written, cells, first, at), at - 1)]
        for run in written:
            parts = tuple(i for n, i in run.items() if any(a <= n <= b for a, b in spans))
            if any(cells[i].text for i in parts):  # else it is a heading that is a number
                yield Sum(parts, run[at])


def _likeliest_start(runs: list[dict[int, int]], cells: Sequence[Cell], first: int, at: int) -> int:
    holding: Counter[int] = Counter()
    for run in runs:
        left = cells[run[at]].number
        for start in range(at - 1, first - 1, -1):
            part = cells[run[start]].number if start in run else Decimal(0)
            if left is None or part is None:
                break
            left -= part
            holding[start] += left == 0
    best = max(holding, key=lambda start: (holding[start], -start), default=first)
    return best if holding[best] >= _TELLING else first
