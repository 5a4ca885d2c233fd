"""What a text means."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from eigendigit.fields.alphabet import COMMA, HALF, POINT
from eigendigit.fields.field import Field

DECIMAL_MARKS = {"point": POINT, "comma": COMMA}


def number_of(text: str, decimal: str | None = None) -> Decimal | None:
    """The number that a text spells, or None if it spells none, or may be either of two.

    `decimal` is the decimal mark, where that is known. It matters only to the likes of 1.250.
    """
    if re.fullmatch(rf"[-+]?\d*{HALF}", text):
        return Decimal(text.replace(HALF, ".5"))
    numbers = {mark: _spelt_with(mark, text) for mark in DECIMAL_MARKS.values()}
    possible = {number for number in numbers.values() if number is not None}
    if len(possible) > 1:
        return numbers[decimal] if decimal else None
    return possible.pop() if possible else None


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """The decimal mark, "." or ",", that some texts settle, as 7.5 or 1,250,000 does.

    None if no text shows it, or if they disagree.
    """
    shown = set()
    for text in texts:
        marks = [mark for mark in DECIMAL_MARKS.values() if _spelt_with(mark, text) is not None]
        if len(marks) == 1:
            shown.update(marks)
    return shown.pop() if len(shown) == 1 else None


def _spelt_with(decimal: str, text: str) -> Decimal | None:
    group = COMMA if decimal == POINT else POINT
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)"
    if not re.fullmatch(rf"[-+]?({whole}|{whole}?[{decimal}]\d+)", text):
        return None
    return Decimal(text.replace(group, "").replace(decimal, POINT))


def with_values(fields: Sequence[Field], decimal: str | None = None) -> list[Field]:
    """A page's fields, each with its value. `decimal` is a key of `DECIMAL_MARKS`."""
    numbers = (number_of(field.text, DECIMAL_MARKS.get(decimal or "")) for field in fields)
    return [
        replace(field, value=None if number is None else float(number))
        for field, number in zip(fields, numbers, strict=True)
    ]
