"""Compose page.jpg and marks.jpg, two synthetic photos, from digits of the MNIST test set.

    python examples/make_page.py [MNIST_FOLDER]

MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges (CC BY-SA 3.0). The digits are drawn
at random from those of a usual shape, size and pen width, so the photos show the commands and
measure nothing. Paper, light and camera are simulated.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import eigendigit as ed

PAGE = ["02138 94305", "1729 6174 496", "3.14 27.5 -40", "8675309 42"]
MARKS = ["1041 7 9 16", "1042 10 8 18", "1057 6 5 11", "1063 9 _ 9", "1078 4 10 14"]
WIDTH, HEIGHT = 1500, 1100
PAPER, PEN, PRINT = (247, 244, 234), (28, 42, 112), (150, 180, 215)


class Hand:
    """Writes on a sheet that holds the share of ink at each pixel."""

    def __init__(self, digits: ed.Dataset, seed: int) -> None:
        self.digits, self.random = digits, np.random.default_rng(seed)
        self.ink = np.zeros((HEIGHT, WIDTH), np.float32)

    def write(self, text: str, x: int, baseline: int) -> int:
        """Write a number, and give the place where it ends."""
        for character in text.strip("_"):
            if character == ".":
                cv2.circle(self.ink, (x + 7, baseline - 6), 6, 1, -1)
                x += 28
            elif character == "-":
                cv2.line(self.ink, (x, baseline - 38), (x + 36, baseline - 41), 1, 6)
                x += 52
            else:
                glyph = self._digit(int(character))
                (height, width), y = glyph.shape, baseline + self.random.integers(-3, 4)
                self.ink[y - height : y, x : x + width] += glyph
                x += width + self.random.integers(8, 15)
        return x

    def _digit(self, digit: int) -> np.ndarray:
        """A random digit of a usual shape, of full height, by a fine pen, and in one piece."""
        images = self.digits.images[self.digits.labels == digit]
        oddness = np.linalg.norm(images - images.mean(axis=0), axis=(1, 2))
        while True:
            image = self.random.choice(images[oddness < np.quantile(oddness, 0.25)])
            large = cv2.resize(image, None, fx=4.2, fy=4.2, interpolation=cv2.INTER_CUBIC)
            strokes = np.clip((cv2.GaussianBlur(large, (0, 0), 1.6) - 105.0) / 60, 0, 1)
            inked = (strokes > 0).astype(np.uint8)
            left, top, width, height = cv2.boundingRect(inked)
            pen = 4 * cv2.distanceTransform(inked, cv2.DIST_L2, 3)[inked > 0].mean()
            if height > 78 and 9 < pen < 13 and cv2.connectedComponents(inked)[0] == 2:
                return strokes[top : top + height, left : left + width]


def lines_of_numbers(hand: Hand) -> np.ndarray:
    paper = np.full((HEIGHT, WIDTH, 3), PAPER, np.uint8)
    for y in range(160, HEIGHT - 40, 110):
        cv2.line(paper, (0, y), (WIDTH, y), PRINT, 2)
    for row, line in enumerate(PAGE):
        x = 140
        for number in line.split():
            x = hand.write(number, x, 262 + 220 * row) + 150
    return paper


def mark_sheet(hand: Hand) -> np.ndarray:
    paper = np.full((HEIGHT, WIDTH, 3), PAPER, np.uint8)
    walls, floors = [120, 600, 860, 1120, 1380], range(125, 1000, 170)
    for x in walls:
        cv2.line(paper, (x, floors[0]), (x, floors[-1]), (60, 60, 66), 3)
    for y in floors:
        cv2.line(paper, (walls[0], y), (walls[-1], y), (60, 60, 66), 3)
    for y, line in zip(floors[1:], MARKS, strict=True):
        for x, number in zip(walls, line.split(), strict=False):
            hand.write(number, x + 60, y - 42)
    return paper


def photograph(paper: np.ndarray, hand: Hand) -> Image.Image:
    """The sheet on a desk, seen a little askew, in uneven light."""
    ink = 0.92 * cv2.GaussianBlur(hand.ink.clip(0, 1), (0, 0), 0.8)[..., None]
    sheet = (paper * (1 - ink) + np.array(PEN) * ink).astype(np.float32)
    corners = np.float32([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]])
    seen = np.float32([[74, 66], [1522, 38], [1562, 1134], [52, 1160]])
    view = cv2.getPerspectiveTransform(corners, seen)
    photo = cv2.warpPerspective(sheet, view, (1600, 1200), borderValue=(92, 72, 56))
    y, x = np.mgrid[0:1:1200j, 0:1:1600j]
    light = 1 - 0.22 * ((x - 0.3) ** 2 + (y - 0.25) ** 2)
    photo = photo * light[..., None] + hand.random.normal(0, 2, (1200, 1600, 1))
    return Image.fromarray(photo.clip(0, 255).astype(np.uint8))


def main() -> None:
    digits = ed.load_dataset(sys.argv[1] if len(sys.argv) > 1 else "mnist", split="test")
    for seed, (name, compose) in enumerate([("page", lines_of_numbers), ("marks", mark_sheet)]):
        hand = Hand(digits, seed)
        photograph(compose(hand), hand).save(Path(__file__).with_name(f"{name}.jpg"), quality=80)


if __name__ == "__main__":
    main()
