"""From a verdict to a reading: its text, its rivals, and why a person should check it."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low

from eigendigit.fields.alphabet import CLOSING, MARKS, MINUS, figures_of, is_usual
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.fields.rules import Rule
from eigendigit.recognition.blending import Calibration, Evidence, Verdict, weigh
from eigendigit.recognition.looks import Look
from eigendigit.recognition.symbols import NO_FIGURES, OTHER

OK = 0.97  # the least chance of an `ok` field

_FORCED = 3.0  # log odds that a rule may overturn
NUDGED = 1.5  # and the field may be `ok` if they were no more than this
_GUESS = 0.15  # the share that makes a number the best guess, where ink is likelier no number
_TWIN = 0.2  # the share of 1,250 in 1.250, or the reverse, that is a doubt: it may be 1,000 times
_SMALLEST = 8  # pixels: the height of writing that can be `ok`
_HOLE = 1.75, 1.4  # a step between figures that is a gap: in usual steps, and in heights
_LONE_HOLE = 2.6  # heights: the same for just two figures
_THOUSANDS = re.compile(r"[.,]\d{3}(?!\d)")
_PLAIN = str.maketrans("", "", NO_FIGURES)


@dataclass(frozen=True)
class Reading:
    """`chance` is that the whole of `text` is right, going by its ink alone.

    With no doubts, a reading is `ok`, or blank if it has no text.
    """

    text: str = ""
    chance: float = 1.0
    doubts: tuple[Doubt, ...] = ()
    rivals: tuple[Rival, ...] = ()
    objection: str = ""  # the rule's own words for Doubt.RULE

    def doubted(self, doubt: Doubt | None) -> "Reading":
        """The same with a doubt from the page, which says nothing against a lack of text."""
        if doubt is None or not self.text or doubt in self.doubts:
            return self
        return replace(self, doubts=(doubt, *self.doubts))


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
    if not text:
        text, chance = max(shares.items(), key=lambda item: item[1], default=("", 0))
        if not text or (chance < _GUESS and verdict.text):  # cleaning saw what the looks did not
            return no_number()
    others = sorted((-share, other) for other, share in shares.items() if other != text)
    rest = (1 - chance) / max(1 - verdict.shares[verdict.text], -sum(s for s, _ in others), 1e-9)
    rivals = tuple(Rival(other, -share * rest) for share, other in others)
    if rule and (objection := rule.objection(text)):
        return Reading(text, chance, (Doubt.RULE,), rivals, objection)
    expected = rule is not None and rule.gives_form
    marks_differ = bool(rivals) and figures_of(rivals[0].text) == figures_of(text)
    twin = verdict.twin > _TWIN and not expected and _THOUSANDS.search(text)
    spelt = list(verdict.look.spelt())
    doubts = {
        Doubt.STEERED: verdict.steered > NUDGED,
        Doubt.STRANGE: text != verdict.text,
        Doubt.TINY: verdict.look.height < _SMALLEST,
        Doubt.DIGIT: chance < OK and not marks_differ,
        Doubt.MARK: (chance < OK and marks_differ) or twin,
        Doubt.UNUSUAL: not expected and not is_usual(text),
        Doubt.GAP: _has_hole(spelt, verdict.look),
        Doubt.CLOSING_DASH: _closing(spelt) == MINUS,
    }
    return Reading(text, chance, tuple(doubt for doubt, holds in doubts.items() if holds), rivals)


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


def _closing(spelt: list[tuple[str, float]]) -> str:
    written = "".join(symbol for symbol, _ in spelt)
    return written[len(written.rstrip(CLOSING)) :]


def _has_hole(spelt: list[tuple[str, float]], look: Look) -> bool:
    """Whether a digit could be missing, or a second number start, between two figures."""
    steps = [b - a for (one, a), (two, b) in pairwise(spelt) if figures_of(one + two) == one + two]
    if not steps:
        return False
    *usual, widest = sorted(steps)
    if not usual:
        return widest > _LONE_HOLE * look.height
    return widest > max(_HOLE[0] * median_low(usual), _HOLE[1] * look.height)
