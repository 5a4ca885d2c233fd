"""All legible writing ends in a field, and nothing else is an `ok` number."""

import cv2
import numpy as np
import pytest

import eigendigit as ed
from eigendigit.fields.doubts import Doubt
from eigendigit.reading.locating import locate
from tests.page.drawing import grid, line, paper, pieces, write

CELLS = [["20", "35", "47"], ["52", "73", "24"], ["32", "57", "40"]]
TEXTS = [text for row in CELLS for text in row]


def texts(picture, layout="page"):
    return [field.text for field in ed.read(picture, layout)]


def accepted(picture, layout="page"):
    return [field.text for field in ed.read(picture, layout) if field.status == "ok"]


def sheet(ruled=False, shades=(30, 30, 30), ground=None):
    """CELLS, with one shade of ink for each row."""
    picture = paper(520, 760) if ground is None else ground
    for row, column in np.ndindex(3, 3):
        if shades[row] is not None:
            write(
                picture, CELLS[row][column], 170 + 160 * column, 145 + 90 * row, shade=shades[row]
            )
    return grid(picture, range(140, 621, 160), range(120, 391, 90)) if ruled else picture


def in_colour(ink, ground, grey):
    """A grey drawing with its ink and its paper in two colours."""
    share = (240 - grey[..., None].astype(float)) / 210
    return np.clip(ground + share * np.subtract(ink, ground), 0, 255).astype(np.uint8)


def show_through(picture, text, x, y, shade=200):
    ghost = write(paper(70, 150), text, 10, 15, shade=shade)
    ghost = cv2.GaussianBlur(cv2.erode(ghost, np.ones((3, 3))), (0, 0), 1.2)[:, ::-1]
    part = picture[y : y + 70, x : x + 150]
    np.minimum(part, ghost, out=part)
    return picture


def test_a_dense_page_is_not_noise():
    picture, rng = paper(900, 1100), np.random.default_rng(0)
    for row, column in np.ndindex(24, 14):
        text = "".join(rng.choice(list("023457"), 2))
        write(picture, text, 8 + 78 * column, 5 + 37 * row, size=rng.choice([11, 22]), gap=0.3)
    assert len(locate(picture, "page").places) == 24 * 14


@pytest.mark.parametrize("blur", [1, 2, 4])
def test_blotches_are_noise(blur):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(800, 800)), (0, 0), blur)
    picture = np.where(noise < np.quantile(noise, 0.3), 20, 240).astype(np.uint8)
    (field,) = ed.read(picture)
    assert field.doubts == (Doubt.CROWDED,)


@pytest.mark.parametrize("shade", [215, 30])
def test_a_zero_is_kept_whatever_is_in_it(shade):
    picture = line(write(paper(200, 360), "50", 100, 60, size=80), 186, 84, 190, 116, shade=shade)
    (place,) = locate(picture, "page").places
    assert sum(height > 70 for _, height in pieces(place.ink)) == 2


@pytest.mark.parametrize(("height", "width", "small"), [(700, 900, 18), (3500, 2500, 22)])
def test_small_numbers_are_read_beside_a_large_one(height, width, small):
    picture = write(paper(height, width), "2027", 40, 40, size=150)
    write(picture, "35", 660, 170, size=small)
    write(write(picture, "47", 60, 320, size=small), "523", 60, 420, size=small)
    assert texts(picture) == ["2027", "35", "47", "523"]


def test_small_digits_right_after_a_number_put_it_in_doubt():
    picture = write(write(paper(300, 600), "24", 60, 60, size=120), "57", 255, 60, size=28)
    whole, cents = ed.read(picture)
    assert (whole.text, cents.text) == ("24", "57")
    assert Doubt.GAP in whole.doubts


def test_digits_that_join_two_lines_are_not_left_over_as_well():
    picture = write(write(paper(300, 400), "035", 100, 80), "0", 100, 121)
    write(picture, "27", 134, 129)
    assert [place.id for place in locate(picture, "page").places] == ["r1c1", "r2c1"]


def test_writing_too_small_to_read_is_pointed_out():
    picture = write(paper(400, 600), "2027", 60, 40, size=80)
    picture[300:312, 100:160] = cv2.resize(
        write(paper(60, 300), "2350235", 10, 12, size=33), (60, 12), interpolation=cv2.INTER_AREA
    )
    large, *rest = ed.read(picture)
    assert large.text == "2027"
    assert rest
    assert all(field.status == "review" and 295 < field.box[1] < 310 for field in rest)


@pytest.mark.parametrize("layout", ["page", "table"])
@pytest.mark.parametrize(("rows", "fill"), [([2], 30), ([1], 110), ([0, 2], 30)])
def test_light_writing_on_a_dark_row_is_read(layout, rows, fill):
    ground = paper(520, 760)
    for row in rows:
        ground[120 + 90 * row : 210 + 90 * row, 140:620] = fill
    shades = [240 if row in rows else 30 for row in range(3)]
    assert texts(sheet(layout == "table", shades, ground), layout) == TEXTS


def test_reading_leaves_the_callers_picture_alone():
    ground = paper(520, 760)
    ground[120:210, 140:620] = 30
    picture = line(sheet(False, (240, 30, 30), ground), 0, 255, 160, 255)
    before = picture.copy()
    assert texts(picture) == TEXTS
    assert (picture == before).all()


@pytest.mark.parametrize(
    ("ink", "ground"),
    [((255, 120, 170), (166,) * 3), ((255, 245, 60), (240,) * 3), ((210, 90, 80), (60, 160, 90))],
)
def test_ink_as_bright_as_its_paper_is_read_with_its_point(ink, ground):
    assert texts(in_colour(ink, ground, write(paper(300, 500), "47.25", 90, 110, 60))) == ["47.25"]


def test_coloured_ink_is_read_among_black():
    pink = in_colour((255, 120, 170), (166,) * 3, sheet(shades=(None, 30, None)))
    black = sheet(True, (30, None, 30))[..., None] / 240
    assert texts((pink * black).astype(np.uint8), "table") == TEXTS


def test_a_highlighter_is_no_writing():
    stripe = in_colour(
        (255, 245, 70), (240,) * 3, line(paper(520, 760), 160, 255, 560, 255, pen=22)
    )
    assert texts((stripe * (sheet()[..., None] / 240)).astype(np.uint8)) == TEXTS


@pytest.mark.parametrize("shades", [(30, 212, 30), (226, 226, 226)])
def test_pale_writing_is_read(shades):
    assert texts(sheet(shades=shades)) == TEXTS


def test_a_fine_pen_that_skips_is_mended():
    picture = cv2.dilate(write(paper(700, 1400), "5237", 100, 150, size=330), np.ones((17, 17)))
    picture[(np.arange(700) % 70 < 7)] = 240
    assert texts(picture) == ["5237"]


@pytest.mark.parametrize("layout", ["page", "table"])
def test_show_through_beside_writing_is_no_field(layout):
    picture = sheet(layout == "table", (30, None, 30))
    for column, text in enumerate(["347", "273", "754"]):
        show_through(picture, text, 145 + 160 * column, 220)
    empty = [""] * 3 * (layout == "table")
    assert texts(picture, layout) == CELLS[0] + empty + CELLS[2]


@pytest.mark.parametrize("ghosts", [["347", "201", "100"], ["100", "101", "110"]])
def test_show_through_alone_is_never_ok(ghosts):
    picture = paper(400, 400)
    for row, text in enumerate(ghosts):
        show_through(picture, text, 120, 60 + 100 * row)
    assert {field.status for field in ed.read(picture)} == {"review"}
    assert not accepted(show_through(paper(70, 150), ghosts[2], 0, 0), "number")


@pytest.mark.parametrize("rim", [2, 4, -1])
def test_punched_holes_are_no_fields(rim):
    picture = sheet()
    for y in (165, 345):
        cv2.circle(picture, (45, y), 17, 70, rim)
    assert texts(picture) == TEXTS


def test_a_staple_is_never_ok():
    staple, *rest = ed.read(line(sheet(), 50, 25, 46, 70, pen=4))
    assert Doubt.HARDWARE in staple.doubts
    assert [field.text for field in rest] == TEXTS


def test_ones_and_zeros_in_the_margin_are_numbers():
    picture = paper(400, 500)
    for row, text in enumerate("102"):
        write(write(picture, text, 25, 60 + 100 * row), "35", 250, 60 + 100 * row)
    assert not any(Doubt.HARDWARE in field.doubts for field in ed.read(picture))
    assert texts(picture) == ["1", "35", "0", "35", "2", "35"]


def column(start, gap, x=160):
    picture = paper(420, 400)
    for row, text in enumerate(["037", "254", "000"]):
        line(
            write(picture, text, x, 70 + 100 * row), start, 92 + 100 * row, x - gap, 90 + 100 * row
        )
    return picture


@pytest.mark.parametrize(("start", "gap"), [(0, 10), (0, 0), (30, 8), (70, 0)])
def test_a_filler_line_is_no_minus(start, gap):
    fields = list(ed.read(column(start, gap)))
    assert [field.text for field in fields] == ["037", "254", "000"]
    assert not any(Doubt.CUT in field.doubts for field in fields)


def test_a_minus_is_no_filler():
    assert texts(column(128, 10)) == ["-037", "-254", "-000"]


def test_stubs_at_the_edge_may_be_either():
    assert [Doubt.CUT in field.doubts for field in ed.read(column(0, 8, x=25))] == [True] * 3
