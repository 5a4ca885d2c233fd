"""What Octave's `save` writes by default, even to a name that ends in .mat: text.

Each variable has lines such as `# name: X`, `# type: matrix` and `# rows: 2`, and then its values.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import BLOCK_BYTES, InMemory, Stored, narrowed
from eigendigit.datasets.formats.text import text_lines

OCTAVE_START = re.compile(rb"^[#%] name: \S+\s+[#%] type: ", re.MULTILINE)

_KEYWORD = re.compile(r"[#%] (\w+): (.*)")
_NUMERIC = re.compile(r"(sparse )?((u?int\d+|float|bool) )?(matrix|scalar|bool)")
_CONTAINERS = ("scalar struct", "struct", "cell", "function handle")


@dataclass
class _Variable:
    name: str
    keywords: dict[str, str] = field(default_factory=dict)
    blocks: list[Array] = field(default_factory=list)  # the numbers after its keywords

    @property
    def kind(self) -> str:
        return self.keywords.get("type", "").removeprefix("global ")

    def shape(self) -> list[int]:
        if "ndims" in self.keywords:
            return [int(length) for length in self.blocks[0]]
        return [int(self.keywords.get(key, 1)) for key in ("rows", "columns")]

    def members(self) -> int:
        """How many of the variables that follow lie directly inside this one."""
        if self.kind == "cell":
            return math.prod(self.shape())
        return int(self.keywords.get("length", 0)) if self.kind in _CONTAINERS else 0

    def array(self) -> Array:
        shape, stacked = self.shape(), "ndims" in self.keywords
        values = np.concatenate([np.empty(0, np.uint8), *self.blocks[stacked:]])
        if "nnz" not in self.keywords:
            if len(values) != math.prod(shape):
                raise ValueError(f"it has {len(values):,} values, not {math.prod(shape):,}")
            return values.reshape(shape, order="F" if stacked else "C")
        rows, columns, entries = values.reshape(int(self.keywords["nnz"]), 3).T
        entries = narrowed(entries)
        require_memory(math.prod(shape) * entries.itemsize, f"The sparse matrix {self.name}")
        dense = np.zeros(shape, entries.dtype)
        dense[rows.astype(np.intp) - 1, columns.astype(np.intp) - 1] = entries
        return dense


def open_octave(file: File) -> list[Stored]:
    """Every array of numbers, with the fields of a structure named like `data.train.images`."""
    found: list[Stored] = []
    around: list[tuple[str, int]] = []  # each open container, and how many members it still awaits
    try:
        for variable in _variables(file):
            while around and not around[-1][1]:
                around.pop()
            if around:
                around[-1] = around[-1][0], around[-1][1] - 1
            name = ".".join([*(outer for outer, _ in around), variable.name])
            if _NUMERIC.fullmatch(variable.kind) and "<cell-element>" not in name:
                found.append(InMemory(name, f"{file}, variable {name!r}", variable.array()))
            around.append((variable.name, variable.members()))
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError) as error:
        raise InputError(f"{file} is a damaged Octave file, or cut short: {error}.") from error
    return found


def _variables(file: File) -> Iterator[_Variable]:
    variable, wanted = _Variable(""), False
    held: list[str] = []
    size = 0
    for line in chain(text_lines(file), ["# name: after the last"]):
        keyword = _KEYWORD.match(line) if line[0] in "#%" else None
        if wanted and line[0] not in "#%" and not line.isspace():
            held.append(line)
            size += len(line) + 50  # a string's own bytes count, where a line holds one value
        # The first line after `ndims` gives the shape, and is a block of its own.
        if held and (keyword or size > BLOCK_BYTES or not variable.blocks):
            variable.blocks.append(narrowed(np.fromstring("".join(held), sep=" ")))
            held, size = [], 0
        if keyword and keyword[1] == "name":
            yield variable
            variable, wanted = _Variable(keyword[2].strip()), False
        elif keyword:
            variable.keywords.setdefault(keyword[1], keyword[2].strip())
            wanted = variable.kind == "cell" or bool(_NUMERIC.fullmatch(variable.kind))
