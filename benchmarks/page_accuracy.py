"""Accuracy on whole pages and tables: real photos, then synthetic ones."""

import csv
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.harness import DATA, table
from benchmarks.synthetic_pages import (
    Page,
    mnist_hand,
    page_of_numbers,
    row_of_boxes,
    table_of_numbers,
)
from eigendigit.data.pictures import load_picture
from eigendigit.reading.pipeline import Found, read_page
from eigendigit.recognition.storage import load_reader

Truth = dict[tuple[int, int], str]
FIRST_SEED = 100_000


class Mark(NamedTuple):
    """How one field fared."""

    placed: bool  # both true and found, in this row and column
    right: bool
    unflagged: bool


Scored = list[Mark]


def labels(folder: str) -> list[dict[str, str]]:
    with (DATA / folder / "labels.csv").open() as file:
        return list(csv.DictReader(file))


def truth_of(text: str, split: Callable[[str], list[str]] = str.split, first: int = 1) -> Truth:
    lines = enumerate(text.split("/"), first)
    return {(r, c): word for r, line in lines for c, word in enumerate(split(line), first)}


def score(found: list[Found], truth: Truth, extra_is_wrong: bool = True) -> Scored:
    """A field is right only in its true row and column. A missed field counts as flagged."""
    readings = {(at.row, at.column): at.reading for at in found if at.table in (None, 1)}
    scored = []
    for key in truth | readings if extra_is_wrong else truth:
        reading = readings.get(key)
        right = bool(reading and reading.text == truth.get(key))
        right = right and (reading.text != "" or reading.status == "blank")
        unflagged = bool(reading and reading.status != "review")
        scored.append(Mark(key in truth and key in readings, right, unflagged))
    return scored


def real(folder: str, file: str, layout: str) -> list[Found]:
    return read_page(load_picture(DATA / folder / file), layout, load_reader())


def grid_photo(row: dict[str, str]) -> Scored:
    """Cells of pencilled candidates have no label."""
    truth = {key: v.strip(".") for key, v in truth_of(row["text"], list).items() if v != "?"}
    return score(real("grid-photos", row["file"], "table"), truth, extra_is_wrong=False)


def synthetic(compose: Callable[..., Page], layout: str, count: int) -> Iterator[Scored]:
    hand = mnist_hand(DATA, count=3000)
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        page = compose(seed, hand)
        truth = {(number.row, number.column): number.text for number in page.numbers}
        yield score(read_page(page.picture, layout, load_reader()), truth)


def summary(name: str, pages: list[Scored]) -> list[object]:
    fields = [field for page in pages for field in page]
    passed = [field.right for field in fields if field.unflagged]
    return [
        name,
        len(pages),
        sum(all(field.placed for field in page) for page in pages),
        sum(all(field.right for field in page) for page in pages),
        f"{sum(field.right for field in fields) / len(fields):.1%} of {len(fields):,}",
        f"{len(passed) / len(fields):.1%}",
        f"{passed.count(False)} ({passed.count(False) / max(len(passed), 1):.1%})",
    ]


def rows() -> Iterator[list[object]]:
    pages = labels("pages")
    plain = [row for row in pages if row["kind"] in ("plain-photo", "paper-on-desk")]
    scored = [score(real("pages", row["file"], "page"), truth_of(row["text"])) for row in plain]
    yield summary("Photos of plain pages", scored)
    yield summary("Grid photos, held out", [grid_photo(row) for row in labels("grid-photos")[1::2]])
    (sheet,) = (row for row in pages if row["file"] == "score_table.png")
    found = real("pages", sheet["file"], "table")
    yield summary("Score table", [score(found, truth_of(sheet["text"], first=2), False)])
    yield summary("Synthetic pages", list(synthetic(page_of_numbers, "page", 150)))
    yield summary("Synthetic tables", list(synthetic(table_of_numbers, "table", 50)))
    yield summary("Synthetic rows of boxes", list(synthetic(row_of_boxes, "number", 100)))


if __name__ == "__main__":
    pages = ["Pictures", "Layout right", "Wholly right"]
    table(["Set", *pages, "Fields right", "`ok` or `blank`", "Wrong among those"], rows())
