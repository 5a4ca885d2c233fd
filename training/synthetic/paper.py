"""What is printed on the paper under a field: walls, boxes, rules, dots and patterns."""

from functools import cache

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from training.synthetic.dice import Dice
from training.synthetic.hands import Glyph
from training.synthetic.writing import Writing

FINE = 3  # samples along each side of a pixel
_SHIFT = 3  # fractional bits of OpenCV's coordinates

Box = tuple[float, float, float, float]


class Layer:
    """A crop's worth of darkness, drawn in digit heights."""

    def __init__(self, frame: Box, shape: tuple[int, int]) -> None:
        self.frame, self.shape = frame, shape
        self.image = np.zeros((FINE * shape[0], FINE * shape[1]), np.uint8)
        self.scale = len(self.image) / (frame[3] - frame[1])
        self._origin = np.array(frame[:2], np.float32)

    def draw(self, glyph: Glyph, width: float, strength: float) -> None:
        points = ((glyph.points - self._origin) * (self.scale * 2**_SHIFT)).astype(np.int32)
        pixels = width * self.scale
        if glyph.filled:
            cv2.fillPoly(self.image, glyph.paths(points), 255 * strength, shift=_SHIFT)
        elif strength:
            shade, thickness = 255 * strength, max(round(pixels - 0.5), 1)
            cv2.polylines(self.image, glyph.paths(points), False, shade, thickness, shift=_SHIFT)

    def line(self, *ends: float, width: float, strength: float) -> None:
        self.draw(
            Glyph(np.array(ends, np.float32).reshape(-1, 2), (len(ends) // 2,)), width, strength
        )

    def darkness(self) -> Array:
        small = cv2.resize(self.image, self.shape[::-1], interpolation=cv2.INTER_AREA)
        return small * np.float32(1 / 255)


def rule_paper(layer: Layer, writing: Writing, ink: Box, walled: bool, dice: Dice) -> None:
    """Draw the ruling around writing whose bounds are `ink`."""
    width, strength = min(dice.about(0.055, 0.4), 0.13), min(dice.about(0.55, 0.6), 1)
    tilt = dice.gauss(0, 0.018)
    if writing.pitch:
        _boxes(layer, writing, width, strength, dice)
    elif walled:
        _walls(layer, ink, width, strength, tilt, dice)
    left, top, right, bottom = layer.frame
    kind = dice.among({"none": 66, "rule": 14, "dotted": 6, "lined": 7, "squared": 3, "streak": 2})
    y = dice.gauss(1.08, 0.11)
    if kind == "rule":
        start = dice.choice([left, left, dice.uniform(left, ink[0] + 0.5)])
        layer.line(start, y, right, y + tilt * (right - start), width=width, strength=strength)
    elif kind == "dotted":
        pitch = dice.uniform(0.13, 0.4)
        dash = pitch * dice.choice([0, 0, 0.3, 0.55])
        for x in np.arange(left + dice.uniform(0, pitch), right, pitch).tolist():
            at = y + 0.05 + tilt * x
            layer.line(x, at, x + dash, at, width=min(1.2 * width, pitch / 2), strength=strength)
    elif kind in ("lined", "squared"):
        pitch, faint = dice.uniform(0.6, 2), min(strength, dice.uniform(0.1, 0.45))
        for at in np.arange(top + dice.uniform(0, pitch), bottom, pitch).tolist():
            layer.line(left, at, right, at + tilt * (right - left), width=width, strength=faint)
        for at in np.arange(left + dice.uniform(0, pitch), right, pitch).tolist():
            if kind == "squared":
                layer.line(at, top, at - tilt * 2, bottom, width=width, strength=faint)
    elif kind == "streak":
        x = dice.uniform(left, right)
        layer.line(x, top, x, bottom, width=0.6 * width, strength=min(strength, 0.4))


def _walls(layer: Layer, ink: Box, width: float, strength: float, tilt: float, dice: Dice) -> None:
    """A cell's walls. They run on past the digits, or else they would teach it to drop 1s."""
    left, top, right, bottom = layer.frame
    tall = bottom - top

    def inset(room: float) -> float:
        near = dice.expovariate(1 / (0.05 * tall))
        return min(near if dice.chance(0.85) else dice.uniform(0, room), room + 0.1)

    x0, x1 = left + inset(ink[0] - left - 0.12), right - inset(right - ink[2] - 0.12)
    y0, y1 = top + inset(ink[1] - top), bottom - inset(bottom - ink[3])
    shown, corners = dice.choice([0.4, 0.7, 1]), dice.chance(0.5) and y1 - y0 > 1.4
    for x in (x0, x1):
        if dice.chance(shown) and tall > 1.3:
            start, stop = (y0, y1) if corners else (top, bottom)
            shade, lean = min(dice.about(strength, 0.35), 1), dice.gauss(-tilt, 0.015) * tall
            layer.line(x - lean / 2, start, x + lean / 2, stop, width=width, strength=shade)
    for y in (y0, y1):
        if dice.chance(shown):
            start, stop = (x0, x1) if corners else (left, right)
            if dice.chance(0.15):
                start, stop = sorted([dice.choice([start, stop]), dice.uniform(start, stop)])
            shade, rise = min(dice.about(strength, 0.35), 1), tilt * (stop - start) / 2
            layer.line(start, y - rise, stop, y + rise, width=width, strength=shade)
    if dice.chance(0.05):  # a black margin, or the desk
        x, thick = dice.choice([(x0 - 0.5, 1), (x1 + 0.5, 1)])
        layer.line(x, top - 1, x, bottom + 1, width=thick, strength=1)


def _boxes(layer: Layer, writing: Writing, width: float, strength: float, dice: Dice) -> None:
    """A box for each digit: joined, apart, on a shaded ground, or a comb's open teeth."""
    top, bottom = -dice.uniform(0.12, 0.55), 1 + dice.uniform(0.08, 0.45)
    style = dice.among({"joined": 4, "apart": 3, "comb": 2, "shaded": 1.5})
    gap = dice.uniform(0.04, 0.14) if style in ("apart", "shaded") else 0
    if style == "shaded":
        layer.image[:] = 255 * dice.uniform(0.15, 0.5)
    tooth = bottom - dice.uniform(0.25, 0.7)
    for place in range(writing.boxes):
        x0, x1 = place * writing.pitch + gap, (place + 1) * writing.pitch - gap
        y = tooth if style == "comb" else top
        sides = x0, y, x0, bottom, x1, bottom, x1, y, *(() if style == "comb" else (x0, y))
        if style == "shaded":
            layer.draw(Glyph.of([np.reshape(sides, (-1, 2))], filled=True), 0, 0)
        layer.line(*sides, width=width, strength=strength)


def pattern(shape: tuple[int, int], dice: Dice) -> Array:
    """The fine waves, hatching or halftone of a cheque or a shaded cell, from 0 to 1."""
    table = _pattern(dice.randrange(48))
    scale = dice.uniform(1.5, 3) * 40 / shape[0]
    size = [min(round(scale * side), most) for side, most in zip(shape, table.shape, strict=True)]
    return cv2.resize(dice.patch(table, size), shape[::-1], interpolation=cv2.INTER_AREA)


@cache
def _pattern(seed: int) -> Array:
    dice = Dice(seed)
    y, x = np.mgrid[:256, :1280].astype(np.float32)
    table = np.zeros_like(x)
    for layer in range(dice.choice([1, 2, 2, 3])):
        turn = dice.gauss(0, 0.3) if not layer else dice.uniform(-1.5, 1.5)
        across = y * np.cos(turn) + x * np.sin(turn)
        along = x * np.cos(turn) - y * np.sin(turn)
        across += dice.uniform(0, 16) * np.sin(along / dice.uniform(14, 60) + across / 90)
        waves = 0.5 + 0.5 * np.cos(across * (2 * np.pi / dice.uniform(5, 16)))
        table = np.maximum(table, waves ** dice.uniform(1.5, 5) * dice.uniform(0.6, 1))
    return table.astype(np.float32)
