"""The labelled sets, and their development and test halves."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchmarks.gate.scoring import BLANK, ILLEGIBLE, NO_NUMBER
from benchmarks.harness import DATA

T = TypeVar("T")

HALVES = ("development", "test", "all")
CROPS = (
    "clinic-cells",
    "cheque-amounts",
    "exam-marks",
    "european-digits",
    "phone-digits",
    "register-cells",
    "tablet-numbers",
)
RECORDS = ("rainfall", "rainfall-totals", "bulletin")
SHEETS = ("pages", "tally-columns", "grid-photos", "class-lists", *RECORDS)
FORMS = ("tally-sheet", "exam-cover", "score-card")
NAMES = (*CROPS, *SHEETS, *FORMS)

# Of the European digits. The bundled model learns from the other ten writers.
DEVELOPMENT_WRITERS = ("w03", "w10", "w18")
TEST_WRITERS = ("w06", "w13", "w19")

_BULLETIN_UNLABELLED = 6  # columns of wind, sky and sea, between the CSV's fifth and sixth


@dataclass(frozen=True)
class Sheet:
    """A page or table with its labels.

    Attributes:
        truth: The labels, row by row.
        scored_rows: The rows of `truth` in this half. The others only help to align.
        complete: Whether the labels cover all the writing, so that any other number is invented.
        total_row: The row that is declared to add up the columns.
    """

    picture: Path
    layout: str
    truth: list[list[str]]
    scored_rows: Sequence[int]
    complete: bool
    total_row: str | None = None


def crops(name: str, half: str) -> list[tuple[Path, str]]:
    """The pictures of one number each in a half of a set, with their labels."""
    rows = _records(DATA / name / "labels.csv")
    if name == "european-digits":
        writers = sum(_half([DEVELOPMENT_WRITERS, TEST_WRITERS], half), ())
        rows = [row for row in rows if row["writer"] in writers]
    elif name == "tablet-numbers":
        writers = _half(sorted({row["writer"] for row in rows}), half)
        rows = [row for row in rows if row["writer"] in writers]
    else:
        rows = _half(rows, half)
    return [(DATA / name / row["file"], row["text"]) for row in rows]


def sheets(name: str, half: str) -> list[Sheet]:
    """Alternate pictures of a set, or alternate rows if it has one picture."""
    if name in RECORDS:
        name, _, totals = name.partition("-")
        truth = [[NO_NUMBER, *row[1:]] for row in _rows(DATA / "tables" / f"{name}.csv")[1:]]
        if name == "bulletin":
            truth = [row[:5] + [ILLEGIBLE] * _BULLETIN_UNLABELLED + row[5:] for row in truth]
        rows = _half(range(len(truth)), half)
        picture = DATA / "tables" / f"{name}.jpg"
        return [Sheet(picture, "table", truth, rows, False, "last" if totals else None)]
    if name == "class-lists":
        files = _half(sorted((DATA / "tables").glob("class-list-*.csv")), half)
        return [_whole(file.with_suffix(".png"), "table", _rows(file), True) for file in files]
    rows = _half(_records(DATA / name / "labels.csv"), half)
    return [_labelled_sheet(name, row) for row in rows]


def copies(name: str, half: str) -> list[tuple[Path, dict[str, str]]]:
    """The filled copies of a form, each with the true values by field name."""
    rows = _half(_records(form_file(name).with_name("truth.csv")), half)
    return [(form_file(name).parent / "copies" / row.pop("file"), row) for row in rows]


def form_file(name: str) -> Path:
    return DATA / "forms" / name / "form.toml"


def sample(items: Sequence[T], count: int | None) -> list[T]:
    """At most `count` items, evenly spaced."""
    if count is None or count >= len(items):
        return list(items)
    return [items[place * len(items) // count] for place in range(count)]


def _labelled_sheet(name: str, row: dict[str, str]) -> Sheet:
    picture, lines = DATA / name / row["file"], row["text"].split("/")
    if name == "grid-photos":  # some show a part of the next puzzle
        truth = [[BLANK if cell == "." else cell for cell in line] for line in lines]
        return _whole(picture, "table", truth, False)
    truth = [line.split() for line in lines]
    if row.get("kind") == "score-sheet":
        return _whole(picture, "table", truth, False)
    if row.get("kind") == "boxed-form":  # each line is printed, and then copied by hand
        return _whole(picture, "page", [line for line in truth for _ in range(2)], False)
    return _whole(picture, "page", truth, True)


def _whole(picture: Path, layout: str, truth: list[list[str]], complete: bool) -> Sheet:
    return Sheet(picture, layout, truth, range(len(truth)), complete)


def _half(items: Sequence[T], half: str) -> Sequence[T]:
    return {"development": items[0::2], "test": items[1::2], "all": items}[half]


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def _records(path: Path) -> list[dict[str, str]]:
    names, *rows = _rows(path)
    return [dict(zip(names, row, strict=True)) for row in rows]
