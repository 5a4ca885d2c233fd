"""Completing a row of boxes: a wall that a digit hid from the tracer is found by the rhythm."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.ruling.junctions import junctions
from eigendigit.page.ruling.tracing import Lines


def with_missing_walls(dark: Bytes, level: Lines, upright: Lines, digit: float) -> Lines:
    """The uprights, and one more wherever an even row of short ones skips a beat that is dark."""
    short = upright[upright.length < 3.5 * digit]
    if len(short) < 3:
        return upright
    met = junctions(level, short)
    bases, walls = met[:, :2].astype(np.intp).T
    found = [upright]
    for base in np.flatnonzero(np.bincount(bases) > 2):
        own = np.flatnonzero((bases == base) & (short.stop[walls] - met[:, 3] < 0.3 * digit))
        own = own[np.argsort(met[own, 2])]
        for x, pitch in _skipped(met[own, 2], level.start[base], level.stop[base], digit):
            twin = own[np.abs(met[own, 2] - x).argmin()]
            across = x - met[twin, 2]
            wall = _moved(short[walls[twin : twin + 1]], across, across * level.slope[base])
            found.append(_if_drawn(dark, wall, 0.12 * pitch))
    return Lines(*map(np.concatenate, zip(*(vars(lines).values() for lines in found), strict=True)))


def _skipped(places: Array, start: float, stop: float, digit: float) -> list[tuple[float, float]]:
    """The beats from `start` to `stop` that are not among `places`, each with the pitch."""
    steps = np.diff(places)
    if len(steps) < 2 or (pitch := float(np.sort(steps)[(len(steps) - 1) // 2])) < 0.75 * digit:
        return []
    beats = steps / pitch
    if np.mean((np.abs(beats - beats.round()) < 0.15) & (beats > 0.5)) < 0.75:
        return []
    inner = [np.linspace(a, b, round((b - a) / pitch) + 1)[1:-1] for a, b in pairwise(places)]
    before = np.arange(places[0] - pitch, start - 0.15 * pitch, -pitch)
    after = np.arange(places[-1] + pitch, stop + 0.15 * pitch, pitch)
    return [(x, pitch) for x in np.concatenate([*inner, before[:3], after[:3]])]


def _moved(wall: Lines, across: float, down: float) -> Lines:
    path = (wall.path + across - down * wall.slope[0]).astype(np.float32)
    return replace(wall, start=wall.start + down, stop=wall.stop + down, path=path)


def _if_drawn(dark: Bytes, wall: Lines, leeway: float) -> Lines:
    """The wall, moved sideways by up to `leeway` onto a dark line; or no wall if there is none."""
    ys = np.arange(max(wall.start[0] + 2, 0), min(wall.stop[0] - 2, len(dark)))
    shifts = np.arange(-round(leeway), round(leeway) + 1)
    xs = np.clip(wall.at(ys[None]) + shifts[:, None], 0, dark.shape[1] - 1)
    shades = np.minimum(dark[ys.astype(np.intp), xs.astype(np.intp)] / wall.shade, 1)
    if not len(ys) or (shades > 0.35).mean(axis=1).max() < 0.75:
        return wall[np.zeros(1, bool)]
    return _moved(wall, shifts[np.argmax(shades.mean(axis=1) - 0.02 * np.abs(shifts))], 0)
