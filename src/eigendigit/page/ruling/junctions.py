"""Where traced lines meet."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.page.ruling.tracing import STEP, Lines, peak_at, y_at

REACH = STEP + 2  # pixels that a line may fall short of another, on top of both widths
LEAN = 0.15  # of an upright's length: how far its ends may lie from the x of its middle
ROUNDS = 3  # of walking from one path to the other, to find where they cross
EXPECTED = 256  # junctions that there is room for at first
BREAK_REACH = 3  # pixels beside a junction, on top of the other line's width
BREAK_SHADE = 0.35  # of the line's: anything fainter is a gap


def junctions(level: Lines, upright: Lines, slack: float = 0) -> Array:
    """Rows of (level line, upright line, x, y), wherever two meet or end close to each other."""
    across = np.column_stack([level.start, level.stop, level.width + slack])
    middles = upright.at((upright.start + upright.stop) / 2)
    down = np.column_stack([upright.start, upright.stop, upright.width, middles])
    found = np.empty((EXPECTED, 4))
    while (count := _junctions(across, level.path, down, upright.path, found)) > len(found):
        found = np.empty((count, 4))
    return found[:count]


@kernel
def _junctions(level: Array, ys: Array, upright: Array, xs: Array, found: Array) -> int:
    """Count the junctions, and write as many as fit into `found`."""
    count = 0
    for i in range(len(level)):
        for j in range(len(upright)):
            x, reach = upright[j, 3], REACH + level[i, 2] + upright[j, 2]
            far = reach + LEAN * (upright[j, 1] - upright[j, 0])
            if not level[i, 0] - far < x < level[i, 1] + far:
                continue
            y = 0.0
            for _ in range(ROUNDS):
                y = ys[i, min(max(int(x / STEP), 0), ys.shape[1] - 1)]
                x = xs[j, min(max(int(y / STEP), 0), xs.shape[1] - 1)]
            if not level[i, 0] - reach < x < level[i, 1] + reach:
                continue
            if upright[j, 0] - reach < y < upright[j, 1] + reach:
                if count < len(found):
                    found[count, 0], found[count, 1], found[count, 2], found[count, 3] = i, j, x, y
                count += 1
    return count


@kernel
def breaks(dark: Array, paths: Array, shades: Array, widths: Array, met: Array) -> Array:
    """Whether, at each junction, the level line has a gap right beside the upright one."""
    broken = np.zeros(len(met), np.bool_)
    for k in range(len(met)):
        line, reach = int(met[k, 0]), int(widths[int(met[k, 1])] + BREAK_REACH)
        middle = int(met[k, 2])
        for x in range(max(middle - reach, 0), min(middle + reach + 1, dark.shape[1])):
            broken[k] |= peak_at(dark, x, y_at(paths[line], x)) < BREAK_SHADE * shades[line]
    return broken
