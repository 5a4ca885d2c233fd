"""The reader: inks in, readings out.

>>> reader = load_reader()
>>> reader.read([ink])[0].text
'3.14'
"""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.fields.rules import Rule
from eigendigit.recognition import storage
from eigendigit.recognition.candidates import Lattice, lattice_of
from eigendigit.recognition.classes import DASH, NOISE, SYMBOLS
from eigendigit.recognition.confidence import (
    FORCED,
    NO_NUMBER,
    Calibration,
    is_number,
    objection,
)
from eigendigit.recognition.line import FAINTEST, MAX_WIDTH, MIN_HEIGHT
from eigendigit.recognition.paths import SHARPNESS
from eigendigit.recognition.result import Glyph as Glyph
from eigendigit.recognition.result import Reading as Reading
from eigendigit.recognition.scorer import Scorer
from eigendigit.recognition.spelling import Spelling, spell
from eigendigit.recognition.storage import Replay

BUNDLED = Path(__file__).with_name("bundled.safetensors")
_BATCH = 64  # inks that share a matrix product


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads the ink of fields. It never changes, so threads may share it."""

    scorer: Scorer
    calibration: Calibration
    replay: Replay

    def read(
        self, inks: Sequence[Array], rules: Sequence[Rule | None] | None = None
    ) -> list[Reading]:
        """Read cleaned crops (uint8, 0 for paper), each with its own rule or None."""
        jobs = list(zip(inks, [None] * len(inks) if rules is None else rules, strict=True))
        readings = []
        for start in range(0, len(jobs), _BATCH):
            batch = jobs[start : start + _BATCH]
            lattices = [lattice_of(_checked(ink)) for ink, _ in batch]
            margins = iter(self.scorer.margins([lattice for lattice in lattices if lattice]))
            readings += [
                self._judge(lattice, next(margins), rule) if lattice else _without_line(ink)
                for (ink, rule), lattice in zip(batch, lattices, strict=True)
            ]
        return readings

    def save(self, path: PathLike) -> None:
        storage.write_reader(path, self.scorer, self.calibration, self.replay)

    def _judge(self, lattice: Lattice, margins: Array, rule: Rule | None) -> Reading:
        spelling = spell(lattice, margins, rule)
        if spelling.steered > FORCED:  # show what is written, and let the rule object to it
            spelling = spell(lattice, margins)
        if not is_number(spelling):
            return Reading("", 0.0, "review", NO_NUMBER)
        digits, marks = self.calibration.chances(spelling)
        reason = objection(spelling, lattice, rule, digits, marks)
        glyphs = _glyphs(lattice, margins, spelling)
        return Reading(spelling.text, digits * marks, "review" if reason else "ok", reason, glyphs)


def _checked(ink: Array) -> Array:
    if not (isinstance(ink, np.ndarray) and ink.ndim == 2 and ink.dtype == np.uint8):
        raise InputError("An ink is a two-dimensional uint8 array. For pictures, use `read`.")
    return ink


def _without_line(ink: Array) -> Reading:
    """A speck is blank paper. A dash, or more ink than a number has, is for a person to see."""
    if np.count_nonzero(ink >= FAINTEST) < MIN_HEIGHT**2:
        return Reading("", 1.0, "blank")
    long = ink.shape[1] > MAX_WIDTH * MIN_HEIGHT and len(ink) >= MIN_HEIGHT
    return Reading("", 0.0, "review", f"{NO_NUMBER}, or too long" if long else NO_NUMBER)


def _glyphs(lattice: Lattice, margins: Array, spelling: Spelling) -> tuple[Glyph, ...]:
    odds = np.exp(SHARPNESS * margins[spelling.runs].clip(-10, 10))
    chances = (odds / (1 + odds.sum(axis=1, keepdims=True))).tolist()
    digits = (odds[:, :DASH] / odds[:, :DASH].sum(axis=1, keepdims=True)).tolist()
    (across, lean, x0), (_, down, y0) = lattice.line.to_ink.tolist()
    glyphs = []
    for step, (left, top, right, bottom) in enumerate(lattice.boxes[spelling.runs].tolist()):
        if (kind := spelling.kinds[step]) < NOISE:
            shift = x0 + lean * (top + bottom) / 2
            x, y = max(round(across * left + shift), 0), max(round(down * top + y0), 0)
            box = x, y, x + math.ceil(across * (right - left)), y + math.ceil(down * (bottom - top))
            glyphs.append(Glyph(SYMBOLS[kind], box, chances[step][kind], tuple(digits[step])))
    return tuple(glyphs[: len(spelling.text)])


def load_reader(model: PathLike | Reader | None = None) -> Reader:
    """The bundled reader, or one that `teach` made."""
    if model is None:
        return _bundled()
    if isinstance(model, Reader):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"A {type(model).__name__} cannot read pages. {storage.USE_TEACH}")
    return Reader(*storage.read_reader(model))


@cache
def _bundled() -> Reader:
    return load_reader(BUNDLED)
