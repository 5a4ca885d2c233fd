"""Telling digits that are stored column by column, and so lie mirrored on their sides.

Each image is drawn small, centred and at one size, and measured against an SVD basis of each
upright digit: as it is, and transposed. `python -m training.upright` makes the bases. This costs
about a millisecond, and needs none of the compiled kernels that the classifiers do.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.linalg.subspaces import squared_residuals

BASES = Path(__file__).with_name("upright.npy")  # (digits, rank, SIDE²)
SIDE = 12

_SPAN = 4.6  # standard deviations of the ink that a thumbnail covers
_BLUR = 0.6  # of a thumbnail's pixel
_SMALLEST, _LARGEST = 7, 256  # pixels a side of the images that are judged
_SAMPLE = 64  # images of each block
_FITS = 0.12  # the squared relative residual that most digits stay below
_CLEARLY = 1.5  # the least ratio between the residuals one way and the other, for a vote
_MAJORITY, _DISSENT = 0.5, 0.1  # shares of the images: the least that agree, the most that object
# A dash, a dot or a shoe may pass for a digit or two. So this share of the images must show others
# than the commonest two; or else nearly all votes must be for the image's own label.
_VARIED, _AS_LABELLED = 0.3, 0.8
_ENOUGH = 10  # votes


@dataclass(frozen=True)
class Votes:
    """What some images say. Votes add up, since the start of a sorted file shows one digit only."""

    images: int = 0
    upright: int = 0
    sideways: tuple[int, ...] = ()  # the digit that each such image shows once it is transposed
    as_labelled: int = 0  # how many of those have that digit for a label, or 10 for 0

    def plus(self, images: Array, labels: Array | None) -> "Votes":
        """With a sample of these."""
        if not _SMALLEST <= min(images.shape[1:]) <= max(images.shape[1:]) <= _LARGEST:
            return self
        chosen = np.linspace(0, len(images) - 1, min(len(images), _SAMPLE)).astype(np.intp)
        small = thumbnails(images[chosen])
        both = np.concatenate([small, small.transpose(0, 2, 1)]).reshape(2 * len(small), -1)
        stored, transposed = np.split(squared_residuals(both, _bases())[:, :, -1], 2)
        as_is, turned = stored.min(axis=1), transposed.min(axis=1)
        sideways = (turned < _FITS) & (_CLEARLY * turned < as_is)
        digits = transposed[sideways].argmin(axis=1)
        numbers = (
            labels[chosen][sideways] if labels is not None and labels.dtype.kind == "i" else -1
        )
        return Votes(
            self.images + len(chosen),
            self.upright + int((_CLEARLY * as_is < turned).sum()),
            self.sideways + tuple(digits.tolist()),
            self.as_labelled + int((np.where(numbers == 10, 0, numbers) == digits).sum()),
        )

    @property
    def say_sideways(self) -> bool:
        votes, counts = len(self.sideways), np.sort(np.bincount(self.sideways, minlength=10))
        varied = counts[:-2].sum() >= _VARIED * self.images
        labelled = self.as_labelled >= _AS_LABELLED * votes and counts[-2] >= _ENOUGH / 2
        return bool(
            votes >= max(_ENOUGH, _MAJORITY * self.images)
            and self.upright <= _DISSENT * self.images
            and (varied or labelled)
        )

    @property
    def are_open(self) -> bool:
        """Whether more images might yet show that all lie sideways."""
        return self.upright <= max(_ENOUGH, 2 * _DISSENT * self.images)


def thumbnails(images: Array) -> Array:
    """(n, SIDE, SIDE) ink, whatever the range and polarity. Transposing an image transposes it."""
    values = images.astype(np.float64)
    low, high = values.min(axis=(1, 2), keepdims=True), values.max(axis=(1, 2), keepdims=True)
    ink = (values - low) / np.where(high > low, high - low, 1)
    border = np.concatenate([ink[:, 0], ink[:, -1], ink[:, :, 0], ink[:, :, -1]], axis=1)
    paper = np.median(border, axis=1)[:, None, None]
    ink = np.maximum(np.where(paper > 0.5, paper - ink, ink - paper), 0)
    down, across = (_sampling(ink.sum(axis=axis) + 1e-9) for axis in (2, 1))
    return np.asarray(down @ ink @ across.transpose(0, 2, 1))


def _sampling(profiles: Array) -> Array:
    """(n, SIDE, length): Gaussian weights that centre and scale the ink along one axis."""
    places = np.arange(profiles.shape[1])
    shares = profiles / profiles.sum(axis=1, keepdims=True)
    centre = shares @ places
    spread = np.sqrt(shares @ places**2 - centre**2 + 1 / 12)
    step = (_SPAN / SIDE * spread)[:, None, None]
    wanted = centre[:, None, None] + step * (np.arange(SIDE) - (SIDE - 1) / 2)[:, None]
    return np.asarray(np.exp(-0.5 * ((places - wanted) / np.maximum(_BLUR * step, 0.5)) ** 2))


@cache
def _bases() -> Array:
    return np.asarray(np.load(BASES), np.float64)
