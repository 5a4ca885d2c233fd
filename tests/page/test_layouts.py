import csv
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.synthetic_pages import mnist_hand, page_of_numbers, photograph, table_of_numbers
from eigendigit.base.errors import InputError
from eigendigit.data.inputs import Input, pending_pages
from eigendigit.data.pictures import load_picture
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.rules import Rule
from eigendigit.page.layouts.table import table_places
from eigendigit.page.paper.survey import survey
from eigendigit.page.writing import PAGE, find_writing
from eigendigit.reading.job import LAYOUTS, Job
from eigendigit.reading.pipeline import read_batch
from tests.page.drawing import box, grid, line, paper, pieces, write

LINES = [["2035", "47"], ["-0.4", "352"], ["7", "540"]]
CELLS = [["23", "", "7"], ["5", "40", "32"], ["", "74", "2"]]
CALM = {"turns": 0, "shadow": 0, "inverted": False, "pen": "blue", "desk": "none", "size": 36}


def read_page(picture, layout="page", rules=None):
    job = Job.of(layout, rules)
    (page,) = read_batch(list(pending_pages(Input("picture", picture))), job)
    assert not page.error
    return page


def read(picture, layout="page", rules=None):
    return read_page(picture, layout, rules).fields


def texts(found):
    rows = {}
    for field in found:
        rows.setdefault((field.table, field.row), []).append(field.text)
    return list(rows.values())


def holds(field, point):
    left, top, right, bottom = field.box
    return left <= point[0] <= right and top <= point[1] <= bottom


def page():
    picture = paper(400, 560)
    for row, numbers in enumerate(LINES):
        for column, text in enumerate(numbers):
            write(picture, text, 60 + 250 * column, 60 + 90 * row)
    return picture


def table(picture=None, left=40, top=40):
    picture = paper(320, 460) if picture is None else picture
    grid(picture, [left + x for x in (0, 110, 240, 340)], range(top, top + 211, 70))
    for (row, column), text in np.ndenumerate(np.array(CELLS)):
        write(picture, text, left + 18 + 120 * column, top + 15 + 70 * row)
    return picture


@pytest.mark.parametrize("turns", range(4))
def test_lines_are_read_in_order_whichever_way_up(turns):
    result = read_page(np.rot90(page(), turns))
    found = result.fields
    assert texts(found) == LINES
    assert result.turns == -turns % 4
    marker = np.zeros((400, 560))
    marker[80, 120] = 1
    assert holds(found[0], np.argwhere(np.rot90(marker, turns))[0, ::-1])


def test_digits_that_read_either_way_up_stay_as_given():
    result = read_page(write(paper(200, 400), "1001", 100, 80))
    assert (texts(result.fields), result.turns) == ([["1001"]], 0)


@pytest.mark.parametrize("gap", [0.15, 0.5, 1.0, 1.4])
def test_evenly_spaced_digits_are_one_number(gap):
    assert texts(read(write(paper(160, 620), "20357", 40, 60, gap=gap))) == [["20357"]]


def test_boxes_part_numbers_that_stand_close():
    picture = grid(paper(160, 420), [20, 200, 380], [40, 110])
    write(write(picture, "235", 96, 55), "472", 209, 55)
    assert texts(read(picture)) == [["235", "472"]]


def test_a_point_stays_on_its_own_line_when_lines_are_close():
    picture = write(write(paper(220, 300), "2.5", 60, 50), "745", 66, 98, gap=0.1)
    assert texts(read(picture)) == [["2.5"], ["745"]]


def test_digits_that_join_two_lines_are_parted_and_flagged():
    found = read(
        line(write(write(paper(220, 300), "275", 60, 50), "340", 52, 102), 103, 90, 103, 102)
    )
    assert texts(found) == [["275"], ["340"]]
    assert all(Doubt.SHARED in field.doubts for field in found)


def test_a_minus_sign_may_stand_apart():
    picture = write(write(write(paper(150, 520), "235", 40, 50), "-", 240, 50), "47", 290, 50)
    assert texts(read(picture)) == [["235", "-47"]]


def test_faint_pencil_is_found_beside_black_ink():
    picture = write(write(paper(220, 400), "2035", 60, 40, shade=0), "745", 60, 130, shade=195)
    assert texts(read(picture)) == [["2035"], ["745"]]


def test_writing_too_small_to_read_is_not_blank():
    (field,) = read(cv2.resize(page(), None, fx=0.11, fy=0.11, interpolation=cv2.INTER_AREA))
    assert (field.status, field.doubts) == ("review", (Doubt.TINY,))


def test_a_photo_on_a_white_page_is_read_and_boxed_in_the_page():
    found = read(np.pad(np.pad(page() // 2, 60, constant_values=20), 300, constant_values=255))
    assert texts(found) == LINES
    assert holds(found[0], (480, 440))


def test_punched_holes_are_not_numbers():
    picture = page()
    for y in (60, 200, 340):
        cv2.circle(picture, (25, y), 16, 25, -1)
    assert texts(read(picture)) == LINES


def test_a_large_one_is_not_a_wall_among_small_print():
    picture = paper(520, 700)
    for y in range(30, 300, 26):
        write(picture, "2035" * 11, 30, y, size=14)
    assert texts(read(write(picture, "417", 100, 380, size=62)))[-1] == ["417"]


def test_small_writing_is_found_beside_large():
    picture = write(write(paper(900, 900), "27", 100, 60, size=220), "4305", 100, 600, size=22)
    assert texts(read(picture)) == [["27"], ["4305"]]


def row_with_hole():
    picture = grid(paper(120, 340), range(20, 301, 56), [25, 90])
    return write(write(picture, "25", 36, 38, gap=0.8), "73", 204, 38, gap=0.8)


@pytest.mark.parametrize(
    ("picture", "layout", "doubt"),
    [
        (write(paper(600, 400), "2735", 276, 240), "page", Doubt.CUT),
        (
            line(write(paper(150, 400), "2735", 80, 40), 55, 61, 240, 58),
            "page",
            Doubt.STRUCK,
        ),
        (write(write(paper(150, 400), "27", 80, 40), "35", 177, 40), "page", Doubt.GAP),
        (row_with_hole(), "number", Doubt.GAP),
        (write(write(paper(220, 300), "27", 80, 50), "35", 80, 130), "number", Doubt.MORE),
        (
            write(write(paper(150, 400), "27", 80, 40), "3", 150, 40, shade=195),
            "page",
            Doubt.FAINT,
        ),
        (write(write(paper(150, 400), "27", 40, 40), "35", 250, 40), "table", Doubt.NO_TABLE),
    ],
)
def test_doubtful_geometry_is_never_ok(picture, layout, doubt):
    for field in read(picture, layout):
        assert field.status == "review"
        assert doubt in field.doubts
        assert doubt.sentence in field.reason


@pytest.mark.parametrize("turns", range(4))
def test_every_cell_of_a_table_is_a_field(turns):
    found = read(np.rot90(table(), turns), "table")
    assert texts(found) == CELLS
    assert [(field.table, field.row, field.column) for field in found[2:4]] == [
        (1, 1, 3),
        (1, 2, 1),
    ]
    assert [field.status == "blank" for field in found[:3]] == [False, True, False]


def test_several_tables_are_numbered_in_reading_order():
    picture = table(table(table(paper(640, 900), 480, 30), 40, 50), 200, 360)
    found = read(box(picture, 700, 500, 860, 560), "table")
    assert texts(found) == 3 * CELLS
    firsts = [field for field in found if (field.row, field.column) == (1, 1)]
    assert all(map(holds, firsts, [(90, 80), (530, 60), (250, 390)]))


def test_a_digit_that_crosses_a_wall_stays_whole_in_one_cell():
    picture = grid(paper(260, 400), [30, 140, 250, 360], [30, 120, 210])
    write(write(write(picture, "23", 87, 55), "5", 290, 90), "40", 160, 145)
    assert texts(read(picture, "table")) == [["23", "", "5"], ["", "40", ""]]


@pytest.mark.parametrize("room", [6, 12])
def test_a_column_of_ones_is_not_a_wall(room):
    picture = grid(paper(540, 330), [30, 120, 210, 300], range(30, 511, 60))
    for top in range(30, 500, 60):
        line(write(picture, "7", 60, top + 10), 165, top + room, 165, top + 60 - room)
    places = table_places(find_writing(survey(picture), PAGE))
    assert [len(pieces(cell.ink)) for cell in places] == 8 * [1, 1, 0]


def test_writing_runs_on_through_a_merged_cell():
    picture = table()
    picture[43:108, 45:275] = 240
    assert texts(read(write(picture, "20354", 70, 55), "table")) == [["20354", "", "7"], *CELLS[1:]]


def test_a_slash_in_a_cell_is_not_an_ok_one():
    field = read(line(table(), 175, 98, 220, 55), "table")[1]
    assert field.status == "review"


def test_a_score_sheet_with_double_lines_and_small_print_keeps_its_rows(shared_data):
    found = read(load_picture(shared_data / "pages/score_kniffel.jpg"), "table")
    found = [field for field in found if field.table]
    assert list({field.table: (field.row, field.column) for field in found}.values()) == [
        (9, 8),
        (10, 8),
    ]
    assert {field.status for field in found if field.column > 3} == {"blank"}


def test_a_table_needs_no_frame():
    picture = table()
    picture[:46] = picture[245:] = picture[:, :46] = picture[:, 375:] = 240
    assert texts(read(picture, "table")) == CELLS


def test_an_empty_table_is_all_blank():
    found = read(grid(paper(300, 400), range(30, 400, 80), range(30, 300, 60)), "table")
    assert [field.status for field in found] == ["blank"] * 16


def test_each_column_has_its_own_rule():
    found = read(table(), "table", {3: Rule(range=(0, 10)), None: Rule(range=(0, 50))})
    refused = [field.text for field in found if field.status == "review"]
    assert refused == ["32", "74"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_blank_paper_is_blank_and_noise_is_no_number(layout):
    (field,) = read(paper(300, 400), layout)
    assert (field.status, field.text, field.box) == ("blank", "", (0, 0, 400, 300))
    (field,) = read(np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8), layout)
    assert (field.status, field.text) == ("review", "")


@pytest.mark.parametrize("layout", ["page", "number"])
@pytest.mark.parametrize("kind", ["ruled", "squared", "underlined", "boxes"])
def test_a_photo_of_an_unused_sheet_is_blank(kind, layout):
    ruling = np.zeros((420, 560), np.float32)
    for y in range(60, 400, 70):
        for x in range(50, 500, 160):
            shapes = {
                "ruled": (0, y, 560, y),
                "squared": (0, y, 560, y),
                "boxes": (x, y, x + 120, y - 45),
            }
            cv2.rectangle(
                ruling, *np.reshape(shapes.get(kind, (x, y, x + 120, y)), (2, 2)).tolist(), 0.6, 2
            )
    if kind == "squared":
        ruling[:, ::70] = 0.6
    scene = CALM | {"desk": "dark", "tilt": 9, "shadow": 0.3}
    made = photograph(0 * ruling, ruling, [], np.random.default_rng(0), {"size": 30}, **scene)
    assert [field.status for field in read(made.picture, layout)] == ["blank"]


def test_the_wall_of_an_empty_cell_is_not_a_one():
    (field,) = read(line(paper(40, 120), 112, 0, 112, 40, pen=3), "number")
    assert field.status == "blank"


def test_an_unknown_layout_is_refused():
    with pytest.raises(InputError, match="page, number or table"):
        read(paper(10, 10), "form")


@given(st.integers(0, 10**6), st.integers(1, 260), st.integers(1, 260), st.sampled_from(LAYOUTS))
def test_any_scribble_gives_fields_inside_the_picture(seed, height, width, layout):
    rng = np.random.default_rng(seed)
    picture = paper(height, width)
    for _ in range(rng.integers(12)):
        left, top, right, bottom = rng.integers(-10, 270, 4).tolist()
        line(
            box(picture, left, top, right, bottom),
            rng.integers(0, 260, 6),
            pen=int(rng.integers(1, 6)),
        )
    found = read(picture, layout)
    assert found
    for left, top, right, bottom in (field.box for field in found):
        assert 0 <= left < right <= width
        assert 0 <= top < bottom <= height


@pytest.mark.parametrize(
    ("compose", "layout", "scene"),
    [
        (page_of_numbers, "page", {"paper": "ruled", "tilt": -24}),
        (page_of_numbers, "page", {"paper": "squared", "shadow": 0.55, "pen": "pencil"}),
        (
            page_of_numbers,
            "page",
            {"paper": "plain", "desk": "wood", "tilt": 12, "perspective": 0.1},
        ),
        (page_of_numbers, "page", {"paper": "boxes", "desk": "dark", "tilt": 18}),
        (page_of_numbers, "page", {"paper": "underlined", "inverted": True}),
        (table_of_numbers, "table", {"desk": "dark", "tilt": 27, "perspective": 0.08}),
        (table_of_numbers, "table", {"style": "by hand"}),
        (table_of_numbers, "table", {"style": "banded"}),
        (table_of_numbers, "table", {"style": "double"}),
        (table_of_numbers, "table", {"bend": 0.02, "shadow": 0.5}),
    ],
)
def test_numbers_are_located_on_synthetic_photos(shared_data, compose, layout, scene):
    made = compose(1, mnist_hand(shared_data, count=200), rows=4, columns=3, **CALM | scene)
    found = read(made.picture, layout)
    assert [(field.row, field.column) for field in found] == [
        (n.row, n.column) for n in made.numbers
    ]
    assert all(
        holds(field, number.centre) for field, number in zip(found, made.numbers, strict=True)
    )


@pytest.mark.parametrize("index", [4, 8, 30])
def test_a_photographed_grid_matches_its_published_corners(shared_data, index):
    with (shared_data / "grid-photos/labels.csv").open() as labels:
        row = list(csv.DictReader(labels))[index]
    found = read(load_picture(shared_data / "grid-photos" / row["file"]), "table")
    cells = [field for field in found if field.table == 1]
    corners = np.float32(json.loads(row["corners_tl_tr_br_bl"]))
    to_photo = cv2.getPerspectiveTransform(np.float32([[0, 0], [9, 0], [9, 9], [0, 9]]), corners)
    centres = np.float32([[[column + 0.5, row + 0.5] for row, column in np.ndindex(9, 9)]])
    assert len(cells) == 81
    assert all(map(holds, cells, cv2.perspectiveTransform(centres, to_photo)[0]))
    blanks = [digit == "." for digit in row["text"].replace("/", "")]
    assert [field.status == "blank" for field in cells] == blanks
