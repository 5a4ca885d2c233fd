"""An array that is one picture, or one sheet of tiles, and no table or stack of images."""

import math

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.datasets.formats.stored import ImageStack, Stored
from eigendigit.datasets.layout import PICTURE_ROUGHNESS, grey, roughness, unlikeness
from eigendigit.datasets.options import MOST_SIDE, Options
from eigendigit.datasets.sheets import tiles_of

_SMALLEST = 8  # pixels a side
_PLAIN_EDGE = 0.6  # the most ink in a picture's top and bottom rows, against that in all its rows
_MOST_OBLONG = 4  # a picture's longer side, in shorter sides
_SAME_PICTURE = 0.9  # the correlation between two channels; different digits stay below it


def as_picture(stored: Stored, count: int | None, options: Options) -> Stored | None:
    """The stack that such an array stands for. `count` is the number of its labels, if any."""
    shape = stored.shape
    if stored.images_first or stored.header or options.image_axis:
        return None
    if len(shape) < 2 or shape[2:] not in ((), (3,), (4,)):
        return None
    short, long = sorted(shape[:2])
    if short < _SMALLEST or long > min(MOST_SIDE, _MOST_OBLONG * short):
        return None
    if count in (shape[0], shape[-1]) or (head := stored.head()).dtype.kind not in "biuf":
        return None
    if len(shape) == 3 and _shows_one_picture(head):
        picture = grey(stored.read()[None])[0]
    elif len(shape) == 2 and (options.shape == shape or _is_one_picture(head, options.shape)):
        picture = stored.read()
    else:
        return None
    tiles = tiles_of(picture, options.shape) if options.shape else None
    return ImageStack(stored.name, stored.where, picture[None] if tiles is None else tiles)


def _shows_one_picture(channels: Array) -> bool:
    """Whether these are red, green and blue, and not three or four different images."""
    values = channels[..., :3].reshape(-1, 3).astype(np.float64)
    varying = values[:, np.ptp(values, axis=0) > 0]
    if varying.shape[1] < 3:  # as for ink of one pure colour
        return True
    return bool(np.sort(np.corrcoef(varying.T), axis=None)[-4] > _SAME_PICTURE)


def _is_one_picture(grid: Array, shape: tuple[int, int] | None) -> bool:
    """Whether it has margins and changes smoothly both ways, and its rows are no pictures.

    Rows that are images may also follow each other smoothly, as shifted copies of one do.
    """
    some = grid[:: 1 + len(grid) // 64].astype(np.float64)
    paper = np.median(some)
    if np.abs(grid[[0, -1]] - paper).mean() >= _PLAIN_EDGE * np.abs(some - paper).mean():
        return False
    if max(roughness(grid, 1), roughness(grid.T, 1)) >= PICTURE_ROUGHNESS:
        return False
    side = shape[1] if shape else math.isqrt(grid.shape[1])
    if side < 4 or roughness(grid, side) >= PICTURE_ROUGHNESS:
        return True
    return unlikeness(grid, side) > unlikeness(grid, side // 2)
