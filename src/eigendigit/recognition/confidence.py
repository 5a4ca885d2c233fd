"""The chance that a whole field is right, and what follows from it."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.rules import Rule
from eigendigit.recognition.candidates import Lattice
from eigendigit.recognition.classes import DASH
from eigendigit.recognition.line import is_struck
from eigendigit.recognition.pieces import STROKE
from eigendigit.recognition.spelling import UNEXPLAINED, Spelling

OK = 0.9  # the least confidence of an `ok` field
FORCED = 3.0  # a rule may overturn log odds of up to this
NO_NUMBER = "not a number"

_NUDGED = 1.5  # and the field may be `ok` if they were no more than this
_THICK = 3.0  # a pen, in pixels of a line's image
_SMALLEST = 9  # pixels
_PLAIN = re.compile(r"-?[0-9]+([.,][0-9]+)*")


@dataclass(frozen=True, eq=False)
class Calibration:
    """Two logistic regressions: that the digits are right, and that the marks then are too."""

    digits: Array  # (EVIDENCE,)
    marks: Array  # (MARK_EVIDENCE,)

    def chances(self, spelling: Spelling) -> tuple[float, float]:
        digits, marks = self.digits @ spelling.evidence, self.marks @ spelling.mark_evidence
        return _logistic(float(digits)), _logistic(float(marks))


def _logistic(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


def fit_logistic(evidence: Array, right: Array, prior: Array, stiffness: Array) -> Array:
    """Logistic regression by reweighted least squares, held to `prior` by a matrix."""
    weights = prior.astype(np.float64)
    for _ in range(50):
        chances = 0.5 + 0.5 * np.tanh(evidence @ weights / 2)
        curvature = (evidence.T * (chances * (1 - chances))) @ evidence + stiffness
        slope = evidence.T @ (right - chances) - stiffness @ (weights - prior)
        step = np.linalg.solve(curvature, slope)
        weights += step / max(1, np.abs(evidence @ step).max(initial=0) / 2)
    return weights


def is_number(spelling: Spelling) -> bool:
    return bool(spelling.text) and spelling.strange < 0.6


def _may_hide_a_one(spelling: Spelling, lattice: Lattice) -> bool:
    """Between thick digits that touch, a 1 can lie along a neighbour where no seam parts them."""
    if lattice.pieces.pen < _THICK:
        return False
    strokes = lattice.pieces.table[:, STROKE].tolist()
    spans = zip(lattice.runs[spelling.runs].tolist(), spelling.kinds, strict=True)
    digits = [set(strokes[first:stop]) for (first, stop), kind in spans if kind < DASH]
    return any(left & right for left, right in pairwise(digits))


def objection(
    spelling: Spelling, lattice: Lattice, rule: Rule | None, digits: float, marks: float
) -> str:
    """Why a person should check the field, or "" if it is safe to use."""
    if rule and (broken := rule.objection(spelling.text)):
        return broken
    line = lattice.line
    expected = rule is not None and (rule.pattern is not None or rule.allowed is not None)
    doubts = {
        "another reading is likelier, but breaks the rule": spelling.steered > _NUDGED,
        "some of the ink is not a digit": UNEXPLAINED in spelling.written or spelling.strange > 0.1,
        "there is more writing above or below": line.weight < 0.7,
        "it may be struck out": is_struck(line),
        "the writing is too small": line.height < _SMALLEST,
        "a digit is unclear": digits * marks < OK and digits <= marks,
        "a point, comma or minus sign is in doubt": digits * marks < OK,
        "thick digits run together": _may_hide_a_one(spelling, lattice),
        "a mark is in an unusual place": not expected and not _PLAIN.fullmatch(spelling.text),
        "the dash after it may be a minus sign": spelling.written[len(spelling.text) :] == "-",
    }
    return next((reason for reason, holds in doubts.items() if holds), "")
