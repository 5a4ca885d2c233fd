"""Writing .xlsx sheets a row at a time: typed cells, highlights, pictures and a banner."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time
from typing import Any, BinaryIO, NamedTuple

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.image import Image

from eigendigit.base.scratch import scratch_folder
from eigendigit.export.cells import Content, number_format, typed
from eigendigit.fields.field import Field
from eigendigit.fields.values import EXACT_DIGITS

MAX_ROWS = 1_048_576  # of a sheet; a longer list goes on in the next
MAX_PICTURES = 20_000  # of a workbook: each takes 2.4 kB of memory, and slows a spreadsheet
FILLS = {"review": "#FFE699", "error": "#F8B4B4", "word": "#EDEDED"}

_TEXT = "@"  # the format that keeps a cell text when it is edited
_FIRST_DATE = date(1900, 3, 1)  # spreadsheets have no earlier ones, or disagree about them
# In pixels
_PICTURE = 240, 34  # the most room that one gets
_ROW, _MARGIN = 20, 2
_CHARACTER, _FILTER_BUTTON = 8, 18
_NARROWEST, _WIDEST, _WIDEST_LAST = 64, 320, 900  # of a column; the last pushes none out of view


class Cell(NamedTuple):
    """`fill` is a status, of which those in `FILLS` have a colour."""

    content: Content = None
    fill: str = ""
    shown: str = "General"
    picture: bytes | None = None

    @classmethod
    def of(cls, field: Field) -> "Cell":
        content, shown = typed(field), "General"
        is_too_early = isinstance(content, date) and content < _FIRST_DATE
        if is_too_early or (isinstance(content, int) and abs(content) >= 10**EXACT_DIGITS):
            content = str(content)
        if isinstance(content, str):
            shown = _TEXT
        elif isinstance(content, date):
            shown = "yyyy-mm-dd"
        elif isinstance(content, time):
            shown = "hh:mm:ss" if content.second else "hh:mm"
        elif content is not None:
            shown = number_format(field.text, content)
        return cls(content, field.status, shown, None if field.text else field.picture)

    @classmethod
    def of_text(cls, field: Field) -> "Cell":
        return cls(field.text, field.status, _TEXT)


class Banner(NamedTuple):
    """Words above the first row that lead to another sheet. They float, so no cell moves."""

    lines: Sequence[str]
    fill: str
    leads_to: str

    @property
    def height(self) -> int:
        return _ROW * len(self.lines) + 4 * _MARGIN


@contextmanager
def open_book(stream: BinaryIO, reserved: Sequence[str]) -> Iterator["Book"]:
    """A workbook that is written to the stream at the end. Until then, its rows are on disk."""
    with scratch_folder() as folder:
        scratch = str(folder)
        workbook = xlsxwriter.Workbook(stream, {"tmpdir": scratch, "constant_memory": True})
        yield Book(workbook, scratch, reserved)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError, such as a full disk


class Book:
    """What the sheets share. No sheet that is named after a file takes a `reserved` name."""

    def __init__(self, workbook: Any, scratch: str, reserved: Sequence[str]) -> None:
        self._workbook, self._scratch = workbook, scratch
        self._names = {name.lower() for name in ("History", *reserved)}  # the first is Excel's
        self._styles: dict[tuple[str, str], Any] = {}
        self.heading = workbook.add_format({"bold": True, "bottom": 1, "align": "center"})
        self.pictures = 0  # that were offered

    def free_name(self, wanted: str, ending: str = "") -> str:
        """Take the nearest free name that Excel allows a sheet: 31 UTF-16 units, few signs."""
        wanted = re.sub(r"[][:*?/\\'\x00-\x1f\U00010000-\U0010ffff]", "_", wanted) or "Table"
        name, copy = wanted[: 31 - len(ending)] + ending, 1
        while name.lower() in self._names:
            copy += 1
            tail = f"{ending} ({copy})"
            name = wanted[: 31 - len(tail)] + tail
        self._names.add(name.lower())
        return name

    def add_worksheet(self, name: str) -> Any:
        return self._workbook.add_worksheet(name)

    def style(self, shown: str, fill: str) -> Any:
        if (shown, fill) not in self._styles:
            colour = {"bg_color": FILLS[fill]} if fill in FILLS else {}
            is_plain = shown == "General" and not colour
            style = None if is_plain else self._workbook.add_format({"num_format": shown} | colour)
            self._styles[shown, fill] = style
        return self._styles[shown, fill]

    def keep(self, picture: bytes) -> Any:
        """A picture, moved to disk. None if the workbook has all that it can take."""
        self.pictures += 1
        if self.pictures > MAX_PICTURES:
            return None
        with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as file:
            file.write(picture)
        return Image(file.name)


class Sheet:
    """Rows, under a header that stays in view and filters them if one is given."""

    def __init__(
        self, book: Book, name: str, header: Sequence[str] = (), banner: Banner | None = None
    ) -> None:
        self._book, self._name, self._header = book, name, header
        self._start(name, banner)

    def append(self, cells: Sequence[Cell | Content]) -> None:
        if self._row == MAX_ROWS:
            self.finish()
            self._start(self._book.free_name(self._name), None)
        above = self._above if self._row == 0 else 0
        for column, cell in enumerate(cells):
            if not isinstance(cell, Cell):
                self._write(column, cell, None)
            elif cell.picture and (image := self._book.keep(cell.picture)):
                self._place(column, image, above)
                if cell.fill != "word":
                    self._write(column, None, self._book.style(cell.shown, cell.fill))
            else:
                self._write(column, cell.content, self._book.style(cell.shown, cell.fill))
                self._widen(column, _CHARACTER * (len(cell.shown) + 1))
        self._row += 1

    def open_here(self) -> None:
        self._sheet.activate()

    def colour_tab(self, fill: str) -> None:
        self._sheet.set_tab_color(FILLS[fill])

    def finish(self) -> None:
        if self._header:
            self._sheet.autofilter(0, 0, self._row - 1, len(self._header) - 1)
        for column, width in self._widths.items():
            widest = _WIDEST_LAST if column == len(self._header) - 1 else _WIDEST
            self._sheet.set_column_pixels(column, column, min(width, widest))
        # A batch may have more tables than a process may have open files. XlsxWriter opens the
        # file of rows again when it needs it.
        self._sheet._opt_close()

    def _start(self, name: str, banner: Banner | None) -> None:
        self._sheet, self._row = self._book.add_worksheet(name), 0
        self._widths: dict[int, int] = {}
        self._above = banner.height if banner else 0
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        if banner:
            self._hang(banner)
        if self._header:
            self._sheet.freeze_panes(1, 0)
            for column, title in enumerate(self._header):
                self._sheet.write_string(0, column, title, self._book.heading)
                self._widen(column, _CHARACTER * len(title) + 2 * _FILTER_BUTTON)
            self._row = 1

    def _write(self, column: int, content: Content, style: Any) -> None:
        """Text goes in as text, so that it is never taken for a number or a formula."""
        if content is None or content == "":
            self._sheet.write_blank(self._row, column, None, style)
            return
        if isinstance(content, str):
            self._sheet.write_string(self._row, column, content, style)
        elif isinstance(content, date | time):
            self._sheet.write_datetime(self._row, column, content, style)
        else:
            self._sheet.write_number(self._row, column, content, style)
        self._widen(column, _CHARACTER * (len(str(content)) + 1))

    def _widen(self, column: int, pixels: int) -> None:
        if pixels > self._widths.get(column, _NARROWEST):
            self._widths[column] = pixels

    def _place(self, column: int, image: Any, above: int) -> None:
        """A picture lies within its cell, so that it follows its row through sorts and filters."""
        scale = min(_PICTURE[0] / image.width, _PICTURE[1] / image.height)
        self._sheet.set_row_pixels(self._row, above + _PICTURE[1] + 2 * _MARGIN)
        self._widen(column, round(scale * image.width) + 3 * _MARGIN)
        options = {"x_scale": scale, "y_scale": scale, "x_offset": _MARGIN}
        options |= {"y_offset": above + _MARGIN, "object_position": 1, "description": "Writing"}
        self._sheet.insert_image(self._row, column, image, options)

    def _hang(self, banner: Banner) -> None:
        self._sheet.set_row_pixels(0, banner.height + _ROW)
        options = {
            "width": _CHARACTER * (max(map(len, banner.lines)) + 4),
            "height": banner.height - _MARGIN,
            "fill": {"color": FILLS[banner.fill]},
            "font": {"bold": True},
            "align": {"vertical": "middle"},
            "url": f"internal:'{banner.leads_to}'!A1",
            "object_position": 3,
        }
        self._sheet.insert_textbox(0, 0, "\n".join(banner.lines), options)
