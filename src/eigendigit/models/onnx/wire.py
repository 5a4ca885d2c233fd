"""The few ONNX messages that our graphs need, as Protocol Buffers.

The `onnx` package could write them, but importing it takes as long as reading ten pages. The field
numbers are those of its onnx.proto, and the tests hold the result to its checker.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigendigit.base.arrays import Array

_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "object": 8, "bool": 9}
_INT, _INTS = 2, 7  # kinds of attribute
_IR_VERSION = 8

Field = tuple[int, int | str | bytes]


def type_number(dtype: DTypeLike) -> int:
    return _TYPES[np.dtype(dtype).name]


def tensor(name: str, array: Array) -> bytes:
    if array.dtype == object:
        values: list[Field] = [(6, text) for text in array.flat]
    else:
        values = [(9, array.astype(array.dtype.newbyteorder("<")).tobytes())]
    return _message(*_each(1, array.shape), (2, type_number(array.dtype)), (8, name), *values)


def node(
    operator: str, inputs: Iterable[str], output: str, domain: str, attributes: Mapping[str, Any]
) -> bytes:
    """Each attribute is a whole number, or several."""
    named = (
        _message((1, name), (20, _INT), (3, value))
        if isinstance(value, int)
        else _message((1, name), (20, _INTS), *_each(8, value))
        for name, value in attributes.items()
    )
    return _message(*_each(1, inputs), (2, output), (4, operator), *_each(5, named), (7, domain))


def port(name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> bytes:
    """An input or output. A name in its shape stands for any length."""
    axes = (_message((2 if isinstance(length, str) else 1, length)) for length in shape)
    kind = _message((1, type_number(dtype)), (2, _message(*_each(1, axes))))
    return _message((1, name), (2, _message((1, kind))))


def model(
    nodes: Iterable[bytes],
    constants: Iterable[bytes],
    inputs: Iterable[bytes],
    outputs: Iterable[bytes],
    versions: Mapping[str, int],
) -> bytes:
    """`versions` has the version of each domain of operators."""
    ports = *_each(11, inputs), *_each(12, outputs)
    graph = _message(*_each(1, nodes), (2, "eigendigit"), *_each(5, constants), *ports)
    domains = (_message((1, domain), (2, version)) for domain, version in versions.items())
    return _message((1, _IR_VERSION), (2, "eigendigit"), (7, graph), *_each(8, domains))


def _each(number: int, values: Iterable[Any]) -> list[Field]:
    return [(number, value) for value in values]


def _message(*fields: Field) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _varint(value: int) -> bytes:
    """Seven bits a byte, the lowest first. A negative number takes all of its 64."""
    value, groups = value % 2**64, bytearray()
    while value > 127:
        groups.append(value & 127 | 128)
        value >>= 7
    return bytes([*groups, value])
