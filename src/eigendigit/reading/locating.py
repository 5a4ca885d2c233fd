"""Locating: from a picture to its places, by a layout."""

from dataclasses import dataclass, replace

from eigendigit.base.arrays import Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box
from eigendigit.page.layouts import LAYOUTS, writing_for
from eigendigit.page.layouts.place import Place
from eigendigit.page.marks.marks import SMALLEST, Marks
from eigendigit.page.paper.survey import Survey, inset, survey
from eigendigit.page.ruling.removal import Writing

# Marks under SMALLEST pixels tall may be writing, if there are several with the shape of strokes.
_TINY_COUNT = 3
_TINY_HEIGHT = 3  # pixels: anything lower is a speck
_TINY_SHADE = 40  # of 255: anything fainter is grain
_TINY_AREA = 3  # squared pen widths: anything less is a dot
_TINY_BEND = 1.15  # its length over its width: anything straighter is a dash
_TINY_WIDTH = 8  # heights: anything wider is a shred of a rule

_DASH_SHADE = 100  # of 255: a fainter lone stroke is a shred of the paper's ruling
_DASH_LENGTH = 2.5, 12  # pen widths: a shorter one is a speck, and a longer one a rule


@dataclass(frozen=True, eq=False)
class View:
    """A picture taken one way up and with one polarity, and the places found on it.

    Attributes:
        frame: The part of the picture that holds the photo.
        writing: None if the picture is all noise.
        places: In reading order, with boxes in the whole picture's pixels.
        doubt: What holds against every place, or explains why there is none.
        turns: The `np.rot90` turns that set the picture as it was taken here.
    """

    picture: Bytes
    layout: str
    frame: Box
    survey: Survey
    writing: Writing | None
    places: tuple[Place, ...] = ()
    doubt: Doubt | None = None
    turns: int = 0

    def turned(self, turns: int) -> "View":
        writing = self.writing and self.writing.turned(turns)
        return _with_places(replace(self, writing=writing, turns=turns))


def locate(picture: Bytes, layout: str, inverted: bool | None = None) -> View:
    """The picture as given. `inverted` overrules the guess at whether its ink is the lighter."""
    left, top, right, bottom = frame = inset(picture)
    seen = survey(picture[top:bottom, left:right], inverted)
    writing = writing_for(layout, seen)
    return _with_places(View(picture, layout, frame, seen, writing))


def _with_places(view: View) -> View:
    if view.writing is None:
        return replace(view, doubt=Doubt.CROWDED)
    places, doubt = LAYOUTS[view.layout](view.writing), None
    if view.layout == "table" and not places:
        places = LAYOUTS["page"](view.writing)
        doubt = Doubt.NO_TABLE if places else None
    x, y = view.frame[:2]
    if x or y:
        boxes = ((a + x, b + y, c + x, d + y) for a, b, c, d in (place.box for place in places))
        places = [replace(place, box=box) for place, box in zip(places, boxes, strict=True)]
    return replace(view, places=tuple(places), doubt=doubt)


def has_tiny_writing(marks: Marks) -> bool:
    low = (marks.height > _TINY_HEIGHT) & (marks.height < SMALLEST) & ~marks.aside
    drawn = (marks.area > _TINY_AREA * marks.pen**2) & (marks.width < _TINY_WIDTH * marks.height)
    drawn &= marks.area > _TINY_BEND * marks.pen * marks.width
    return bool((low & drawn & (marks.shade > _TINY_SHADE)).sum() >= _TINY_COUNT)


def has_dash(marks: Marks) -> bool:
    """Whether someone drew a short stroke, which is no digit but no blank paper either."""
    length = marks.width / marks.pen
    drawn = (length > _DASH_LENGTH[0]) & (length < _DASH_LENGTH[1]) & (marks.shade > _DASH_SHADE)
    return bool((drawn & ~marks.cut & ~marks.near_desk).any())
