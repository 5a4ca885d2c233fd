"""Telling printed labels from handwriting: a label is on the reference and on the copy alike.

One hand may put the same figure at the same spot twice, and a copy may be the very sheet that is
the reference. So inside the box, a piece is taken for print only if chance cannot explain it.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.chart import dilated
from eigendigit.page.forms.pieces import LEAST_FIGURE, Pieces, grown, part
from eigendigit.page.forms.printing import Printing
from eigendigit.page.paper.sheet import square

IsNumber = Callable[[Bytes], bool]  # whether a grey crop reads as a plain number

_COVERED = 0.85  # of a piece of the reference, that has the copy's ink on it if it is there
_PLAY = 3  # pixels across, within which that ink may be
_HALO = 7  # pixels across, that a label may spread to on a copy
_NEW_HEIGHT, _NEW_SHADE = 0.5, 0.35  # of what both have: anything less is no new figure

# Heights and shades are shares of those of the new writing.
_LOW, _TALL = 0.45, 0.72  # a lower piece is none of its figures; a taller one may well be
_AS_DARK, _PALE = 0.55, 80  # a paler piece is a hint such as DD MM YY; the second is of 255
_BESIDE = 0.8  # the widest gap to a next figure
_COMMA = 0.25  # how far below the figures a mark between them may begin
_STRAIGHT = 0.2  # a stroke's breadth over its length, as standard deviations
_TOOTH = 2  # widths: the least height of a comb's tooth, which stands on a line


class Labels(NamedTuple):
    """What a copy and the reference have in common in a window.

    Attributes:
        printed: The darkness that labels give the copy.
        new: Whether the box holds a figure that the reference lacks.
        lost: Whether it lacks one that the reference holds.
        shared: Whether both hold one.
        in_doubt: Whether a small figure that both hold was left out, though it may be writing.
    """

    printed: Bytes
    new: bool
    lost: bool
    shared: bool
    in_doubt: bool


def labels_on(printing: Printing, clean: Bytes, ink: Bytes, is_number: IsNumber) -> Labels:
    """`clean` is a copy's window without its ruling, and `ink` the mask of its strokes.

    Nothing in the box is a label unless there is new writing beside it.
    """
    ours, inner = printing.pieces, printing.inner
    present = printing.spines.mean(dilated(ink, square(_PLAY))) >= _COVERED
    figures, both, is_label = inner & ours.is_figure, present & inner, present & ~inner
    any_new, any_lost, in_doubt = True, bool((figures & ~present).any()), False
    if both.any():
        theirs = Pieces.of(ink & ~dilated(ours.mask(present), square(_HALO)) & printing.own)
        least = max(_NEW_HEIGHT * ours.height[both].max(), LEAST_FIGURE)
        shade = _NEW_SHADE * ours.mean(clean)[both].max()
        new = (theirs.height >= least) & (theirs.mean(clean) > shade)
        any_new, any_lost = (
            bool(new.any()),
            bool((figures & ~present & (ours.height >= least)).any()),
        )
        if any_new:
            kept, in_doubt = _writing_among(both, printing, clean, theirs, new, any_lost, is_number)
            is_label |= both & ~kept
    gain = _gain(printing, clean, is_label)
    printed = np.asarray(cv2.convertScaleAbs(printing.dark * ours.mask(is_label), alpha=gain), "u1")
    shared = bool((figures & present).any())
    return Labels(dilated(printed, square(_HALO)), any_new, any_lost, shared, in_doubt)


def _writing_among(
    both: Array,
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
    Lower ones right beside that read as a number are left out, and are a reason for doubt.
    """
    ours, (left, top, right, bottom) = printing.pieces, theirs.bounds(new)
    height, shade = theirs.height[new].max(), theirs.mean(clean)[new].max()
    is_hint = (ours.mean(clean) < _AS_DARK * shade) & (ours.mean(printing.dark) < _PALE)
    standing = ours.mean(dilated(printing.frames.long, square(_PLAY))) > 0
    is_tooth = standing & (ours.height > _TOOTH * ours.width) & (ours.height < _TALL * height)
    both = both & ~(is_hint & ours.is_figure) & ~is_tooth

    amid = (ours.left >= left) & (ours.right <= right) & (ours.bottom > top)
    kept = both & amid & (ours.top < bottom + _COMMA * height)
    if is_filled:
        strokes = dilated(theirs.mask(theirs.is_figure), square(_HALO + _PLAY))
        kept |= both & (ours.mean(strokes) > 0)
    middles = (ours.top + ours.bottom) / 2
    alike = both & ~kept & (ours.height > _LOW * height) & (middles > top) & (middles < bottom)
    beside = np.maximum(ours.left - right, left - ours.right) < _BESIDE * height
    if not alike.any() or printing.cells:
        return kept | alike, False
    if ours.height[alike].max() < _TALL * height:
        return kept, bool((alike & beside).any()) and is_number(_crop(clean, ours, alike))
    alone = alike.sum() == 1 and (is_filled or _is_straight(ours, alike))
    may_belong = is_filled or (alike & beside).any()
    return kept | (alike & (may_belong and (alone or is_number(_crop(clean, ours, alike))))), False


def _crop(dark: Bytes, pieces: Pieces, which: Array) -> Bytes:
    """These pieces alone in grey, with a little room."""
    room = pieces.height[which].max() / 3
    alone = dark * dilated(pieces.mask(which), square(_HALO))
    return ~part(alone, grown(pieces.bounds(which), 2 * room, room))


def _is_straight(pieces: Pieces, which: Array) -> bool:
    least, most = np.linalg.eigvalsh(np.cov(np.nonzero(pieces.mask(which))))
    return bool(least < _STRAIGHT**2 * most)


def _gain(printing: Printing, clean: Bytes, is_label: Array) -> float:
    """How much darker the copy's print is. A ghost that a stroke happens to cover does not tell."""
    ours = printing.pieces
    telling = is_label & ours.is_real(printing.dark, ours.area > 0)
    theirs = ours.mean(dilated(clean, square(_PLAY)))[telling]
    return float(np.median(theirs / ours.mean(printing.dark)[telling])) if telling.any() else 1
