"""IDX and .npy: a short header, then the values in a row.

Blocks are read rather than mapped, since the pages of a memory map count as resident memory.
"""

import math
import struct
import tokenize
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import BLOCK_BYTES, Stored

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_MOST_AXES = 4


class Binary(Stored):
    def __init__(
        self,
        file: File,
        offset: int,
        dtype: np.dtype[Any],
        shape: tuple[int, ...],
        fortran: bool = False,
    ) -> None:
        super().__init__(file.name, str(file))
        self.file, self.offset, self.dtype, self.fortran = file, offset, dtype, fortran
        self._shape = shape
        self.size = math.prod(shape) * dtype.itemsize
        if min(shape, default=0) < 0 or offset + self.size > file.most_bytes():
            raise self._mismatch("less")
        self._sure = self.size if file.is_plain() else 0  # bytes that are known to be there

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def read(self) -> Array:
        require_memory(self.size, f"Loading {self.where} whole")
        with self.file.open() as stream:
            stream.seek(self.offset)
            values = self._take(stream, math.prod(self.shape))
            self._check_end(stream)
        return values.reshape(self.shape, order="F" if self.fortran else "C")

    def blocks(self, axis: int = 0) -> Iterator[Array]:
        count = self.shape[axis]
        rest = self.shape[1:] if axis == 0 else self.shape[:-1]
        each = math.prod(rest)
        step = max(1, BLOCK_BYTES // (each * self.dtype.itemsize))
        in_runs = (axis == 0) != self.fortran  # each slice lies in one piece
        if not in_runs and not self.file.is_plain():
            yield from super().blocks(axis)
            return
        with self.file.open() as stream:
            stream.seek(self.offset)
            for start in range(0, count, step):
                rows = min(step, count - start)
                if in_runs:
                    flat = self._take(stream, rows * each).reshape(rows, each)
                else:
                    flat = np.empty((each, rows), self.dtype.newbyteorder("=")).T
                    for place in range(each):
                        stream.seek(self.offset + (place * count + start) * self.dtype.itemsize)
                        flat[:, place] = self._take(stream, rows)
                yield flat.reshape(rows, *rest, order="F" if self.fortran else "C")
            self._check_end(stream)

    def _take(self, stream: IO[bytes], count: int) -> Array:
        """Read `count` values. Memory grows as they arrive, whatever the header has promised."""
        size = count * self.dtype.itemsize
        if size <= self._sure:
            values = np.empty(count, self.dtype)
            if stream.readinto(values.view(np.uint8).data) < size:  # type: ignore[attr-defined]
                raise self._mismatch("less")
            return values.astype(self.dtype.newbyteorder("="), copy=False)
        held = bytearray()
        while len(held) < size:
            if not (piece := stream.read(min(size - len(held), 1 << 20))):
                raise self._mismatch("less")
            held += piece
        return np.frombuffer(held, self.dtype).astype(self.dtype.newbyteorder("="), copy=False)

    def _check_end(self, stream: IO[bytes]) -> None:
        if stream.read(1):  # reaching the end also makes gzip and zip verify their checksums
            raise self._mismatch("more")

    def _mismatch(self, held: str) -> InputError:
        return InputError(
            f"{self.where} is damaged{' or cut short' * (held == 'less')}: its header promises "
            f"{'×'.join(map(str, self.shape))} values ({self.size:,} bytes), "
            f"but the file holds {held}."
        )


def open_idx(file: File) -> Binary:
    """Two zero bytes, a type, the number of axes, each length in 32 bits; all big-endian."""
    start = file.start(4 + 4 * _MOST_AXES)
    kind, axes = start[2:4]
    if not 1 <= axes <= _MOST_AXES:
        raise InputError(f"{file} is damaged: its IDX header gives {axes} axes.")
    if len(start) < 4 + 4 * axes:
        raise InputError(f"{file} is cut short inside its IDX header.")
    shape = struct.unpack_from(f">{axes}I", start, 4)
    stored = Binary(file, 4 + 4 * axes, np.dtype(IDX_TYPES[kind]), shape)
    stored.images_first = True
    return stored


def open_npy(file: File) -> Stored:
    with file.open() as stream:
        try:
            old = npy.read_magic(stream) == (1, 0)
            read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
            shape, fortran, dtype = read_header(stream)
        except (ValueError, SyntaxError, TypeError, tokenize.TokenError) as error:
            raise InputError(f"{file} is damaged: its .npy header cannot be read.") from error
        offset = stream.tell()
    if dtype.kind not in "biufUS" or not dtype.itemsize:
        return _Unusable(file, shape, dtype)
    return Binary(file, offset, dtype, shape, fortran)


class _Unusable(Stored):
    """An array that is an error only if it is needed: archives often carry notes beside data."""

    def __init__(self, file: File, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        super().__init__(file.name, str(file))
        self._shape, self.dtype = shape, dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def read(self) -> Array:
        held = (
            "pickled Python objects, which could run code" if self.dtype.hasobject else self.dtype
        )
        raise InputError(f"{self.where} holds {held}. Save it as an array of plain numbers.")
