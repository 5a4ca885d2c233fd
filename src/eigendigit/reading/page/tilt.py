"""Measuring how a page is tilted: by its ruling, or by the run of its digits."""

from functools import cache

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.reading.page.marks import Marks
from eigendigit.reading.page.sheet import rotation, shift, shrink
from eigendigit.reading.page.tracing import Lines

ANGLES = np.radians(np.arange(-45, 135))
STEEPEST = np.radians(40)


def angle_of_ruling(dark: Bytes) -> float:
    """The direction of long straight lines, within 45° of level, or 0 if there are none.

    Such lines put their energy on one ray of the spectrum, whatever else is on the page.
    """
    side = 256 if max(dark.shape) > 512 else 128
    small = np.sqrt(shrink(dark, max(1, max(dark.shape) / side)), dtype=np.float32)
    window = np.outer(*(np.sqrt(np.hanning(length), dtype=np.float32) for length in small.shape))
    padded = np.zeros((side, side), np.float32)
    padded[: small.shape[0], : small.shape[1]] = (small - small.mean()) * window
    spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64).ravel()
    rays = np.abs(spectrum[_rays(side)])
    energy = (rays / (rays.mean(axis=0) + 1e-6)).mean(axis=1).reshape(2, 90).sum(axis=0)
    return float(ANGLES[energy.argmax()]) if energy.max() > 1.3 * energy.mean() else 0.0


@cache
def _rays(side: int) -> Array:
    """Where each angle's ray lies in the flattened spectrum, without the lowest frequencies."""
    points = np.exp(1j * ANGLES[:, None]) * np.arange(side // 8, side // 2)
    return np.asarray(points.imag.round() % side * side + points.real.round() % side, np.intp)


def levelling(marks: Marks, ruling: Lines) -> Array | None:
    """The projective map that makes the lines of writing level, or None if they are.

    Under perspective the lines' slope changes down the page: slope = a + b·y.
    """
    size = marks.usual_height()
    digits = marks[marks.could_be_digit & (marks.height > 0.55 * size) & (marks.height < 2 * size)]
    if len(digits) < 3:
        return None
    points = (digits.boxes[:, :2] + digits.boxes[:, 2:]) / 2
    middle = points.mean(axis=0)
    rules = ruling[ruling.length > 8 * size]
    if len(rules) >= 3:
        angle = float(np.arctan(np.median(rules.slope)))
        ends, weights = rules.ends() - middle, rules.length
    else:
        angle, ends = _run_of_digits(points - middle, size)
        weights = np.ones(len(ends))
    level = rotation(angle)
    a, b = _fan(ends @ level[:2, :2].T, weights, size)
    reach = np.abs((points - middle) @ level[:2, :2].T).max(axis=0)
    drift = (abs(angle + a) + abs(b) * reach[1]) * reach[0]
    if (drift < 0.3 * size and abs(angle + a) < 0.15) or abs(b) * max(marks.labels.shape) > 0.6:
        return None if abs(angle) < 0.03 or drift < 0.3 * size else level
    return np.asarray(
        np.array([[1, 0, 0], [0, 1, 0], [b, 0, 1]]) @ rotation(angle + a) @ shift(*-middle)
    )


def _run_of_digits(points: Array, size: float) -> tuple[float, Array]:
    """The angle along which near digits line up best, and the pairs of them that do."""
    some = points[:: 1 + len(points) // 120]
    offsets = (points[None] - some[:, None]) / size
    far = np.abs(offsets[..., 0]) + np.abs(offsets[..., 1])
    first, second = np.nonzero((offsets[..., 0] > 0.3) & (far < 14))
    keep = slice(None, None, 1 + len(first) // 4000)
    first, second = first[keep], second[keep]
    pairs, far = offsets[first, second].astype(np.float32), far[first, second]
    angles = np.linspace(-STEEPEST, STEEPEST, 81)
    across = pairs @ np.array([-np.sin(angles), np.cos(angles)], np.float32)
    agreement = 1 / (1 + far / 2) @ np.exp(-(across**2) / 0.08)
    # A tilt has to earn its place: few digits often line up by chance.
    best = int(np.argmax(agreement * (1 - 0.2 * np.abs(angles)) - 1.2 * np.abs(angles)))
    along = np.abs(across[:, best]) < 0.3 + 0.04 * far
    return float(angles[best]), np.stack([some[first[along]], points[second[along]]], axis=1)


def _fan(ends: Array, weights: Array, size: float) -> tuple[float, float]:
    """Fit slope = a + b·y to segments, by least squares that mistrusts outliers and large a, b."""
    run, rise = (ends[:, 1] - ends[:, 0]).T / size
    terms = np.column_stack([run, run * ends[:, :, 1].mean(axis=1) / size])
    fit = np.zeros(2)
    for _ in range(3):
        trust = (
            weights
            / (weights.mean() if len(weights) else 1)
            / (1 + ((rise - terms @ fit) / 0.2) ** 2)
        )
        weighted = terms.T * trust
        fit = np.linalg.solve(weighted @ terms + np.diag([60, 20000]), weighted @ rise)
    return float(fit[0]), float(fit[1] / size)
