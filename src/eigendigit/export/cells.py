"""A field as the cell of a spreadsheet: a typed value, shown the way it was written."""

import re
from contextlib import suppress
from datetime import date, time
from decimal import Decimal

from eigendigit.fields.alphabet import COMMA, POINT
from eigendigit.fields.field import Field, Value
from eigendigit.fields.values import numbers_of

Content = Value | date | time


def plain(field: Field) -> Value:
    """Its value, or its text if it has none: what was written never drops out."""
    return field.text or None if field.value is None else field.value


def typed(field: Field) -> Content:
    """As `plain`, with dates and times as such."""
    value = field.value
    if isinstance(value, str) and re.fullmatch(r"\d\d(:\d\d){1,2}", value):
        with suppress(ValueError):
            return time.fromisoformat(value)
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return date.fromisoformat(value)
    return plain(field)


def number_format(text: str, value: float) -> str:
    """The format that keeps a number's decimals, padding, grouping and plus sign."""
    spelt = [pair for pair in numbers_of(text).items() if pair[1] == Decimal(str(value))]
    if not spelt:
        return "General"
    mark, number = spelt[0]
    whole = text.lstrip("+-").partition(mark)[0]
    if POINT in whole or COMMA in whole:
        shown = "#,##0"
    else:
        shown = "0" * len(whole) if whole.isdecimal() and whole[0] == "0" else "0"
    if places := len(f"{number:f}".partition(POINT)[2]):
        shown += "." + "0" * places
    if text[0] == "+":
        return f"+{shown};-{shown}"
    return "General" if shown == "0" else shown  # so that a correction may have decimals
