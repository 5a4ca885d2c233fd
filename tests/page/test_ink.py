import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from eigendigit.page.marks.marks import NO_INK
from eigendigit.reading.locating import locate
from tests.page.drawing import STROKES, box, grid, likeness, line, paper, pieces, write


def field_ink(picture):
    places = locate(picture, "number").places
    return places[0].ink if places else NO_INK


def number(**options):
    return write(paper(200, 360), "2035", 100, 80, **options)


def ruled(picture, squared=False):
    ruling = paper(*picture.shape, 255)
    for y in range(12, len(picture), 30):
        line(ruling, 0, y, picture.shape[1], y, pen=1, shade=140)
    for x in range(7, picture.shape[1], 30) if squared else [40]:
        line(ruling, x, 0, x, len(picture), pen=1, shade=140)
    return cv2.multiply(picture, ruling, scale=1 / 255)


def shadowed(picture):
    light = np.ones(picture.shape, np.float32)
    cv2.circle(light, (100, 60), 95, 0.45, -1)
    return (picture * cv2.GaussianBlur(light, (0, 0), 5)).astype(np.uint8)


def with_margins(picture):
    picture[:, :60] = picture[:20] = picture[:, -6:] = 5
    return picture


def dotted(picture):
    for x in range(20, 340, 8):
        cv2.circle(picture, (x, 126), 1, 30, -1)
    return picture


def tilted(picture, degrees):
    matrix = cv2.getRotationMatrix2D((180, 100), degrees, 1)
    return cv2.warpAffine(picture, matrix, picture.shape[::-1], borderValue=240)


def grainy(picture):
    noise = np.random.default_rng(0).normal(0, 9, picture.shape)
    return np.clip(0.7 * picture + noise, 0, 255).astype(np.uint8)


PICTURES = {
    "plain": number,
    "faint pencil": lambda: number(shade=205),
    "red ink": lambda: np.dstack([paper(200, 360), number(), number()]),
    "light on dark": lambda: ~number(),
    "board on a white wall": lambda: np.pad(~number(), 70, constant_values=255),
    "sheet on a dark desk": lambda: np.pad(number(), 120, constant_values=25),
    "black margins": lambda: with_margins(number()),
    "shadow": lambda: shadowed(number()),
    "grain": lambda: grainy(number()),
    "ruled": lambda: ruled(number()),
    "squared": lambda: ruled(number(), squared=True),
    "tilted and ruled": lambda: tilted(ruled(number()), 20),
    "underlined": lambda: line(number(), 90, 127, 245, 129),
    "boxed": lambda: box(number(), 88, 68, 245, 130),
    "circled": lambda: cv2.ellipse(number(), (165, 100), (95, 42), 0, 0, 360, 30, 2),
    "dotted line": lambda: dotted(number()),
    "out of focus": lambda: cv2.GaussianBlur(
        write(paper(480, 700), "2035", 60, 150, 170), (0, 0), 5
    ),
    "specks": lambda: cv2.circle(cv2.circle(number(), (300, 30), 2, 0, -1), (40, 170), 1, 0, -1),
    "15 pixels tall": lambda: write(paper(1500, 2000), "2035", 900, 400, size=15),
    "1,500 pixels tall": lambda: write(paper(1800, 5200), "2035", 150, 150, size=1500),
}


@pytest.mark.parametrize("name", PICTURES)
def test_only_the_number_is_left(name):
    ink = field_ink(PICTURES[name]())
    assert len(pieces(ink)) == 4
    assert likeness(ink, "2035") > 0.8


@pytest.mark.parametrize(
    "picture",
    [
        paper(100, 200),
        paper(100, 200, 0),
        grainy(paper(300, 300)),
        shadowed(paper(200, 360)),
        ruled(paper(200, 360), squared=True),
        box(paper(120, 120), 20, 15, 100, 105),
        grid(paper(120, 340), range(20, 301, 56), [25, 90]),
        np.pad(paper(200, 300), 100, constant_values=25),
        cv2.circle(paper(200, 300), (100, 90), 2, 0, -1),
    ],
)
def test_empty_paper_has_no_ink(picture):
    assert not field_ink(picture).any()


@pytest.mark.parametrize(
    ("picture", "ones"),
    [
        (line(paper(900, 900), 450, 150, 452, 760, pen=3), 1),
        (line(paper(80, 24), 12, 0, 12, 80, pen=6), 1),
        (write(paper(200, 400), "111", 100, 50, size=100), 3),
        (line(box(paper(120, 120), 20, 15, 100, 105), 60, 30, 60, 90), 1),
        (line(box(paper(120, 120), 20, 15, 100, 105), 60, 15, 60, 90), 1),
        (line(box(paper(120, 120), 20, 15, 100, 105), 62, 15, 58, 105), 1),
        (write(grid(paper(120, 340), range(20, 301, 56), [25, 90]), "11111", 44, 38, gap=1.3), 5),
    ],
)
def test_a_one_is_never_erased_as_a_wall(picture, ones):
    found = pieces(field_ink(picture))
    assert len(found) == ones
    assert all(height > 4 * width for width, height in found)


@pytest.mark.parametrize("style", ["joined", "separate", "open", "ticks"])
def test_a_wall_is_never_a_one(style):
    picture = paper(120, 420)
    for place, digit in enumerate("402175"):
        left = 20 + 62 * place
        right, top = left + (52 if style == "separate" else 62), 70 if style == "ticks" else 25
        line(picture, left, top, left, 90, right, 90, right, top)
        if style in ("joined", "separate"):
            line(picture, left, top, right, top)
        write(picture, digit, left + 14, 38)
    assert [height > 35 for _, height in pieces(field_ink(picture))] == [True] * 6


def test_digits_may_be_taller_than_their_box():
    picture = write(box(paper(140, 320), 30, 50, 280, 92), "235", 80, 45, size=52)
    assert len(pieces(field_ink(picture))) == 3


def test_a_digit_that_touches_a_wall_does_not_hide_it():
    picture = grid(paper(120, 340), range(20, 301, 56), [25, 90])
    for digit, x in zip("20305", [35, 107, 150, 188, 260], strict=True):
        write(picture, digit, x, 38)
    found = pieces(field_ink(picture))
    assert len(found) == 5
    assert max(height for _, height in found) < 50


def test_a_pencilled_point_survives_beside_a_black_rule():
    picture = line(
        write(paper(120, 300), "2.5", 100, 40, shade=140), 20, 85, 280, 85, pen=3, shade=0
    )
    assert len(pieces(field_ink(picture))) == 3


def test_a_five_keeps_its_loose_top():
    body = np.array([(0.1, 0.2), *STROKES["5"][2:]]) * 60 + 25
    picture = line(line(paper(100, 100), body, pen=3), 40, 22, 80, 18, pen=3)
    assert len(pieces(field_ink(picture))) == 2


def test_a_dithered_digit_stays_whole():
    picture = cv2.erode(write(paper(110, 100, 255), "3", 25, 15, size=80), np.ones((2, 2)))
    picture[np.random.default_rng(0).random(picture.shape) < 0.5] = 255
    assert likeness(field_ink(picture), "3") > 0.8


def test_marks_stay_with_their_number():
    heights = [height for _, height in pieces(field_ink(write(paper(120, 300), "-0.4", 60, 40)))]
    assert [height > 30 for height in heights] == [False, True, False, True]


@pytest.mark.parametrize("invert", [False, True])
def test_a_bold_digit_may_fill_its_picture(invert):
    picture = cv2.erode(write(paper(150, 110), "3", 14, 14, size=120), np.ones((15, 15)))
    assert likeness(field_ink(~picture if invert else picture), "3") > 0.6


@given(arrays(np.uint8, st.tuples(st.integers(1, 70), st.integers(1, 70))), st.booleans())
def test_any_picture_gives_an_ink(picture, colour):
    ink = field_ink(np.dstack([picture] * 3) if colour else picture)
    assert (ink.ndim, ink.dtype) == (2, np.uint8)
