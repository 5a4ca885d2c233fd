"""Writers' characters as paths, so that any pen can redraw them at any size.

Lengths are in digit heights. A digit's top is at y = 0 and the baseline at y = 1.
"""

import csv
import gzip
import json
import string
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage.morphology import skeletonize

from eigendigit.base.arrays import Array
from eigendigit.datasets.load import load_dataset
from eigendigit.fields.alphabet import ALPHABET, DIGITS
from training.sources import HAND_FONTS, PRINT_FONTS, european_inks, font_path
from training.synthetic.pen import FORMS, MORE_FORMS, draw_form

SIGNS = "#$%&*=?@()<>£€°"
_TRACED = 64  # pixels: the height at which a scan is traced
_SPACING = 0.07  # between the points of a path
_DRAWN_WRITERS = 4000
_BLOT = 1.75  # times the usual stroke: anything broader is a filled loop, which thinning would lose


@dataclass(frozen=True, slots=True)
class Glyph:
    points: Array  # (n, 2), float32
    ends: tuple[int, ...]  # where each path stops in `points`
    filled: bool = False  # the paths are outlines, and not the pen's track

    @classmethod
    def of(cls, paths: list[Array], filled: bool = False) -> "Glyph":
        ends = tuple(np.cumsum([len(path) for path in paths]).tolist())
        return cls(np.concatenate(paths, dtype=np.float32), ends, filled)

    def paths(self, points: Array | None = None) -> list[Array]:
        points = self.points if points is None else points
        return [points[start:stop] for start, stop in pairwise((0, *self.ends))]


Hand = dict[str, list[Glyph]]


@dataclass(frozen=True)
class Hands:
    """Each source's writers."""

    mnist: list[Hand]
    marker: list[Hand]  # MNIST's own thick outlines
    european: list[Hand]
    tablet: list[Hand]
    drawn: list[Hand]  # made up of the forms in `pen`
    symbols: Hand
    script: list[Hand]
    printed: list[Hand]
    scans: list[tuple[Array, str]]  # European digits as they were scanned


def load_hands(data: Path) -> Hands:
    mnist = load_dataset(data / "mnist")
    with (data / "mnist-writers/train.csv").open() as file:
        writers = [row["writer"] for row in csv.DictReader(file)]
    american = list(zip(writers, map(str, mnist.labels), mnist.images, strict=True))
    scans = [
        (writer, text, ink)
        for writer, (inks, texts) in european_inks(data, trained_only=True).items()
        for ink, text in zip(inks, texts, strict=True)
    ]
    return Hands(
        _by_writer((writer, text, _track(ink)) for writer, text, ink in american),
        _by_writer((writer, text, _outline(ink)) for writer, text, ink in american[::2]),
        _by_writer((writer, text, _track(ink)) for writer, text, ink in scans),
        _by_writer(_tablet(data)),
        drawn_hands(_DRAWN_WRITERS),
        _symbols(data),
        [_font(name, filled=False) for name in HAND_FONTS],
        [_font(name, filled=True) for name in PRINT_FONTS],
        [(ink, text) for _, text, ink in scans],
    )


def _by_writer(written) -> list[Hand]:
    """Those who wrote every digit, each with their usual slant taken out."""
    hands: dict[str, Hand] = defaultdict(lambda: defaultdict(list))
    for writer, text, glyph in written:
        if glyph:
            hands[writer][text].append(glyph)
    return [_upright(hand) for hand in hands.values() if len(hand) == len(DIGITS)]


def _upright(hand: Hand) -> Hand:
    spreads = [np.cov(glyph.points.T) for digit in "018" for glyph in hand[digit][:8]]
    shear = np.array([[1, 0], [-np.median([s[0, 1] / s[1, 1] for s in spreads]), 1]], np.float32)
    return {
        text: [replace(glyph, points=glyph.points @ shear) for glyph in glyphs]
        for text, glyphs in hand.items()
    }


def _solid(ink: Array) -> Array:
    """The mask of an ink's strokes, _TRACED pixels tall or wide."""
    left, top, wide, tall = cv2.boundingRect((ink > 0.35 * ink.max()).view(np.uint8))
    scale = _TRACED / max(tall, wide)
    crop = np.pad(ink, 2)[top : top + tall + 4, left : left + wide + 4]
    large = cv2.GaussianBlur(cv2.resize(crop, None, fx=scale, fy=scale), (0, 0), 1)
    return (large > (0.5 if scale > 2.5 else 0.27) * large.max()).view(np.uint8)


def _contours(mask: Array, step: int) -> list[Array]:
    """Closed, smoothed paths around a mask. Around a thinned one, they run along it and back."""
    found = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    paths = []
    for contour in found:
        ring = contour[np.arange(-2, len(contour) + 3) % len(contour), 0].astype(np.float32)
        even = (ring[:-4] + ring[1:-3] + ring[2:-2] + ring[3:-1] + ring[4:]) / 5
        paths.append(np.vstack([even[:-1:step], even[-1:]]))
    return paths


def _standing(paths: list[Array], filled: bool = False) -> Glyph:
    """The glyph at a digit's height, unless it is far wider than tall."""
    glyph = Glyph.of(paths, filled)
    wide, tall = np.ptp(glyph.points, axis=0)
    points = (glyph.points - glyph.points.min(axis=0)) / max(tall, 0.62 * wide, 1e-3)
    points[:, 1] += (1 - points[:, 1].max()) / 2
    return replace(glyph, points=points)


def _track(ink: Array) -> Glyph | None:
    """The pen's track in a scan, unless a blot hides it or it is in crumbs."""
    solid = _solid(ink)
    thin = skeletonize(solid)
    depths = cv2.distanceTransform(solid, cv2.DIST_L2, 3)[thin]
    if len(depths) < _TRACED / 2 or depths.max() > _BLOT * max(np.median(depths), 3):
        return None
    paths = _contours(thin.view(np.uint8), 4)
    return _standing(paths) if len(paths) < 7 else None


def _outline(ink: Array) -> Glyph:
    return _standing(_contours(_solid(ink), 4), filled=True)


def evenly(path: Array) -> Array:
    """The same path, through points that are _SPACING apart."""
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    at = np.linspace(0, along[-1], int(along[-1] / _SPACING) + 2)
    return np.column_stack([np.interp(at, along, axis) for axis in path.T])


def _tablet(data: Path):
    with gzip.open(data / "pen-digits/strokes.jsonl.gz") as file:
        for row in map(json.loads, file):
            glyph = _standing([np.array(stroke, float) for stroke in row["strokes"] if stroke])
            yield row["writer"], row["text"], Glyph.of([evenly(path) for path in glyph.paths()])


def drawn_hands(count: int) -> list[Hand]:
    """Made-up writers. Each keeps to one form of every digit."""
    rng = np.random.default_rng(0)

    def tries(digit: str) -> list[Glyph]:
        form = [rng.choice(FORMS[digit] + MORE_FORMS[digit])]
        return [Glyph.of([evenly(path) for path in draw_form(form, rng)]) for _ in range(2)]

    return [{digit: tries(digit) for digit in DIGITS} for _ in range(count)]


def _symbols(data: Path) -> Hand:
    hand: Hand = defaultdict(list)
    for name, texts in (("digits", DIGITS), ("nondigits", ".-+/wxyz")):
        stored = np.load(data / f"symbols/{name}.npz")
        for image, label in zip(stored["images"][::4], stored["labels"][::4], strict=True):
            if texts[label] not in ".-" and (glyph := _track(255 - image)):
                hand[texts[label]].append(glyph)
    return dict(hand)


def _font(name: str, filled: bool) -> Hand:
    """A font's characters, at their own size and place beside its digits."""
    font = ImageFont.truetype(font_path(name), 110)
    _, top, _, bottom = font.getbbox("8", anchor="ls")
    absent = bytes(font.getmask("\uffff"))
    hand: Hand = {}
    for character in ALPHABET + string.ascii_letters + SIGNS:
        image = Image.new("L", (300, 300))
        ImageDraw.Draw(image).text((70, 180), character, 255, font, anchor="ls")
        solid = (np.asarray(image) > 110).view(np.uint8)
        if solid.any() and bytes(font.getmask(character)) != absent:
            paths = _contours(solid, 2) if filled else _contours(skeletonize(solid).view("u1"), 5)
            moved = [(path - (70, 180 + top)) / (bottom - top) for path in paths]
            hand[character] = [Glyph.of(moved, filled)]
    return hand
