"""Rules as people type them: `#####`, `0..100`, `roster.csv`, each after an optional `2-4=`."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.fields.alphabet import ALPHABET, HALF
from eigendigit.fields.rules import Bounds, Rule

MAX_COLUMN = 1000

_COLUMNS = re.compile(r"\s*([0-9][-0-9, ]*)=(.*)", re.DOTALL)
_SPAN = re.compile(r" *([0-9]{1,9}) *(?:- *([0-9]{1,9}) *)?")
_NUMBER = rf"([-+]?(?:[0-9]{{1,30}}|[0-9]{{0,30}}(?:[.,][0-9]{{1,30}}|{HALF})))"
_RANGE = re.compile(rf"{_NUMBER}?(?:\.\.|:){_NUMBER}?|{_NUMBER}(?:-|–|to){_NUMBER}")


def parse_rules(
    patterns: Iterable[str],
    ranges: Iterable[str],
    allowed: Iterable[str],
    read_list: Callable[[str], list[str]] | None = None,
) -> dict[int | None, Rule]:
    """The rule of each column that has its own, and under None that of the rest.

    Allowed values are typed out, unless `read_list` is given to make sense of them.
    """
    parts: dict[int | None, dict[str, Any]] = defaultdict(dict)
    kinds: list[tuple[str, Iterable[str], Callable[[str], Any]]] = [
        ("pattern", patterns, str),
        ("range", ranges, _parse_range),
        ("allowed", allowed, read_list or split_values),
    ]
    for name, texts, parse in kinds:
        for text in texts:
            prefixed = _COLUMNS.fullmatch(text)
            value = parse((prefixed[2] if prefixed else text).strip())
            for column in _parse_columns(prefixed[1]) if prefixed else [None]:
                if name in parts[column]:
                    where = f"column {column}" if column else "all columns"
                    raise InputError(
                        f"There are two {name!r} rules for {where}. To give a column its own, "
                        "put its number first, as in 2=0..100."
                    )
                parts[column][name] = value
    return {column: Rule(**settings) for column, settings in parts.items()}


def split_values(text: str) -> list[str]:
    """Values typed in a line. Commas part them, unless spaces or semicolons do: "1,5 2 2,5"."""
    return re.split(r",?[\s;]+" if re.search(r"[\s;]", text) else ",", text.rstrip(","))


def roster_named(text: str) -> tuple[str, str | None] | None:
    """The file and column of FILE or FILE:COLUMN, or None for typed values such as 8:00,8:30."""
    is_file = os.path.isfile  # Path.is_file raises on a long list of values
    path, _, column = text.rpartition(":")
    if is_file(text):
        return text, None
    if is_file(path):
        return path, column or None
    return None if set("".join(split_values(text))) <= set(ALPHABET) else (text, None)


def _parse_range(text: str) -> Bounds:
    match = _RANGE.fullmatch("".join(text.split()))
    if not match or not any(match.groups()) or "..." in text:  # 0...5 may end at 5 or at .5
        raise InputError(f"A range is written as 0..100, -5..5 or 1.. with no end, not {text!r}.")
    ends = match[1] or match[3], match[2] or match[4]
    for end in ends:
        if end and re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", end):
            plain, decimal = end.replace(",", ""), end.replace(",", ".")
            raise InputError(f"In the range, {end} is ambiguous. Write {plain} or {decimal}.")
    low, high = (float(end.replace(",", ".").replace(HALF, ".5")) if end else None for end in ends)
    return low, high


def _parse_columns(text: str) -> list[int | None]:
    columns: list[int | None] = []
    for part in text.split(","):
        span = _SPAN.fullmatch(part)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= MAX_COLUMN or len(columns) > MAX_COLUMN:
            raise InputError(
                f"Columns count from 1 to {MAX_COLUMN}, and are written as 2, 2-5 or 1,3, "
                f"not {text!r}."
            )
        columns += range(first, last + 1)
    return columns
