"""Sums as evidence. One that holds raises its fields' chances, and one that fails is a doubt.

Each field of a sum is its text, one of its rivals, or some text that is not listed. Bayes' rule
weighs those by whether the sum would then hold. The forward–backward algorithm does that in time
linear in the fields; its states are the differences between the parts and the total so far.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from heapq import nlargest
from math import prod
from statistics import fmean
from typing import NamedTuple

from eigendigit.fields.alphabet import figures_of
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.sums import Sum, amount, objections
from eigendigit.recognition.judging import OK, Reading

_PAPER_WRONG = 0.1  # the share of sums that their writer got wrong
_SLIPS = 12  # about how many differences a wrong figure can make, for each figure of a number
_DOUBTED = 0.8  # the most chance of a text that may be only a part of what is written
_STATES = 64  # the likeliest differences that are followed
_ROUNDS = 2  # a column's total may mend a cell, after which its row's holds too

# What a sum can settle: whether the text is all of the number. Not whether it was struck out.
_OF_ITS_EDGES = {Doubt.CUT, Doubt.GAP, Doubt.WALL, Doubt.SHARED, Doubt.FAINT}
_ABOUT_THE_VALUE = _OF_ITS_EDGES | {Doubt.SLASH, Doubt.TINY, Doubt.SLIGHT, Doubt.STRANGE, Doubt.ODD}


class _Option(NamedTuple):
    text: str
    chance: float
    adds: Decimal  # to the parts' lead over the total


def weigh_sums(
    readings: Sequence[Reading], sums: Sequence[Sum], decimal: str | None = None
) -> list[Reading]:
    """The readings of a page, in the light of its sums. `decimal` is "point" or "comma"."""
    readings, waiting = list(readings), list(sums)
    for _ in range(_ROUNDS):
        tried, waiting = waiting, []
        for one in tried:
            before, mark = [readings[i] for i in one.members], one.mark(readings, decimal)
            members = _weighed(before, one, mark)
            numbers = [amount(at.text, bool(at.doubts), mark) for at in members or ()]
            if members and not one.objection(numbers):
                for i, reading in zip(one.members, members, strict=True):
                    readings[i] = reading
            else:
                waiting.append(one)
    for i, words in objections(readings, sums, decimal).items():
        if not (at := readings[i]).is_word:
            reasons = {**at.objections, Doubt.SUM: words}
            readings[i] = replace(at, doubts=(Doubt.SUM, *at.doubts), objections=reasons)
    return readings


def _weighed(members: list[Reading], one: Sum, mark: str) -> list[Reading] | None:
    """The members of a sum with their new chances, or None if one of them is no number."""
    signs = [1] * len(one.parts) + [-1]
    options = [_options(at, sign, mark) for at, sign in zip(members, signs, strict=True)]
    if not all(options) or not any(at.text for at in members):
        return None
    slip = 1 / (_SLIPS * fmean(len(figures_of(at.text)) for at in members if at.text))
    listed = [sum(option.chance for option in some) for some in options]
    all_listed = prod(listed)
    weighed = []
    for at, some, known, holds in zip(
        members, options, listed, _chances_of_holding(options, one), strict=True
    ):
        # A sum also holds, by luck, if it is wrong on paper or another text is not listed.
        luck = slip * (_PAPER_WRONG + 1 - all_listed / known)
        weights = [option.chance * (hold + luck) for option, hold in zip(some, holds, strict=True)]
        unlisted = (1 - known) * slip * (_PAPER_WRONG + max(1 - sum(holds), 0))
        total = sum(weights) + unlisted
        chances = {option.text: w / total for option, w in zip(some, weights, strict=True)}
        weighed.append(_revised(at, chances) if at.text else at)
    return weighed


def _options(reading: Reading, sign: int, mark: str) -> list[_Option]:
    chances = reading.chances
    if not _ABOUT_THE_VALUE.isdisjoint(reading.doubts):
        chances[reading.text] = min(reading.chance, _DOUBTED)
    numbers = {text: amount(text, bool(reading.doubts), mark) for text in chances}
    return [
        _Option(text, chances[text], sign * number)
        for text, number in numbers.items()
        if number is not None and chances[text] > 0
    ]


def _chances_of_holding(options: list[list[_Option]], one: Sum) -> list[list[float]]:
    """For each option of each member, the chance that the others then make the sum hold."""
    forward = [{Decimal(0): 1.0}]
    for some in options:
        reached: dict[Decimal, float] = defaultdict(float)
        for lead, chance in forward[-1].items():
            for option in some:
                reached[lead + option.adds] += chance * option.chance
        forward.append(
            {lead: reached[lead] for lead in nlargest(_STATES, reached, reached.__getitem__)}
        )
    backward = {lead: 1.0 for lead in forward.pop() if one.allows(lead)}
    holding = []
    for some, before in zip(options[::-1], forward[::-1], strict=True):
        holding.append(
            [sum(p * backward.get(lead + o.adds, 0) for lead, p in before.items()) for o in some]
        )
        backward = {
            lead: sum(o.chance * backward.get(lead + o.adds, 0) for o in some) for lead in before
        }
    return holding[::-1]


def _revised(reading: Reading, chances: dict[str, float]) -> Reading:
    """With its new chances, and without the doubts that those outweigh."""
    revised = reading.revised(chances)
    if revised.chance < OK:
        return revised
    return replace(revised, doubts=tuple(d for d in revised.doubts if d not in _ABOUT_THE_VALUE))
