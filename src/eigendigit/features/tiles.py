"""The innermost loop of a matrix product: one tile of the result, held in vector registers.

BLAS writes each whole product to memory and repacks its operands on every call. Kernels built on
these tiles use a result while it is in the cache, and pack a model's matrices once.

The operands are float32, or int32 that each hold two 16-bit integers. For those, both halves are
multiplied and added, which x86 does in one instruction, at twice the rate of float32.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eigendigit.base.arrays import Array
from eigendigit.features.lanes import LANES, PROCESSOR, aligned

ROWS, PANEL = LANES // 2, 2 * LANES  # of a tile, whose sums then fill half the registers
PAIRS_ARE_QUICK = "+avx2" in PROCESSOR

_INT = ir.IntType(32)
_intrinsic: Callable[[Any], Any] = intrinsic


def panels(matrix: Array, width: int = PANEL) -> Array:
    """A right operand, (depth, n), cut into (panels, depth, width) and filled up with zeros."""
    depth, columns = matrix.shape
    count = -(-columns // width)
    packed = aligned(count * depth * width).reshape(count, depth, width)
    padded = np.pad(matrix, ((0, 0), (0, count * width - columns)))
    packed[:] = padded.reshape(depth, count, width).swapaxes(0, 1)
    return packed


def _add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    if total.type.element != _INT:
        return builder.fadd(total, builder.fmul(a, b, flags=("contract",)), flags=("contract",))
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(x, halves), wide) for x in (a, b)))
    even, odd = (total.type(list(range(first, 2 * LANES, 2))) for first in (0, 1))
    pairs = builder.add(*(builder.shuffle_vector(products, products, at) for at in (even, odd)))
    return builder.add(total, pairs)


def _tile(vectors: int) -> Any:
    """A function that sets, for ROWS values of r and `vectors` · LANES values of c,

        out[at + r·stride + c] = Σₖ left[start + r·down + k·along] · right[panel, k, c].

    Its arguments are (left, start, down, along, right, panel, out, at, stride). Indices are flat,
    and no bounds are checked.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, start, down, along, _, panel, _, at, stride = arguments
        left, right, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 4, 6)
        )
        vector = ir.VectorType(context.get_value_type(signature.args[0].dtype), LANES)
        number, depth = start.type, builder.extract_value(right.shape, 1)

        def place(array: Any, first: Any, count: Any, step: Any, more: int = 0) -> Any:
            index = builder.add(builder.add(first, builder.mul(count, step)), number(more))
            return builder.gep(array.data, [index])

        cells = [(r, v) for r in range(ROWS) for v in range(vectors)]
        sums = {cell: cgutils.alloca_once_value(builder, vector(None)) for cell in cells}
        width = number(vectors * LANES)
        first = builder.mul(builder.mul(panel, depth), width)
        with cgutils.for_range(builder, depth) as loop:
            column = builder.add(start, builder.mul(loop.index, along))
            for r, v in cells:
                a = builder.load(place(left, column, number(r), down))
                a = builder.insert_element(vector(None), a, _INT(0))
                a = builder.shuffle_vector(a, a, ir.VectorType(_INT, LANES)(None))
                source = place(right, first, loop.index, width, v * LANES)
                b = builder.load(builder.bitcast(source, vector.as_pointer()), align=4)
                builder.store(_add_product(builder, builder.load(sums[r, v]), a, b), sums[r, v])
        for r, v in cells:
            target = place(out, at, number(r), stride, v * LANES)
            target = builder.bitcast(target, vector.as_pointer())
            builder.store(builder.load(sums[r, v]), target, align=4)

    @_intrinsic
    def tile(
        _: Any,
        left: Any,
        start: Any,
        down: Any,
        along: Any,
        right: Any,
        panel: Any,
        out: Any,
        at: Any,
        stride: Any,
    ) -> Any:
        index = types.intp
        signature = types.void(left, index, index, index, right, index, out, index, index)
        return (signature, emit) if left.dtype == right.dtype == out.dtype else None

    return tile


tile, narrow_tile = _tile(2), _tile(1)
