"""Checking: which of a view's places are fields, and what the rules and the page say of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eigendigit.fields.alphabet import MARKS
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box
from eigendigit.page.layouts.place import Place
from eigendigit.reading.job import Job
from eigendigit.reading.locating import View, has_dash, has_tiny_writing
from eigendigit.recognition.judging import Reading, no_number
from eigendigit.recognition.reader import Seen

LEGIBLE = 0.8  # chance for each character: doubtful ink that reads so well is a number
_LEGIBLE_LONG, _LONG = 0.5, 3  # the same for this many characters, which specks seldom spell
_SLIVERS = frozenset("1" + MARKS)  # what the edges of things read as


@dataclass(frozen=True)
class Found:
    """One field of a picture. `turns` is the count of `np.rot90` turns that sets it upright."""

    table: int | None
    row: int
    column: int
    box: Box
    reading: Reading
    seen: Seen | None = None
    turns: int = 0
    of_place: tuple[Doubt, ...] = ()  # the doubts that hold however its ink is read

    def doubted(self, doubt: Doubt | None) -> "Found":
        if not doubt:
            return self
        return replace(self, reading=self.reading.doubted(doubt), of_place=(*self.of_place, doubt))


def check(view: View, seen: Sequence[Seen | None], job: Job) -> list[Found]:
    """A view's fields, from what was seen at each place that has ink. There is at least one."""
    pairs = list(zip(view.places, seen, strict=True))
    loose = [(at, one) for at, one in pairs if not (at.table or _is_a_thing(at, one, job))]
    pairs = [(at, one) for at, one in pairs if at.table] + _renumbered(loose)
    found = [_found(at, one, job, view.turns).doubted(view.doubt) for at, one in pairs]
    if view.layout == "number":
        found = _most_prominent(found)
    return found or [Found(None, 1, 1, view.frame, _without_places(view), None, view.turns)]


def legibility(reading: Reading) -> float:
    """The chance for each character, or 0 if the ink is no number."""
    return float(reading.chance ** (1 / len(reading.text))) if reading.text else 0.0


def _found(place: Place, seen: Seen | None, job: Job, turns: int) -> Found:
    rule = job.rule_of(place.column)
    unread = no_number(place.doubt) if place.doubt else Reading()
    reading = job.reader.judge(seen, rule) if seen else unread
    where = place.table, place.row, place.column, place.box
    return Found(*where, reading, seen, turns).doubted(place.doubt)


def _is_a_thing(place: Place, seen: Seen | None, job: Job) -> bool:
    """Whether it is a speck or a part of the desk: doubtful ink that does not read as a number."""
    if seen is None or place.doubt not in (Doubt.ASIDE, Doubt.SLIGHT):
        return False
    reading = job.reader.judge(seen)
    sliver = place.doubt is Doubt.ASIDE and _SLIVERS.issuperset(reading.text)
    return sliver or legibility(reading) < (LEGIBLE if len(reading.text) < _LONG else _LEGIBLE_LONG)


def _renumbered(pairs: list[tuple[Place, Seen | None]]) -> list[tuple[Place, Seen | None]]:
    """Lines and places counted without gaps. Rivals for one field keep their one number."""
    return [
        (place if (place.row, place.column) == at else replace(place, row=row, column=column), seen)
        for row, (_, line) in enumerate(groupby(pairs, lambda pair: pair[0].row), 1)
        for column, (_, rivals) in enumerate(groupby(line, lambda pair: pair[0].column), 1)
        for at in [(row, column)]
        for place, seen in rivals
    ]


def _most_prominent(found: list[Found]) -> list[Found]:
    """The first of the rivals for a picture's one number. Another that reads well is a doubt."""
    if not any(legibility(rival.reading) > LEGIBLE for rival in found[1:]):
        return found[:1]
    best = found[0] if found[0].reading.text else max(found, key=lambda f: legibility(f.reading))
    return [best.doubted(Doubt.MORE)]


def _without_places(view: View) -> Reading:
    if view.writing is None:
        return no_number(Doubt.CROWDED)
    if has_tiny_writing(view.writing.marks):
        return no_number(Doubt.TINY)
    return no_number() if has_dash(view.writing.marks) else Reading()
