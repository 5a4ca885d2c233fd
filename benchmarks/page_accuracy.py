"""Accuracy on hard synthetic pages and tables. `benchmarks.gate` scores the real ones."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import eigendigit as ed
from benchmarks.harness import DATA, table
from benchmarks.odd_pages import IN_TABLES_TOO, KINDS
from benchmarks.synthetic_pages import (
    Page,
    mnist_hand,
    page_of_numbers,
    row_of_boxes,
    table_of_numbers,
)

Truth = dict[tuple[int, int], str]
FIRST_SEED = 100_000
ODD_PAGES = 20  # of each kind
FATES = ("Numbers", "Right", "`ok`", "Wrong `ok`", "Vanished", "Invented `ok`", "Other `review`")


class Mark(NamedTuple):
    """How one field fared."""

    placed: bool  # both true and found, in this row and column
    right: bool
    unflagged: bool


Scored = list[Mark]


def score(found: Iterator[ed.Field], truth: Truth) -> Scored:
    """A field is right only in its true row and column. A missed field counts as flagged."""
    readings = {(at.row, at.column): at for at in found if at.table in (None, 1)}
    scored = []
    for key in truth | readings:
        reading = readings.get(key)
        right = bool(reading and reading.text == truth.get(key))
        right = right and (reading.text != "" or reading.status == "blank")
        unflagged = bool(reading and reading.status != "review")
        scored.append(Mark(key in truth and key in readings, right, unflagged))
    return scored


def synthetic(compose: Callable[..., Page], layout: str, count: int) -> Iterator[Scored]:
    hand = mnist_hand(DATA, count=3000)
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        page = compose(seed, hand)
        truth = {(number.row, number.column): number.text for number in page.numbers}
        yield score(ed.read(page.picture, layout), truth)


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
    yield summary("Synthetic pages", list(synthetic(page_of_numbers, "page", 150)))
    yield summary("Synthetic tables", list(synthetic(table_of_numbers, "table", 50)))
    yield summary("Synthetic rows of boxes", list(synthetic(row_of_boxes, "number", 100)))


def fates(page: Page, layout: str) -> Counter[str]:
    """What became of each number, by the field whose box holds it; and the other fields."""
    fields = [field for field in ed.read(page.picture, layout) if field.status != "blank"]
    counts, others = Counter({"Numbers": len(page.numbers)}), list(fields)
    for number in page.numbers:
        x, y = number.centre
        own = [at for at in fields if at.box[0] <= x <= at.box[2] and at.box[1] <= y <= at.box[3]]
        others = [at for at in others if at not in own]
        counts["Vanished"] += not own
        counts["Right"] += any(at.text == number.text for at in own)
        counts["`ok`"] += any(at.status == "ok" for at in own)
        counts["Wrong `ok`"] += any(at.status == "ok" and at.text != number.text for at in own)
    counts["Invented `ok`"] = sum(at.status == "ok" for at in others)
    counts["Other `review`"] = sum(at.status == "review" for at in others)
    return counts


def odd_rows() -> Iterator[list[object]]:
    hand = mnist_hand(DATA, count=3000)
    for kind in KINDS:
        for layout in ("page", "table") if kind in IN_TABLES_TOO else ("page",):
            seeds = range(FIRST_SEED, FIRST_SEED + ODD_PAGES)
            pages = (kind(seed, hand, layout == "table") for seed in seeds)
            counts = sum((fates(page, layout) for page in pages), Counter())
            yield [kind.__name__.replace("_", " "), layout, *(counts[fate] for fate in FATES)]


if __name__ == "__main__":
    pages = ["Pictures", "Layout right", "Wholly right"]
    table(["Set", *pages, "Fields right", "`ok` or `blank`", "Wrong among those"], rows())
    table(["Kind", "Layout", *FATES], odd_rows())
