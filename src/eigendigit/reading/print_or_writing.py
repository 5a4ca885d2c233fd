"""What to make of a field that holds only what the form's picture holds there too.

That is print on any other sheet. But the picture may show this very sheet, as it is or before more
was filled in, and then it is writing. Only the whole page can tell.
"""

from collections.abc import Sequence

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.form import FormField
from eigendigit.fields.kinds import listed_as
from eigendigit.page.forms.entries import Entry
from eigendigit.recognition.judging import Reading, no_number

_CHANGED = 0.25  # of the fields with ink: with more changed, the copy is not just like the picture
_FILLED = 0.5  # of the fields: if no more have values, it may be an empty copy of an empty form


def without_print(
    readings: Sequence[Reading], fields: Sequence[FormField], entries: Sequence[Entry]
) -> list[Reading]:
    """The readings, blank where they are surely of print, and to review where they may be."""
    inked = sum(entry.written is not None for entry in entries)
    is_unchanged = sum(entry.is_changed for entry in entries) <= _CHANGED * inked
    are_captions = list(map(_is_caption, fields, entries))
    have_values = [
        entry.is_old and not is_caption and bool(listed_as(field, reading.text))
        for reading, field, entry, is_caption in zip(
            readings, fields, entries, are_captions, strict=True
        )
    ]
    is_filled = sum(have_values) > _FILLED * sum(field.kind != "picture" for field in fields)
    may_be_earlier = any(have_values) and not any(entry.labels.lost for entry in entries)

    def judged(reading: Reading, entry: Entry, is_caption: bool, has_value: bool) -> Reading:
        if not entry.is_old:
            return reading
        if is_unchanged:
            return reading if is_filled and not is_caption else reading.doubted(Doubt.PRINTED)
        if has_value or (may_be_earlier and not is_caption):
            return reading.doubted(Doubt.PRINTED)
        return no_number(Doubt.SLIGHT) if entry.labels.more else Reading()

    return list(map(judged, readings, entries, are_captions, have_values))


def _is_caption(field: FormField, entry: Entry) -> bool:
    """Whether it looks like print: at the box's edge, a / 50, or a date without day and month."""
    if field.kind == "date" and entry.written and len(entry.written.slashes) == 2:
        return not any(part.glyphs for part in entry.written.parts(entry.written.slashes)[:2])
    return entry.is_aside or entry.labels.is_out_of
