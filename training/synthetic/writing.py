"""Setting a text in one hand: sizes, gaps, joins, slant and wobble, all in digit heights."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.alphabet import ALPHABET, HALF
from eigendigit.recognition.symbols import FILLER, OTHER
from training.synthetic import marks, texts
from training.synthetic.dice import Dice
from training.synthetic.hands import Glyph, Hand, Hands

CROSS = "×"  # stands for a filler in a text, where x is a letter
_BANDS = 12  # from y = −1 to 2, in which one character may tuck under another
_SOURCES = {"mnist": 21, "marker": 5.5, "european": 20, "tablet": 10, "drawn": 33, "script": 3}
_SOURCES |= {"printed": 5.5, "symbols": 1.5}
_POWERS = {"²": "2", "³": "3"}
_TURNED = dict(zip("0689347", "0986???", strict=True))  # what a digit is upside down


@dataclass
class Stroke:
    glyph: Glyph
    weight: float = 1.0  # in widths of the pen
    strength: float = 1.0
    symbol: str = ""  # that it is read as


@dataclass
class Writing:
    strokes: list[Stroke] = field(default_factory=list)
    label: str = ""
    printed: bool = False
    pitch: float = 0.0  # of the boxes that it is written in, from x = 0, if any
    boxes: int = 0

    def bounds(self) -> tuple[float, float, float, float]:
        points = np.concatenate([stroke.glyph.points for stroke in self.strokes])
        return *points.min(axis=0).tolist(), *points.max(axis=0).tolist()

    def spans(self) -> list[tuple[str, float, float]]:
        """Each symbol with its left and right."""
        xs = (
            (stroke.symbol, stroke.glyph.points[:, 0]) for stroke in self.strokes if stroke.symbol
        )
        return [(symbol, float(x.min()), float(x.max())) for symbol, x in xs]

    def move(self, matrix: list[list[float]], shift: tuple[float, float] = (0, 0)) -> None:
        matrix, shift = np.array(matrix, np.float32).T, np.array(shift, np.float32)
        for stroke in self.strokes:
            stroke.glyph = replace(stroke.glyph, points=stroke.glyph.points @ matrix + shift)


class Writer:
    """One person, with habits that hold along a field."""

    def __init__(self, hands: Hands, dice: Dice, wordy: bool = False) -> None:
        self.hands, self.dice = hands, dice
        source = dice.among({"script": 3, "printed": 1} if wordy else _SOURCES)
        self.printed = source == "printed"
        self.hand = self._hand_from(source)
        self.letters = self.hand if source in ("script", "printed") else dice.choice(hands.script)
        self.borrows = 0 if source in ("printed", "marker") else dice.choice([0, 0, 0.15, 0.7])
        self.loose = 0.0 if self.printed else dice.triangular(0.2, 1.3, 0.45)
        self.wide = dice.about(1, 0.1) if self.printed else min(dice.about(0.95, 0.2), 1.55)
        slant = dice.gauss(0.1, 0.17) if dice.chance(0.7) else dice.gauss(0.3, 0.27)
        self.slant = 0.0 if self.printed else min(max(slant, -0.35), 0.85)
        low, high = dice.among({(-0.05, 0.05): 1.6, (0.05, 0.22): 5.4, (0.22, 0.55): 3})
        self.gap = dice.uniform(0.08, 0.25) if self.printed else dice.uniform(low, high)
        self.zeros = 1.0 if self.printed else min(dice.uniform(0.5, 1.5), 1)
        self.shrink = dice.uniform(0.88, 1) if self.loose and dice.chance(0.2) else 1.0
        self.joins = bool(self.loose) and dice.chance(0.14)

    def _hand_from(self, source: str) -> Hand:
        hands = getattr(self.hands, source)
        return hands if source == "symbols" else self.dice.choice(hands)

    def _digit(self, character: str) -> Glyph:
        hand = self.hand
        if self.dice.chance(self.borrows):
            hand = self._hand_from(self.dice.choice(["mnist", "european", "tablet", "drawn"]))
        return self.dice.choice(hand[character])

    def _glyph(self, character: str) -> Glyph:
        dice = self.dice
        if character.isdecimal():
            return self._digit(character)
        if character in _POWERS:
            glyph = self._digit(_POWERS[character])
            return replace(glyph, points=glyph.points * 0.55 - (0, dice.uniform(0, 0.3)))
        if self.printed and character in self.hand:
            return self.hand[character][0]
        if character == CROSS:
            return marks.filler(dice)
        if character == HALF:
            one, two = (dice.choice(dice.choice(self.hands.tablet)[digit]) for digit in "12")
            return marks.half(dice, one if dice.chance(0.3) else _STEM, two)
        if character in "+/" and dice.chance(0.25):
            glyph = dice.choice(self.hands.symbols[character])
            size = dice.uniform(0.5, 0.85) if character == "+" else dice.uniform(1.05, 1.35)
            return replace(glyph, points=(glyph.points - 0.5) * size + 0.5)
        if character in marks.DRAWN:
            return marks.mark(dice, character)
        drawn = marks.letter(dice, character) if dice.chance(0.4) else None
        return drawn or self.letters.get(character, self.letters["k"])[0]

    def _shaped(self, character: str, size: float) -> Glyph:
        """A character as it comes out this time."""
        dice, loose, glyph = self.dice, self.loose, self._glyph(character)
        if character in marks.DRAWN:
            return glyph
        tall = size * dice.about(self.zeros if character == "0" else 1, 0.1 * loose)
        down = dice.gauss(0, 0.055 * loose) + (1 - tall) * dice.uniform(0.3, 1)
        if character in "34579" and loose and dice.chance(0.07):  # hangs below the line
            tall *= dice.uniform(1.1, 1.4)
        wide = self.wide * dice.about(1, 0.13 * loose) * tall**0.6
        lean, tilt = dice.gauss(0, 0.09 * loose), dice.gauss(0, 0.07 * loose)
        if character == "1" and loose and dice.chance(0.06):  # dashed off, nearly like a slash
            tall, lean = tall * dice.uniform(1, 1.2), -dice.uniform(0, 0.25)
        points = glyph.points @ np.array([[wide, tilt], [lean, tall]], np.float32)
        waves = dice.many.normal(0, 2.6, (2, 3))
        bend = np.sin(points @ waves + dice.many.uniform(0, 7, 3))
        points += bend @ dice.many.normal(0, 0.027 * loose, (3, 2)) + (0, down)
        return Glyph(points, glyph.ends, glyph.filled)

    def write(self, text: str, pitch: float = 0) -> Writing:
        """The text from x = 0, or with a `pitch`, one character to a box. A space skips a box."""
        dice, strokes, last = self.dice, [], ""
        edge, right = np.full(_BANDS, -9.0), 0.0
        for place, character in enumerate(text):
            if character == " ":
                right += 0.4
                continue
            glyph = self._shaped(character, max(self.shrink**place, 0.65))
            x, y = glyph.points.T
            bands = np.minimum(np.maximum((y + 1) * (_BANDS / 3), 0), _BANDS - 1).astype(np.intp)
            shift = right - x.min()
            if pitch:
                shift = (place + dice.gauss(0.5, 0.07)) * pitch - (x.min() + x.max()) / 2
            elif last:
                shift += self._step(last, character, max((edge[bands] - x).max() - shift, -0.35))
            points = glyph.points + np.array([shift, 0], np.float32)
            np.maximum.at(edge, bands, points[:, 0])
            right = max(right, points[:, 0].max())
            if not pitch and self._runs_on(last, character):
                strokes.append(self._join(strokes[-1].glyph.points, points, last))
            strokes.append(self._stroke(Glyph(points, glyph.ends, glyph.filled), character))
            strokes[-1].symbol = label_of(character)
            last = character
        writing = Writing(strokes, label_of(text), self.printed, pitch, len(text))
        slant = self.slant * (0.6 if pitch else 1)
        writing.move([[1, -slant], [0, 1]], (slant / 2, 0))
        return writing

    def _step(self, last: str, character: str, room: float) -> float:
        """The gap before a character, which may use the `room` under the one before."""
        dice = self.dice
        step = self.gap + dice.gauss(0, 0.065 * self.loose)
        if not self.loose:
            return step + 0.1 * ("1" in (last, character))
        if {last, character} & set(".,:-+="):
            touching = dice.chance(0.09)
            step = dice.uniform(0.04, 0.1) if touching else max(step, 0) / 2 + dice.about(0.18, 0.4)
            return step + (room * dice.random() if "," in (last, character) else 0)
        if character == HALF:
            return dice.uniform(-0.06, 0.25) + room * dice.random()
        least = 0.12 if "1" in (last, character) or "/" in (last, character) else -0.04
        return max(step, least) + room * min(dice.uniform(0, 1.7), 1)

    def _runs_on(self, last: str, character: str) -> bool:
        if last + character == "00":
            return self.dice.chance(0.85 if self.joins else 0.3 * bool(self.loose))
        both = (last + character).isalnum() and bool(last)
        return both and self.joins and self.dice.chance(0.5)

    def _join(self, before: Array, after: Array, last: str) -> Stroke:
        """The pen was not lifted between two characters."""
        leaves = {"0": 0.05, "5": 0.0, "8": 0.1, "4": 0.6, "7": 0.5, "6": 0.6}.get(last, 0.95)
        start = _nearest(before, 1, leaves)
        end = _nearest(after, 0.3, self.dice.uniform(0, 0.25 + 0.4 * leaves))
        middle = (start + end) / 2 + (0, self.dice.gauss(0.04, 0.05))
        path = marks.curve(self.dice, start, middle, end, shake=0.004)
        return Stroke(Glyph.of([path]), self.dice.uniform(0.6, 1), self.dice.uniform(0.55, 1))

    def _stroke(self, glyph: Glyph, character: str) -> Stroke:
        dice = self.dice
        if self.printed:
            return Stroke(glyph)
        if character in ".:":
            return Stroke(glyph, dice.uniform(0.95, 1.7), min(dice.uniform(0.45, 1.4), 1))
        if character == ",":
            return Stroke(glyph, dice.uniform(0.7, 1.1), min(dice.uniform(0.5, 1.3), 1))
        if character.isdecimal() and not glyph.filled and dice.chance(0.025):  # gone over again
            again = glyph.points + dice.many.normal(0, 0.03, 2).astype(np.float32)
            return Stroke(Glyph.of(glyph.paths() + glyph.paths(again)), 1.25)
        return Stroke(glyph, dice.about(1, 0.08), min(dice.uniform(0.72, 1.2), 1))


_STEM = Glyph.of([np.array([[0, 0], [0, 0.5], [0, 1.0]])])


def _nearest(points: Array, across: float, down: float) -> Array:
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    return points[np.square(points - low - size * (across, down)).sum(axis=1).argmin()]


def label_of(text: str) -> str:
    """What the reader should say: a run of letters or signs is one OTHER."""
    text = text.replace(" ", "").replace("=", "-")
    return re.sub(f"[^{re.escape(ALPHABET)}{CROSS}]+", OTHER, text).replace(CROSS, FILLER)


def random_writing(hands: Hands, dice: Dice) -> Writing:
    kind = dice.among(
        {"number": 79, "boxed": 6, "word": 6, "unit": 2.5, "struck": 2.2, "thing": 1.3}
        | {"filled": 1.4, "turned": 1.5, "lines": 1, "sign": 0.5}
    )
    writer = Writer(hands, dice, wordy=kind == "word")
    if kind == "word":
        return writer.write(texts.word(dice))
    if kind == "unit":
        return writer.write(texts.with_unit(dice))
    if kind == "thing":
        return Writing([Stroke(marks.thing(dice))], OTHER)
    if kind == "sign":
        writing = writer.write(dice.choice(["-", "-", CROSS, "+", "="]))
        writing.strokes.append(Stroke(_STEM, strength=0))  # gives it a digit's room
        return writing
    if kind == "filled":
        text = texts.digits(dice, dice.randint(1, 3))
        return writer.write(dice.choice([CROSS + text, text + CROSS, text + CROSS]))
    if kind == "boxed":
        return writer.write(_boxed_text(dice), pitch=dice.uniform(0.95, 2.3))
    if kind == "struck":
        return _struck(writer, dice)
    if kind == "turned":
        return _turned(writer, dice)
    if kind == "lines":
        return _lines(writer, dice)
    text = texts.number(dice)
    if len(text) > 3 and text.isdecimal() and dice.chance(0.12):
        text = f"{text[:-3]} {text[-3:]}"
    return writer.write(
        text + (texts.closing(dice) if dice.chance(0.03 + 0.02 * len(text)) else "")
    )


def _boxed_text(dice: Dice) -> str:
    text = texts.digits(dice, dice.choice([1, 2, 2, 3, 3, 3, 4, 5]))
    if dice.chance(0.12):
        return texts.digits(dice, 2) + dice.choice("::.") + texts.digits(dice, 2)
    return dice.among({"": 6, " ": 1.5, CROSS: 1.2, CROSS * 2: 0.4, "0": 2}) + text


def _struck(writer: Writer, dice: Dice) -> Writing:
    """Struck-out figures, perhaps with a correction after them."""
    writing = writer.write(texts.digits(dice, dice.choice([1, 2, 2, 2, 3, 4])))
    left, _, right, _ = writing.bounds()
    writing.strokes.append(Stroke(Glyph.of(marks.strike(dice, left, right))))
    writing.label = OTHER
    if dice.chance(0.3):
        more = writer.write(texts.digits(dice, dice.randint(1, 2)))
        more.move([[1, 0], [0, 1]], (right + dice.uniform(0.5, 0.9), dice.gauss(0, 0.15)))
        writing.strokes += more.strokes
        writing.label += more.label
    return writing


def _turned(writer: Writer, dice: Dice) -> Writing:
    """Digits mirrored, upside down or on their side, so that such a page does not read well."""
    if dice.chance(0.2):  # as it shows through from the back
        writing = writer.write("".join(dice.choices("2345679", k=dice.randint(1, 4))))
        writing.move([[-1, 0], [0, 1]])
        return replace(writing, label=OTHER)
    if dice.chance(0.6):
        text = "".join(dice.choices("0689334477", k=dice.randint(1, 4)))
        writing = writer.write(text)
        writing.move([[-1, 0], [0, -1]], (0, 1))
        for stroke in writing.strokes:
            stroke.symbol = _TURNED.get(stroke.symbol, "")
        writing.label = label_of("".join(_TURNED[digit] for digit in reversed(text)))
        return writing
    writing, way = writer.write("".join(dice.choices("2345789", k=dice.randint(1, 2)))), 1
    way = dice.choice([-way, way])
    writing.move([[0, way], [-way, 0]])
    return _as_other(writing)


def _lines(writer: Writer, dice: Dice) -> Writing:
    """Two whole lines, which are not one number."""
    writing, more = (writer.write(texts.digits(dice, dice.randint(1, 4))) for _ in range(2))
    more.move([[1, 0], [0, 1]], (dice.gauss(0, 0.5), dice.uniform(1.15, 1.8)))
    writing.strokes += more.strokes
    return _as_other(writing)


def _as_other(writing: Writing) -> Writing:
    _, top, _, bottom = writing.bounds()
    scale = 1.3 / (bottom - top)
    writing.move([[scale, 0], [0, scale]], (0, -0.15 - top * scale))
    return replace(writing, label=OTHER)
