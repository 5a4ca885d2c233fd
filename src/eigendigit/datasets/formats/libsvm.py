"""LIBSVM text: a label, then index:value for each pixel that is not zero."""

import math
import re
import warnings

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import Loaded, narrowed
from eigendigit.datasets.formats.text import text_lines
from eigendigit.datasets.layout import PICTURE_ROUGHNESS, roughness
from eigendigit.datasets.options import Options

_PAIR = rb"([ \t]+\d+:[-+\d.eE]+)"
LIBSVM_LINE = re.compile(
    rb"(^|\xef\xbb\xbf|\r) *[-+\d.]+(%b{3}|%b+[ \t]*($|[\r#]))" % (_PAIR, _PAIR), re.M
)
MOST_INDEX = 256 * 256
_MOST_LINE_CHARACTERS = 64 * MOST_INDEX
_SAMPLE_VALUES = 400_000  # of the images that are looked at to find their shape and first index
_FEWEST = 4  # images; fewer lean either way by chance
_RUNS_ON = 0.4  # of the ink: the least gap between running on within a row, and from its end
_CENTRED = 0.35  # pixels: the most that centres scatter when whole-pixel moves have aligned them
_NEAR_MIDDLE = 0.1  # of the height: ink further off, on average, has not been centred at all
_ROUNDING = 0.41  # pixels: how much such a centre's column then differs from its row
_SURE = 3  # standard errors

_ROW = re.compile(r"[^\s:]++(?:\s++\d++:[^\s:]++)*+", re.ASCII)


class Libsvm(Loaded):
    """The dense table: the label, then all of an image's pixels."""

    images_first = True
    header = ("label",)

    def __init__(self, file: File, options: Options) -> None:
        super().__init__(file.name, str(file))
        self.file, self.options = file, options

    def load(self) -> Array:
        rows = [
            self._row(text, number)
            for number, line in enumerate(text_lines(self.file, _MOST_LINE_CHARACTERS), 1)
            if (text := line.partition("#")[0].strip())
        ]
        lengths = [len(row) // 2 for row in rows]
        indices = np.concatenate([row[1::2] for row in rows]).astype(np.int32)
        values = narrowed(np.concatenate([row[2::2] for row in rows] + [row[:1] for row in rows]))
        images, most = np.repeat(np.arange(len(rows)), lengths), int(indices.max(initial=0))

        def table(width: int, shift: int, step: int = 1) -> Array:
            """Every `step`th image, with index i in column i + `shift`."""
            require_memory(2 * len(rows) * width * values.itemsize, f"The pixels of {self.where}")
            dense = np.zeros((-(-len(rows) // step), width), values.dtype)
            chosen = images % step == 0 if step > 1 else slice(len(indices))
            dense[images[chosen] // step, indices[chosen] + shift] = values[: len(indices)][chosen]
            return dense

        base = self._stated_base(indices)
        sample = table(most + 1, 0, 1 + len(rows) * most // _SAMPLE_VALUES)
        shape = self.options.shape or _square_of(sample[:, base != 0 :])
        if most - (base != 0) >= math.prod(shape):
            raise InputError(f"{self.where} has index {most}, past a {shape[0]}×{shape[1]} image.")
        base = self._apparent_base(indices, sample, shape) if base is None else base
        whole = table(1 + math.prod(shape), 1 - base)
        whole[:, 0] = values[len(indices) :]
        return whole

    def _stated_base(self, indices: Array) -> int | None:
        """The first pixel's index. The format has 1; scikit-learn has 0, and may say so."""
        if (indices == 0).any():
            if self.options.index_base == 1:
                raise InputError(f"{self.where} has index 0, so it does not count from 1.")
            return 0
        said = re.search(rb"indices are (zero|one)-based", self.file.start())
        if said and self.options.index_base is None:
            return int(said[1] == b"one")
        return self.options.index_base

    def _apparent_base(self, indices: Array, sample: Array, shape: tuple[int, int]) -> int:
        """What the images show: taking the wrong base moves them all by a column."""
        if sample.shape[1] > math.prod(shape):
            return 1
        images = np.pad(sample, ((0, 0), (0, math.prod(shape) - sample.shape[1])))
        images = images[images.any(axis=1)].reshape(-1, *shape)
        if len(images) < _FEWEST:
            base, sure = 1, False
        elif (shown := _base_by_row_ends(indices, shape[1])) is not None:
            base, sure = shown, True
        else:
            base, sure = _base_by_centring(images)
        doubt = (
            f"The indices of {self.where} could count from 1, as in LIBSVM, or from 0, as in "
            "scikit-learn, which moves every image by a pixel."
        )
        cure = "Say which with --index-base 0 or --index-base 1."
        if not sure and base == 0:
            raise InputError(f"{doubt} {cure}")
        if not sure:
            warnings.warn(f"{doubt} They were taken to count from 1. {cure}", stacklevel=1)
        return base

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


def _square_of(pixels: Array) -> tuple[int, int]:
    """The shape of images whose trailing zeros are missing, perhaps several whole rows of them."""
    least = math.isqrt(max(pixels.shape[1] - 1, 0)) + 1
    sample = pixels[:200].astype(np.float64)
    sides = range(least, min(least * 3 // 2, pixels.shape[1] - 1) + 1)
    side = min(sides, key=lambda s: np.abs(sample[:, s:] - sample[:, :-s]).sum(), default=least)
    side = side if roughness(sample, side) < PICTURE_ROUGHNESS else least
    return side, side


def _base_by_row_ends(indices: Array, width: int) -> int | None:
    """Ink runs on between neighbouring pixels, but not from the end of a row into the next."""
    inked = np.bincount(indices % width, minlength=width)
    joined = np.bincount(indices[:-1][np.diff(indices) == 1] % width, minlength=width)
    # The share of ink that runs on from each column, where the rarer of the two has enough.
    runs_on = joined / (np.minimum(inked, np.roll(inked, -1)) + 3)
    gap = runs_on[-1] - runs_on[0]
    return int(gap > 0) if abs(gap) > _RUNS_ON else None


def _base_by_centring(images: Array) -> tuple[int, bool]:
    """The base that centres the ink alike across and down, and whether that is beyond chance.

    `images` count from 0. Data sets with blank sides have centred the ink's mass, or its box.
    """
    ink = np.abs(images, dtype=np.float64)
    leanings = []
    for centre in (_centre_of_mass, _centre_of_box):
        down, across = centre(ink.sum(axis=2)), centre(ink.sum(axis=1))
        base = round(offset := float(np.mean(across - down)))
        if base in (0, 1) and np.abs(down).mean() < _NEAR_MIDDLE * images.shape[1]:
            leanings.append(base)
            noise = _SURE * _ROUNDING / math.sqrt(len(ink))
            if max(down.std(), across.std()) < _CENTRED and abs(offset - (1 - base)) > noise:
                return base, True
    return (leanings[0] if leanings else 1), False


def _centre_of_mass(profiles: Array) -> Array:
    places = np.arange(profiles.shape[1]) - (profiles.shape[1] - 1) / 2
    return np.asarray(profiles @ places / profiles.sum(axis=1))


def _centre_of_box(profiles: Array) -> Array:
    inked = profiles > 0
    return np.asarray((inked.argmax(axis=1) - inked[:, ::-1].argmax(axis=1)) / 2)
