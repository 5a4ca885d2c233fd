"""How finely to draw a page: as finely as its scan was made, wherever that is placed."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pypdfium2 as pdfium

from eigendigit.data.pixels import MOST_OBLONG

DOTS_PER_INCH = 200  # for what is drawn and not scanned
_POINTS_PER_INCH = 72
_SAME = 1.02  # resolutions within this ratio are one: strips of a scan, or the two ways of a pixel
_MINOR_PIXELS, _MINOR_AREA = 0.1, 0.05  # shares of the main scan's, below which an image is a logo
_COVERING = 0.5  # share of the page, from which a scan is the page
_COARSEST = 0.5  # pixels a point: a coarser image is a backdrop
_DRAWING_PIXELS = 8_000_000  # A3 at 200 dpi: the most that a drawing enlarges a scanned page to
_INSET_PIXELS, _INSET_GROWTH = (
    36_000_000,
    4,
)  # A4 at 600 dpi, or so many times a small scan's pixels


class _Layer(NamedTuple):
    """The images of one resolution."""

    scale: float  # pixels for each of the page's units
    pixels: int
    last: int  # the place of its last image in the order of drawing

    @property
    def area(self) -> float:
        return self.pixels / self.scale**2


def choose_scale(page: Any, objects: Sequence[Any], user_unit: Callable[[], float]) -> float:
    """Pixels for each of the page's units. `objects` are its own, in the order of drawing."""
    area = math.prod(page.get_size())
    if not (layers := _layers(objects)):
        return DOTS_PER_INCH / _POINTS_PER_INCH * user_unit()
    main = max(layers, key=lambda layer: layer.pixels)
    finest: float = max(
        layer.scale
        for layer in layers
        if layer.pixels >= _MINOR_PIXELS * main.pixels and layer.area >= _MINOR_AREA * main.area
    )
    own = min(finest, math.sqrt(max(_INSET_PIXELS, _INSET_GROWTH * main.pixels) / area))
    own *= 1 - 1e-6  # render() rounds sizes up, and PDFium's lengths are single floats
    is_page = main.area >= _COVERING * area and main.scale >= _COARSEST
    if not _has_drawing(page, objects[main.last :] if is_page else objects, with_text=not is_page):
        return own
    drawn = DOTS_PER_INCH / _POINTS_PER_INCH * user_unit()
    return max(own, min(drawn, math.sqrt(_DRAWING_PIXELS / area)))


def _layers(objects: Sequence[Any]) -> list[_Layer]:
    images = sorted(
        image
        for place, item in enumerate(objects)
        if isinstance(item, pdfium.PdfImage) and (image := _placed(item, place))
    )
    layers = images[:1]
    for image in images[1:]:
        scale, pixels, last = layers[-1]
        if image.scale <= _SAME * scale:
            layers[-1] = _Layer(scale, pixels + image.pixels, max(last, image.last))
        else:
            layers.append(image)
    return layers


def _placed(image: Any, place: int) -> _Layer | None:
    """An image with oblong pixels, such as a fax, counts as if stretched to its finer side."""
    matrix, holder = image.get_matrix(), image.container
    while holder:
        matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
    across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    width, height = image.get_px_size()
    if not across * down * width * height > 0:
        return None
    coarser, finer = sorted([width / across, height / down])
    scale = coarser if finer <= _SAME * coarser else min(finer, MOST_OBLONG * coarser)
    return _Layer(scale, math.ceil(across * down * scale**2), place)


def _has_drawing(page: Any, objects: Sequence[Any], with_text: bool) -> bool:
    """Whether anything is sharper than the images: a pen's paths, a filled-in field, print."""
    raw = pdfium.raw
    for item in objects:
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            return True
        is_print = with_text and item.type == raw.FPDF_PAGEOBJ_TEXT
        if (
            is_print
            and raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        ):
            return True
    return bool(raw.FPDFPage_GetAnnotCount(page))
