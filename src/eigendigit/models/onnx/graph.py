"""Building an ONNX graph with Python's arithmetic."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.models.onnx import wire

OPSET = 17


def stored(value: Any) -> Array:
    """Floats become float32. Whole numbers become int64, so write 2.0 for arithmetic."""
    array = np.asarray(value)
    kinds = {"f": np.float32, "i": np.int64, "u": np.int64, "U": object}
    return array.astype(kinds.get(array.dtype.kind, array.dtype))


class Graph:
    def __init__(self) -> None:
        self.nodes: list[bytes] = []
        self.constants: list[bytes] = []
        self.versions = {"": OPSET}

    def constant(self, value: Any) -> "Value":
        return self.exact(stored(value))

    def exact(self, value: Any) -> "Value":
        """A constant that keeps its type."""
        name = f"constant_{len(self.constants)}"
        self.constants.append(wire.tensor(name, np.asarray(value)))
        return Value(self, name)

    def apply(
        self, operator: str, *inputs: Any, name: str = "", domain: str = "", **attributes: Any
    ) -> "Value":
        names = [(x if isinstance(x, Value) else self.constant(x)).name for x in inputs]
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(wire.node(operator, names, name, domain, attributes))
        self.versions.setdefault(domain, 1)
        return Value(self, name)

    def model(self, inputs: list[bytes], outputs: list[bytes]) -> bytes:
        """The file's content, with ends that `wire.port` describes."""
        return wire.model(self.nodes, self.constants, inputs, outputs, self.versions)


@dataclass(frozen=True, eq=False)
class Value:
    graph: Graph
    name: str

    def to(self, operator: str, /, *others: Any, **attributes: Any) -> "Value":
        """The result of an operator whose first input is this."""
        return self.graph.apply(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        return self.to("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.to("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.to("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.to("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.to("MatMul", other)

    def __neg__(self) -> "Value":
        return self.to("Neg")

    def __gt__(self, other: Any) -> "Value":
        return self.to("Greater", other)

    def __lt__(self, other: Any) -> "Value":
        return self.to("Less", other)

    def sum(self, *axes: int) -> "Value":
        """Keeps the summed axes, with length 1."""
        return self.to("ReduceSum", axes)

    def as_float(self) -> "Value":
        return self.to("Cast", to=wire.type_number(np.float32))

    def as_index(self) -> "Value":
        return self.to("Cast", to=wire.type_number(np.int64))
