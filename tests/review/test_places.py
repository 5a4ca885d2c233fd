"""What the user decided stays on its place, whatever is read, drawn or undone afterwards."""

from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from eigendigit import InputError
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import scale_box
from eigendigit.review.places import live
from eigendigit.review.records import Record, to_review
from eigendigit.review.workspace import ConflictError
from tests.review.paper import SIZE, cell_box, exported, ink_box, lines, number, store, table

ADDRESS = "table", "row", "column", "text"


def ids(page):
    return [field["id"] for field in page["fields"]]


def crossed_out(work):
    """Two cells, each with a crossed-out mark beside its number, read as lines."""
    found = [
        number(text, ink_box(row, 1, offset), row, column)
        for row, texts in ((1, ("6?", "8")), (2, ("3?", "7")))
        for column, (text, offset) in enumerate(zip(texts, (0, 90), strict=True), 1)
    ]
    return found, ids(store(work, found))


def test_removed_marks_leave_their_cells_to_the_numbers_beside_them(work):
    found, (six, eight, three, _) = crossed_out(work)
    work.decide(six, None, removed=True)
    work.decide(three, None, removed=True)
    work.decide(eight, "8.5")
    store(work, table("68?", "37?"))
    assert exported(work, *ADDRESS) == [(1, 1, 1, "8.5"), (1, 2, 1, "7")]
    assert exported(work) == ["8.5", "7?"]
    store(work, found)
    assert exported(work, *ADDRESS) == [(None, 1, 1, "8.5"), (None, 2, 1, "7")]


def test_one_checked_number_does_not_speak_for_a_cell_that_holds_two(work):
    found, (six, *_) = crossed_out(work)
    work.decide(six, "5")
    first = store(work, table("68", "37"))["fields"][0]
    assert (first["status"], [rival["text"] for rival in first["rivals"]]) == ("review", ["5", "8"])
    work.decide(first["id"], "58")
    assert exported(work) == ["58", "37"]
    store(work, found)
    assert exported(work) == ["58", "3?", "7"]


def test_a_removed_mark_blanks_its_cell_unless_more_is_found_there(work):
    for id_ in ids(store(work, lines("1 1"))):
        work.decide(id_, None, removed=True)
    store(work, table("1 17"))
    assert exported(work) == ["", "17?"]


def test_a_box_in_a_cell_fills_it_and_undoing_it_leaves_no_trace(work):
    page = store(work, table("1 _", "3 4"))
    before = exported(work, *ADDRESS, "status")
    added = work.add_field(page["id"], ink_box(1, 2))["id"]
    work.decide(added, "2")
    for _ in range(2):
        assert exported(work, *ADDRESS) == [
            (1, n // 2 + 1, n % 2 + 1, f"{n + 1}") for n in range(4)
        ]
        store(work, table("1 _", "3 4"))
    work.decide(added, None, removed=True)
    assert exported(work, *ADDRESS, "status") == before


@pytest.mark.parametrize("box", [(300, 5, 340, 20), (100, 40, 130, 60), ink_box(2, 1)])
def test_a_slip_of_the_mouse_can_be_undone(work, box):
    page = store(work, lines("1 2", "3 4"))
    before = exported(work, *ADDRESS, "status")
    work.decide(work.add_field(page["id"], box)["id"], None, removed=True)
    assert exported(work, *ADDRESS, "status") == before
    store(work, table("1 2", "3 4"))
    assert exported(work) == ["1", "2", "3", "4"]


def test_a_box_does_not_speak_for_writing_that_a_later_reading_joins_to_it(work):
    page = store(work, lines("12 3"))
    for box, text in (ink_box(1, 1, offset=80), "7"), (ink_box(1, 2), "8"):
        work.decide(work.add_field(page["id"], box)["id"], text)
    assert exported(work) == ["12", "7", "8"]
    store(work, table("127 3"))
    assert exported(work) == ["127?", "8"]
    store(work, [number("127", (20, 30, 160, 70))])
    assert exported(work) == ["127?", "7", "8"]


def test_a_checked_number_does_not_hide_a_digit_that_only_its_cell_shows(work):
    store(work, lines("12 3"))
    work.decide(1, "12")
    work.decide(2, "30")
    store(work, table("127 38"))
    assert exported(work) == ["127?", "30"]


def test_a_box_over_found_numbers_takes_their_place(work):
    page = store(work, lines("12 34 5", "6"))
    work.decide(work.add_field(page["id"], (10, 20, 300, 80))["id"], "1234")
    assert exported(work, *ADDRESS) == [(None, 1, 1, "1234"), (None, 1, 2, "5"), (None, 2, 1, "6")]


def test_a_box_does_not_hide_the_note_that_a_region_was_left_out(work):
    page = store(work, [number("?", (0, 0, *SIZE))])
    work.decide(work.add_field(page["id"], ink_box(2, 2))["id"], "5")
    assert sorted(exported(work)) == ["5", "?"]


def test_removing_a_field_as_large_as_the_page_hides_no_later_reading(work):
    work.decide(*ids(store(work, [number("7?", (0, 0, *SIZE))])), None, removed=True)
    store(work, lines("1", "2"))
    assert exported(work) == ["1", "2"]


def test_a_new_reading_across_a_correction_is_kept_but_flagged(work):
    work.decide(*ids(store(work, [number("17", (0, 0, 50, 20))])), "12")
    store(work, [number("1734", (0, 0, 120, 20))])
    assert sorted(exported(work)) == ["12", "1734?"]


def test_a_change_to_a_field_that_a_new_reading_has_dropped_finds_its_place(work):
    first, _ = ids(store(work, lines("1 2")))
    store(work, table("1 2"))
    work.decide(first, "7", version=0)
    assert exported(work, *ADDRESS) == [(1, 1, 1, "7"), (1, 1, 2, "2")]


def test_a_stale_change_to_a_cell_does_not_hide_the_box_that_has_corrected_it(work):
    page = store(work, table("90? 2"))
    work.decide(work.add_field(page["id"], ink_box(1, 1))["id"], "40")
    with pytest.raises(ConflictError):
        work.decide(ids(page)[0], "90", version=0)
    assert exported(work) == ["40", "2"]


def test_a_page_that_is_drawn_larger_keeps_its_corrections_in_place(work):
    page = store(work, table("1 2"))
    work.decide(ids(page)[1], "9")
    double = 2 * SIZE[0], 2 * SIZE[1]
    larger = [replace(f, box=scale_box(f.box, SIZE, double)) for f in table("1 2")]
    assert ids(store(work, larger, size=double)) == ids(page)
    assert exported(work) == ["1", "9"]


def test_a_page_that_matches_no_form_cannot_be_accepted_or_drawn_over(work):
    page = store(work, [to_review(number("", (0, 0, *SIZE)), Doubt.NO_MATCH)])
    with pytest.raises(InputError, match="not read"):
        work.decide(*ids(page), "")
    assert work.add_field(page["id"], (0, 0, *SIZE))["page"]["unread"]


@given(st.permutations([(row, column) for row in (1, 2, 3) for column in (1, 2)]), st.booleans())
def test_boxes_added_in_any_order_end_in_reading_order(places, upside_down):
    def drawn(version, place):
        box = ink_box(*(5 - n if upside_down else n for n in place))
        return Record(number("{}{}".format(*place), box), version, None, version, added=True)

    records = live([drawn(*pair) for pair in enumerate(places, 1)], 0, turns=2 * upside_down)
    assert [r.field.text for r in records] == ["11", "12", "21", "22", "31", "32"]
    assert all(r.field.text == f"{r.field.row}{r.field.column}" for r in records)


STEP = st.sampled_from(["lines", "table"]) | st.tuples(st.sampled_from("cdx"), st.integers(0, 3))


@settings(max_examples=60)
@given(st.lists(STEP, max_size=8))
@example(["table", ("c", 0), "lines", ("d", 0)])
def test_after_any_steps_each_place_has_its_last_decision_once(make_work, steps):
    """The steps: read again, or at one of four places correct, draw and correct, or remove."""
    rows, wanted = ("1 2", "3 4"), ["1", "2", "3", "4"]
    with make_work() as work:
        page = store(work, lines(*rows))
        for count, step in enumerate(steps, 10):
            if step in ("lines", "table"):
                store(work, {"lines": lines, "table": table}[step](*rows))
                continue
            action, at = step
            place, stored = (at // 2 + 1, at % 2 + 1), work.store.page(page["id"])
            boxes = cell_box(*place), ink_box(*place)
            here = [record for record in work.sheet(stored).records if record.field.box in boxes]
            if action != "x":
                is_drawn = action == "d" or not here
                id_ = work.store.add(stored, number("?", boxes[1])) if is_drawn else here[0].id
                wanted[at] = work.decide(id_, str(count))["correction"]
            elif here and not here[0].added:  # removing a drawn box brings back what it covered
                work.decide(here[0].id, here[0].correction, removed=True)
                wanted[at] = ""
        assert [text for text in exported(work) if text] == [text for text in wanted if text]
