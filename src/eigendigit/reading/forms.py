"""Reading a copy of a form: match it to one of the job's forms, then read and check each field."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean, median
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Pending
from eigendigit.data.pictures import load_picture
from eigendigit.data.pixels import Scan
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form
from eigendigit.page.forms.aligning import Aligner, Alignment, Copy
from eigendigit.page.forms.chart import chart_of, grey_of
from eigendigit.page.forms.entries import Entry, Photo, entry_of
from eigendigit.page.forms.landmarks import METHODS
from eigendigit.page.forms.mapping import resizing
from eigendigit.page.forms.printing import Printing, printings_of
from eigendigit.page.forms.turning import possible_turns, turned_boxes
from eigendigit.reading.checking import Found
from eigendigit.reading.entries import is_number, read_entries
from eigendigit.reading.form_checks import check_copy
from eigendigit.reading.job import Job
from eigendigit.reading.orientation import PAGE_PIXELS
from eigendigit.reading.print_or_writing import without_print
from eigendigit.reading.results import Page, field_of, word_picture
from eigendigit.recognition.judging import Reading, no_number

_ADRIFT = 1 / 3  # of the fields in the photo: with more adrift, the page is another printing
_DISPLACED = 1  # fields whose lines are elsewhere: a crease may do that to one
_SHARP = 0.6  # a reduced photo's least pixels to one of a window's, or it is decoded in full
_SLIGHT, _GHOST = 0.4, 0.25  # of the page's usual shade: in doubt; and nothing, if it is no number
_DARKEST_GHOST = 40  # of 255: show-through is no darker, however bold the page's pen
_LEGIBLE = 0.6  # the mean chance of a copy's numbers: with less, the form's picture may be turned
_CLEARER = 0.75  # by which their summed chances must differ, to tell one turn from another


@dataclass(frozen=True, eq=False)
class _Template:
    """What is learnt from a form's picture, once in each process, and how it may have to turn."""

    aligner: Aligner
    printings: list[Printing]
    turns: list[int]


@dataclass(frozen=True, eq=False)
class _Match:
    """A page that has been read as a copy of a form, before the form's checks."""

    form: Form
    photo: Photo
    entries: list[Entry]
    readings: list[Reading]

    @property
    def chances(self) -> list[float]:
        """Of each number that was written."""
        pairs = zip(self.entries, self.readings, strict=True)
        return [
            one.chance
            for entry, one in pairs
            if entry.written and (one.text or one.doubts) and Doubt.FILLED not in one.doubts
        ]


_templates: WeakKeyDictionary[Form, dict[int, _Template]] = WeakKeyDictionary()
_recent: deque[Form] = deque(maxlen=4)  # kept alive, for a program that makes one call a photo
_lock = Lock()


def template_of(form: Form, turns: int = 0) -> _Template:
    """It raises InputError for a picture that nothing can be aligned to."""
    with _lock:
        if turns not in (known := _templates.setdefault(form, {})):
            grey = np.ascontiguousarray(np.rot90(grey_of(load_picture(form.image)), turns))
            boxes = turned_boxes([field.box for field in form.fields], form.size, turns)
            chart = chart_of(grey, boxes)
            if not (aligner := Aligner(chart)).has_print:
                raise InputError(
                    f"The picture {form.picture} of the form {form.name!r} has too little print "
                    "to recognise its copies by. Use a picture of the whole sheet."
                )
            others = possible_turns(boxes, (grey.shape[1], grey.shape[0]))
            known[turns] = _Template(aligner, printings_of(grey, chart), others)
            _recent.append(form)
        return known[turns]


def read_copy(page: Pending, job: Job) -> Page:
    """A field for each of its form's, or a lone one that says that it matches none."""
    scan, turns = page.decode(PAGE_PIXELS), 0
    match_to = partial(_match, page, scan, Copy(scan.picture), job)
    if match := _upright(match_to, job.forms):
        turns, scan = match.photo.turns, Scan(match.photo.picture, scan.size)
        fields = _fields(match, page, scan, job)
    else:
        reading, (height, width) = no_number(Doubt.NO_MATCH), scan.picture.shape[:2]
        if len(job.forms) > 1:
            reading = replace(
                reading, objections={Doubt.NO_MATCH: "the page does not match any form"}
            )
        fields = [field_of(Found(None, 1, 1, (0, 0, width, height), reading), page, scan)]
    rendered = job.render(scan, fields) if job.render else None
    return Page(fields, page.count_in_file, scan.size, turns, rendered)


def _upright(
    match_to: Callable[[Sequence[Form], int], _Match | None], forms: Sequence[Form]
) -> _Match | None:
    """The match, with the form's picture turned if its boxes or the writing call for that."""
    if not (first := match_to(forms, 0)):
        return None
    likeliest, *others = template_of(first.form).turns
    is_legible = fmean(first.chances or [1]) >= _LEGIBLE
    tried = {likeliest} if is_legible else {likeliest, *others}
    found = {turns: match_to([first.form], turns) if turns else first for turns in tried | {0}}
    if not (expected := found.pop(likeliest)):  # its labels have moved, or its lines
        return first if is_legible and first.chances else None
    rivals = [one for one in found.values() if one]
    rival = max(rivals, key=lambda one: sum(one.chances), default=None)
    if rival is None:
        return expected
    lead = sum(expected.chances) - sum(rival.chances)
    if lead < -_CLEARER:
        return rival
    if lead > _CLEARER or expected is first:
        return expected
    return replace(expected, readings=[one.doubted(Doubt.TURNED) for one in expected.readings])


def _match(
    page: Pending, scan: Scan, copy: Copy, job: Job, forms: Sequence[Form], turns: int
) -> _Match | None:
    """The first form whose fields are all in their places, if its picture is turned so."""
    reads_as_number = partial(is_number, reader=job.reader)
    for form, alignment in _alignments(copy, forms, turns):
        photo, printings = Photo(scan.picture, alignment), template_of(form, turns).printings
        if scan.picture.shape[1::-1] != scan.size and median(map(photo.scale, printings)) < _SHARP:
            whole = page.decode(None).picture
            photo = Photo(whole, photo.alignment.then(resizing(photo.shape, whole.shape)))
        entries = [entry_of(photo, printing, reads_as_number) for printing in printings]
        if _are_in_place(entries):
            return _Match(form, photo, entries, _readings(form, entries, job))
    return None


def _alignments(copy: Copy, forms: Sequence[Form], turns: int) -> Iterator[tuple[Form, Alignment]]:
    """The forms that a picture aligns with, the best first. Slow ways are tried only if asked."""
    for method in METHODS:
        ways = {form: template_of(form, turns).aligner.alignments(copy, method) for form in forms}
        while found := [(form, one) for form in forms if (one := next(ways[form], None))]:
            yield from sorted(found, key=lambda pair: -pair[1].share)


def _are_in_place(entries: list[Entry]) -> bool:
    doubts = [entry.doubt for entry in entries if entry.doubt is not Doubt.OUTSIDE]
    displaced = sum(entry.is_displaced for entry in entries)
    return doubts.count(Doubt.ADRIFT) <= _ADRIFT * len(doubts) and displaced <= _DISPLACED


def _fields(match: _Match, page: Pending, scan: Scan, job: Job) -> list[Field]:
    form, entries = match.form, match.entries
    checked = check_copy(form, match.readings, job.decimal)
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
    readings = dict.fromkeys(written, Reading(is_word=True)) | dict(zip(numbers, read, strict=True))
    usual = median([one.shade for one in written.values()] or [0])
    every = [readings.get(i, Reading()) for i in range(len(entries))]
    return [
        _placed(reading, entry, usual)
        for reading, entry in zip(without_print(every, form.fields, entries), entries, strict=True)
    ]


def _placed(reading: Reading, entry: Entry, usual_shade: float) -> Reading:
    """A reading with what the page knows: that its ink is faint or out of place."""
    written = entry.written
    if written and not entry.is_old and written.shade < _SLIGHT * usual_shade:
        is_ghost = written.shade < min(_GHOST * usual_shade, _DARKEST_GHOST) and not (
            reading.text or reading.is_word
        )
        reading = Reading() if is_ghost else reading.doubted(Doubt.SLIGHT)
    if entry.doubt in (Doubt.OUTSIDE, Doubt.ADRIFT, Doubt.NO_NUMBER) and not reading.text:
        return no_number(entry.doubt)
    return reading.doubted(entry.doubt)
