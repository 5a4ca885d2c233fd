"""Which arrays are a batch of images, and which are one picture that only looks like a batch."""

import math

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError

_MOST_CHANNELS = 4
_LEAST_PICTURE = 12  # pixels along a side
_TINY_FLAT = 49  # values; a square array of rows this short is likelier to be one picture
_MOST_STRETCH = 3  # of a picture's height to its width, or the reverse
_ROWS_LOOKED_AT = 48
_ALIKE = 0.4  # of the squared differences between rows that lie further apart
_PLAIN = 0.2  # of the picture's range


def as_images(x: Array) -> Array:
    """(n, h, w), from that or from flat square images. A lone picture is refused."""
    images = x
    if x.ndim == 2 and (side := math.isqrt(x.shape[1])) ** 2 == x.shape[1]:
        images = x if _is_one_picture(x, side) else x.reshape(len(x), side, side)
    if images.ndim != 3 or min(images.shape[1:]) < 2 or _is_in_colour(images):
        raise InputError(
            f"Expected images as (n, height, width) or flat squares, but the shape is {x.shape}. "
            "Reshape them; one image is images[None], in grey."
        )
    return images


def _is_in_colour(x: Array) -> bool:
    return bool(x.shape[2] <= _MOST_CHANNELS and x.shape[1] >= _LEAST_PICTURE)


def _is_one_picture(x: Array, side: int) -> bool:
    """Whether rows that could each be a flat image of that side are the rows of one picture.

    In a picture, each row is much like the next, and less like those a little way off. Its first
    and last rows are often plain. Neither holds for a batch, even a sorted or repeated one.
    """
    height, width = x.shape
    if height == width and _LEAST_PICTURE <= width <= _TINY_FLAT:
        return True
    shaped = width / _MOST_STRETCH <= height <= width * _MOST_STRETCH and width > _TINY_FLAT
    if not shaped or not isinstance(x, np.ndarray):
        return False
    at = np.linspace(0, height - side - 1, _ROWS_LOOKED_AT, dtype=int)
    with np.errstate(invalid="ignore", over="ignore"):  # such values are refused later
        rows, next_rows, far_rows = (x[at + step].astype(np.float64) for step in (0, 1, side))
        ends = np.ptp([rows[0], far_rows[-1]], axis=1).max()
        if height == width and ends <= _PLAIN * np.ptp(rows):
            return True
        along = np.square(rows[:, side:] - rows[:, :-side]).mean()
        far = min(along, np.square(far_rows - rows).mean())
        return bool(np.square(next_rows - rows).mean() < _ALIKE * far)
