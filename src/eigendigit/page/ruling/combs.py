"""Rows of one-digit boxes, whose walls are known by their even spacing, the pitch."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.ruling.junctions import junctions
from eigendigit.page.ruling.network import LINE_STRIDE, Network
from eigendigit.page.ruling.tracing import Lines

LEAST_WALLS = 3
LEAST_PITCH = 0.75  # digit heights: closer uprights are 1s
TALLEST_WALL = 3.5  # digit heights: a taller one is a table's, or the paper's

# Ticks: the walls of boxes that are open at the top.
TICK_LEEWAY = 1.3  # times the usual, in being like the line that they stand on
TICK_PIXELS, TICK_OF_LENGTH = 2, 0.12  # added up: how far their lengths may differ
TICKS_WITHOUT_CORNER = 5  # fewer may be 1s on an underline
TICK_OFFSET = 0.13  # pitches, off a whole number of them
TICKS_EVEN = 0.7  # share of the steps between them that are so even

# A 1 that spans its box splits it in two.
PITCH_QUANTILE = 0.7  # of the row's length, with the boxes sorted by width
SPLIT_BOX = 1.25  # pitches: both parts together are narrower

# A wall that a digit hid from the tracer.
FOOT = 0.3  # digit heights: the others reach no further below the line that they stand on
WALL_OFFSET = 0.15  # pitches, off a whole number of them
WALLS_EVEN = 0.75  # share of the steps between them that are so even
MOST_BEYOND = 3  # missing walls that are tried past each end
SEARCH = 0.12  # pitches, each way
SEARCH_COST = 0.02  # of a wall's shade, for each pixel that it is moved
END_PIXELS = 2  # left out at each end, where the level lines are
DRAWN_SHADE = 0.35  # of the next wall's
DRAWN_SHARE = 0.75  # of its length that is so dark


def ticks(net: Network, long: Array, straight: Array, digit: float) -> Array:
    """The evenly spaced, equal uprights that stand on a long line, in a row of open boxes."""
    found = np.zeros_like(long)
    if len(net.line) < 2 * LEAST_WALLS:
        return found
    stands = net.mirrored(net.at_end[:, 1]) & net.alike(TICK_LEEWAY) & straight[net.other]
    for base in np.flatnonzero(long & net.is_level & (net.count(stands) >= LEAST_WALLS)):
        own = np.flatnonzero(stands & (net.line == base))
        lengths = net.length[net.other[own]]
        own = own[np.abs(lengths - np.median(lengths)) < TICK_PIXELS + TICK_OF_LENGTH * lengths]
        own = own[np.argsort(net.place[own])]
        if len(own) < (LEAST_WALLS if net.at_corner[own].any() else TICKS_WITHOUT_CORNER):
            continue
        pitch, even = _pitch(net.place[own], TICK_OFFSET)
        if pitch > LEAST_PITCH * digit and even.mean() > TICKS_EVEN:
            found[net.other[own[np.append(even, False) | np.append(False, even)]]] = True
    return found


def split_boxes(net: Network, walls: Array, ones: Array) -> Array:
    """Those of `ones` that split one box of an even row of boxes in two."""
    before, after = net.spacing(walls)
    splits = np.zeros(len(walls), bool)
    for line in np.unique(net.line[ones[net.other]]):
        own = (net.line == line) & walls[net.other]
        widths = np.sort(after[own & (after < LINE_STRIDE / 2)])
        if len(widths) >= LEAST_WALLS:
            pitch = widths[np.searchsorted(np.cumsum(widths), PITCH_QUANTILE * widths.sum())]
            splits[net.other[own & (before + after < SPLIT_BOX * pitch)]] = True
    return np.asarray(splits & ones)


def with_missing_walls(dark: Bytes, level: Lines, upright: Lines, digit: float) -> Lines:
    """The uprights, and one more wherever an even row of short ones skips a place that is dark."""
    short = upright[upright.length < TALLEST_WALL * digit]
    if len(short) < LEAST_WALLS:
        return upright
    met = junctions(level, short)
    bases, walls = met[:, :2].astype(np.intp).T
    found = upright
    for base in np.flatnonzero(np.bincount(bases) >= LEAST_WALLS):
        own = np.flatnonzero((bases == base) & (short.stop[walls] - met[:, 3] < FOOT * digit))
        own = own[np.argsort(met[own, 2])]
        for x, pitch in _skipped(met[own, 2], level.start[base], level.stop[base], digit):
            twin = own[np.abs(met[own, 2] - x).argmin()]
            across = x - met[twin, 2]
            wall = _moved(short[walls[twin : twin + 1]], across, across * level.slope[base])
            found += _if_drawn(dark, wall, SEARCH * pitch)
    return found


def _pitch(places: Array, offset: float) -> tuple[float, Array]:
    """The median step between sorted places, and which steps are a whole number of those."""
    steps = np.diff(places)
    pitch = float(np.sort(steps)[(len(steps) - 1) // 2])
    if not pitch:
        return 0, np.zeros(len(steps), bool)
    boxes = steps / pitch
    return pitch, (np.abs(boxes - boxes.round()) < offset) & (boxes.round() > 0)


def _skipped(places: Array, start: float, stop: float, digit: float) -> list[tuple[float, float]]:
    """Where, from `start` to `stop`, an even row lacks a wall; each with the pitch."""
    if len(places) < LEAST_WALLS:
        return []
    pitch, even = _pitch(places, WALL_OFFSET)
    if pitch < LEAST_PITCH * digit or even.mean() < WALLS_EVEN:
        return []
    inner = [np.linspace(a, b, round((b - a) / pitch) + 1)[1:-1] for a, b in pairwise(places)]
    before = np.arange(places[0] - pitch, start - WALL_OFFSET * pitch, -pitch)[:MOST_BEYOND]
    after = np.arange(places[-1] + pitch, stop + WALL_OFFSET * pitch, pitch)[:MOST_BEYOND]
    return [(x, pitch) for x in np.concatenate([*inner, before, after])]


def _moved(wall: Lines, across: float, down: float) -> Lines:
    path = (wall.path + across - down * wall.slope[0]).astype(np.float32)
    return replace(wall, start=wall.start + down, stop=wall.stop + down, path=path)


def _if_drawn(dark: Bytes, wall: Lines, leeway: float) -> Lines:
    """The wall, moved sideways by up to `leeway` onto a dark line; or no wall if there is none."""
    ys = np.arange(max(wall.start[0] + END_PIXELS, 0), min(wall.stop[0] - END_PIXELS, len(dark)))
    shifts = np.arange(-round(leeway), round(leeway) + 1)
    xs = np.clip(wall.at(ys[None]) + shifts[:, None], 0, dark.shape[1] - 1)
    shades = np.minimum(dark[ys.astype(np.intp), xs.astype(np.intp)] / wall.shade, 1)
    if not len(ys) or (shades > DRAWN_SHADE).mean(axis=1).max() < DRAWN_SHARE:
        return wall[np.zeros(1, bool)]
    return _moved(wall, shifts[np.argmax(shades.mean(axis=1) - SEARCH_COST * np.abs(shifts))], 0)
