"""Compose the synthetic quiz in examples/quiz: a blank form, and photos of four filled copies.

    python examples/make_form.py [MNIST_FOLDER]

The boxes are those of quiz/form.toml. Digits, paper and camera are those of make_page.py.
"""

import sys
import tomllib
from pathlib import Path

import cv2
import numpy as np
from make_page import HEIGHT, PAPER, WIDTH, Hand, photograph
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

import eigendigit as ed

FOLDER = Path(__file__).with_name("quiz")
SCALE = 1.5  # the sheet's pixels to one of the reference's
PRINT = (50, 50, 56)
CELLS = {"student": 4, "date": 6}
COPIES = [  # the third total is wrong
    "Ada 1041 120327 7 9 6 10 32",
    "Bela 1042 120327 8.5 4 _ 7 19.5",
    "Chidi 1057 120327 6 5 9 3 25",
    "Dagny 1063 150327 10 2 8 7.5 27.5",
]
LABELS = [
    ("Linear Algebra, Quiz 3", 60, 36, 38),
    ("Name", 60, 160, 24),
    ("Student ID", 565, 160, 22),
    ("Date", 60, 290, 24),
    ("day, month and year, two figures each", 180, 338, 15),
    ("For the examiner only. Each question is marked out of ten.", 60, 378, 19),
    *((f"Question {n + 1}", 82 + 176 * n, 424, 22) for n in range(4)),
    ("Total", 824, 424, 22),
    ("/40", 904, 532, 18),
    ("Hand this cover in with your answers. Calculators are not allowed.", 60, 610, 19),
]

Boxes = dict[str, list[int]]


def blank_sheet(boxes: Boxes) -> np.ndarray:
    sheet = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
    draw = ImageDraw.Draw(sheet)
    for text, x, y, size in LABELS:
        font = ImageFont.truetype(findfont("DejaVu Serif"), SCALE * size)
        draw.text((SCALE * x, SCALE * y), text, PRINT, font)
    for name, (left, top, right, bottom) in boxes.items():
        if name == "name":
            for x in range(left, right, 12):
                draw.circle((x, bottom - 16), 1.5, PRINT)
            continue
        for x in np.linspace(left, right, CELLS.get(name, 1) + 1)[1:]:
            draw.rectangle((left, top, x, bottom), None, PRINT, 2)
        if name not in CELLS:
            draw.rectangle((left, top - 70, right, top), None, PRINT, 2)
    return np.asarray(sheet)


def fill(hand: Hand, boxes: Boxes, texts: list[str]) -> None:
    for (name, (left, _, right, bottom)), text in zip(boxes.items(), texts, strict=True):
        if name == "name":
            where, letters = (left + 40, bottom - 26), np.zeros(hand.ink.shape, np.uint8)
            hand.ink += cv2.putText(letters, text, where, cv2.FONT_HERSHEY_SIMPLEX, 2.6, 1, 3)
        elif name in CELLS:
            for x, digit in zip(np.linspace(left, right, CELLS[name] + 1), text, strict=False):
                hand.write(digit, round(x) + 12, bottom - 18)
        else:
            hand.write(text, left + (60 if len(text) < 3 else 8), bottom - 48)


def main() -> None:
    digits = ed.load_dataset(sys.argv[1] if len(sys.argv) > 1 else "mnist", split="test")
    fields = tomllib.loads((FOLDER / "form.toml").read_text())["fields"]
    boxes = {name: [round(SCALE * x) for x in field["box"]] for name, field in fields.items()}
    sheet = blank_sheet(boxes)
    size = round(WIDTH / SCALE), round(HEIGHT / SCALE)
    Image.fromarray(sheet).convert("L").resize(size).save(FOLDER / "reference.jpg")
    (FOLDER / "copies").mkdir(exist_ok=True)
    for number, texts in enumerate(COPIES, 1):
        hand = Hand(digits, number)
        fill(hand, boxes, texts.split())
        photo = photograph(sheet, hand).resize((1000, 750)).rotate(180 * (number == len(COPIES)))
        photo.save(FOLDER / "copies" / f"{number}.jpg", quality=70)


if __name__ == "__main__":
    main()
