"""Synthetic photos and scans of pages and tables, composed from real digits, with their truth."""

import csv
import gzip
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

Hand = dict[str, list[np.ndarray]]  # each digit's samples, cropped, from 0 (paper) to 1 (ink)

PAPERS = ("plain", "ruled", "squared", "underlined", "boxes")
DESKS = ("none", "dark", "wood", "grey")
PENS = {"black": (25, 25, 30), "blue": (30, 45, 150), "red": (200, 40, 45), "pencil": (150,) * 3}


@dataclass
class Number:
    row: int
    column: int
    text: str
    centre: np.ndarray  # x, y
    ink: np.ndarray  # as written, before any paper or camera


@dataclass
class Page:
    picture: np.ndarray
    numbers: list[Number]
    notes: dict[str, object] = field(default_factory=dict)


def _cropped(ink: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((ink > 0.25 * ink.max()).view(np.uint8))
    ink = ink[y : y + height, x : x + width].astype(np.float32)
    return np.minimum(ink / np.quantile(ink[ink > 0.25 * ink.max()], 0.7), 1)


def mnist_hand(data: Path, split: str = "t10k", count: int = 1000) -> Hand:
    with gzip.open(data / f"mnist/{split}-images-idx3-ubyte.gz") as file:
        images = file.read(16 + 784 * count)
    with gzip.open(data / f"mnist/{split}-labels-idx1-ubyte.gz") as file:
        labels = file.read(8 + count)[8:]
    hand: Hand = {str(digit): [] for digit in range(10)}
    pixels = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28)
    for image, label in zip(pixels, labels, strict=True):
        smooth = cv2.resize(image, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
        hand[str(label)].append(_cropped(np.clip(2.5 * (smooth / 255 - 0.45), 0, 1)))
    return hand


def european_hand(data: Path, writer: str, count: int = 12) -> Hand:
    hand: Hand = {str(digit): [] for digit in range(10)}
    with (data / "european-digits/labels.csv").open() as labels:
        for row in csv.DictReader(labels):
            if row["writer"] == writer and len(hand[row["text"]]) < count:
                grey = cv2.imread(str(data / "european-digits" / row["file"]), 0)
                ink = cv2.GaussianBlur(255 - grey, (3, 3), 0)
                hand[row["text"]].append(_cropped(cv2.subtract(ink, 12)))
    return hand


def _stamp(canvas: np.ndarray, ink: np.ndarray, x: float, y: float) -> None:
    part = canvas[max(int(y), 0) : int(y) + len(ink), max(int(x), 0) : int(x) + ink.shape[1]]
    np.maximum(part, ink[: len(part), : part.shape[1]], out=part)


def write(text: str, hand: Hand, size: int, gap: float, rng: np.random.Generator) -> np.ndarray:
    """A number's ink, on a strip 1.6 digits high, whose baseline is at 1.3."""
    strip = np.zeros((int(1.6 * size), int((3 + gap) * size * len(text))), np.float32)
    x, pen = 1.0, max(1, round(size / 14))
    for character in text:
        if character.isdigit():
            ink = hand[character][rng.integers(len(hand[character]))]
            scale = min(size * rng.uniform(0.88, 1.08) / len(ink), 1.15 * size / ink.shape[1])
            ink = cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            _stamp(strip, ink, x, size * rng.uniform(1.25, 1.35) - len(ink))
            x += ink.shape[1] + size * gap * rng.uniform(0.75, 1.25)
            continue
        strokes = {
            "-": (0, 0.8, 0.45, 0.78),
            ".": (0.06, 1.27, 0.08, 1.28),
            ",": (0.12, 1.2, 0.03, 1.48),
        }
        x0, y0, x1, y1 = (size * value for value in strokes[character])
        width = pen + (character == ".") * max(1, pen // 2)
        cv2.line(strip, (int(x + x0), int(y0)), (int(x + x1), int(y1)), 1.0, width)
        x += max(x0, x1) + size * max(0.15, 0.6 * gap)
    return strip[:, : np.flatnonzero(strip.any(axis=0))[-1] + 2]


def _text(rng: np.random.Generator, longest: int, marks: bool) -> str:
    text = "".join(map(str, rng.integers(0, 10, rng.integers(1, longest + 1))))
    if marks and len(text) > 1 and rng.random() < 0.2:
        cut = rng.integers(1, len(text))
        text = text[:cut] + rng.choice([".", ","]) + text[cut:]
    return "-" + text if marks and rng.random() < 0.08 else text


def _number(row: int, column: int, text: str, ink: np.ndarray, x: float, y: float) -> Number:
    centre = np.array([x + ink.shape[1] / 2, y + len(ink) / 2])
    return Number(row, column, text, centre, (255 * ink).astype(np.uint8))


def _rule(ruling: np.ndarray, start: tuple, stop: tuple, width: int, shade: float = 1.0) -> None:
    cv2.line(ruling, tuple(map(int, start)), tuple(map(int, stop)), float(shade), width)


def _rule_by_hand(writing, start: tuple, stop: tuple, size: int, rng: np.random.Generator) -> None:
    """A line that wanders, and overshoots or falls short."""
    length = np.hypot(*np.subtract(stop, start))
    along = np.subtract(stop, start) / length
    steps = np.linspace(*(np.array([0, length]) + size * rng.uniform(-0.15, 0.4, 2) * (-1, 1)), 60)
    wander = 0.09 * size * _clouds((60, 1), (2 + int(length / size / 5), 2), rng)
    points = start + steps[:, None] * along + wander * along[::-1]
    cv2.polylines(writing, [points.round().astype(np.int32)], False, 0.9, max(1, round(size / 18)))


def page_of_numbers(seed: int, hand: Hand, rows: int = 0, columns: int = 0, **fixed) -> Page:
    """Lines of numbers on plain, ruled, squared, underlined or boxed paper."""
    rng = np.random.default_rng(seed)
    size = fixed.pop("size", int(np.exp(rng.uniform(np.log(18), np.log(90)))))
    paper = fixed.pop("paper", str(rng.choice(PAPERS, p=[0.4, 0.2, 0.2, 0.1, 0.1])))
    rows, columns = rows or rng.integers(1, 7), columns or rng.integers(1, 4)
    gap = rng.uniform(0.5, 0.9) if columns == 1 and rng.random() < 0.3 else rng.uniform(0.08, 0.4)
    space = 2 * gap + rng.uniform(0.8, 2.5) + (paper == "boxes")
    spacing = fixed.pop("spacing", rng.uniform(1.6, 2.6))
    pitch, margin = int(size * spacing + 0.5 * size * (paper == "boxes")), 2 * size
    numbers, placed, right = [], [], 0.0
    for row in range(rows):
        x, y = margin + size * rng.random(), margin + row * pitch
        for column in range(columns):
            text = _text(rng, 5, marks=gap < 0.45) + ("7" if rows * columns == 1 else "")
            ink = write(text, hand, size, gap, rng)
            numbers.append(_number(row + 1, column + 1, text, ink, x, y))
            placed.append((ink, x, y))
            right = max(right, x + ink.shape[1])
            x += ink.shape[1] + size * space * rng.uniform(0.95, 1.3)
    height = int(2 * margin + rows * pitch + size * rng.uniform(0, 6))
    width = int(right + margin + size * rng.uniform(0, 6))
    writing, ruling = np.zeros((2, height, width), np.float32)
    thin, shade = max(1, round(size / 35)), rng.uniform(0.25, 0.7)
    for ink, x, y in placed:
        _stamp(writing, ink, x, y)
        left, right, bottom = x - 0.4 * size, x + ink.shape[1] + 0.4 * size, y + 1.55 * size
        if paper == "underlined":
            _rule(ruling, (left, bottom - 0.1 * size), (right, bottom - 0.08 * size), thin + 1)
        if paper == "boxes":
            cv2.rectangle(ruling, (int(left), int(y)), (int(right), int(bottom)), 1.0, thin + 1)
    if paper in ("ruled", "squared"):
        step = pitch if paper == "ruled" else pitch / 2
        for y in np.arange((margin + size * rng.uniform(1.3, 1.45)) % step, height, step):
            _rule(ruling, (0, y), (width, y), thin, shade)
        for x in np.arange(rng.uniform(0, step), width, step) if paper == "squared" else [size]:
            _rule(ruling, (x, 0), (x, height), thin, shade)
    for _ in range(rng.integers(0, 6)):
        speck = (int(rng.integers(width)), int(rng.integers(height)))
        cv2.circle(writing, speck, size // 45, rng.uniform(0.3, 0.8), -1)
    notes = {"size": size, "paper": paper, "gap": round(gap, 2)}
    return photograph(writing, ruling, numbers, rng, notes, **fixed)


def table_of_numbers(seed: int, hand: Hand, rows: int = 0, columns: int = 0, **fixed) -> Page:
    """A ruled table with uneven columns, blank cells, and digits that may cross a wall."""
    rng = np.random.default_rng(seed)
    size = fixed.pop("size", int(rng.uniform(20, 60)))
    rows, columns = rows or rng.integers(2, 12), columns or rng.integers(2, 7)
    longest = rng.integers(1, 5, columns)
    xs = 2 * size + np.cumsum([0, *(size * (1.15 * longest + rng.uniform(0.5, 1.5, columns)))])
    ys = 2 * size + np.arange(rows + 1) * size * rng.uniform(1.35, 2.2)
    writing, ruling = np.zeros((2, int(ys[-1] + 3 * size), int(xs[-1] + 2 * size)), np.float32)
    thin, shade = max(1, round(size / rng.uniform(14, 40))), rng.uniform(0.5, 1)
    framed, stray = rng.random() > 0.15, rng.choice([0.05, 0.15, 0.28])
    style = fixed.pop(
        "style", str(rng.choice(["printed", "printed", "by hand", "banded", "double"]))
    )
    walls = [((xs[0], y), (xs[-1], y)) for y in (ys if framed else ys[1:-1])]
    walls += [((x, ys[0]), (x, ys[-1])) for x in (xs if framed else xs[1:-1])]
    for index, (start, stop) in enumerate(walls):
        if style == "by hand":
            _rule_by_hand(writing, start, stop, size, rng)
        else:
            _rule(ruling, start, stop, thin + (index < 2), shade)
        if style == "double" and index in (1, len(walls) - 2):
            _rule(ruling, np.add(start, 3 * thin + 1), np.add(stop, 3 * thin + 1), thin, shade)
    for top, bottom in zip(ys[::2], ys[1::2], strict=False) if style == "banded" else ():
        band = ruling[int(top) : int(bottom), int(xs[0]) : int(xs[-1])]
        np.maximum(band, 0.25, out=band)
    for y in np.arange(5, len(ruling), 1.3 * size) if style == "by hand" and seed % 2 else ():
        _rule(ruling, (0, y), (ruling.shape[1], y), 1, 0.3)
    numbers = []
    for row, column in np.ndindex(rows, columns):
        text = _text(rng, longest[column], marks=longest[column] > 2) if rng.random() > 0.15 else ""
        ink = write(text, hand, size, 0.15, rng) if text else np.zeros((1, 1), np.float32)
        spare = xs[column + 1] - xs[column] - ink.shape[1]
        x = xs[column] + spare * rng.uniform(0.15, 0.85)
        y = (ys[row] + ys[row + 1] - len(ink)) / 2 + size * stray * rng.uniform(-1, 1)
        _stamp(writing, ink, x, y)
        numbers.append(_number(row + 1, column + 1, text, ink, x, y))
    notes = {
        "size": size,
        "style": style,
        "framed": framed,
        "stray": float(stray),
        "shape": (int(rows), int(columns)),
    }
    return photograph(writing, ruling, numbers, rng, notes, **fixed)


def row_of_boxes(seed: int, hand: Hand, **fixed) -> Page:
    """One number in one-digit boxes: joined, separate, or open at the top."""
    rng = np.random.default_rng(seed)
    size, text = (
        int(rng.uniform(22, 70)),
        "".join(map(str, rng.integers(0, 10, rng.integers(3, 10)))),
    )
    style = fixed.pop("style", str(rng.choice(["joined", "joined", "separate", "open"])))
    width, height, room = (
        size * rng.uniform(*span) for span in ((1.2, 1.8), (1.25, 1.8), (0.3, 2))
    )
    pitch = width + 0.3 * size * (style == "separate")
    shape = (int(height + 2 * room), int(pitch * len(text) + 2 * room))
    writing, ruling = np.zeros((2, *shape), np.float32)
    thin, shade = max(1, round(size / rng.uniform(14, 35))), rng.uniform(0.6, 1)
    inks, bottom = [write(digit, hand, size, 0.2, rng) for digit in text], room + height
    top = room + (height * rng.uniform(0, 0.6) if style == "open" else 0)
    for place, ink in enumerate(inks):
        left = room + place * pitch
        for x in (left, left + width):
            _rule(ruling, (x, top), (x, bottom), thin, shade)
        for y in (bottom,) if style == "open" else (top, bottom):
            _rule(ruling, (left, y), (left + width, y), thin, shade)
        x = left + (width - ink.shape[1]) * rng.uniform(0.1, 0.9)
        _stamp(writing, ink, x, room + (height - len(ink)) / 2 + size * rng.uniform(-0.15, 0.15))
    ink = np.hstack([np.pad(ink, ((0, 0), (0, size // 4))) for ink in inks])
    number = _number(1, 1, text, ink, (shape[1] - ink.shape[1]) / 2, (shape[0] - len(ink)) / 2)
    flat = {"desk": "none", "turns": 0, "bend": 0, "tilt": round(rng.normal(0, 1.5), 1)}
    return photograph(
        writing, ruling, [number], rng, {"size": size, "style": style}, **flat | fixed
    )


def _clouds(shape: tuple[int, int], cells: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    coarse = rng.standard_normal((max(2, cells[0]), max(2, cells[1])), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _desk(kind: str, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    colour = {"dark": (35, 35, 38), "wood": (165, 115, 65)}.get(kind, (140, 140, 140))
    cells = (shape[0] // 5, 12) if kind == "wood" else (shape[0] // 4, shape[1] // 4)
    texture = 1 + {"dark": 0.25, "wood": 0.12}.get(kind, 0.02) * _clouds(shape, cells, rng)
    return texture[..., None] * np.float32(colour)


def photograph(writing, ruling, numbers, rng, notes, **fixed) -> Page:
    """Put ink and ruling on paper, and the paper before a camera. `fixed` pins any choice."""
    chosen = {
        "pen": str(rng.choice(list(PENS))),
        "desk": str(rng.choice(DESKS, p=[0.55, 0.2, 0.15, 0.1])),
        "tilt": round(rng.normal(0, rng.choice([1, 4, 12])), 1),
        "perspective": float(rng.choice([0, 0.03, 0.08])),
        "bend": float(rng.choice([0, 0, 0.012])),
        "shadow": float(rng.choice([0, 0, 0.3, 0.55])),
        "noise": float(rng.choice([1, 3, 5])),
        "turns": int(rng.choice(4, p=[0.85, 0.05, 0.05, 0.05])),
        "inverted": bool(rng.random() < 0.06),
    } | fixed
    height, width = writing.shape
    paper = np.float32(rng.uniform(225, 250) - rng.uniform(0, 15, 3))
    lines = np.float32((40, 40, 40) if ruling.max() > 0.7 else (70, 100, 160))
    flat = paper * (1 - ruling[..., None] * (1 - lines / 255))
    flat *= 1 - writing[..., None] * (1 - np.float32(PENS[chosen["pen"]]) / 255)
    points = np.array([number.centre for number in numbers], np.float32).reshape(-1, 2)
    if sag := chosen["bend"] * width:
        xs, ys = np.meshgrid(
            np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)
        )
        ys += np.float32(sag) * np.cos(4 * xs / width)
        flat = cv2.remap(flat, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        points[:, 1] -= sag * np.cos(4 * points[:, 0] / width)
    quad = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    moved = quad + chosen["perspective"] * min(width, height) * rng.uniform(-1, 1, (4, 2))
    moved = moved @ cv2.getRotationMatrix2D((0, 0), chosen["tilt"], 1)[:, :2].T
    room = 0 if chosen["desk"] == "none" else rng.uniform(0.05, 0.3) * np.ptp(moved, axis=0)
    moved += room - moved.min(axis=0)
    size = tuple(int(side) for side in moved.max(axis=0) + room)
    matrix = cv2.getPerspectiveTransform(quad, np.float32(moved))
    scene = cv2.warpPerspective(flat, matrix, size, borderValue=paper.tolist())
    if chosen["desk"] != "none":
        sheet = cv2.warpPerspective(np.ones_like(writing), matrix, size)[..., None]
        scene = scene * sheet + _desk(chosen["desk"], size[::-1], rng) * (1 - sheet)
    elif chosen["inverted"]:
        scene = 280 - scene
    shadow = 0.5 + 0.5 * np.tanh(rng.choice([3, 25]) * (_clouds(size[::-1], (3, 3), rng) - 0.4))
    light = (1 - chosen["shadow"] * shadow) * (0.92 + 0.04 * _clouds(size[::-1], (2, 2), rng))
    scene = cv2.GaussianBlur(
        scene * np.float32(light)[..., None], (0, 0), rng.uniform(0.4, 0.5 + notes["size"] / 70)
    )
    scene += chosen["noise"] * rng.standard_normal(size[::-1], np.float32)[..., None]
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 95))]
    picture = cv2.imdecode(cv2.imencode(".jpg", scene.clip(0, 255).astype(np.uint8), quality)[1], 1)
    points = cv2.perspectiveTransform(points[None], matrix)[0] if numbers else points
    for _ in range(chosen["turns"]):
        points = np.column_stack([points[:, 1], picture.shape[1] - points[:, 0]])
        picture = np.rot90(picture)
    for number, point in zip(numbers, points, strict=True):
        number.centre = point
    return Page(np.ascontiguousarray(picture), numbers, notes | chosen)
