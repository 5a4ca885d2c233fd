"""Encoded pictures as a stack of grey images of one size."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.base.progress import report
from eigendigit.base.threads import map_ordered
from eigendigit.data.pictures import load_picture
from eigendigit.datasets.formats.png import MOST_BYTES, plain_png
from eigendigit.datasets.formats.stored import ImageStack, Stored

MOST_KEPT_SIDE = 256
MIXED_SHAPE = (64, 64)
_WORTH_THREADS = 128 * 128  # pixels; smaller pictures spend their time in Python, under the GIL


class Encoded(Stored):
    """`count` pictures, as files or as their bytes, whose size only decoding will tell."""

    images_first = True

    def __init__(
        self, name: str, where: str, count: int, sources: Callable[[], Iterable[Path | bytes]]
    ) -> None:
        super().__init__(name, where)
        self._count, self._sources = count, sources

    @property
    def shape(self) -> tuple[int, ...]:
        return self._count, -1, -1

    def read(self) -> Array:
        return self.decoded(None).array

    def decoded(self, shape: tuple[int, int] | None) -> ImageStack:
        """Fitted to `shape`, or else to most pictures' own size, if they share a small one."""
        if shape:
            require_memory(2 * self._count * shape[0] * shape[1], f"The pictures of {self.where}")
        greys = []
        for grey in self._greys(shape):
            greys.append(grey)
            report("Reading pictures", len(greys), self._count)
        common, count = Counter(grey.shape for grey in greys).most_common(1)[0]
        shape = shape or (common if count > len(greys) / 2 else MIXED_SHAPE)
        changed = sum(grey.shape != shape for grey in greys)
        name = self.name + (f" ({changed:,} scaled to fit)" if changed else "")
        return ImageStack(name, self.where, np.array([_fit(grey, shape) for grey in greys]))

    def _greys(self, shape: tuple[int, int] | None) -> Iterator[Bytes]:
        def decode(numbered: tuple[int, Path | bytes]) -> Bytes:
            number, source = numbered
            try:
                return grey_picture(source)
            except InputError as error:
                if isinstance(source, Path):
                    raise
                raise InputError(f"{self.where}, row {number:,}: {error}") from error

        def small(grey: Bytes) -> Bytes:  # shrink at once: photos would fill the memory
            large = shape or max(grey.shape) > MOST_KEPT_SIDE
            return _fit(grey, shape or MIXED_SHAPE) if large else grey

        sources = enumerate(self._sources(), 1)
        first = decode(next(sources))
        spread = map_ordered if first.size > _WORTH_THREADS else map
        return chain([small(first)], spread(lambda source: small(decode(source)), sources))


def grey_picture(source: Path | bytes) -> Bytes:
    image = plain_png(source if isinstance(source, bytes) else _png_start(source))
    if image is None:
        picture = load_picture(source)
        if picture.ndim == 2:
            return picture
        image = Image.fromarray(picture)
    grey = image if image.mode == "L" else image.convert("L")
    return np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.height, grey.width)


def _png_start(path: Path) -> bytes:
    if not path.name.endswith((".png", ".PNG")):
        return b""
    try:
        with path.open("rb", buffering=0) as stream:
            return stream.read(MOST_BYTES)
    except OSError:  # which `load_picture` explains
        return b""


def _fit(grey: Bytes, shape: tuple[int, ...]) -> Bytes:
    """Scale to fit, keep the proportions, and fill the margins with the colour of the border."""
    if grey.shape == shape:
        return grey
    import cv2

    scale = min(shape[0] / grey.shape[0], shape[1] / grey.shape[1])
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    small = cv2.resize(grey, (width, height), interpolation=method)
    paper = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]))
    fitted = np.full(shape, paper, np.uint8)
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    fitted[top : top + height, left : left + width] = small
    return fitted
