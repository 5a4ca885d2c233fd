"""Deciding which way up a page is, by how well its digits read."""

import numpy as np

from eigendigit.page.marks.marks import Marks
from eigendigit.recognition.reader import Reader, Reading

SAMPLE = 24


def likely_turns(marks: Marks, reader: Reader) -> list[int]:
    """The quarter turns, as `np.rot90` counts them, in which a sample of single marks reads better.

    A page of 0, 1, 6, 8 and 9 reads as well upside down, so it has none.
    """
    long, short = np.maximum(marks.width, marks.height), np.minimum(marks.width, marks.height)
    drawn = (long > 3 * marks.pen) & (long > 10) & (short > 0.25 * long) & ~marks.cut
    if drawn.sum() < 2:
        return []
    usual = np.quantile(long[drawn], 0.6)
    chosen = np.flatnonzero(drawn & (long > 0.6 * usual) & (long < 3 * usual))
    chosen = chosen[:: 1 + len(chosen) // SAMPLE]
    if not len(chosen):
        return []
    inks = [marks[i : i + 1].ink() for i in chosen]
    lying = np.mean(marks.width[chosen] > marks.height[chosen]) > 0.45
    ways = [0, 1, 2, 3] if lying or len(inks) < 6 else [0, 2]
    turned = [np.ascontiguousarray(np.rot90(ink, turns)) for turns in ways for ink in inks]
    scores = [legibility(reading) for reading in reader.read(turned)]
    totals = np.reshape(scores, (len(ways), -1)).sum(axis=1)
    if totals.max() < 0.8 * len(inks) and _run_upright(marks[drawn][:200]):
        return [1, 3]  # too tilted to read singly
    least = max(totals[0] + 0.1 + 0.02 * len(inks), totals.max() - 1, 0.5 * len(inks))
    return [turns for turns, total in zip(ways, totals, strict=True) if total > least]


def _run_upright(marks: Marks) -> bool:
    """Whether most marks have their nearest neighbour above or below them."""
    offsets = np.abs(marks.centre[:, None] - marks.centre)
    nearest = np.argsort(np.hypot(*offsets.T), axis=1)[:, 1]
    across, down = offsets[np.arange(len(marks)), nearest].T
    return len(marks) > 5 and bool(np.mean(down > across) > 0.75)


def digits_read(readings: list[Reading]) -> float:
    """About how many digits were read rightly. Words, which read badly, add next to nothing."""
    return sum(len(reading.text) * legibility(reading) ** 4 for reading in readings)


def legibility(reading: Reading) -> float:
    """The confidence for each character, or 0 if the ink is no number."""
    return float(reading.confidence ** (1 / len(reading.text))) if reading.text else 0.0
