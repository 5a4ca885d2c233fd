"""From scored candidates to the texts that they may spell, and the evidence for the best."""

import math
import re
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.rules import Rule
from eigendigit.recognition.candidates import Lattice
from eigendigit.recognition.classes import CLASSES, DASH, NOISE, NOTHING, SYMBOLS
from eigendigit.recognition.paths import best_paths, path_scores

EVIDENCE, MARK_EVIDENCE = 10, 4  # the lengths of a spelling's evidence
UNEXPLAINED = "?"

_WIDTH, _WIDTH_WITH_RULE, _REACH = 8, 24, 12.0  # of the search
_STEER, _STEER_TO_LIST = 6.0, 3.0  # what breaking a rule costs a text
_LETTERS = [*SYMBOLS, "", UNEXPLAINED]
_ODDITIES = re.compile(r"^[.,]|[-.,](?=[-.,]+[0-9])|(?<=[0-9])-(?=[0-9])")
_ODDITY = 2.0  # what each costs
_WORD = -0.1  # several digits whose mean margin is below this are a word
_NO_MARKS = str.maketrans("", "", "-.,")


@dataclass(frozen=True, eq=False)
class Spelling:
    """The best text for a lattice."""

    written: str  # with any closing marks, and UNEXPLAINED for ink that is no character
    text: str
    runs: list[int]  # the candidates along its path
    kinds: list[int]  # and their classes
    steered: float  # how much better the best text was before the rule had its say
    strange: float  # the share of the ink that looks like no character
    evidence: Array  # that the digits are right
    mark_evidence: Array  # that the marks are right, if the digits are


def digits_of(text: str) -> str:
    return text.translate(_NO_MARKS)


def spell(lattice: Lattice, margins: Array, rule: Rule | None = None) -> Spelling:
    width = _WIDTH if rule is None else _WIDTH_WITH_RULE
    totals, paths = best_paths(lattice.runs, path_scores(margins, lattice.sizes), width, _REACH)
    steer = _STEER if rule is None or rule.allowed is None else _STEER_TO_LIST
    options: dict[str, tuple[float, float, str, list[int]]] = {}
    for total, padded in zip(totals.tolist(), paths.tolist(), strict=True):
        path = padded[padded.count(-1) :]
        written = "".join([_LETTERS[step % CLASSES] for step in path])
        text = written.rstrip("-.,")  # 12. and 100.- close a number and are no part of it
        free = total - _ODDITY * len(_ODDITIES.findall(written))
        score = free - steer if rule and rule.objection(text) else free
        if text not in options or score > options[text][0]:
            options[text] = score, free, written, path
    text = max(options, key=lambda text: options[text][0])
    score, free, written, path = options[text]

    digits, floor = digits_of(text), math.exp(-_REACH)
    same, other, remarked = 0.0, floor, floor
    if len(totals) == width and rule is None:  # a rival may lie just outside a full beam
        other += math.exp(min(totals.min() - score, 0))
    for rival, (rival_score, *_) in options.items():
        odds = math.exp(rival_score - score)
        if digits_of(rival) == digits:
            same, remarked = same + odds, remarked + odds * (rival != text)
        else:
            other += odds
    runs, kinds = [step // CLASSES for step in path], [step % CLASSES for step in path]
    strange, evidence = _weigh(lattice, margins, runs, kinds, math.log(same / other))
    steered = max(option[1] for option in options.values()) - free
    text = text.replace(UNEXPLAINED, "").rstrip("-.,")
    odds = -math.log(remarked)
    marks = np.array([1, odds, min(odds, 4), _swallowed(lattice, margins, runs, kinds)])
    return Spelling(written, text, runs, kinds, steered, strange, evidence, marks)


def _swallowed(lattice: Lattice, margins: Array, runs: list[int], kinds: list[int]) -> float:
    """How much the likeliest piece inside a digit looks like a mark of its own."""
    first, stop = lattice.runs.T
    likeness = margins[stop - first == 1, DASH:NOISE].max(axis=1).tolist()
    spans = (
        span for span, kind in zip(lattice.runs[runs].tolist(), kinds, strict=True) if kind < DASH
    )
    return max(0.0, *(max(likeness[start:end]) + 0.5 for start, end in spans), 0.0)


def _weigh(
    lattice: Lattice, margins: Array, runs: list[int], kinds: list[int], odds: float
) -> tuple[float, Array]:
    """The share of the ink that looks like no character, and the evidence for the digits."""
    sizes, rows = lattice.sizes[runs].tolist(), margins[runs].tolist()
    own, doubt, strange, skipped, rivalry, weakness = [], 0.0, 0.0, 0.0, 1e-4, 1e-4
    for size, row, kind in zip(sizes, rows, kinds, strict=True):
        margin = -1.5 if kind == NOTHING else row[kind] if kind < DASH else max(row[DASH:])
        if kind < DASH:
            own.append(margin)
            rival = max(row[:kind] + row[kind + 1 : DASH])
            rivalry += math.exp(3 * min(rival - margin, 3))
            weakness += math.exp(3 * min(-margin, 3))
        skipped += size * (kind >= NOISE)
        doubt += min(1, 3 * size) * max(1 - margin, 0) ** 2
        strange += size * (margin < -0.5)
    evidence = [1, odds, min(odds, 4), min([0.3, *own]), math.log(rivalry), math.log(weakness)]
    evidence += [math.sqrt(doubt), math.log(max(len(own), 1)), min(skipped, 1)]
    evidence += [math.log(min(lattice.line.height / 20, 1))]
    word = len(own) > 2 and sum(own) < _WORD * len(own)
    return 1.0 if word else strange / sum(sizes), np.array(evidence)
