"""A field that the form divides: a date by slashes or walls, a time or an amount by a wall.

A printed slash passes for a 1, and a wall for nothing. So the parts are looked at alone, and the
mark that the print stands for is put between them.
"""

from typing import NamedTuple

import numpy as np

from eigendigit.fields.alphabet import COLON, POINT, SLASH
from eigendigit.fields.form import FormField
from eigendigit.page.forms.written import Written
from eigendigit.recognition.looks import LineReader, Look

_WALLS = {("date", 2): SLASH, ("time", 1): COLON, ("decimal", 1): POINT}  # by how many there are
_CENTS = 2  # glyphs after a wall that stands for a point: three may be thousands


class Parts(NamedTuple):
    """The parts of some writing, and the mark between them."""

    each: list[Written]
    mark: str

    def looks(self, reader: LineReader) -> list[Look]:
        """As if the reader had looked at the whole, and been sure of the marks."""
        mark = np.arange(1 + len(reader.symbols)) == 1 + reader.symbols.index(self.mark)
        joined = []
        for looks in zip(*(reader.look(one.greys()) for one in self.each), strict=True):
            chances = np.vstack([look.chances for look in looks])
            chances[np.cumsum([len(look.chances) for look in looks[:-1]]) - 1] = mark
            whole = Look(
                np.hstack([look.grey for look in looks]),
                np.hstack([look.strip for look in looks]),
                reader.symbols,
                chances,
                np.vstack([look.extent for look in looks]),
                np.vstack([look.features for look in looks]),
            )
            joined.append(whole)
        return joined


def parts_of(written: Written, field: FormField) -> Parts | None:
    """None if it is to be read as a whole."""
    if written.slashes and field.kind in ("date", "id"):
        return Parts(written.parts(written.slashes), SLASH)
    mark = _WALLS.get((field.kind, len(written.walls)))
    if not mark or len(written.cells) > len(written.walls) + 1:
        return None
    each = written.parts(written.walls)
    is_amount = not written.cells and len(each[-1].glyphs) == _CENTS
    is_divided = all(one.glyphs for one in each) and (mark != POINT or is_amount)
    return Parts(each, mark) if is_divided else None
