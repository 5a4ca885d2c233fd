import cv2
import numpy as np
import pytest

from eigendigit.page.layouts import LAYOUTS
from eigendigit.page.layouts.place import GREY_HEIGHT, frame_around
from eigendigit.page.marks.lines import Line
from eigendigit.page.marks.trimming import one_line
from eigendigit.page.paper.cutting import cut_out
from eigendigit.page.paper.sheet import rotation, shift
from eigendigit.page.paper.survey import survey
from eigendigit.page.writing import PAGE, find_writing
from tests.page.drawing import grid, likeness, line, paper, pieces, write


def places(picture, layout, turns=0):
    writing = find_writing(survey(picture), PAGE)
    return LAYOUTS[layout](writing.turned(turns) if turns else writing)


def darkness(grey):
    return cv2.subtract(np.full_like(grey, 240), grey)


def tilted(picture, degrees):
    matrix = cv2.getRotationMatrix2D((picture.shape[1] / 2, len(picture) / 2), degrees, 1)
    return cv2.warpAffine(picture, matrix, picture.shape[::-1], borderValue=240)


def test_a_frame_stops_at_its_limits_but_holds_all_the_ink():
    assert frame_around((100, 100, 200, 140), 40) == (60, 90, 240, 150)
    assert frame_around((100, 100, 200, 140), 40, (90, 95, 190, 300)) == (90, 95, 200, 150)


def test_the_frame_of_a_dash_is_as_tall_as_a_digit_s():
    assert frame_around((100, 118, 120, 122), 40)[1::2] == (90, 150)


@pytest.mark.parametrize("turns", range(4))
def test_a_small_square_cut_has_the_picture_s_own_pixels(turns):
    picture = np.random.default_rng(0).integers(0, 256, (50, 50), np.uint8)
    matrix = shift(25, 25) @ rotation(-turns * np.pi / 2) @ shift(-25, -25)
    cut = cut_out(picture, matrix, (5.2, -9, 70, 30.1), GREY_HEIGHT)
    assert np.array_equal(cut, np.rot90(picture, turns)[:30, 5:])


@pytest.mark.parametrize("angle", [0, 0.3])
def test_no_thin_stroke_falls_between_the_samples_of_a_large_cut(angle):
    for x in range(900, 911):
        picture = paper(2000, 2000, 255)
        picture[:, x : x + 2] = 0
        cut = cut_out(picture, shift(900, 900) @ rotation(angle), (-350, -350, 350, 350), 64)
        assert cut.shape == (64, 64)
        expected = 255 * 2 * 64 / 700 / np.cos(angle)
        assert np.allclose((255 - cut[2:-2]).sum(axis=1), expected, rtol=0.15)


@pytest.mark.parametrize(("degrees", "turns"), [(0, 0), (0, 1), (0, 2), (0, 3), (20, 0)])
@pytest.mark.parametrize("layout", ["page", "number"])
def test_the_grey_crop_is_upright_and_level(layout, degrees, turns):
    picture = write(paper(500, 700), "20357", 150, 210, size=80)
    for y in (60, 160, 340, 440):
        line(picture, 0, y, 700, y)
    (place,) = places(np.rot90(tilted(picture, degrees), -turns), layout, turns)
    assert (len(place.grey), place.grey.dtype) == (GREY_HEIGHT, np.uint8)
    assert likeness(darkness(place.grey), "20357") > 0.8


def test_the_grey_crop_has_dark_ink_and_keeps_what_cleaning_removed():
    picture = line(write(paper(200, 400), "235", 100, 80, size=30), 20, 115, 380, 115)
    (place,) = places(~picture, "page")
    assert len(pieces(place.ink)) == 3
    assert len(place.grey) < GREY_HEIGHT
    assert np.median(place.grey) == 240
    assert (place.grey < 100).all(axis=1).any()


def test_the_grey_crop_stops_half_way_to_the_next_number():
    picture = grid(paper(160, 420), [20, 200, 380], [40, 110])
    first, second = places(write(write(picture, "235", 96, 55), "472", 209, 55), "page")
    assert (first.id, second.id) == ("r1c1", "r1c2")
    span = second.box[2] - first.box[0] + 2 * 44
    assert sum(at.grey.shape[1] for at in (first, second)) == pytest.approx(span, rel=0.04)


@pytest.mark.parametrize("degrees", [0, 4, 20])
def test_a_cell_s_grey_crop_stays_within_its_walls(degrees):
    picture = grid(paper(400, 500), [150, 200, 250, 350], [120, 175, 230, 285])
    write(write(picture, "2", 163, 130, size=36), "35", 268, 185, size=36)
    found = {at.id: at for at in places(tilted(picture, degrees), "table")}
    assert np.allclose(found["t1r1c1"].grey.shape, (59, 54), atol=3)
    empty = found["t1r3c3"].grey
    assert np.allclose(empty.shape, (59, 104), atol=2)
    assert empty[6:-6, 6:-6].min() > 200
    assert (empty[:5, 5:-5].min(axis=0) < 150).all()


def line_of(picture):
    marks = find_writing(survey(picture), PAGE).marks
    marks = marks[np.argsort(marks.left)]
    return Line(marks, marks.height > 20, 44)


@pytest.mark.parametrize(
    ("extra", "x", "y", "options", "kept"),
    [
        ("7", 115, 115, {"size": 30}, False),  # a tick under the digits
        (".", 320, 60, {}, False),  # a speck far beside them
        (".", 205, 63, {}, True),
        (".", 128, 73, {}, True),  # a low comma
        ("-", 65, 60, {}, True),
        ("-", 175, 28, {}, True),  # a loose top
        ("7402", 205, 60, {"shade": 180}, True),  # faint digits that run on
    ],
)
def test_a_number_is_trimmed_to_one_line(extra, x, y, options, kept):
    whole = line_of(write(write(paper(220, 440), "235", 100, 60), extra, x, y, **options))
    assert len(whole.marks) == 3 + len(extra)
    assert len(one_line(whole).marks) == 3 + kept * len(extra)
