"""A copy that is typed in, because its page matches no form.

Its fields have names but no boxes, so what the user types is bound to the name.
"""

from collections.abc import Sequence
from dataclasses import replace

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form
from eigendigit.review.records import Record, to_review


def unread_copy(page: Field, form: Form, doubt: Doubt) -> list[Field]:
    """A form's fields, all empty and to review, on the page that some field is on."""
    empty = to_review(Field(page.file, page.page, None, 1, 1, "", 0.0, "blank", "", None), doubt)
    return [
        replace(empty, column=column, name=field.name, form=form.name)
        for column, field in enumerate(form.fields, 1)
    ]


def is_unmatched(fields: Sequence[Field]) -> bool:
    return any(Doubt.NO_MATCH in field.doubts for field in fields)


def still_by_hand(
    fields: list[Field], stored: Sequence[Record], forms: Sequence[Form]
) -> list[Field]:
    """What stands for a new reading: a copy that was typed in stays one until its page matches."""
    typed = {record.field.form for record in stored if record.decided and not record.field.box}
    form = next((form for form in forms if form.name in typed), None)
    return unread_copy(fields[0], form, Doubt.BY_HAND) if form and is_unmatched(fields) else fields
