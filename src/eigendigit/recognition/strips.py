"""A grey crop as the line reader sees it: a strip of one height, divided by its paper.

Nothing is erased, so walls and faint points stay in view. Stored readers depend on these steps.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes

HEIGHT = 32  # pixels
FRAME = 4  # columns of a strip for each output of the network
STRETCH = 4 / 3  # widens the writing, so that narrow digits still get frames of their own
WIDEST = 4096  # columns: a crop about 100 times as wide as it is tall

STEP = 2 * FRAME  # widths are multiples of this, so that many strips can share a batch
_NARROWEST = 3 * STEP
_PAPER = np.ones((13, 17), np.uint8)  # pixels: whatever is dark and broader than this is no stroke
_FAINTEST = 16  # of 255: lower contrast is not stretched to full, or grain would become ink


def strip_of(grey: Bytes) -> Bytes:
    """(HEIGHT, width) darkness of a crop with dark ink: 0 is paper, and 255 the darkest ink."""
    rows, columns = grey.shape
    width = STEP * round(columns * HEIGHT * STRETCH / rows / STEP)
    size = min(max(width, _NARROWEST), WIDEST), HEIGHT
    small: Array = cv2.resize(grey, size, interpolation=_interpolation(rows))
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, _PAPER)
    lit = np.maximum(paper, max(int(paper.max()) // 3, 1))  # noise in black areas must not swell
    dark = cv2.divide(cv2.subtract(paper, small), lit, scale=255)
    sample = dark[::2, ::2].ravel()
    grain = int(np.partition(sample, len(sample) // 3)[len(sample) // 3])
    dark = np.maximum(dark, grain) - np.uint8(grain)
    return np.asarray(cv2.convertScaleAbs(dark, alpha=255 / max(int(dark.max()), _FAINTEST)))


def _interpolation(rows: int) -> int:
    """Averaging, wherever the crop shrinks along both axes: OpenCV does it only then."""
    return cv2.INTER_AREA if rows > HEIGHT * STRETCH else cv2.INTER_LINEAR
