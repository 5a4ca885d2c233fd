"""What to read for: the one description that the library, the command and the web page build."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.data.pixels import Scan
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form
from eigendigit.fields.form_file import Forms, load_forms
from eigendigit.fields.roster import read_roster
from eigendigit.fields.rule_options import roster_named
from eigendigit.fields.rules import Bounds, Rule
from eigendigit.fields.sums import Total
from eigendigit.fields.values import DECIMAL_MARKS
from eigendigit.recognition.reader import Reader
from eigendigit.recognition.storage import load_reader

LAYOUTS = ("page", "number", "table")

Rules = Mapping[int | None, Rule]
Render = Callable[[Scan, list[Field]], Mapping[str, bytes]]


@dataclass(frozen=True)
class Job:
    """How to read some pages. Build one with `Job.of`.

    Attributes:
        layout: One of `LAYOUTS`.
        rules: The rule of each column that has its own, and under None that of the rest.
        reader: The model, loaded.
        model: The file that it came from. None for the bundled one, or one given in memory.
        render: Makes named image files of a page, such as an overlay, while its pixels are at
            hand.
        totals: The rows and columns of each table that add up others.
        decimal: "point" or "comma", for the likes of 1.250 where the page does not settle it.
        forms: The forms that the pages are copies of. They take the place of layout and rules.
    """

    layout: str
    rules: Rules
    reader: Reader
    model: str | None = None
    render: Render | None = None
    totals: tuple[Total, ...] = ()
    decimal: str | None = None
    forms: tuple[Form, ...] = ()

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise InputError(f"The layout is page, number or table, not {self.layout!r}.")
        if self.forms and (self.layout != "page" or self.rules or self.totals):
            raise InputError(
                "A form says where its fields are and what they hold, so it takes no layout, "
                "rules or totals. Put rules and checks in the form's file."
            )
        if self.totals and self.layout != "table":
            raise InputError("Totals are rows or columns of a table, so they need that layout.")
        if self.layout == "number" and (column := max(filter(None, self.rules), default=1)) > 1:
            raise InputError(f"There is a rule for column {column}, but one number has no columns.")
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise InputError(f"The decimal mark is point or comma, not {self.decimal!r}.")

    @classmethod
    def of(
        cls,
        layout: str = "page",
        rules: Rules | None = None,
        model: PathLike | Reader | None = None,
        render: Render | None = None,
        *,
        totals: tuple[Total, ...] = (),
        decimal: str | None = None,
        forms: Forms = None,
    ) -> "Job":
        """Check a description and load its model and forms."""
        file = str(Path(model).absolute()) if isinstance(model, str | os.PathLike) else None
        loaded, reader = load_forms(forms), load_reader(model)
        return cls(layout, dict(rules or {}), reader, file, render, totals, decimal, loaded)

    def rule_of(self, column: int) -> Rule | None:
        return self.rules.get(column, self.rules.get(None))


def rules_of(
    pattern: str | None,
    range: Bounds | None,
    allowed: Iterable[str | int] | PathLike | None,
    columns: Mapping[int, Rule] | None,
) -> Rules:
    """Rules as a program gives them. `fields.rule_options` takes them as people type them."""
    rules: dict[int | None, Rule] = {}
    if not (pattern is None and range is None and allowed is None):
        values = allowed if isinstance(allowed, Iterable) and not isinstance(allowed, str) else None
        if allowed is not None and values is None:
            values = read_roster(*roster_named(str(allowed)) or (str(allowed), None))
        rules[None] = Rule(pattern, range, values)
    for column, rule in (columns or {}).items():
        if not (isinstance(column, int) and column >= 1 and isinstance(rule, Rule)):
            raise InputError("`columns` maps column numbers, counted from 1, to `Rule` objects.")
        rules[column] = rule
    return rules


def render_all(renders: Iterable[Render], scan: Scan, fields: list[Field]) -> dict[str, bytes]:
    return {name: image for render in renders for name, image in render(scan, fields).items()}
