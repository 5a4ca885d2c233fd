"""The reader: a line reader that answers when it is sure, and a second opinion when it is not.

>>> reader = load_reader()
>>> reader.judge(reader.recognise([grey], [ink])[0]).text
'3.14'
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.threads import map_rows
from eigendigit.fields.rules import Rule
from eigendigit.models.kernel import Expansion, Stage
from eigendigit.models.schema import Kinds, write_tree
from eigendigit.recognition.blending import Calibration, Evidence, Sure, Verdict, weigh
from eigendigit.recognition.judging import Reading, judge
from eigendigit.recognition.looks import LineReader
from eigendigit.recognition.network import Layer, Network
from eigendigit.recognition.second.reader import KernelReader
from eigendigit.recognition.second.scorer import Scorer
from eigendigit.recognition.strips import HEIGHT, STEP
from eigendigit.recognition.symbols import OTHER

_SHARE = 16  # fields that a thread takes at a time
_WORDS = 0.97, 0.9  # shares of words, after one look and two, that no further opinion overturns


class Seen(NamedTuple):
    """The evidence on a field, its verdict with no rule, and whether that needs no more."""

    evidence: Evidence
    verdict: Verdict
    sure: bool


@dataclass(frozen=True, eq=False)
class Replay:
    """Synthetic strips of every kind, on which teaching must not change the reader's mind."""

    strips: Array  # (HEIGHT, columns): all of them side by side
    widths: Array

    def __post_init__(self) -> None:
        whole = self.strips.shape == (HEIGHT, self.widths.sum()) and self.strips.dtype == "uint8"
        if not whole or self.widths.ndim != 1 or (self.widths % STEP).any():
            raise InputError("its replay is torn")

    def each(self) -> list[Bytes]:
        return np.split(self.strips, np.cumsum(self.widths)[:-1], axis=1)


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads fields. It never changes, so threads may share it."""

    line: LineReader
    second: KernelReader
    calibration: Calibration
    replay: Replay

    def glance(self, greys: Sequence[Bytes]) -> list[Seen]:
        """One look at each grey crop."""
        return [self._seen(Evidence((look,))) for look in self.line.look(greys)]

    def look_closer(self, seen: Sequence[Seen]) -> list[Seen]:
        """Another look, at the writing alone, wherever the glance is not sure."""
        firsts = [one.evidence.looks[0] for one in seen if not one.sure]
        pairs = zip(firsts, self.line.look([look.closer() for look in firsts]), strict=True)
        return [one if one.sure else self._seen(Evidence(next(pairs))) for one in seen]

    def consult(self, seen: Sequence[Seen], inks: Sequence[Bytes]) -> list[Seen]:
        """The kernel reader's opinion of the cleaned ink, wherever the looks are not sure."""
        asked = [ink for one, ink in zip(seen, inks, strict=True) if not one.sure]
        opinions = iter(self.second.read(asked))
        return [
            one if one.sure else self._seen(replace(one.evidence, second=next(opinions)))
            for one in seen
        ]

    def recognise(self, greys: Sequence[Bytes], inks: Sequence[Bytes]) -> list[Seen]:
        """All three stages, for fields that come as a grey crop and as cleaned ink.

        Many fields are shared out over the cores, the widest first, and like widths together.
        """
        order = sorted(range(len(greys)), key=lambda i: len(greys[i]) / greys[i].shape[1])

        def some(rows: slice) -> list[Seen]:
            looked = self.look_closer(self.glance([greys[i] for i in order[rows]]))
            return self.consult(looked, [inks[i] for i in order[rows]])

        each = chain.from_iterable(map_rows(some, len(order), _SHARE))
        seen = dict(zip(order, each, strict=True))
        return [seen[i] for i in range(len(order))]

    def judge(self, seen: Seen, rule: Rule | None = None) -> Reading:
        return judge(seen.evidence, seen.verdict, self.calibration, rule)

    def save(self, path: PathLike) -> None:
        """Write all of it to a file, so that it outlives the model that it began as."""
        write_tree(path, self, KINDS, {})

    def _seen(self, evidence: Evidence) -> Seen:
        verdict = weigh(evidence, self.calibration)
        sure = self.calibration.sure
        enough = sure.glance if len(evidence.looks) == 1 else sure.closer
        if _share_of_words(verdict) > _WORDS[len(evidence.looks) - 1]:
            return Seen(evidence, verdict, True)
        if verdict.text == OTHER and len(evidence.looks) > 1:  # a second opinion knows no words
            return Seen(evidence, verdict, verdict.odds > sure.whole)
        return Seen(evidence, verdict, verdict.is_plain and verdict.odds > enough)


def _share_of_words(verdict: Verdict) -> float:
    """How likely the ink is a word alone, or several: between those there is no number."""
    shares = verdict.shares.items()
    return sum(share for text, share in shares if text == OTHER or text.count(OTHER) > 1)


KINDS: Kinds = {
    "calibration": Calibration,
    "expansion": Expansion,
    "kernel-reader": KernelReader,
    "layer": Layer,
    "line-reader": LineReader,
    "network": Network,
    "reader": Reader,
    "replay": Replay,
    "scorer": Scorer,
    "stage": Stage,
    "sure": Sure,
}
