"""Synthetic fields: numbers, words and scribbles, with the owner of every pixel known."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from training.second.shapes import (
    PAD,
    SIZE,
    Hand,
    Shape,
    font_hand,
    shape_of_strokes,
)
from training.sources import HAND_FONTS, PRINT_FONTS
from training.synthetic.pen import draw_digit, smooth

T = TypeVar("T")

# What an owner may be, besides a digit or a mark.
NOISE, OTHER, LOOKALIKE = "~", "?", "!"

_CHARACTERS = string.digits + string.ascii_letters + "-.,#$%&*+=?@"
_LOOKALIKES = "OoIlSsZzgqbJij"
_LETTERS = "eeeeeettttaaaaoooiiinnnnsssrrrrhhhllddduuccmmmffywwgpbvkxjqz"
_ROWS, _BASELINE = 3 * SIZE, 2 * SIZE


@dataclass(frozen=True)
class Field:
    ink: Array
    owners: Array  # like the ink: an index into `kinds`
    kinds: str
    text: str  # empty if it is no number


@dataclass(frozen=True)
class Hands:
    scanned: list[Hand]
    shares: list[float]  # of the numbers, for each scanned hand; fonts and the pen have the rest
    signs: Hand
    fonts: float = 0.1


class Sheet:
    """A strip of paper on which shapes are written from left to right."""

    def __init__(self, characters: int, half: float, rng: np.random.Generator) -> None:
        self.distance = np.full((_ROWS, (2 * characters + 4) * SIZE), 9, np.float32)
        self.owners = np.zeros(self.distance.shape, np.uint8)
        self.strengths, self.kinds = [1.0], NOISE
        self.half, self.rng = half, rng
        self.edge = np.full(_ROWS, -99.0)  # how far right the ink reaches in each row
        self.right = SIZE
        self.boxes: list[tuple[int, int, int, int]] = []

    def write(
        self,
        shape: Shape,
        kind: str,
        size: tuple[float, float],
        gap: float,
        lift: float,
        half: float,
    ) -> None:
        """Put a shape `gap` pixels after the ink so far, tucking it in where there is room."""
        distance = cv2.resize(shape.distance.astype(np.float32), None, fx=size[0], fy=size[1])
        distance = distance * np.sqrt(size[0] * size[1])
        own = shape.half * np.sqrt(size[0] * size[1])
        distance = (
            distance - (np.clip(half - own, -0.45 * own, 1.6 if own else 9) if half else 0)
        )[:_ROWS]
        top = round(_BASELINE - (shape.rise - PAD) * size[1] - lift) - len(distance)
        top = min(max(top, 0), _ROWS - len(distance))
        solid = distance < 0.2
        rows = np.flatnonzero(solid.any(axis=1))
        if not len(rows):
            return
        starts = solid[rows].argmax(axis=1)
        ends = solid.shape[1] - solid[rows, ::-1].argmax(axis=1)
        apart = self.right - starts.min()
        tucked = max((self.edge[top + rows] - starts).max(), apart - 0.3 * SIZE)
        left = round(apart + (tucked - apart) * min(1, self.rng.uniform(0, 1.6)) + gap)
        self._put(distance, max(left, 0), top, kind, self.rng.uniform(0.85, 1))
        self.edge[top + rows] = np.maximum(self.edge[top + rows], left + ends)
        self.right = max(self.right, left + ends.max())
        self.boxes.append((left + starts.min(), top + rows[0], left + ends.max(), top + rows[-1]))

    def stroke(self, points: Array, kind: str, half: float, strength: float = 1.0) -> None:
        """Draw a curve through points given in pixels."""
        line = smooth(np.asarray(points, float))
        left, top = np.maximum(line.min(axis=0) - PAD, 0).astype(int)
        self._put(shape_of_strokes([line / SIZE]).distance - half, left, top, kind, strength)

    def point_on(self, index: int, across: float, down: float) -> Array:
        """The ink of a written shape that is nearest a place in its box."""
        left, top, right, bottom = self.boxes[index]
        y, x = np.nonzero(self.distance[top : bottom + 1, max(left, 0) : right] < 0.3)
        if not len(x):
            return np.array([left, top], float)
        nearest = np.argmin((x - across * (right - left)) ** 2 + (y - down * (bottom - top)) ** 2)
        return np.array([left + x[nearest], top + y[nearest]], float)

    def _put(self, distance: Array, left: int, top: int, kind: str, strength: float) -> None:
        window = np.s_[top : top + distance.shape[0], left : left + distance.shape[1]]
        there = self.distance[window]
        distance = distance[: there.shape[0], : there.shape[1]]
        nearer = distance < (np.where(there < 0.5, -9, there) if kind == NOISE else there)
        there[nearer] = distance[nearer]
        self.owners[window][nearer] = len(self.kinds)
        self.kinds += kind
        self.strengths.append(strength)

    def photograph(self, text: str, bend: float, slant: float) -> Field:
        """Bend, slant and shrink the sheet, and mostly make its ink uneven and blurred."""
        rng = self.rng
        wear = float(rng.random() > 0.2)
        height = rng.uniform(13, 24) if rng.random() < 0.25 else rng.uniform(24, 40)
        scale = min(1, max(height / SIZE, 0.6 / self.half)) if wear else 1
        rows, columns = _ROWS, min(int(self.right + 1.2 * SIZE), self.distance.shape[1])

        def waves(pitch: int) -> Array:
            knots = rng.standard_normal((rows // pitch + 2, columns // pitch + 2), np.float32)
            return cv2.resize(knots, (columns, rows), interpolation=cv2.INTER_CUBIC)

        y = np.arange(rows, dtype=np.float32)[:, None]
        x = np.arange(columns, dtype=np.float32)
        tilt = float(
            np.clip(
                rng.normal(0, 0.045 * min(bend + 0.2, 1)),
                -0.8 * SIZE / columns,
                0.8 * SIZE / columns,
            )
        )
        across = x + slant * (y - 1.5 * SIZE) + bend * waves(18)
        down = y + tilt * (x - columns / 2) + bend * waves(18)
        distance = cv2.remap(self.distance, across, down, cv2.INTER_LINEAR, borderValue=9)
        owners = cv2.remap(self.owners, across, down, cv2.INTER_NEAREST)
        ink = np.clip(0.5 - distance + waves(9) * (rng.uniform(0, 0.22) * wear * self.half), 0, 1)
        ink *= np.array(self.strengths, np.float32)[owners]
        ink *= np.clip(1 + wear * rng.uniform(0, 0.5) ** 2 * (waves(7) - 0.6), 0, 1.1)
        if rng.random() < 0.08:  # a rule was taken out, and some of the writing with it
            row = int(rng.uniform(1, 2.1) * SIZE)
            ink[row : row + rng.integers(1, 4)] *= rng.uniform(0, 0.4)
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.25, 0.65) / scale)
        ink = cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        ink *= 1 + wear * rng.uniform(0, 0.12) * rng.standard_normal(ink.shape, np.float32)
        ink = np.clip(ink / max(ink.max(), 1e-3) * rng.uniform(1, 1.5), 0, 1)
        owners = cv2.resize(owners, ink.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return Field((255 * ink).astype(np.uint8), owners, self.kinds, text)


def random_field(hands: Hands, rng: np.random.Generator) -> Field:
    kind = rng.random()
    if kind < 0.12:
        return _word(hands, rng)
    if kind < 0.125:
        return _lone_mark(rng)
    return _scribble(rng) if kind < 0.14 else _number(hands, rng, struck=kind < 0.17)


def _pick(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[rng.integers(len(items))]


def _pen(rng: np.random.Generator) -> float:
    return float(np.clip(rng.lognormal(np.log(1.5), 0.45), 0.45, 3.6))


def _text(rng: np.random.Generator) -> tuple[str, str]:
    """A number, and the flourish that follows it."""
    length = rng.choice(7, p=[0.24, 0.2, 0.18, 0.18, 0.13, 0.05, 0.02]) + 1
    text = "".join(_pick(string.digits, rng) for _ in range(length))
    if length > 2 and rng.random() < 0.15:
        text = text[: rng.integers(1, length - 1)].ljust(length, "0")
    if length > 1 and rng.random() < 0.35:
        at = rng.integers(1, length)
        text = text[:at] + _pick("......,,,,-", rng) + text[at:]
    sign = "-" if rng.random() < 0.08 else ""
    return sign + text, _pick([".", ".", ".", ".-", "-", ",", "="], rng) * (rng.random() < 0.15)


def _mark(mark: str, half: float, rng: np.random.Generator) -> tuple[Shape, float]:
    """A handwritten mark, and the half-width of its pen."""
    shake = rng.normal(0, 0.012, (3, 2))
    if mark == ".":
        points = rng.normal(0, rng.uniform(0.004, 0.035), (2, 2))
        rise = rng.normal(0.05, 0.08) if rng.random() < 0.93 else rng.uniform(0.2, 0.5)
        return shape_of_strokes([points], rise * SIZE), half * rng.uniform(
            1, 1.5
        ) + rng.exponential(0.5)
    if mark == ",":
        tall, lean = rng.uniform(0.2, 0.5), rng.uniform(0, 0.6)
        points = tall * np.array([[lean, 0], [lean / 2 + rng.uniform(0, 0.2), 0.5], [0, 1]])
        rise = -tall * rng.uniform(0.35, 0.9)
        return shape_of_strokes([smooth(points + shake)], rise * SIZE), half
    points = rng.uniform(0.28, 0.9) * np.outer([0, 0.5, 1], [1, rng.normal(-0.05, 0.1)])
    lines = [smooth(points + shake)]
    if mark == "=":
        lines = [0.6 * lines[0], 0.6 * lines[0] + [rng.normal(0, 0.04), rng.uniform(0.17, 0.3)]]
    return shape_of_strokes(lines, rng.uniform(0.25, 0.62) * SIZE), half


def _number(hands: Hands, rng: np.random.Generator, struck: bool) -> Field:
    text, ending = _text(rng)
    shares = [*hands.shares, hands.fonts / 2, hands.fonts / 2]
    source = int(np.searchsorted(np.cumsum(shares), rng.random()))
    printed = source == len(shares) - 1
    hand = hands.scanned[source] if source < len(hands.scanned) else None
    if hand is None and source < len(shares):
        hand = font_hand(_pick(PRINT_FONTS if printed else HAND_FONTS, rng), _CHARACTERS)
    half, loose = _pen(rng), 0.0 if printed else rng.uniform(0.3, 1.3)
    neat = rng.random() < 0.12  # a ruler-straight 1, on a sheet that does not bend
    marker = source == 0 and rng.random() < 0.3  # the scan's own thick strokes
    half = 2.8 if marker else half
    sheet = Sheet(len(text + ending), half, rng)
    gap = rng.uniform(-0.02, 0.12) if rng.random() < 0.45 else rng.uniform(0.1, 0.45)
    gap = (rng.uniform(0.06, 0.25) if printed else gap) * SIZE
    gap = -0.02 * SIZE if not printed and rng.random() < 0.12 else gap
    wide = rng.lognormal(0.12 if hand is None else 0.02, 0.08 + 0.12 * loose)
    zeros = min(1, rng.uniform(0.5, 1.4))
    joined, last = not printed and rng.random() < (0.6 if "00" in text else 0.17), ""
    for place, character in enumerate(text + ending):
        pen, tall = 0 if printed else half * rng.lognormal(0, 0.06), 1.0
        step = gap + rng.normal(0, 0.07 * SIZE) * loose
        if character.isdigit():
            if neat and character == "1":
                shape, pen = shape_of_strokes([np.array([[0.0, 0], [0, 1]])]), half
            elif hand is None or (not printed and hands.fonts and rng.random() < 0.08):
                shape = shape_of_strokes(draw_digit(character, rng))
            else:
                shape, pen = _pick(hand[character], rng), 0 if marker else pen
            tall = rng.lognormal(0, 0.11 * loose) * (zeros if character == "0" and loose else 1)
            lift = (rng.normal(0, 0.06) * loose + (1 - tall) * rng.uniform(0, 0.8)) * SIZE
            if character in "479" and loose and rng.random() < 0.15:
                tall, lift = 1.25 * tall, lift - rng.uniform(0.15, 0.35) * SIZE
        else:
            shape, pen = (hand[character][0], 0) if printed else _mark(character, half, rng)
            lift = rng.uniform(-0.3, 0.3) * SIZE if character == "-" and place >= len(text) else 0
        if not (character + last).isdigit():
            step = max(step, 0) + rng.uniform(0.02, 0.4) * SIZE
            step = rng.uniform(-0.5, 2.5) if rng.random() < 0.13 else step
        size = min(wide * rng.lognormal(0, 0.1 * loose) * np.sqrt(tall), 1.7), tall
        sheet.write(shape, character.replace("=", "-"), size, max(step, -1.6 * half), lift, pen)
        chance = 0.75 if last + character == "00" else 0.35
        if joined and (last + character).isdigit() and last and rng.random() < chance:
            _join(sheet, last, rng)
        last = character
    if not struck and rng.random() < 0.015 and hands.signs:  # a cross or a letter beside the number
        sign = _pick(hands.signs[_pick("+x", rng)], rng)
        size = rng.uniform(0.5, 0.9)
        sheet.write(sign, OTHER, (size, size), rng.uniform(2, 12), rng.normal(4, 8), half)
        text = ""
    if struck:
        _strike(sheet, rng)
    _litter(sheet, rng)
    slant = float(np.clip(rng.normal(0.1, 0.22), -0.3, 0.8)) * (0.1 if printed or neat else 1)
    return sheet.photograph(
        "" if struck else text, 0 if neat else loose * rng.uniform(0.2, 1), slant
    )


def _join(sheet: Sheet, last: str, rng: np.random.Generator) -> None:
    """The pen was not lifted between the last two digits."""
    leaves = {"2": 1.0, "1": 0.9, "4": 0.6, "7": 0.5, "6": 0.6, "3": 0.8, "9": 0.7}.get(last, 0.05)
    if len(sheet.boxes) > 1:
        start = sheet.point_on(-2, 0.85, leaves)
        end = sheet.point_on(-1, 0.3, rng.uniform(0, 0.3 + 0.5 * leaves))
        middle = (start + end) / 2 + [0, rng.normal(1.5, 2)]
        sheet.stroke([start, middle, end], NOISE, sheet.half * rng.uniform(0.6, 1), 0.9)


def _strike(sheet: Sheet, rng: np.random.Generator) -> None:
    left, right = SIZE - rng.uniform(5, 16), sheet.right + rng.uniform(5, 16)
    middle, style = 1.5 * SIZE, rng.random()
    if style < 0.55:
        lean = rng.normal(0, 0.2 * SIZE)
        for _ in range(rng.choice([1, 1, 2, 3])):
            y = middle + rng.normal(0, 4) + np.array([lean, 0, -lean]) + rng.normal(0, 1.2, 3)
            sheet.stroke(np.column_stack([np.linspace(left, right, 3), y]), OTHER, sheet.half)
    elif style < 0.75:
        for lean in (0.5, -0.5)[: rng.integers(1, 3)]:
            ends = [[left, middle + lean * SIZE], [right, middle - lean * SIZE]]
            sheet.stroke(ends + rng.normal(0, 3, (2, 2)), OTHER, sheet.half)
    else:
        count = int((right - left) / rng.uniform(4, 10)) + 3
        turns = (-1) ** np.arange(count)
        points = np.column_stack([np.linspace(left, right, count), middle + 0.42 * SIZE * turns])
        if rng.random() < 0.5:
            y = middle + np.linspace(-0.35, 0.35, 6) * SIZE
            points = np.column_stack([[left, right] * 3, y])
        sheet.stroke(points + rng.normal(0, 3, points.shape), OTHER, sheet.half)
    sheet.kinds = NOISE + OTHER * (len(sheet.kinds) - 1)


def _litter(sheet: Sheet, rng: np.random.Generator) -> None:
    """What cleaning leaves behind: specks, shreds of the paper's pattern, of rules and of walls."""
    left, right = 0.5 * SIZE, sheet.right + 0.5 * SIZE
    if rng.random() < 0.35:
        for _ in range(rng.geometric(0.3)):
            at = np.array([rng.uniform(left, right), rng.uniform(0.7, 2.3) * SIZE])
            faint = rng.random() < 0.6
            reach = rng.normal(0, rng.uniform(0, 7) if faint else 0.5, 2) * [1.5, 0.7]
            half = sheet.half * (rng.uniform(0.4, 0.9) if faint else rng.uniform(0.2, 0.55))
            strength = rng.uniform(0.3, 0.55) if faint else rng.uniform(0.5, 0.9)
            sheet.stroke([at, at + reach], NOISE, half, strength)
    if rng.random() < 0.16:
        y = SIZE * (rng.uniform(1.9, 2.25) if rng.random() < 0.8 else rng.uniform(0.75, 1.05))
        half, strength = min(sheet.half, rng.uniform(0.6, 1.6)), rng.uniform(0.4, 1)
        for _ in range(rng.integers(1, 4)):
            x = rng.uniform(left, right - 0.7 * SIZE)
            end = min(x + rng.uniform(0.4, 2) * SIZE, right)
            sheet.stroke([[x, y], [end, y + rng.normal(0, 0.7)]], NOISE, half, strength)


def _word(hands: Hands, rng: np.random.Generator) -> Field:
    printed = rng.random() < 0.3
    hand = font_hand(_pick(PRINT_FONTS if printed else HAND_FONTS, rng), _CHARACTERS)
    word = "".join(_pick(_LETTERS, rng) for _ in range(_pick([1, 1, 2, 3, 3, 4, 5, 6], rng)))
    word = _pick([word, word.title(), word.title(), word.upper()], rng)
    if rng.random() < 0.08:
        word = _pick("#$%&*++?@xxw", rng)
        hand = hands.signs if word in hands.signs else hand
    half, loose = _pen(rng), 0.0 if printed else rng.uniform(0.4, 1.3)
    sheet = Sheet(len(word), half, rng)
    gap, wide = rng.uniform(-0.05, 0.2) * SIZE, rng.lognormal(0, 0.15)
    joined = not printed and not word.isupper() and rng.random() < 0.4
    for letter in filter(hand.__contains__, word):
        size = wide * rng.lognormal(0, 0.08 * loose), rng.lognormal(0, 0.08 * loose)
        kind = LOOKALIKE if letter in _LOOKALIKES else OTHER
        pen = 0 if printed else half
        sheet.write(_pick(hand[letter], rng), kind, size, gap, rng.normal(0, loose), pen)
        if joined:
            _join(sheet, "2", rng)
    return sheet.photograph("", 1.4 * loose, loose * rng.normal(0.08, 0.18))


def _lone_mark(rng: np.random.Generator) -> Field:
    """A blot, a dash or a tick, as people put in an empty cell."""
    sheet = Sheet(2, _pen(rng), rng)
    style = rng.integers(3)
    if style == 0:
        lines, sheet.half = [rng.normal(0, 0.05, (2, 2))], rng.uniform(3.5, 5.5)
    elif style == 1:
        lines = [
            smooth(np.outer([0, 0.6, 1.2], [1, rng.normal(0, 0.2)]) + rng.normal(0, 0.03, (3, 2)))
        ]
    else:
        lines = [np.array([[0, 0.6], [0.3, 1], [1, 0]]) + rng.normal(0, 0.05, (3, 2))]
    sheet.write(shape_of_strokes(lines), OTHER, (1, 1), 0, 0, sheet.half)
    return sheet.photograph("", 0.6, 0)


def _scribble(rng: np.random.Generator) -> Field:
    sheet = Sheet(3, _pen(rng), rng)
    wide, count = rng.uniform(0.7, 3) * SIZE, rng.integers(9, 26)
    x = rng.uniform(0, wide, count)
    if rng.random() < 0.5:
        x = np.linspace(0, wide, count) + rng.normal(0, 7, count)
    sheet.stroke(np.column_stack([SIZE + x, rng.uniform(1, 2, count) * SIZE]), OTHER, sheet.half)
    sheet.right = int(SIZE + wide)
    return sheet.photograph("", 1.0, rng.normal(0, 0.2))
