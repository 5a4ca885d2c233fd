"""Small pictures drawn with a single-stroke pen, so that what is ink is known exactly."""

import cv2
import numpy as np

TURN = np.linspace(0, 2 * np.pi, 24)
STROKES = {  # in a box 1 high
    "0": np.column_stack([0.3 + 0.3 * np.cos(TURN), 0.5 + 0.5 * np.sin(TURN)]),
    "1": [(0.1, 0), (0.1, 1)],
    "2": [
        (0, 0.2),
        (0.12, 0.04),
        (0.3, 0),
        (0.5, 0.08),
        (0.55, 0.28),
        (0.4, 0.55),
        (0, 1),
        (0.6, 1),
    ],
    "3": [
        (0, 0.1),
        (0.25, 0),
        (0.5, 0.1),
        (0.5, 0.33),
        (0.22, 0.48),
        (0.55, 0.6),
        (0.57, 0.85),
        (0.3, 1),
        (0, 0.9),
    ],
    "4": [(0.45, 1), (0.45, 0), (0, 0.68), (0.65, 0.68)],
    "5": [
        (0.55, 0),
        (0.1, 0),
        (0.05, 0.43),
        (0.35, 0.38),
        (0.57, 0.56),
        (0.55, 0.85),
        (0.3, 1),
        (0, 0.9),
    ],
    "7": [(0, 0), (0.6, 0), (0.22, 1)],
    ".": [(0.02, 0.96), (0.07, 0.96), (0.05, 1), (0.02, 0.96)],
    "-": [(0, 0.5), (0.4, 0.5)],
}


def paper(height, width, shade=240):
    return np.full((height, width), shade, np.uint8)


def line(picture, *points, pen=2, shade=20):
    points = np.reshape(points, (-1, 2)).round().astype(np.int32)
    return cv2.polylines(picture, [points], False, shade, pen, cv2.LINE_AA)


def box(picture, left, top, right, bottom):
    return cv2.rectangle(picture, (left, top), (right, bottom), 20, 2)


def write(picture, text, x, y, size=40, gap=0.25, shade=30):
    """Write with the top left corner at (x, y)."""
    for character in text:
        stroke = np.array(STROKES[character]) * size
        line(picture, stroke + np.array([x, y]), pen=max(1, round(size / 16)), shade=shade)
        x += stroke[:, 0].max() + gap * size
    return picture


def grid(picture, xs, ys):
    for x in xs:
        line(picture, x, ys[0], x, ys[-1])
    for y in ys:
        line(picture, xs[0], y, xs[-1], y)
    return picture


def pieces(ink):
    """The (width, height) of each connected piece of an ink, from left to right."""
    stats = cv2.connectedComponentsWithStats((ink > 64).view(np.uint8))[2][1:]
    return [(width, height) for _, _, width, height, _ in sorted(stats[stats[:, 4] > 4].tolist())]


def likeness(ink, text):
    """The correlation of an ink with the same text as written on nothing, at a common size."""
    shapes = []
    for image in (ink, write(paper(80, 60 * len(text), 0), text, 5, 20, shade=255)):
        x, y, width, height = cv2.boundingRect((image > 64).view(np.uint8))
        crop = image[y : y + height, x : x + width].astype(np.float32)
        small = cv2.resize(crop, (16 * len(text), 24), interpolation=cv2.INTER_AREA)
        shapes.append(cv2.GaussianBlur(small, (0, 0), 1).ravel())
    return np.corrcoef(shapes)[0, 1]
