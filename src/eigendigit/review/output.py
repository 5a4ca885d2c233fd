"""The work as an export has it: every page that should be there, read or not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import BinaryIO

from eigendigit.data.inputs import natural_order
from eigendigit.export.findings import Finding, Survey, batch_findings, counted
from eigendigit.export.rows import write_pages
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form
from eigendigit.reading.results import failed, word_picture
from eigendigit.review.by_hand import unread_copy
from eigendigit.review.notices import catching_notices
from eigendigit.review.store import StoredPage
from eigendigit.review.workspace import Workspace


def write_work(work: Workspace, stream: BinaryIO, format_: str, stack: bool = False) -> list[str]:
    """Write the work as it stands, and give the notices that the user should see."""
    notices, forms = _notices(work), _forms(work)
    report = (work.spot_check.describe() or {}).get("report")
    pages: Iterable[list[Field]] = _pages(work, forms, with_pictures=format_ == "xlsx")
    if forms and format_ == "jsonl":  # its writer cannot go back to an ID's first copy
        survey = Survey(forms)
        pages = map(survey.flag_duplicates, map(list, list(survey.watch(pages))))
    with catching_notices() as more:
        notes = [report, *notices] if report else notices
        write_pages(stream, pages, format_, stack, notes=notes, forms=forms)
    return notices + more


def findings_of(work: Workspace) -> list[Finding]:
    forms = _forms(work)
    notes = [Finding("note", notice) for notice in _notices(work)]
    return notes + batch_findings(_pages(work, forms), forms)


def _notices(work: Workspace) -> list[str]:
    files = work.files.all()
    notices = [f"{file.name}: {notice}" for file in files for notice in file.notices]
    settings = {file.id: file.settings_id for file in files}
    pages = work.store.pages()
    if stale := sum(page.settings_id != settings.get(page.file_id) for page in pages):
        notices.append(f"Not yet read with the new settings: {counted(stale, 'page')}.")
    earlier = {
        settings_id
        for settings_id in {page.settings_id for page in pages}
        if any(work.forms.newest(id_) != id_ for id_ in work.form_ids(settings_id))
    }
    if stale := sum(page.settings_id in earlier for page in pages):
        count = counted(stale, "page")
        notices.append(f"Read before the form was changed: {count}. Press Read again.")
    return notices


def _forms(work: Workspace) -> list[Form]:
    """The forms that pages were read with, each as it was last saved."""
    settings = sorted({page.settings_id or 0 for page in work.store.pages()})
    forms = (
        work.forms.form(work.forms.newest(id_)) for one in settings for id_ in work.form_ids(one)
    )
    return list({form.name: form for form in forms}.values())


def _pages(
    work: Workspace, forms: list[Form], with_pictures: bool = False
) -> Iterator[list[Field]]:
    """Each page's fields. A page that is not read is an error, and one with none left is blank."""
    for file in sorted(work.files.all(), key=lambda one: (natural_order(one.name), one.id)):
        missing = set(work.files.missing(file))
        for number in range(1, file.pages + 1):
            if number in missing:
                yield failed(file.name, number, file.pages, file.why_missing).fields
                continue
            page = work.store.page_of(file.id, number)
            fields = _with_new_fields(list(work.sheet(page).finals.values()), forms)
            if with_pictures:
                fields = [_pictured(work, page, field) for field in fields]
            whole = (0, 0, page.width, page.height)
            yield fields or [Field(page.file, number, None, 1, 1, "", 1, "blank", "", whole)]


def _with_new_fields(fields: list[Field], forms: list[Form]) -> list[Field]:
    """A field that a form has gained since its copy was read must not pass for a blank."""
    form = next((form for form in forms if fields and form.name == fields[0].form), None)
    names = {field.name for field in fields}
    unread = unread_copy(fields[0], form, Doubt.NEW_FIELD) if form else []
    return fields + [field for field in unread if field.name not in names]


def _pictured(work: Workspace, page: StoredPage, field: Field) -> Field:
    if field.status == "word" and field.box:
        return replace(field, picture=word_picture(work.pictures.cut(page, field.box)))
    return field
