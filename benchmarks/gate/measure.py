"""Read a set with `ed.read`, and set each field beside its label."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import eigendigit as ed
from benchmarks.gate import sets
from benchmarks.gate.alignment import align
from benchmarks.gate.forms import read_copies
from benchmarks.gate.scoring import Outcome, is_right


def outcomes(name: str, half: str, sample: int | None = None, model: Any = None) -> list[Outcome]:
    """How each field of a half of a set fares, in at most `sample` of its pictures."""
    if name in sets.CROPS:
        return list(_read_crops(name, sets.sample(sets.crops(name, half), sample), model))
    if name in sets.FORMS:
        copies = sets.sample(sets.copies(name, half), sample)
        return list(read_copies(sets.form_file(name), copies, model))
    found = []
    for sheet in sets.sample(sets.sheets(name, half), sample):
        fields = list(ed.read(sheet.picture, sheet.layout, model, total_row=sheet.total_row))
        found += sheet_outcomes(name, sheet, fields)
    return found


def sheet_outcomes(name: str, sheet: sets.Sheet, fields: Sequence[ed.Field]) -> Iterator[Outcome]:
    matched = align(sheet.truth, fields)
    for row in sheet.scored_rows:
        for column, truth in enumerate(sheet.truth[row]):
            if field := matched.get((row, column)):
                agrees = is_right(name, field.text, truth)
                yield Outcome(sheet.picture, field.box, truth, field.text, field.status, agrees)
            else:
                yield Outcome(sheet.picture, None, truth, "", None, False)
    if sheet.complete:
        for field in fields:
            if field.text and field not in matched.values():
                yield Outcome(sheet.picture, field.box, None, field.text, field.status, False)


def _read_crops(name: str, crops: Sequence[tuple[Path, str]], model: Any) -> Iterator[Outcome]:
    fields = ed.read([path for path, _ in crops], layout="number", model=model)
    for (path, truth), field in zip(crops, fields, strict=True):
        agrees = is_right(name, field.text, truth)
        yield Outcome(path, None, truth, field.text, field.status, agrees)
