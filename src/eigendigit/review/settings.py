"""The settings of the Read view, kept as they were typed, and the job that they stand for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.fields.form import Form
from eigendigit.fields.rule_options import MAX_COLUMN, parse_rules
from eigendigit.fields.rules import Rule
from eigendigit.fields.sums import Total, parse_totals
from eigendigit.reading.job import Job, Rules

Settings = dict[str, Any]
RosterOf = Callable[[int], list[str]]

DEFAULTS: Settings = {
    "layout": "page",  # or "form", for the forms below
    "rules": [],
    "total_row": "",
    "total_column": "",
    "decimal": "",
    "forms": [],
}
RULE_BOXES = "pattern", "range", "allowed"
_RULE: Settings = dict.fromkeys(("columns", *RULE_BOXES), "") | {"roster": {}}
_MOST_RULES = 200
_LABELS = {
    "columns": "Columns",
    "pattern": "Pattern",
    "range": "Range",
    "allowed": "Allowed values",
    "total_row": "Total rows",
    "total_column": "Total columns",
}


class BoxError(InputError):
    """A mistake in one box of the page. `where` is its path, such as ("rules", 0, "range")."""

    def __init__(self, message: str, *where: str | int) -> None:
        super().__init__(message)
        self.where = where


@contextmanager
def in_box(*where: str | int) -> Iterator[None]:
    """Put the label of a box before any mistake that the block finds."""
    try:
        yield
    except InputError as error:
        raise BoxError(f"{_LABELS[str(where[-1])]}: {error}", *where) from error


def shaped(given: object, defaults: Mapping[str, Any], what: str) -> dict[str, Any]:
    """A JSON object with just the keys of `defaults`, each of the same type."""
    if not isinstance(given, dict):
        raise InputError(f"{what} is a JSON object.")
    for key, value in given.items():
        if key not in defaults:
            raise InputError(f"{what} has no key {key!r}. It has: {', '.join(defaults)}.")
        if type(value) is not type(defaults[key]):
            raise InputError(f"{what} has {key!r} like {defaults[key]!r}, not {value!r:.40}.")
    return dict(defaults) | given


def as_id(value: object) -> int:
    if type(value) is not int or not 0 <= value < 2**63:
        raise InputError(f"An id is a whole number, not {value!r:.40}.")
    return value


def settings_of(given: object) -> Settings:
    """Settings of the right shape, whatever has been typed in their boxes."""
    settings = shaped(given, DEFAULTS, '"settings"')
    if len(settings["rules"]) > _MOST_RULES:
        raise InputError(f"There may be up to {_MOST_RULES} rules.")
    return settings | {"rules": [shaped(rule, _RULE, "A rule") for rule in settings["rules"]]}


def job_of(settings: Settings, roster_of: RosterOf, form_of: Callable[[int], Form]) -> Job:
    """The job, with the bundled reader. Boxes that its layout does not show are ignored."""
    layout, decimal = settings["layout"], settings["decimal"] or None
    if layout == "form":
        if not settings["forms"]:
            raise BoxError("Choose a form, or make one first.", "forms")
        return Job.of(decimal=decimal, forms=[form_of(as_id(id_)) for id_ in settings["forms"]])
    totals = (*_totals(settings, "row"), *_totals(settings, "column")) if layout == "table" else ()
    return Job.of(layout, _rules(settings["rules"], roster_of), totals=totals, decimal=decimal)


def _typed(
    boxes: Mapping[str, Any], roster_of: RosterOf, *where: str | int
) -> Iterator[tuple[str, Rules]]:
    """Each box that is filled. As in the command, its text may begin with columns of its own."""
    for name in RULE_BOXES:
        with in_box(*where, name):
            patterns, ranges, lists = ([boxes[name]] * (name == other) for other in RULE_BOXES)
            if name == "allowed" and boxes["roster"]:
                yield name, {None: Rule(allowed=roster_of(as_id(boxes["roster"].get("id"))))}
            elif boxes[name].strip():
                yield name, parse_rules(patterns, ranges, lists)


def _rules(rows: list[dict[str, Any]], roster_of: RosterOf) -> Rules:
    parts: dict[int | None, dict[str, Any]] = defaultdict(dict)
    for at, boxes in enumerate(rows):
        with in_box("rules", at, "columns"):
            columns = _columns(boxes["columns"])
        for name, rules in _typed(boxes, roster_of, "rules", at):
            for column, rule in rules.items():
                for one in columns if column is None else [column]:
                    if name in parts[one]:
                        which = f"column {one}" if one else "all columns"
                        message = f"Columns: an earlier rule has {_LABELS[name]} for {which}."
                        raise BoxError(message, "rules", at, "columns")
                    parts[one][name] = getattr(rule, name)
    return {column: Rule(**settings) for column, settings in parts.items()}


def _columns(text: str) -> list[int | None]:
    if text.strip().lower() in ("", "all"):
        return [None]
    try:
        columns = list(parse_rules([f"{text.replace('–', '-')}=#"], [], []))
    except InputError:
        columns = [None]
    if None in columns:
        raise InputError(
            f"count them from 1 at the left, up to {MAX_COLUMN}, and write 2, 2-5, 1,3 or all, "
            f"not {text!r}."
        )
    return columns


def _totals(settings: Settings, line: str) -> tuple[Total, ...]:
    """Spaces or semicolons part several totals, and so do commas where none has an `=`."""
    text = re.sub(r"\s*([-=+])\s*", r"\1", settings[f"total_{line}"])
    texts = re.findall(r"[^\s;]+" if "=" in text else r"[^\s;,]+", text)
    with in_box(f"total_{line}"):
        return parse_totals(texts, None) if line == "row" else parse_totals(None, texts)
