"""A page as one row, with a column for each field of its form: in a workbook, CSV or DataFrame."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from eigendigit.fields.field import Field, Status, Value
from eigendigit.fields.sums import ALSO

_NO_COPY = "the page is not a copy of a form"


@dataclass(frozen=True)
class Copy:
    """What a page's row says. One that was not read, or matches no form, has no `cells`.

    Attributes:
        status: "ok" if no cell needs a look, or else "review" or "error".
        review: The names of the cells that do.
        reason: Why.
    """

    file: str
    page: int
    form: str | None
    cells: dict[str, Field]
    status: Status
    review: str
    reason: str

    @classmethod
    def of(cls, fields: Sequence[Field]) -> "Copy":
        first = fields[0]
        if not (cells := {field.name: field for field in fields if field.name}):
            status: Status = "error" if first.status == "error" else "review"
            reason = first.reason if len(fields) == 1 and not first.text else ""
            return cls(first.file, first.page, None, {}, status, "", reason or _NO_COPY)
        doubtful = {name: cell.reason for name, cell in cells.items() if cell.status == "review"}
        names_by_reason = defaultdict(list)
        for name, reason in doubtful.items():
            for part in reason.replace(ALSO, "; ").split("; "):
                names_by_reason[part].append(name)
        reason = "; ".join(f"{', '.join(names)}: {why}" for why, names in names_by_reason.items())
        form, status = next(iter(cells.values())).form or "", "review" if doubtful else "ok"
        return cls(first.file, first.page, form, cells, status, ", ".join(doubtful), reason)


class Columns:
    """The headings of rows of copies, and each copy's cells under them."""

    def __init__(self, names: Iterable[str], with_form: bool = False) -> None:
        self._names = dict.fromkeys(names)
        self._before = ["file", "page", *["form"] * with_form, "status"]
        self._after = ["review", "reason"]
        self.header = [*map(self._free, self._before), *self._names, *map(self._free, self._after)]

    def row(self, copy: Copy) -> list[Field | Value]:
        return [
            *(getattr(copy, own) for own in self._before),
            *map(copy.cells.get, self._names),
            *(getattr(copy, own) for own in self._after),
        ]

    def _free(self, own: str) -> str:
        """One of our own headings gives way to a field of the same name."""
        return self._free(f"{own}_") if own in self._names else own
