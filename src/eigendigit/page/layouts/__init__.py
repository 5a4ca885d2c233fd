"""The layouts. Each turns a picture's writing into its places, in reading order."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from eigendigit.page.layouts.crop import number_places
from eigendigit.page.layouts.lines import page_places
from eigendigit.page.layouts.place import Place
from eigendigit.page.layouts.table import table_places
from eigendigit.page.paper.survey import Survey
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.writing import CROP, PAGE, find_writing

# The shaded rows of a table, which a survey may take for the strokes of a broad pen.
BAND_PENS, BAND_HEIGHT = 4, 0.7  # its width is more than so many pens, and so many digit heights
BAND_LENGTH = 4  # its own widths

LAYOUTS: Mapping[str, Callable[[Writing], list[Place]]] = {
    "page": page_places,
    "number": number_places,
    "table": table_places,
}


def writing_for(layout: str, seen: Survey) -> Writing | None:
    """The picture's writing, at the size that suits the layout; or None if it is all noise."""
    side = CROP if layout == "number" else PAGE
    writing = find_writing(seen, side)
    if layout != "number" and seen.pen and writing and _has_bands(writing):
        return find_writing(replace(seen, pen=0), side)
    return writing


def _has_bands(writing: Writing) -> bool:
    """Whether shaded rows were traced as lines, when they should have been taken for paper."""
    for lines in (writing.level, writing.upright):
        broad = lines.width > max(BAND_PENS * writing.pen, BAND_HEIGHT * writing.digit)
        if (broad & (lines.length > BAND_LENGTH * lines.width)).any():
            return True
    return False
