"""Sums that should hold between fields: a form's checks, and the totals declared for a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from eigendigit.base.errors import InputError

Lines = int | str | Iterable[int | str] | None  # how a program declares totals

_LINE = r" *([0-9]{1,6}|last) *"
_SPAN = re.compile(rf"{_LINE}(?:-{_LINE})?")
_LAST = -1


@dataclass(frozen=True)
class Sum:
    """Some fields should add up to another. Each is an index into the fields of a page."""

    parts: tuple[int, ...]
    total: int
    within: float = 0  # how far off the total may be, where people round it

    @property
    def members(self) -> tuple[int, ...]:
        return (*self.parts, self.total)

    def holds(self, added: Decimal, written: Decimal) -> bool:
        return abs(added - written) <= Decimal(str(self.within))


def objection(added: Decimal, written: Decimal) -> str:
    """What is said of each field of a sum that fails."""
    return f"the parts add up to {added:f}, but the total is {written:f}"


@dataclass(frozen=True)
class Total:
    """A table's column that adds up each row, or its row that adds up each column.

    Attributes:
        line: Which of the two it is.
        at: Its number, from 1. The last is −1.
        spans: The first and last line of each run that it adds up. With none, it adds up the
            numbers before it, back to a heading or the total before.
    """

    line: Literal["row", "column"]
    at: int
    spans: tuple[tuple[int, int], ...] = ()

    def __str__(self) -> str:
        """As it is typed."""
        spans = ",".join(f"{a}-{b}" if a != b else str(a) for a, b in self.spans)
        return f"{self.at}={spans}".rstrip("=").replace(f"{_LAST}", "last", self.at == _LAST)


def parse_totals(rows: Lines, columns: Lines) -> tuple[Total, ...]:
    """Totals as people type them: `14`, `last`, `7=2-6` or `7=2,4-6`."""
    return (*_parse("row", rows), *_parse("column", columns))


def _parse(line: Literal["row", "column"], texts: Lines) -> Iterator[Total]:
    listed: Sequence[object] = (
        [] if texts is None else [texts] if isinstance(texts, int | str) else list(texts)
    )
    for text in listed:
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
