"""The connected pieces of ink on a sheet, and the clean crop of any group of them."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.page.paper.sheet import FAINTEST, Sheet, square

SMALLEST = 8  # nothing lower than this many pixels can be a digit
NO_INK = np.zeros((1, 1), np.uint8)

# The columns of a table of marks, for the kernels.
LEFT, TOP, RIGHT, BOTTOM, X, Y, AREA, SHADE, PEN, LABEL, GRAIN, WIDTH, HEIGHT = range(13)
DRAWN, CUT, ASIDE, NEAR_DESK, SHARED, COLUMNS = range(13, 19)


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

    boxes = _Column(slice(LEFT, BOTTOM + 1))
    left, top, right, bottom = _Column(LEFT), _Column(TOP), _Column(RIGHT), _Column(BOTTOM)
    centre = _Column(slice(X, Y + 1))
    area, shade, pen, label = _Column(AREA), _Column(SHADE), _Column(PEN), _Column(LABEL)
    grain, width, height = _Column(GRAIN), _Column(WIDTH), _Column(HEIGHT)
    could_be_digit = _Column(DRAWN, flag=True)  # neither a speck, a blot nor a dash
    cut = _Column(CUT, flag=True)  # touches the picture's edge
    aside = _Column(ASIDE, flag=True)  # lies on the desk, and is unlike the writing on the sheet
    near_desk = _Column(NEAR_DESK, flag=True)
    shared = _Column(SHARED, flag=True)  # may belong, in part, to the next line or cell

    def __len__(self) -> int:
        return len(self.facts)

    def __getitem__(self, which: Array | slice) -> "Marks":
        return Marks(self.sheet, self.labels, self.facts[which])

    def bounds(self) -> tuple[float, float, float, float]:
        left, top, right, bottom = self.boxes.T.tolist()
        return min(left), min(top), max(right), max(bottom)

    def usual_height(self) -> float:
        """The height of a typical digit, or 0 if no piece could be one."""
        return _quantile_of_digits(self.facts, HEIGHT, 0.5)

    def usual_shade(self) -> float:
        return _quantile_of_digits(self.facts, SHADE, 0.5)

    def usual_pen(self) -> float:
        return _quantile_of_digits(self.facts, PEN, 0.5)

    def without_ghosts(self) -> "Marks":
        """Without what is so faint beside the rest that it must be rubbed out or on the back."""
        return self[self.shade > min(0.22 * self.usual_shade(), 32)]

    def large_height(self) -> float:
        """The height of the largest writing."""
        return _quantile_of_digits(self.facts, HEIGHT, 0.98)

    def small_height(self) -> float:
        """The height of the smaller writing."""
        return _quantile_of_digits(self.facts, HEIGHT, 0.25)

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
        facts[:, LABEL] = labels.max() + 1 + np.arange(len(parts))
        for fact, (_, points) in zip(facts, parts, strict=True):
            labels[points[:, 1], points[:, 0]] = fact[LABEL]
            low, high = points.min(axis=0), points.max(axis=0) + 1
            fact[[LEFT, TOP]], fact[[RIGHT, BOTTOM]], fact[[WIDTH, HEIGHT]] = low, high, high - low
            fact[[X, Y]], fact[AREA] = points.mean(axis=0), len(points)
        facts[:, SHARED] = 1
        return Marks(self.sheet, labels, np.concatenate([self.facts[kept], facts]))

    def flagged_as_shared(self, which: Array) -> "Marks":
        facts = self.facts.copy()
        facts[which, SHARED] = 1
        return Marks(self.sheet, self.labels, facts)

    def ink(self) -> Bytes:
        """These pieces alone, each stretched to full contrast, in a tight crop."""
        return _paint(self.sheet.dark, self.labels, self.facts) if len(self) else NO_INK


@kernel
def _quantile_of_digits(facts: Array, column: int, share: float) -> float:
    """A quantile of one column, among digit-like pieces, weighted by how much ink each has."""
    weights, total, high = np.empty(len(facts)), 0.0, 0.0
    for i in range(len(facts)):
        length = min(facts[i, AREA] / facts[i, PEN], 4 * facts[i, HEIGHT])
        weights[i] = facts[i, DRAWN] * min(length, 10 * length**0.5) * facts[i, SHADE] ** 2
        weights[i] *= 0.2 if facts[i, CUT] + facts[i, ASIDE] > 0 else 1.0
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
    sides = marks.facts[:, [[LEFT, Y], [X, TOP], [RIGHT, Y], [X, BOTTOM]]]
    marks.facts[:, CUT] = sheet.margin(sides).min(axis=1) < 1
    # Where the sheet is only a part of the picture, its border can turn a shadow into a stroke.
    severed = ((marks.boxes <= 0) | (marks.boxes >= 2 * labels.shape[::-1])).any(
        axis=1
    ) & ~marks.cut
    if severed.any():
        marks, sides = marks[~severed], sides[~severed]
    if not sheet.desk.any():
        return marks
    aside = sheet.on_desk(sides).sum(axis=1) >= 2
    reach = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]]) * max(sheet.dark.shape) / 50
    aside |= marks.grain > 3 * _quantile_of_digits(marks[~aside].facts, GRAIN, 0.3) + 12
    # A desk may really be a deep shadow or a second sheet, so clear writing on it is kept.
    written = marks[~aside]
    shade, height = written.usual_shade(), written.usual_height()
    clear = marks.shade > np.maximum(max(0.45 * shade, 30), 2.5 * marks.grain)
    alike = (marks.shade > 0.55 * shade) & (marks.shade > 3 * marks.grain) & ~marks.cut
    marks.facts[:, ASIDE] = aside & ~(alike & (marks.height < 1.5 * height))
    marks.facts[:, NEAR_DESK] = aside | sheet.on_desk(sides + reach).any(axis=1)
    return marks[~aside | clear & ~(marks.cut & (marks.pen > 0.2 * marks.height))]


def _threshold(dark: Bytes, grain: Bytes) -> Bytes:
    """Ink is above the grain, and not far fainter than the darkest ink right beside it."""
    nearby = cv2.dilate(dark, square(7))
    floor = cv2.max(
        cv2.convertScaleAbs(grain, alpha=0.8, beta=8), cv2.convertScaleAbs(nearby, alpha=0.27)
    )
    return np.asarray(cv2.compare(dark, floor, cv2.CMP_GT), np.uint8)


@kernel
def _measure(dark: Array, grain: Array, labels: Array, count: int) -> Array:
    """The table of the pieces that are dark enough. A shade is a mean that favours the core."""
    facts = np.zeros((count, COLUMNS))
    edges, squares, peaks = np.zeros(count), np.zeros(count), np.zeros(count)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label == 0:
                continue
            fact, value = facts[label], float(dark[y, x])
            if fact[AREA] == 0:
                fact[LEFT], fact[TOP] = x, y
            fact[LEFT], fact[RIGHT] = min(fact[LEFT], x), max(fact[RIGHT], x + 1)
            fact[BOTTOM] = y + 1
            fact[X] += x + 0.5
            fact[Y] += y + 0.5
            fact[AREA] += 1
            fact[SHADE] += value**3
            fact[GRAIN] += grain[y, x]
            edges[label] += (x == 0 or labels[y, x - 1] == 0) + (y == 0 or labels[y - 1, x] == 0)
            squares[label] += value**2
            peaks[label] = max(peaks[label], value)
    kept = 0
    for label in range(1, count):
        fact = facts[label]
        area, wide, tall = fact[AREA], fact[RIGHT] - fact[LEFT], fact[BOTTOM] - fact[TOP]
        shade, pen = fact[SHADE] / squares[label], 1.25 * area / edges[label]
        fact[X], fact[Y], fact[GRAIN] = fact[X] / area, fact[Y] / area, fact[GRAIN] / area
        fact[SHADE], fact[PEN], fact[LABEL], fact[WIDTH], fact[HEIGHT] = (
            shade,
            pen,
            label,
            wide,
            tall,
        )
        fact[DRAWN] = tall >= max(SMALLEST, 1.7 * pen) and max(wide, tall) >= 2.2 * pen
        if shade < min(70, 7 * pen) and area < 7 * pen**2 and area < 0.1 * dark.size:
            continue  # soft and stubby: the tip of a shadow
        if area >= 3 and peaks[label] > FAINTEST + 6 + 1.6 * fact[GRAIN] and shade > FAINTEST + 2:
            for column in range(COLUMNS):
                facts[kept, column] = fact[column]
            kept += 1
    return facts[:kept]


@kernel
def _paint(dark: Array, labels: Array, facts: Array) -> Bytes:
    height, width = dark.shape
    left, top, right, bottom, usual, total = width, height, 0, 0, 0.0, 0.0
    for fact in facts:
        left, top = min(left, int(fact[LEFT])), min(top, int(fact[TOP]))
        right, bottom = max(right, int(fact[RIGHT])), max(bottom, int(fact[BOTTOM]))
        usual, total = usual + fact[SHADE] * fact[AREA], total + fact[AREA]
    ink = np.zeros((bottom - top + 2, right - left + 2), np.uint8)
    for fact in facts:
        full = max(fact[SHADE], 0.75 * usual / total)
        for y in range(int(fact[TOP]), int(fact[BOTTOM])):
            for x in range(int(fact[LEFT]), int(fact[RIGHT])):
                if labels[y, x] != fact[LABEL]:
                    continue
                for v in range(max(0, y - 1), min(height, y + 2)):  # and the stroke's soft rim
                    for u in range(max(0, x - 1), min(width, x + 2)):
                        if labels[v, u] == 0 or (u == x and v == y):
                            value = 255 * (dark[v, u] / full - 0.12) / 1.03
                            ink[v - top + 1, u - left + 1] = min(255.0, max(0.0, value))
    return ink
