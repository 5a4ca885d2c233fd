"""LIBSVM text: a label, then index:value for each pixel that is not zero."""

import math
import re

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import Loaded, narrowed
from eigendigit.datasets.formats.text import text_lines

_PAIR = rb"([ \t]+\d+:[-+\d.eE]+)"
LIBSVM_LINE = re.compile(
    rb"(^|\xef\xbb\xbf|\r) *[-+\d.]+(%b{3}|%b+[ \t]*($|[\r#]))" % (_PAIR, _PAIR), re.M
)
MOST_INDEX = 256 * 256

_ROW = re.compile(r"[^\s:]++(?:\s++\d++:[^\s:]++)*+", re.ASCII)


class Libsvm(Loaded):
    """The dense table: the label, then the pixels up to the highest index in the file."""

    images_first = True
    padded = True
    header = ("label",)

    def __init__(self, file: File) -> None:
        super().__init__(file.name, str(file))
        self.file = file

    def load(self) -> Array:
        rows = [
            self._row(text, number)
            for number, line in enumerate(text_lines(self.file), 1)
            if (text := line.partition("#")[0].strip())
        ]
        lengths = [len(row) // 2 for row in rows]
        indices = np.concatenate([row[1::2] for row in rows]).astype(np.int32)
        # The format counts from 1. scikit-learn counts from 0, and may say so in a comment.
        said = (indices == 0).any() or b"indices are zero-based" in self.file.start()
        indices += bool(said or _ink_crosses_rows(indices))
        values = narrowed(np.concatenate([row[2::2] for row in rows] + [row[:1] for row in rows]))
        width = int(indices.max(initial=0)) + 1
        require_memory(2 * len(rows) * width * values.itemsize, f"The pixels of {self.where}")
        table = np.zeros((len(rows), width), values.dtype)
        table[np.repeat(np.arange(len(rows)), lengths), indices] = values[: len(indices)]
        table[:, 0] = values[len(indices) :]
        return table

    def _row(self, text: str, number: int) -> Array:
        where = f"{self.where}, line {number}"
        try:
            row = np.loadtxt([text.replace(":", " ")], ndmin=1)
            if not _ROW.fullmatch(text) or not np.isfinite(row).all():
                raise ValueError
        except ValueError:
            label, *pairs = text.split()
            stray = next((p for p in pairs if not re.fullmatch(r"\d+:[-+\d.eE]+", p)), label)
            raise InputError(
                f"{where}: {stray[:40]!r} does not fit LIBSVM's form, label index:value ..."
            ) from None
        indices = row[1::2]
        if (indices[1:] <= indices[:-1]).any():
            raise InputError(f"{where}: LIBSVM's indices must rise along a line.")
        if len(indices) and indices[-1] > MOST_INDEX:
            raise InputError(f"{where}: index {indices[-1]:.0f} is past the limit of {MOST_INDEX}.")
        return row


def _ink_crosses_rows(indices: Array) -> bool:
    """Whether counting from 1 would put the end of each row one pixel late.

    Ink runs on between neighbouring pixels, but not from the end of a row to the start of the next.
    """
    most = int(indices.max(initial=0))
    side = math.isqrt(most) + 1
    if side < 4 or math.isqrt(most) ** 2 == most:
        return False
    inked = np.bincount(indices % side, minlength=side)
    joined = np.bincount(indices[:-1][np.diff(indices) == 1] % side, minlength=side)
    # The share of ink that runs on from each column, where the rarer of the two has enough.
    runs_on = joined / (np.minimum(inked, np.roll(inked, -1)) + 3)
    return bool(runs_on[0] > runs_on[-1] + 0.4)
