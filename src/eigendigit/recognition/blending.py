"""Weighing the opinions on one field against each other, and against its rule.

A text's score is a weighted sum of the logarithms of its chances. Each chance has a floor, so that
no opinion has a veto. A logistic regression then turns the best text's odds into its chance of
being right.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from eigendigit.base.arrays import Array, check_amount, check_shape
from eigendigit.fields.alphabet import COMMA, MINUS, PLUS, POINT, figures_of, is_usual
from eigendigit.fields.rules import Rule
from eigendigit.recognition.decoding import UNLIKELY, Chances, search
from eigendigit.recognition.logistic import logistic
from eigendigit.recognition.looks import Look
from eigendigit.recognition.second.classes import SYMBOLS
from eigendigit.recognition.symbols import NO_FIGURES

CLUES = 10  # the length of a verdict's clues

# What breaking a rule costs a text, in log odds: real paper breaks a pattern or a range once in
# 50 fields, say, and a list more often.
_STEER, _STEER_TO_LIST = 4.0, 3.0
_STEER_MARK = 0.2  # times its chance, for a point that the rule wants as a comma, or the reverse
_ABSTAINS = 0.25  # of its best chance, that the kernel reader gives a text that it cannot spell
_UNUSUAL = 2.0  # what a number costs that has a mark in an odd place, unless a rule asks for that
_SHARES = (1.0,), (0.4, 0.6)  # of one look and of two: the closer one sees more
_LEAST_FLOOR = 1e-9
_CLOSE = 3.0  # log odds below which the regression has a slope of its own
_SOFTEST = 0.1  # added to the sharpness, which is 0 for even paper
_LEGIBLE = 24  # pixels: taller writing is no easier to read
_SECOND_KNOWS, _STRANGE = frozenset(SYMBOLS + NO_FIGURES), frozenset(NO_FIGURES)


@dataclass(frozen=True)
class Sure:
    """The log odds beyond which a verdict needs no further opinion."""

    glance: float
    closer: float  # after both looks
    whole: float  # after both looks at a word, or at small writing that would have to be cleaned

    def __post_init__(self) -> None:
        for name, odds in vars(self).items():
            check_amount(name, odds)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The few numbers that say how far to trust each opinion.

    Attributes:
        second_weight: Of the kernel reader's opinion, where the line reader's looks share 1.
        floors: The least chance that the line reader, and the kernel reader, can give a text.
        strange: The chance that the kernel reader is taken to give any text with a word in it.
        weights: Of the logistic regression on a verdict's clues.
    """

    second_weight: float
    floors: tuple[float, float]
    strange: float
    sure: Sure
    weights: Array

    def __post_init__(self) -> None:
        check_shape("floors", np.array(self.floors, float), 2)
        for amount in (self.second_weight, self.strange, min(self.floors) - _LEAST_FLOOR):
            check_amount("each number of a calibration", amount)
        check_shape("weights", self.weights, CLUES)


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that was seen of one field: one or two looks, and perhaps the kernel reader's opinion."""

    looks: tuple[Look, ...]
    second: Chances = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Verdict:
    """The texts that some evidence supports, the best first. They may hold NO_FIGURES."""

    shares: Chances  # they add up to 1
    odds: float  # the best text's, as a logarithm
    steered: float  # how much better the best text of all was, before the rule had its say
    twins: Chances  # the best text with its points and commas otherwise, as shares of its chance
    look: Look
    seconded: float | None  # the kernel reader's score for the best text, if it was asked

    @property
    def text(self) -> str:
        return next(iter(self.shares))

    @property
    def is_plain(self) -> bool:
        """Whether the best text has figures, and nothing strange."""
        return _is_plain(self.text)

    def clues(self) -> Array:
        """What bears on whether the best text is right."""
        figures = len(figures_of(self.text))
        odds = self.odds, min(self.odds, _CLOSE)
        writing = math.log(max(figures, 1)), float(figures < len(self.text))
        signed = float(self.text.startswith((MINUS, PLUS)))  # the stub of a rule looks the same
        picture = (
            math.log(self.look.sharpness + _SOFTEST),
            math.log(min(self.look.height / _LEGIBLE, 1)),
        )
        second = self.seconded is not None, self.seconded or 0
        return np.array([1, *odds, *writing, signed, *picture, *second])

    def chance(self, calibration: Calibration) -> float:
        return logistic(float(calibration.weights @ self.clues()))


def weigh(evidence: Evidence, calibration: Calibration, rule: Rule | None = None) -> Verdict:
    """The verdict on some evidence. With a rule, the looks are searched for texts that keep it.

    A point and a comma count as one mark here, and the likelier of the two is written.
    """
    opinions = [look.texts for look in evidence.looks]
    if rule:
        fitting = (search(look.chances, look.symbols, rule.automaton) for look in evidence.looks)
        opinions = [found | free for found, free in zip(fitting, opinions, strict=True)]
    spellings: dict[str, Chances] = {}
    *looks, second = (_merged(opinion, spellings) for opinion in (*opinions, evidence.second))
    steer = _STEER_TO_LIST if rule and rule.allowed else _STEER

    def keeps(text: str) -> bool:
        """A word or empty paper is no likelier to be a number for there being a rule."""
        return not rule or not _is_plain(text) or rule.automaton.matches(text)

    free, scores = {}, {}
    shares, floor = _SHARES[len(looks) - 1], calibration.floors[0]
    for key, ways in spellings.items():
        text = max(ways, key=ways.__getitem__)
        if rule and not keeps(text):
            text = max((p * (1 if keeps(way) else _STEER_MARK), way) for way, p in ways.items())[1]
        score = _second_score(key, second, calibration)
        for share, look in zip(shares, looks, strict=True):
            score += share * math.log(look.get(key, 0) + floor)
        expected = rule and rule.gives_form and keeps(text)
        free[text] = score - (0 if expected or not _is_odd(text) else _UNUSUAL)
        scores[text] = free[text] - (0 if keeps(text) else steer)
    best, *rivals = ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    against = UNLIKELY + sum(math.exp(scores[text] - scores[best]) for text in rivals)
    ways = spellings[best.replace(COMMA, POINT)]
    return Verdict(
        {text: math.exp(scores[text] - scores[best]) / (1 + against) for text in ranked},
        -math.log(against),
        max(free.values()) - free[best],
        {way: chance / sum(ways.values()) for way, chance in ways.items() if way != best},
        evidence.looks[0],
        _second_score(best.replace(COMMA, POINT), second, calibration) if second else None,
    )


@lru_cache(4096)
def _is_plain(text: str) -> bool:
    return bool(figures_of(text)) and _STRANGE.isdisjoint(text)


@lru_cache(4096)
def _is_odd(text: str) -> bool:
    return _is_plain(text) and not is_usual(text)


def _merged(opinion: Chances, spellings: dict[str, Chances]) -> Chances:
    """An opinion with commas as points. The ways that each text was written join `spellings`."""
    merged: Chances = {}
    for text, chance in opinion.items():
        key = text.replace(COMMA, POINT)
        merged[key] = merged.get(key, 0) + chance
        ways = spellings.setdefault(key, {})
        ways[text] = ways.get(text, UNLIKELY) + chance
    return merged


def _second_score(text: str, second: Chances, calibration: Calibration) -> float:
    """The kernel reader's say. It abstains on a text with characters that it does not know."""
    if not second:
        return 0
    chance = (
        second.get(text, 0) if _SECOND_KNOWS.issuperset(text) else _ABSTAINS * max(second.values())
    )
    if not _STRANGE.isdisjoint(text):
        chance = max(chance, calibration.strange)
    return calibration.second_weight * math.log(chance + calibration.floors[1])
