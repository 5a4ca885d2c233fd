"""The network in floats, as matrix products, for learning from.

Arrays are (strips, rows, columns, channels). Each layer gathers the window around every place into
one row of a matrix, and multiplies that by its weights.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from eigendigit.base.arrays import Array, Bytes
from eigendigit.recognition.looks import BATCH_COLUMNS, LineReader, like_widths
from eigendigit.recognition.network import SQUARE, Layer, Network, squares_of

_CLIPPED = 2e-5  # the share of a layer's responses that may exceed its ceiling
_LEAST_CEILING = 1e-3
_MEASURED = 200  # strips that the ceilings are measured on


def inputs_of(strips: Bytes) -> Array:
    squares = squares_of(strips)
    return squares.reshape(*squares.shape[:3], SQUARE**2) * np.float32(1 / 255)


def gather(layer: Layer, x: Array) -> Array:
    """(strips, rows, columns, window): the left-hand matrix of a layer's product."""
    padded, inside = _padded(layer, x.shape)
    inside[:] = x
    windows = _windows(layer, padded, x.shape)
    return np.ascontiguousarray(windows).reshape(*windows.shape[:3], -1)


def respond(layer: Layer, gathered: Array) -> Array:
    matrix = layer.weights.reshape(-1, len(layer.bias))
    y: Array = gathered.reshape(-1, len(matrix)) @ matrix
    y += layer.bias
    return np.maximum(y, 0, out=y).reshape(*gathered.shape[:3], -1)


def scatter(layer: Layer, slopes: Array, shape: tuple[int, ...]) -> Array:
    """The slope in a layer's input, from that in its product: the transpose of gathering."""
    padded, inside = _padded(layer, shape)
    windows = _windows(layer, padded, shape)
    for row, column in np.ndindex(layer.weights.shape[:2]):
        part = windows[:, :, :, row, column]
        part += (slopes @ layer.weights[row, column].T).reshape(part.shape)
    return inside


def through(layers: Iterable[Layer], x: Array) -> Array:
    for layer in layers:
        y = respond(layer, gather(layer, x))
        x = y + x if layer.residual else y
    return x


def outputs_of(network: Network, features: Array) -> Array:
    """(strips, frames, outputs), from the last of the layers."""
    outputs = features.reshape(-1, features.shape[3]) @ network.weights + network.bias
    return np.asarray(outputs).reshape(len(features), features.shape[2], -1)


def line_reader(symbols: str, network: Network, strips: Sequence[Bytes]) -> LineReader:
    """A network made ready to run in bytes, with its ceilings measured on some usual strips."""
    strips = strips[:: 1 + len(strips) // _MEASURED]
    peaks: list[list[Array]] = [[] for _ in range(2 * len(network.layers))]
    for batch in like_widths(strips, BATCH_COLUMNS):
        x = inputs_of(np.array([strips[i] for i in batch]))
        for place, layer in enumerate(network.layers):
            y = respond(layer, gather(layer, x))
            x = y + x if layer.residual else y
            peaks[2 * place].append(y.max(axis=3).ravel())
            peaks[2 * place + 1].append(x.max(axis=3).ravel())
    ceilings = [np.quantile(np.concatenate(some), 1 - _CLIPPED) for some in peaks]
    return LineReader(symbols, network, np.reshape(ceilings, (-1, 2)).clip(_LEAST_CEILING))


def _padded(layer: Layer, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Zeros with the layer's padding around a `shape`, and the view of what is inside that."""
    (count, rows, columns, channels), (down, across) = shape, layer.padding
    padded = np.zeros((count, rows + 2 * down, columns + 2 * across, channels), np.float32)
    return padded, padded[:, down : down + rows, across : across + columns]


def _windows(layer: Layer, padded: Array, shape: tuple[int, ...]) -> Array:
    """A view: (strips, rows, columns) places, each with its (rows, columns, channels)."""
    strip, row, column, channel = padded.strides
    places = strip, row * layer.stride[0], column * layer.stride[1]
    return as_strided(
        padded,
        (len(padded), *layer.shape_after(*shape[1:])[:2], *layer.weights.shape[:3]),
        (*places, row, column * layer.dilation, channel),
    )
