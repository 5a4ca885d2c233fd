"""Synthetic pages on which ink may vanish, or numbers be invented. Each kind varies with a seed."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from benchmarks.synthetic_pages import Hand, Number, Page, write

BLACK = (30, 30, 35)
WORDS = ("Total", "No", "SOLO", "Bill", "Score", "ISO", "Name", "Oil", "log", "Sold", "ID", "is")
FONTS = ("DejaVu Sans", "DejaVu Serif", "STIXGeneral", "cmss10", "DejaVu Sans Mono")
LUMINANCE = np.array([0.299, 0.587, 0.114])


class Paper:
    """A sheet that is written on, and then scanned."""

    def __init__(self, seed: int, hand: Hand, height: int = 900, width: int = 1000) -> None:
        self.rng, self.hand, self.numbers = np.random.default_rng(seed), hand, []
        self.pixels = np.full((height, width, 3), self.rng.uniform(225, 252), np.float32)
        self.size = int(self.rng.uniform(26, 48))

    def paint(self, ink: np.ndarray, x: float, y: float, colour: object = BLACK) -> None:
        part = self.pixels[int(y) : int(y) + len(ink), int(x) : int(x) + ink.shape[1]]
        part += ink[: len(part), : part.shape[1], None] * (np.float32(colour) - part)

    def ink(self, size: int = 0, least: int = 2) -> tuple[str, np.ndarray]:
        text = "".join(map(str, self.rng.integers(0, 10, self.rng.integers(least, 5))))
        return text, write(text, self.hand, size or self.size, 0.15, self.rng)

    def add(self, text: str, ink: np.ndarray, x: float, y: float, colour: object = BLACK) -> float:
        """Write a number, and return where it ends."""
        self.paint(ink, x, y, colour)
        centre = np.array([x + ink.shape[1] / 2, y + len(ink) / 2])
        self.numbers.append(Number(0, 0, text, centre, ink))
        return x + ink.shape[1]

    def cells(self, ruled: bool) -> list[tuple[int, int]]:
        """Where the numbers of five rows and three columns start."""
        xs, ys = range(130, 881, 250), range(130, 631, 100)
        for x, y in product(xs[:-1], ys[:-1]) if ruled else ():
            cv2.rectangle(self.pixels, (x, y), (x + 250, y + 100), BLACK, 2)
        return [(x + 25, y + 50 - int(0.8 * self.size)) for y in ys[:-1] for x in xs[:-1]]

    def scan(self) -> Page:
        pixels = cv2.GaussianBlur(self.pixels, (0, 0), self.rng.uniform(0.3, 0.9))
        noise = self.rng.standard_normal(pixels.shape[:2], np.float32)[..., None]
        pixels = (pixels + int(self.rng.choice([0, 1, 3])) * noise).clip(0, 255).astype(np.uint8)
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(self.rng.integers(70, 98))]
        picture = cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1], quality)[1], 1)
        return Page(np.ascontiguousarray(picture[..., ::-1]), self.numbers)


def mixed_sizes(seed: int, hand: Hand, ruled: bool) -> Page:
    """Small numbers under and beside a large one."""
    scale = 1 + seed % 2
    paper = Paper(seed, hand, 1500 * scale, 1200 * scale)
    large, small = int(paper.rng.uniform(70, 170) * scale**0.5), int(paper.rng.uniform(15, 32))
    end = paper.add(*paper.ink(large), 80, 80)
    paper.add(*paper.ink(small), end + large * paper.rng.uniform(0.4, 2), 80 + large - small)
    for row in range(paper.rng.integers(1, 4)):
        paper.add(*paper.ink(small, 1), paper.rng.uniform(80, 500), 150 + 1.6 * large + 110 * row)
    return paper.scan()


def dark_row(seed: int, hand: Hand, ruled: bool) -> Page:
    """A row, a column or a cell is filled with a dark colour, and its writing is light."""
    paper = Paper(seed, hand)
    fill = [BLACK, (20, 40, 110), (90, 90, 90), (130, 20, 30), (50, 110, 190)][seed % 5]
    row, column = paper.rng.integers(5), paper.rng.integers(3)
    dark = [{3 * row, 3 * row + 1, 3 * row + 2}, range(column, 15, 3), {3 * row + column}]
    dark = dark[paper.rng.choice(3, p=[0.6, 0.2, 0.2])]
    for cell in dark:
        x, y = 130 + 250 * (cell % 3), 130 + 100 * (cell // 3)
        paper.pixels[y : y + 100, x : x + 250] = fill
    for cell, place in enumerate(paper.cells(ruled)):
        paper.add(*paper.ink(), *place, (240, 240, 235) if cell in dark else BLACK)
    return paper.scan()


def coloured(seed: int, hand: Hand, ruled: bool) -> Page:
    """Some or all of the ink is about as bright as its paper."""
    paper = Paper(seed, hand)
    ink = [(255, 120, 170), (255, 235, 40), (60, 200, 90), (90, 190, 255), (250, 150, 30)][seed % 5]
    shade = LUMINANCE @ ink + paper.rng.uniform(-8, 22)
    paper.pixels[:] = shade * paper.rng.uniform(0.97, 1.03, 3)
    share = paper.rng.choice([0.15, 0.5, 1])
    for place in paper.cells(ruled):
        paper.add(*paper.ink(), *place, ink if paper.rng.random() < share else BLACK)
    return paper.scan()


def highlighted(seed: int, hand: Hand, ruled: bool) -> Page:
    """A highlighter has run over some numbers, and a row may be tinted. Neither is writing."""
    paper = Paper(seed, hand)
    colour = [(255, 245, 70), (255, 170, 210), (150, 255, 130)][seed % 3]
    if seed % 2:
        top, width = 130 + 100 * paper.rng.integers(5), paper.rng.choice([250, 750])
        paper.pixels[top : top + 100, 130 : 130 + width] = colour
    for x, y in paper.cells(ruled):
        text, ink = paper.ink()
        if paper.rng.random() < 0.3:
            band = np.ones((int(paper.size * paper.rng.uniform(0.4, 1.2)), ink.shape[1] + 24))
            paper.paint(band, x - 12, y + (len(ink) - len(band)) / 2, colour)
        paper.add(text, ink, x, y)
    return paper.scan()


def faint(seed: int, hand: Hand, ruled: bool) -> Page:
    """Hard pencil among black ink."""
    paper = Paper(seed, hand)
    pencil = paper.pixels[0, 0] - paper.rng.uniform(18, 70)
    for place in paper.cells(ruled):
        paper.add(*paper.ink(least=1), *place, pencil if paper.rng.random() < 0.2 else BLACK)
    return paper.scan()


def thin_gaps(seed: int, hand: Hand, ruled: bool) -> Page:
    """A large number in a fine pen that skips."""
    paper = Paper(seed, hand, 1500, 2000)
    text, ink = paper.ink(int(paper.rng.uniform(150, 330)), 3)
    depth = cv2.distanceTransform((ink > 0.5).view(np.uint8), cv2.DIST_L2, 5)
    depth = cv2.GaussianBlur(depth, (0, 0), 2)
    spine = ((cv2.Laplacian(depth, -1) < -0.2) & (depth > 3)).astype(np.float32)
    skips = cv2.GaussianBlur(paper.rng.standard_normal(ink.shape, np.float32), (0, 0), 4)
    paper.add(text, spine * (skips < paper.rng.uniform(1, 1.7) * skips.std()), 150, 400)
    return paper.scan()


def show_through(seed: int, hand: Hand, ruled: bool) -> Page:
    """The numbers on the back show through, mirrored and soft. Some fronts are empty."""
    paper = Paper(seed, hand)
    ghost = paper.pixels[0, 0] - paper.rng.uniform(18, 65)
    blur, written = paper.rng.uniform(0.8, 2.5), paper.rng.choice([0, 0.4, 0.7])
    for x, y in paper.cells(ruled):
        if paper.rng.random() < written:
            paper.add(*paper.ink(), x, y)
        elif paper.rng.random() < 0.7:
            ink = cv2.flip(np.pad(paper.ink(least=1)[1], 6), int(seed % 4 > 0))
            paper.paint(cv2.GaussianBlur(ink, (0, 0), blur), x, y - 6, ghost)
    return paper.scan()


def holes_and_staples(seed: int, hand: Hand, ruled: bool) -> Page:
    """Punched holes down the margin, black, grey or as a rim, and a staple in the corner."""
    paper = Paper(seed, hand)
    for place in paper.cells(ruled):
        paper.add(*paper.ink(), *place)
    radius, shade = int(paper.rng.uniform(10, 24)), paper.rng.uniform(10, 150)
    x, rim = int(paper.rng.choice([50, 70, 950])), int(paper.rng.choice([-1, 2, 3, 4]))
    for y in np.linspace(paper.rng.uniform(170, 300), 720, paper.rng.integers(2, 5)).astype(int):
        cv2.circle(paper.pixels, (x, y), radius, (shade,) * 3, rim)
        if rim == 4:  # lit from one side
            cv2.circle(paper.pixels, (x + 2, y + 2), radius - 2, paper.pixels[0, 0].tolist(), -1)
    angle = paper.rng.choice([0, 0.1, 0.5, 0.8, 1.57])
    half = paper.rng.uniform(18, 32) * np.array([np.sin(angle), -np.cos(angle)])
    middle = np.array([paper.rng.choice([55, 930]), 60])
    ends = (np.int32(middle + way * half).tolist() for way in (-1, 1))
    cv2.line(paper.pixels, *ends, (shade,) * 3, int(paper.rng.integers(2, 6)))
    return paper.scan()


def printed_words(seed: int, hand: Hand, ruled: bool) -> Page:
    """Printed words among the numbers."""
    paper = Paper(seed, hand)
    font = ImageFont.truetype(findfont(FONTS[seed % len(FONTS)]), paper.rng.uniform(20, 48))
    for x, y in paper.cells(ruled):
        if paper.rng.random() < 0.5:
            paper.add(*paper.ink(), x, y)
        else:
            word = Image.new("L", (200, 70))
            ImageDraw.Draw(word).text((2, 2), str(paper.rng.choice(WORDS)), 255, font)
            paper.paint(np.float32(word) / 255, x, y)
    return paper.scan()


def fillers(seed: int, hand: Hand, ruled: bool) -> Page:
    """A line runs up to each number, so that nothing can be written before it."""
    paper = Paper(seed, hand, width=520)
    start = int(paper.rng.choice([0, 60]))
    for y in range(130, 631, 100):
        if ruled:
            cv2.rectangle(paper.pixels, (start - 3, y), (490, y + 100), (90, 90, 90), 2)
        x = start + paper.size * paper.rng.uniform(2.2, 4.5)
        end, rise = x - paper.size * paper.rng.uniform(-0.1, 0.5), paper.rng.uniform(-6, 6, 2)
        ends = np.int32([(start, y + 50 + rise[0]), (end, y + 50 + rise[1])]).tolist()
        cv2.line(paper.pixels, *ends, BLACK, max(2, paper.size // 12))
        paper.add(*paper.ink(), x, y + 50 - 0.8 * paper.size)
    return paper.scan()


Kind = Callable[[int, Hand, bool], Page]
IN_TABLES_TOO: tuple[Kind, ...] = (
    dark_row,
    coloured,
    highlighted,
    faint,
    show_through,
    holes_and_staples,
    printed_words,
    fillers,
)
KINDS: tuple[Kind, ...] = (mixed_sizes, thin_gaps, *IN_TABLES_TOO)
