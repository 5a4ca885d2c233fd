"""A quick test for signs of ruling or shade, so that clean images are spared the tidying."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.lanes import LANES, above, aligned, count_above, load, spread, store
from eigendigit.features.normalise import MARGIN
from eigendigit.features.tidying.ruling import ACROSS, INKED, LEAST_CROP
from eigendigit.features.tidying.shade import OFF_PAPER

_GRAINY = 0.12  # paper that is this uneven may be in shade
_LEAST_SHADED = 12  # pixels: in a smaller crop, shade cannot be told from a soft stroke
_FULL = 0.45  # of the crop: so much ink may be the paper inside a frame
_STEP_PIXELS = 48  # for each so many of a crop, a tilted line may wander one more
_SNUG = 32  # pixels: a larger crop has room for a whole frame or underline well inside it
_HARD_EDGE = 13.5  # pixels: a stroke's edge seldom keeps to one row for so long
_WHOLE = 0.9  # of a crop that the ink fills: a shorter run is a stroke
_SIDE = 0.9  # of the ink's extent: as long as one side of a frame
_NARROWEST = 0.75  # a frame's width to its height
_STEM = 0.13  # of the width, to each side of the centre: a long upright run there is a stroke
_SPREAD = 0.38  # of the ink's extent: a larger deviation comes from faint ruling outside it
_APART = 0.22  # of the crop: the shortest line that matters, where it lies clear of the digit


@kernel
def _survey(counts: Array, first: int, size: int, middle: float) -> tuple[int, int, int, int, int]:
    """Sum up the counts of inked pixels in `size` rows, or columns.

    Gives the extent of the ink; the largest count outside the `middle`, and in the last third; how
    many ends of the crop the ink reaches; and the length of a thin line that lies apart, or 0.
    """
    start, stop = first, first + size
    while start < stop and not counts[start]:
        start += 1
    while start < stop and not counts[stop - 1]:
        stop -= 1
    most = last = apart = run = peak = 0
    late, centre = stop - (stop - start) // 3, 2 * first + size - 1
    for i in range(start, stop):
        count = int(counts[np.uint64(i)])
        most = count if count > most and abs(2 * i - centre) >= 2 * middle else most
        last = count if count > last and i >= late else last
        run, peak = (run + 1, max(peak, count)) if count else (0, 0)
        if (i + 1 == stop or not counts[np.uint64(i + 1)]) and run < stop - start:
            apart = peak if peak > apart and 2 * run <= peak else apart
    return stop - start, most, last, (start == first) + (stop == first + size), apart


@kernel
def room_for(height: int, width: int) -> Array:
    """Room to count the inked pixels of each row, then of each column, with zeros round both."""
    return aligned(height + width + 5 * LANES)


@kernel
def _is_compact(counts: Array, first: int, size: int, long: float) -> bool:
    """Whether the inked lines are side by side, and none has more than `long` pixels."""
    found, zero = 0, spread(0)
    for at in range(first, first + size, LANES):
        these = load(counts, at)
        found += count_above(above(these, zero), load(counts, at - 1))  # each first inked line
        found += 2 * count_above(these, spread(long))
    return found <= 1


@kernel
def _has_hard_edge(counts: Array, first: int, size: int) -> bool:
    """Whether a row has many more inked pixels than the next, as at a ruled line's lower edge."""
    found = 0
    for at in range(first, first + size, LANES):
        found += count_above(load(counts, at) - load(counts, at + 1), spread(_HARD_EDGE))
    return found > 0


@kernel
def may_be_spoiled(
    ink: Array, width: int, grain: float, moments: tuple[float, ...], counts: Array
) -> bool:
    """Judge ink and its moments from `normalise.find_ink`. `counts` is from `room_for`."""
    height, stride = ink.shape[0] - 2 * MARGIN, ink.shape[1]
    size, shaded = max(height, width), grain > _GRAINY
    for y in (MARGIN, MARGIN + height - 1):
        shaded |= max(ink[y, MARGIN], ink[y, MARGIN + width - 1]) > OFF_PAPER / 2
    if shaded or size < LEAST_CROP:
        return shaded and size >= _LEAST_SHADED
    step = 1 + size // _STEP_PIXELS
    rows, inked, mass = height // step, spread(INKED), 0
    columns = (rows // LANES + 3) * LANES
    for x in range(0, width, LANES):
        column = spread(0)
        for row in range(rows):
            at = (MARGIN + row * step) * stride + MARGIN + x
            across = along = load(ink, at)
            for more in range(1, step + 1 if step > 1 else 0):
                across = max(across, load(ink, at + more * stride))
                along = max(along, load(ink, at + min(more, LANES)))
            count, place = count_above(across, inked), np.uint64(LANES + row)
            counts[place] = np.float32(count) + (counts[place] if x else np.float32(0))
            mass += count
            column = column + above(along, inked)
        store(counts, columns + x, column * spread(step))
    full = mass > _FULL * rows * width
    hard = step == 1 and _has_hard_edge(counts, LANES, rows)
    compact = (
        size <= _SNUG and not (full or hard) and _is_compact(counts, LANES, rows, ACROSS * width)
    )
    if compact and _is_compact(counts, columns, width, ACROSS * height):
        return False
    tall, level, low, ends, level_apart = _survey(counts, LANES, rows, 0.0)
    tall, middle = tall * step, _STEM * width
    wide, upright, _, sides, upright_apart = _survey(counts, columns, width, middle)
    long = _WHOLE if ends + sides > 2 and step == 1 else ACROSS
    blur = 2 * (step - 1)
    if level - blur >= long * width or upright - blur >= long * height:
        return True
    if (full and not ends) or (hard and (low >= _SIDE * wide or wide >= ACROSS * width)):
        return True
    if moments[2] > (_SPREAD * wide + 0.5) ** 2 or moments[4] > (_SPREAD * tall + 0.5) ** 2:
        return True
    if size > _SNUG and not _is_compact(counts, LANES, rows, width):  # a few pixels of it may show
        return True
    if level_apart >= _APART * width or upright_apart >= _APART * height:
        return True
    framed = level >= _SIDE * wide and upright >= _SIDE * tall and wide >= _NARROWEST * tall
    return size > _SNUG and (framed or low >= _SIDE * max(wide, _SIDE * tall))
