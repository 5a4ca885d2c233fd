"""Reading a copy of a form: match it to one of the job's forms, then read and check each field."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from threading import Lock
from weakref import WeakKeyDictionary

from eigendigit.base.arrays import Bytes
from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Pending
from eigendigit.data.pictures import load_picture
from eigendigit.data.pixels import Scan
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form, FormField
from eigendigit.fields.kinds import value_of
from eigendigit.page.forms.aligning import Aligner, Copy
from eigendigit.page.forms.chart import chart_of, grey_of
from eigendigit.page.forms.entries import Entry, Photo, entry_of
from eigendigit.page.forms.landmarks import METHODS
from eigendigit.page.forms.mapping import resizing
from eigendigit.page.forms.printing import Printing, printings_of
from eigendigit.reading.checking import Found
from eigendigit.reading.entries import is_number, read_entries
from eigendigit.reading.form_checks import check_copy
from eigendigit.reading.job import Job
from eigendigit.reading.orientation import PAGE_PIXELS
from eigendigit.reading.results import Page, field_of, word_picture
from eigendigit.recognition.judging import Reading, no_number

_ADRIFT = 1 / 3  # of the fields in the photo: with more adrift, the page is another printing
_DISPLACED = 1  # fields whose lines are elsewhere: a crease may do that to one
_SHARP = 0.6  # a reduced photo's least pixels to one of a window's, or it is decoded in full
_SLIGHT, _GHOST = 0.4, 0.25  # of the page's usual shade: in doubt; and nothing, if it is no number
_DARKEST_GHOST = 40  # of 255: show-through is no darker, however bold the page's pen
_FEWEST_UNREAD = 3  # fields: if so many and most are no numbers, the form's picture may be turned
_CHANGED = 0.25  # of the fields with ink: with fewer changed, the copy is the reference's own sheet


@dataclass(frozen=True, eq=False)
class _Template:
    """What is learnt from a form's picture, once in each process."""

    aligner: Aligner
    printings: list[Printing]


_templates: WeakKeyDictionary[Form, _Template] = WeakKeyDictionary()
_recent: deque[Form] = deque(maxlen=4)  # kept alive, for a program that makes one call a photo
_lock = Lock()


def template_of(form: Form) -> _Template:
    """It raises InputError for a picture that nothing can be aligned to."""
    with _lock:
        if form not in _templates:
            grey = grey_of(load_picture(form.image))
            chart = chart_of(grey, [field.box for field in form.fields])
            if not (aligner := Aligner(chart)).has_print:
                raise InputError(
                    f"The picture {form.picture} of the form {form.name!r} has too little print "
                    "to recognise its copies by. Use a picture of the whole sheet."
                )
            _templates[form] = _Template(aligner, printings_of(grey, chart))
            _recent.append(form)
        return _templates[form]


def read_copy(page: Pending, job: Job) -> Page:
    """A field for each of its form's, or a lone one that says that it matches none."""
    scan = page.decode(PAGE_PIXELS)
    fields, turns, reads_as_number = [], 0, partial(is_number, reader=job.reader)
    for form, photo in _matches(scan.picture, job.forms):
        printings = template_of(form).printings
        if scan.picture.shape[1::-1] != scan.size and median(map(photo.scale, printings)) < _SHARP:
            whole = page.decode(None).picture
            photo = Photo(whole, photo.alignment.then(resizing(photo.shape, whole.shape)))
        entries = [entry_of(photo, printing, reads_as_number) for printing in printings]
        if _are_in_place(entries):
            turns, scan = photo.turns, Scan(photo.picture, scan.size)
            fields = _fields(form, entries, page, scan, job)
            break
    else:
        reading, (height, width) = no_number(Doubt.NO_MATCH), scan.picture.shape[:2]
        if len(job.forms) > 1:
            reading = replace(
                reading, objections={Doubt.NO_MATCH: "the page does not match any form"}
            )
        fields = [field_of(Found(None, 1, 1, (0, 0, width, height), reading), page, scan)]
    rendered = job.render(scan, fields) if job.render else None
    return Page(fields, page.count_in_file, scan.size, turns, rendered)


def _matches(picture: Bytes, forms: Sequence[Form]) -> Iterator[tuple[Form, Photo]]:
    """The forms that a picture aligns with, the best first. Slow ways are tried only if asked."""
    copy = Copy(picture)
    for method in METHODS:
        ways = {form: template_of(form).aligner.alignments(copy, method) for form in forms}
        while found := [(one, form) for form in forms if (one := next(ways[form], None))]:
            for alignment, form in sorted(found, key=lambda pair: -pair[0].share):
                yield form, Photo(picture, alignment)


def _are_in_place(entries: list[Entry]) -> bool:
    doubts = [entry.doubt for entry in entries if entry.doubt is not Doubt.OUTSIDE]
    displaced = sum(entry.is_displaced for entry in entries)
    return doubts.count(Doubt.ADRIFT) <= _ADRIFT * len(doubts) and displaced <= _DISPLACED


def _fields(form: Form, entries: list[Entry], page: Pending, scan: Scan, job: Job) -> list[Field]:
    checked = check_copy(form, _readings(form, entries, job), job.decimal)
    return [
        replace(
            field_of(Found(None, 1, at + 1, entries[at].box, reading), page, scan),
            value=value,
            name=field.name,
            form=form.name,
            picture=word_picture(entries[at].shown)
            if field.kind == "picture" and (reading.is_word or reading.doubts)
            else None,
        )
        for at, (field, (reading, value)) in enumerate(zip(form.fields, checked, strict=True))
    ]


def _readings(form: Form, entries: list[Entry], job: Job) -> list[Reading]:
    """Each field's reading, before the form's checks."""
    written = {i: entry.written for i, entry in enumerate(entries) if entry.written}
    numbers = [i for i in written if form.fields[i].kind != "picture"]
    read = read_entries(
        [written[i] for i in numbers], [form.fields[i] for i in numbers], job.reader
    )
    unread = sum(not one.text for one in read if Doubt.FILLED not in one.doubts)
    if unread >= _FEWEST_UNREAD and 2 * unread > len(read):
        read = [one.doubted(Doubt.TURNED) for one in read]
    readings = dict.fromkeys(written, Reading(is_word=True)) | dict(zip(numbers, read, strict=True))
    usual = median([one.shade for one in written.values()] or [0])
    is_reference = sum(entry.is_changed for entry in entries) <= _CHANGED * len(written)
    return [
        _placed(readings.get(i, Reading()), field, entry, usual, is_reference)
        for i, (field, entry) in enumerate(zip(form.fields, entries, strict=True))
    ]


def _placed(
    reading: Reading, field: FormField, entry: Entry, usual_shade: float, is_reference: bool
) -> Reading:
    """A reading with what the page knows: that its ink is print, faint or out of place."""
    written = entry.written
    if written and entry.is_old:
        if not is_reference and (entry.is_aside or value_of(field, reading.text) is None):
            reading = Reading()
        elif entry.is_aside or not is_reference:
            reading = reading.doubted(Doubt.PRINTED)
    elif written and written.shade < _SLIGHT * usual_shade:
        is_ghost = written.shade < min(_GHOST * usual_shade, _DARKEST_GHOST) and not (
            reading.text or reading.is_word
        )
        reading = Reading() if is_ghost else reading.doubted(Doubt.SLIGHT)
    if entry.doubt in (Doubt.OUTSIDE, Doubt.ADRIFT, Doubt.NO_NUMBER) and not reading.text:
        return no_number(entry.doubt)
    return reading.doubted(entry.doubt)
