"""OpenDocument. It stores a run of like rows or cells once, and the shown text beside a value."""

import datetime
import io
import re
from xml.etree.ElementTree import Element, iterparse

from eigendigit.base.memory import require_memory
from eigendigit.data.workbooks.cells import Cells, Sheet

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_MOST_SPACES = 255  # in a run, which is stored as its length: as many as a file's name can hold
_CELL_BYTES = 200  # what a filled cell costs by the time that it is text in a row


def read_ods(content: bytes, name: str) -> list[Sheet]:
    hidden_styles: set[str | None] = set()
    sheets: list[Sheet] = []
    rows: Sheet = []
    number, filled = 1, 0
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag == f"{_STYLE}style":
            if element.find(f"{_STYLE}table-properties[@{_TABLE}display='false']") is not None:
                hidden_styles.add(element.get(f"{_STYLE}name"))
        elif element.tag == f"{_TABLE}table-row":
            repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if cells := _cells(element, name):
                filled += repeats * len(cells)
                require_memory(filled * _CELL_BYTES, name)
                rows += ((number + copy, cells) for copy in range(repeats))
            number += repeats
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}style-name") not in hidden_styles:
                sheets.append(rows)
            rows, number = [], 1
    return sheets


def _cells(row: Element, name: str) -> Cells:
    cells: Cells = {}
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if (value := _shown(cell)) != "":
            require_memory((len(cells) + repeats) * _CELL_BYTES, name)
            cells.update(dict.fromkeys(range(column, column + repeats), value))
        column += repeats
    return cells


def _shown(cell: Element) -> object:
    for spaces in cell.iter(f"{_TEXT}s"):
        spaces.text = " " * min(int(spaces.get(f"{_TEXT}c", 1)), _MOST_SPACES)
    lines = cell.findall(f"{_TEXT}p")  # not those of a comment, which lie deeper
    text = "\n".join("".join(line.itertext()) for line in lines)
    if day := cell.get(f"{_OFFICE}date-value"):
        return (datetime.datetime if "T" in day else datetime.date).fromisoformat(day)
    if time := re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", cell.get(f"{_OFFICE}time-value", "")):
        return datetime.timedelta(hours=int(time[1]), minutes=int(time[2]), seconds=float(time[3]))
    value = cell.get(f"{_OFFICE}value")
    return text if not value or re.fullmatch(r"0[0-9]+", text) else float(value)
