"""The one reading path, which the library, the command and the web page share."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.threads import map_ordered
from eigendigit.data.inputs import Input, Pending, find_inputs, pending_pages
from eigendigit.data.pixels import Scan
from eigendigit.fields.field import Field, scale_box
from eigendigit.fields.roster import read_roster
from eigendigit.fields.rules import Bounds, Rule
from eigendigit.reading.pipeline import LAYOUTS, Found, read_page
from eigendigit.recognition.reader import Reader, load_reader

# A JPEG decodes much faster at a half, a quarter or an eighth of its size. These are the pixels
# that are enough for a first look, and the height of writing in them that needs no second.
_PAGE_LOOK, _NUMBER_LOOK = (2_500_000, 24), (90_000, 40)


@dataclass(frozen=True)
class Settings:
    """How to read. `rules` maps a column to its rule, and None to that of all other columns.

    `render` makes an image file of a page, such as an overlay, while its pixels are at hand.
    """

    layout: str
    reader: Reader
    rules: Mapping[int | None, Rule] = field(default_factory=dict)
    render: Callable[[Scan, list[Field]], bytes] | None = None

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise InputError(f"The layout is page, number or table, not {self.layout!r}.")


@dataclass(frozen=True)
class Page:
    """A page that has been read. It has at least one field; if it failed, just that error."""

    fields: list[Field]
    count_in_file: int
    size: tuple[int, int] = (0, 0)
    turns: int = 0  # quarter turns, anticlockwise, that made its writing upright
    rendered: bytes | None = None

    @property
    def file(self) -> str:
        return self.fields[0].file

    @property
    def number(self) -> int:
        return self.fields[0].page

    @property
    def error(self) -> str:
        return self.fields[0].reason if self.fields[0].status == "error" else ""


def read(
    source: Any,
    layout: str = "page",
    model: PathLike | Reader | None = None,
    pattern: str | None = None,
    *,
    range: Bounds | None = None,
    allowed: Iterable[str | int] | PathLike | None = None,
    columns: Mapping[int, Rule] | None = None,
) -> Iterator[Field]:
    """Read the handwritten numbers in photos, scans and PDFs.

    >>> for field in ed.read("page.jpg"):
    ...     print(field.text, field.status)

    Pages are read as the fields are asked for, a few ahead and on every core, so memory stays
    flat. A file or page that cannot be read gives a field with the status "error".

    Args:
        source: A file, a folder, a file's bytes, an array or a Pillow image, or a list of them.
        layout: "page" finds lines of numbers, "number" takes each image as one number, and
            "table" finds ruled grids.
        model: A file that `eigendigit teach` wrote. None is the bundled model.
        pattern: What each number looks like, such as "#####".
        range: The lowest and highest value to expect.
        allowed: The values to expect, or a text file or spreadsheet that lists them.
        columns: A `Rule` for some columns, counted from 1, in place of the three above.
    """
    rules: dict[int | None, Rule] = {}
    if not (pattern is None and range is None and allowed is None):
        values = allowed if isinstance(allowed, Iterable) and not isinstance(allowed, str) else None
        if allowed is not None and values is None:
            values = read_roster(str(allowed))
        rules[None] = Rule(pattern, range, values)
    for column, rule in (columns or {}).items():
        if not (isinstance(column, int) and column >= 1 and isinstance(rule, Rule)):
            raise InputError("`columns` maps column numbers, counted from 1, to `Rule` objects.")
        rules[column] = rule
    pages = read_pages(find_inputs(source), Settings(layout, load_reader(model), rules))
    return (found for page in pages for found in page.fields)


def read_pages(inputs: Iterable[Input], settings: Settings) -> Generator[Page, None, None]:
    """Read every page of the inputs, in order."""
    waiting = (page for item in inputs for page in pending_pages(item))
    try:
        first = list(islice(waiting, 2))
        if len(first) == 1:  # keep the cores for the work inside this page
            yield read_pending(first.pop(), settings)
        else:
            yield from map_ordered(lambda page: read_pending(page, settings), chain(first, waiting))
    finally:
        waiting.close()


def read_pending(page: Pending, settings: Settings) -> Page:
    try:
        return _read(page, settings)
    except InputError as error:
        return failed(page.file, page.number, page.count_in_file, str(error))
    except Exception as error:  # one page must not cost a batch its other results
        cause = f"reading it failed ({type(error).__name__}: {error})"
        return failed(page.file, page.number, page.count_in_file, cause)


def failed(file: str, number: int, count_in_file: int, reason: str) -> Page:
    return Page([Field(file, number, None, 1, 1, "", 0.0, "error", reason, None)], count_in_file)


def _read(page: Pending, settings: Settings) -> Page:
    pixels, height = _NUMBER_LOOK if settings.layout == "number" else _PAGE_LOOK
    for enough in (pixels, None):
        scan = page.decode(enough)
        found = read_page(scan.picture, settings.layout, settings.reader, settings.rules)
        if scan.picture.shape[1::-1] == scan.size or _usual_height(found) >= height:
            break
    fields = [
        Field(
            page.file,
            page.number,
            item.table,
            item.row,
            item.column,
            item.reading.text,
            round(float(item.reading.confidence), 4),
            item.reading.status,
            item.reading.reason,
            scale_box(item.box, scan.picture.shape[1::-1], scan.size),
        )
        for item in found
    ]
    if settings.render and enough == _NUMBER_LOOK[0]:  # too few pixels to show or to keep
        scan = page.decode(_PAGE_LOOK[0])
    rendered = settings.render(scan, fields) if settings.render else None
    return Page(fields, page.count_in_file, scan.size, found[0].turns, rendered)


def _usual_height(found: list[Found]) -> float:
    """The median height of the numbers, which fill about half of a cell. 0 if there are none."""
    heights = [
        (item.box[3 - item.turns % 2] - item.box[1 - item.turns % 2]) / (2 if item.table else 1)
        for item in found
        if item.reading.text
    ]
    return sorted(heights)[len(heights) // 2] if heights else 0
