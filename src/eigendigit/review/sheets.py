"""A page as it now stands: its live fields, with the corrections, and its sums checked again."""

from dataclasses import dataclass, replace
from typing import Any

from eigendigit.fields.alphabet import is_usual
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form
from eigendigit.fields.kinds import objection, value_of
from eigendigit.fields.sums import Sum, recheck, table_sums
from eigendigit.fields.values import is_ambiguous, with_values
from eigendigit.reading.job import Job
from eigendigit.review.places import live
from eigendigit.review.records import Record, is_unread
from eigendigit.review.store import StoredPage


@dataclass(frozen=True)
class Sheet:
    """`finals` has the field to export for each record's id, unless that is left out."""

    page: StoredPage
    job: Job
    form: Form | None
    records: list[Record]
    finals: dict[int, Field]
    failed_sums: list[dict[str, Any]]  # each with its fields' ids and a reason

    @classmethod
    def of(cls, page: StoredPage, stored: list[Record], job: Job) -> "Sheet":
        records = live(stored, page.reading, page.turns)
        kept = {record.id: field for record in records if (field := record.final())}
        standing, fields = [record for record in records if record.id in kept], [*kept.values()]
        form = _form_of(fields[0], job) if fields else None
        if form:
            fields = [_with_value(record, kept[record.id], form, job) for record in standing]
        sums = _checks(form, fields) if form else table_sums(fields, job.totals, job.decimal)
        terms = recheck([_as_summed(field) for field in fields], [], job.decimal)
        ids = list(kept)
        failed = [
            {"fields": [ids[at] for at in one.members], "reason": reason}
            for one in sums
            if (reason := one.objection_on(terms, job.decimal))
        ]
        fields = [
            new if new.text == old.text else replace(new, text=old.text)
            for old, new in zip(fields, recheck(terms, sums, job.decimal), strict=True)
        ]
        finals = dict(zip(kept, with_values(fields, job.decimal), strict=True))
        return cls(page, job, form, records, finals, failed)

    def describe(self) -> dict[str, Any]:
        shown = "id", "file_id", "file", "page", "width", "height", "turns"
        return {key: getattr(self.page, key) for key in shown} | {
            "layout": "form" if self.job.forms else self.job.layout,
            "forms": [form.name for form in self.job.forms],
            "fields": [self.describe_field(record) for record in self.records],
            "unread": next((r.field.reason for r in self.records if is_unread(r.field)), ""),
            "unique": [one.name for one in self.form.fields if one.unique] if self.form else [],
            "failed_sums": self.failed_sums,
        }

    def describe_field(self, record: Record) -> dict[str, Any]:
        """A field that the user decided shows its reading, and any other what holds of it now."""
        final = self.finals.get(record.id)
        shown = replace(record, field=final) if final and not record.decided else record
        return shown.as_dict() | {"value": final and final.value}


def objection_to(text: str, field: Field, job: Job) -> str:
    """What is wrong with a text that the user typed in a field, or "" if nothing is."""
    if text == field.text:
        return ""
    form = _form_of(field, job)
    if place := form and next((one for one in form.fields if one.name == field.name), None):
        return "" if place.kind == "picture" else objection(place, text, job.decimal)
    if not text or field.status == "word":
        return ""
    rule = job.rule_of(field.column)
    if rule and rule.gives_form:
        return rule.objection(text)
    return (rule.objection(text) if rule else "") if is_usual(text) else "not a number"


def _form_of(field: Field, job: Job) -> Form | None:
    return next((form for form in job.forms if form.name == field.form), None)


def _checks(form: Form, fields: list[Field]) -> list[Sum]:
    named = {field.name: at for at, field in enumerate(fields)}
    places = [named.get(field.name) for field in form.fields]
    found = ([places[at] for at in one.members] for one in form.checks)
    return [
        Sum(tuple(known[:-1]), known[-1], one.within)
        for one, members in zip(form.checks, found, strict=True)
        if (known := [at for at in members if at is not None]) == members
    ]


def _with_value(record: Record, field: Field, form: Form, job: Job) -> Field:
    """A form's field keeps the value of its reading, for which its whole copy was evidence."""
    if not field.name or (field.text == record.field.text and field.value is not None):
        return field
    place = form.field_named(field.name)
    value = field.text if place.kind == "picture" else value_of(place, field.text, job.decimal)
    return replace(field, value=None if value == "" else value)


def _as_summed(field: Field) -> Field:
    """Sums know no kinds, so a form's 1,250 goes into them spelt as its value."""
    if field.name and isinstance(field.value, int | float) and is_ambiguous(field.text):
        return replace(field, text=f"{field.value:.4f}")
    return field
