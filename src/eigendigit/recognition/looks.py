"""The line reader: what its network makes of a grey crop."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes, check_shape
from eigendigit.base.errors import InputError
from eigendigit.fields.alphabet import ALPHABET
from eigendigit.fields.field import Box
from eigendigit.recognition.decoding import Chances, search
from eigendigit.recognition.network import EXTENT, Network
from eigendigit.recognition.runtime import Runtime
from eigendigit.recognition.strips import strip_of
from eigendigit.recognition.symbols import NO_FIGURES

BATCH_COLUMNS = 640  # of strips that share a product: more would leave the processor's cache
_ROOM_ABOVE, _ROOM_BESIDE = 0.17, 0.9  # heights of the writing, around it in a closer look
_NARROWED = 0.87  # times its width, so that this look differs even where the crop was tight


@dataclass(frozen=True, eq=False)
class Look:
    """One pass of the network over one crop."""

    grey: Bytes
    strip: Bytes
    symbols: str
    chances: Array  # (frames, blank and symbols)
    extent: Array  # (frames, EXTENT)
    features: Bytes  # (frames, channels): what each frame shows, before context is mixed in
    texts: Chances = field(init=False)

    def __post_init__(self) -> None:  # in Python 3.11, threads would queue for a cached property
        object.__setattr__(self, "texts", search(self.chances, self.symbols))

    @property
    def sees_nothing(self) -> bool:
        return not max(self.texts, key=self.texts.__getitem__)

    @cached_property
    def box(self) -> Box:
        """Where the writing is in `grey`. All of it, if there seems to be none."""
        rows, columns = self.grey.shape
        at, said = np.flatnonzero(self.extent[:, 0] > 0).tolist(), 1 - self.chances[:, 0]
        if not at:
            return 0, 0, columns, rows
        high, low = (rows * said @ self.extent[:, 1:] / (said.sum() + 1e-9)).tolist()
        top = min(max(round(high), 0), rows - 1)
        bottom, step = min(max(round(low), top + 1), rows), columns / len(self.chances)
        left = int(at[0] * step)
        return left, top, max(round((at[-1] + 1) * step), left + 1), bottom

    @property
    def height(self) -> int:
        """Of the writing, in pixels."""
        return self.box[3] - self.box[1]

    @property
    def sharpness(self) -> float:
        """How steeply the darkness changes, as a share of itself: about 1 for a crisp fine pen."""
        strip = self.strip
        return cv2.norm(strip[:, 1:], strip[:, :-1]) / (cv2.norm(strip) + 1)

    def closer(self) -> Bytes:
        """The writing with a little room around it, which the network sees larger."""
        left, top, right, bottom = self.box
        above, beside = round(_ROOM_ABOVE * self.height), round(_ROOM_BESIDE * self.height)
        rows = slice(max(top - above, 0), bottom + above)
        part = self.grey[rows, max(left - beside, 0) : right + beside]
        size = max(round(_NARROWED * part.shape[1]), 1), len(part)
        return np.asarray(cv2.resize(part, size, interpolation=cv2.INTER_AREA))

    @cached_property
    def spelt(self) -> list[tuple[str, int]]:
        """The symbols along the likeliest path, each with its first frame."""
        path = self.chances.argmax(axis=1).tolist()
        changes = enumerate(pairwise([0, *path]))
        return [(self.symbols[now - 1], at) for at, (last, now) in changes if now and now != last]


@dataclass(frozen=True, eq=False)
class LineReader:
    symbols: str  # its alphabet, in the order of the network's outputs after the blank
    network: Network
    ceilings: Array  # see `Runtime`

    def __post_init__(self) -> None:
        if not set(self.symbols) <= set(ALPHABET + NO_FIGURES):
            raise InputError("its alphabet has unknown characters")
        check_shape("the last bias", self.network.bias, 1 + len(self.symbols) + EXTENT)
        check_shape("ceilings", self.ceilings, len(self.network.layers), 2)
        if self.ceilings.min() <= 0:
            raise InputError("its ceilings are not positive")

    def __reduce__(self) -> tuple[type, tuple[str, Network, Array]]:
        return LineReader, (self.symbols, self.network, self.ceilings)  # the runtime cannot travel

    @cached_property
    def _runtime(self) -> Runtime:
        return Runtime(self.network, self.ceilings)

    def look(self, greys: Sequence[Bytes]) -> list[Look]:
        """Look at crops with dark ink. Those of one width go through the network together."""
        strips, looks = [strip_of(grey) for grey in greys], {}
        for batch in like_widths(strips, BATCH_COLUMNS):
            outputs = self._runtime(np.array([strips[i] for i in batch]))
            for i, *own in zip(batch, *outputs, strict=True):
                looks[i] = Look(greys[i], strips[i], self.symbols, *own)
        return [looks[i] for i in range(len(strips))]


def like_widths(strips: Sequence[Bytes], columns: int) -> Iterator[list[int]]:
    """The strips' indices, in batches of one width and of about this many columns in all."""
    by_width = defaultdict(list)
    for i, strip in enumerate(strips):
        by_width[strip.shape[1]].append(i)
    for width, indices in by_width.items():
        step = max(columns // width, 1)
        yield from (indices[start : start + step] for start in range(0, len(indices), step))
