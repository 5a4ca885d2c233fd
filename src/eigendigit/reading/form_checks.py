"""Checking a copy of a form: what each reading means, its sums, and its IDs among the others."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from eigendigit.fields.alphabet import COMMA, POINT
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival, Value
from eigendigit.fields.form import Form, FormField
from eigendigit.fields.ids import Ids
from eigendigit.fields.kinds import objection, value_of
from eigendigit.fields.values import decimal_mark_of, is_ambiguous
from eigendigit.reading.results import Page
from eigendigit.reading.totals import weigh_sums
from eigendigit.recognition.judging import Reading

_THREE_PLACES = re.compile(r"\d+\.\d{3}")


def check_copy(
    form: Form, readings: Sequence[Reading], decimal: str | None
) -> list[tuple[Reading, Value]]:
    """The readings in the light of the form's sums and rules, each with its value."""
    commas = _has_decimal_commas(form, readings)
    places = [
        _Meaning(field, decimal, any(at != here for at in commas))
        for here, field in enumerate(form.fields)
    ]
    merged = [place.merged(reading) for place, reading in zip(places, readings, strict=True)]
    spellings = [place.spellings(one) for place, one in zip(places, merged, strict=True)]
    weighed = weigh_sums(list(map(_respelt, merged, spellings)), form.checks, "point")
    back = ({spelt: text for text, spelt in some.items()} for some in spellings)
    return [
        (place.checked(reading), place.value(reading.text))
        for place, reading in zip(places, map(_respelt, weighed, back), strict=True)
    ]


def _has_decimal_commas(form: Form, readings: Sequence[Reading]) -> list[int]:
    """The fields that show 1,250 to be a decimal on this copy: a clear 7,5, or a 3.125."""
    return [
        at
        for at, (field, reading) in enumerate(zip(form.fields, readings, strict=True))
        if field.kind == "decimal"
        if _THREE_PLACES.fullmatch(reading.text)
        or (not reading.doubts and decimal_mark_of([reading.text]) == COMMA)
    ]


@dataclass(frozen=True)
class _Meaning:
    """What texts mean in one field of one copy."""

    field: FormField
    decimal: str | None
    has_decimal_commas: bool

    def value(self, text: str) -> Value:
        return value_of(self.field, text, self._mark(text))

    def objection(self, text: str) -> str:
        return objection(self.field, text, self._mark(text))

    def _mark(self, text: str) -> str | None:
        return self.decimal or ("comma" if self.has_decimal_commas and POINT not in text else None)

    def merged(self, reading: Reading) -> Reading:
        """Rivals that mean the same, as 8.00 and 8:00 do, are no reason for doubt."""
        if not reading.text or self.objection(reading.text):
            return reading
        value, chances = self.value(reading.text), reading.chances
        same = [t for t, _ in reading.rivals if self.value(t) == value and not self.objection(t)]
        chances[reading.text] += sum(chances.pop(text, 0) for text in same)
        return reading.revised(chances) if same else reading

    def spellings(self, reading: Reading) -> dict[str, str]:
        """Sums know no kinds, so the likes of 1,250 go into them spelt as their values."""
        names: dict[str, str] = {}
        for text in filter(is_ambiguous, reading.chances):
            value = self.value(text)
            if value is not None and str(value) not in {*reading.chances, *names.values()}:
                names[text] = str(value)
        return names

    def checked(self, reading: Reading) -> Reading:
        """With the field's objection to its final text, in place of any to an earlier one."""
        if reading.is_word or (reading.doubts and not reading.text):
            return reading
        doubts = [doubt for doubt in reading.doubts if doubt is not Doubt.RULE]
        if not (words := self.objection(reading.text)):
            return replace(reading, doubts=tuple(doubts) or (Doubt.STEERED,) * len(reading.doubts))
        doubt = Doubt.RULE if reading.text else Doubt.REQUIRED
        objections = {**reading.objections, doubt: words}
        return replace(reading, doubts=(doubt, *doubts), objections=objections)


def _respelt(reading: Reading, names: dict[str, str]) -> Reading:
    rivals = tuple(Rival(names.get(text, text), chance) for text, chance in reading.rivals)
    return replace(reading, text=names.get(reading.text, reading.text), rivals=rivals)


def with_duplicates_flagged(pages: Iterable[Page], forms: Sequence[Form]) -> Iterator[Page]:
    """Each ID that an earlier page had is to review. That page has been given out by then."""
    ids = Ids(forms)
    for page in pages:
        has_ids = sum(map(ids.add, page.fields))
        yield replace(page, fields=list(map(ids.flagged, page.fields))) if has_ids else page
