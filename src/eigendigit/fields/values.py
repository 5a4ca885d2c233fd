"""What a text means: a number, an ID, a date or a time. Its column is the evidence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal

from eigendigit.fields.alphabet import COMMA, HALF, POINT
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field, Value

DECIMAL_MARKS = {"point": POINT, "comma": COMMA}

EXACT_DIGITS = 15  # the most that a float, and so a spreadsheet, keeps
_PADDED_ID = 4  # digits. Boxes pad counts to 07 or 069, but 0714 and 02138 name something
_LONG_ID = 10  # digits. Nobody writes billions without grouping them
_ALIKE = 0.8  # the share of a column's numbers that are as long as its IDs, if all are IDs
_DWARFED = 100  # a smaller number is more than a power of ten from any that has thousands
_CLEAR_IN_FORM = frozenset({Doubt.DIGIT, Doubt.SUM})  # doubts that leave marks and length sure

_SPELLINGS = {
    decimal: re.compile(
        rf"[-+]?(?=.*\d)(\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d+)?", re.ASCII
    )
    for decimal, group in ((POINT, COMMA), (COMMA, POINT))
}
_TIME = re.compile(r"([01]?\d|2[0-3])(:[0-5]\d){1,2}")
_DATES = {  # with the year in full: 19/10/23 may be of 2019 or 2023
    "dmy": re.compile(r"(?P<day>\d\d?)([-./])(?P<month>\d\d?)\2(?P<year>[12]\d{3})"),
    "mdy": re.compile(r"(?P<month>\d\d?)([-./])(?P<day>\d\d?)\2(?P<year>[12]\d{3})"),
    "ymd": re.compile(r"(?P<year>[12]\d{3})([-./])(?P<month>\d\d?)\2(?P<day>\d\d?)"),
}


def numbers_of(text: str) -> dict[str, Decimal]:
    """The number that a text spells under each decimal mark that it can have."""
    if re.fullmatch(rf"[-+]?\d*{HALF}", text):
        return dict.fromkeys(_SPELLINGS, Decimal(text.replace(HALF, ".5")))
    return {
        mark: Decimal(text.replace(COMMA if mark == POINT else POINT, "").replace(mark, POINT))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def number_of(text: str, decimal: str | None = None) -> Decimal | None:
    """The number that a text spells, or None if it spells none, or may be either of two.

    `decimal` is the decimal mark, where that is known. It matters only to the likes of 1.250.
    """
    numbers = numbers_of(text)
    if len(set(numbers.values())) > 1:
        return numbers[decimal] if decimal else None
    return next(iter(numbers.values()), None)


def is_ambiguous(text: str) -> bool:
    """Whether a text is either of two numbers, as 1.250 is."""
    return len(set(numbers_of(text).values())) > 1


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """The decimal mark, "." or ",", that some texts settle, as 7.5 or 1,250,000 does.

    None if no text shows it, or if they disagree.
    """
    return _only({mark for text in texts if (mark := _only(set(numbers_of(text))))})


def with_values(fields: Sequence[Field], decimal: str | None = None) -> list[Field]:
    """A page's fields, each with its value. A form's fields keep what their kind gave them.

    `decimal` is a key of `DECIMAL_MARKS`, for columns that do not show their own mark. No column
    speaks for another: one may hold prices, and the next counts in thousands.
    """
    members: dict[tuple[int | None, int], list[Field]] = defaultdict(list)
    for field in fields:
        if field.name is None and field.text:
            members[field.table, field.column].append(field)
    fallback = DECIMAL_MARKS.get(decimal or "")
    columns = {key: _Column(column, fallback) for key, column in members.items()}

    def value_of(field: Field) -> Value:
        return columns[field.table, field.column].value_of(field.text) if field.text else None

    return [replace(f, value=value_of(f)) if f.name is None else f for f in fields]


class _Column:
    """How one column writes its values. Only its sure fields have a say in that."""

    def __init__(self, fields: Sequence[Field], fallback: str | None) -> None:
        sure = [field.text for field in fields if _is_clear_in_form(field)]
        marked = [text for text in sure if not text.isdecimal()]
        self._mark, self._fallback = decimal_mark_of(marked), fallback
        self._may_be_misread = _may_be_misread(marked)
        self._order = _only({order for text in marked if (order := _only(set(_dates_of(text))))})
        # Nothing is named 0000, so a column that has it holds counts, however they are padded.
        self._holds_counts = any(len(text) >= _PADDED_ID and not text.strip("0") for text in sure)
        lengths = Counter(len(field.text) for field in fields if field.text.isdecimal())
        self._holds_ids = any(
            self._is_id(text) and lengths[len(text)] >= _ALIKE * len(fields) for text in sure
        )

    def value_of(self, text: str) -> Value:
        if self._is_id(text) or (self._holds_ids and text.isdecimal()):
            return text
        if (number := number_of(text, self._mark_for(text))) is not None:
            _, digits, exponent = number.as_tuple()
            if len(digits) > EXACT_DIGITS:
                return text
            return int(number) if exponent == 0 else float(number) + 0.0  # never −0.0
        if _TIME.fullmatch(text):
            return text if text[2] == ":" else f"0{text}"
        dates = _dates_of(text)
        return _only(set(dates.values())) or dates.get(self._order or "")

    def _mark_for(self, text: str) -> str | None:
        """13,520 among 12.338 and 9.85 is likelier a misread point than thirteen thousand."""
        if self._mark is None or (self._may_be_misread and self._mark not in text):
            return self._fallback
        return self._mark

    def _is_id(self, text: str) -> bool:
        digits = text.removeprefix("+")  # as a telephone number has
        if not (digits.isdecimal() and digits.strip("0")):
            return False
        is_padded = text[0] == "0" and len(text) >= _PADDED_ID and not self._holds_counts
        return is_padded or len(digits) >= _LONG_ID


def _may_be_misread(texts: Sequence[str]) -> bool:
    """Whether a column's 1.250 may have decimals though its mark is the comma, or the reverse.

    A point and a comma look alike. So it may where both stand before three last digits, and where
    the mark is shown only by a few numbers that thousands would dwarf: one 4,5 among many 1.250.
    """
    shown = [number for text in texts if len(n := numbers_of(text)) == 1 for number in n.values()]
    is_dwarfed = all(abs(number) < _DWARFED for number in shown)
    is_mixed = len({text[-4] for text in texts if re.fullmatch(r"[-+]?\d*[.,]\d{3}", text)}) > 1
    return is_mixed or (is_dwarfed and sum(map(is_ambiguous, texts)) > len(shown))


def _is_clear_in_form(field: Field) -> bool:
    return field.status == "ok" or (bool(field.doubts) and _CLEAR_IN_FORM.issuperset(field.doubts))


def _dates_of(text: str) -> dict[str, str]:
    """The real date that a text is in each order of day, month and year, as 2023-10-19."""
    dates = {}
    for order, spelling in _DATES.items():
        if parts := spelling.fullmatch(text):
            with suppress(ValueError):
                dates[order] = str(date(*map(int, parts.group("year", "month", "day"))))
    return dates


def _only(choices: set[str]) -> str | None:
    return choices.pop() if len(choices) == 1 else None
