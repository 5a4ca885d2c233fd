"""The kernel reader: cleaned inks in, the chances of texts out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from eigendigit.base.arrays import Array, Bytes, check_shape
from eigendigit.base.threads import map_rows
from eigendigit.recognition.decoding import Chances
from eigendigit.recognition.logistic import logistic
from eigendigit.recognition.second.candidates import Lattice, lattice_of
from eigendigit.recognition.second.scorer import Scorer
from eigendigit.recognition.second.spelling import EVIDENCE, MARK_EVIDENCE, spell
from eigendigit.recognition.symbols import OTHER

_BATCH = 16  # inks that share a matrix product, and a thread
_NO_NUMBER = 0.5  # the chance that ink which looks like no number is none
_NAMED = 0.6  # the share of its errors whose right text is among its rivals


@dataclass(frozen=True, eq=False)
class KernelReader:
    """`digits` and `marks` are logistic regressions: that the digits are right, and the marks."""

    scorer: Scorer
    digits: Array
    marks: Array

    def __post_init__(self) -> None:
        check_shape("digits", self.digits, EVIDENCE)
        check_shape("marks", self.marks, MARK_EVIDENCE)

    def read(self, inks: Sequence[Bytes]) -> list[Chances]:
        """Each ink's likeliest texts. Their chances add up to less than 1."""

        def some(rows: slice) -> list[Chances]:
            lattices = [lattice_of(ink) for ink in inks[rows]]
            margins = iter(self.scorer.margins([lattice for lattice in lattices if lattice]))
            return [self._chances(one, next(margins)) if one else {} for one in lattices]

        return list(chain.from_iterable(map_rows(some, len(inks), _BATCH)))

    def _chances(self, lattice: Lattice, margins: Array) -> Chances:
        spelling = spell(lattice, margins)
        if not spelling.is_number:
            return {OTHER: _NO_NUMBER}
        digits, marks = self.digits @ spelling.evidence, self.marks @ spelling.mark_evidence
        chance = logistic(float(digits)) * logistic(float(marks))
        rest = _NAMED * (1 - chance) / (sum(spelling.rivals.values()) or 1)
        rivals = {text: rest * odds for text, odds in spelling.rivals.items()}
        return rivals | {spelling.text: chance}
