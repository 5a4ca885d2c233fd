"""From scored candidates to the texts that they may spell, and the evidence for the best."""

import math
import re
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.alphabet import CLOSING, COMMA, MINUS, POINT, figures_of
from eigendigit.recognition.second.candidates import Lattice
from eigendigit.recognition.second.classes import CLASSES, DASH, NOISE, NOTHING, SYMBOLS
from eigendigit.recognition.second.paths import best_paths, path_scores
from eigendigit.recognition.symbols import OTHER

EVIDENCE, MARK_EVIDENCE = 10, 4  # the lengths of a spelling's evidence

_WIDTH, _REACH = 8, 12.0  # of the search
_LETTERS = [*SYMBOLS, "", OTHER]
_ODDITIES = re.compile(rf"^[{POINT}{COMMA}]|[{CLOSING}](?=[{CLOSING}]+\d)|(?<=\d){MINUS}(?=\d)")
_ODDITY = 2.0  # what each costs
_WORD = -0.1  # several digits whose mean margin is below this are a word
_STRANGE = 0.6  # with this share of its ink unlike any character, a field is no number


@dataclass(frozen=True, eq=False)
class Spelling:
    """The best text for a lattice."""

    text: str  # with OTHER for ink that is no character
    rivals: dict[str, float]  # the odds of other texts against it
    is_number: bool
    evidence: Array  # that the digits are right
    mark_evidence: Array  # that the marks are right, if the digits are


def spell(lattice: Lattice, margins: Array) -> Spelling:
    totals, paths = best_paths(lattice.runs, path_scores(margins, lattice.sizes), _WIDTH, _REACH)
    options: dict[str, tuple[float, list[int]]] = {}
    for total, padded in zip(totals.tolist(), paths.tolist(), strict=True):
        path = padded[padded.count(-1) :]
        written = "".join([_LETTERS[step % CLASSES] for step in path])
        text, score = written.rstrip(CLOSING), total - _ODDITY * len(_ODDITIES.findall(written))
        if text not in options or score > options[text][0]:
            options[text] = score, path
    text = max(options, key=lambda text: options[text][0])
    score, path = options.pop(text)
    rivals = {rival: math.exp(option[0] - score) for rival, option in options.items()}

    figures, floor = figures_of(text), math.exp(-_REACH)
    remarked = sum(odds for rival, odds in rivals.items() if figures_of(rival) == figures)
    other = floor + sum(odds for rival, odds in rivals.items() if figures_of(rival) != figures)
    if len(totals) == _WIDTH:  # a rival may lie just outside a full beam
        other += math.exp(min(totals.min() - score, 0))
    runs, kinds = [step // CLASSES for step in path], [step % CLASSES for step in path]
    strange, evidence = _weigh(lattice, margins, runs, kinds, math.log((1 + remarked) / other))
    odds = -math.log(floor + remarked)
    marks = np.array([1, odds, min(odds, 4), _swallowed(lattice, margins, runs, kinds)])
    is_number = bool(figures.replace(OTHER, "")) and strange < _STRANGE
    return Spelling(text, rivals, is_number, evidence, marks)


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
