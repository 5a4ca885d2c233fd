"""LIBSVM text: a label, then index:value for each pixel that is not zero."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import Loaded, narrowed
from eigendigit.datasets.formats.text import text_lines
from eigendigit.datasets.layout import PICTURE_ROUGHNESS, roughness
from eigendigit.datasets.names import parse_name
from eigendigit.datasets.options import Options

_PAIR = rb"([ \t]+\d+:[-+\d.eE]+)"
LIBSVM_LINE = re.compile(
    rb"(^|\xef\xbb\xbf|\r) *[-+\d.]+(%b{3}|%b+[ \t]*($|[\r#]))" % (_PAIR, _PAIR), re.M
)
MOST_INDEX = 256 * 256
_MOST_LINE_CHARACTERS = 64 * MOST_INDEX
_SAMPLE_VALUES = 400_000  # of the images that are looked at to find their shape and first index
_FEWEST = 4  # images; fewer lean either way by chance
_CONVINCING = 10  # images; fewer now and then pass every check for the wrong base
_RUNS_ON = 0.4  # of the ink: the least gap between running on within a row, and from its end
_CENTRED = 0.35  # pixels: the most that centres scatter when whole-pixel moves have aligned them
_NEAR_MIDDLE = 0.1  # of the height: ink further off, on average, has not been centred at all
_ROUNDING = 0.41  # pixels: how much such a centre's column then differs from its row
_SURE = 3  # standard errors

_ROW = re.compile(r"[^\s:]++(?:\s++\d++:[^\s:]++)*+", re.ASCII)


class _Entries(NamedTuple):
    """The index:value pairs of a file, each with the number of its image."""

    where: str
    images: Array
    indices: Array
    values: Array
    labels: Array  # one an image

    @property
    def most(self) -> int:
        return int(self.indices.max(initial=0))

    def table(self, width: int, shift: int, step: int = 1) -> Array:
        """Every `step`th image, with index i in column i + `shift`."""
        count = len(self.labels)
        require_memory(2 * count * width * self.values.itemsize, f"The pixels of {self.where}")
        dense = np.zeros((-(-count // step), width), self.values.dtype)
        chosen = self.images % step == 0 if step > 1 else slice(None)
        dense[self.images[chosen] // step, self.indices[chosen] + shift] = self.values[chosen]
        return dense


class _Counting(NamedTuple):
    """What a file's indices stand for."""

    base: int  # the first pixel's index
    shape: tuple[int, int]
    sure: bool  # else the images only lean that way


class Libsvm(Loaded):
    """The dense table: the label, then all of an image's pixels."""

    images_first = True
    header = ("label",)

    def __init__(self, file: File, options: Options) -> None:
        super().__init__(file.name, str(file))
        self.file, self.options = file, options

    def load(self) -> Array:
        entries = self._entries()
        self.index_base, shape = self._settled(self._counting(entries), entries.most)
        whole = entries.table(1 + math.prod(shape), 1 - self.index_base)
        whole[:, 0] = entries.labels
        return whole

    def _entries(self) -> _Entries:
        rows = [
            self._row(text, number)
            for number, line in enumerate(text_lines(self.file, _MOST_LINE_CHARACTERS), 1)
            if (text := line.partition("#")[0].strip())
        ]
        indices = np.concatenate([row[1::2] for row in rows]).astype(np.int32)
        values = narrowed(np.concatenate([row[2::2] for row in rows] + [row[:1] for row in rows]))
        images = np.repeat(np.arange(len(rows)), [len(row) // 2 for row in rows])
        return _Entries(self.where, images, indices, *np.split(values, [len(indices)]))

    def _counting(self, entries: _Entries) -> _Counting:
        """What this file says or shows. Taking the wrong base moves every image by a column."""
        base, most = self._stated_base(entries.indices), entries.most
        sample = entries.table(most + 1, 0, 1 + len(entries.labels) * most // _SAMPLE_VALUES)
        shape = self.options.shape or _square_of(sample[:, base != 0 :])
        if most - (base != 0) >= (pixels := math.prod(shape)):
            raise InputError(f"{self.where} has index {most}, past a {shape[0]}×{shape[1]} image.")
        if base is not None or most == pixels:
            return _Counting(1 if base is None else base, shape, True)
        images = np.pad(sample, ((0, 0), (0, pixels - sample.shape[1])))
        images = images[images.any(axis=1)].reshape(-1, *shape)
        if len(images) < _FEWEST:
            return _Counting(1, shape, False)
        base, sure = _base_by_row_ends(entries.indices, shape[1]), True
        if base is None:
            base, sure = _base_by_centring(images)
        return _Counting(base, shape, sure and len(images) >= _CONVINCING)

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

    def _settled(self, own: _Counting, most: int) -> tuple[int, tuple[int, int]]:
        """The base and shape. A file that cannot tell goes by the other split of its data set."""
        trained = self.training_base
        if own.sure:
            if trained not in (None, own.base):
                warnings.warn(
                    f"{self.where} counts from {own.base}, but the training file was read as "
                    f"counting from {trained}. If one program wrote both, train with "
                    f"--index-base {own.base}.",
                    stacklevel=1,
                )
            return own.base, own.shape
        (base, shape, is_backed), why = own, ""
        for name, other in self._other_splits():
            if most - other.base < math.prod(other.shape) and (other.sure or other.base == 0):
                (base, shape, is_backed), why = other, f", like those of {name}"
                break
        if trained is not None:
            base, is_backed, why = trained, True, ", like those of the training file"
        doubt = (
            f"The indices of {self.where} could count from 1, as in LIBSVM, or from 0, as in "
            "scikit-learn, which moves every image by a pixel."
        )
        cure = "Say which with --index-base 0 or --index-base 1."
        if base == 0 and not is_backed:
            raise InputError(f"{doubt} {cure}")
        warnings.warn(f"{doubt} They were taken to count from {base}{why}. {cure}", stacklevel=1)
        return base, shape

    def _other_splits(self) -> Iterator[tuple[str, _Counting]]:
        """Of the files beside this one whose names differ only in the split, as usps and usps.t."""
        split, *rest = parse_name(self.file.name)
        for path in sorted(self.file.path.parent.glob("*")):
            name = parse_name(path.name)
            if name.split != split and list(name[1:]) == rest and path.is_file():
                with suppress(InputError, OSError):  # its faults are for when it is loaded itself
                    other = Libsvm(File(path), self.options)
                    if LIBSVM_LINE.search(other.file.start(1 << 16)):
                        yield path.name, other._counting(other._entries())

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
