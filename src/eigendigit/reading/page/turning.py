"""Deciding which way up a page is, by how well its digits read."""

import numpy as np

from eigendigit.reading.page.marks import Marks
from eigendigit.reading.recognition.reader import Reader, Reading

SAMPLE = 20


def best_turn(marks: Marks, reader: Reader) -> tuple[int, bool]:
    """The quarter turns, as `np.rot90` counts them, that set the page upright; and if it is sure.

    A page of 0, 1, 6, 8 and 9 reads as well upside down, so it stays as given.
    """
    long, short = np.maximum(marks.width, marks.height), np.minimum(marks.width, marks.height)
    drawn = (long > 3 * marks.pen) & (long > 10) & (short > 0.25 * long) & ~marks.cut
    if drawn.sum() < 2:
        return 0, True
    usual = np.quantile(long[drawn], 0.6)
    chosen = np.flatnonzero(drawn & (long > 0.6 * usual) & (long < 3 * usual))
    chosen = chosen[np.linspace(0, len(chosen) - 1, min(len(chosen), SAMPLE)).astype(np.intp)]
    inks = [marks[i : i + 1].ink() for i in chosen]
    turned = [np.ascontiguousarray(np.rot90(ink, turns)) for turns in range(4) for ink in inks]
    scores = np.reshape([legibility(reading) for reading in reader.read(turned)], (4, -1))
    gains = (scores - scores[0]).sum(axis=1)
    best = int(gains.argmax())
    needed = 0.9 + 0.06 * len(inks)
    if gains[best] < needed or scores[best].mean() < 0.55:
        return 0, gains[best] < 0.8 * needed or scores[best].mean() < 0.55
    return best, bool(gains[best] - np.delete(gains, best).max() > 0.6 * needed)


def legibility(reading: Reading) -> float:
    """The confidence for each character, or 0 if the ink is no number."""
    return float(reading.confidence ** (1 / len(reading.text))) if reading.text else 0.0
