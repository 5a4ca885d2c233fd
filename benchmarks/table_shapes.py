"""Whether tables keep their shape: synthetic ones in each style of ruling, and real ones retaken.

    python -m benchmarks.table_shapes

The last table has the CPU time for a cell, in synthetic tables of growing size.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

import eigendigit as ed
from benchmarks.harness import DATA, table
from benchmarks.page_accuracy import FIRST_SEED, score, summary
from benchmarks.synthetic_pages import Hand, Number, Page, mnist_hand, photograph, write
from eigendigit.data.pictures import load_picture


class Style(NamedTuple):
    """How inner lines are drawn, each way: "solid", "dotted", "dashed", "first", "some" or ""."""

    level: str = ""
    upright: str = ""
    framed: bool = False
    extra: str = ""


STYLES = {
    "Dotted": Style("dotted", "dotted", True),
    "Dashed": Style("dashed", "dashed"),
    "Dotted rows": Style("dotted", "solid", True),
    "Rows only": Style("solid"),
    "Rows only, framed": Style("solid", "", True),
    "Columns only": Style("", "solid"),
    "Columns, and a rule under the heading": Style("first", "solid"),
    "Columns, and a rule every third row": Style("some", "solid", True),
    "One rule each way": Style("first", "first"),
    "Frame only": Style(framed=True),
    "Shaded": Style(extra="bands"),
    "Aligned": Style(),
    "Aligned, under a title": Style(extra="title"),
    "Aligned, on ruled paper": Style(extra="notebook"),
    "Aligned, on squared paper": Style(extra="squares"),
    "Grid with a streak": Style("solid", "solid", True, "streak"),
    "Rows only, with a streak": Style("solid", extra="streak"),
    "Grid with a run of 1s": Style("solid", "solid", True, "ones"),
}
RETAKEN = (
    *(f"class-list-{number}.png" for number in (1, 3, 5)),
    *("marks-1.jpg", "marks-2.jpg", "halves.jpg", "rainfall.jpg", "bulletin.jpg"),
)


def _draw(ruling: np.ndarray, ends: tuple, kind: str, size: int, rng: np.random.Generator) -> None:
    start, stop = np.array(ends, float).reshape(2, 2)
    width, length = max(1, round(size / 22)), float(np.hypot(*(stop - start)))
    on, off = {"dotted": (0, 2.5 * width + 2), "dashed": (0.3 * size, 0.2 * size)}.get(
        kind, (length, 1)
    )
    for at in np.arange(0, length, on + off):
        a, b = (start + (stop - start) * min(step / length, 1) for step in (at, at + on))
        cv2.line(ruling, a.astype(int), b.astype(int), 0.85, width + (kind == "dotted"))


def _rule(ruling: np.ndarray, xs: np.ndarray, ys: np.ndarray, style: Style, size: int, rng) -> None:
    outer = style.framed or rng.random() < 0.5
    for kind, places, ends in (
        (style.level, ys, lambda y: (xs[0], y, xs[-1], y)),
        (style.upright, xs, lambda x: (x, ys[0], x, ys[-1])),
    ):
        inner = {"": [], "first": places[1:2], "some": places[1:-1:3]}.get(kind, places[1:-1])
        for place in inner:
            _draw(ruling, ends(place), kind, size, rng)
        for place in places[[0, -1]] if style.framed or (kind and outer) else ():
            _draw(ruling, ends(place), "solid" if style.framed else kind, size, rng)
    if style.extra == "bands":
        for top, bottom in zip(ys[::2], ys[1::2], strict=False):
            ruling[int(top) : int(bottom), int(xs[0]) : int(xs[-1])] = rng.uniform(0.15, 0.25)
    if style.extra == "streak":
        ruling[:, int(rng.uniform(xs[0], xs[-1]))] = 1
    if style.extra in ("notebook", "squares"):
        step = (ys[1] - ys[0]) / (2 if style.extra == "squares" else 1)
        ruling[np.arange((ys[1] - 0.2 * size) % step, len(ruling), step).astype(int)] = 0.5
        columns = np.arange(5, ruling.shape[1], step) if style.extra == "squares" else [size]
        ruling[:, np.array(columns, int)] = 0.5


def styled_table(
    seed: int, hand: Hand, style: Style, rows: int = 0, columns: int = 0, **fixed
) -> Page:
    """A photo of a table with uneven columns and a few blank cells."""
    rng = np.random.default_rng(seed)
    size = fixed.pop("size", int(rng.uniform(22, 48)))
    rows, columns = rows or rng.integers(4, 12), columns or rng.integers(2, 7)
    longest, room = rng.integers(1, 5, columns), 0.8 if style.upright == "solid" else 1.5
    xs = 2 * size + np.cumsum([0, *(size * (longest + room + rng.uniform(0, 1, columns)))])
    ys = 4 * size + np.arange(rows + 1) * size * rng.uniform(1.5, 2.3)
    writing, ruling = np.zeros((2, int(ys[-1] + 3 * size), int(xs[-1] + 2 * size)), np.float32)
    _rule(ruling, xs, ys, style, size, rng)
    numbers, side = [], rng.choice([0.1, 0.5, 0.9])
    if style.extra == "title":
        title = write("20270104"[: 2 * columns + 1], hand, size, 0.15, rng)[:, : int(np.ptp(xs))]
        writing[size : size + len(title), 2 * size : 2 * size + title.shape[1]] = title
    for row, column in np.ndindex(rows, columns):
        digits = rng.integers(0, 10, max(longest[column] - rng.integers(2), 1))
        text = "".join(map(str, digits)) if row == 0 or column == 0 or rng.random() > 0.12 else ""
        ones = style.extra == "ones" and column == 0
        ink = write(text[ones:] or "7", hand, size, 0.15, rng) * bool(text)
        spare = np.diff(xs)[column] - ink.shape[1] - 0.6 * size
        x = int(xs[column] + size * (0.3 + rng.uniform(-0.15, 0.15)) + side * spare)
        y = int((ys[row] + ys[row + 1] - len(ink)) / 2 + size * rng.uniform(-0.12, 0.12))
        if ones:  # tall and upright, each nearly under the last
            x, text = int(xs[0] + size), "1" + (text[1:] or "7")
            at, clear = x - int(0.3 * size + rng.integers(2)), size * rng.uniform(0, 0.2, 2)
            ends = (at, int(ys[row] + clear[0])), (at, int(ys[row + 1] - clear[1]))
            cv2.line(writing, *ends, 1.0, max(2, size // 10))
        part = writing[y : y + len(ink), x : x + ink.shape[1]]
        np.maximum(part, ink, out=part)
        centre = np.array([x + ink.shape[1] / 2, y + len(ink) / 2])
        numbers.append(Number(row + 1, column + 1, text, centre, (255 * ink).astype(np.uint8)))
    scanned = {"desk": "none", "tilt": 0, "perspective": 0} if style.extra == "streak" else {}
    return photograph(writing, ruling, numbers, rng, {"size": size}, **scanned | fixed)


def retaken(picture: np.ndarray, seed: int) -> np.ndarray:
    """The picture as another photo might show it: tilted, nearer or further, blurred, as a JPEG."""
    rng, (height, width) = np.random.default_rng(seed), picture.shape[:2]
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    moved = corners + 0.04 * min(height, width) * rng.uniform(-1, 1, (4, 2))
    scale = rng.uniform(0.85, 1.6) * min(1, 2000 / max(height, width))
    moved = moved @ cv2.getRotationMatrix2D((0, 0), rng.normal(0, 5), scale)[:, :2].T
    moved -= moved.min(axis=0)
    matrix, size = cv2.getPerspectiveTransform(corners, np.float32(moved)), moved.max(axis=0)
    paper = np.median(picture[::8, ::8], axis=(0, 1)).tolist()
    photo = cv2.warpPerspective(picture, matrix, size.astype(int), borderValue=paper)
    photo = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.3, 0.9))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 90))]
    return cv2.imdecode(cv2.imencode(".jpg", photo, quality)[1], cv2.IMREAD_UNCHANGED)


def shapes(picture: np.ndarray) -> list[tuple[int, int]]:
    """The rows and columns of each table."""
    last = {at.table: (at.row, at.column) for at in ed.read(picture, "table") if at.table}
    return list(last.values())


def by_style(hand: Hand, count: int = 20) -> Iterator[list[object]]:
    for name, style in STYLES.items():
        scored = []
        for seed in range(FIRST_SEED, FIRST_SEED + count):
            page = styled_table(seed, hand, style)
            cells = (field for field in ed.read(page.picture, "table") if field.table)
            scored.append(score(cells, {(n.row, n.column): n.text for n in page.numbers}))
        yield summary(name, scored)


def by_photo(count: int = 10) -> Iterator[list[object]]:
    for name in RETAKEN:
        picture = load_picture(DATA / "tables" / name)
        shape = shapes(picture)
        same = sum(shapes(retaken(picture, FIRST_SEED + seed)) == shape for seed in range(count))
        yield [
            name,
            ", ".join(f"{rows}×{columns}" for rows, columns in shape),
            f"{same} of {count}",
        ]


def by_size(hand: Hand) -> Iterator[list[object]]:
    plain = {"size": 20, "pen": "black", "desk": "none", "turns": 0, "inverted": False}
    plain |= {"tilt": 0.5, "perspective": 0, "bend": 0, "shadow": 0, "noise": 1}
    for name, style in (("Grid", Style("solid", "solid", True)), ("Aligned", Style())):
        for rows, columns in ((25, 12), (50, 25), (100, 50)):
            picture = styled_table(FIRST_SEED, hand, style, rows, columns, **plain).picture
            start = time.process_time()
            found = shapes(picture)
            each = (time.process_time() - start) / (rows * columns)
            yield [name, f"{rows * columns:,}", found == [(rows, columns)], f"{each * 1e3:.2f} ms"]


def main() -> None:
    hand = mnist_hand(DATA, count=3000)
    pages = ["Pictures", "Shape right", "Wholly right"]
    table(["Style", *pages, "Fields right", "`ok` or `blank`", "Wrong among those"], by_style(hand))
    table(["Real table", "Shape", "Photos with that shape"], by_photo())
    table(["Style", "Cells", "Shape right", "CPU time for a cell"], by_size(hand))


if __name__ == "__main__":
    main()
