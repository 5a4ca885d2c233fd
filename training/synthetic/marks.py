"""What a pen draws besides digits: points, commas, signs, halves, fillers and scribbles."""

import math

import numpy as np

from eigendigit.base.arrays import Array
from training.synthetic.dice import Dice
from training.synthetic.hands import Glyph
from training.synthetic.pen import HALVES, LETTERS, draw_form, smooth


def curve(dice: Dice, *points: tuple[float, float], shake: float = 0.012) -> Array:
    return smooth(np.array(points) + dice.many.normal(0, shake, (len(points), 2)))


def dot(dice: Dice, x: float, y: float) -> Array:
    """A jab of the pen: a spot, a short tick or a tiny ring."""
    style = dice.random()
    if style < 0.06:
        turns = np.linspace(0, 6.5, 7)
        return np.column_stack([np.cos(turns), np.sin(turns)]) * dice.uniform(0.03, 0.06) + (x, y)
    reach = 0.012 if style < 0.55 else 0.035
    return dice.many.normal(0, reach, (3, 2)) + np.array([x, y])


def mark(dice: Dice, character: str) -> Glyph:
    """One of . , - = + : and /, where it stands on the line."""
    return Glyph.of(_MARKS[character](dice))


def _point(dice: Dice) -> list[Array]:
    raised = dice.chance(0.28)
    y = dice.uniform(0.35, 0.8) if raised else dice.gauss(0.93, 0.08)
    if dice.chance(0.1):  # the pen slid
        return _dash(dice, y, dice.uniform(0.08, 0.16 if raised else 0.24))
    return [dot(dice, 0, y)]


def _comma(dice: Dice) -> list[Array]:
    long = dice.chance(0.4)  # as the French write it
    tall = dice.uniform(0.45, 0.95) if long else dice.uniform(0.2, 0.45)
    top = dice.uniform(0.55, 0.95) if long else dice.uniform(0.68, 1)
    top = max(top, 1.15 - tall) if long else top
    lean, bow = tall * dice.uniform(-0.1, 0.5), tall * dice.uniform(-0.03, 0.15)
    return [curve(dice, (lean, top), (lean / 2 + bow, top + tall / 2), (0, top + tall))]


def _dash(dice: Dice, y: float | None = None, wide: float | None = None) -> list[Array]:
    y = dice.gauss(0.55, 0.12) if y is None else y
    wide, slope = wide or min(max(dice.about(0.48, 0.35), 0.25), 1.05), dice.gauss(-0.04, 0.1)
    return [curve(dice, (0, y), (wide / 2, y + slope * wide / 2), (wide, y + slope * wide))]


def _equals(dice: Dice) -> list[Array]:
    y, wide = dice.uniform(0.2, 0.6), dice.uniform(0.25, 0.55)
    return _dash(dice, y, wide) + _dash(dice, y + dice.uniform(0.17, 0.3), wide)


def _plus(dice: Dice) -> list[Array]:
    y, wide = dice.gauss(0.55, 0.08), dice.uniform(0.4, 0.85)
    x, half = wide * dice.gauss(0.5, 0.07), wide * dice.uniform(0.38, 0.6)
    return [*_dash(dice, y, wide), curve(dice, (x, y - half), (x, y + half), shake=0.03)]


def _colon(dice: Dice) -> list[Array]:
    low = dice.gauss(0.83, 0.08)
    return [dot(dice, dice.gauss(0, 0.03), low - dice.uniform(0.28, 0.6)), dot(dice, 0, low)]


def _slash(dice: Dice) -> list[Array]:
    """Taller than the hand's 1s, or leaning further."""
    tall = dice.uniform(0.9, 1.65)
    lean = tall * dice.uniform(max(0.5 - 0.95 * (tall - 0.9), 0.05), 0.95 - 0.55 * (tall - 0.9))
    top, bow = dice.gauss(0.54, 0.06) - tall / 2, dice.gauss(0, 0.025)
    return [curve(dice, (lean, top), (lean / 2 + bow, top + tall / 2), (0, top + tall))]


_MARKS = {
    ".": _point,
    ",": _comma,
    "-": _dash,
    "=": _equals,
    "+": _plus,
    ":": _colon,
    "/": _slash,
}
DRAWN = "".join(_MARKS)


def half(dice: Dice, one: Glyph, two: Glyph) -> Glyph:
    """½: a small 1 and 2 about a stroke, or the run-together sign of a quick marker."""
    if dice.chance(0.55):
        glyph = Glyph.of(draw_form(HALVES, dice.many))
        size = dice.uniform(0.9, 1.45), dice.uniform(0.85, 1.45)
        return Glyph(glyph.points * size + (0, dice.gauss(0.58, 0.1) - size[1] / 2), glyph.ends)

    def small(glyph: Glyph, size: float, x: float, y: float) -> list[Array]:
        middle = (glyph.points.max(axis=0) + glyph.points.min(axis=0)) / 2
        points = (glyph.points - middle) * (size * dice.about(1, 0.15), size)
        return glyph.paths(points + np.array([x, y]) + dice.many.normal(0, 0.04, 2))

    size, tall = dice.uniform(0.35, 0.6), dice.uniform(0.45, 0.75)
    if dice.chance(0.2):  # one above the other
        bar = curve(dice, (-0.3, 0.52), (0.3, 0.48), shake=0.04)
        apart = size / 2 + 0.12
        return Glyph.of([*small(one, size, 0, 0.5 - apart), bar, *small(two, size, 0, 0.5 + apart)])
    lean = tall * dice.uniform(0.2, 0.7)
    stroke = curve(dice, (lean, 0.5 - tall), (0, 0.5), (-lean, 0.5 + tall), shake=0.025)
    numerator = small(one, size, -dice.uniform(0.1, 0.3), dice.uniform(0.12, 0.3))
    return Glyph.of([*numerator, stroke, *small(two, size, dice.uniform(0.2, 0.4), 0.83)])


def letter(dice: Dice, character: str) -> Glyph | None:
    forms = LETTERS.get(character)
    return Glyph.of(draw_form(forms, dice.many)) if forms else None


def filler(dice: Dice) -> Glyph:
    """A cross, or a box inked in."""
    if dice.chance(0.7):
        wide, top = dice.uniform(0.5, 1), dice.uniform(-0.05, 0.35)
        ends = ((0, top), (wide, 1)), ((wide, top), (0, 1))
        turn = dice.choice([0, 0, dice.uniform(-0.5, 0.2)])
        axes = np.array([[1, turn], [-turn, 1]])
        return Glyph.of([curve(dice, *pair, shake=0.07) @ axes - (0, turn / 3) for pair in ends])
    turns = np.linspace(0, 50, 110)
    ring = np.column_stack([np.cos(turns), np.sin(turns)]) * turns[:, None] / 50
    size = dice.uniform(0.25, 0.45), dice.uniform(0.3, 0.5)
    return Glyph.of([ring * size + (0, 0.5) + dice.many.normal(0, 0.02, ring.shape)])


def thing(dice: Dice) -> Glyph:
    """What lies on paper and is no figure: a hole, a staple, a tick, a scribble."""
    kind = dice.among({"hole": 2, "staple": 1, "tick": 2, "scribble": 4, "ditto": 0.5})
    if kind == "hole":
        turns = np.linspace(0, 2 * math.pi, 25)
        return Glyph.of([0.5 + 0.5 * np.column_stack([np.cos(turns), np.sin(turns)])], True)
    if kind == "staple":
        wide, turn = dice.uniform(0.12, 0.2), dice.choice([-1, 1]) * dice.uniform(0, 0.7)
        bar = np.array([[0, 0], [1.6, 0], [1.6, wide], [0, wide], [0, 0]])
        axes = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
        return Glyph.of([(bar - (0.8, 0)) @ axes + (0, 0.5)], True)
    if kind == "tick":
        far = dice.uniform(0.9, 1.4), 0
        return Glyph.of([curve(dice, (0, 0.6), (0.22, 1), (0.5, 0.6), far, shake=0.05)])
    if kind == "ditto":
        return Glyph.of([curve(dice, (x, 0.5), (x + 0.5, 0.45), shake=0.1) for x in (0, 0.1, 0.2)])
    wide, count = dice.uniform(0.7, 3), dice.randint(9, 22)
    x = np.linspace(0, wide, count) + dice.many.normal(0, dice.uniform(0.15, 0.5), count)
    return Glyph.of([smooth(np.column_stack([x, dice.many.uniform(0, 1, count)]))])


def strike(dice: Dice, left: float, right: float) -> list[Array]:
    """Strokes that cancel whatever stands between `left` and `right`."""
    left, right = left - dice.uniform(0.15, 0.4), right + dice.uniform(0.15, 0.4)
    style = dice.random()
    if style < 0.5:
        lean = dice.gauss(0.05, 0.17)
        ys = [dice.gauss(0.5, 0.1) for _ in range(dice.choice([1, 1, 2, 2, 3]))]
        middle = (left + right) / 2
        return [
            curve(dice, (left, y + lean), (middle, y), (right, y - lean), shake=0.03) for y in ys
        ]
    if style < 0.72:
        ways = (0.5, -0.5)[: dice.randint(1, 2)]
        return [curve(dice, (left, 0.5 + y), (right, 0.5 - y), shake=0.07) for y in ways]
    if style < 0.86:
        ys = np.linspace(0.15, 0.85, 6)
        return [curve(dice, *zip([left, right] * 3, ys, strict=True), shake=0.07)]
    xs = np.linspace(left, right, int((right - left) / dice.uniform(0.1, 0.25)) + 3)
    return [curve(dice, *((x, 0.08 + 0.84 * (i % 2)) for i, x in enumerate(xs)), shake=0.07)]
