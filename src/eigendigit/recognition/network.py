"""The line reader's fixed features: a small convolutional network, run as matrix products.

Arrays are (strips, rows, columns, channels). Each layer gathers the window around every place into
one row of a matrix, and multiplies that by its weights.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from eigendigit.base.arrays import Array, Bytes, check_shape
from eigendigit.base.errors import InputError
from eigendigit.recognition.strips import FRAME, HEIGHT

EXTENT = 3  # outputs after the symbols': the log odds of being in the writing, its top and bottom
_MOST_STEP = 16  # pixels or frames: no real layer strides, pads or dilates further


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution, then max(·, 0). A `residual` one adds its input to that."""

    weights: Array  # (rows, columns, channels in, channels out)
    bias: Array
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (1, 1)
    dilation: int = 1  # along the columns
    residual: bool = False

    def __post_init__(self) -> None:
        check_shape("bias", self.bias, self.weights.shape[3])
        steps = *self.stride, self.dilation, *(1 + pad for pad in self.padding)
        if not all(isinstance(step, int) and 1 <= step <= _MOST_STEP for step in steps):
            raise InputError("a layer's steps are out of range")

    @cached_property
    def matrix(self) -> Array:
        return self.weights.reshape(-1, len(self.bias)).astype(np.float32, copy=False)

    def padded(self, x: Array) -> Array:
        (count, rows, columns, channels), (down, across) = x.shape, self.padding
        padded = np.zeros((count, rows + 2 * down, columns + 2 * across, channels), np.float32)
        padded[:, down : down + rows, across : across + columns] = x
        return padded

    def windows(self, padded: Array) -> Array:
        """A view: (strips, rows, columns) places, each with its (rows, columns, channels)."""
        tall, wide = self.weights.shape[:2]
        rows = (padded.shape[1] - tall) // self.stride[0] + 1
        columns = (padded.shape[2] - 1 - (wide - 1) * self.dilation) // self.stride[1] + 1
        strip, row, column, channel = padded.strides
        places = strip, row * self.stride[0], column * self.stride[1]
        return as_strided(
            padded,
            (len(padded), rows, columns, tall, wide, padded.shape[3]),
            (*places, row, column * self.dilation, channel),
        )

    def gather(self, x: Array) -> Array:
        """(strips, rows, columns, window): the left-hand matrix of the product."""
        windows = self.windows(self.padded(x))
        return np.ascontiguousarray(windows).reshape(*windows.shape[:3], -1)

    def respond(self, gathered: Array) -> Array:
        y: Array = gathered.reshape(-1, gathered.shape[3]) @ self.matrix
        y += self.bias
        return np.maximum(y, 0, out=y).reshape(*gathered.shape[:3], -1)

    def __call__(self, x: Array) -> Array:
        y = self.respond(self.gather(x))
        return y + x if self.residual else y


@dataclass(frozen=True, eq=False)
class Network:
    """Gives each frame of a strip a score for the blank, for each symbol, and its EXTENT."""

    layers: tuple[Layer, ...]
    weights: Array  # (features, outputs): the last layer, which is linear
    bias: Array

    def __post_init__(self) -> None:
        check_shape("bias", self.bias, self.weights.shape[1])

    def check(self, symbols: int) -> None:
        frames = 2
        outputs = self(np.zeros((1, HEIGHT, frames * FRAME), np.uint8))
        check_shape("the outputs", outputs, 1, frames, 1 + symbols + EXTENT)

    def __call__(self, strips: Bytes) -> Array:
        """(strips, frames, outputs) for (strips, HEIGHT, width)."""
        return self.outputs(self.features(strips))

    def features(self, strips: Bytes) -> Array:
        x = inputs_of(strips)
        for layer in self.layers:
            x = layer(x)
        return x

    def outputs(self, features: Array) -> Array:
        outputs = features.reshape(-1, features.shape[3]) @ self.weights + self.bias
        return np.asarray(outputs).reshape(len(features), features.shape[2], -1)


def inputs_of(strips: Bytes) -> Array:
    """Each square of 2×2 pixels as four channels, from 0 to 1."""
    count, rows, columns = strips.shape
    squares = strips.reshape(count, rows // 2, 2, columns // 2, 2).swapaxes(2, 3)
    return squares.reshape(count, rows // 2, columns // 2, 4) * np.float32(1 / 255)
