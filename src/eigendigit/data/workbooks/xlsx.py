"""Excel's format. Calamine reads it, after its XML is rewritten to hold what people see."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from eigendigit.base.memory import require_memory
from eigendigit.data.workbooks.cells import Cells, Sheet, padding_of

_SMALL_AREA = 2_000_000  # cells of a rectangle that Calamine fills in a tenth of a second
_CELL_BYTES = 32  # what Calamine keeps for each cell of the rectangle, filled or not
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_PLACE = re.compile(rb'(<(?:\w+:)?c (?:[^<>]* )?r=")([A-Z]{1,3})([0-9]{1,7})(?=")')
_WHOLE_NUMBER = re.compile(
    rb"<(?P<space>\w+:|)c (?P<attributes>[^<>]*)(?<!/)>\s*"
    rb"(?:<(?P=space)f\b[^<>]*>(?:[^<]*</[\w:]+>)?\s*)?"  # a formula
    rb"<(?P=space)v>(?P<digits>[0-9]+)(?:\.0)?</(?P=space)v>"
)


def read_xlsx(parts: dict[str, bytes], name: str) -> list[Sheet]:
    """`parts` are the files in its archive."""
    widths = _padding_styles(parts.get("xl/styles.xml", b""))
    padded = {part: _padded(parts[part], widths) for part in parts if _SHEET.fullmatch(part)}
    rewritten, rows, columns = _without_gaps(padded, name)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for part, data in (parts | rewritten).items():
            archive.writestr(part, data)
    packed.seek(0)
    book = CalamineWorkbook.from_filelike(packed)
    sheets = (
        book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    )
    return [list(_filled(sheet.to_python(False), rows, columns)) for sheet in sheets]


def _filled(
    sheet: Iterable[Sequence[object]], rows: Sequence[int], columns: Sequence[int]
) -> Iterator[tuple[int, Cells]]:
    for number, row in zip(rows, sheet, strict=False):
        if cells := {place: cell for place, cell in zip(columns, row, strict=False) if cell != ""}:
            yield number, cells


def _padding_styles(styles: bytes) -> dict[bytes, int]:
    """For each style, the digits that its number format pads to. Empty if none pads."""
    if b'formatCode="00' not in styles:
        return {}
    root = ElementTree.fromstring(styles)
    widths = {
        entry.get("numFmtId"): padding_of(entry.get("formatCode", ""))
        for entry in root.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = (style.get("numFmtId") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % place: widths.get(one, 0) for place, one in enumerate(formats)}


def _padded(sheet: bytes, widths: dict[bytes, int]) -> bytes:
    def as_text(cell: re.Match[bytes]) -> bytes:
        given = dict(re.findall(rb'(\w+)="([^"]*)"', cell["attributes"]))
        if given.get(b"t", b"n") != b"n" or not (width := widths.get(given.get(b"s", b"0"))):
            return cell[0]
        place = b' r="%b"' % given[b"r"] if b"r" in given else b""
        space, text = cell["space"], cell["digits"].zfill(width)
        return b'<%bc%b t="str"><%bv>%b</%bv>' % (space, place, space, text, space)

    return _WHOLE_NUMBER.sub(as_text, sheet) if widths else sheet


def _without_gaps(
    sheets: dict[str, bytes], name: str
) -> tuple[dict[str, bytes], Sequence[int], Sequence[int]]:
    """The sheets with unused rows and columns taken out, and where the others used to be.

    One stray cell at the far end of a sheet would cost gigabytes, or abort the process.
    """
    numbers, letters = set(), set()
    for sheet in sheets.values():
        for place in _PLACE.finditer(sheet):
            letters.add(place[2])
            numbers.add(int(place[3]))
    column_of = {letter: xl_cell_to_rowcol(f"{letter.decode()}1")[1] for letter in letters}
    rows, columns = sorted(numbers), sorted(column_of.values())
    if not rows or rows[-1] * (columns[-1] + 1) <= _SMALL_AREA:
        return sheets, range(1, 2**31), range(2**31)
    require_memory(len(rows) * len(columns) * _CELL_BYTES, name)
    new_row = {row: b"%d" % rank for rank, row in enumerate(rows, 1)}
    new_column = {column: xl_col_to_name(rank).encode() for rank, column in enumerate(columns)}

    def moved(place: re.Match[bytes]) -> bytes:
        return b"".join([place[1], new_column[column_of[place[2]]], new_row[int(place[3])]])

    return {part: _PLACE.sub(moved, data) for part, data in sheets.items()}, rows, columns
