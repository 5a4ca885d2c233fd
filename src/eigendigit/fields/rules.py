"""What a field is expected to hold: a pattern, a numeric range, a list of allowed values."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from eigendigit.base.errors import InputError
from eigendigit.fields.pattern import matches, parse

_DECIMAL = re.compile(r"-?([0-9]+|[0-9]*[.,][0-9]+)")
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}([.,])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")
_READABLE = re.compile(r"[-.,0-9]*[0-9]")

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True, init=False)
class Rule:
    """A rule steers a doubtful reading and flags one that breaks it. It never forces one.

    >>> Rule(pattern="#{1,3}", range=(0, 100)).objection("120")
    'outside the range 0 to 100'

    The range includes its ends, and None leaves an end open. Allowed values are compared as text,
    so 007 is not 7.
    """

    pattern: str | None
    range: Bounds | None
    allowed: frozenset[str] | None

    def __init__(
        self,
        pattern: str | None = None,
        range: Bounds | None = None,
        allowed: Iterable[str | int] | None = None,
    ) -> None:
        if pattern is not None:
            if not isinstance(pattern, str):
                raise InputError(f"A pattern is text, such as '#####', not {pattern!r}.")
            parse(pattern)
        object.__setattr__(self, "pattern", pattern)
        object.__setattr__(self, "range", None if range is None else _checked_range(range))
        object.__setattr__(self, "allowed", None if allowed is None else _checked_list(allowed))

    def objection(self, text: str) -> str:
        """Why `text` breaks the rule, or "" if it keeps it."""
        if self.allowed is not None and text not in self.allowed:
            return "not on the list of allowed values"
        if self.pattern is not None and not matches(self.pattern, text):
            return f"does not fit the pattern {self.pattern}"
        if self.range is not None:
            low, high = self.range
            if not any(_within(value, low, high) for value in _values(text)):
                if low is None or high is None:
                    return f"not at most {high:.15g}" if low is None else f"not at least {low:.15g}"
                return f"outside the range {low:.15g} to {high:.15g}"
        return ""


def _within(value: float, low: float | None, high: float | None) -> bool:
    return (low is None or low <= value) and (high is None or value <= high)


def _values(text: str) -> list[float]:
    """The numbers that a text may mean: 1,250 is one and a quarter, or over a thousand."""
    spellings = [text] if _DECIMAL.fullmatch(text) else []
    if grouped := _GROUPED.fullmatch(text):
        spellings.append(text.replace(grouped[1], ""))
    return [float(spelling.replace(",", ".")) for spelling in spellings]


def _checked_range(bounds: Bounds) -> Bounds | None:
    try:
        if isinstance(bounds, str):
            raise TypeError
        low, high = (None if end is None else float(end) for end in bounds)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"A range is two numbers, such as (0, 100), not {bounds!r}.") from error
    if not (-math.inf if low is None else low) <= (math.inf if high is None else high):
        raise InputError(f"The range {low} to {high} holds no number. Give the lower end first.")
    return None if low is None and high is None else (low, high)


def _checked_list(values: Iterable[str | int]) -> frozenset[str]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"Allowed values come as a list, such as ['12', '15'], not {values!r}.")
    texts = frozenset(str(value).strip() for value in values) - {""}
    if not texts:
        raise InputError("The list of allowed values is empty.")
    if odd := [text for text in texts if not _READABLE.fullmatch(text)]:
        raise InputError(f"The allowed value {min(odd)!r} is not a number, so it cannot be read.")
    return texts
