"""From a picture to its writing, at a size that suits the digits."""

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.reading.page.paper import lift, survey
from eigendigit.reading.page.ruling import Writing, remove_ruling

CROP = 300  # the side of the square that a picture of one number is first shrunk to fit
PAGE = 1100


def find_writing(picture: Bytes, side: int) -> Writing:
    seen = survey(picture)
    factor = max(1, np.sqrt(seen.grey.size) / side, seen.pen / 10)
    return remove_ruling(lift(seen, factor))
