"""Weka's ARFF, as OpenML also publishes it: declared attributes, then a dense or sparse row a line.

The rows are rewritten as those of a plain text table, which then streams like any other.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.text import TextTable, text_lines
from eigendigit.datasets.names import as_labels, is_label_name

ARFF_START = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\r\n]*)*+(@relation\b|\Z)", re.IGNORECASE)

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^\s,{{}}]+")
_CONTENT = re.compile(rf"""(?:[^%'"]++|{_QUOTED}|['"])*+""")  # all before a comment
_WEIGHT = re.compile(r",\s*\{[^{}]*\}$")
_NUMERIC = ("numeric", "real", "integer")


class _Attribute(NamedTuple):
    name: str
    values: list[str] | None  # those that a nominal attribute may take
    numeric: bool  # whether its values are numbers, nominal or not


class Arff(TextTable):
    """Attributes of text are left out, but for the class, whose values become their places."""

    images_first = True

    def __init__(self, file: File) -> None:
        super().__init__(file)
        self._attributes, self.first = self._declarations()
        names = [attribute.name for attribute in self._attributes]
        nominal = [at for at, attribute in enumerate(self._attributes) if attribute.values]
        if len(nominal) == 1 and not any(map(is_label_name, names)):
            names[nominal[0]] = "class"
        # A sparse row leaves out zeros, and the first value of a nominal attribute.
        self._unsaid = [values[0] if values else "0" for _, values, _ in self._attributes]
        self._codes: dict[int, dict[str, str]] = {}
        for at in (at for at, name in enumerate(names) if is_label_name(name)):
            _, values, numeric = self._attributes[at]
            if all(value == "?" for value in self._column(at)):  # Weka's rows to be predicted
                self._attributes[at] = _Attribute(names[at], None, False)
            elif not numeric and not self._codes:
                values = values or sorted(set(self._column(at)) - {"?"})
                self.classes = as_labels(values)
                self._codes[at] = {value: str(code) for code, value in enumerate(values)}
        self._kept = [
            at for at, each in enumerate(self._attributes) if each.numeric or at in self._codes
        ]
        self.header = [names[at] for at in self._kept]

    def lines(self) -> Iterator[str]:
        plain = all(attribute.numeric for attribute in self._attributes)
        for number, text in self._texts():
            if plain and "," in text and not text.startswith("{"):
                yield text.replace("'", "")
            else:
                yield text and self._row(text, number)

    def _texts(self) -> Iterator[tuple[int, str]]:
        """Each line's number and its row, without comment or weight. Other lines are empty."""
        for number, line in enumerate(text_lines(self.file), 1):
            text = _content(line) if number >= self.first else ""
            yield number, _WEIGHT.sub("", text) if text.endswith("}") else text

    def _column(self, at: int) -> Iterator[str]:
        return (self._row_values(text, number)[at] for number, text in self._texts() if text)

    def _find_dialect(self) -> None:
        self.separator, self.width = ",", len(self._kept)
        if not self.width or next(self._rows(), None) is None:
            raise InputError(f"{self.where} holds no images.")

    def _declarations(self) -> tuple[list[_Attribute], int]:
        """The attributes, and the number of the line after @data."""
        attributes: list[_Attribute] = []
        for number, line in enumerate(text_lines(self.file), 1):
            text = _content(line)
            if text.lower() == "@data":
                return attributes, number + 1
            if not text or text.lower().startswith("@relation"):
                continue
            if not (match := _ATTRIBUTE.match(text)) or match[2].lower() == "relational":
                raise InputError(
                    f"{self.place(number)}: {text[:40]!r} declares no numeric, nominal, string or "
                    "date attribute."
                )
            values = _values(match[2]) if match[2].startswith("{") else None
            numeric = all(map(_is_number, values)) if values else match[2].lower() in _NUMERIC
            attributes.append(_Attribute(_unquoted(match[1]), values, numeric))
        raise InputError(f"{self.where} is cut short: it has no @data line.")

    def _row_values(self, text: str, number: int) -> list[str]:
        cells = _values(text)
        if text.startswith("{"):
            said, cells = cells, self._unsaid.copy()
            if len(said) % 2 or not text.endswith("}"):
                raise InputError(f"{self.place(number)} is no whole row of {{index value, ...}}.")
            for index, value in zip(said[::2], said[1::2], strict=True):
                if not (index.isdecimal() and len(index) < 10 and int(index) < len(cells)):
                    raise InputError(f"{self.place(number)}: there is no attribute {index[:40]}.")
                cells[int(index)] = value
        if len(cells) != len(self._attributes):
            raise InputError(
                f"{self.place(number)} has {len(cells)} values, "
                f"but there are {len(self._attributes)} attributes."
            )
        return cells

    def _row(self, text: str, number: int) -> str:
        cells = self._row_values(text, number)
        for at, codes in self._codes.items():
            if cells[at] not in codes:
                raise InputError(f"{self.place(number)}: {cells[at][:40]!r} is no declared class.")
            cells[at] = codes[cells[at]]
        return ",".join([cells[at] for at in self._kept])


def _content(line: str) -> str:
    content = _CONTENT.match(line) if "%" in line else None
    return (content[0] if content else line).strip()


def _values(text: str) -> list[str]:
    return [_unquoted(value) if value[0] in "'\"" else value for value in _VALUE.findall(text)]


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch(_QUOTED, value) else value


def _is_number(value: str) -> bool:
    """Leading zeros make a class text, so that 007 stays 007."""
    return bool(re.fullmatch(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]+)?", value))
