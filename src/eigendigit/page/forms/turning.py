"""A reference that lies sideways or upside down. `turns` are those of `np.rot90` throughout."""

from collections.abc import Sequence

import numpy as np

from eigendigit.page.paper.sheet import Box

_NARROWEST = 0.6  # heights: the width of a form's usual box, even if it is for one digit


def turned_boxes(boxes: Sequence[Box], size: tuple[int, int], turns: int) -> list[Box]:
    """Where the boxes on a picture of this width and height lie once it is turned."""
    for width in (size * 2)[:turns]:
        boxes = [(top, width - right, bottom, width - left) for left, top, right, bottom in boxes]
    return list(boxes)


def possible_turns(boxes: Sequence[Box], size: tuple[int, int]) -> list[int]:
    """Those that may set the reference upright, the likeliest first. None at all is among them.

    Boxes are mostly wide, and people list them from left to right and from the top down.
    """
    scores = {}
    for turns in range(4):
        edges = np.array(turned_boxes(boxes, size, turns))
        width, height = (edges[:, 2:] - edges[:, :2]).T
        steps = np.diff(edges[:, :2] + edges[:, 2:], axis=0) / 2
        in_row = np.abs(steps[:, 1]) < height[1:] / 2
        onwards = np.sign(np.where(in_row, steps[:, 0], steps[:, 1])).sum()
        if not turns or np.median(width / height) > _NARROWEST:
            scores[turns] = onwards + np.log2(width / height).clip(-1, 1).sum()
    return sorted(scores, key=lambda turns: -scores[turns])
