"""What a batch shows that no one field does: work that is missing, failed sums, duplicate IDs."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form
from eigendigit.fields.ids import Ids
from eigendigit.fields.sums import ALSO
from eigendigit.fields.values import is_ambiguous

Kind = Literal["error", "left out", "outside", "sum", "duplicate", "absent", "ambiguous", "note"]

_LISTED = 10  # the most items that one sentence, or one run of notices, spells out


@dataclass(frozen=True, slots=True)
class Finding:
    """Something to tell whoever uses the results. `file` and `page` say where, if anywhere."""

    kind: Kind
    message: str
    file: str | None = None
    page: int | None = None

    @classmethod
    def at(cls, field: Field, kind: Kind, message: str) -> "Finding":
        return cls(kind, message, field.file, field.page)

    def __str__(self) -> str:
        return f"{page_name(self.file, self.page)}: {self.message}" if self.file else self.message


def batch_findings(pages: Iterable[Sequence[Field]], forms: Sequence[Form] = ()) -> list[Finding]:
    """The findings of some pages, each a list of its fields."""
    survey = Survey(forms)
    for fields in pages:
        survey.add(fields)
    return survey.findings()


class Survey:
    """Gathers findings a page at a time. It keeps only those, and each copy's IDs."""

    def __init__(self, forms: Sequence[Form] = ()) -> None:
        self._ids = Ids(forms)
        self._rosters = {(form.name, one.name): one.roster for form in forms for one in form.fields}
        self._of_pages: list[Finding] = []
        self._unsure_ids = 0  # pages whose ID is doubtful or unknown, and may be an absentee's
        self._ambiguous, self._first_ambiguous = 0, ""

    def add(self, fields: Sequence[Field]) -> None:
        self._of_pages += failed_sums(fields)
        for field in fields:
            if field.status == "error" or Doubt.NO_MATCH in field.doubts:
                kind: Kind = "error" if field.status == "error" else "left out"
                self._of_pages.append(Finding.at(field, kind, sentence(field.reason)))
                self._unsure_ids += 1
            elif self._ids.add(field):
                self._unsure_ids += field.status != "ok"
            elif field.value is None and is_ambiguous(field.text):
                self._ambiguous += 1
                where = page_name(field.file, field.page)
                self._first_ambiguous = self._first_ambiguous or f"{field.text} in {where}"

    def watch(self, pages: Iterable[Sequence[Field]]) -> Iterator[Sequence[Field]]:
        """Add each page as it passes."""
        for fields in pages:
            self.add(fields)
            yield fields

    def findings(self) -> list[Finding]:
        return [*self._of_pages, *self._duplicates(), *self._absences(), *self._ambiguity()]

    def flag_duplicates(self, fields: Sequence[Field]) -> list[Field]:
        """A page's fields, with each ID that another copy also has to review."""
        return list(map(self._ids.flagged, fields))

    def absentees(self) -> Iterator[tuple[str, str, list[str]]]:
        """Each form and field that has a roster, with those of its IDs that no copy has."""
        for (form, name), roster in self._rosters.items():
            if absent := [one for one in roster if (form, name, one) not in self._ids.pages]:
                yield form, name, absent

    def _duplicates(self) -> Iterator[Finding]:
        for (form, name, value), pages in self._ids.pages.items():
            if self._ids.is_duplicate((form, name, value)):
                copies = [page_name(*page) for page in pages]
                message = f"Duplicate {name}: {value} is on {len(copies)} copies"
                yield Finding("duplicate", f"{message} ({listed(copies, '; ')}).")

    def _absences(self) -> Iterator[Finding]:
        unsure = counted(self._unsure_ids, "page")
        caveat = f" The ID is not sure on {unsure}." if self._unsure_ids else ""
        for form, name, absent in self.absentees():
            message = f"Absent: no copy of {form} has the {name} {listed(absent)}."
            yield Finding("absent", message + caveat)

    def _ambiguity(self) -> Iterator[Finding]:
        if self._ambiguous:
            others = f", as do {self._ambiguous - 1:,} more like it" * (self._ambiguous > 1)
            yield Finding(
                "ambiguous",
                f"{self._first_ambiguous} may have decimals or thousands, so it stays text"
                f"{others}. --decimal point or --decimal comma says which is the decimal mark.",
            )


def failed_sums(fields: Sequence[Field]) -> list[Finding]:
    """One finding for each sum of a page that does not add up, with its figures."""
    members = defaultdict(list)
    for field in fields:
        if Doubt.SUM in field.doubts:  # its objection comes first in the reason
            for objection in field.reason.partition("; ")[0].split(ALSO):
                members[field.table, objection].append(field)
    return [
        Finding.at(cells[0], "sum", f"{_where(cells)}: {objection}.")
        for (_, objection), cells in members.items()
    ]


def _where(cells: Sequence[Field]) -> str:
    if cells[0].name:
        return ", ".join(cell.name or "" for cell in cells)
    rows, columns = sorted({cell.row for cell in cells}), sorted({cell.column for cell in cells})
    return f"Table {cells[0].table}, {_lines('row', rows)}, {_lines('column', columns)}"


def _lines(line: str, numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"{line} {numbers[0]}"
    is_run = numbers[-1] - numbers[0] < len(numbers)
    return f"{line}s " + (f"{numbers[0]}-{numbers[-1]}" if is_run else listed(numbers))


def announce(findings: Iterable[Finding]) -> None:
    """Give findings as warnings, which the command shows as notices.

    What a field already says in every format, such as an error or a failed sum, is not repeated.
    """
    by_kind = defaultdict(list)
    for finding in findings:
        if finding.kind not in ("error", "outside", "sum", "note"):
            by_kind[finding.kind].append(finding)
    for alike in by_kind.values():
        more = [f"There are {len(alike) - _LISTED:,} more like the last."] * (len(alike) > _LISTED)
        for message in (*map(str, alike[:_LISTED]), *more):
            warnings.warn(message, stacklevel=2)


def page_name(file: str, page: int | None) -> str:
    return f"{file}, page {page}" if page and page > 1 else file


def sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:].removesuffix('.')}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[object], between: str = ", ") -> str:
    more = f" and {len(items) - _LISTED:,} more" * (len(items) > _LISTED)
    return between.join(map(str, items[:_LISTED])) + more
