"""In a browser: no change is lost, and a key acts only on the field that the user sees."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from eigendigit.fields.field import Rival
from tests.review.paper import exported, ink_box, lines, store, table
from tests.web.browsing import ACTIVE, REACTION, csv_rows, drag, on_screen, press, saved, serving


@pytest.fixture
def review(page, address, work):
    """Store a reading, and open it."""

    def open_(fields, **settings):
        store(work, fields, **settings)
        page.goto(f"{address}#review")
        expect(page.locator(ACTIVE)).to_be_focused()

    return open_


def test_a_stale_tab_does_not_undo_a_correction(page, review, work):
    review(table("90? 1"))
    page.route("**/api/work?*", lambda route: route.abort())  # it has not heard yet
    work.decide(1, "40")
    press(page, "Enter")
    expect(page.locator(".row.questioned input")).to_have_value("40")
    expect(page.locator("#problem")).to_contain_text("changed elsewhere")
    expect(page.locator("#undo")).to_be_disabled()  # there is nothing of this tab's to undo
    assert exported(work) == ["40", "1"]


def test_changes_wait_for_their_own_folder_and_outlive_the_tab(page, work, make_work):
    store(work, table("1? 2? 3?"))
    with serving(work) as address:
        page.goto(f"{address}#review")
        expect(page.locator(ACTIVE)).to_be_focused()
        press(page, "7", "Enter")
        saved(page)
    press(page, "Control+z", "ArrowDown", "8", "Enter")
    drag(page, *on_screen(page, "#sheet", ink_box(1, 3)))
    press(page, "9", "Enter")
    with make_work() as other, serving(other, urlsplit(address).port) as other_address:
        store(other, table("4? 5?"))
        page.context.new_page().goto(other_address)  # so the browser has its cookie too
        expect(page.locator("#outage")).to_contain_text("another work folder")
        assert exported(other) == ["4?", "5?"]
    page.close()
    with serving(work, urlsplit(address).port):
        page = page.context.new_page()
        page.goto(f"http://{urlsplit(address).netloc}/")
        saved(page)
    assert exported(work) == ["1?", "8", "9"]


def test_an_export_takes_the_changes_that_a_closed_tab_could_not_send(page, review, address):
    review(table("1? 2?"))
    other = page.context.new_page()
    other.route("**/api/fields/1?*", lambda route: route.abort())
    other.goto(f"{address}#review")
    other.fill(ACTIVE, "7")
    press(other, "Enter")
    expect(other.locator("#saving")).to_have_text("Some changes are not saved")
    other.close()
    assert [row["text"] for row in csv_rows(page)] == ["7", "2"]


@pytest.mark.parametrize("again", [lines("1? 2? 3?"), table("1? 2? 3?")], ids=["alike", "anew"])
def test_typing_stays_on_its_place_while_the_file_is_read_again(page, review, work, again):
    review(lines("1? 2? 3?"))
    press(page, "ArrowDown", "4")
    store(work, [*again, replace(again[-1], row=2, box=ink_box(2, 1))])
    expect(page.locator("#badge")).to_have_text("4")
    press(page, "5")
    expect(page.locator("#saving")).to_have_text("Enter saves what you typed")
    page.evaluate("location.hash = 'export'")  # as the browser's Back does
    saved(page)
    assert exported(work) == ["1?", "45", "3?", "3?"]


def test_digits_typed_just_after_a_drag_go_into_the_new_box_of_a_sideways_page(page, review, work):
    held = []
    page.route("**/pages/*/fields?*", lambda route: held.append(route))
    review(table("1? _"), turns=1)
    first, second = on_screen(page, "#sheet", ink_box(1, 2))
    assert (second[0] > first[0], second[1] < first[1]) == (True, True)  # it is shown upright
    drag(page, first, second)
    press(page, "4", "2", "Enter")
    expect(page.locator("#saving")).to_have_text("Saving…")
    held[0].continue_()
    saved(page)
    assert exported(work) == ["1?", "42"]


def test_a_double_click_decides_one_field(page, review, work):
    review(table(*["1? 2? 3? 4? 5?"] * 4))
    press(page, "PageDown")  # from here on, the next row scrolls to where this one is
    page.dblclick(".active .accept", delay=30)
    page.dblclick(".active .remove", delay=30)
    saved(page)
    assert exported(work)[9:14] == ["5?", "1", "", "3?", "4?"]


def test_enter_goes_from_a_sure_field_to_a_doubtful_one_and_never_off_screen(page, review, work):
    review(table("1? 2 3 4 5", *["1 2 3 4 5"] * 3))
    press(page, "ArrowDown", "ArrowDown", "Enter")
    expect(page.locator(".row.active")).to_have_attribute("data-id", "1")
    page.evaluate("document.querySelector('#queue').scrollTop = 1000")
    press(page, "Enter")
    expect(page.locator(".row.active")).to_be_in_viewport()
    page.locator(ACTIVE).dispatch_event("keydown", {"key": "D", "ctrlKey": True})  # Caps Lock
    saved(page)
    assert [why for (why,) in exported(work, "reason")[:4]] == [
        "corrected from 1",
        "",
        "checked",
        "",
    ]


def test_a_slip_of_the_finger_is_questioned_and_a_click_takes_a_rival(page, review, work):
    first, second = table("90? 2?")
    review([first, replace(second, rivals=(Rival("7", 0.3),))])
    press(page, "4", "o", "Enter")
    expect(page.locator(".row.active .why")).to_contain_text("not a number. Enter keeps it")
    assert exported(work) == ["4o?", "2?"]
    page.wait_for_timeout(REACTION)
    press(page, "Enter")
    page.click(".rival >> text=7")
    saved(page)
    assert exported(work) == ["4o", "7"]


def test_a_failed_sum_shows_its_fields_together_until_it_is_mended(page, review, work):
    review(table("1 2 3 4", "1 7? 1 9", "2 2 2 2", "5 7 6 1?"), layout="table", total_row="4=1-3")
    expect(page.locator("#sum b")).to_have_text(["1", "1", "2", "= 5"])
    press(page, "Shift+Enter")  # the paper is wrong
    expect(page.locator("#sum h2")).to_have_text("The parts add up to 11, but the total is 7")
    expect(page.locator(ACTIVE)).to_have_value("7")
    press(page, "3", "Enter")
    expect(page.locator("#sum b")).to_have_text(["4", "9", "2", "= 1"])
    expect(page.locator("#badge")).to_have_text("4")


def test_a_slip_that_breaks_a_checked_sum_is_shown(page, review):
    review(table("1? 2? 8?", "5? _ _"), layout="table", total_column="3=1-2")
    press(page, "Enter", "Enter", "4", "Enter")
    expect(page.locator("#sum h2")).to_have_text("The parts add up to 3, but the total is 4")
    expect(page.locator(ACTIVE)).to_have_value("4")


def test_a_spot_check_follows_the_doubtful_fields(page, review):
    review(table("1? 2 _ 4"))
    press(page, "Enter")
    page.click("#spot button")
    expect(page.locator("#left")).to_have_text("Spot check: 3 to go")
    press(page, "Enter", "8", "Enter", "Enter")
    expect(page.locator("#spot")).to_contain_text("1 wrong in 3")
