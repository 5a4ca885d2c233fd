"""The characters that synthetic fields are made of, from scans, fonts and pen strokes.

Each is kept as a signed distance from its outline, so that it can be redrawn with any pen.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from eigendigit.base.arrays import Array
from training.sources import font_path

SIZE = 40  # the height of a digit
PAD = 6


@dataclass(frozen=True)
class Shape:
    distance: Array  # from the outline, negative inside, with PAD pixels all round
    half: float  # half the width of its strokes
    rise: float = 0.0  # of its foot above the baseline


Hand = dict[str, list[Shape]]


def shape_of(ink: Array, scale: float | None = None, rise: float = 0.0) -> Shape | None:
    """The shape in an ink, at `scale` or else SIZE tall."""
    left, top, wide, tall = cv2.boundingRect((ink > 0.4 * ink.max()).view(np.uint8))
    if tall < 2:
        return None
    scale = scale or SIZE / max(tall, 0.6 * wide)
    crop = np.pad(ink, 1)[top : top + tall + 2, left : left + wide + 2]
    large = np.pad(cv2.resize(crop, None, fx=2 * scale, fy=2 * scale), 2 * PAD - 2)
    solid = (large > 0.42 * large.max()).view(np.uint8)
    inside = cv2.distanceTransform(solid, cv2.DIST_L2, 3)
    outside = cv2.distanceTransform(1 - solid, cv2.DIST_L2, 3)
    distance = cv2.resize((outside - inside) / 2, None, fx=0.5, fy=0.5)
    return Shape(distance.astype(np.float16), float(inside[solid > 0].mean()) - 0.4, rise)


def shape_of_strokes(lines: list[Array], rise: float = 0.0) -> Shape:
    """The shape of polylines given in digit heights."""
    points = np.vstack(lines)
    low = points.min(axis=0)
    wide, tall = ((points.max(axis=0) - low) * SIZE).astype(int) + 2 * PAD
    paper = np.ones((tall, wide), np.uint8)
    fine = [(16 * ((line - low) * SIZE + PAD)).astype(np.int32) for line in lines]
    cv2.polylines(paper, fine, False, 0, shift=4)
    return Shape(cv2.blur(cv2.distanceTransform(paper, cv2.DIST_L2, 3), (2, 2)) - 0.3, 0.0, rise)


def hand_of(inks: list[Array] | Array, texts: list[str]) -> Hand:
    hand: Hand = {}
    for ink, text in zip(inks, texts, strict=True):
        if shape := shape_of(ink):
            hand.setdefault(text, []).append(shape)
    return hand


def symbol_hands(data: Path) -> tuple[Hand, Hand]:
    """Digits, and the signs and letters that look like no digit."""
    digits, others = np.load(data / "symbols/digits.npz"), np.load(data / "symbols/nondigits.npz")
    kept = np.isin(others["labels"], (2, 4, 5))
    return (
        hand_of(255 - digits["images"][::3], [str(label) for label in digits["labels"][::3]]),
        hand_of(
            255 - others["images"][kept][::3], [".-+/wx"[i] for i in others["labels"][kept][::3]]
        ),
    )


@cache
def font_hand(name: str, characters: str) -> Hand:
    """A font's characters, at their own size and place beside a digit that is SIZE tall."""
    font = ImageFont.truetype(font_path(name), 96)
    _, top, _, bottom = font.getbbox("8", anchor="ls")
    scale = SIZE / (bottom - top)
    hand: Hand = {}
    for character in characters:
        image = Image.new("L", (260, 260))
        ImageDraw.Draw(image).text((60, 160), character, 255, font, anchor="ls")
        box = image.getbbox()
        if box and (shape := shape_of(np.asarray(image), scale, (160 - box[3]) * scale)):
            hand[character] = [shape]
    return hand
