"""The reader: inks in, readings out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.features.directions import direction_features
from eigendigit.models.file import read_model_file, write_model_file
from eigendigit.reading.recognition.result import Glyph as Glyph
from eigendigit.reading.recognition.result import Reading as Reading
from eigendigit.reading.rules import Rule

BUNDLED = Path(__file__).with_name("bundled.safetensors")


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads each connected stroke as one digit."""

    arrays: dict[str, Array]

    def read(
        self, inks: Sequence[Array], rules: Sequence[Rule | None] | None = None
    ) -> list[Reading]:
        rules = rules or [None] * len(inks)
        return [self._read(ink, rule) for ink, rule in zip(inks, rules, strict=True)]

    def save(self, path: PathLike) -> None:
        write_model_file(path, {"kind": "reader"}, self.arrays)

    def _read(self, ink: Array, rule: Rule | None) -> Reading:
        if not (ink > 100).any():
            return Reading("", 1.0, "blank")
        stats = cv2.connectedComponentsWithStats((ink > 100).view(np.uint8))[2][1:]
        glyphs = []
        for x, y, w, h, _ in sorted(stats[stats[:, 3] > 0.4 * stats[:, 3].max()].tolist()):
            features = direction_features(np.pad(ink[y : y + h, x : x + w], 2)[None])[0]
            scores = np.exp(2 * (self.arrays["centres"] @ features - 1)) @ self.arrays["weights"]
            chances = np.exp(9 * scores) / np.exp(9 * scores).sum()
            box = x, y, x + w, y + h
            glyphs.append(Glyph(str(scores.argmax()), box, chances.max(), tuple(chances.tolist())))
        text = "".join(glyph.text for glyph in glyphs)
        confidence = float(np.prod([glyph.confidence for glyph in glyphs]))
        reason = (rule.objection(text) if rule else "") or ("unclear" if confidence < 0.95 else "")
        return Reading(text, confidence, "review" if reason else "ok", reason, tuple(glyphs))


def load_reader(model: PathLike | Reader | None = None) -> Reader:
    """The bundled reader, or one that `teach` wrote."""
    if isinstance(model, Reader):
        return model
    if model is None:
        return _bundled()
    meta, arrays = read_model_file(model)
    if meta["kind"] != "reader":
        raise InputError(f"{model} is a plain classifier. Make a reader with `eigendigit teach`.")
    return Reader(arrays)


@cache
def _bundled() -> Reader:
    return load_reader(BUNDLED)
