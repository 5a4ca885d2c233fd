"""Print inside a field's box, and a form's picture that is not upright."""

import numpy as np
import pytest

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.form_file import form_of
from tests.page.drawing import line, write
from tests.reading.drawn_form import BOXES, TEXTS, form, photo, sheet, typed
from tests.reading.test_forms import VALUES, read, values

DATE = {"dotted": {"kind": "date", "order": "dmy"}}


def slash(page, x, top):
    return line(page, x + 9, top, x, top + 32, pen=3)


def dated(*parts):
    page = slash(slash(sheet(TEXTS | {"dotted": ""}), 368, 228), 440, 228)
    for text, x in zip(parts, (304, 386, 458), strict=False):
        write(page, text, x, 226, 32)
    return page


def marked(texts):
    page = slash(sheet(texts), 390, 414)
    typed(page, "50", 406, 443, 1.1)
    return page


def unfilled(page):
    """Only the date's line of a page, on an empty form."""
    empty = sheet({})
    empty[210:280] = page[210:280]
    return empty


@pytest.mark.parametrize("reference", [unfilled(dated()), dated("3", "4", "25")], ids=["a", "b"])
def test_a_dates_printed_slashes_are_no_ones(reference):
    known = form(reference, **DATE)
    found = read(photo(dated("23", "7", "24"), 2), known)["dotted"]
    assert (found.text, found.value) == ("23/7/24", "2024-07-23")


def test_a_date_of_printed_slashes_alone_is_blank():
    assert read(photo(dated()), form(unfilled(dated()), **DATE))["dotted"].status == "blank"


@pytest.mark.parametrize("reference", [{}, {"apples": "5"}], ids=["blank", "filled"])
def test_the_most_marks_are_no_part_of_the_mark(reference):
    known = form(marked(reference))
    found = read(photo(marked(TEXTS), 2), known)["apples"]
    assert (found.text, found.status) == ("23", "ok")
    assert read(photo(marked(TEXTS | {"apples": ""})), known)["apples"].status == "blank"


def test_printed_figures_on_an_empty_copy_are_never_ok():
    page = sheet({})
    typed(page, "24", 320, 445, 1.4)
    assert "ok" not in {field.status for field in read(photo(page), form(page)).values()}


def test_pencil_beside_a_bold_label_is_not_blank():
    page = write(sheet(TEXTS | {"labelled": ""}), "72", 322, 312, 36, shade=200)
    assert read(page)["labelled"].status != "blank"


def test_writing_that_was_there_when_the_forms_picture_was_taken_is_not_blank():
    earlier = sheet({"comb": "427", "dotted": "35"})
    fields = read(photo(sheet()), form(earlier, dotted={"kind": "picture"}))
    assert "blank" not in {field.status for field in fields.values()}


def test_a_point_among_a_lines_dots_is_not_lost():
    page = write(write(sheet(TEXTS | {"dotted": ""}), "3", 330, 231, 36), "5", 372, 231, 36)
    line(page, 361, 265, 362, 265)
    found = read(page, form(dotted={"kind": "decimal"}))["dotted"]
    assert found.value == 3.5 or Doubt.HIDDEN_POINT in found.doubts


@pytest.mark.parametrize(("theirs", "ours"), [("-7", "-23"), ("3.5", "2.5"), (".7", ".35")])
def test_a_mark_at_the_same_spot_as_the_references_is_kept(theirs, ours):
    filled = form(sheet({"apples": theirs}), apples={"kind": "decimal"})
    assert read(sheet(TEXTS | {"apples": ours}), filled)["apples"].value == float(ours)


@pytest.mark.parametrize(
    ("kind", "parts", "value"),
    [
        ({"kind": "decimal"}, {"4": 390, "25": 430}, 4.25),
        ({"kind": "time"}, {"7": 390, "35": 430}, "07:35"),
        ({"kind": "date", "order": "dmy"}, {"3": 318, "7": 380, "24": 430}, "2024-07-03"),
    ],
    ids=["decimal", "time", "date"],
)
def test_a_wall_divides_the_parts(kind, parts, value):
    empty, page = sheet({}), sheet(TEXTS | {"labelled": ""})
    for one in (empty, page):
        one[310:352, 510:552] = 240
        for x in (420, 360)[: len(parts) - 1]:
            line(one, x, 300, x, 360)
    for text, x in parts.items():
        write(page, text, x, 312, 36)
    fields = form(empty, labelled=kind)
    assert read(photo(page), fields)["labelled"].value == value


def test_a_digit_between_a_cross_and_new_writing_is_not_lost():
    def crossed(text):
        page = write(sheet(TEXTS | {"apples": ""}), text, 350, 412, 36)
        return line(line(page, 312, 415, 338, 447), 338, 415, 312, 447)

    found = read(crossed("27"), form(crossed("23")))["apples"]
    assert found.value == 27 or found.status == "review"


def test_a_figure_written_over_the_box_is_a_correction():
    assert Doubt.CORRECTED in read(write(sheet(), "5", 382, 98, 26))["comb"].doubts


def test_dashes_at_both_ends_are_no_sign():
    found = read(sheet(TEXTS | {"apples": "-23-"}))["apples"]
    assert (found.value, Doubt.FILLER in found.doubts) == (23, False)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_the_forms_picture_may_lie_any_way(turns):
    fields = {}
    for name, (left, top, right, bottom) in BOXES.items():
        inside = np.zeros(sheet().shape, bool)
        inside[top:bottom, left:right] = True
        where = np.argwhere(np.rot90(inside, turns))[:, ::-1]
        fields[name] = {"box": [*where.min(0).tolist(), *(where.max(0) + 1).tolist()]}
        fields[name]["kind"] = "integer"
    turned = form_of({"picture": "x", "fields": fields}, np.rot90(sheet({}), turns))
    found = read(photo(sheet(), 3), turned)
    assert (values(found), found["total"].status) == (VALUES, "ok")


def test_fields_listed_backwards_do_not_turn_the_picture():
    fields = {name: {"box": list(BOXES[name]), "kind": "integer"} for name in reversed(BOXES)}
    assert values(read(sheet(), form_of({"picture": "x", "fields": fields}, sheet({})))) == VALUES
