"""The characters that synthetic fields are made of, from scans, fonts and pen strokes.

Each is kept as a signed distance from its outline, so that it can be redrawn with any pen.
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from eigendigit.base.arrays import Array

SIZE = 40  # the height of a digit
PAD = 6
# European writers that the model never trains on. The first set its calibration.
CALIBRATION_WRITERS = ("w03", "w10", "w18")
TEST_WRITERS = ("w06", "w13", "w19")

FONT_FOLDER = Path("/usr/share/fonts")
HAND_FONTS = [
    *(f"BecauseWe{name}-Regular.otf" for name in ("Build", "Connect", "Create", "Learn")),
    *("BecauseWeMentor-Regular.otf", "BecauseWeOrganize-Regular.otf", "Breip.ttf", "dkg.ttf"),
    *("ComicNeue-Light.otf", "DancingScript-Regular.otf", "Ecolier-court.ttf", "Kristi.ttf"),
    *("Humor-Sans.ttf", "kiloji.ttf", "KleeOne-Regular.ttf", "KaushanScript-Regular.otf"),
    *("Rufscript010.ttf", "setofont.ttf", "Delphine.ttf", "SteveHand.ttf", "TomsonTalks.ttf"),
    "YuseiMagic-Regular.ttf",
]
PRINT_FONTS = [
    *(
        f"Liberation{family}-{style}.ttf"
        for family in ("Sans", "Serif", "Mono")
        for style in ("Regular", "Bold", "Italic")
    ),
    *("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSerif.ttf", "DejaVuSansMono.ttf"),
    *("Lato-Regular.ttf", "Lato-Light.ttf", "OpenSans-Regular.ttf", "OpenSans-Semibold.ttf"),
]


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


def european_inks(data: Path) -> dict[str, tuple[list[Array], list[str]]]:
    """Each writer's cleaned inks and their texts, without the test writers."""
    writers: dict[str, tuple[list[Array], list[str]]] = {}
    with (data / "european-digits/labels.csv").open() as file:
        for row in csv.DictReader(file):
            if row["writer"] not in TEST_WRITERS:
                inks, texts = writers.setdefault(row["writer"], ([], []))
                inks.append(_scanned_ink(data / "european-digits" / row["file"]))
                texts.append(row["text"])
    return writers


def _scanned_ink(path: Path) -> Array:
    """The ink of a clean scan, without specks far from the digit."""
    grey = np.asarray(Image.open(path).convert("L"), np.float32)
    dark = np.maximum(np.median(grey) - grey, 0)
    ink = (255 * np.clip(dark / max(0.75 * dark.max(), 1), 0, 1)).astype(np.uint8)
    _, labels = cv2.connectedComponents(cv2.dilate((ink > 70).view(np.uint8), np.ones((7, 7))))
    masses = np.bincount(labels.ravel(), ink.ravel())
    masses[0] = 0
    return np.asarray(ink * (masses > 0.12 * masses.max())[labels], np.uint8)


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
    path = next(FONT_FOLDER.rglob(name), None)
    if path is None:
        raise SystemExit(f"The font {name} is not installed: see docs/bundled-model.md.")
    font = ImageFont.truetype(path, 96)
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
