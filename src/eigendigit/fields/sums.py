"""Sums that should hold between fields: a form's checks, and the totals declared for a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, Protocol

from eigendigit.base.errors import InputError
from eigendigit.fields.alphabet import MINUS
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field
from eigendigit.fields.values import DECIMAL_MARKS, is_ambiguous, number_of

Lines = int | str | Iterable[int | str] | None  # how a program declares totals
_Run = dict[int, int]  # a table's column, or row: the indices of its cells by their number

_LINE = r" *([0-9]{1,6}|last) *"
_SPAN = re.compile(rf"{_LINE}(?:-{_LINE})?")
_LAST = -1
_TELLING = 2  # sums that must hold to show where the parts begin: one may hold by chance
_TOO_LARGE = 5  # times its total: a line of such numbers holds IDs or years, and is no part
ALSO = ", and in another sum "  # between the objections to a field that is in several failed sums


class Term(Protocol):
    """As much of a field, or of a reading, as a sum needs."""

    @property
    def text(self) -> str: ...
    @property
    def doubts(self) -> tuple[Doubt, ...]: ...


class Place(Protocol):
    """Where a term lies."""

    @property
    def table(self) -> int | None: ...
    @property
    def row(self) -> int: ...
    @property
    def column(self) -> int: ...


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

    def mark(self, page: Sequence[Term], decimal: str | None) -> str:
        """The decimal mark for its likes of 1.250: that given, or that which comes closest."""
        terms, marks = [page[i] for i in self.members], DECIMAL_MARKS.values()

        def miss(mark: str) -> Decimal:
            *parts, total = (number or Decimal(0) for number in _amounts(terms, mark))
            return abs(sum(parts) - total)

        if decimal or not any(is_ambiguous(term.text) for term in terms):
            return DECIMAL_MARKS[decimal or "point"]
        return min(marks, key=miss)

    def objection_on(self, page: Sequence[Term], decimal: str | None) -> str:
        """`objection`, to what is written on a page."""
        return self.objection(_amounts((page[i] for i in self.members), self.mark(page, decimal)))


def amount(text: str, is_doubted: bool, decimal: str | None) -> Decimal | None:
    """What a field adds to a sum: 0 if it is blank, and None if that is not known."""
    return number_of(text, decimal) if text or is_doubted else Decimal(0)


def _amounts(terms: Iterable[Term], mark: str) -> list[Decimal | None]:
    return [amount(term.text, bool(term.doubts), mark) for term in terms]


def objections(page: Sequence[Term], sums: Iterable[Sum], decimal: str | None) -> dict[int, str]:
    """For each member of a failed sum, the figures of every such sum that it is in."""
    found: dict[int, dict[str, None]] = defaultdict(dict)
    for one in sums:
        if objection := one.objection_on(page, decimal):
            for i in one.members:
                found[i][objection] = None
    return {i: ALSO.join(some) for i, some in found.items()}


def recheck(fields: Sequence[Field], sums: Iterable[Sum], decimal: str | None) -> list[Field]:
    """The fields after a correction: those of a failed sum are to review, and no others for it."""
    fields = [_without_objection(field) for field in fields]
    for i, objection in objections(fields, sums, decimal).items():
        if (field := fields[i]).status not in ("word", "error"):
            reason = "; ".join(filter(None, (objection, field.reason)))
            doubts = Doubt.SUM, *field.doubts
            fields[i] = replace(field, status="review", reason=reason, doubts=doubts)
    return fields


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


def table_sums(
    fields: Sequence[Field], totals: Sequence[Total], decimal: str | None = None
) -> list[Sum]:
    """The sums that some totals declare among the fields of a page."""
    return sums_among(fields, fields, totals, decimal)


def sums_among(
    places: Sequence[Place], page: Sequence[Term], totals: Sequence[Total], decimal: str | None
) -> list[Sum]:
    """A sum for each total that is written.

    Of several tables, they are meant for that in which most hold, or else the largest, and for any
    as wide. In another, such as a box for the class and the date, they count only if they hold.
    """
    members = defaultdict(list)
    for i, place in enumerate(places if totals else ()):
        if place.table:
            members[place.table].append(i)
    sums: dict[int, list[Sum]] = {table: [] for table in members}
    for table, cells in members.items():
        for line, across in ("row", "column"), ("column", "row"):
            runs: dict[int, _Run] = defaultdict(dict)
            for i in cells:
                runs[getattr(places[i], across)][getattr(places[i], line)] = i
            declared = [total for total in totals if total.line == line]
            sums[table] += _sums_along(list(runs.values()), page, declared)
    if len(sums) < 2:
        return [one for some in sums.values() for one in some]
    holding = {t: sum(not one.objection_on(page, decimal) for one in sums[t]) for t in sums}
    width = {t: max(places[i].column for i in cells) for t, cells in members.items()}
    main = max(sums, key=lambda t: (holding[t], len(members[t])))
    meant = (t for t in sums if width[t] == width[main] or 2 * holding[t] >= len(sums[t]))
    return [one for table in meant for one in sums[table]]


def _sums_along(runs: list[_Run], page: Sequence[Term], totals: list[Total]) -> Iterator[Sum]:
    def is_number(i: int) -> bool:  # the grade O reads as 0
        return bool(page[i].text) and Doubt.AMONG_WORDS not in page[i].doubts

    last = max((number for run in runs for number, i in run.items() if is_number(i)), default=0)
    numbers = [last if total.at == _LAST else total.at for total in totals]
    for total, at in zip(totals, numbers, strict=True):
        written = [run for run in runs if at in run and page[run[at]].text]
        first = 1 + max((other for other in numbers if other < at), default=0)
        spans = total.spans or [(_likeliest_start(written, page, first, at), at - 1)]
        for run in written:
            parts = tuple(i for n, i in run.items() if any(a <= n <= b for a, b in spans))
            if any(map(is_number, parts)):  # else it is a heading that is a number
                yield Sum(parts, run[at])


def _likeliest_start(runs: list[_Run], page: Sequence[Term], first: int, at: int) -> int:
    """Where most sums hold from. Without a telling number of those, past any IDs or years."""
    holding: Counter[int] = Counter()
    for run in runs:
        holding.update({n for mark in DECIMAL_MARKS.values() for n in _starts(run, page, at, mark)})
    best = max(range(first, at), key=holding.__getitem__, default=first)
    if holding[best] >= _TELLING:
        return best

    def exceeds(run: _Run, line: int) -> bool:
        part, total = (number_of(page[run[n]].text) if n in run else None for n in (line, at))
        return part is not None and total is not None and part > _TOO_LARGE * (abs(total) or 1)

    signs = (page[i].text[:1] for run in runs for n, i in run.items() if first <= n < at)
    lines = () if MINUS in signs else range(first, at - 1)  # large parts may cancel
    labels = (n for n in lines if 2 * sum(exceeds(run, n) for run in runs) > len(runs))
    return 1 + max(labels, default=first - 1)


def _starts(run: _Run, page: Sequence[Term], at: int, mark: str) -> Iterator[int]:
    """The lines from which a run adds up to its cell in the line `at`."""
    numbers = dict(zip(run, _amounts((page[i] for i in run.values()), mark), strict=True))
    left = numbers[at]
    for start in range(at - 1, 0, -1):
        if left is None or (part := numbers.get(start, Decimal(0))) is None:
            return
        left -= part
        if left == 0:
            yield start
