"""The connected pieces of ink on a sheet, and the clean crop of any group of them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.reading.page.paper import FAINTEST, Sheet

SMALLEST = 8  # nothing lower than this many pixels can be a digit
NO_INK = np.zeros((1, 1), np.uint8)


@dataclass(frozen=True)
class Marks:
    """Pieces of ink, one a row. `label` is a piece's number in the image `labels`."""

    sheet: Sheet
    labels: Array
    facts: Array

    def __len__(self) -> int:
        return len(self.facts)

    def __getitem__(self, which: Array | slice) -> "Marks":
        return Marks(self.sheet, self.labels, self.facts[which])

    @property
    def boxes(self) -> Array:
        return self.facts[:, :4]

    @property
    def left(self) -> Array:
        return self.facts[:, 0]

    @property
    def top(self) -> Array:
        return self.facts[:, 1]

    @property
    def right(self) -> Array:
        return self.facts[:, 2]

    @property
    def bottom(self) -> Array:
        return self.facts[:, 3]

    @property
    def centre(self) -> Array:
        return self.facts[:, 4:6]

    @property
    def area(self) -> Array:
        return self.facts[:, 6]

    @property
    def shade(self) -> Array:
        return self.facts[:, 7]

    @property
    def pen(self) -> Array:
        return self.facts[:, 8]

    @property
    def label(self) -> Array:
        return self.facts[:, 9].astype(np.int32)

    @cached_property
    def width(self) -> Array:
        return np.asarray(self.right - self.left)

    @cached_property
    def height(self) -> Array:
        return np.asarray(self.bottom - self.top)

    @cached_property
    def cut(self) -> Array:
        """Which pieces touch the picture's edge."""
        sides = np.stack([self.centre] * 4, axis=1)
        sides[:, [0, 1, 2, 3], [0, 1, 0, 1]] = self.boxes
        return np.asarray(self.sheet.margin(sides).min(axis=1) < 1)

    @cached_property
    def could_be_digit(self) -> Array:
        """Which pieces are neither specks, blots nor dashes."""
        drawn = np.maximum(self.height, self.width) >= 2.2 * self.pen
        return np.asarray((self.height >= SMALLEST) & drawn & (self.height > 1.7 * self.pen))

    def bounds(self) -> tuple[float, float, float, float]:
        left, top = self.facts[:, :2].min(axis=0).tolist()
        right, bottom = self.facts[:, 2:4].max(axis=0).tolist()
        return left, top, right, bottom

    def usual_height(self) -> float:
        """The height of a typical digit, or 0 if no piece could be one."""
        tall = self[self.could_be_digit]
        weights = np.minimum(tall.area / tall.pen, 4 * tall.height) * tall.shade
        return weighted_median(tall.height, weights * np.where(tall.cut, 0.3, 1))

    def ink(self) -> Bytes:
        """These pieces alone, each stretched to full contrast, in a tight crop."""
        if not len(self):
            return NO_INK
        return _paint(self.sheet.dark, self.labels, self.facts)


def weighted_median(values: Array, weights: Array) -> float:
    if not len(values):
        return 0.0
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(total, total[-1] / 2)]])


def find_marks(sheet: Sheet) -> Marks:
    """Label the ink: whatever stands well clear of the grain, and all that is joined to it."""
    mask = _threshold(sheet.dark, sheet.grain)
    count, labels = cv2.connectedComponents(mask, connectivity=8, ltype=cv2.CV_32S)
    return Marks(sheet, labels, _measure(sheet.dark, sheet.grain, labels, count))


def _threshold(dark: Bytes, grain: Bytes) -> Bytes:
    """Ink is above the grain, and not far fainter than the darkest ink right beside it."""
    nearby = cv2.dilate(dark, np.ones((7, 7), np.uint8))
    floor = cv2.max(
        cv2.convertScaleAbs(grain, alpha=0.8, beta=8), cv2.convertScaleAbs(nearby, alpha=0.3)
    )
    return np.asarray(cv2.compare(dark, floor, cv2.CMP_GT), np.uint8)


@kernel
def _measure(dark: Array, grain: Array, labels: Array, count: int) -> Array:
    """The facts of each piece that is dark enough, in the order of the properties of `Marks`."""
    height, width = labels.shape
    sums = np.zeros((count, 12))
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            if label == 0:
                continue
            row, value = sums[label], float(dark[y, x])
            if row[6] == 0:
                row[0], row[1] = x, y
            row[0], row[2], row[3] = min(row[0], x), max(row[2], x + 1), y + 1
            row[4] += x + 0.5
            row[5] += y + 0.5
            row[6] += 1
            row[7] += value**3
            row[8] += (x == 0 or labels[y, x - 1] == 0) + (y == 0 or labels[y - 1, x] == 0)
            row[9] += value**2
            row[10] += grain[y, x]
            row[11] = max(row[11], value)
    facts, kept = np.empty((count, 10)), 0
    for label in range(1, count):
        row = sums[label]
        area, shade = row[6], row[7] / row[9]
        if area >= 3 and row[11] > FAINTEST + 6 + 1.6 * row[10] / area and shade > FAINTEST + 2:
            fact = facts[kept]
            fact[0], fact[1], fact[2], fact[3] = row[0], row[1], row[2], row[3]
            fact[4], fact[5], fact[6], fact[7] = row[4] / area, row[5] / area, area, shade
            fact[8], fact[9] = 1.25 * area / row[8], label
            kept += 1
    return facts[:kept]


@kernel
def _paint(dark: Array, labels: Array, facts: Array) -> Bytes:
    height, width = dark.shape
    left, top, right, bottom, usual, total = width, height, 0, 0, 0.0, 0.0
    for fact in facts:
        left, top = min(left, int(fact[0])), min(top, int(fact[1]))
        right, bottom = max(right, int(fact[2])), max(bottom, int(fact[3]))
        usual, total = usual + fact[7] * fact[6], total + fact[6]
    ink = np.zeros((bottom - top + 2, right - left + 2), np.uint8)
    for fact in facts:
        full = max(fact[7], 0.75 * usual / total)
        for y in range(int(fact[1]), int(fact[3])):
            for x in range(int(fact[0]), int(fact[2])):
                if labels[y, x] != fact[9]:
                    continue
                for v in range(max(0, y - 1), min(height, y + 2)):  # and the stroke's soft rim
                    for u in range(max(0, x - 1), min(width, x + 2)):
                        if labels[v, u] == 0 or (u == x and v == y):
                            value = 255 * (dark[v, u] / full - 0.15) / 0.8
                            ink[v - top + 1, u - left + 1] = min(255.0, max(0.0, value))
    return ink
