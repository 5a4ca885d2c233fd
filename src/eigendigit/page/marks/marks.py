"""The connected pieces of ink on a sheet, and the clean crop of any group of them."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.features.runs import PIECE, ROW, START, STOP, runs_of
from eigendigit.page.paper.sheet import FAINTEST, Sheet, square

NO_INK = np.zeros((1, 1), np.uint8)

# Which pixels are ink.
INK_OVER_GRAIN = 0.8  # times the grain
INK_MARGIN = 8  # shades more than that
HALO_WINDOW = 7  # pixels
HALO_SHADE = 0.27  # of the darkest in that window: anything fainter is blur, which joins digits

# Which pieces are marks.
LEAST_AREA = 3  # pixels
LEAST_SHADE = FAINTEST + 2  # shades
LEAST_PEAK = FAINTEST + 6  # shades
PEAK_OVER_GRAIN = 1.6  # times the grain, on top of that
PEN_OF_EDGES = 1.25  # a stroke's width over its area per left or top edge, for an average slant
# The tip of a shadow is soft and stubby.
TIP_SHADE = 70  # shades, at most
TIP_SOFTNESS = 7  # shades per pixel of its width, at most
TIP_AREA = 7  # squared pen widths, at most
TIP_SHARE = 0.1  # of the sheet: more is a digit that fills its picture
# So is a stroke of blurred writing, but that is in the same pen as the rest.
STROKE_PEN = 1.8  # of the writing's, at most

# Which marks could be digits, and not specks, blots or dashes.
SMALLEST = 8  # pixels of height
DIGIT_HEIGHT = 1.7  # pen widths
DIGIT_LENGTH = 2.2  # pen widths, either way

# Which marks are surely drawn.
LEGIBLE_HEIGHT = 10  # pixels
BENT_LENGTH = 1.45  # a stroke's length over the longer side of its box
BENT_PENS = 3, 25  # its height in pen widths: between a blot's and a hair's

# A mark's weight in measuring the writing is its stroke's length, but a scribble must not win.
LONGEST_STROKE = 4  # its own heights
FULL_LENGTH = 100  # pixels: beyond this only the square root counts
OUTER_WEIGHT = 0.2  # for a mark on the desk or the picture's edge
PRECISION = 0.01  # of a quantile, in its own unit
SMALL_QUANTILE, LARGE_QUANTILE = 0.25, 0.98  # of the heights

# Ghosts: what was rubbed out, or shows through from the back.
GHOST_SHARE = 0.22  # of the writing's shade
GHOST_SHADE = 32  # shades: anything darker may be pencil beside black ink

# Marks beside the paper.
SIDES_ON_DESK = 2  # of a mark's four
SIDE_IN_NEAR = 50  # the sheet's longer side, over the distance that is near the desk
# A desk may really be a deep shadow or a second sheet, so clear writing on it is kept.
CLEAR_SHARE = 0.45  # of the writing's shade
CLEAR_SHADE = 30  # shades
CLEAR_OVER_GRAIN = 2.5  # times its grain
# If it is just like the other writing, it is not even in doubt.
ALIKE_SHARE = 0.55  # of the writing's shade
ALIKE_OVER_GRAIN = 3  # times its grain
ALIKE_HEIGHT = 1.5  # digit heights, at most

# Stretching a mark to full contrast.
FULL_SHARE = 0.75  # of the group's shade: a fainter mark stays fainter
PAPER_LEVEL = 0.12  # of the mark's shade: this becomes 0
INK_RANGE = 1.03  # of the mark's shade: this much more becomes 255

# The columns of a table of marks, for the kernels.
LEFT, TOP, RIGHT, BOTTOM, X, Y, AREA, SHADE, PEN, LABEL, GRAIN, WIDTH, HEIGHT = range(13)
DRAWN, CUT, ASIDE, NEAR_DESK, SHARED, TIP, COLUMNS = range(13, 20)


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
        """How dark a typical digit is."""
        return _quantile_of_digits(self.facts, SHADE, 0.5)

    def usual_pen(self) -> float:
        """How wide a typical digit's strokes are."""
        return _quantile_of_digits(self.facts, PEN, 0.5)

    def without_ghosts(self, shade: float | None = None) -> "Marks":
        """Without what is so faint beside the rest, or this shade, that it may be on the back."""
        return self[self.shade > min(GHOST_SHARE * (shade or self.usual_shade()), GHOST_SHADE)]

    def large_height(self) -> float:
        """The height of the largest writing."""
        return _quantile_of_digits(self.facts, HEIGHT, LARGE_QUANTILE)

    def broad_pen(self) -> float:
        """How wide the strokes of the boldest writing are."""
        return _quantile_of_digits(self.facts, PEN, LARGE_QUANTILE)

    def small_height(self) -> float:
        """The height of the smaller writing."""
        return _quantile_of_digits(self.facts, HEIGHT, SMALL_QUANTILE)

    def pixels(self, index: int) -> Array:
        """The (x, y) of each pixel of one piece."""
        own, corner = self._mask(index)
        return np.asarray(cv2.findNonZero(own).reshape(-1, 2) + corner)

    def hull(self, index: int) -> Array:
        """The convex outline of one piece, as OpenCV's points."""
        own, corner = self._mask(index)
        outlines = cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
        return cv2.convexHull(np.concatenate(outlines[0]))

    def _mask(self, index: int) -> tuple[Bytes, tuple[int, int]]:
        left, top, right, bottom = map(int, self.boxes[index].tolist())
        own = self.labels[top:bottom, left:right] == int(self.label[index])
        return own.view(np.uint8), (left, top)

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
        length = min(facts[i, AREA] / facts[i, PEN], LONGEST_STROKE * facts[i, HEIGHT])
        length = min(length, np.sqrt(FULL_LENGTH * length))
        weights[i] = facts[i, DRAWN] * length * facts[i, SHADE] ** 2
        weights[i] *= OUTER_WEIGHT if facts[i, CUT] + facts[i, ASIDE] > 0 else 1.0
        total, high = total + weights[i], max(high, facts[i, column])
    low = 0.0
    while total > 0 and high - low > PRECISION:  # bisection, since Numba is slow to compile a sort
        middle, below = (low + high) / 2, 0.0
        for i in range(len(facts)):
            below += weights[i] * (facts[i, column] <= middle)
        low, high = (middle, high) if below < share * total else (low, middle)
    return high if total > 0 else 0.0


def find_marks(sheet: Sheet) -> Marks:
    """Label the ink: whatever stands well clear of the grain, and all that is joined to it.

    1. Threshold the darkness against the grain, and against the darkest ink nearby.
    2. Measure each connected piece, and drop those that are nowhere clearly ink.
    3. Flag those that the picture's edge cuts, and those on the desk.
    """
    count, runs = runs_of(_threshold(sheet.dark, sheet.grain))
    labels = np.zeros(sheet.dark.shape, np.int32)
    facts = _measure(sheet.dark, sheet.grain, runs, count, labels)
    marks = _without_tips(Marks(sheet, labels, facts))
    sides = marks.facts[:, [[LEFT, Y], [X, TOP], [RIGHT, Y], [X, BOTTOM]]]
    marks.facts[:, CUT] = sheet.margin(sides).min(axis=1) < 1
    return _without_desk(marks, sides) if sheet.desk.any() else marks


def are_bent(marks: Marks) -> Array:
    """Which marks bend as most digits and letters do, and as specks and fibres do not."""
    bent = marks.area > BENT_LENGTH * marks.pen * np.maximum(marks.width, marks.height)
    bent &= (marks.height > BENT_PENS[0] * marks.pen) & (marks.height < BENT_PENS[1] * marks.pen)
    return np.asarray(bent & (marks.height >= LEGIBLE_HEIGHT))


def _without_tips(marks: Marks) -> Marks:
    """Drop the soft, stubby marks, except those in the same pen as the writing."""
    tips = marks.facts[:, TIP] > 0
    if not tips.any():
        return marks
    return marks[~tips | (marks.pen < STROKE_PEN * marks[~tips].usual_pen())]


def _without_desk(marks: Marks, sides: Array) -> Marks:
    """Drop the desk's own marks, and flag the rest on it. `sides` has four (x, y) for each mark."""
    sheet = marks.sheet
    aside = sheet.on_desk(sides).sum(axis=1) >= SIDES_ON_DESK
    written = marks[~aside]
    shade, height = written.usual_shade(), written.usual_height()

    alike = (marks.shade > ALIKE_SHARE * shade) & (marks.shade > ALIKE_OVER_GRAIN * marks.grain)
    alike &= ~marks.cut & (marks.height < ALIKE_HEIGHT * height)
    reach = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]]) * max(sheet.dark.shape) / SIDE_IN_NEAR
    marks.facts[:, ASIDE] = aside & ~alike
    marks.facts[:, NEAR_DESK] = aside | sheet.on_desk(sides + reach).any(axis=1)

    clear = marks.shade > max(CLEAR_SHARE * shade, CLEAR_SHADE)
    clear &= marks.shade > CLEAR_OVER_GRAIN * marks.grain
    return marks[~aside | clear]


def _threshold(dark: Bytes, grain: Bytes) -> Bytes:
    """Ink is above the grain, and not far fainter than the darkest ink right beside it."""
    least = cv2.dilate(dark, square(HALO_WINDOW))  # and then in place: fresh memory is slow
    cv2.convertScaleAbs(least, least, HALO_SHADE)
    cv2.max(least, cv2.convertScaleAbs(grain, alpha=INK_OVER_GRAIN, beta=INK_MARGIN), least)
    return np.asarray(cv2.compare(dark, least, cv2.CMP_GT, least), np.uint8)


@kernel
def _measure(dark: Array, grain: Array, runs: Array, count: int, labels: Array) -> Array:
    """Fill in `labels`, and give the table of the pieces that are dark enough.

    A shade is a mean that favours the core.
    """
    facts = np.zeros((count, COLUMNS))
    edges, squares, peaks = np.zeros(count), np.zeros(count), np.zeros(count)
    for i in range(len(runs)):
        y, start, stop, label = runs[i, ROW], runs[i, START], runs[i, STOP], runs[i, PIECE]
        squared = cubed = rough = tops = peak = 0.0
        for x in range(np.uint64(start), np.uint64(stop)):
            value, labels[y, x] = float(dark[y, x]), label
            squared, cubed, peak = squared + value**2, cubed + value**3, max(peak, value)
            rough += grain[y, x]
            tops += y == 0 or labels[y - 1, x] == 0
        fact = facts[label]
        if fact[AREA] == 0:
            fact[LEFT], fact[TOP] = start, y
        fact[LEFT], fact[RIGHT] = min(fact[LEFT], start), max(fact[RIGHT], stop)
        fact[BOTTOM] = y + 1
        fact[X] += (stop - start) * (start + stop) / 2
        fact[Y] += (stop - start) * (y + 0.5)
        fact[AREA] += stop - start
        fact[SHADE] += cubed
        fact[GRAIN] += rough
        edges[label] += 1 + tops
        squares[label] += squared
        peaks[label] = max(peaks[label], peak)
    kept = 0
    for label in range(1, count):
        fact = facts[label]
        area, wide, tall = fact[AREA], fact[RIGHT] - fact[LEFT], fact[BOTTOM] - fact[TOP]
        shade, pen = fact[SHADE] / squares[label], PEN_OF_EDGES * area / edges[label]
        fact[X], fact[Y], fact[GRAIN] = fact[X] / area, fact[Y] / area, fact[GRAIN] / area
        fact[SHADE], fact[PEN], fact[LABEL] = shade, pen, label
        fact[WIDTH], fact[HEIGHT] = wide, tall
        high_enough = tall >= max(SMALLEST, DIGIT_HEIGHT * pen)
        fact[DRAWN] = high_enough and max(wide, tall) >= DIGIT_LENGTH * pen
        soft = shade < min(TIP_SHADE, TIP_SOFTNESS * pen)
        fact[TIP] = soft and area < TIP_AREA * pen**2 and area < TIP_SHARE * dark.size
        peaked = peaks[label] > LEAST_PEAK + PEAK_OVER_GRAIN * fact[GRAIN]
        if area >= LEAST_AREA and peaked and shade > LEAST_SHADE:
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
    stretched = np.empty(256, np.uint8)
    for fact in facts:
        full, label = max(fact[SHADE], FULL_SHARE * usual / total), int(fact[LABEL])
        for shade in range(256):
            stretched[shade] = min(255.0, max(0.0, 255 * (shade / full - PAPER_LEVEL) / INK_RANGE))
        for y in range(int(fact[TOP]), int(fact[BOTTOM])):
            rim = 0  # the first column whose rim this row has yet to paint
            for x in range(int(fact[LEFT]), int(fact[RIGHT])):
                if labels[y, x] != label:
                    continue
                ink[y - top + 1, x - left + 1] = stretched[dark[y, x]]
                for u in range(max(rim, x - 1), min(width, x + 2)):  # its soft rim
                    for v in range(max(0, y - 1), min(height, y + 2)):
                        if labels[v, u] == 0:
                            ink[v - top + 1, u - left + 1] = stretched[dark[v, u]]
                rim = x + 2
    return ink
