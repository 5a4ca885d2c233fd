"""Tables in every style of ruling. All pictures are drawn here, unless they are said to be real."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.synthetic_pages import mnist_hand
from benchmarks.table_shapes import STYLES, retaken, styled_table
from eigendigit.data.pictures import load_picture
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.table import cells, table_places
from eigendigit.page.marks.neighbours import neighbours
from eigendigit.page.ruling.walls import Grid, Walls
from eigendigit.reading.locating import locate
from tests.page.drawing import grid, line, paper, pieces, write
from tests.page.test_layouts import CALM, holds, read, texts

ROWS = [["2035", "47", "5"], ["4072", "", "32"], ["5320", "74", "2"], ["7043", "25", "40"]]
XS, YS = [40, 260, 420, 580], list(range(100, 421, 80))


def written(picture=None, rows=ROWS):
    picture = paper(520, 640) if picture is None else picture
    for (row, column), text in np.ndenumerate(np.array(rows)):
        write(picture, text, XS[column] + 40, YS[row] + 20)
    return picture


def ruled(level=(), upright=(), on=10_000, off=1):
    """A sheet with lines at some of the walls, in pieces of this length with these gaps."""
    picture = paper(520, 640)
    for y in level:
        for x in range(XS[0], XS[-1], on + off):
            line(picture, x, y, min(x + on, XS[-1]), y)
    for x in upright:
        for y in range(YS[0], YS[-1], on + off):
            line(picture, x, y, x, min(y + on, YS[-1]))
    return picture


def shaded(shade):
    picture = paper(520, 640)
    for top in YS[:-1:2]:
        picture[top : top + 80, XS[0] : XS[-1]] = shade
    return picture


def places(picture):
    return {place.id: place for place in locate(picture, "table").places}


def shape(picture):
    return list(
        {at.table: (at.row, at.column) for at in places(picture).values() if at.table}.values()
    )


@pytest.mark.parametrize(
    "sheet",
    [
        pytest.param(ruled(YS), id="rows"),
        pytest.param(ruled(YS[1:-1]), id="inner rows"),
        pytest.param(ruled(upright=XS), id="columns"),
        pytest.param(ruled(upright=XS[1:-1]), id="inner columns"),
        pytest.param(ruled([YS[0], YS[1], YS[-1]], XS), id="columns under a heading"),
        pytest.param(ruled([YS[0], YS[1], YS[-1]]), id="three rules"),
        pytest.param(ruled(YS[1:2], XS[1:2]), id="a cross"),
        pytest.param(ruled(YS[::4], XS[::3]), id="a frame"),
        pytest.param(ruled(YS, XS, 1, 5), id="fine dots"),
        pytest.param(ruled(YS, XS, 1, 11), id="coarse dots"),
        pytest.param(ruled(YS, XS, 14, 9), id="dashes"),
        pytest.param(np.minimum(ruled(YS[::4], XS), ruled(YS, (), 1, 7)), id="dotted rows"),
        pytest.param(grid(ruled(range(20, 520, 80)), [62], [5, 515]), id="ruled paper"),
        pytest.param(shaded(195), id="shaded"),
        pytest.param(ruled(), id="aligned"),
    ],
)
def test_a_table_has_the_same_cells_however_it_is_ruled(sheet):
    found = read(written(sheet.copy()), "table")
    assert texts(found) == ROWS
    assert {field.table for field in found} == {1}
    assert found[4].status == "blank"


def test_an_empty_dotted_table_is_all_blank():
    assert [field.status for field in read(ruled(YS, XS, 1, 9), "table")] == ["blank"] * 12


def test_an_even_run_of_aligned_rows_keeps_an_empty_one():
    picture = paper(560, 400)
    for row in (0, 1, 2, 4, 5):
        write(write(picture, "25", 60, 50 + 80 * row), "47", 240, 50 + 80 * row)
    assert texts(read(picture, "table")) == 3 * [["25", "47"]] + [["", ""]] + 2 * [["25", "47"]]


def test_a_title_is_no_row_of_an_aligned_table():
    found = read(write(written(), "2035470235", 80, 30), "table")
    assert texts(found) == [*ROWS, ["2035470235"]]
    assert found[-1].table is None


def test_a_note_of_two_lines_does_not_part_its_row():
    picture = written(ruled(YS, XS))
    write(write(picture, "273", 290, 188, size=26), "540", 290, 226, size=26)
    assert shape(picture) == [(4, 3)]


@pytest.mark.parametrize("x", [150, 326, 400])
@pytest.mark.parametrize("upright", [XS, ()])
def test_a_scanner_s_streak_is_no_wall_and_no_digit(x, upright):
    picture = written(ruled(YS, upright))
    picture[:, x] = 20
    assert texts(read(picture, "table")) == ROWS


@pytest.mark.parametrize("room", [0, 3, 8])
def test_ones_that_span_their_cells_stay_ink_and_are_not_dropped_unseen(room):
    picture = written(ruled(YS, XS), [[first, "47", third] for first, _, third in ROWS])
    for top, bottom in pairwise(YS):
        line(picture, 286, top + room, 286, bottom - room, pen=4)
    assert [len(pieces(places(picture)[f"t1r{row}c2"].ink)) for row in (1, 4)] == [3, 3]
    found = read(picture, "table")
    assert len(found) == 12
    assert all(field.text == "147" or field.status == "review" for field in found[1::3])


def test_a_digit_that_is_written_past_a_wall_leaves_both_cells_in_doubt():
    picture = write(written(ruled(YS, XS)), "2", 265, 200)
    found = read(write(picture, "7", 234, 200), "table")
    assert [field.status for field in found[3:5]] == ["review", "review"]


def test_a_number_that_runs_out_of_the_frame_stays_whole():
    picture = written(ruled(YS, XS), [row[:2] for row in ROWS])
    assert texts(read(write(picture, "235", 518, 120), "table"))[0] == ["2035", "47", "235"]


@pytest.mark.parametrize(
    ("text", "x", "options"),
    [("27", 300, {"shade": 212}), ("2035472", 266, {"size": 6}), ("25", 266, {"size": 16})],
)
def test_faint_or_small_writing_is_not_a_blank_cell(text, x, options):
    picture = write(written(ruled(YS, XS)), text, x, 205, **options)
    assert places(picture)["t1r2c2"].ink.size > 1


def test_a_small_number_under_a_large_one_is_not_dropped_unseen():
    picture = write(write(written(ruled(YS, XS)), "25", 300, 186), "354", 300, 238, size=15)
    assert Doubt.MORE in read(picture, "table")[4].doubts


def test_a_number_in_a_cell_of_two_rows_goes_to_the_first():
    picture = written(ruled(YS, XS), [row[:2] for row in ROWS])
    picture[170:190, 424:576] = 240
    found = read(write(picture, "2.35", 450, 160), "table")
    assert [(field.text, field.status) for field in found[2:6:3]] == [("2.35", "ok"), ("", "blank")]


def test_a_correction_is_read_in_place_of_what_is_crossed_out():
    picture = write(write(written(ruled(YS, XS)), "3", 280, 200), "7", 350, 200)
    line(picture, 278, 200, 306, 240, 306, 200, 278, 240, 278, 215, 306, 225)
    field = read(picture, "table")[4]
    assert (field.text, field.status) == ("7", "review")
    assert Doubt.CORRECTED in field.doubts


def test_a_long_tail_stays_with_its_digit_and_out_of_the_next_row():
    picture = line(written(ruled(YS[::4], XS)), 344, 160, 335, 198, pen=3)
    found = places(write(picture, "25", 300, 208))
    upper, lower = found["t1r1c2"], found["t1r2c2"]
    assert max(height for _, height in pieces(upper.ink)) > 75
    assert upper.doubt is None
    assert len(pieces(255 - lower.grey)) == 2 + (lower.grey[:, :3] < 128).any()


def test_a_number_outside_the_table_is_a_field_of_its_own():
    found = read(write(written(ruled(YS, XS)), "354", 440, 455), "table")
    assert texts(found) == [*ROWS, ["354"]]
    assert found[-1].table is None
    assert holds(found[-1], (480, 475))


def test_notes_outside_the_table_are_one_place_that_says_so():
    picture = written(ruled(YS, XS))
    for y in (440, 480):
        for x in range(40, 560, 110):
            write(picture, "2354", x, y, size=22)
    (notes,) = (place for place in places(picture).values() if not place.table)
    assert notes.doubt is Doubt.UNREAD
    assert all(holds(notes, point) for point in [(45, 450), (540, 495)])
    last = read(picture, "table")[-1]
    assert (last.status, last.doubts) == ("review", (Doubt.UNREAD,))


def test_a_table_of_rules_is_found_beside_a_grid():
    both = np.vstack([written(ruled(YS, XS)), written(ruled(YS))])
    assert texts(read(both, "table")) == 2 * ROWS


def test_a_table_of_five_thousand_cells_has_them_all():
    cell = grid(write(paper(31, 45), "25", 9, 7, size=16), [0, 44], [0, 30])[:-1, :-1]
    assert shape(np.pad(np.tile(cell, (100, 50)), 40, constant_values=240)) == [(100, 50)]


@pytest.fixture(scope="module")
def hand(shared_data):
    return mnist_hand(shared_data, count=200)


@pytest.mark.parametrize("style", STYLES)
def test_numbers_are_in_their_cells_on_synthetic_photos(hand, style):
    scene = CALM | {"size": 26, "desk": "dark", "tilt": 7, "perspective": 0.04, "bend": 0}
    made = styled_table(2, hand, STYLES[style], 6, 4, **scene)
    found = [place for place in places(made.picture).values() if place.table]
    assert [(at.row, at.column) for at in found] == [(n.row, n.column) for n in made.numbers]
    assert all(holds(at, n.centre) for at, n in zip(found, made.numbers, strict=True) if n.text)


def test_plain_cells_are_what_the_closer_look_would_make_of_them(shared_data, monkeypatch):
    writing = locate(load_picture(shared_data / "tables/class-list-1.png"), "table").writing
    quick = table_places(writing)
    monkeypatch.setattr(cells, "plain_digits", lambda marks, *_: np.zeros(len(marks), bool))
    for one, other in zip(quick, table_places(writing), strict=True):
        assert (one.doubt, one.grey.shape) == (other.doubt, other.grey.shape)
        assert np.array_equal(one.ink, other.ink)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("class-list-3.png", [(17, 9)]), ("halves.jpg", 3 * [(5, 13)]), ("rainfall.jpg", [(17, 12)])],
)
def test_photos_of_one_real_table_give_one_shape(shared_data, name, expected):
    picture = load_picture(shared_data / "tables" / name)
    assert [shape(retaken(picture, seed)) for seed in (1, 2)] == [expected, expected]


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_grid_finds_the_cell_that_a_point_was_made_in(seed):
    rng = np.random.default_rng(seed)
    ys, xs = (np.cumsum(rng.uniform(20, 60, count)) for count in rng.integers(2, 9, 2))
    slope, along = rng.uniform(-0.1, 0.1), np.arange(2, 600, 4)
    table = Grid(
        *(Walls.unruled(at[:, None] + way * slope * along) for at, way in ((ys, 1), (xs, -1)))
    )
    row, column = rng.integers(len(ys) - 1), rng.integers(len(xs) - 1)
    centre = table.nodes[row : row + 2, column : column + 2].mean(axis=(0, 1))
    assert np.ravel(table.cell_of(centre[None])).tolist() == [row, column]


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_neighbours_are_those_of_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    corners, group = rng.uniform(0, 200, (40, 2)), rng.integers(2, size=40)
    boxes, y = np.hstack([corners, corners + 10]), corners[:, 1] + 5
    for i, after in enumerate(neighbours(boxes, y, group, 10, 50)):
        ahead = boxes[:, 0] - boxes[i, 0]
        fits = (group == group[i]) & (np.abs(y - y[i]) < 6.2) & (ahead > 0) & (ahead < 60)
        assert after == (np.where(fits, ahead, np.inf).argmin() if fits.any() else -1)


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_any_mix_of_digits_and_lines_gives_whole_tables(seed):
    rng = np.random.default_rng(seed)
    picture = paper(260, 320)
    for _ in range(rng.integers(14)):
        x, y = rng.integers(5, size=2) * (60, 50) + rng.integers(-8, 9, 2)
        write(
            picture, str(rng.choice(["2", "47", "1", "-", "0.5"])), x, y, int(rng.integers(8, 45))
        )
    for x, y, length in rng.integers(0, 300, (rng.integers(8), 3)):
        line(picture, x, y, *((x + length, y) if rng.random() < 0.5 else (x, y + length)))
    found = [at for at in locate(cv2.blur(picture, (2, 2)), "table").places if at.table]
    for table, last in {at.table: at for at in found}.items():
        own = [(at.row - 1, at.column - 1) for at in found if at.table == table]
        assert own == list(np.ndindex(last.row, last.column))
