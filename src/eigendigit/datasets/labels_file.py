"""labels.csv: a list of picture files, and the text that each one shows."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.spreadsheet import plain_cell
from eigendigit.datasets.names import is_picture_name

# In order of preference, where a header has several.
_FILE_NAMES = ("file", "filename", "path", "filepath", "image", "imagepath", "name")
_TEXT_NAMES = ("text", "label", "digit", "number", "class", "value")
_TITLE_ROWS = 50


class Labelled(NamedTuple):
    path: Path
    text: str
    row: int  # as a spreadsheet counts them, from 1


class _Columns(NamedTuple):
    separator: str
    file: int
    text: int
    width: int
    skipped: int  # rows above the first example


def read_labels_file(path: PathLike) -> list[Labelled]:
    """Read the columns `file` and `text`. Files are absolute or relative to the CSV.

    They must exist. Text stays text, so leading zeros are kept. It may be empty.
    """
    path = Path(path)
    try:
        content = path.read_text(encoding="utf-8-sig")
        if "\0" in content:
            raise UnicodeError
    except UnicodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    columns = _find_columns(content, path)
    found: dict[Path, Labelled] = {}
    rows = []
    number = 0
    try:
        for number, cells in enumerate(_rows(content, columns.separator), 1):
            if number > columns.skipped and any(cell.strip() for cell in cells):
                row = _example(cells, columns, path, number)
                if (first := found.setdefault(row.path, row)).text != row.text:
                    raise InputError(
                        f"{path}, row {number}: {row.path.name} is {row.text!r} here, "
                        f"but {first.text!r} in row {first.row}."
                    )
                rows.append(row)
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}. Check its quotes.") from error
    if not rows:
        raise InputError(f"{path} lists no files.")
    return rows


def _rows(content: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True)


def _find_columns(content: str, path: Path) -> _Columns:
    for number, line in enumerate(islice(io.StringIO(content), _TITLE_ROWS)):
        for separator in ",;\t|":
            cells = [cell.strip() for cell in next(_rows(line[:100_000], separator), [])]
            while cells and not cells[-1]:
                cells.pop()
            names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
            file = [names.index(name) for name in _FILE_NAMES if name in names]
            text = [names.index(name) for name in _TEXT_NAMES if name in names]
            if file and text:
                for column in (file[0], text[0]):
                    if names.count(names[column]) > 1:
                        raise InputError(f"{path} has two columns named {cells[column]!r}.")
                return _Columns(separator, file[0], text[0], len(cells), number + 1)
            if len(cells) == 2 and is_picture_name(cells[0]):
                return _Columns(separator, 0, 1, 2, number)
    raise InputError(f'{path} needs a header with the columns "file" and "text".')


def _example(cells: list[str], columns: _Columns, path: Path, number: int) -> Labelled:
    where = f"{path}, row {number}"
    if any(cell.strip() for cell in cells[columns.width :]):
        raise InputError(
            f"{where} has more cells than the header. "
            f"Put quotes around text that contains {columns.separator!r}."
        )
    if len(cells) <= max(columns.file, columns.text):
        raise InputError(f"{where} has fewer cells than the header: {cells[0][:40]!r}.")
    name, text = (plain_cell(cells[column].strip()) for column in (columns.file, columns.text))
    if "\n" in name + text:
        raise InputError(f"{where} has a line break inside a cell. Check its quotes.")
    if not name:
        raise InputError(f"{where} names no file.")
    text = re.sub(r'^="(.*)"$', r"\1", text)  # how spreadsheets are made to keep leading zeros
    for picture in (path.parent / name, path.parent / name.replace("\\", "/")):
        if picture.is_file():
            return Labelled(picture, text, number)
    raise InputError(f"{where}: there is no file {path.parent / name}.")
