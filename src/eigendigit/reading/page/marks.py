"""The connected pieces of ink on a sheet, and the clean crop of any group of them."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.reading.page.sheet import FAINTEST, Sheet, square

SMALLEST = 8  # nothing lower than this many pixels can be a digit
NO_INK = np.zeros((1, 1), np.uint8)


class _Column:
    """Reads columns of `Marks.facts` by name."""

    def __init__(self, index: int | slice, flag: bool = False) -> None:
        self.index, self.flag = index, flag

    def __get__(self, marks: "Marks", owner: type) -> Array:
        values = marks.facts[:, self.index]
        return values > 0 if self.flag else values


@dataclass(frozen=True)
class Marks:
    """Pieces of ink, one a row of `facts`. `label` is a piece's number in the image `labels`."""

    sheet: Sheet
    labels: Array
    facts: Array

    boxes = _Column(slice(0, 4))
    left, top, right, bottom = _Column(0), _Column(1), _Column(2), _Column(3)
    centre = _Column(slice(4, 6))
    area, shade, pen, label = _Column(6), _Column(7), _Column(8), _Column(9)
    grain, width, height = _Column(10), _Column(11), _Column(12)
    could_be_digit = _Column(13, flag=True)  # neither a speck, a blot nor a dash
    cut = _Column(14, flag=True)  # touches the picture's edge
    aside = _Column(15, flag=True)  # lies on the desk, and is unlike the writing on the sheet
    near_desk = _Column(16, flag=True)
    shared = _Column(17, flag=True)  # may belong, in part, to the next line or cell

    def __len__(self) -> int:
        return len(self.facts)

    def __getitem__(self, which: Array | slice) -> "Marks":
        return Marks(self.sheet, self.labels, self.facts[which])

    def bounds(self) -> tuple[float, float, float, float]:
        left, top, right, bottom = self.boxes.T.tolist()
        return min(left), min(top), max(right), max(bottom)

    def usual_height(self) -> float:
        """The height of a typical digit, or 0 if no piece could be one."""
        return _quantile_of_digits(self.facts, 12, 0.5)

    def usual_shade(self) -> float:
        return _quantile_of_digits(self.facts, 7, 0.5)

    def usual_pen(self) -> float:
        return _quantile_of_digits(self.facts, 8, 0.5)

    def small_height(self) -> float:
        """The height of the smaller writing."""
        return _quantile_of_digits(self.facts, 12, 0.25)

    def pixels(self, index: int) -> Array:
        """The (x, y) of each pixel of one piece."""
        left, top, right, bottom = self.boxes[index].astype(int)
        own = self.labels[top:bottom, left:right] == self.label[index]
        return np.asarray(np.argwhere(own)[:, ::-1] + (left, top))

    def with_parts(self, kept: Array, parts: list[tuple[int, Array]]) -> "Marks":
        """The kept pieces, then a new one for each (piece, some of its pixels)."""
        if not parts:
            return self[kept]
        labels, facts = self.labels.copy(), self.facts[[index for index, _ in parts]]
        for label, (fact, (_, points)) in enumerate(
            zip(facts, parts, strict=True), labels.max() + 1
        ):
            labels[points[:, 1], points[:, 0]] = fact[9] = label
            fact[:7] = (
                *points.min(axis=0),
                *points.max(axis=0) + 1,
                *points.mean(axis=0),
                len(points),
            )
            fact[11:13] = fact[2:4] - fact[:2]
        facts[:, 17] = 1
        return Marks(self.sheet, labels, np.concatenate([self.facts[kept], facts]))

    def flagged_as_shared(self, which: Array) -> "Marks":
        facts = self.facts.copy()
        facts[which, 17] = 1
        return Marks(self.sheet, self.labels, facts)

    def ink(self) -> Bytes:
        """These pieces alone, each stretched to full contrast, in a tight crop."""
        return _paint(self.sheet.dark, self.labels, self.facts) if len(self) else NO_INK


@kernel
def _quantile_of_digits(facts: Array, column: int, share: float) -> float:
    """A quantile of one column, among digit-like pieces, weighted by how much ink each has."""
    weights, total, high = np.empty(len(facts)), 0.0, 0.0
    for i in range(len(facts)):
        weights[i] = (
            facts[i, 13] * min(facts[i, 6] / facts[i, 8], 4 * facts[i, 12]) * facts[i, 7] ** 2
        )
        weights[i] *= 0.2 if facts[i, 14] + facts[i, 15] > 0 else 1.0
        total, high = total + weights[i], max(high, facts[i, column])
    low = 0.0
    while total > 0 and high - low > 0.01:  # bisection, since Numba is slow to compile a sort
        middle, below = (low + high) / 2, 0.0
        for i in range(len(facts)):
            below += weights[i] * (facts[i, column] <= middle)
        low, high = (middle, high) if below < share * total else (low, middle)
    return high if total > 0 else 0.0


def find_marks(sheet: Sheet) -> Marks:
    """Label the ink: whatever stands well clear of the grain, and all that is joined to it."""
    mask = _threshold(sheet.dark, sheet.grain)
    count, labels = cv2.connectedComponents(mask, connectivity=8, ltype=cv2.CV_32S)
    marks = Marks(sheet, labels, _measure(sheet.dark, sheet.grain, labels, count))
    sides = np.repeat(marks.centre[:, None], 4, axis=1)
    sides[:, [0, 1, 2, 3], [0, 1, 0, 1]] = marks.boxes
    marks.facts[:, 14] = sheet.margin(sides).min(axis=1) < 1
    if not sheet.desk.any():
        return marks
    aside = sheet.on_desk(sides).sum(axis=1) >= 2
    reach = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]]) * max(sheet.dark.shape) / 50
    aside |= marks.grain > 3 * _quantile_of_digits(marks[~aside].facts, 10, 0.3) + 12
    # A desk may really be a deep shadow or a second sheet, so clear writing on it is kept.
    written = marks[~aside]
    shade, height = written.usual_shade(), written.usual_height()
    clear = marks.shade > np.maximum(max(0.45 * shade, 30), 2.5 * marks.grain)
    alike = (marks.shade > 0.55 * shade) & (marks.shade > 3 * marks.grain) & ~marks.cut
    marks.facts[:, 15] = aside & ~(alike & (marks.height < 1.5 * height))
    marks.facts[:, 16] = aside | sheet.on_desk(sides + reach).any(axis=1)
    return marks[~aside | clear]


def _threshold(dark: Bytes, grain: Bytes) -> Bytes:
    """Ink is above the grain, and not far fainter than the darkest ink right beside it."""
    nearby = cv2.dilate(dark, square(7))
    floor = cv2.max(
        cv2.convertScaleAbs(grain, alpha=0.8, beta=8), cv2.convertScaleAbs(nearby, alpha=0.27)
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
    facts, kept = np.zeros((count, 18)), 0
    for label in range(1, count):
        row = sums[label]
        area, shade = row[6], row[7] / row[9]
        pen = 1.25 * area / row[8]
        if shade < min(70, 7 * pen) and area < 7 * pen**2 and area < 0.1 * dark.size:
            continue  # soft and stubby: the tip of a shadow
        if area >= 3 and row[11] > FAINTEST + 6 + 1.6 * row[10] / area and shade > FAINTEST + 2:
            fact = facts[kept]
            fact[0], fact[1], fact[2], fact[3] = row[0], row[1], row[2], row[3]
            fact[4], fact[5], fact[6], fact[7] = row[4] / area, row[5] / area, area, shade
            fact[8], fact[9] = pen, label
            wide, tall = row[2] - row[0], row[3] - row[1]
            fact[10], fact[11], fact[12] = row[10] / area, wide, tall
            fact[13] = tall >= max(SMALLEST, 1.7 * pen) and max(wide, tall) >= 2.2 * pen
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
                            value = 255 * (dark[v, u] / full - 0.12) / 1.03
                            ink[v - top + 1, u - left + 1] = min(255.0, max(0.0, value))
    return ink
