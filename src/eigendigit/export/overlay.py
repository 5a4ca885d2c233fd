"""Pictures of a page as it was read: plain, or with each field's box and text drawn on it."""

from statistics import median

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.data.pixels import Scan
from eigendigit.fields.alphabet import HALF
from eigendigit.fields.field import Box, Field, scale_box
from eigendigit.reading.results import Page

_COLOURS = {
    "blank": (130, 140, 155),
    "word": (37, 99, 235),
    "ok": (21, 128, 61),
    "review": (217, 104, 6),
}
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SHORTEST, _LONGEST, _LONGEST_DENSE = 480, 2400, 4800  # pixels, of an overlay's longer side
_ROOMY_CELL = 64  # pixels on a cell's shorter side, in which a label fits beside the digits
_SMALLEST, _LARGEST, _PADDING = 11, 40, 2  # pixels: the height of a label's digits, and its margin
_PAPER_STEP, _PAPER_WINDOW = 6, 9  # pixels and steps: wider than a stroke, so the median is paper
_WALL_BAND, _WALL_RUN = 20, 31  # pixels: how near a cell's edge a rule lies, and its least length
_INK_CONTRAST = 30  # grey levels from the paper: above its grain, below faint pencil


def fit(picture: Array, shortest: int, longest: int) -> Array:
    """A picture resized, if need be, so that its longer side lies between these."""
    height, width = picture.shape[:2]
    scale = min(max(height, width, shortest), longest) / max(height, width)
    if scale == 1:
        return picture
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=method)


def to_jpeg(picture: Array) -> bytes:
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def draw_overlay(scan: Scan, fields: list[Field]) -> dict[str, bytes]:
    """A JPEG of the page: green is ok, orange is to review, blue is a word and grey is blank."""
    picture = fit(scan.picture, *_sides(scan, fields))
    canvas = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else np.array(picture)
    size = canvas.shape[1::-1]
    boxes = [(field, scale_box(field.box, scan.size, size)) for field in fields if field.box]
    labels = _Labels(canvas, _writing(canvas, [box for field, box in boxes if field.table]))
    bold = max(2, round(min(max(size), _LONGEST) / 700))
    # The doubtful come last, and so on top of a shared wall.
    for field, box in sorted(boxes, key=lambda pair: list(_COLOURS).index(pair[0].status)):
        width = bold if field.status in ("ok", "review") else 1
        cv2.rectangle(canvas, box[:2], box[2:], _COLOURS[field.status], width)
    for field, box in boxes:
        if reading := field.text + "?" * (field.status == "review"):
            label = f"{field.name}: {reading}" if field.name else reading
            labels.draw(label, box, _COLOURS[field.status], is_cell=field.table is not None)
    return {"overlay": to_jpeg(canvas)}


def _sides(scan: Scan, fields: list[Field]) -> tuple[int, int]:
    """The limits of an overlay's longer side. A dense table is enlarged, to make room."""
    cells = [min(f.box[2] - f.box[0], f.box[3] - f.box[1]) for f in fields if f.box and f.table]
    roomy = round(max(scan.size) * _ROOMY_CELL / max(median(cells), 1)) if cells else 0
    shortest = min(max(roomy, _SHORTEST), _LONGEST_DENSE)
    return shortest, max(shortest, _LONGEST)


def _writing(canvas: Array, cells: list[Box]) -> Array:
    """Where the ink is, but for the straight runs along the walls of cells."""
    grey = cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY)
    coarse = np.ascontiguousarray(grey[::_PAPER_STEP, ::_PAPER_STEP])
    paper = cv2.resize(cv2.medianBlur(coarse, _PAPER_WINDOW), grey.shape[::-1])
    ink = (cv2.absdiff(grey, paper) > _INK_CONTRAST).view(np.uint8)
    walls = np.zeros_like(ink)
    for box in cells:
        cv2.rectangle(walls, box[:2], box[2:], 1, _WALL_BAND)
    across, down = (
        cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for shape in ((1, _WALL_RUN), (_WALL_RUN, 1))
    )
    straight = cv2.dilate(cv2.max(across, down), np.ones((5, 5), np.uint8))
    return cv2.subtract(ink, cv2.min(walls, straight)).astype(bool)


class _Labels:
    """Puts each label where it hides no ink and no other label, as large as that allows."""

    def __init__(self, canvas: Array, ink: Array) -> None:
        self._canvas, self._ink, self._taken = canvas, ink, ink.copy()

    def draw(self, text: str, box: Box, colour: tuple[int, int, int], is_cell: bool) -> None:
        text = text.replace(HALF, ".5")  # OpenCV 4 draws ASCII alone
        left, top, right, bottom = box
        largest = int(np.clip(0.25 * min(bottom - top, 2 * (right - left)), _SMALLEST, _LARGEST))
        options = (
            (tall, spot)
            for tall in sorted({largest, (largest + _SMALLEST) // 2, _SMALLEST}, reverse=True)
            for spot in self._spots(text, tall, box, is_cell)
        )
        tall, spot = min(options, key=lambda option: np.count_nonzero(self._taken[option[1]]))
        label = np.full_like(self._canvas[spot], colour)
        origin, (scale, weight) = (_PADDING, len(label) - _PADDING - 1), _type(tall)
        cv2.putText(label, text, origin, _FONT, scale, (255, 255, 255), weight, cv2.LINE_AA)
        # Where there was no room at all, the ink shows through.
        np.copyto(self._canvas[spot], label, where=~self._ink[spot][..., None])
        self._taken[spot] = True

    def _spots(self, text: str, tall: int, box: Box, is_cell: bool) -> list[tuple[slice, slice]]:
        """In the corners of a cell, or around any other box, the best first."""
        scale, weight = _type(tall)
        wide, high = (
            side + 2 * _PADDING for side in cv2.getTextSize(text, _FONT, scale, weight)[0]
        )
        left, top, right, bottom = box
        xs, middle = (left, right - wide), (top + bottom - high) // 2
        if is_cell:
            corners = [(x, y) for y in (top, bottom - high) for x in xs]
        else:
            corners = [(x, y) for y in (top - high, bottom) for x in xs]
            corners += [(right, middle), (left - wide, middle), (left, top)]
        height, width = self._ink.shape
        within = ((max(0, min(x, width - wide)), max(0, min(y, height - high))) for x, y in corners)
        return [(slice(y, y + high), slice(x, x + wide)) for x, y in within]


def _type(tall: int) -> tuple[float, int]:
    """The font's scale and weight, for digits so many pixels tall."""
    return cv2.getFontScaleFromHeight(_FONT, tall, 1), 1 + tall // 18


def overlay_images(page: Page) -> dict[str, bytes]:
    return {"": page.rendered["overlay"]} if page.rendered else {}
