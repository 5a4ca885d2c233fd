"""Working out how images and labels lie in an array, or naming the option that would tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.data.pixels import from_array
from eigendigit.datasets.formats.stored import BLOCK_BYTES, ImageStack, Stored
from eigendigit.datasets.names import is_index_name, is_label_name, pixel_columns
from eigendigit.datasets.one_hot import are_one_hot, classes_named
from eigendigit.datasets.options import MOST_SIDE, Options

PICTURE_ROUGHNESS = 0.85  # pictures stay below this `roughness`, and noise has 1
_CHANNELS = (1, 3, 4)  # grey, RGB, and RGB with alpha
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in Pillow and OpenCV
_MOST_ONE_HOT = 200  # columns
_SURELY_ONE_HOT = 20  # rows: pixels are not one-hot in so many by chance, if several are hot


@dataclass(frozen=True)
class Layout:
    axis: int  # the one that counts images: 0 or -1
    shape: tuple[int, int]
    pixels: slice | list[int] | None = None  # their places in a table's row; None for a stack
    label: int | slice | None = None  # its place in that row, or its one-hot places
    ignored: int = 0  # how many places hold something else, such as a row number
    classes: Array | None = None  # the labels, if the row gives only a place among them
    colour: int | None = None  # the axis of red, green and blue, once the image index is first

    def split(self, block: Array) -> tuple[Array, Array | None]:
        """The images and labels of a block whose first axis counts images."""
        if self.colour:
            return grey(np.moveaxis(block, self.colour, -1)), None
        if self.pixels is None:
            return block.reshape(len(block), *self.shape), None
        labels = None if self.label is None else block[:, self.label]
        return block[:, self.pixels].reshape(len(block), *self.shape), labels

    def __str__(self) -> str:
        if self.pixels is None:
            text = f"a stack with the image index {'last' if self.axis else 'first'}"
            return text + (", turned from colour to grey" if self.colour else "")
        line, across = ("column", "row") if self.axis else ("row", "column")
        text = f"one image a {line}"
        if isinstance(self.label, slice):
            text += f", one-hot labels in {across}s {self.label.start + 1} to {self.label.stop}"
        elif self.label is not None:
            text += f", labels in {across} {self.label + 1}"
        return text + (f", {self.ignored} other {across}(s) left out" if self.ignored else "")


def find_layout(stored: Stored, count: int | None, options: Options) -> Layout:
    """The layout of `stored`. `count` is the number of labels that came apart from it, if any."""
    shape = stored.shape
    if not shape or 0 in shape:
        raise InputError(f"{stored.where} holds no images.")
    if len(shape) > 4 or (len(shape) == 4 and not set(_CHANNELS) & set(shape)):
        raise InputError(
            f"{stored.where} is {_size(shape)}, which is no stack of grey or colour images."
        )
    axes = _axes(stored, count, options)
    layout = (
        _stack(stored, axes, options) if len(shape) > 2 else _table(stored, axes, count, options)
    )
    if max(layout.shape) > MOST_SIDE:
        raise InputError(
            f"{stored.where} holds {_size(layout.shape)} images. The limit is {MOST_SIDE} a side."
        )
    return layout


def _axes(stored: Stored, count: int | None, options: Options) -> list[int]:
    """The axes that might count the images."""
    shape = stored.shape
    axes = [0] if stored.images_first or len(shape) == 1 else [0, -1]
    if options.image_axis and not isinstance(stored, ImageStack):
        axes = [0 if options.image_axis == "first" else -1]
    if count is None:
        return axes
    if not (matching := [axis for axis in axes if shape[axis] in (count, -1)]):
        raise InputError(f"{stored.where} is {_size(shape)}, which does not fit {count:,} labels.")
    return matching


def _stack(stored: Stored, axes: list[int], options: Options) -> Layout:
    shape = stored.shape
    found = [layout for axis in axes if (layout := _stack_along(shape, axis))]
    found = [layout for layout in found if options.shape in (None, layout.shape)]
    if not found:
        raise InputError(f"{stored.where} is {_size(shape)}, which does not fit the given options.")
    if len(found) == 2:  # then go by square images, or else by far more images than pixels a side
        square = [layout for layout in found if len(set(layout.shape)) == 1]
        found = square or [layout for layout in found if shape[layout.axis] > 3 * max(layout.shape)]
    if len(found) != 1:
        raise InputError(
            f"{stored.where} is {_size(shape)}, so the image index could be first or last. "
            "Say which with --image-axis first or --image-axis last."
        )
    return found[0]


def _stack_along(shape: tuple[int, ...], axis: int) -> Layout | None:
    """The layout if `axis` counts the images. Of three other axes, the shortest is the channels."""
    sides, colour = list(shape[:-1] if axis else shape[1:]), None
    if len(sides) == 3:
        channel = min((2, 0, 1), key=sides.__getitem__)
        if (channels := sides.pop(channel)) not in _CHANNELS:
            return None
        colour = channel + 1 if channels > 1 else None
    return Layout(axis, (sides[0], sides[1]), colour=colour)


def grey(images: Array) -> Array:
    """(n, h, w) from RGB last, in the same type. With alpha they become bytes, as pictures do."""
    if images.shape[-1] == 4:
        images = np.stack([from_array(image) for image in images])
    greys = np.empty(images.shape[:-1], np.uint8 if images.dtype.kind == "b" else images.dtype)
    step = max(1, BLOCK_BYTES // 16 // greys[0].size)
    for start in range(0, len(images), step):
        luma = images[start : start + step] @ _LUMA
        greys[start : start + step] = luma if greys.dtype.kind == "f" else np.rint(luma)
    return greys


def _table(stored: Stored, axes: list[int], count: int | None, options: Options) -> Layout:
    shape = stored.shape
    if len(shape) == 1:
        raise InputError(f"{stored.where} is a single row of {shape[0]:,} values, not images.")
    readings = {axis: _Reading(stored, axis, count is not None, options) for axis in axes[:1]}
    if len(axes) == 2 and (shape[0] > 0 or not readings[0].shape):
        readings[-1] = _Reading(stored, -1, count is not None, options)
    fitting = {axis: reading for axis, reading in readings.items() if reading.shape}
    if len(fitting) == 2 and shape[0] == shape[1] and not stored.header:
        raise InputError(
            f"{stored.where} is {_size(shape)}, so the images could be its rows or its columns. "
            "Say which with --image-axis first (rows) or --image-axis last (columns)."
        )
    # Many tables have a square number of rows by chance, so columns must also look like pictures.
    if len(axes) == 2 and -1 in fitting and (count is None or 0 in fitting):
        by_rows = fitting[0].roughness() if 0 in fitting else 1
        if fitting[-1].roughness() > PICTURE_ROUGHNESS * min(by_rows, 1):
            del fitting[-1]
    if not fitting:
        first = readings[axes[0]]
        wanted = f"{_size(options.shape)} pixels" if options.shape else "a square image"
        raise InputError(
            f"{stored.where} has {first.width:,} values a {'column' if axes[0] else 'row'}, "
            f"which is not {wanted}{first.besides}. Give the image shape with --shape HEIGHTxWIDTH"
            + (", or --image-axis last if the images are columns." if len(axes) == 2 else ".")
        )
    return fitting[min(fitting)].layout()


class _Reading:
    """A table read with images along one axis. `shape` is None if its width forbids that."""

    def __init__(self, stored: Stored, axis: int, apart: bool, options: Options) -> None:
        self.stored, self.axis, self.apart = stored, axis, apart
        self.head = numeric(stored.head(axis), stored.where)
        self.width = self.head.shape[1]
        names = () if axis else stored.header
        self.named = named = [place for place, name in enumerate(names) if is_label_name(name)]
        if len(named) > 1 and not options.label_column:
            raise InputError(
                f"{stored.where} has {len(named)} columns that are named like labels. "
                "Say which it is with --label-column first or --label-column last."
            )
        self.order = pixel_columns(names)
        self.columns = list(range(self._counts_rows(names, options), self.width))
        ends = {"first": self.columns[:1], "last": self.columns[-1:], "none": []}
        chosen = ends[options.label_column] if options.label_column else named
        self.label = chosen[0] if chosen else None
        if named and _shape_of(len(self.order), options.shape):  # the header has named all we need
            self.columns = sorted({*self.order, *chosen})
        values = len(self.columns)
        if self.label is not None:
            counts, self.besides = [values - 1], " and a label"
        elif options.label_column:
            counts, self.besides = [values], ""
        else:
            counts, self.besides = [values, values - 1], ", with or without a label"
        self.shape = next(filter(None, (_shape_of(n, options.shape) for n in counts)), None)
        self.hot = None if named else self._one_hot(options)
        if self.hot:
            self.columns = [p for p in self.columns if not self.hot.start <= p < self.hot.stop]
            self.shape, self.label = _shape_of(len(self.columns), options.shape), None

    def _one_hot(self, options: Options) -> slice | None:
        """The fewest columns at either end that are one-hot, and leave an image beside them."""
        start, stop = self.width - len(self.columns), self.width
        for count in range(2, min(len(self.columns), _MOST_ONE_HOT + 1)):
            if not _shape_of(len(self.columns) - count, options.shape):
                continue
            ends = {"last": slice(stop - count, stop), "first": slice(start, start + count)}
            for end, places in ends.items():
                block = self.head[:, places]
                # Most rows: one that is spoilt gets an error of its own, which names it.
                if options.label_column in (None, end) and are_one_hot(block).mean() > 0.9:
                    several = len(np.unique(block.argmax(axis=1))) > 2
                    if not self.shape or (several and len(block) >= _SURELY_ONE_HOT):
                        return places
        return None

    def _counts_rows(self, names: Sequence[str], options: Options) -> bool:
        """Whether the first column only numbers the rows, as pandas and R write it."""
        column = self.head[:, 0].astype(float)
        spare = _shape_of(self.width - 2, options.shape) is not None
        if self.width < 2 or (options.label_column == "first" and not spare):
            return False
        if names and not names[0].isdecimal():
            return is_index_name(names[0]) and (spare or len(set(column)) == len(column))
        counting = column[0] in (0, 1) and (np.diff(column) == 1).all()
        return bool(counting and len(column) > (2 if spare else 100))

    def roughness(self) -> float:
        assert self.shape
        end = self.columns[-1] + 1
        return roughness(self.head[:, end - math.prod(self.shape) : end], self.shape[1])

    def layout(self) -> Layout:
        assert self.shape
        label = self.label
        if label is None and len(self.columns) > math.prod(self.shape):
            unnumbered = set(self.columns) - set(self.order)
            label = unnumbered.pop() if len(unnumbered) == 1 else self._label_end()
        pixels = [place for place in self.columns if place != label]
        pixels = self.order if set(self.order) == set(pixels) else pixels
        in_a_run = bool(pixels) and pixels == list(range(pixels[0], pixels[0] + len(pixels)))
        run = slice(pixels[0], pixels[-1] + 1) if in_a_run else pixels
        others = self.width - len(pixels)
        if self.apart:  # then any other column, such as one of ones, is no label
            return Layout(self.axis, self.shape, run, None, others)
        if hot := self.hot:
            classes = classes_named(() if self.axis else self.stored.header, hot)
            return Layout(self.axis, self.shape, run, hot, others - hot.stop + hot.start, classes)
        others -= label is not None
        classes = self.stored.classes if label in self.named else None
        return Layout(self.axis, self.shape, run, label, others, classes)

    def _label_end(self) -> int:
        """A corner pixel takes much the same values as its neighbour. A label does not."""
        places = [self.columns[place] for place in (0, 1, -1, -2)]
        end = _odd_end(self.head[:, places], least=0.6)
        if end is None:  # the head of a file that is sorted by class may hold only zeros
            ends = [block[:, places] for block in self.stored.blocks(self.axis)]
            end = _odd_end(np.concatenate(ends), least=0.4, final=True)
        if end is None:
            across = "row" if self.axis else "column"
            raise InputError(
                f"{self.stored.where} has one value more than an image needs, and the label could "
                f"be in its first or its last {across}. "
                "Say which with --label-column first or --label-column last."
            )
        return places[2 * end]


def _odd_end(ends: Array, least: float, final: bool = False) -> int | None:
    """Of the columns (first, its neighbour, last, its neighbour): 0 or 1 for the label's end."""
    gaps = [_distribution_gap(ends[:, 0], ends[:, 1]), _distribution_gap(ends[:, 2], ends[:, 3])]
    whole = [bool((ends[:, place] % 1 == 0).all()) for place in (0, 2)]
    varying = np.flatnonzero((ends != ends[0, 1]).any(axis=0)).tolist()
    like_digits = np.flatnonzero(np.isin(ends, range(11)).all(axis=0)).tolist()
    for end, other in ((0, 1), (1, 0)):
        only_one = (whole[end] and not whole[other]) or like_digits == [2 * end]
        clear = gaps[end] > 2 * gaps[other] or only_one
        if (gaps[end] >= least and clear) or (final and varying == [2 * end]):
            return end
    return None


def _distribution_gap(one: Array, other: Array) -> float:
    """The Kolmogorov-Smirnov distance: 0 for the same values, 1 for ranges that do not meet."""
    values = np.union1d(one, other)
    ranks = [np.searchsorted(np.sort(column), values, side="right") for column in (one, other)]
    return float(np.abs(ranks[0] - ranks[1]).max() / len(one))


def roughness(pixels: Array, width: int) -> float:
    """How much pixels differ from the row below, against three rows below. About 1 for noise."""
    if pixels.shape[1] <= 3 * width or not (far := unlikeness(pixels, 3 * width)):
        return 1.0
    return unlikeness(pixels, width) / far


def unlikeness(pixels: Array, lag: int) -> float:
    """The mean difference between values that lie `lag` apart in a row."""
    sample = pixels[:: max(1, pixels.size // 200_000)].astype(np.float64)
    return float(np.abs(sample[:, lag:] - sample[:, :-lag]).mean())


def _shape_of(pixels: int, given: tuple[int, int] | None) -> tuple[int, int] | None:
    side = math.isqrt(max(pixels, 0))
    shape = given or (side, side)
    return shape if math.prod(shape) == pixels and (given or side > 1) else None


def numeric(values: Array, where: str) -> Array:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{where} holds text, not pixel values.")
    return values.astype(np.uint8) if values.dtype.kind == "b" else values


def _size(shape: Sequence[int]) -> str:
    return "×".join(str(length) if length >= 0 else "N" for length in shape)
