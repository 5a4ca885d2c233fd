import itertools
import math
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit import Field, InputError
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.fields.sums import Sum, parse_totals, recheck, table_sums
from eigendigit.reading.totals import _chances_of_holding, _Option, weigh_sums
from eigendigit.recognition.judging import Reading


def clear(*texts):
    return [Reading(text, 0.995) for text in texts]


def unclear(text, chance, rival, its_chance):
    return Reading(text, chance, (Doubt.DIGIT,), (Rival(rival, its_chance),))


def weighed(readings, within=0):
    *parts, total = range(len(readings))
    return weigh_sums(readings, [Sum(tuple(parts), total, within)])


def test_a_sum_that_holds_raises_confidence():
    first = weighed([unclear("14", 0.9, "19", 0.09), *clear("1½", "", "15.5")])[0]
    assert (first.text, first.doubts) == ("14", ())
    assert first.chance > 0.99


def test_a_sum_chooses_between_close_rivals():
    first = weighed([unclear("19", 0.6, "14", 0.39), *clear("23", "37")])[0]
    assert (first.text, first.rivals[0].text) == ("14", "19")


def test_a_rival_that_the_ink_hardly_supports_is_still_to_review():
    first = weighed([unclear("19", 0.95, "14", 0.04), *clear("23", "37")])[0]
    assert first.text == "14"
    assert Doubt.OVERRULED in first.doubts


def test_a_sum_that_fails_gives_both_figures_and_changes_no_clear_reading():
    readings = [Reading("19", 0.98, (), (Rival("14", 0.02),)), *clear("23", "", "37")]
    for before, after in zip(readings, weighed(readings), strict=True):
        assert (after.text, after.doubts) == (before.text, (Doubt.SUM,))
        assert after.objections[Doubt.SUM] == "the parts add up to 42, but the total is 37"


@pytest.mark.parametrize(("total", "holds"), [("8", True), ("7", True), ("9", False)])
def test_a_rounded_total_holds_within_its_margin(total, holds):
    assert (not weighed(clear("4", "3½", total), within=0.5)[-1].doubts) == holds


def test_decimals_add_up_exactly():
    assert not any(at.doubts for at in weighed(clear(".1", "0,2", "-0.05", "0.25")))


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        ("1.250 2.375 3.625", None),
        ("1,250 980 2,230", None),
        ("1.250 2.375 3.725", "the parts add up to 3.625, but the total is 3.725"),
        ("1,250 980 2,240", "the parts add up to 2230, but the total is 2240"),
        ("1.250 7.5 8.850", "the parts add up to 8.750, but the total is 8.850"),
    ],
)
def test_numbers_that_may_have_thousands_are_checked_too_and_again_in_review(texts, reason):
    assert weighed(clear(*texts.split()))[0].objections.get(Doubt.SUM) == reason
    fields = [replace(table("1")[0], text=text) for text in texts.split()]
    assert recheck(fields, [Sum((0, 1), 2)], None)[0].reason == (reason or "")


def test_a_sum_does_not_vouch_for_a_struck_number_or_one_beside_an_unread_cell():
    struck = Reading("4", 0.99, (Doubt.STRUCK,))
    assert weighed([struck, *clear("3", "7")])[0].doubts == (Doubt.STRUCK,)
    readings = [unclear("4", 0.9, "9", 0.1), Reading("", 0, (Doubt.NO_NUMBER,)), *clear("4")]
    assert weighed(readings) == readings


def test_a_cell_that_its_column_mends_lets_its_row_hold():
    readings = [unclear("19", 0.6, "14", 0.39), unclear("27", 0.6, "21", 0.39)]
    readings += clear("35", "10", "24", "30", "51")
    after = weigh_sums(readings, [Sum((0, 1), 2), Sum((0, 3), 4), Sum((1, 5), 6)])
    assert [at.text for at in after[:2]] == ["14", "21"]
    assert not any(at.doubts for at in after)


@given(st.lists(st.lists(st.integers(-2, 2), min_size=1, max_size=3), min_size=2, max_size=5))
def test_forward_and_backward_agree_with_trying_everything(values):
    options = [[_Option("", 0.5 / n, Decimal(v)) for n, v in enumerate(some, 1)] for some in values]
    for i, chances in enumerate(_chances_of_holding(options, Sum((), 0))):
        ways = list(itertools.product(*options[:i], *options[i + 1 :]))
        for option, chance in zip(options[i], chances, strict=True):
            holding = [way for way in ways if sum(o.adds for o in way) + option.adds == 0]
            assert chance == pytest.approx(sum(math.prod(o.chance for o in w) for w in holding))


def table(*rows):
    return [
        Field("a", 1, 1, row, column, text, 1, "ok" if text else "blank", "", None)
        for row, texts in enumerate(rows, 1)
        for column, text in enumerate(texts.split(","), 1)
    ]


def declared(fields, rows=None, columns=None):
    sums = table_sums(fields, parse_totals(rows, columns))
    return ["+".join(fields[i].text for i in s.parts) + f"={fields[s.total].text}" for s in sums]


def test_a_total_leaves_out_the_ids_and_years_before_its_parts():
    fields = table(",1900,1901,", "17,1,2,3", "18,3,,3", "19,5,5,11", ",9,7,", ",,,")
    assert declared(fields, columns="last") == ["1+2=3", "3+=3", "5+5=11"]
    assert declared(fields, rows="LAST") == ["1+3+5=9", "2++5=7"]
    assert declared(fields, rows="5=1,3-4") == ["1900+3+5=9", "1901++5=7"]


def test_an_id_is_no_part_though_no_sum_shows_that():
    assert declared(table("1042,12,14,27"), columns="last") == ["12+14=27"]
    assert declared(table("1042,-1040,1,4"), columns="last") == ["1042+-1040+1=4"]


def test_a_grade_that_reads_as_a_number_is_not_the_last_total():
    *fields, grade = table("12,14,26,0")
    grade = replace(grade, status="review", doubts=(Doubt.AMONG_WORDS,))
    assert declared([*fields, grade], columns="last") == ["12+14=26"]


@pytest.mark.parametrize(
    ("row", "sums"), [("7,9,2", []), ("7,2,9", ["7+2=9"]), ("1,1,1,5", ["1+1+1=5"])]
)
def test_a_second_table_has_totals_if_it_is_as_wide_or_they_hold(row, sums):
    fields = table("1,2,3,6", "2,3,4,9") + [replace(field, table=2) for field in table(row)]
    assert declared(fields, columns="last") == ["1+2+3=6", "2+3+4=9", *sums]


def test_each_subtotal_adds_up_what_follows_the_one_before():
    assert declared(table("1,2,3,4,5,9,12"), columns=[3, 6, "7=3+6"]) == [
        *("1+2=3", "4+5=9", "3+9=12")
    ]


@pytest.mark.parametrize("text", ["0", "B", "7=", "7=2-9", "7=5-2", "7=last", "2-3", -1, 1.5])
def test_a_mistyped_total_is_an_error(text):
    with pytest.raises(InputError, match="A total row is written as"):
        parse_totals(text, None)


@pytest.mark.parametrize("text", ["7", "last", "last=1-3", "14=2,4-11"])
def test_a_total_is_stored_as_it_is_typed(text):
    assert str(parse_totals(text, None)[0]) == text


def test_a_correction_is_checked_again():
    sums = [Sum((0, 1, 2), 3)]
    failed = recheck(table("1,,2,4"), sums, None)
    assert {(f.status, f.reason) for f in failed} == {
        ("review", "the parts add up to 3, but the total is 4")
    }
    assert recheck([*failed[:3], table("1,,2,3")[3]], sums, None) == table("1,,2,3")
