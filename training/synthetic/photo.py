"""Framing some writing, inking it, and photographing it with its paper."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.recognition.symbols import OTHER
from training.synthetic import marks, texts
from training.synthetic.dice import Dice
from training.synthetic.hands import Glyph, Hands
from training.synthetic.paper import Box, Layer, pattern, rule_paper
from training.synthetic.writing import Writer, Writing, random_writing

_SCANS = 0.035  # the share of crops that are a real scan of one digit
_EMPTY = 0.03
_INVERTED = 0.006
_MOST_COLUMNS = 600
_DOWN = np.ones((6, 1), np.uint8)


class Crop(NamedTuple):
    grey: Array
    label: str
    box: Box  # of the writing, in shares of the crop's width and height
    spans: Sequence[tuple[str, float, float]] = ()  # each symbol's left and right, likewise


def random_crop(hands: Hands, dice: Dice) -> Crop:
    if dice.chance(_SCANS):
        return _scan(*dice.choice(hands.scans), dice)
    writing = random_writing(hands, dice)
    left, _, right, _ = writing.bounds()
    if not writing.pitch:
        tilt = dice.gauss(-0.015, 0.14 if dice.chance(0.12) else 0.055) * (
            0.3 if writing.printed else 1
        )
        tilt = min(max(tilt, -0.7 / (right - left + 1)), 0.7 / (right - left + 1))
        writing.move([[1, -tilt], [tilt, 1]], (0, -tilt * (left + right) / 2))
    bounds = writing.bounds()
    framing = dice.among({"cell": 38, "found": 40, "tight": 22})
    frame = _frame(writing, bounds, framing, dice)
    tall, wide = frame[3] - frame[1], frame[2] - frame[0]
    digit = dice.uniform(11, 20) if dice.chance(0.45) else dice.uniform(20, 36)  # pixels
    rows = round(min(max(digit * tall, 20), 64, _MOST_COLUMNS * tall / wide))
    shape = rows, max(round(rows * wide / tall), 4)
    pen = min(max(dice.about(0.08, 0.34), 0.035), 0.2 if dice.chance(0.2) else 0.13)

    ink, paper = Layer(frame, shape), Layer(frame, shape)
    empty = dice.chance(_EMPTY)
    if not empty:
        for stroke in writing.strokes:
            ink.draw(stroke.glyph, pen * stroke.weight, stroke.strength)
        _flourishes(ink, writing, bounds, pen, dice)
    _neighbours(ink, hands, bounds, pen, dice)
    walled = dice.chance({"cell": 0.85, "found": 0.35, "tight": 0.1}[framing])
    rule_paper(paper, writing, bounds, walled, dice)
    dark = _inked(ink, pen, writing.printed, dice)
    ground = paper.darkness()
    if dice.chance(0.5):
        ground *= np.maximum(1 + dice.uniform(0, 0.5) * dice.noise(shape, 12), 0)
    if dice.chance(0.08):
        ground = np.maximum(ground, _ghost(hands, frame, shape, dice))
    if dice.chance(0.45 if framing == "tight" else 0.03):
        ground = np.maximum(ground, pattern(shape, dice) * dice.uniform(0.1, 0.5))
    grey = _photograph(dark, ground, rows / tall, dice)
    box = [(side - frame[i % 2]) / (tall if i % 2 else wide) for i, side in enumerate(bounds)]
    if not empty and dice.chance(_INVERTED):  # so that light ink is sent on to be turned dark
        return Crop(~grey, OTHER, tuple(box))
    if empty:
        return Crop(grey, "", (0, 0, 0, 0))
    spans = [(c, (a - frame[0]) / wide, (b - frame[0]) / wide) for c, a, b in writing.spans()]
    return Crop(grey, writing.label, tuple(box), spans)


def _frame(writing: Writing, ink: Box, framing: str, dice: Dice) -> Box:
    """A cell that the writing sits anywhere in, a box around what was found, or a tight cut."""
    left, top, right, bottom = ink
    if writing.pitch:
        left, right = min(left, 0), max(right, writing.pitch * writing.boxes)
        sides = [dice.uniform(-0.1, 0.5), dice.uniform(0.05, 0.6)] * 2
    elif framing == "cell":
        spare = max(1 / dice.triangular(0.28, 0.85, 0.5) - (bottom - top), 0.05)
        above = spare * min(max(dice.gauss(0.52, 0.25), -0.08), 1.08)
        room = max((bottom - top + spare) * dice.uniform(0.9, 2) - (right - left), 0)
        room += dice.uniform(0.05, 0.7)
        before = room * dice.betavariate(1.6, 1.8)
        sides = [before, above, room - before, spare - above]
    elif framing == "found":
        sides = [dice.uniform(0.1, 0.75), dice.uniform(0.08, 0.36)]
        sides += [dice.uniform(0.1, 0.75), dice.uniform(0.08, 0.36)]
    else:
        sides = [dice.uniform(-0.02, 0.3), dice.uniform(-0.06, 0.2)]
        sides += [dice.uniform(-0.02, 0.4), dice.uniform(-0.08, 0.2)]
    narrow = max(0.6 - (right + sides[2] - left + sides[0]), 0) / 2
    return left - sides[0] - narrow, top - sides[1], right + sides[2] + narrow, bottom + sides[3]


def _flourishes(ink: Layer, writing: Writing, bounds: Box, pen: float, dice: Dice) -> None:
    """What the same pen adds that is no part of the number: underlines, filler lines, specks."""
    left, _, right, bottom = bounds
    frame, paths = ink.frame, []
    if dice.chance(0.07):
        for line in range(dice.choice([1, 1, 1, 2])):
            y = bottom + dice.uniform(0.02, 0.3) + 0.18 * line
            x0, x1 = left + dice.gauss(-0.1, 0.15), right + dice.gauss(0.1, 0.15)
            paths.append(marks.curve(dice, (x0, y + 0.03), (x1, y - 0.03), shake=0.03))
    free = left - frame[0] > 0.55 and not writing.pitch
    if free and writing.label[0].isdecimal() and dice.chance(0.05):
        y, stop = dice.gauss(0.55, 0.12), left - dice.uniform(-0.05, 0.12)
        paths.append(marks.curve(dice, (frame[0] - 0.5, y), (stop, y), shake=0.02))
    if frame[2] - right > 0.55 and writing.label[-1].isdecimal() and dice.chance(0.02):
        y, start = dice.gauss(0.55, 0.12), right + dice.uniform(0, 0.12)
        paths.append(marks.curve(dice, (start, y), (frame[2] + 0.5, y), shake=0.02))
    if frame[3] - frame[1] > 1.6 and dice.chance(0.012):  # a ring around it
        turns = np.linspace(0, dice.uniform(5.8, 6.8), 30) + dice.uniform(0, 7)
        size = 0.62 * (right - left) + dice.uniform(0.25, 0.45), dice.uniform(0.8, 1.05)
        paths.append(np.column_stack([np.cos(turns), np.sin(turns)]) * size)
        paths[-1] += (left + right) / 2, 0.5
    if paths:
        ink.draw(Glyph.of(paths), pen, dice.uniform(0.7, 1))
    for _ in range(dice.choice([0, 0, 0, 0, 0, 1, 1, 3])):
        x, y = dice.uniform(frame[0], frame[2]), dice.uniform(frame[1], frame[3])
        mistakable = left - 0.5 < x < right and 0.3 < y < 1.15  # for a point
        strength = dice.uniform(0.05, 0.22) if mistakable else dice.uniform(0.2, 1)
        ink.draw(Glyph.of([marks.dot(dice, x, y)]), pen * dice.uniform(0.3, 0.9), strength)


def _neighbours(ink: Layer, hands: Hands, bounds: Box, pen: float, dice: Dice) -> None:
    """Scraps of the writing above, below or beside, which the crop's edge cuts."""
    if not dice.chance(0.16):
        return
    other = Writer(hands, dice).write(texts.digits(dice, dice.randint(1, 3)))
    left, top, right, bottom = other.bounds()
    frame, shown = ink.frame, dice.uniform(0.05, 0.42)
    x = dice.uniform(frame[0] - 0.5, frame[2] - 1)
    side = dice.choice(["above", "above", "below", "below", "left", "right"])
    shift = {
        "above": (x, min(frame[1] + shown, bounds[1] + 0.03) - bottom),
        "below": (x, max(frame[3] - shown, bounds[3] - 0.03) - top),
        "left": (min(frame[0] + shown / 2.5, bounds[0] - 0.4) - right, dice.gauss(0, 0.3)),
        "right": (max(frame[2] - shown / 2.5, bounds[2] + 0.4) - left, dice.gauss(0, 0.3)),
    }[side]
    other.move([[1, 0], [0, 1]], shift)
    for stroke in other.strokes:
        ink.draw(stroke.glyph, pen, stroke.strength)


def _ghost(hands: Hands, frame: Box, shape: tuple[int, int], dice: Dice) -> Array:
    """Soft, faint writing: rubbed out, or mirrored from the back of the sheet."""
    other, layer = Writer(hands, dice).write(texts.digits(dice, 4)), Layer(frame, shape)
    way = dice.choice([-1, 1])
    other.move([[way, 0], [0, 1]], (dice.uniform(frame[0], frame[2]) - way, dice.gauss(0, 0.4)))
    for stroke in other.strokes:
        layer.draw(stroke.glyph, 0.12, 1)
    return cv2.GaussianBlur(layer.darkness(), (0, 0), 1.1) * dice.uniform(0.08, 0.3)


def _inked(ink: Layer, pen: float, printed: bool, dice: Dice) -> Array:
    """The strokes as a pen leaves them: with a nib, uneven pressure, or a pencil's grain."""
    if not printed and dice.chance(0.12):
        ink.image = cv2.dilate(ink.image, np.ones((1, max(2, round(0.6 * pen * ink.scale)))))
    dark = ink.darkness()
    if not printed and dice.chance(0.35):  # the pen presses hardest on its way down
        downward = cv2.morphologyEx(dark, cv2.MORPH_OPEN, _DOWN[: 3 + len(dark) // 24])
        dark += dice.uniform(0.15, 0.5) * (downward - dark)
    if not printed and dice.chance(0.85):
        pressure = dice.uniform(0, 0.3) * dice.noise(dark.shape, dice.choice([4, 7, 12]))
        grain = dice.choice([0, 0, 0.08, 0.2]) * dice.noise(dark.shape)
        dark *= np.clip(0.9 + pressure + grain, 0.2, 1.15)
    return dark


def _photograph(dark: Array, ground: Array, digit: float, dice: Dice) -> Array:
    """Light, blur, sharpening, noise and JPEG. `digit` is the writing's height in pixels."""
    shape, clean = dark.shape, dice.chance(0.12)
    dark = dark / max(float(dark.max()), 0.3)
    if clean and dice.chance(0.15):  # black and white, as from a fax
        return np.where(np.maximum(dark, ground) > dice.uniform(0.1, 0.25), 0, 255).astype("u1")
    if clean:
        return (255 - 255 * dice.uniform(0.6, 1) * np.maximum(dark, ground).clip(0, 1)).astype("u1")
    contrast = dice.uniform(0.25, 0.95) if dice.chance(0.85) else dice.uniform(0.13, 0.3)
    ruling = max(contrast, dice.uniform(0, 0.8)) if dice.chance(0.3) else contrast
    light = (1 - contrast * dark) * np.maximum(1 - ruling * ground, 0.03)
    blur = digit * (dice.uniform(0.03, 0.065) if dice.chance(0.35) else dice.uniform(0.01, 0.03))
    light = cv2.GaussianBlur(light, (0, 0), dice.about(blur, 0.15), sigmaY=dice.about(blur, 0.15))
    if dice.chance(0.35):
        amount = dice.uniform(0.2, 1)
        light = cv2.addWeighted(light, 1 + amount, cv2.GaussianBlur(light, (0, 0), 1.8), -amount, 0)
    depth = 1 - float(light.min())
    light *= 1 + dice.uniform(0, 0.07) * dice.noise(shape, 48)
    if dice.chance(0.25):  # bands along the rows
        light += depth * dice.uniform(0, 0.05) * dice.noise(shape, 96, 3)
    light += depth * dice.about(0.012, 0.7) * dice.noise(shape, dice.choice([1, 1, 2]))
    if dice.chance(0.07):  # a hard tone curve, which fattens or breaks the strokes
        light = np.maximum(1 + (light - 1) * dice.uniform(1, 2.2) / max(depth, 0.1), 0) + 0.05
    grey = np.clip(light * dice.uniform(90, 265), 0, 255).astype(np.uint8)
    if dice.chance(0.6):
        stored = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, dice.randint(45, 95)])[1]
        return cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE)
    return grey


def _scan(ink: Array, text: str, dice: Dice) -> Crop:
    """A scanned digit with its own pen's texture, moved about."""
    left, top, wide, tall = cv2.boundingRect((ink > 80).view(np.uint8))
    size, turn = 64, dice.gauss(0, 0.1)
    scale = size * dice.uniform(0.4, 0.92) / max(wide, tall)
    stretch, lean = dice.about(1, 0.13), dice.gauss(0, 0.12)
    matrix = scale * np.array([[stretch, lean - turn], [turn, math.cos(turn)]])
    spare = size - scale * np.array([wide, tall])
    middle = size / 2 + spare.clip(0) * dice.many.uniform(-0.35, 0.35, 2)
    shift = middle - matrix @ (left + wide / 2, top + tall / 2)
    dark = cv2.warpAffine(ink, np.column_stack([matrix, shift]), (size, size))
    left, top, wide, tall = cv2.boundingRect((dark > dark.max() // 4).view(np.uint8))
    darkness = dark * np.float32(1 / 255)
    grey = _photograph(darkness, np.zeros_like(darkness), 0.5 * tall + 1, dice)
    box = left / size, top / size, (left + wide) / size, (top + tall) / size
    return Crop(grey, text, box, [(text, box[0], box[2])])
