"""Measuring how a page is tilted: by its ruling, or by the run of its digits."""

from functools import cache

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.marks.marks import Marks
from eigendigit.page.paper.sheet import Sheet, rotation, shift, shrink
from eigendigit.page.ruling.tracing import Lines

# The spectrum of ruling.
ANGLES = np.radians(np.arange(-45, 135))  # each direction, and then the one square to it
SPECTRUM_SIDES = 128, 256  # pixels, for a small sheet and a large one
LARGE_SHEET = 512  # pixels, longer side
SIDE_IN_LOWEST = 8  # frequencies below the side over this come from the layout, not from lines
RAY_PEAK = 1.3  # times the mean energy, if there is ruling
TINY = 1e-6  # keeps an empty sheet from dividing by 0

# What the tilt is measured on.
PLAIN_HEIGHTS = 0.55, 2  # digit heights: marks whose middles lie on their line
LEAST_DIGITS = 3
RULE_LENGTH = 8  # digit heights
LEAST_RULES = 3  # with as many, the digits are not asked

# Whether to level.
LEAST_DRIFT = 0.3  # digit heights that a line climbs from the middle to its end
STEEP = 0.15  # radians: levelled even if the lines are too short to drift
LEAST_TURN = 0.03  # radians
WILDEST_FAN = 0.6  # change of slope across the sheet: more is a false fit, so only turn

# The run of the digits, from pairs of them. Distances are in digit heights.
MOST_DIGITS, MOST_PAIRS = 120, 4000  # which bound the work
PAIR_DISTANCES = 0.3, 14  # across at least, and across plus down at most
NEAR_PAIR = 0.5  # added to its distance, in a pair's weight
RUN_ANGLES = np.linspace(-np.radians(40), np.radians(40), 81)
SCATTER = 0.08  # twice the variance of digits about their line
# A tilt has to earn its place, since few digits often line up by chance.
TILT_DISCOUNT = 0.2  # share of the agreement, for each radian
TILT_COST = 0.8  # agreement, for each radian
# Under perspective the lines fan out.
FAN_RISE, FAN_SLOPE = 0.5, 0.25  # added up: how far off level a pair on one line may be
FAN_TILTS = np.linspace(-0.06, 0.06, 5)  # the slopes in the middle that are tried
FAN_SPREADS = np.linspace(-0.2, 0.2, 9)  # the changes of slope to the furthest line
FAN_REACH = 3  # that line is taken as at least this far
FAN_DISCOUNT = 0.4  # share of the agreement, for each unit of spread
INLIER_RISE, INLIER_SLOPE = 0.35, 0.02  # added up: how far off the best fan a pair may be
FIT_ROUNDS = 4
OUTLIER_RISE = 0.2  # a segment that misses the fit by this has half its weight
FIT_RIDGE = np.diag([60, 3000])  # the penalties on the slope and on its change


def angle_of_ruling(sheet: Sheet) -> float:
    """The direction of long straight lines, within 45° of level, or 0 if there are none.

    Such lines put their energy on one ray of the spectrum, whatever else is on the page.
    """
    dark = sheet.dark
    side = SPECTRUM_SIDES[max(dark.shape) > LARGE_SHEET]
    small = np.sqrt(shrink(dark, max(1, max(dark.shape) / side)), dtype=np.float32)
    window = np.outer(*(np.sqrt(np.hanning(length), dtype=np.float32) for length in small.shape))
    padded = np.zeros((side, side), np.float32)
    padded[: small.shape[0], : small.shape[1]] = (small - small.mean()) * window
    spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64).ravel()
    rays = np.abs(spectrum[_rays(side)])
    energy = (rays / (rays.mean(axis=0) + TINY)).mean(axis=1).reshape(2, -1).sum(axis=0)
    return float(ANGLES[energy.argmax()]) if energy.max() > RAY_PEAK * energy.mean() else 0.0


@cache
def _rays(side: int) -> Array:
    """Where each angle's ray lies in the flattened spectrum, without the lowest frequencies."""
    points = np.exp(1j * ANGLES[:, None]) * np.arange(side // SIDE_IN_LOWEST, side // 2)
    return np.asarray(points.imag.round() % side * side + points.real.round() % side, np.intp)


def levelling(marks: Marks, ruling: Lines) -> Array | None:
    """The projective map that makes the lines of writing level, or None if they are.

    Under perspective the lines' slope changes down the page: slope = a + b·y.

    1. Take the angle from the long rules, or else from pairs of digits that line up.
    2. Fit a and b to those rules or pairs.
    3. Leave the sheet as it is, unless its lines drift far enough to be mixed up.
    """
    size, (lowest, tallest) = marks.usual_height(), PLAIN_HEIGHTS
    plain = (marks.height > lowest * size) & (marks.height < tallest * size)
    digits = marks[marks.could_be_digit & plain & ~marks.aside]
    if len(digits) < LEAST_DIGITS:
        return None
    points = (digits.boxes[:, :2] + digits.boxes[:, 2:]) / 2
    middle = points.mean(axis=0)
    rules = ruling[ruling.length > RULE_LENGTH * size]
    rules = rules[~marks.sheet.on_desk(rules.ends().mean(axis=1))]
    if len(rules) >= LEAST_RULES:
        angle = float(np.arctan(np.median(rules.slope)))
        ends, weights = rules.ends() - middle, rules.length
    else:
        angle, ends = _run_of_digits(points - middle, size)
        weights = np.ones(len(ends))
    level = rotation(angle)
    a, b = fit_fan(ends @ level[:2, :2].T, weights, size)
    reach = np.abs((points - middle) @ level[:2, :2].T).max(axis=0)
    steady = (abs(angle + a) + abs(b) * reach[1]) * reach[0] < LEAST_DRIFT * size
    if steady and abs(angle + a) < STEEP:
        return None
    if abs(b) * max(marks.labels.shape) > WILDEST_FAN:
        return None if steady or abs(angle) < LEAST_TURN else level
    return np.asarray(
        np.array([[1, 0, 0], [0, 1, 0], [b, 0, 1]]) @ rotation(angle + a) @ shift(*-middle)
    )


def _run_of_digits(points: Array, size: float) -> tuple[float, Array]:
    """The angle along which near digits line up best, and the pairs of them that do."""
    some = points[:: 1 + len(points) // MOST_DIGITS]
    offsets = (points[None] - some[:, None]) / size
    far = np.abs(offsets[..., 0]) + np.abs(offsets[..., 1])
    first, second = np.nonzero((offsets[..., 0] > PAIR_DISTANCES[0]) & (far < PAIR_DISTANCES[1]))
    keep = slice(None, None, 1 + len(first) // MOST_PAIRS)
    first, second = first[keep], second[keep]
    pairs, far = offsets[first, second].astype(np.float32), far[first, second]
    across = pairs @ np.array([-np.sin(RUN_ANGLES), np.cos(RUN_ANGLES)], np.float32)
    weights, tilts = 1 / (NEAR_PAIR + far), np.abs(RUN_ANGLES)
    agreement = weights @ np.exp(-(across**2) / SCATTER)
    angle = RUN_ANGLES[np.argmax(agreement * (1 - TILT_DISCOUNT * tilts) - TILT_COST * tilts)]
    ends = np.stack([some[first], points[second]], axis=1)
    levelled = (ends @ rotation(angle)[:2, :2].T / size).astype(np.float32)
    return float(angle), ends[_along_fan(levelled, weights)]


def _along_fan(ends: Array, weights: Array) -> Array:
    """The indices of the nearly level pairs that lie along the fan which suits most of them."""
    (x0, y0), (x1, y1) = ends.transpose(1, 2, 0)
    near = np.flatnonzero(np.abs(y1 - y0) < FAN_RISE + FAN_SLOPE * (x1 - x0))
    if not len(near):
        return near
    run, rise, y = (x1 - x0)[near], (y1 - y0)[near], (y0 + y1)[near] / 2
    a, b = (grid.ravel() for grid in np.meshgrid(FAN_TILTS, FAN_SPREADS))
    across = rise - (a[:, None] + b[:, None] * y / max(np.abs(y).max(), FAN_REACH)) * run
    agreement = np.exp(-(across**2) / SCATTER) @ np.sqrt(weights[near])
    best = np.argmax(agreement * (1 - FAN_DISCOUNT * np.abs(b)))
    return np.asarray(near[np.abs(across[best]) < INLIER_RISE + INLIER_SLOPE * run])


def fit_fan(ends: Array, weights: Array, size: float) -> tuple[float, float]:
    """Fit slope = a + b·y to segments, by least squares that mistrusts outliers and large a, b."""
    run, rise = (ends[:, 1] - ends[:, 0]).T / size
    terms = np.column_stack([run, run * ends[:, :, 1].mean(axis=1) / size])
    fit, weights = np.zeros(2), weights / (weights.mean() if len(weights) else 1)
    for _ in range(FIT_ROUNDS):
        weighted = terms.T * (weights / (1 + ((rise - terms @ fit) / OUTLIER_RISE) ** 2))
        fit = np.linalg.solve(weighted @ terms + FIT_RIDGE, weighted @ rise)
    return float(fit[0]), float(fit[1] / size)
