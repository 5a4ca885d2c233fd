"""Telling printed labels from handwriting: a label is on the reference and on the copy alike.

Two people may put a 1 or a point at the same spot, and a copy may be the very sheet that is the
reference. So inside the box, a piece is taken for print only if chance cannot explain it.
"""

from typing import NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.forms.chart import dilated
from eigendigit.page.forms.pieces import LEAST_FIGURE, Pieces
from eigendigit.page.forms.printing import Printing
from eigendigit.page.paper.sheet import Box, square

_COVERED = 0.85  # of a piece of the reference, that has the copy's ink on it if it is there
_PLAY = 3  # pixels across, within which that ink may be
_NEW_HEIGHT, _NEW_SHADE = 0.5, 0.35  # of what both have: anything less is no new figure
_HALO = 7  # pixels across, that a label may spread to on a copy
_TALL = 0.6  # of the new writing's height: a lower piece is none of its figures
_IN_LINE, _AS_DARK = 0.12, 0.6  # of its height and shade: a piece so like it is one of its figures
_STRAIGHT = 0.2  # a piece's breadth over its length, as standard deviations
_EXACT = 0.8  # correlation, which two people's figures do not reach
_TOOTH = 2  # widths: the least height of a comb's tooth, which stands on a line
_WORD_GAP = 0.6  # heights, between the letters of a label


class Labels(NamedTuple):
    """`printed` is the darkness that labels give the copy.

    `new` is whether the box holds a figure that the reference lacks, `lost` whether it lacks one
    that the reference holds, and `shared` whether both hold one.
    """

    printed: Bytes
    new: bool
    lost: bool
    shared: bool


def labels_on(printing: Printing, clean: Bytes, ink: Bytes) -> Labels:
    """`clean` is a copy's window without its ruling, and `ink` the mask of its strokes.

    Nothing in the box is a label unless there is new writing beside it.
    """
    ours, inner = printing.pieces, printing.inner
    present = printing.spines.mean(dilated(ink, square(_PLAY))) >= _COVERED
    figures, is_label = inner & ours.is_figure, present & ~inner
    shared, any_new, any_lost = (figures & present).any(), True, (figures & ~present).any()
    if (present & inner).any():
        theirs = Pieces.of(ink & ~dilated(ours.mask(present), square(_HALO)) & printing.own)
        least = max(_NEW_HEIGHT * ours.height[present & inner].max(), LEAST_FIGURE)
        shade = _NEW_SHADE * ours.mean(clean)[present & inner].max()
        new = (theirs.height >= least) & (theirs.mean(clean) > shade)
        any_new, any_lost = new.any(), (figures & ~present & (ours.height >= least)).any()
        if any_new:
            is_label |= _inner_labels(printing, present & inner, clean, theirs.bounds(new))
            is_label &= ~(inner & _like_figures(printing, clean, theirs, new))
        if any_new and any_lost:  # a scrap of the reference's writing may lie under a new stroke
            is_label &= ~inner | (ours.mean(dilated(theirs.mask(new), square(_HALO + _PLAY))) == 0)
    printed = cv2.convertScaleAbs(
        printing.dark * ours.mask(is_label), alpha=_gain(printing, clean, is_label)
    )
    spread = dilated(np.asarray(printed, np.uint8), square(_HALO))
    return Labels(spread, bool(any_new), bool(any_lost), bool(shared))


def _gain(printing: Printing, clean: Bytes, is_label: Array) -> float:
    """How much darker the copy's print is. A ghost that a stroke happens to cover does not tell."""
    ours = printing.pieces
    telling = is_label & ours.is_real(printing.dark, ours.area > 0)
    theirs = ours.mean(dilated(clean, square(_PLAY)))[telling]
    return float(np.median(theirs / ours.mean(printing.dark)[telling])) if telling.any() else 1


def _like_figures(printing: Printing, clean: Bytes, theirs: Pieces, new: Array) -> Array:
    """The pieces that belong with the new ones: the same digit of a stamped number, say."""
    ours, (_, top, _, bottom) = printing.pieces, theirs.bounds(new)
    in_line = np.maximum(abs(ours.top - top), abs(ours.bottom - bottom)) < _IN_LINE * (bottom - top)
    if printing.cells:
        in_line |= ours.height > _TALL * (bottom - top)
    return np.asarray(in_line & (ours.mean(clean) > _AS_DARK * theirs.mean(clean)[new].max()))


def _inner_labels(printing: Printing, present: Array, clean: Bytes, new: Box) -> Array:
    """Which of the pieces that both have in the box are labels. Marks amid the `new` stay."""
    ours, which = printing.pieces, np.flatnonzero(present)
    left, top, right, bottom = new
    height = bottom - top
    amid = (ours.left >= left) & (ours.right <= right) & (ours.bottom > top)
    amid &= ours.top < bottom + height / 4
    curved, exact = np.zeros((2, len(present)), bool)
    for i in which[ours.is_figure[which]]:
        part = np.s_[ours.top[i] : ours.bottom[i], ours.left[i] : ours.right[i]]
        least, most = np.linalg.eigvalsh(np.cov(np.nonzero(ours.labels[part] == i)))
        curved[i] = least > _STRAIGHT**2 * most
        soft = (cv2.blur(image[part], (3, 3)) for image in (printing.dark, clean))
        exact[i] = cv2.matchTemplate(*soft, cv2.TM_CCOEFF_NORMED)[0, 0] > _EXACT  # type: ignore[call-overload]
    gaps = np.maximum(ours.left[:, None] - ours.right, ours.left - ours.right[:, None])
    beside = (gaps < _WORD_GAP * ours.height) & ~np.eye(len(present), dtype=bool)
    in_a_word = (beside & curved).any(axis=1)
    low = ours.height < _TALL * height
    standing = ours.mean(dilated(printing.frames.long, square(3))) > 0
    is_tooth = standing & (ours.height > _TOOTH * ours.width)
    is_label = (low & (is_tooth | ~amid)) | (curved & exact) | (in_a_word & (curved | ~amid))
    return np.asarray(present & is_label)
