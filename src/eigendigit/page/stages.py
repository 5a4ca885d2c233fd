"""Drawing each stage of locating, to show where a picture went wrong."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.errors import InputError
from eigendigit.page.layouts import LAYOUTS, writing_for
from eigendigit.page.layouts.candidates import candidates
from eigendigit.page.layouts.crop import level_writing
from eigendigit.page.layouts.lines import page_lines
from eigendigit.page.layouts.place import GREY_HEIGHT, Place
from eigendigit.page.layouts.table.finding import find_tables
from eigendigit.page.marks.lines import Line
from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.darkness import measure_darkness
from eigendigit.page.paper.sheet import Sheet, corners, shrink
from eigendigit.page.paper.survey import Survey, inset, survey
from eigendigit.page.ruling.removal import Writing, trace_both_ways
from eigendigit.page.ruling.tracing import STEP, Lines
from eigendigit.page.writing import CROP, PAGE

Colour = tuple[int, int, int]
BLUE, GREEN, ORANGE, RED = (0, 114, 178), (0, 158, 115), (230, 159, 0), (213, 40, 20)
PURPLE, BLACK, BACKGROUND = (170, 60, 170), (0, 0, 0), (215, 222, 230)

LONGEST = 1600  # pixels: the picture is shrunk to this side
LEAST = 600  # pixels: a smaller drawing is enlarged until its longer side nears this
DESK_TINT = 0.4  # share of the colour
GRAIN_GAIN = 4  # so that the roughest grain is nearly black
FONT, FONT_SCALE, CAPTION = cv2.FONT_HERSHEY_SIMPLEX, 0.4, 14  # the last is in pixels
GAP = 8  # pixels between the tiles of the crops
WIDEST_VIEW = 600  # pixels, of one crop
MOST_TILES = 1000


def draw_stages(picture: Bytes, layout: str, turns: int = 0) -> dict[str, Bytes]:
    """An RGB drawing of each stage by its name, in order. docs/layouts.md has the legend.

    `turns` are the quarter turns, as `np.rot90` counts them, that set the page upright. Nothing is
    recognised, so there is no second try with another turn or polarity. A picture that is all
    noise has only the first three stages.
    """
    if layout not in LAYOUTS:
        raise InputError(f"Unknown layout {layout!r}. Choose from: {', '.join(LAYOUTS)}.")
    left, top, right, bottom = inset(picture)
    seen, side = survey(picture[top:bottom, left:right]), CROP if layout == "number" else PAGE
    writing = writing_for(layout, seen)
    if writing and turns:
        writing = writing.turned(turns)
    first_factor = max(1, np.sqrt(seen.grey.size) / side)
    sheet = writing.source if writing else measure_darkness(seen, first_factor)
    grain = np.asarray(cv2.convertScaleAbs(sheet.grain, alpha=GRAIN_GAIN), np.uint8)
    stages = {
        "paper": _paper(seen),
        "darkness": _Canvas(~sheet.dark).image,
        "grain": _Canvas(~grain).image,
    }
    if writing is None:
        return stages
    stages |= {"ruling": _ruling(writing), "marks": _marks(writing.marks)}
    if layout == "table":
        stages["grid"] = _grids(writing)
    else:
        stages["lines"] = _lines(writing, layout)
    places = LAYOUTS[layout](writing)
    return stages | {"places": _places(seen, places), "crops": _crops(places)}


class _Canvas:
    """An image at a size that suits the eye, which is drawn on in its own coordinates."""

    def __init__(self, image: Bytes) -> None:
        longer = max(image.shape[:2])
        self.zoom = LONGEST / longer if longer > LONGEST else max(LEAST // longer, 1)
        if self.zoom < 1:
            image = shrink(image, 1 / self.zoom)
        else:
            image = image.repeat(int(self.zoom), axis=0).repeat(int(self.zoom), axis=1)
        self.image: Bytes = _rgb(image) if image.ndim == 2 else image

    def path(self, points: Array, colour: Colour, closed: bool = False) -> None:
        whole = (points * self.zoom).astype(np.int32)
        cv2.polylines(self.image, [whole], closed, colour, 1 if closed else 2)

    def box(self, box: Sequence[float], colour: Colour, label: str = "") -> None:
        self.path(corners(tuple(box)), colour, closed=True)
        x, y = int(box[0] * self.zoom), int(box[1] * self.zoom)
        _write(self.image, label, x + 2, y, colour)

    def lines(self, lines: Lines, upright: bool, colour: Colour) -> None:
        along = np.linspace(lines.start, lines.stop, lines.path.shape[1] + 1, axis=1)
        for points in np.stack([along, lines.at(along)], axis=2) if len(lines) else ():
            self.path(points[:, ::-1] if upright else points, colour)


def _rgb(grey: Array) -> Bytes:
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)


def _write(image: Bytes, text: str, left: int, top: int, colour: Colour) -> None:
    cv2.putText(image, text, (left, top + CAPTION - 2), FONT, FONT_SCALE, colour, 1, cv2.LINE_AA)


def _pale(sheet: Sheet) -> Bytes:
    """The sheet's darkness as a background that colours stand out on."""
    return ~(sheet.dark // 2)


def _paper(seen: Survey) -> Bytes:
    image = _Canvas(seen.grey).image
    size = image.shape[1], image.shape[0]
    desk = cv2.resize(seen.desk.view(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
    image[desk] = (1 - DESK_TINT) * image[desk] + DESK_TINT * np.array(ORANGE)
    return image


def _ruling(writing: Writing) -> Bytes:
    canvas = _Canvas(_pale(writing.source))
    for colour, (level, upright) in (
        (GREEN, trace_both_ways(writing.source)),
        (BLUE, (writing.level, writing.upright)),
    ):
        canvas.lines(level, False, colour)
        canvas.lines(upright, True, colour)
    canvas.lines(writing.strikes, False, PURPLE)
    for x, y in writing.possible_ones.tolist():
        canvas.box((x - STEP, y - STEP, x + STEP, y + STEP), RED)
    return canvas.image


def _painted(marks: Marks, groups: Sequence[tuple[Marks, Colour]]) -> _Canvas:
    """The sheet of `marks`, with each group of them in its colour."""
    image = _rgb(_pale(marks.sheet))
    for group, colour in groups:
        for i in range(len(group)):
            x, y = group.pixels(i).T
            image[y, x] = colour
    return _Canvas(image)


def _marks(marks: Marks) -> Bytes:
    kinds = (marks.could_be_digit, BLUE), (marks.cut, RED), (marks.aside, ORANGE)
    return _painted(marks, [(marks, GREEN), *((marks[own], hue) for own, hue in kinds)]).image


def _lines(writing: Writing, layout: str) -> Bytes:
    lines: list[Line]
    if layout == "number":
        writing = level_writing(writing)
        frame = (0, 0, *writing.marks.labels.shape[::-1])
        lines = [line for _, line in candidates(writing.marks, frame)]
    else:
        writing = writing.levelled()
        lines = page_lines(writing)
    groups = list(zip((line.marks for line in lines), cycle([BLUE, GREEN, PURPLE])))
    canvas = _painted(writing.marks, groups)
    for marks, colour in groups:
        canvas.box(marks.bounds(), colour)
    return canvas.image


def _grids(writing: Writing) -> Bytes:
    tables = find_tables(writing)
    canvas = _Canvas(_pale(tables.writing.marks.sheet))
    for grid, colour in zip(tables.grids, cycle([BLUE, GREEN, PURPLE])):
        for nodes, walls in ((grid.nodes, grid.level), (grid.nodes.swapaxes(0, 1), grid.upright)):
            for wall, drawn in zip(nodes, walls.drawn, strict=True):
                canvas.path(wall, colour if drawn.any() else ORANGE)
    canvas.lines(tables.ones, True, RED)
    return canvas.image


def _places(seen: Survey, places: list[Place]) -> Bytes:
    canvas = _Canvas(seen.grey)
    for place in sorted(places, key=lambda place: bool(place.doubt)):
        canvas.box(place.box, RED if place.doubt else BLUE, place.doubt or "")
    return canvas.image


def _crops(places: list[Place]) -> Bytes:
    """A contact sheet of the places that hold ink: the grey crop, and the ink beside it."""
    written = [place for place in places if place.ink.size > 1][:MOST_TILES]
    spots, x, y = [], GAP, GAP
    for tile in map(_tile, written):
        if x + tile.shape[1] + GAP > LONGEST:
            x, y = GAP, y + len(tile) + GAP
        spots.append((x, y, tile))
        x += tile.shape[1] + GAP
    width = max((x + tile.shape[1] for x, _, tile in spots), default=0) + GAP
    sheet = np.full((y + CAPTION + GREY_HEIGHT + GAP, width, len(BACKGROUND)), BACKGROUND, np.uint8)
    for x, y, tile in spots:
        sheet[y : y + len(tile), x : x + tile.shape[1]] = tile
    return sheet


def _tile(place: Place) -> Bytes:
    caption = f"{place.id} {place.doubt or ''}"
    views = _rgb(np.hstack(list(_at_one_height(place.grey, place.ink))))
    width = max(views.shape[1], cv2.getTextSize(caption, FONT, FONT_SCALE, 1)[0][0])
    tile = np.full((CAPTION + GREY_HEIGHT, width, len(BACKGROUND)), BACKGROUND, np.uint8)
    tile[CAPTION:, : views.shape[1]] = views
    _write(tile, caption, 0, 0, RED if place.doubt else BLACK)
    return tile


def _at_one_height(*images: Bytes) -> Iterator[Array]:
    for image in images:
        width = min(max(round(image.shape[1] * GREY_HEIGHT / len(image)), 1), WIDEST_VIEW)
        yield cv2.resize(image, (width, GREY_HEIGHT), interpolation=cv2.INTER_AREA)
