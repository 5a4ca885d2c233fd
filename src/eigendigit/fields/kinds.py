"""What a form's field expects: the rule that steers its reading, and what its text means.

>>> value_of(FormField("day", (0, 0, 90, 20), "date", order="dmy"), "19/10/23")
'2023-10-19'

`decimal` is "point" or "comma" throughout, where the user has said which is the decimal mark.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from typing import Any, get_args

from eigendigit.fields.alphabet import COMMA, DIGITS, HALF, POINT, is_readable
from eigendigit.fields.automaton import Automaton, Machine
from eigendigit.fields.derivatives import pattern_automaton
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Value
from eigendigit.fields.form import FormField, Order
from eigendigit.fields.rules import Rule
from eigendigit.fields.values import DECIMAL_MARKS, number_of

NUMBERS = ("integer", "decimal")  # the kinds that can be added up

_YEARS = range(1800, 2100)  # any other is a slip of the pen, or of the reader
_YEARS_AHEAD = 10  # a year of two digits is at most so far in the future
_WIDEST = 6  # places that an allowed number may be padded to with zeros

_DAY, _MONTH, _YEAR = "(0?[1-9]|[12]#|3[01])", "(0?[1-9]|1[0-2])", "(1[89]|20)?##"
_TWO_PLACES = {"d": "(0[1-9]|[12]#|3[01])", "m": "(0[1-9]|1[0-2])", "y": _YEAR}
_SPELLINGS = {
    "integer": "[-+]?(#+|[1-9]#{0,2}([.,]###)+)",
    "decimal": f"[-+]?(#+|#*[.,]#+|#*{HALF}|[1-9]#{{0,2}}([.,]###)+([.,]#+)?)",
    "id": "#+([-/.]#+)*",
    "time": "([01]?#|2[0-3])([:.,][0-5]#(:[0-5]#)?|[0-5]#)",
}
_NOT_OF_ITS_KIND = {
    "integer": "not a whole number",
    "decimal": "not a number",
    "id": "not an ID",
    "date": "not a real date",
    "time": "not a real time",
    "picture": "not a picture",
}


def value_of(field: FormField, text: str, decimal: str | None = None) -> Value:
    """What a text means there. None if it is blank, not of the field's kind, or ambiguous."""
    values = _meanings(field, text, decimal)
    values = [value for value in values if not _unexpected(field, value)] or values
    return values[0] if len(values) == 1 else None


def objection(field: FormField, text: str, decimal: str | None = None) -> str:
    """Why a text does not belong in a field, or "" if it does."""
    if not text:
        return "it is required, but blank" if field.required else ""
    if not (values := _meanings(field, text, decimal)):
        return _NOT_OF_ITS_KIND[field.kind]
    if field.pattern and not pattern_automaton(field.pattern).matches(text):
        return f"does not fit the pattern {field.pattern}"
    expected = [value for value in values if not _unexpected(field, value)]
    if len(expected) > 1:
        return f"it may mean {' or '.join(map(_shown, expected))}"
    return "" if expected else _unexpected(field, values[0])


def is_signed(field: FormField) -> bool | None:
    """Whether a dash before the figures is a minus sign, or None if the form does not say."""
    if field.kind not in NUMBERS:
        return False
    if field.allowed:
        return any(text.startswith("-") for text in field.allowed)
    if field.range:
        return float("-inf" if field.range[0] is None else field.range[0]) < 0
    return pattern_automaton(field.pattern).step(1, "-") is not None if field.pattern else None


class Steering(Rule):
    """The texts that a field's reading is steered to. Why one fails is for `objection` to say."""

    _whole: Automaton

    def __init__(self, field: FormField) -> None:
        numeric: Any = field.range if field.kind in NUMBERS else None
        super().__init__(field.pattern, numeric, _allowed_texts(field))
        machines: list[Machine] = (
            [super().automaton, _Luhn()] if field.luhn else [super().automaton]
        )
        if not (field.pattern or self.allowed):
            machines.append(pattern_automaton(_SPELLINGS.get(field.kind) or _dates(field.order)))
        object.__setattr__(self, "_whole", Automaton(*machines))

    @property
    def automaton(self) -> Automaton:
        return self._whole

    @property
    def gives_form(self) -> bool:
        return True

    def objection(self, text: str) -> str:
        return "" if self._whole.matches(text) else Doubt.UNUSUAL.sentence


def steering_of(field: FormField) -> Rule:
    """The rule to read a field under. A `picture` is not read, and has none."""
    return _shared(replace(field, name="", box=(0, 0, 0, 0)))


_shared = lru_cache(256)(Steering)  # an automaton gets quicker with use


def _meanings(field: FormField, text: str, decimal: str | None) -> list[Any]:
    """Every value of the field's kind that the text may stand for."""
    match field.kind:
        case "integer":
            spelt = pattern_automaton(_SPELLINGS["integer"]).matches(text)
            return [int(re.sub("[.,]", "", text))] if spelt else []
        case "decimal":  # the kind says that a lone point is decimal, but 1,250 may be either
            given = DECIMAL_MARKS.get(decimal or "")
            marks = [given] if given else [POINT, COMMA] if COMMA in text else [POINT]
            numbers = {number_of(text, mark) for mark in marks}
            return sorted((float(number) for number in numbers if number is not None), key=abs)
        case "id":
            return [text] if is_readable(text) else []
        case "date":
            orders = [field.order] if field.order else get_args(Order)
            return sorted({day for order in orders if (day := _date(text, order))})
        case "time":
            return [moment] if (moment := _time(text)) else []
    return []


def _unexpected(field: FormField, value: Any) -> str:
    if field.allowed and value not in _allowed_values(field):
        return "not on the roster" if field.kind == "id" else "not on the list of allowed values"
    if field.luhn and not Automaton(_Luhn()).matches(value):
        return "its check digit is wrong"
    low, high = field.range or (None, None)
    size: Any = number_of(value) if field.kind == "id" else value
    if low is not None and (size is None or size < low):
        return f"not at least {_shown(low)}" if high is None else _outside(low, high)
    if high is not None and (size is None or size > high):
        return f"not at most {_shown(high)}" if low is None else _outside(low, high)
    return ""


def _outside(low: Value, high: Value) -> str:
    return f"outside the range {_shown(low)} to {_shown(high)}"


def _shown(value: Value) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


@lru_cache(1024)
def _allowed_values(field: FormField) -> frozenset[Any]:
    return frozenset(value for text in field.allowed or () for value in listed_as(field, text))


def listed_as(field: FormField, text: str) -> list[Any]:
    """The values that an entry of `allowed` stands for: none, if it is not of the field's kind."""
    return _meanings(field, text, None)


def _allowed_texts(field: FormField) -> frozenset[str] | None:
    """The ways to write the allowed values. Dates and times have too many to list."""
    if not field.allowed or field.kind not in (*NUMBERS, "id"):
        return None
    if field.kind == "id":
        return frozenset(field.allowed)
    return frozenset(text for value in _allowed_values(field) for text in _ways_to_write(value))


def _ways_to_write(value: float) -> Iterator[str]:
    whole, _, places = f"{abs(Decimal(str(value))).normalize():f}".partition(POINT)
    ends = [mark + (places or "0") + zero for mark in (POINT, COMMA) for zero in ("", "0")]
    ends += [HALF] if places == "5" else [] if places else [""]
    starts = {whole.zfill(width) for width in range(_WIDEST + 1)} | {whole.lstrip("0")}
    texts = (start + end for start in starts for end in ends if start or places)
    return ("-" * (value < 0) + text for text in texts)


def _dates(order: Order | None) -> str:
    """The pattern of a date: with marks between its parts, or in six or eight places without."""
    if order is None:
        return "#{1,4}[-./]#{1,2}[-./]#{1,4}|#{6}|#{8}"
    parts = {"d": _DAY, "m": _MONTH, "y": _YEAR}
    marked = "[-./]".join(parts[part] for part in order)
    return f"{marked}|{''.join(_TWO_PLACES[part] for part in order)}|20##-##-##"


def _date(text: str, order: str) -> str | None:
    year = r"(\d\d|\d{4})"
    marked = "[-./,]".join(year if part == "y" else r"(\d\d?)" for part in order)
    packed = "".join(year if part == "y" else r"(\d\d)" for part in order)
    if found := re.fullmatch(r"(\d{4})[-./](\d\d?)[-./](\d\d?)", text):  # only one order starts so
        order = "ymd"
    elif not (found := re.fullmatch(marked, text) or re.fullmatch(packed, text)):
        return None
    parts = dict(zip(order, found.groups(), strict=True))
    latest, written = date.today().year + _YEARS_AHEAD, int(parts["y"])
    full = latest - (latest - written) % 100 if len(parts["y"]) == 2 else written
    try:
        return date(full, int(parts["m"]), int(parts["d"])).isoformat() if full in _YEARS else None
    except ValueError:
        return None


def _time(text: str) -> str | None:
    if not (found := re.fullmatch(r"(\d\d?)(?:[:.,](\d\d)(?::(\d\d))?|(\d\d))", text)):
        return None
    try:
        moment = time(int(found[1]), int(found[2] or found[4]), int(found[3] or 0))
    except ValueError:
        return None
    return moment.isoformat("seconds" if moment.second else "minutes")


class _Luhn:
    """A state is two sums, modulo 10: if the last digit so far is not doubled, and if it is."""

    start = (0, 0)

    def step(self, state: tuple[int, int], character: str) -> tuple[int, int]:
        if character not in DIGITS:
            return state
        digit = int(character)
        return (state[1] + digit) % 10, (state[0] + sum(divmod(2 * digit, 10))) % 10

    def accepts(self, state: tuple[int, int]) -> bool:
        return state[0] == 0
