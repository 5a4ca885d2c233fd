"""Several float32 values as one Numba value, so that kernels are vectorised by construction.

LLVM's loop vectoriser gives up on rows as short as a digit's. These are its portable vector
operations, which it lowers to whatever the machine has: AVX, SSE, NEON or scalar code.
`+`, `-`, `*`, `max` and `min` work on lanes. Loads and stores take flat indices into
C-ordered arrays and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel

# Numba keys its cache on the same description of the processor.
PROCESSOR = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
LANES = 16 if "+avx512f" in PROCESSOR else 8

_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ("contract", "reassoc", "nsz")
_IN_ORDER = ("contract",)  # Numba lets LLVM reorder any operation that has no flags
# Fitted to 2ˣ between −½ and ½.
_POWER_SERIES = 1.0, 0.69314686, 0.24022237, 0.055508935, 0.009671744, 0.0013218698
_intrinsic: Callable[[Any], Any] = intrinsic

_Lanes: Any = type("_Lanes", (types.Type,), {"__module__": __name__})
_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@kernel
def aligned(size: int) -> Array:
    """`size` float32 zeros that begin at a cache line."""
    room = np.zeros(size + 16, np.float32)
    start = (64 - np.intp(room.ctypes.data) % 64) // 4
    return room[start : start + size]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, arguments, fastmath=_FLAGS)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """From float32 or bytes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        if array.dtype == types.float32:
            return builder.load(address, align=4)
        address = builder.bitcast(address, ir.VectorType(ir.IntType(8), LANES).as_pointer())
        return builder.uitofp(builder.load(address, align=1), _VECTOR)

    known = array.dtype in (types.float32, types.uint8)
    return (_lanes(array, types.intp), emit) if known else None


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _lanes), emit) if array.dtype == types.float32 else None


@_intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _lanes(types.float32), emit


@_intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), arguments[0])

    return types.float32(_lanes), emit


@_intrinsic
def above(_: Any, value: Any, level: Any) -> Any:
    """1 in each lane that exceeds that of `level`, and 0 in the others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered(">", *arguments), _VECTOR)

    return _lanes(_lanes, _lanes), emit


@_intrinsic
def count_above(_: Any, value: Any, level: Any) -> Any:
    """How many lanes exceed those of `level`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(32)))

    return types.int32(_lanes, _lanes), emit


@_intrinsic
def whole(_: Any, value: Any) -> Any:
    """Each lane rounded toward zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.fptosi(arguments[0], _INTEGERS), _VECTOR)

    return _lanes(_lanes), emit


def _picked(builder: Any, values: Any, places: Any) -> Any:
    if "+avx2" in PROCESSOR:  # LLVM sees the portable form for what it is only now and then
        name = "llvm.x86.avx512.permvar.sf.512" if LANES == 16 else "llvm.x86.avx2.permps"
        kind = ir.FunctionType(_VECTOR, [_VECTOR, _INTEGERS])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, name), [values, places]
        )
    safe, picked = builder.and_(places, _INTEGERS([LANES - 1] * LANES)), _VECTOR(None)
    for lane in map(ir.IntType(32), range(LANES)):
        value = builder.extract_element(values, builder.extract_element(safe, lane))
        picked = builder.insert_element(picked, value, lane)
    return picked


@_intrinsic
def pick(_: Any, values: Any, places: Any) -> Any:
    """`values[places % LANES]`. One instruction on x86."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _picked(builder, arguments[0], builder.fptosi(arguments[1], _INTEGERS))

    return _lanes(_lanes, _lanes), emit


@_intrinsic
def pick_more(_: Any, values: Any, places: Any, otherwise: Any) -> Any:
    """`values[places − LANES]`, and `otherwise` where a place is below LANES."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = builder.fptosi(arguments[1], _INTEGERS)
        early = builder.icmp_signed("<", places, _INTEGERS([LANES] * LANES))
        return builder.select(early, arguments[2], _picked(builder, arguments[0], places))

    return _lanes(_lanes, _lanes, _lanes), emit


@_intrinsic
def add_pairs(_: Any, a: Any, b: Any) -> Any:
    """a₀ + a₁, a₂ + a₃, …, followed by the same for b."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        even, odd = (_INTEGERS(list(range(first, 2 * LANES, 2))) for first in (0, 1))
        halves = (builder.shuffle_vector(*arguments, lanes) for lanes in (even, odd))
        return builder.fadd(*halves)

    return _lanes(_lanes, _lanes), emit


@_intrinsic
def power_of_two(_: Any, value: Any) -> Any:
    """2 to the power of each lane, to float32's precision. Below −100, it is as at −100."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        least = _VECTOR([-100.0] * LANES)
        x = builder.select(builder.fcmp_ordered(">", arguments[0], least), arguments[0], least)
        nearest, bits = _rounded(builder, x)
        rest = builder.fsub(x, nearest, flags=_IN_ORDER)
        power = _VECTOR([_POWER_SERIES[-1]] * LANES)
        for term in _POWER_SERIES[-2::-1]:
            power = builder.fmul(power, rest, flags=_IN_ORDER)
            power = builder.fadd(power, _VECTOR([term] * LANES), flags=_IN_ORDER)
        exponent = builder.shl(bits, _INTEGERS([23] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(power, _INTEGERS), exponent), _VECTOR)

    return _lanes(_lanes), emit


def _rounded(builder: Any, x: Any) -> tuple[Any, Any]:
    """The nearest whole numbers, as floats and in the low 22 bits of integers."""
    large = _VECTOR([1.5 * 2**23] * LANES)  # float32 has no fractions here
    moved = builder.fadd(x, large, flags=_IN_ORDER)
    return builder.fsub(moved, large, flags=_IN_ORDER), builder.bitcast(moved, _INTEGERS)


@_intrinsic
def store_pairs(_: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """Round two sets of lanes to 16-bit integers, and store them as the halves of int32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        low, high = (_rounded(builder, value)[1] for value in arguments[2:])
        low = builder.and_(low, _INTEGERS([0xFFFF] * LANES))
        pairs = builder.or_(low, builder.shl(high, _INTEGERS([16] * LANES)))
        address = _address(context, builder, signature, arguments)
        builder.store(builder.bitcast(pairs, _VECTOR), address, align=4)

    signature = types.void(array, types.intp, _lanes, _lanes)
    return (signature, emit) if array.dtype == types.int32 else None


def _teach(function: Any, build: Callable[[Any, Any, Any], Any]) -> None:
    """Make a Python function of two numbers work on two sets of lanes."""

    @_intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _, builder, __, pair: build(builder, *pair)

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares annotations too
        return (lambda a, b: apply(a, b)) if a == b == _lanes else None

    overload(function)(choose)


_teach(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS))
_teach(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS))
_teach(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS))
_teach(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_teach(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
