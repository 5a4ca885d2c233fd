"""Adding a correction to a scorer, so that it gets new rows right and keeps the replay right."""

from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.learning.fitting import fit_machine, hard_rows, margins_of, signs_of
from eigendigit.recognition.machine import Machine
from eigendigit.recognition.scorer import Scorer
from eigendigit.recognition.storage import Replay

_ROUGH_CENTRES, _FINE_CENTRES = 150, 800  # at most
_REPLAYS = 2  # times that each replay row counts
_RIDGE = 0.15
_REMEMBERED = 3000  # new rows that join the replay


class Corrector:
    """Fits corrections to any subset of some labelled rows. Their margins are computed once."""

    def __init__(self, scorer: Scorer, replay: Replay, x: Array, labels: Array) -> None:
        self.scorer, self.replay, self.new = scorer, replay, len(x)
        self.x = np.vstack([x, replay.rows], dtype=np.float32)
        self.labels = np.concatenate([labels, replay.labels])
        self.rough, self.fine = margins_of(scorer.rough, self.x), margins_of(scorer.fine, self.x)

    def corrected(self, chosen: Array) -> Scorer:
        """The scorer after learning the rows that the mask `chosen` picks."""
        if not chosen.any():
            return self.scorer
        rough = self.scorer.rough + self._correction(chosen, self.rough, _ROUGH_CENTRES)
        fine = self.scorer.fine + self._correction(chosen, self.fine, _FINE_CENTRES)
        return replace(self.scorer, rough=rough, fine=fine)

    def remembered(self, chosen: Array) -> Replay:
        """The replay with some of the new rows, so that later teaching does not undo this."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(chosen))[:_REMEMBERED]
        return Replay(
            np.vstack([self.replay.rows, self.x[rows].astype(np.float16)]),
            np.concatenate([self.replay.labels, self.labels[rows].astype(np.uint8)]),
        )

    def _correction(self, chosen: Array, margins: Array, most: int) -> Machine:
        new, rng = np.flatnonzero(chosen), np.random.default_rng(0)
        rows = np.concatenate([new, np.tile(np.arange(self.new, len(self.x)), _REPLAYS)])
        x, labels, margins = self.x[rows], self.labels[rows], margins[rows]
        count = min(most, len(new) // 3 + 1)
        centres = hard_rows(labels[: len(new)], margins[: len(new)], count, rng)
        # A replay row asks only to stay as right as it was, so it gives no push of its own.
        signs = signs_of(labels[len(new) :])
        margins[len(new) :] = signs * np.maximum(signs * margins[len(new) :], 1)
        return fit_machine(x, labels, margins, centres, _RIDGE, correct=True)
