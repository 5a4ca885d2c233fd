"""The range and polarity of a model's training data, and telling when other data has others.

A model that weighs pixels as they are answers nonsense to 0–1 after 0–255, or to dark ink after
light, and is as sure as ever. Each image is summed up by a few *traits*, and their median over a
batch is set against their mean and deviation in training.
"""

from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from eigendigit.base.arrays import LARGEST, Array, flat

_SAMPLE = 256  # rows of a batch
_SMALLEST = 16  # values a row; fewer are no image
_STRAYS = 64  # one value in so many, at either end, is left out: scaling can make rare pixels huge
_TRUE_CONTRAST = 0.25  # of an image's whole range: less, once strays are out, is only grain
_FEW = 10  # images, which may all be faint or empty


class _Tolerance(NamedTuple):
    """A limit for a large batch, and how much further a lone image may stray."""

    many: float
    lone: float

    def of(self, count: int) -> float:
        return float(self.many + self.lone / np.sqrt(count))


_DEVIATIONS = _Tolerance(3.2, 3)  # a class of a tenth of the data is within 3, by Cantelli's bound
_OCTAVES = _Tolerance(0.7, 1.6)  # of contrast
_SHIFT = _Tolerance(0.2, 0.2)  # of the contrast, by which the paper may move
_MEAN_SHIFT = 0.1  # of the contrast; noise moves the extremes alone
_OPPOSITE = -0.5  # the correlation with the mean image; no class or lone digit is so unlike it
_PEAK_RATIOS = 0.25, 20  # the least and most that images' peak value is, against the mean image's
_CENTRED = 0.05  # the most `_shared` that a scaler's or PCA's training output has
_ALIKE = 0.97  # the least `_shared` of such output for another range; USPS's 1s alone have 0.94
_ALL_ALIKE = (
    "These samples differ far less than those that the model was trained on, as when images of "
    "another range pass through a scaler or PCA. Give them the training range and polarity."
)


class _Traits(NamedTuple):
    low: float
    high: float
    mean: float
    octaves: float  # log2 of the contrast, high − low
    fill: float  # where the mean lies between low (0) and high (1)
    corners: float  # likewise the first and last values, which are paper


@dataclass(frozen=True)
class Levels:
    """Sums over training images, so they merge."""

    count: float
    sums: tuple[float, ...]  # of each trait
    squares: tuple[float, ...]
    ends: tuple[float, ...]  # the least and the greatest value that were seen, for messages
    shared: float  # the sum of each batch's `_shared`, once for each of its images

    @staticmethod
    def of(x: Array) -> "Levels | None":
        if not len(traits := _traits(x)):
            return None
        sums = (len(x) * np.mean(traits**power, axis=0) for power in (1, 2))
        totals, squares = (tuple(each.tolist()) for each in sums)
        return Levels(len(x), totals, squares, _ends(x), len(x) * _shared(x))

    def as_note(self) -> list[Any]:
        return list(astuple(self))

    @staticmethod
    def from_note(note: Any) -> "Levels | None":
        if note is None:
            return None
        count, sums, squares, (low, high), shared = note
        parts = [tuple(map(float, _Traits(*part))) for part in (sums, squares)]
        if not (count >= 1 and np.isfinite(np.r_[count, shared, *parts]).all()):
            raise ValueError("the levels of its training data are not numbers")
        return Levels(float(count), parts[0], parts[1], (float(low), float(high)), float(shared))

    def objection(self, x: Array, any_scale: bool = False) -> str | None:
        """Why `x` is unlike the training data. With `any_scale`, a plain factor does not matter."""
        if self.shared < _CENTRED * self.count and len(x) >= _FEW and _ALIKE < _shared(x) < 1:
            return _ALL_ALIKE  # centring has moved them all to one far place
        if not (count := len(traits := _traits(x))):
            return None
        seen = _Traits(*np.median(traits, axis=0))
        usual = _Traits(*np.divide(self.sums, self.count))
        spread = np.sqrt(np.maximum(np.divide(self.squares, self.count) - np.square(usual), 0))
        leeway = _Traits(*_DEVIATIONS.of(count) * spread)
        size = max(-seen.low, seen.high) / (max(-usual.low, usual.high) or 1)
        unit, contrast = size if any_scale else 1, np.exp2(usual.octaves)
        octaves = seen.octaves - np.log2(unit) - usual.octaves
        rescaled = abs(octaves) > max(_OCTAVES.of(count), leeway.octaves)
        if rescaled and octaves < 0 and size > 0.5 and count < _FEW:
            return None  # empty paper, or pencil
        if _is_inverted(seen, usual, leeway):
            inks = "light ink on a dark ground", "dark ink on a light ground"
            trained, given = inks if usual.fill < 0.5 else inks[::-1]
            return (
                f"The model was trained on {trained}, but this data has the opposite polarity, "
                f"{given}. Invert it, so that it runs from {_span(self.ends)}."
            )
        paper = 0 if usual.fill < 0.5 else 1  # the low end, or the high one
        moved = abs(seen[paper] / unit - usual[paper])
        shifted = moved > max(_SHIFT.of(count) * contrast, leeway[paper])
        shifted = shifted and abs(seen.mean / unit - usual.mean) > _MEAN_SHIFT * contrast
        if shifted or rescaled:
            return (
                f"The model was trained on values from {_span(self.ends)}, but this data has "
                f"another range, {_span(_ends(x))}. Give it the training range and polarity."
            )
        return None


def merged(one: Levels | None, other: Levels | None) -> Levels | None:
    if not (one and other):
        return one or other
    sums, squares = np.add([one.sums, one.squares], [other.sums, other.squares]).tolist()
    ends = _ends(np.array([*one.ends, *other.ends]))
    return Levels(
        one.count + other.count, tuple(sums), tuple(squares), ends, one.shared + other.shared
    )


def objection_by_mean(mean: Array, x: Array) -> str | None:
    """Why `x` is unlike training data of which only the mean image is known."""
    both = np.stack([mean, (rows := flat(sample_of(x)).astype(np.float64)).mean(axis=0)])
    if not np.ptp(both, axis=1).all():
        return None
    if np.corrcoef(both)[0, 1] < _OPPOSITE:
        return "The model was trained on images of the opposite polarity. Invert these."
    least, most = np.multiply(_PEAK_RATIOS, np.abs(mean).max())
    is_centred = np.abs(mean).max() < np.ptp(mean)  # so its peak says nothing of the images'
    if (peak := np.abs(rows).max()) < least or (peak > most and not is_centred):
        return (
            f"The model's training images average {_span(_ends(mean))}, but this data has another "
            f"range, {_span(_ends(x))}. Give it the training range and polarity."
        )
    return None


def _shared(x: Array) -> float:
    """The share of the rows' energy that their mean has: 0 if centred, 1 if all are the same."""
    rows = flat(sample_of(x)).astype(np.float64)
    rows = rows[(np.abs(rows) < LARGEST).all(axis=1)]
    if (rows == rows[:1]).all():
        return 1
    return float(np.square(rows.mean(axis=0)).mean() / np.square(rows).mean())


def sample_of(x: Array) -> Array:
    """Enough rows to judge by, from all over."""
    return x if len(x) <= _SAMPLE else x[np.linspace(0, len(x) - 1, _SAMPLE).astype(np.intp)]


def _traits(x: Array) -> Array:
    """A row of `_Traits` for each sampled image that shows anything."""
    rows = flat(sample_of(x)).astype(np.float64)
    if rows.shape[1] < _SMALLEST:
        return np.empty((0, len(_Traits._fields)))
    ranked = np.sort(rows, axis=1)
    ends = np.abs(ranked[:, [0, -1]]).max(axis=1) < LARGEST  # and so not NaN
    rows, ranked, strays = rows[ends], ranked[ends], rows.shape[1] // _STRAYS
    low, high = ranked[:, strays], ranked[:, -1 - strays]
    shown = high - low > _TRUE_CONTRAST * (ranked[:, -1] - ranked[:, 0])
    low, high = low[shown], high[shown]
    places = ((rows[shown] - low[:, None]) / (high - low)[:, None]).clip(0, 1)
    fill, corners = places.mean(axis=1), places[:, [0, 1, -2, -1]].mean(axis=1)
    return np.column_stack(
        [low, high, low + fill * (high - low), np.log2(high - low), fill, corners]
    )


def _is_inverted(seen: _Traits, usual: _Traits, leeway: _Traits) -> bool:
    """Whether the mean and the corners have both changed ends, and one of them beyond chance."""
    dark = usual.fill < 0.5
    if (usual.corners < 0.5) != dark or dark in (seen.fill < 0.5, seen.corners < 0.5):
        return False
    far = abs(seen.fill - usual.fill) > leeway.fill
    return bool(far or abs(seen.corners - usual.corners) > leeway.corners)


def _ends(x: Array) -> tuple[float, float]:
    values = sample_of(x).astype(np.float64)
    values = values[np.abs(values) < LARGEST]
    return float(values.min()), float(values.max())


def _span(ends: tuple[float, ...]) -> str:
    return f"{ends[0]:.5g} to {ends[1]:.5g}"
