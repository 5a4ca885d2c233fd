"""From a verdict to a reading: its text, its rivals, and why a person should check it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from statistics import median_low

from eigendigit.fields.alphabet import CLOSING, COMMA, MARKS, MINUS, POINT, figures_of, is_usual
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.fields.rules import Rule
from eigendigit.recognition.blending import Calibration, Evidence, Verdict, weigh
from eigendigit.recognition.decoding import Chances
from eigendigit.recognition.looks import Look
from eigendigit.recognition.second.classes import SYMBOLS
from eigendigit.recognition.symbols import NO_FIGURES, OTHER

OK = 0.975  # the least chance of an `ok` field

_UNLISTED = 0.25  # of wrong readings, the share in which no rival is right either
_CLOSE = 0.15  # of the text's chance: a rival with this much makes a close call
_FORCED = 3.0  # log odds that a rule may overturn
NUDGED = 1.5  # and the field may be `ok` if they were no more than this
_GUESS = 0.15  # the share that makes a number the best guess, where ink is likelier no number
_DISSENT, _DISPUTED = 0.35, 0.95  # a second opinion so likely for other digits caps the chance so
_TWIN = 0.2  # the share of 1,250 in 1.250, or the reverse, that is a doubt: it may be 1,000 times
_SMALLEST = 8  # pixels: the height of writing that can be `ok`
_HOLE = 1.75, 1.4  # a step between symbols that is a gap: in usual steps, and in heights
_LONE_HOLE = 2.0  # heights: the same with no usual step to go by
_FARTHEST = 3.0  # heights: the same however evenly they are spread
_DASH, _POINT = 0.3, 0.93  # chances: of a closing dash that is a doubt, and a point that excuses it
_THOUSANDS = re.compile(r"[.,]\d{3}(?!\d)")
_PLAIN = str.maketrans("", "", NO_FIGURES)


@dataclass(frozen=True)
class Reading:
    """`chance` is that the whole of `text` is right, before any doubts from the page.

    With no doubts, a reading is `ok`, or blank if it has no text.
    """

    text: str = ""
    chance: float = 1.0
    doubts: tuple[Doubt, ...] = ()
    rivals: tuple[Rival, ...] = ()
    objections: Mapping[Doubt, str] = field(default_factory=dict)  # in place of their sentences
    is_word: bool = False  # it stands where no number belongs, and has no text or doubts

    def doubted(self, doubt: Doubt | None) -> "Reading":
        """The same with a doubt from the page, unless it is blank."""
        if doubt is None or not (self.text or self.doubts) or doubt in self.doubts:
            return self
        return replace(self, doubts=(doubt, *self.doubts))

    @property
    def chances(self) -> Chances:
        """Of the text and its rivals. What they leave is the chance of some other text."""
        listed = sum(rival.confidence for rival in self.rivals)
        scale = min(1, (1 - _UNLISTED) * (1 - self.chance) / listed) if listed else 0
        return {self.text: self.chance} | {text: scale * chance for text, chance in self.rivals}

    def revised(self, chances: Chances) -> "Reading":
        """The same ink, after the rest of its page has changed the chances of these texts.

        A rival may win a close call. One that the ink hardly supports is to review, and never
        replaces a clear text: the paper may be wrong, or the number unusual.
        """
        ranked = sorted(map(Rival._make, chances.items()), key=lambda one: -one.confidence)
        text = self.text if self.chance >= OK else ranked[0].text
        rivals = tuple(rival for rival in ranked if rival.text != text)
        doubts: list[Doubt] = [d for d in self.doubts if d not in (Doubt.DIGIT, Doubt.MARK)]
        if self.chances.get(text, 0) < _CLOSE * self.chance and Doubt.OVERRULED not in doubts:
            doubts.append(Doubt.OVERRULED)
        if chances.get(text, 0) < OK:
            same = bool(rivals) and figures_of(rivals[0].text) == figures_of(text)
            doubts.append(Doubt.MARK if same else Doubt.DIGIT)
        if text != self.text:
            doubts = [doubt for doubt in doubts if doubt is not Doubt.UNUSUAL]
            doubts += [] if is_usual(text) else [Doubt.UNUSUAL]
        return Reading(text, chances.get(text, 0), tuple(doubts), rivals, self.objections)


def no_number(doubt: Doubt = Doubt.NO_NUMBER) -> Reading:
    return Reading("", 0.0, (doubt,))


def judge(
    evidence: Evidence, free: Verdict, calibration: Calibration, rule: Rule | None
) -> Reading:
    """The reading of some evidence, whose verdict without a rule is `free`."""
    verdict = weigh(evidence, calibration, rule) if rule else free
    if verdict.steered > _FORCED:  # show what is written, and let the rule object to it
        verdict = free
    chance, shares = verdict.chance(calibration), _numbers(verdict)
    text = _number_in(verdict.text)
    if evidence.second and verdict.look.sees_nothing:  # hairlines pass for ruling, but were cleaned
        text = _number_in(max(evidence.second, key=evidence.second.__getitem__))
        chance = min(shares.get(text, 0), _GUESS)
    elif not text:
        text, chance = max(shares.items(), key=lambda item: item[1], default=("", 0))
        text = text if chance >= _GUESS else ""
    if not text:
        return no_number()
    if _dissents(evidence.second, text):
        chance = min(chance, _DISPUTED)
    others = sorted((-share, other) for other, share in shares.items() if other != text)
    rest = (1 - chance) / max(1 - verdict.shares[verdict.text], -sum(s for s, _ in others), 1e-9)
    rivals = tuple(Rival(other, min(-share * rest, chance)) for share, other in others)
    if rule and (objection := rule.objection(text)):
        return Reading(text, chance, (Doubt.RULE,), rivals, {Doubt.RULE: objection})
    expected = rule is not None and rule.gives_form
    marks_differ = bool(rivals) and figures_of(rivals[0].text) == figures_of(text)
    if twins := _twins(verdict, rule):
        rivals = (*(Rival(twin, chance * share) for twin, share in twins.items()), *rivals)
        rivals = tuple(sorted(rivals, key=lambda rival: -rival.confidence))
        chance, marks_differ = chance * (1 - sum(twins.values())), True
    doubts = {
        Doubt.STEERED: verdict.steered > NUDGED,
        Doubt.STRANGE: text != verdict.text,
        Doubt.TINY: verdict.look.height < _SMALLEST,
        Doubt.DIGIT: chance < OK and not marks_differ,
        Doubt.MARK: chance < OK and marks_differ,
        Doubt.UNUSUAL: not expected and not is_usual(text),
        Doubt.GAP: any(map(_has_hole, evidence.looks)),
        Doubt.CLOSING_DASH: any(map(_ends_in_a_bare_dash, evidence.looks)),
    }
    return Reading(text, chance, tuple(doubt for doubt, holds in doubts.items() if holds), rivals)


@lru_cache(4096)
def _number_in(written: str) -> str:
    """The number in a text, without what is no figure. Between several words there is none."""
    text = written.translate(_PLAIN).rstrip(MARKS)
    return text if written.count(OTHER) < 2 else ""


def _numbers(verdict: Verdict) -> dict[str, float]:
    shares: dict[str, float] = {}
    for written, share in verdict.shares.items():
        if text := _number_in(written):
            shares[text] = shares.get(text, 0) + share
    return shares


def _dissents(second: Chances, text: str) -> bool:
    """Whether the kernel reader could spell the text, but prefers other digits."""
    rivals = (rival for rival, chance in second.items() if chance > _DISSENT)
    differs = any(figures_of(rival) != figures_of(text) and OTHER not in rival for rival in rivals)
    return differs and set(text) <= set(SYMBOLS)


def _twins(verdict: Verdict, rule: Rule | None) -> dict[str, float]:
    """The likely spellings in which a point or comma may mean a thousand times more or less."""
    if not (verdict.is_plain and _THOUSANDS.search(verdict.text)):
        return {}
    likely = (pair for pair in verdict.twins.items() if pair[1] > _TWIN)
    return {twin: share for twin, share in likely if not rule or rule.automaton.matches(twin)}


def _ends_in_a_bare_dash(look: Look) -> bool:
    """100.- closes an amount, but 100- may be how a bookkeeper writes −100."""
    last = max((frame for symbol, frame in look.spelt if symbol not in CLOSING), default=0)
    after: dict[str, float] = dict(
        zip(look.symbols, look.chances[last:, 1:].max(axis=0).tolist(), strict=True)
    )
    return after.get(MINUS, 0) > _DASH and after.get(POINT, 0) + after.get(COMMA, 0) < _POINT


def _has_hole(look: Look) -> bool:
    """Whether a digit could be missing, or a second number start, between two symbols."""
    written = "".join(symbol for symbol, _ in look.spelt).rstrip(CLOSING)
    heights = look.grey.shape[1] / len(look.chances) / look.height  # in a frame
    steps = sorted(
        ((b - a) * heights, figures_of(one + two) == one + two)
        for (one, a), (two, b) in pairwise(look.spelt[: len(written)])
    )
    if not steps:
        return False
    usual = [step for step, between_figures in steps[:-1] if between_figures]
    hole = max(_HOLE[0] * median_low(usual), _HOLE[1]) if usual else _LONE_HOLE
    return bool(steps[-1][0] > min(hole, _FARTHEST))
