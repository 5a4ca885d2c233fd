"""A label file: a table of picture files, and the text that each one shows."""

import re
from pathlib import Path
from typing import NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.data.tables import Moment, Row, from_header, read_table, table_content
from eigendigit.datasets.names import is_picture_name

# In order of preference, where a header has several.
_FILE_NAMES = ("file", "filename", "path", "filepath", "image", "imagepath", "name")
_TEXT_NAMES = ("text", "label", "digit", "number", "class", "value")


class Labelled(NamedTuple):
    path: Path
    text: str
    row: int  # as a spreadsheet counts them, from 1


class _Columns(NamedTuple):
    file: int
    text: int
    last: int


def read_labels_file(path: PathLike) -> list[Labelled]:
    """Read the columns `file` and `text` of a CSV or spreadsheet.

    Files are absolute or relative to it, and must exist. Text stays as typed, so leading zeros are
    kept. It may be empty.
    """
    path = Path(path)
    content = table_content(path, str(path))
    rows = read_table(content, str(path), lambda rows: bool(_untitled(rows)))
    if not (rows := _untitled(rows)):
        raise InputError(f'{path} needs a header with the columns "file" and "text".')
    columns = _columns(rows.pop(0), path) if _is_header(rows[0]) else _Columns(0, 1, 1)
    examples = [_example(row, columns, path) for row in rows]
    if not examples:
        raise InputError(f"{path} lists no files.")
    found: dict[Path, Labelled] = {}
    for example in examples:
        if (first := found.setdefault(example.path, example)).text != example.text:
            raise InputError(
                f"{path}, row {example.row}: {example.path.name} is {example.text!r} here, "
                f"but {first.text!r} in row {first.row}."
            )
    return examples


def _untitled(rows: list[Row]) -> list[Row]:
    """The rows from the header on, or failing that from the first example."""
    if headed := from_header(rows, _is_header):
        return headed
    bare = from_header(rows, _is_bare_example)
    return bare if any(1 in row.cells for row in bare) else []


def _is_header(row: Row) -> bool:
    return bool(_named(row, _FILE_NAMES) and _named(row, _TEXT_NAMES))


def _is_bare_example(row: Row) -> bool:
    return row.width != 1 and max(row.cells) <= 1 and is_picture_name(row.cells.get(0, ""))


def _named(header: Row, names: tuple[str, ...]) -> list[int]:
    """The columns headed by the first of `names` that the header has."""
    headings = {at: re.sub(r"[\W_]", "", cell.lower()) for at, cell in header.cells.items()}
    name = next((name for name in names if name in headings.values()), None)
    return [at for at, heading in headings.items() if heading == name]


def _columns(header: Row, path: Path) -> _Columns:
    file, text = _named(header, _FILE_NAMES), _named(header, _TEXT_NAMES)
    for columns in (file, text):
        if len(columns) > 1:
            raise InputError(f"{path} has two columns named {header.cells[columns[0]]!r}.")
    return _Columns(file[0], text[0], max(header.cells))


def _example(row: Row, columns: _Columns, path: Path) -> Labelled:
    where = f"{path}, row {row.number}"
    if row.width and max(row.cells) > columns.last:
        raise InputError(
            f"{where} has more cells than the header. Put quotes around text that holds the "
            'separator, as in "7,5".'
        )
    if row.width and row.width <= max(columns.file, columns.text):
        first = row.cells[min(row.cells)]
        raise InputError(f"{where} has fewer cells than the header: {first[:40]!r}.")
    name, text = row.cells.get(columns.file, ""), row.cells.get(columns.text, "")
    if "\N{REPLACEMENT CHARACTER}" in name + text:
        raise InputError(f'{where} is not UTF-8 text. Save the file as "CSV UTF-8".')
    if "\n" in name + text:
        raise InputError(f"{where} has a line break inside a cell. Check its quotes.")
    if isinstance(text, Moment):
        raise InputError(
            f"{where}: the spreadsheet has turned the label into a date or time, {text}. "
            "Format the column as text, and type it again."
        )
    if not name:
        raise InputError(f"{where} names no file.")
    for picture in (path.parent / name, path.parent / name.replace("\\", "/")):
        if picture.is_file():
            return Labelled(picture, text, row.number)
    raise InputError(f"{where}: there is no file {path.parent / name}.")
