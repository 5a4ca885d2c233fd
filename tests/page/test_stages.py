import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from eigendigit.base.errors import InputError
from eigendigit.page.layouts import LAYOUTS
from eigendigit.page.stages import BLUE, LONGEST, RED, draw_stages
from tests.page.drawing import grid, line, paper, write


def table():
    picture = grid(paper(400, 700), [50, 250, 450, 650], [50, 150, 250, 350])
    return write(write(picture, "235", 90, 80), "47", 300, 180)


def where(image, colour):
    return (image == colour).all(axis=2)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_stage_is_drawn_in_order(layout):
    picture = table()
    stages = draw_stages(picture, layout)
    grouping = "grid" if layout == "table" else "lines"
    names = ["paper", "darkness", "grain", "ruling", "marks", grouping, "places", "crops"]
    assert list(stages) == names
    assert {(image.shape[2], image.dtype.name) for image in stages.values()} == {(3, "uint8")}
    assert np.array_equal(picture, table())


def test_walls_and_digits_are_shown_apart():
    stages = draw_stages(table(), "table")
    digits, wall = np.s_[75:125, 85:200], np.s_[60:140, 247:254]
    for name in ("ruling", "grid"):
        assert where(stages[name], BLUE)[wall].any(axis=1).all()
        assert not where(stages[name], BLUE)[digits].any()
    assert where(stages["marks"], BLUE)[digits].any()
    assert stages["marks"][wall].min() > 240


def test_the_desk_is_tinted():
    image = draw_stages(np.pad(table(), 150, constant_values=25), "page")["paper"].astype(int)
    redness = image[..., 0] - image[..., 2]
    assert redness[20, 20] > 50
    assert redness[350, 500] == 0


def test_a_place_in_doubt_is_red():
    picture = write(paper(150, 400), "2735", 80, 40)
    assert not where(draw_stages(picture, "page")["places"], RED).any()
    assert where(draw_stages(line(picture, 55, 61, 240, 58), "page")["places"], RED).any()


def test_a_turned_page_is_drawn_upright():
    assert draw_stages(np.rot90(table()), "table", turns=3)["grid"].shape[:2] == (400, 700)


def test_a_large_picture_is_shrunk():
    stages = draw_stages(write(paper(2000, 4000), "235", 900, 700, size=400), "page")
    assert max(max(image.shape) for image in stages.values()) == LONGEST


def test_noise_has_only_the_first_stages():
    noise = np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8)
    assert list(draw_stages(noise, "page")) == ["paper", "darkness", "grain"]


def test_an_unknown_layout_is_refused():
    with pytest.raises(InputError, match="page, number, table"):
        draw_stages(table(), "form")


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 70), st.integers(1, 70))),
    st.sampled_from(list(LAYOUTS)),
)
def test_any_picture_can_be_drawn(picture, layout):
    assert all(image.size for image in draw_stages(picture, layout).values())
