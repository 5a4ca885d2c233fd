"""Synthetic crops as users cut them: real digits, with drawn frames, underlines and shadows."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from eigendigit.base.arrays import Array

Dice = np.random.Generator


@dataclass
class Crop:
    """Ink from 0 to 1, and the light that falls on it."""

    ink: Array
    box: tuple[float, float, float, float]  # the digit's left, top, right and bottom
    pen: float  # pixels of the crop for one of the source
    tilt: float  # of the ruling, as a slope
    light: Array | float = 1.0

    def rule(self, left: float, top: float, right: float, bottom: float, strength: float) -> None:
        """Draw a filled rectangle, turned by the tilt about the crop's middle."""
        y, x = np.indices(self.ink.shape) + 0.5
        height, width = self.ink.shape
        x, y = x + self.tilt * (y - height / 2), y - self.tilt * (x - width / 2)
        inside = np.minimum(np.minimum(x - left, right - x), np.minimum(y - top, bottom - y))
        self.ink = np.maximum(self.ink, strength * np.clip(inside + 0.5, 0, 1))


def _line(crop: Crop, dice: Dice) -> tuple[int, float]:
    """A thickness and a strength."""
    thickness = max(1, round(dice.uniform(0.6, 2.2) * crop.pen))
    return thickness, 1.0 if dice.random() < 0.5 else dice.uniform(0.4, 1)


def frame(crop: Crop, dice: Dice, sides: Array | None = None) -> None:
    """A box anywhere between the crop's edge and the digit, which it may touch."""
    (height, width), (thickness, strength) = crop.ink.shape, _line(crop, dice)
    gaps = np.array([crop.box[0], crop.box[1], width - crop.box[2], height - crop.box[3]])
    gaps = np.minimum(gaps, 4 * crop.pen + (min(crop.ink.shape) - 28 * crop.pen) / 2)
    insets = np.round(dice.random(dice.choice([1, 4])) * np.maximum(gaps - thickness, 0))
    left, top, right, bottom = insets * (dice.random() < 0.7) * [1, 1, -1, -1] + [
        0,
        0,
        width,
        height,
    ]
    over = max(height, width) * (dice.random() < 0.3)  # a table's lines run on
    walls = [
        (left, top - over, left + thickness, bottom + over),
        (left - over, top, right + over, top + thickness),
        (right - thickness, top - over, right, bottom + over),
        (left - over, bottom - thickness, right + over, bottom),
    ]
    for side in range(4) if sides is None else sides:
        crop.rule(*walls[side], strength)


def part_of_a_frame(crop: Crop, dice: Dice) -> None:
    frame(crop, dice, dice.permutation(4)[: dice.integers(1, 4)])


def underline(crop: Crop, dice: Dice) -> None:
    """Under the digit or through its foot: across the crop, or a little longer than the digit."""
    (height, width), (thickness, strength) = crop.ink.shape, _line(crop, dice)
    top = min(round(crop.box[3] + dice.uniform(-2, 4) * crop.pen), height - thickness)
    left, right = -width, 2 * width
    if dice.random() < 0.5:
        middle, half = (crop.box[0] + crop.box[2]) / 2, dice.uniform(10, 14) * crop.pen
        left, right = round(middle - half), round(middle + half)
    crop.rule(left, top, right, top + thickness, strength)


def shadow(crop: Crop, dice: Dice) -> None:
    """With a hard or soft edge at any angle, as an even slope, or round the corners."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in crop.ink.shape), indexing="ij")
    angle = dice.uniform(0, 2 * np.pi) if dice.random() < 0.6 else dice.integers(4) * np.pi / 2
    along = x * np.cos(angle) + y * np.sin(angle)
    beyond = along - dice.uniform(-0.7, 0.7)
    shapes = beyond > 0, np.clip(0.5 + beyond / dice.uniform(0.1, 1), 0, 1), along - along.min()
    shape = (*shapes, x**2 + y**2)[dice.choice(4, p=[0.35, 0.25, 0.3, 0.1])]
    crop.light = 1 - dice.uniform(0.25, 0.7) * shape / shape.max()


def frame_and_shadow(crop: Crop, dice: Dice) -> None:
    frame(crop, dice)
    shadow(crop, dice)


SPOILERS: dict[str, Callable[[Crop, Dice], None]] = {
    "clean": lambda crop, dice: None,
    "frame": frame,
    "part of a frame": part_of_a_frame,
    "underline": underline,
    "shadow": shadow,
    "frame and shadow": frame_and_shadow,
}


def spoiled(digits: Array, kind: str, shape: tuple[int, int], seed: int = 0) -> Array:
    """Byte crops of `shape` from MNIST's digits, in both polarities.

    Crops larger than the digits are like photos: off centre, tilted, blurred and grainy.
    """
    dice, photo = np.random.default_rng(seed), shape != digits.shape[1:]
    crops = np.empty((len(digits), *shape), np.uint8)
    for digit, out in zip(digits, crops, strict=True):
        pen = dice.uniform(0.65, 1) * min(shape) / 28 if photo else 1.0
        left, top = (np.array(shape[::-1]) - 28 * pen) * dice.uniform(0.25, 0.75, 2)
        place = np.array([[pen, 0, left], [0, pen, top]])
        ink = cv2.warpAffine(digit / 255, place, shape[::-1])
        x, y, width, height = cv2.boundingRect(np.uint8(ink > 0.3))
        tilt = dice.uniform(-0.05, 0.05) * photo * (dice.random() < 0.6)
        crop = Crop(ink, (x, y, x + width, y + height), pen, tilt)
        SPOILERS[kind](crop, dice)
        grey = crop.light * (1 - crop.ink)
        if photo:
            grey = crop.light * dice.uniform(0.75, 0.95) * (1 - dice.uniform(0.6, 0.95) * crop.ink)
            grey = cv2.GaussianBlur(grey, (0, 0), dice.uniform(0.3, 0.8))
            grey += dice.normal(0, dice.uniform(0, 0.015), shape)
        out[:] = np.round(255 * np.clip(grey if dice.random() < 0.5 else 1 - grey, 0, 1))
    return crops
