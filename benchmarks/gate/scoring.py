"""Whether a reading is right, and the counts of a set's outcomes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ILLEGIBLE = "?"  # not scored
NO_NUMBER = "!"  # writing that is no single number
BLANK = ""

Box = tuple[int, int, int, int]


def is_right(name: str, text: str, truth: str) -> bool:
    """Whether `text` is the label `truth`, by the conventions of the set `name`."""
    return comparable(name, text) == comparable(name, truth)


def comparable(name: str, text: str) -> str:
    """A text without the differences that the set's labels do not record."""
    if name == "cheque-amounts":
        return "".join(filter(str.isnumeric, text))
    if name in ("clinic-cells", "bulletin"):
        return text.replace(",", ".")
    return text


@dataclass(frozen=True)
class Outcome:
    """How one field fared.

    Attributes:
        picture: The file, and `box` the place in it. No box is the whole picture.
        truth: The label, or None for a field at a place that the labels do not have.
        text: What was read.
        status: The field's status, or None if no field was found.
        agrees: Whether `text` is the label, by the set's conventions.
    """

    picture: Path
    box: Box | None
    truth: str | None
    text: str
    status: str | None
    agrees: bool

    @property
    def right(self) -> bool:
        if self.truth == NO_NUMBER:
            return self.status in ("review", "word")
        if self.truth == BLANK:
            return self.status == "blank"
        return self.agrees

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def missed(self) -> bool:
        taken_for_word = self.status == "word" and self.truth != NO_NUMBER
        return bool(self.truth) and (self.status in (None, "blank", "error") or taken_for_word)

    @property
    def invented(self) -> bool:
        return not self.truth and bool(self.text)


class Score(NamedTuple):
    """Counts of fields. `fields` counts the labels, so it is the same for every reader."""

    fields: int
    right: int
    ok: int
    wrong_ok: int
    missed: int
    invented: int
    invented_ok: int
    numbers: int = 0  # the labels that are neither blank nor words, and so could be `ok`


def score(outcomes: Iterable[Outcome]) -> Score:
    scored = [outcome for outcome in outcomes if outcome.truth != ILLEGIBLE]
    return Score(
        fields=sum(o.truth is not None for o in scored),
        right=sum(o.right for o in scored),
        ok=sum(o.ok for o in scored),
        wrong_ok=sum(o.ok and not o.right for o in scored),
        missed=sum(o.missed for o in scored),
        invented=sum(o.invented for o in scored),
        invented_ok=sum(o.invented and o.ok for o in scored),
        numbers=sum(o.truth not in (None, BLANK, NO_NUMBER) for o in scored),
    )


COLUMNS = ["Fields", "Right", "`ok`", "Wrong among `ok`", "Missed", "Invented (`ok`)"]


def cells(total: Score) -> list[object]:
    """A score as a row under `COLUMNS`."""
    return [
        total.fields,
        f"{total.right / max(total.fields, 1):.1%}",
        f"{total.ok / max(total.numbers, 1):.1%}",
        f"{total.wrong_ok} ({total.wrong_ok / max(total.ok, 1):.1%})",
        total.missed,
        f"{total.invented} ({total.invented_ok})",
    ]
