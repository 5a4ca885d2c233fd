"""Several float32 values as one Numba value, so that kernels are vectorised by construction.

LLVM's loop vectoriser gives up on rows as short as a digit's. These are its portable vector
operations, which it lowers to whatever the machine has: AVX, SSE, NEON or scalar code.
`+`, `-`, `*`, `max` and `min` work on lanes. Loads and stores take flat indices into
C-ordered arrays and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

# Numba keys its cache on the same description of the processor.
LANES = 16 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 8

_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ("contract", "reassoc", "nsz")
_intrinsic: Callable[[Any], Any] = intrinsic

_Lanes: Any = type("_Lanes", (types.Type,), {"__module__": __name__})
_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, arguments, fastmath=_FLAGS)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_lanes(array, types.intp), emit) if array.dtype == types.float32 else None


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
def whole(_: Any, value: Any) -> Any:
    """Each lane rounded toward zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.fptosi(arguments[0], _INTEGERS), _VECTOR)

    return _lanes(_lanes), emit


@_intrinsic
def pick(_: Any, values: Any, places: Any, otherwise: Any) -> Any:
    """`values[places]`, and `otherwise` where a place is negative. One instruction on x86."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = builder.fptosi(arguments[1], _INTEGERS)
        safe, picked = builder.and_(places, _INTEGERS([LANES - 1] * LANES)), _VECTOR(None)
        for lane in map(ir.IntType(32), range(LANES)):
            value = builder.extract_element(arguments[0], builder.extract_element(safe, lane))
            picked = builder.insert_element(picked, value, lane)
        negative = builder.icmp_signed("<", places, _INTEGERS(None))
        return builder.select(negative, arguments[2], picked)

    return _lanes(_lanes, _lanes, _lanes), emit


@_intrinsic
def add_pairs(_: Any, a: Any, b: Any) -> Any:
    """a₀ + a₁, a₂ + a₃, …, followed by the same for b."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        even, odd = (_INTEGERS(list(range(first, 2 * LANES, 2))) for first in (0, 1))
        halves = (builder.shuffle_vector(*arguments, lanes) for lanes in (even, odd))
        return builder.fadd(*halves)

    return _lanes(_lanes, _lanes), emit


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
