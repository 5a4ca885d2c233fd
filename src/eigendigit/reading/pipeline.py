"""Reading a picture as one number, as lines of numbers, or as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Pending
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field, scale_box
from eigendigit.page.layouts.crop import number_places
from eigendigit.page.layouts.lines import page_places
from eigendigit.page.layouts.place import Place
from eigendigit.page.layouts.table import table_places
from eigendigit.page.marks.marks import SMALLEST, Marks
from eigendigit.page.paper.sheet import Box
from eigendigit.page.paper.survey import Survey, inset, survey
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.writing import CROP, PAGE, find_writing
from eigendigit.reading.job import LAYOUTS, Job, Rules
from eigendigit.reading.orientation import digits_read, legibility, likely_turns
from eigendigit.recognition.reader import Reader, Reading

# A JPEG decodes much faster at a half, a quarter or an eighth of its size. These are the pixels
# that are enough for a first look, and the height of writing in them that needs no second.
_PAGE_LOOK, _NUMBER_LOOK = (2_500_000, 24), (90_000, 40)


@dataclass(frozen=True)
class Page:
    """A page that has been read. It has at least one field; if it failed, just that error."""

    fields: list[Field]
    count_in_file: int
    size: tuple[int, int] = (0, 0)
    turns: int = 0  # quarter turns, anticlockwise, that made its writing upright
    rendered: Mapping[str, bytes] | None = None  # what the job's `render` made

    @property
    def file(self) -> str:
        return self.fields[0].file

    @property
    def number(self) -> int:
        return self.fields[0].page

    @property
    def error(self) -> str:
        return self.fields[0].reason if self.fields[0].status == "error" else ""


@dataclass(frozen=True)
class Found:
    """One field of a picture. `turns` is the count of `np.rot90` turns that sets it upright."""

    table: int | None
    row: int
    column: int
    box: Box
    reading: Reading
    turns: int = 0


def read_batch(pages: Sequence[Pending], job: Job) -> list[Page]:
    """Read some pages. One that cannot be read gives an error, and spares the others."""
    return [_read_pending(page, job) for page in pages]


def _read_pending(page: Pending, job: Job) -> Page:
    try:
        return _read_file_page(page, job)
    except InputError as error:
        return failed(page.file, page.number, page.count_in_file, str(error))
    except Exception as error:  # one page must not cost a batch its other results
        cause = f"reading it failed ({type(error).__name__}: {error})"
        return failed(page.file, page.number, page.count_in_file, cause)


def failed(file: str, number: int, count_in_file: int, reason: str) -> Page:
    return Page([Field(file, number, None, 1, 1, "", 0.0, "error", reason, None)], count_in_file)


def _read_file_page(page: Pending, job: Job) -> Page:
    pixels, height = _NUMBER_LOOK if job.layout == "number" else _PAGE_LOOK
    for enough in (pixels, None):
        scan = page.decode(enough)
        found = read_page(scan.picture, job.layout, job.reader, job.rules)
        if scan.picture.shape[1::-1] == scan.size or _usual_height(found) >= height:
            break
    fields = [
        Field(
            page.file,
            page.number,
            item.table,
            item.row,
            item.column,
            item.reading.text,
            round(float(item.reading.confidence), 4),
            item.reading.status,
            item.reading.reason,
            scale_box(item.box, scan.picture.shape[1::-1], scan.size),
        )
        for item in found
    ]
    if job.render and enough == _NUMBER_LOOK[0]:  # too few pixels to show or to keep
        scan = page.decode(_PAGE_LOOK[0])
    rendered = job.render(scan, fields) if job.render else None
    return Page(fields, page.count_in_file, scan.size, found[0].turns, rendered)


def _usual_height(found: list[Found]) -> float:
    """The median height of the numbers, which fill about half of a cell. 0 if there are none."""
    heights = [
        (item.box[3 - item.turns % 2] - item.box[1 - item.turns % 2]) / (2 if item.table else 1)
        for item in found
        if item.reading.text
    ]
    return sorted(heights)[len(heights) // 2] if heights else 0


def read_page(
    picture: Bytes, layout: str, reader: Reader, rules: Rules | None = None
) -> list[Found]:
    """Every field of the picture in reading order: at least one, which may be blank.

    `rules` maps a column to its rule, and None to the rule for all other columns.
    """
    if layout not in LAYOUTS:
        raise InputError(f"Unknown layout {layout!r}. Choose from: {', '.join(LAYOUTS)}.")
    x, y, right, bottom = inset(picture)
    found = _read_photo(picture[y:bottom, x:right], layout, reader, rules or {})
    if not (x or y):
        return found
    return [
        replace(at, box=(at.box[0] + x, at.box[1] + y, at.box[2] + x, at.box[3] + y))
        for at in found
    ]


def _read_photo(picture: Bytes, layout: str, reader: Reader, rules: Rules) -> list[Found]:
    seen = survey(picture)
    found = _read_survey(seen, layout, reader, rules)
    if seen.otherwise is not None and _net_worth(found) < (0.2 if seen.grey.size < 400**2 else 1):
        other = _read_survey(survey(picture, seen.otherwise), layout, reader, rules)
        return other if _net_worth(other) > max(_net_worth(found), 0) + 0.5 else found
    return found


def _net_worth(found: list[Found]) -> float:
    """The digits read, less a share of the characters that were not."""
    return 1.5 * _worth(found) - 0.5 * sum(len(field.reading.text) for field in found)


def _worth(found: list[Found]) -> float:
    return digits_read([field.reading for field in found])


def _read_survey(seen: Survey, layout: str, reader: Reader, rules: Rules) -> list[Found]:
    whole = (0, 0, seen.grey.shape[1], seen.grey.shape[0])
    writing = find_writing(seen, CROP if layout == "number" else PAGE)
    if writing is None:
        return [Found(None, 1, 1, whole, Reading("", 0.0, "review", Doubt.CROWDED.sentence))]
    read = {"page": _read_lines, "number": _read_number, "table": _read_tables}[layout]
    found = read(writing, reader, rules)
    if _may_be_turned(found, writing, layout):
        ways = {0: found}
        for turns in likely_turns(writing.marks, reader):
            ways[turns] = read(writing.turned(turns), reader, rules)
        found = _best_way_up(ways, 2 if layout == "number" else 0.7)
    if not found and _has_tiny_writing(writing.marks):
        return [Found(None, 1, 1, whole, Reading("", 0.0, "review", Doubt.TINY.sentence))]
    return found or [Found(None, 1, 1, whole, Reading("", 1.0, "blank"))]


def _has_tiny_writing(marks: Marks) -> bool:
    low = (marks.height > 3) & (marks.height < SMALLEST) & (marks.shade > 40) & ~marks.aside
    return bool(
        (
            low
            & (marks.area > 3 * marks.pen**2)
            & (marks.area > 1.15 * marks.pen * marks.width)
            & (marks.width < 8 * marks.height)
        ).sum()
        > 2
    )


def _best_way_up(ways: dict[int, list[Found]], margin: float) -> list[Found]:
    """The reading as given, unless another reads `margin` digits more. A close call is in doubt."""
    worth = {turns: _worth(found) for turns, found in ways.items()}
    best = max(worth, key=worth.__getitem__)
    if worth[best] < 1.1 * worth[0] + margin:
        best = 0
    rival = max((value for turns, value in worth.items() if turns != best), default=0)
    close = rival > worth[best] - 0.5 if best else rival > worth[0] + margin / 2
    doubt = Doubt.TURNED if close else None
    return [replace(at, reading=_doubted(at.reading, doubt), turns=best) for at in ways[best]]


def _may_be_turned(found: list[Found], writing: Writing, layout: str) -> bool:
    """Whether the page reads badly as given, or has only digits that read well either way up."""
    readings = [field.reading for field in found if field.reading.status != "blank"]
    marks = writing.marks
    hugged = layout == "number" and len(marks.labels) < 3 * marks.usual_height()
    if not readings or hugged or marks.could_be_digit.sum() < (3 if layout == "number" else 2):
        return False
    weights = [max(len(reading.text), 1) for reading in readings]
    score = np.average([legibility(reading) for reading in readings], weights=weights)
    if layout == "number":
        return bool(score < 0.55)
    glyphs = [glyph for reading in readings for glyph in reading.glyphs]
    telling = sum(glyph.text in "347" and glyph.confidence > 0.97 for glyph in glyphs)
    return not ((score > 0.96 and telling) or (score > 0.85 and telling > 2 + 0.1 * len(glyphs)))


def _read(places: list[Place], reader: Reader, rules: Rules) -> list[Found]:
    written = [at for at in places if at.ink.size > 1]
    chosen = [rules.get(at.column, rules.get(None)) for at in written]
    readings = iter(reader.read([at.ink for at in written], chosen))
    found = []
    for at in places:
        reading = next(readings) if at.ink.size > 1 else Reading("", 1.0, "blank")
        found.append(Found(at.table, at.row, at.column, at.box, _doubted(reading, at.doubt)))
    return found


def _doubted(reading: Reading, doubt: Doubt | None) -> Reading:
    if not doubt or not reading.text:
        return reading
    reason = "; ".join(filter(None, [doubt.sentence, reading.reason]))
    return replace(reading, status="review", reason=reason, confidence=min(reading.confidence, 0.7))


def _read_number(writing: Writing, reader: Reader, rules: Rules) -> list[Found]:
    """The most prominent writing. It is in doubt if other writing reads as a number too."""
    found = _read(_without_things(number_places(writing), reader), reader, rules)
    if any(legibility(rival.reading) > 0.8 for rival in found[1:]):
        if not found[0].reading.text:
            found.sort(key=lambda field: -legibility(field.reading))
        return [replace(found[0], reading=_doubted(found[0].reading, Doubt.MORE))]
    return found[:1]


def _read_lines(writing: Writing, reader: Reader, rules: Rules) -> list[Found]:
    places = _without_things(page_places(writing), reader)
    lines = enumerate((line for _, line in groupby(places, lambda at: at.row)), 1)
    places = [
        replace(at, row=row, column=column)
        for row, line in lines
        for column, at in enumerate(line, 1)
    ]
    return _read(places, reader, rules)


def _without_things(places: list[Place], reader: Reader) -> list[Place]:
    """Drop the specks and parts of the desk: doubtful ink that does not read as a number."""
    doubtful = [i for i, at in enumerate(places) if at.doubt in (Doubt.ASIDE, Doubt.SLIGHT)]
    if not doubtful:
        return places
    things = set()
    for i, reading in zip(doubtful, reader.read([places[i].ink for i in doubtful]), strict=True):
        sliver = places[i].doubt == Doubt.ASIDE and set(reading.text) <= set("1.,-")
        if sliver or legibility(reading) < (0.8 if len(reading.text) < 3 else 0.5):
            things.add(i)
    return [at for i, at in enumerate(places) if i not in things]


def _read_tables(writing: Writing, reader: Reader, rules: Rules) -> list[Found]:
    if places := table_places(writing):
        return _read(places, reader, rules)
    found = _read_lines(writing, reader, rules)
    return [replace(field, reading=_doubted(field.reading, Doubt.NO_TABLE)) for field in found]
