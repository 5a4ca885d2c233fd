"""Running the network in ONNX Runtime, in bytes: that is three times quicker than in floats."""

import numpy as np
import onnxruntime

from eigendigit.base.arrays import Array, Bytes
from eigendigit.models.onnx import wire
from eigendigit.models.onnx.graph import Graph, Value
from eigendigit.recognition.network import EXTENT, SQUARE, Network, squares_of

_LEVELS = 255  # of a response, from 0 to its ceiling
WEIGHT_LEVELS = 63  # each way. Without VNNI, x86 adds two products in 16 bits, so 127 can overflow
_OWN_OPERATORS = "com.microsoft"


class Runtime:
    """A network, ready to run on the caller's thread. Threads may share it.

    `ceilings` are (layers, 2): the largest response to expect, before and after adding the input.
    """

    def __init__(self, network: Network, ceilings: Array) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep the memory of the widest strip
        model = _model(network, (ceilings / _LEVELS).astype(np.float32))
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __call__(self, strips: Bytes) -> tuple[Array, Array, Bytes]:
        """Each frame's chances of the blank and the symbols, its EXTENT, and its own features."""
        squares = squares_of(strips).transpose(0, 3, 4, 1, 2)
        channels = squares.reshape(len(strips), SQUARE**2, *squares.shape[3:])
        chances, extents, features = self._session.run(None, {"strips": channels})
        return chances, extents, features[:, :, 0].swapaxes(1, 2)


def _model(network: Network, units: Array) -> bytes:
    graph = Graph()
    zero, signed_zero = graph.exact(np.uint8(0)), graph.exact(np.int8(0))
    x, unit = Value(graph, "strips"), np.float32(1 / _LEVELS)
    for layer, (own, with_input) in zip(network.layers, units, strict=True):
        weights = layer.weights.astype(np.float32).transpose(3, 2, 0, 1)
        steps = np.maximum(np.abs(weights).max(axis=(1, 2, 3)), 1e-4) / WEIGHT_LEVELS
        whole = graph.exact(np.rint(weights / steps[:, None, None, None]).astype(np.int8))
        bias = graph.exact(np.rint(layer.bias / (unit * steps)).astype(np.int32))
        y = x.to(  # an unsigned result stops at 0, which is the ReLU
            "QLinearConv",
            *(unit, zero, whole, steps, signed_zero, own, zero, bias),
            strides=layer.stride,
            pads=layer.padding * 2,
            dilations=(1, layer.dilation),
        )
        if layer.residual:
            scales = unit, zero, y, own, zero, with_input, zero
            x, unit = x.to("QLinearAdd", *scales, domain=_OWN_OPERATORS), with_input
        else:
            x, unit = y, own
            local = y  # in the end, that of the layer before those that add context
    features = x.to("Transpose", perm=(0, 2, 3, 1)).to("DequantizeLinear", unit).to("Squeeze", [1])
    scores, extents = (
        features.to("MatMul", network.weights[:, part]) + network.bias[part]
        for part in (np.s_[:-EXTENT], np.s_[-EXTENT:])
    )
    outputs = [
        wire.port(value.name, np.float32, ["n", "frames", length])
        for value, length in ((scores.to("Softmax"), len(network.bias) - EXTENT), (extents, EXTENT))
    ]
    outputs.append(wire.port(local.name, np.uint8, ["n", "channels", 1, "frames"]))
    return graph.model([wire.port("strips", np.uint8, ["n", SQUARE**2, "h", "w"])], outputs)
