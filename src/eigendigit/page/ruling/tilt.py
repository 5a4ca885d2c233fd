"""Measuring how a page is tilted: by its ruling, or by the run of its digits."""

from functools import cache

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.sheet import Sheet, rotation, shift, shrink
from eigendigit.page.ruling.tracing import Lines

ANGLES = np.radians(np.arange(-45, 135))
STEEPEST = np.radians(40)


def angle_of_ruling(sheet: Sheet) -> float:
    """The direction of long straight lines, within 45° of level, or 0 if there are none.

    Such lines put their energy on one ray of the spectrum, whatever else is on the page.
    """
    dark = sheet.dark
    side = 256 if max(dark.shape) > 512 else 128
    small = np.sqrt(shrink(dark, max(1, max(dark.shape) / side)), dtype=np.float32)
    if sheet.desk.any():
        small[sheet.desk_under(small)] = 0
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
    digits = digits[~digits.aside]
    if len(digits) < 3:
        return None
    points = (digits.boxes[:, :2] + digits.boxes[:, 2:]) / 2
    middle = points.mean(axis=0)
    rules = ruling[ruling.length > 8 * size]
    rules = rules[~marks.sheet.on_desk(rules.ends().mean(axis=1))]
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
    weights = 1 / (0.5 + far)
    agreement = weights @ np.exp(-(across**2) / 0.08)
    # A tilt has to earn its place: few digits often line up by chance.
    angle = angles[np.argmax(agreement * (1 - 0.2 * np.abs(angles)) - 0.8 * np.abs(angles))]
    ends = np.stack([some[first], points[second]], axis=1)
    (x0, y0), (x1, y1) = (
        (ends @ rotation(angle)[:2, :2].T / size).astype(np.float32).transpose(1, 2, 0)
    )
    # Under perspective the lines fan out, so look for the fan that most pairs lie along.
    near = np.abs(y1 - y0) < 0.5 + 0.25 * (x1 - x0)
    run, rise, y = (x1 - x0)[near], (y1 - y0)[near], (y0 + y1)[near] / 2
    if not near.any():
        return float(angle), ends[near]
    a, b = (
        grid.ravel() for grid in np.meshgrid(np.linspace(-0.06, 0.06, 5), np.linspace(-0.2, 0.2, 9))
    )
    across = rise - (a[:, None] + b[:, None] * y / max(np.abs(y).max(), 3)) * run
    best = np.argmax(np.exp(-(across**2) / 0.08) @ np.sqrt(weights[near]) * (1 - 0.4 * np.abs(b)))
    return float(angle), ends[near][np.abs(across[best]) < 0.35 + 0.02 * run]


def _fan(ends: Array, weights: Array, size: float) -> tuple[float, float]:
    """Fit slope = a + b·y to segments, by least squares that mistrusts outliers and large a, b."""
    run, rise = (ends[:, 1] - ends[:, 0]).T / size
    terms = np.column_stack([run, run * ends[:, :, 1].mean(axis=1) / size])
    fit = np.zeros(2)
    for _ in range(4):
        trust = (
            weights
            / (weights.mean() if len(weights) else 1)
            / (1 + ((rise - terms @ fit) / 0.2) ** 2)
        )
        weighted = terms.T * trust
        fit = np.linalg.solve(weighted @ terms + np.diag([60, 3000]), weighted @ rise)
    return float(fit[0]), float(fit[1] / size)
