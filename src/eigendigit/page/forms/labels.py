"""Telling printed labels from handwriting: a label is on the reference and on the copy alike.

One hand may put the same figure at the same spot twice, and a copy may be the very sheet that is
the reference. So inside the box, a piece is taken for print only if chance cannot explain it.
No hand repeats a figure *exactly*, so such a piece is print, unless the sheet is the same.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.chart import dilated
from eigendigit.page.forms.frames import Span
from eigendigit.page.forms.pieces import LEAST_FIGURE, UNIT, Pieces, grown, part
from eigendigit.page.forms.printing import Printing
from eigendigit.page.paper.sheet import Box, square

IsNumber = Callable[[Bytes], bool]  # whether a grey crop reads as a plain number

_COVERED = 0.85  # of a piece of the reference, that has the copy's ink on it if it is there
_PLAY = 3  # pixels across, within which that ink may be
_HALO = 7  # pixels across, that a label may spread to on a copy
_NEW_HEIGHT, _NEW_SHADE = 0.5, 0.35  # of what both have: anything less is no new figure
_LEAST_PALE = 0.3 * UNIT  # the height of a paler piece that may yet be one, in pencil
_EXACT, _SOFTENED = 0.85, 1.0  # the correlation of print with itself, after so many pixels of blur

# A printed slash.
_SLASH_BREADTH, _SLASH_HEIGHT = 0.25, 0.25 * UNIT  # as for _STRAIGHT, at most; and at least
_SOLID = 0.8  # of the area of a bar that is as broad and long: a hook or a bend has less
_SLASH_LEAN = 0.15, 0.9  # to the right, for each pixel up
_IN_LINE = 2  # pixels by which the tops, or the feet, of printed figures differ

# Heights and shades are shares of those of the new writing.
_LOW, _TALL = 0.45, 0.72  # a lower piece is none of its figures; a taller one may well be
_AS_DARK, _PALE = 0.55, 80  # a paler piece is a hint such as DD MM YY; the second is of 255
_BESIDE = 0.8  # the widest gap to a next figure
_NEARBY = 2.0  # the widest gap to printed figures that may begin or end the number
_COMMA = 0.25  # how far below the figures a mark between them may begin
_STRAIGHT = 0.2  # a stroke's breadth over its length
_DASH = 2  # heights: the least width of a minus sign
_TOOTH = 2  # widths: the least height of a comb's tooth, which stands on a line


class Labels(NamedTuple):
    """What a copy and the reference have in common in a window.

    Attributes:
        printed: The darkness that labels give the copy.
        new: Whether the box holds a figure that the reference lacks.
        lost: Whether it lacks one that the reference holds.
        shared: Whether both hold anything in the box.
        more: Whether the copy has a dash or a pale stroke besides, which is not `new`.
        in_doubt: Whether figures that both hold may be part of the number, or may not.
        slashes: Where both have exactly the same slash, which was not taken off.
        is_out_of: Whether all that both hold is set in type, as in / 50.
    """

    printed: Bytes
    new: bool
    lost: bool
    shared: bool
    more: bool
    in_doubt: bool
    slashes: list[Span]
    is_out_of: bool


def labels_on(printing: Printing, clean: Bytes, ink: Bytes, is_number: IsNumber) -> Labels:
    """`clean` is a copy's window without its ruling, and `ink` the mask of its strokes.

    Nothing in the box is a label unless there is new writing beside it.
    """
    ours, inner = printing.pieces, printing.inner
    present = printing.spines.mean(dilated(ink, square(_PLAY))) >= _COVERED
    figures, both, is_label = inner & ours.is_figure, present & inner, present & ~inner
    any_new, any_lost, in_doubt = True, bool((figures & ~present).any()), False
    more, exact = False, _are_exact(printing, clean, both & ours.is_figure)
    slashes = _slashes_among(exact, printing)
    slashed = _from_first(slashes, ours, exact)
    out_of = slashed & (slashes.sum() == 1 and slashed.sum() > 1)  # as in / 50
    if both.any():
        theirs = Pieces.of(ink & ~dilated(ours.mask(present), square(_HALO)) & printing.own)
        least = max(_NEW_HEIGHT * ours.height[both].max(), LEAST_FIGURE)
        shade = _NEW_SHADE * ours.mean(clean)[both].max()
        is_dark = theirs.mean(clean) > shade
        new = (theirs.height >= least) & is_dark
        more = bool(np.where(is_dark, theirs.is_figure, theirs.height >= _LEAST_PALE).any())
        any_new, any_lost = (
            bool(new.any()),
            bool((figures & ~present & (ours.height >= least)).any()),
        )
        if any_new:
            out_of &= ours.left[out_of].min(initial=clean.shape[1]) > theirs.left[new].max()
            dated = slashed & (slashes.sum() > 1)  # as in  /  / 2027
            kept, in_doubt = _writing_among(
                both & ~out_of & ~dated, exact, printing, clean, theirs, new, any_lost, is_number
            )
            if (kept := kept | dated).any():  # with the points between them and the new ones
                kept |= (
                    both & ~ours.is_figure & _are_amid(ours, theirs.bounds(new), ours.bounds(kept))
                )
            is_label |= both & ~kept
            in_doubt |= any_lost and _may_be_ones(ours, slashes & ~is_label)
    gain = _gain(printing, clean, is_label)
    printed = np.asarray(cv2.convertScaleAbs(printing.dark * ours.mask(is_label), alpha=gain), "u1")
    slashes &= ~is_label
    return Labels(
        printed=dilated(printed, square(_HALO)),
        new=any_new,
        lost=any_lost,
        shared=bool(both.any()),
        more=more,
        in_doubt=in_doubt,
        slashes=sorted(zip(ours.left[slashes].tolist(), ours.right[slashes].tolist(), strict=True)),
        is_out_of=bool((out_of == exact).all()) and _is_set_in_type(ours, out_of & ~slashes),
    )


def _are_exact(printing: Printing, clean: Bytes, which: Array) -> Array:
    """Which of these pieces of the reference have just the same shape on the copy."""
    exact = which.copy()
    for at in np.flatnonzero(which):
        box = grown(printing.pieces.bounds(np.arange(len(which)) == at), _PLAY, _PLAY)
        patch = cv2.GaussianBlur(part(printing.dark, box), (0, 0), _SOFTENED)
        around = part(clean, grown(box, _PLAY, _PLAY))
        exact[at] = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED).max() > _EXACT
    return exact


def _slashes_among(which: Array, printing: Printing) -> Array:
    """In a cell of a comb, such a stroke is a 1."""
    ours = printing.pieces
    slashes = which & (ours.height > _SLASH_HEIGHT)
    for left, right in printing.cells:
        slashes &= (ours.left < left) | (ours.right > right)
    for at in np.flatnonzero(slashes):
        breadth, length, lean = _as_bar(ours.labels == at)
        is_bar = breadth < _SLASH_BREADTH * length and ours.area[at] > _SOLID * breadth * length
        slashes[at] = is_bar and _SLASH_LEAN[0] < lean < _SLASH_LEAN[1]
    return np.asarray(slashes)


def _from_first(slashes: Array, ours: Pieces, exact: Array) -> Array:
    return np.asarray(exact & (ours.left >= ours.left[slashes].min(initial=ours.labels.shape[1])))


def _may_be_ones(ours: Pieces, slashes: Array) -> bool:
    """One hand may repeat a straight stroke. Two with room for figures between are a date's."""
    return bool(slashes.any() and np.ptp(ours.left[slashes]) < ours.height[slashes].max())


def _is_set_in_type(ours: Pieces, which: Array) -> bool:
    ends = ours.top[which], ours.bottom[which]
    return bool(which.sum() > 1 and np.ptp(ends, axis=1).max() <= _IN_LINE)


def _writing_among(
    both: Array,
    exact: Array,
    printing: Printing,
    clean: Bytes,
    theirs: Pieces,
    new: Array,
    is_filled: bool,
    is_number: IsNumber,
) -> tuple[Array, bool]:
    """Which of the pieces that `both` have in the box belong with the `new` ones of the copy.

    Points and slashes amid those do, printed or not. So do pieces as tall that read as a number.
    If the reference `is_filled` here, so does a tall one that is alone, and any under a stroke.
    Lower ones right beside that read as a number are left out, and are a reason for doubt. So are
    tall ones that are kept, if they are `exact`: nothing says if a printed 24 begins the number.
    """
    ours, (left, top, right, bottom) = printing.pieces, theirs.bounds(new)
    height, shade = theirs.height[new].max(), theirs.mean(clean)[new].max()
    is_hint = (ours.mean(clean) < _AS_DARK * shade) & (ours.mean(printing.dark) < _PALE)
    standing = ours.mean(dilated(printing.frames.long, square(_PLAY))) > 0
    is_tooth = standing & (ours.height > _TOOTH * ours.width) & (ours.height < _TALL * height)
    both = both & ~(is_hint & ours.is_figure) & ~is_tooth

    kept = both & _are_amid(ours, theirs.bounds(new))
    if is_filled:
        strokes = dilated(theirs.mask(theirs.is_figure), square(_HALO + _PLAY))
        kept |= both & ~exact & (ours.mean(strokes) > 0)
    middles = (ours.top + ours.bottom) / 2
    alike = both & ~kept & (ours.height > _LOW * height) & (middles > top) & (middles < bottom)
    gaps = np.maximum(ours.left - right, left - ours.right) / height
    beside = gaps < _BESIDE
    if is_filled:  # any hand puts its minus sign, or the point of .5, at the same spot
        first = ours.left == ours.left[both].min(initial=left)
        dashes = ours.is_figure & (ours.width > _DASH * ours.height) & (gaps < _NEARBY)
        points = ~ours.is_figure & beside & (ours.right <= left) & ~printing.frames.dotted.any()
        kept |= both & first & (dashes | points) & (middles > top) & (ours.top < bottom)
    if not alike.any() or printing.cells:
        return kept | alike, False
    if ours.height[alike].max() < _TALL * height:
        return kept, bool((alike & beside).any()) and is_number(_crop(clean, ours, alike))
    is_print = bool(exact[alike].all())
    breadth, length, _ = _as_bar(ours.mask(alike))
    alone = alike.sum() == 1 and ((is_filled and not is_print) or breadth < _STRAIGHT * length)
    if not (is_filled or (alike & beside).any()):
        return kept, bool(gaps[alike].min() < _NEARBY) and is_number(_crop(clean, ours, alike))
    if alone or is_number(_crop(clean, ours, alike)):
        return kept | alike, bool(is_print and not (alone and is_filled))
    next_ones = np.flatnonzero(alike & beside & is_filled)  # the 1 of x17, where x13 was written
    crops = (_crop(clean, ours, np.arange(len(alike)) == at) for at in next_ones)
    return kept, any(map(is_number, crops))


def _are_amid(ours: Pieces, *writing: Box) -> Array:
    (left, top), (right, bottom) = np.min(writing, axis=0)[:2], np.max(writing, axis=0)[2:]
    amid = (ours.left >= left) & (ours.right <= right) & (ours.bottom > top)
    return np.asarray(amid & (ours.top < bottom + _COMMA * (bottom - top)))


def _crop(dark: Bytes, pieces: Pieces, which: Array) -> Bytes:
    """These pieces alone in grey, with a little room."""
    room = pieces.height[which].max() / 3
    alone = dark * dilated(pieces.mask(which), square(_HALO))
    return ~part(alone, grown(pieces.bounds(which), 2 * room, room))


def _as_bar(mask: Array) -> tuple[float, float, float]:
    """The breadth, length and lean of the bar whose pixels are spread as these are."""
    spread = np.cov(np.nonzero(mask))
    breadth, length = np.sqrt(12 * np.abs(np.linalg.eigvalsh(spread))).tolist()
    return breadth, length, float(-spread[0, 1] / spread[0, 0])


def _gain(printing: Printing, clean: Bytes, is_label: Array) -> float:
    """How much darker the copy's print is. A ghost that a stroke happens to cover does not tell."""
    ours = printing.pieces
    telling = is_label & ours.is_real(printing.dark, ours.area > 0)
    theirs = ours.mean(dilated(clean, square(_PLAY)))[telling]
    return float(np.median(theirs / ours.mean(printing.dark)[telling])) if telling.any() else 1
