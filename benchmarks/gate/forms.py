"""Read the copies of a form, and set each field's value beside the true one."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import eigendigit as ed
from benchmarks.gate.scoring import Outcome
from eigendigit.fields.field import Value


def read_copies(
    form_file: Path, copies: Sequence[tuple[Path, dict[str, str]]], model: Any
) -> Iterator[Outcome]:
    """A copy that does not match its form has missed every field."""
    fields = ed.read([path for path, _ in copies], model=model, form=form_file)
    found = {(field.file, field.name): field for field in fields}
    for path, truth in copies:
        for name, label in truth.items():
            if field := found.get((str(path), name)):
                agrees = means(field.value, label)
                yield Outcome(path, field.box, label, field.text, field.status, agrees)
            else:
                yield Outcome(path, None, label, "", None, False)


def means(value: Value, label: str) -> bool:
    """Whether a field's value is the one that a label spells. A number may have leading zeros."""
    if isinstance(value, int | float):
        return label.lstrip("-").replace(".", "", 1).isdecimal() and float(label) == value
    return value == label
