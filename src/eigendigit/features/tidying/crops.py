"""Tidying whole crops: decide which side is the ink, then remove shade, lines and their scraps."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features import normalise
from eigendigit.features.tidying import pieces, polarity, ruling, shade

_WORKING_SIDE = 96  # pixels: a larger crop is shrunk by a whole factor
_PLAIN_SKEW = 0.6  # stronger than a bold digit in a tight crop gives with the wrong sign
_MOST_INK = 0.6  # of a crop, for a bold digit and its frame
_FAINT = 0.13  # of the strongest ink: what is left of shade and lines


@kernel
def _stretch(image: Array, low: float, high: float) -> None:
    values, gain = image.reshape(-1), np.float32(1 / (high - low) if high != low else 0)
    for i in range(len(values)):
        values[i] = max((values[i] - np.float32(low)) * gain, np.float32(0))


@kernel
def _range(image: Array) -> tuple[float, float]:
    low = high = image[0, 0]
    for value in image.reshape(-1):
        low, high = value if value < low else low, value if value > high else high
    return low, high


@kernel
def _tidy(ink: Array, light: bool) -> tuple[Array, bool]:
    """From a grey image, whose border says that its paper is `light`: ink, and if it is tidier."""
    low, high = _range(ink)
    _stretch(ink, high if light else low, low if light else high)
    graded = shade.is_graded(ink)
    skew = -1.0 if not graded and polarity.is_light_inside(ink) else polarity.skew(ink)
    # A frame or a shadow can make the border look like ink. So can a bold digit seem to be paper,
    # so the other polarity is taken only if its signs are plain, or it shows a shadow or a frame.
    for turned in (True, False):
        if turned and skew >= 0:
            continue
        trial = ink.copy()
        if turned:
            _stretch(trial, 1.0, 0.0)
        plain = not turned or skew < -_PLAIN_SKEW
        if not (plain or graded or trial.mean() < _MOST_INK):
            continue
        shaded = graded or (plain and shade.has_dark_corner(trial))
        shaded = shaded and (shade.flatten(trial, False) or (graded and shade.flatten(trial, True)))
        grain = ruling.median(trial.reshape(-1))
        if grain < normalise.PAPER_BAND:
            _stretch(trial, (2 if shaded else 1.2) * grain, _range(trial)[1])
        roomy = max(trial.shape) >= ruling.LEAST_CROP
        unruled, lines = ruling.unruled(ruling.levelled(trial)) if roomy else (trial, 0)
        trial = unruled if lines else trial
        _stretch(trial, 0.0, _range(trial)[1])
        cleared = int(pieces.clear_faint_ruling(trial))
        _stretch(trial, _FAINT, 1.0)
        cleared += pieces.clear_pieces(trial)
        if shaded or lines or (cleared and plain and roomy):
            return trial, True
    return ink, False


@kernel
def tidy(pixels: Array, low: Array, high: Array, out: Array) -> Array:
    """Put ink, from 0 to 255, into the zeros of `out` for each image that it changes: a mask."""
    count, height, width = out.shape
    changed, by = np.zeros(count, np.bool_), (max(height, width) - 1) // _WORKING_SIDE + 1
    for i in range(count):
        first = i * height * width
        grey = np.zeros((max(height // by, 1), max(width // by, 1)), np.float32)
        for y in range(min(len(grey) * by, height)):
            for offset in range(min(by, width)):
                start, row = np.uint64(first + y * width + offset), y // by
                for x in range(np.uint64(grey.shape[1])):
                    grey[row, x] += pixels[start + x * np.uint64(by)]
        light = normalise.find_paper(pixels, first, height, width, low[i], high[i])[1] < 0
        ink, changed[i] = _tidy(grey, light)
        if changed[i]:
            top, left = (height - len(ink)) // 2, (width - ink.shape[1]) // 2
            for y in range(len(ink)):
                for x in range(ink.shape[1]):
                    out[i, top + y, left + x] = 255 * ink[y, x]
    return changed
