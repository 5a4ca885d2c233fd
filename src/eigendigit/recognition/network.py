"""The line reader's fixed features: a small convolutional network, as plain data."""

from dataclasses import dataclass

from eigendigit.base.arrays import Array, Bytes, check_shape
from eigendigit.base.errors import InputError
from eigendigit.recognition.strips import FRAME, HEIGHT

EXTENT = 3  # outputs after the symbols': the log odds of being in the writing, its top and bottom
SQUARE = 2  # pixels: the first layer takes each such square as its channels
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

    def shape_after(self, rows: int, columns: int, channels: int) -> tuple[int, int, int]:
        tall, wide = self.weights.shape[:2]
        check_shape("weights", self.weights, tall, wide, channels, len(self.bias))
        down = (rows + 2 * self.padding[0] - tall) // self.stride[0]
        across = (columns + 2 * self.padding[1] - 1 - (wide - 1) * self.dilation) // self.stride[1]
        shape = down + 1, across + 1, len(self.bias)
        if self.residual and shape != (rows, columns, channels):
            raise InputError("a residual layer changes its input's shape")
        return shape


@dataclass(frozen=True, eq=False)
class Network:
    """Gives each frame of a strip a score for the blank, for each symbol, and its EXTENT."""

    layers: tuple[Layer, ...]
    weights: Array  # (features, outputs): the last layer, which is linear
    bias: Array

    def __post_init__(self) -> None:
        frames = 2 * _MOST_STEP
        shape = HEIGHT // SQUARE, frames * FRAME // SQUARE, SQUARE**2
        for layer in self.layers:
            shape = layer.shape_after(*shape)
        if shape[:2] != (1, frames):
            raise InputError("its layers do not end in one row of frames")
        check_shape("weights", self.weights, shape[2], len(self.bias))


def squares_of(strips: Bytes) -> Bytes:
    """A view of (strips, HEIGHT, width) as (strips, rows, columns, SQUARE, SQUARE)."""
    count, rows, columns = strips.shape
    return strips.reshape(count, rows // SQUARE, SQUARE, columns // SQUARE, SQUARE).swapaxes(2, 3)
