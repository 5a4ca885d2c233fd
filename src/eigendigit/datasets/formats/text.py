"""Tables of numbers in text, as programs and spreadsheets write them.

This module finds the separator, the header and the first row of numbers. NumPy parses the rest.
"""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from typing import TypeVar

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.datasets.formats.byte_rows import parse_byte_rows
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.stored import BLOCK_BYTES, HEAD_ROWS, Stored, narrowed
from eigendigit.datasets.names import is_label_name, pixel_columns

T = TypeVar("T")
Line = tuple[int, str]  # its number from 1, and its text

MOST_LINE_CHARACTERS = 64 << 20
_TITLE_LINES = 50
_HEAD_CHARACTERS = 256 << 20
_NUMBER = re.compile(r"[+-]?(\d++[.,]?\d*+|[.,]\d++)([eE][+-]?\d++)?", re.ASCII)
_MISSING = re.compile(r"|[+-]?(nan|inf)|n/?a|null|none|\?|#\S+[!?a]", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\deE])")
_FRACTION = re.compile(r"[.,](?!\d{3}(?![\deE]))|(?<!\d)0?[.,]|\d{4}[.,]")
_QUOTED_COMMA = re.compile(r'"([+-]?\d+),(\d+(?:[eE][+-]?\d+)?)"')
_TRUTH = re.compile(r"(?:True|TRUE|False|FALSE)\b")
_EDGE = " \t\n,;|\xa0\x1a\ufeff"  # empty cells, and marks that Windows leaves at the ends of files


class NoNumbersError(InputError):
    """The text is no table at all."""


def text_lines(file: File, most: int = MOST_LINE_CHARACTERS) -> Iterator[str]:
    """A line of `most` characters is refused, and no more of it is read."""
    # Only titles and headers can hold other letters than ASCII, so their encoding does not matter.
    with file.open() as stream, io.TextIOWrapper(stream, "utf-8-sig", "replace") as text:
        while line := text.readline(most):
            if len(line) == most:
                raise InputError(f"{file} has a line of more than {most >> 20} million characters.")
            yield line


class TextTable(Stored):
    def __init__(self, file: File) -> None:
        super().__init__(file.name, str(file))
        self.file = file
        self._notes: list[int] = []  # the columns of text beside the numbers

    def lines(self) -> Iterable[str]:
        return text_lines(self.file)

    def place(self, line: int, column: int | None = None) -> str:
        """A line or a cell, both counted from 1, in the words of the format."""
        return f"{self.where}, line {line}" + (f", column {column}" if column else "")

    @property
    def shape(self) -> tuple[int, ...]:
        head, whole = self._head
        return (len(head) if whole else -1, head.shape[1])

    def head(self, axis: int = 0) -> Array:
        return super().head(axis) if axis else self._head[0]

    def read(self) -> Array:
        return np.concatenate(list(self.blocks()))

    def pieces(self, axis: int) -> Iterable[Array]:
        return self.blocks(axis)

    def blocks(self, axis: int = 0) -> Iterator[Array]:
        head, whole = self._head
        if axis:
            yield self.read().T
            return
        yield head
        if not whole:
            rows = islice(self._rows(), len(head), None)
            while block := _take(rows, math.inf, BLOCK_BYTES):
                yield self._parse(block)

    @cached_property
    def _head(self) -> tuple[Array, bool]:
        self._find_dialect()
        rows = self._rows()
        return self._parse(_take(rows, HEAD_ROWS, _HEAD_CHARACTERS)), next(rows, None) is None

    def _rows(self, first: int | None = None) -> Iterator[Line]:
        """The lines that hold anything, from line `first` or else from the first numbers."""
        first = first or self.first
        for number, line in enumerate(self.lines(), 1):
            if number >= first and line.strip(_EDGE + '"'):
                yield number, self._without_notes(_as_numbers(line))

    def _find_dialect(self) -> None:
        top = _take(self._rows(1), _TITLE_LINES, BLOCK_BYTES, least=5)
        numeric = [line for _, line in top if _mostly_numbers(line)]
        if not numeric:
            raise NoNumbersError(
                f"{self.where} holds no table of numbers"
                + (f": {top[0][1][:40]!r}." if top else ".")
            )
        self.separator = _commonest(map(_separator, numeric))
        self._notes = self._find_notes([line for _, line in top])
        rows = [self._cells(self._without_notes(line)) for _, line in top]
        self.width = _commonest(len(self._cells(self._without_notes(n))) for n in numeric[-9:])
        for index, cells in enumerate(rows):
            numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
            filled = sum(not _MISSING.fullmatch(cell) for cell in cells)
            worded = len(numbers) < filled and len(numbers) <= max(self.width / 2, 2)
            if numbers and len(set(cells)) < len(cells) == self.width == filled:
                worded = False  # a spoilt row of data, since names would not repeat
            below = rows[index + 1 : index + 2]
            numbered = bool(below) and _counts_up(numbers) and not _counts_up(below[0])
            if not (worded or numbered):
                self.first = top[index][0]
                return
            if not self.header and filled > self.width / 2:
                self._take_header(cells, top[index][0])
        raise NoNumbersError(f"{self.where} holds no table of numbers.")

    def _find_notes(self, lines: list[str]) -> list[int]:
        """Columns without any number, whose name is neither a label's nor a pixel's."""
        rows = [self._split(line) for line in lines] if self.separator else []
        for index, names in enumerate(rows[:-1]):
            if pixels := set(pixel_columns(names)):
                below = rows[index + 1 :]
                return [
                    place
                    for place, name in enumerate(names)
                    if place not in pixels and name.strip() and not is_label_name(name)
                    if not any(
                        _NUMBER.fullmatch("".join(r[place : place + 1]).strip()) for r in below
                    )
                ]
        return []

    def _split(self, line: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=self.separator or " "))
        except csv.Error:
            return [line]

    def _without_notes(self, line: str) -> str:
        if not self._notes:
            return line
        cells = self._split(line)
        kept = (f'"{cell}"' for place, cell in enumerate(cells) if place not in self._notes)
        return (self.separator or " ").join(kept)

    def _take_header(self, cells: list[str], line: int) -> None:
        cells = cells[1:] if cells[0] == "#" else cells  # as numpy.savetxt marks it
        if len(cells) in (self.width, self.width - 1):  # R and pandas leave row names unnamed
            self.header = [""] * (self.width - len(cells)) + cells
        elif self.separator and self.width > 50:
            raise InputError(
                f"{self.place(line)}: the header names {len(cells)} columns, "
                f"but the rows have {self.width}."
            )

    def _trimmed(self, line: str) -> str:
        line = line.strip(_EDGE if self.separator == "," else _EDGE.replace(",", ""))
        if '"' in line:
            line = _QUOTED_COMMA.sub(r"\1.\2", line) if self.separator == "," else line
            line = line.replace('"', "").strip(_EDGE)
        return line

    def _cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in self._trimmed(line).split(self.separator)]

    def _parse(self, block: list[Line]) -> Array:
        lines = [self._trimmed(line) for _, line in block]
        if (table := parse_byte_rows(lines, self.separator or " ", self.width)) is not None:
            return table
        self._refuse_thousands(block)
        commas = self.separator != "," and not any("." in line for line in lines)
        if commas:
            lines = [line.replace(",", ".") for line in lines]
        with suppress(ValueError):
            values = np.loadtxt(lines, np.float64, None, self.separator, ndmin=2)
            if values.shape == (len(lines), self.width) and np.isfinite(values).all():
                return narrowed(values)
        raise self._fault(block, commas)

    def _refuse_thousands(self, block: list[Line]) -> None:
        """1,234 and 1.234 are ambiguous among whole numbers, unless another cell is a fraction."""
        suspect = None
        for number, line in block:
            if self.separator == ",":  # a point is then always a decimal point
                line = " ".join(re.findall(r'"(\d+,\d+)"', line)) if '"' in line else ""
            if "." in line or "," in line:
                if _FRACTION.search(line):
                    return
                if not suspect and (found := _THOUSANDS.search(line)):
                    suspect = number, found[0]
        if suspect and sum(map(str.isdecimal, self._cells(block[-1][1]))) > 2:
            raise InputError(
                f"{self.place(suspect[0])}: {suspect[1]!r} could be a fraction or thousands. "
                "Save the table without thousands separators."
            )

    def _fault(self, block: list[Line], commas: bool) -> InputError:
        """Find what NumPy stumbled over."""
        for number, line in block:
            cells = self._cells(line)
            indent = re.match(r"[\s,;|]*", line)
            skipped = indent[0].count(self.separator) if indent and self.separator else 0
            columns = (n for n in count(1) if n - 1 not in self._notes)
            for column, cell in zip(islice(columns, skipped, None), cells, strict=False):
                if not cell:
                    return InputError(f"{self.place(number, column)} is empty.")
                if not _NUMBER.fullmatch(cell) or math.isinf(float(cell.replace(",", "."))):
                    return InputError(
                        f"{self.place(number, column)}: {cell[:40]!r} is not a number."
                    )
                if "," in cell and not commas:
                    return InputError(
                        f"{self.place(number, column)}: {cell!r} has a comma, but other numbers "
                        "have a point. Save the table without thousands separators."
                    )
            if len(cells) != self.width:
                return InputError(
                    f"{self.place(number)} has {len(cells)} values, "
                    f"but the other rows have {self.width}."
                )
        return InputError(
            f"{self.place(block[0][0])} or one soon after it is not a row of numbers."
        )


def _as_numbers(line: str) -> str:
    """With a typeset minus, and the True and False of pandas' one-hot columns, as numbers."""
    if "alse" in line or "ALSE" in line:
        line = _TRUTH.sub(lambda word: "1" if word[0][0] == "T" else "0", line)
    return line.replace("\N{MINUS SIGN}", "-")


def _take(rows: Iterator[Line], most: float, characters: int, least: int = 1) -> list[Line]:
    taken = []
    for row in rows:
        taken.append(row)
        characters -= len(row[1])
        if len(taken) >= most or (characters <= 0 and len(taken) >= least):
            break
    return taken


def _commonest(values: Iterable[T]) -> T:
    """The most common value; of equally common ones, the latest, which is furthest from a title."""
    return Counter(reversed(list(values))).most_common(1)[0][0]


def _mostly_numbers(line: str) -> bool:
    words = re.findall(r'[^\s,;|"]+', line[:2000])
    return sum(bool(_NUMBER.fullmatch(word)) for word in words) > len(words) / 2


def _separator(line: str) -> str | None:
    """What parts the numbers of a line. None is any run of spaces."""
    line = line[:2000].replace('"', "").strip()
    for mark in ";|\t":
        if mark in line and not re.search(r"\d,\t", line):
            return mark
    return "," if "," in line and not re.search(r"\d +[-+\d]", line) else None


def _counts_up(cells: list[str]) -> bool:
    """Whether these are column numbers, such as pandas writes for a header: 0, 1, 2, ..."""
    numbers = set(map(str, range(len(cells) + 1)))
    return len(cells) >= 4 and set(cells) in (numbers - {"0"}, numbers - {str(len(cells))})
