"""Which of the ink in a window is the field's own, and what speaks against trusting it.

Lengths are in a window's pixels, unless they are in heights of the writing.
"""

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.forms.chart import dilated, opened
from eigendigit.page.forms.pieces import UNIT, Pieces, grown, part
from eigendigit.page.forms.printing import Printing

_ON_THE_FRAME = 0.1 * UNIT  # a piece that reaches no farther into the box is a shred of its frame
_SHRED = 0.95  # and so is a long one with this share of it in a line's zone
_POINT_ROOM = 1.2  # heights: a smaller piece that is farther from the figures is a speck

# Ink that is shared with the surroundings.
_TOO_TALL = 1.6  # box heights: a taller piece is more than one figure
_JOINED, _SHARE_OF_EACH = 1.15, 0.28  # times a figure's size, and its least share in two boxes
_DEEP = 0.3 * UNIT  # how far a neighbour's stroke may reach into the box, without a doubt
_ASTRAY = 0.4  # of a figure, that lies so near an empty box without a frame
_TOO_CLOSE = 0.4  # heights: a neighbour's figure so near may be this field's

# A correction above or below the figures.
_CORRECTION, _NO_WALL = 0.5, 0.25  # heights: its least height and width
_CORRECTION_GAP = 0.7  # heights, at most
_CORRECTED = 2  # pieces: more are another line of writing

# A line through the figures.
_STRIKE_LENGTH = 1.5  # heights, at least
_STRIKE_WOBBLE = 5  # rows that it may wander over
_STRIKE_CLEAR, _STRIKE_CROSSES = 0.12, 0.5  # heights: ink so far above and below it, along so much


def own_ink(printing: Printing, pieces: Pieces, clean: Bytes) -> tuple[Bytes, Doubt | None]:
    """The mask of the field's writing. It is whole where it overflows, and cut where it joins."""
    core = np.zeros_like(clean)
    part(core, grown(printing.box, -_ON_THE_FRAME, -_ON_THE_FRAME))[:] = 1
    is_shred = pieces.is_figure & (pieces.mean(printing.frames.long) > _SHRED)
    own = pieces.within(printing.own, printing.others) & (pieces.mean(core) > 0) & ~is_shred
    real, figures = pieces.is_real(clean, own) & ~is_shred, own & pieces.is_figure
    ours, theirs = pieces.mean(printing.own), pieces.mean(printing.others)
    free = real & (theirs == 0) & ~printing.walled[(pieces.left + pieces.right) // 2]
    own = pieces.continued(own & real & figures.any(), free)
    own &= pieces.is_figure | _are_beside(pieces, own & pieces.is_figure)

    at_edge = (pieces.left == 0) | (pieces.right == clean.shape[1])
    too_tall = pieces.height > _TOO_TALL * max(printing.box[3] - printing.box[1], UNIT)
    large = pieces.height > _JOINED * UNIT
    large |= pieces.width > _JOINED * np.maximum(pieces.height, UNIT / 2)
    cut = (own & (at_edge | too_tall)) | (large & (np.minimum(ours, theirs) > _SHARE_OF_EACH))
    mask = pieces.mask(own & ~cut) | (pieces.mask(cut) & printing.own)
    strangers = real & ~own & ~cut
    is_shared = cut.any() or (strangers & (pieces.gaps_to(own) < _TOO_CLOSE)).any()
    if (intruders := strangers & pieces.is_figure & (ours > 0)).any():
        ends = Pieces.of(pieces.mask(intruders) & printing.own)
        if (deep := (ends.width > _DEEP / 2) & (ends.height > _DEEP)).any():
            mask, is_shared = mask if mask.any() else ends.mask(deep), True
    if not (mask.any() or printing.is_framed):  # it may have been written beside its place
        around = np.zeros_like(clean)
        part(around, grown(printing.box, _DEEP, _DEEP))[:] = 1
        astray = free & (pieces.height > _DEEP) & (pieces.mean(around) > _ASTRAY)
        mask, is_shared = pieces.mask(astray), astray.any()
    return mask, Doubt.SHARED if is_shared else None


def is_overwritten(printing: Printing, pieces: Pieces, own: Bytes, clean: Bytes) -> bool:
    """Whether a figure or two that belong to no field stand right above or below the writing."""
    ours = pieces.mean(own) > 0
    left, top, right, bottom = pieces.bounds(ours)
    height = pieces.height[ours].max()
    strays = pieces.is_real(clean, ours) & ~ours & (pieces.mean(printing.others) == 0)
    strays &= (pieces.height > _CORRECTION * height) & (pieces.width > _NO_WALL * height)
    gaps = np.maximum(top - pieces.bottom, pieces.top - bottom)
    over = strays & (pieces.left > left - height / 2) & (pieces.right < right + height / 2)
    over &= (gaps > 0) & (gaps < _CORRECTION_GAP * height)
    return bool(over.any() and strays.sum() <= _CORRECTED)


def _are_beside(pieces: Pieces, figures: Array) -> Array:
    """Which pieces lie where a point or a sign of these figures might."""
    if not figures.any():
        return figures
    height = pieces.height[figures].max()
    left, top, right, bottom = grown(pieces.bounds(figures), _POINT_ROOM * height, height / 2)
    return np.asarray(
        (pieces.right > left)
        & (pieces.left < right)
        & (pieces.bottom > top)
        & (pieces.top < bottom)
    )


def is_struck(own: Bytes, height: float) -> bool:
    """Whether one straight line runs through the middle of some figures."""
    thick = dilated(own, np.ones((_STRIKE_WOBBLE, 1), np.uint8))
    run = np.ones((1, round(_STRIKE_LENGTH * height) | 1), np.uint8)
    if not (mask := opened(thick, run)).any():
        return False
    lines, clear = Pieces.of(mask), round(_STRIKE_CLEAR * height)
    for left, top, right, bottom in zip(
        lines.left, lines.top, lines.right, lines.bottom, strict=True
    ):
        above, below = own[: max(top - clear, 0), left:right], own[bottom + clear :, left:right]
        if (above.any(axis=0) & below.any(axis=0)).sum() > _STRIKE_CROSSES * height:
            return True
    return False
