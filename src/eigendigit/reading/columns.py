"""The column as evidence: its numbers mostly share a form, and a size within a power of ten.

A text has *traits*, such as "two decimals". The other cells of its column vote for theirs, and the
text's chance is multiplied by its *fit*: how usual its traits are among those votes.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from eigendigit.fields.alphabet import COMMA, HALF, MINUS, PLUS, POINT
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.rules import Rule
from eigendigit.recognition.judging import OK, Reading

_UNSEEN = 0.3  # votes for any trait, since the next cell may be the first to have it
_AGREEING = 0.4, 0.75  # shares of a column with one trait, for it to count at all and in full
_WORST_FIT = 0.02  # traits go together, so several odd ones say little more than one
_ODD = 0.04  # a fit that is never `ok`: one trait against 8 cells, or two against 2
_RARE = 0.2  # a fit that sets a row apart, if most of its cells have no better
# The fit of a text that is no rival, times the root of that of the text, which it resembles.
_UNLISTED_FIT = 0.8  # set on simulated columns of real cells
_SPREAD = 0.4  # powers of ten, each way, that a size votes for: 80 makes 100 usual, and 30 does not
_LONG = 4  # figures: whole numbers as long as this are IDs, years or codes, of one length
_ID, _START = 5, 2  # figures: IDs are at least so long, and may all begin with so many alike
_SHARED = 0.8  # the share of a column that begins alike, if that is no accident
_LOST_POINT = 0.03  # of a text's chance, that its point is too faint to see, or was left out
_ROUNDS = 2
_VOTING = 0.05  # the chance from which a rival has a vote

_AMBIGUOUS = ".000"
_PARTS = re.compile(rf"([{MINUS}{PLUS}]?)((?:\d{{1,3}}(?:\.\d{{3}})+(?=\.)|\d*))(.*)")
_NO_VALUES = str.maketrans("123456789" + COMMA, "0" * 9 + POINT)

Trait = tuple[str, object]


def weigh_column(readings: Sequence[Reading], rules: Sequence[Rule | None]) -> list[Reading]:
    """Each reading in the light of the others. If that changes a text, they vote once more."""
    weighed = list(readings)
    for _ in range(_ROUNDS):
        voters, column = weighed, Column(weighed)
        weighed = [column.weighed(*one) for one in zip(readings, voters, rules, strict=True)]
        if all(one.text == voter.text for one, voter in zip(weighed, voters, strict=True)):
            break
    return weighed


class Column:
    """The votes of some readings, all of which have a text."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._count = len(readings)
        self._votes: dict[Trait, float] = defaultdict(float)
        for reading in readings:
            for trait, vote in _votes_of(reading).items():
                self._votes[trait] += vote
        self._kinds: dict[str, list[Trait]] = defaultdict(list)
        for trait in sorted(self._votes, key=self._votes.__getitem__, reverse=True):
            self._kinds[trait[0]].append(trait)
        self._ending = str(self._kinds["ending"][0][1])
        self._start = _shared_start([reading.text for reading in readings])
        self._starts = Counter(reading.text.startswith(self._start) for reading in readings)
        written = "".join(reading.text for reading in readings)
        self._mark = max(POINT, COMMA, key=written.count)

    def fitter(self, reading: Reading) -> Callable[[str], float]:
        """How well any text would fit, from 0 to 1, in the place of one of the readings."""
        own = _votes_of(reading)

        def votes(trait: Trait) -> float:
            return self._votes.get(trait, 0) - own.get(trait, 0) + _UNSEEN

        most = {kind: max(map(votes, traits[:2])) for kind, traits in self._kinds.items()}
        power = {kind: _power((most[kind] - _UNSEEN) / max(self._count - 1, 1)) for kind in most}
        is_usual = reading.text.startswith(self._start)
        strays = self._starts[False] - (not is_usual) + _UNSEEN
        other_start = min(strays / (self._starts[True] - is_usual + _UNSEEN), 1)

        def fit(text: str) -> float:
            fits = (min(votes(t) / most[t[0]], 1) ** power[t[0]] for t in _traits(text))
            sign, ending, length, size = fits
            start = 1 if text.startswith(self._start) else other_start
            return max(sign * ending * min(length, size) * start, _WORST_FIT)

        return fit

    def is_rare(self, reading: Reading) -> bool:
        return self.fitter(reading)(reading.text) < _RARE

    def has_usual_ending(self, reading: Reading) -> bool:
        return _parts(reading.text)[2] == self._ending

    def weighed(self, reading: Reading, voter: Reading, rule: Rule | None) -> Reading:
        """A reading in the place of `voter`. What a rule allows is never odd."""
        if rule and rule.gives_form:
            return reading
        fit = self.fitter(voter)
        if reading.chance < OK:
            reading = replace(reading, text=self._with_usual_mark(reading.text))
        elif fit(reading.text) >= _ODD:
            return reading
        chances = reading.chances
        unlisted = _UNLISTED_FIT * math.sqrt(fit(reading.text)) * max(1 - sum(chances.values()), 0)
        for text, chance in list(chances.items()):
            if pointed := self._with_point(text):
                spelt = (pointed.replace(self._mark, mark) for mark in (POINT, COMMA))
                seen = sum(chances.pop(way, 0) for way in spelt)
                chances[pointed] = max(seen, _LOST_POINT * chance)
        allowed = (text for text in chances if not (rule and rule.objection(text)))
        weights = {text: chances[text] * fit(text) for text in allowed}
        total = sum(weights.values()) + unlisted
        revised = reading.revised({text: weight / total for text, weight in weights.items()})
        return revised.doubted(Doubt.ODD if not rule and fit(revised.text) < _ODD else None)

    def _with_usual_mark(self, text: str) -> str:
        """A point and a comma look alike, and mean the same unless three digits follow."""
        same = _AMBIGUOUS != self._ending == _parts(text)[2] and len(re.findall("[.,]", text)) == 1
        return re.sub("[.,]", self._mark, text) if same else text

    def _with_point(self, text: str) -> str | None:
        """A whole number with as many decimals as are usual here, if it has the digits."""
        decimals, digits = len(self._ending) - 1, text.lstrip(MINUS + PLUS)
        if re.fullmatch(r"\.0+", self._ending) and digits.isdecimal() and len(digits) >= decimals:
            return text[:-decimals] + self._mark + text[-decimals:]
        return None


def _power(agreeing: float) -> float:
    """How much a kind of trait counts, if this share of the other cells has the commonest."""
    least, full = _AGREEING
    return min(max((agreeing - least) / (full - least), 0), 1)


def _shared_start(texts: Sequence[str]) -> str:
    """The figures, such as a year of entry, with which nearly all of a column of IDs begin."""
    ids, shared = [text for text in texts if len(text) >= _ID and text.isdecimal()], ""
    for length in range(_START, max(map(len, ids), default=0) - _START):  # the last ones count up
        [(start, count)] = Counter(text[:length] for text in ids).most_common(1)
        if count < _SHARED * len(texts):
            break
        shared = start
    return shared


def _votes_of(reading: Reading) -> dict[Trait, float]:
    likely = {reading.text: reading.chance + 1e-9} | {
        text: chance for text, chance in reading.rivals if chance > _VOTING
    }
    total, votes = sum(likely.values()), defaultdict[Trait, float](float)
    for text, chance in likely.items():
        for trait, vote in _ballot(text):
            votes[trait] += vote * chance / total
    return votes


@lru_cache(4096)
def _traits(text: str) -> tuple[Trait, ...]:
    """Whether it has a sign, what follows its whole part, how long it is, and its power of ten."""
    sign, whole, ending = _parts(text)
    length = len(whole) if len(whole) >= _LONG and not ending else 0
    return ("sign", sign), ("ending", ending), ("length", length), ("size", int(_size(whole)))


@lru_cache(4096)
def _ballot(text: str) -> tuple[tuple[Trait, float], ...]:
    """Its votes. That for a size is shared with the next power of ten, if that is near."""
    size = _size(_parts(text)[1])
    low, high = int(max(size - _SPREAD, 0)), int(size + _SPREAD)
    upper = (size + _SPREAD - high) / (2 * _SPREAD) if high > low else 0
    sizes = (("size", low), 1 - upper), (("size", high), upper)
    return (*((trait, 1.0) for trait in _traits(text)[:-1]), *sizes)


def _parts(text: str) -> tuple[bool, str, str]:
    parts = _PARTS.fullmatch(text.replace(COMMA, POINT))
    assert parts
    sign, whole, ending = parts.groups()
    return bool(sign), whole.replace(POINT, ""), ending.replace(HALF, ".5").translate(_NO_VALUES)


def _size(whole: str) -> float:
    return math.log10(max(int(whole or 0), 1))
