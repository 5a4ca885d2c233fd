"""Trimming a number down to one line of writing.

A line follows its digits as they climb or sink, so it can pick up a tick, a cross or a word from
right under them, or the remains of a wall from beside them.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.lines import Line

MOST_MARKS = 100  # a longer line is not examined, which bounds the work
BODY_WEIGHT = 0.15  # of the heaviest digit's area times squared shade: a lighter mark is a scrap
BREAK = 0.15  # digit heights: the halves of a broken digit are no further apart
LOOSE_TOP = 0.45  # digit heights: nor is a 5 from its top
COMMA_WIDTH = 0.3  # digit heights
COMMA_DROP = 0.3  # digit heights: so narrow a mark may start this far under the digits
NEAR = 1.6  # digit heights across: a mark further from the digits is no sign or point
SCRAP_HEIGHT = 0.6  # digit heights: a taller mark so far off may still be a faint digit


def one_line(line: Line) -> Line:
    """The line without what lies under or over its digits, and without scraps far beside them.

    1. The body is the heavy digits, but for any that is clear under or over a heavier one.
    2. Another mark goes if it is clear under, or far over, every digit of the body near it;
       or if it is clear under one of them, and side by side with none.
    3. It also goes if it is low, and no digit is near it.
    """
    marks, size = line.marks, line.size
    if not 1 < len(marks) <= MOST_MARKS:
        return line
    # [i, j]: how far mark j lies beside mark i, and under it.
    across = np.maximum(marks.left - marks.right[:, None], marks.left[:, None] - marks.right)
    under = marks.top - marks.bottom[:, None]
    stacked = (across < 0) & (np.maximum(under, under.T) > BREAK * size)
    body = _body(marks.area * marks.shade**2 * line.tall, stacked)
    near = across < NEAR * size
    drop = np.where(marks.width < COMMA_WIDTH * size, COMMA_DROP, BREAK) * size
    too_low, too_high = under > drop, under > LOOSE_TOP * size
    off_line = near[body].any(axis=0) & ~(near & ~too_low & ~too_high.T)[body].any(axis=0)
    beside = near & (np.maximum(under, under.T) < -BREAK * size)
    off_line |= (stacked & too_low)[body].any(axis=0) & ~beside[body].any(axis=0)
    scrap = ~near[body | (marks.height > SCRAP_HEIGHT * size)].any(axis=0)
    return line[body | ~(off_line | scrap)]


def _body(weight: Array, stacked: Array) -> Array:
    """The heavy marks, from the heaviest down, that are not stacked on one already taken."""
    body = np.zeros(len(weight), bool)
    for i in np.argsort(-weight)[: np.count_nonzero(weight >= BODY_WEIGHT * weight.max())]:
        body[i] = not (stacked[i] & body).any()
    return body
