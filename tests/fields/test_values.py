from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit.fields.alphabet import ALPHABET
from eigendigit.fields.values import decimal_mark_of, number_of, with_values
from tests.export.samples import grid


def column(texts, decimal=None):
    return [field.value for field in grid([[text] for text in texts.split(" ")], decimal)]


@pytest.mark.parametrize(
    ("text", "value"),
    {
        **{"12": 12, "-05": -5, "0": 0, "07": 7, "12.0": 12.0, "7,5": 7.5, "+.5": 0.5, "-0.0": 0.0},
        **{"1½": 1.5, "½": 0.5, "-1½": -1.5, "-1,250.75": -1250.75, "1.250.000": 1250000},
        **{"0.125": 0.125, "1250.500": 1250.5, "123456789": 123456789, "1.250": None},
        **{"02138": "02138", "4000123412341234": "4000123412341234", "+4179123456": "+4179123456"},
        **{"8:05": "08:05", "14:34:07": "14:34:07", "25:00": None, "1:23.45": None},
        **{"19/10/2023": "2023-10-19", "10.19.2023": "2023-10-19", "2023-1-2": "2023-01-02"},
        **{"5/10/2023": None, "19/10/23": None, "31/2/2023": None, "9/50": None},
        **{"": None, "-": None, "1.2.3": None, "3.1415926535897932": "3.1415926535897932"},
    }.items(),
)
def test_what_a_text_means(text, value):
    assert repr(column(text)[0]) == repr(value)


@pytest.mark.parametrize(
    ("texts", "decimal", "values"),
    [
        ("1.250 7.5", None, [1.25, 7.5]),
        ("1.250 7,5", None, [1250, 7.5]),
        ("1.250 7.5", "comma", [1.25, 7.5]),
        ("1.250 980", "comma", [1250, 980]),
        ("1.250 980", None, [None, 980]),
        ("1.250 7.5 7,5", None, [None, 7.5, 7.5]),
        ("1.250 7,5?", None, [None, 7.5]),
        ("12.338 13,520 9.85", None, [12.338, None, 9.85]),
        ("1.250 0,929", None, [None, 0.929]),
        ("1.250 2.375 4,5", None, [None, None, 4.5]),
        ("1,250 2,375 980.50", None, [1250, 2375, 980.5]),
        ("02138 10115 94305", None, ["02138", "10115", "94305"]),
        ("02138 12 4207", None, ["02138", 12, 4207]),
        ("0213? 1011 9430", None, ["0213", 1011, 9430]),
        ("161 069 000", None, [161, 69, 0]),
        ("1610 0069 0000", None, [1610, 69, 0]),
        ("5/10/2023 19/10/2023", None, ["2023-10-05", "2023-10-19"]),
    ],
)
def test_the_column_is_evidence(texts, decimal, values):
    assert column(texts, decimal) == values


def test_no_column_speaks_for_another():
    assert [field.value for field in grid([["1.250", "7.5"]])] == [None, 7.5]


def test_values_follow_corrections_and_spare_the_fields_of_forms():
    first, second, third = grid([["1.250"], ["7.5"], ["3"]])
    again = with_values([first, replace(second, text=""), replace(third, name="id", value="3")])
    assert [field.value for field in again] == [None, None, "3"]


def test_the_mark_that_texts_settle():
    assert decimal_mark_of(["12", "1.250", "1½", "9/50", ""]) is None
    assert decimal_mark_of(["1.250", "1.250.000"]) == ","
    assert decimal_mark_of(["1,250.75", "0.5"]) == "."


@given(st.decimals(-(10**9), 10**9, places=3), st.booleans(), st.booleans())
def test_a_formatted_number_comes_back(number, grouped, with_comma):
    text = f"{number:,f}" if grouped else f"{number:f}"
    text = text.translate(str.maketrans(".,", ",.")) if with_comma else text
    assert number_of(text, "," if with_comma else ".") == Decimal(number)
    assert number_of(text) in (None, number)


@given(st.text(ALPHABET, max_size=8))
def test_a_number_has_the_digits_of_its_text(text):
    (value,) = column(text)
    if isinstance(value, int):
        assert abs(value) == int(text.lstrip("+-").replace(",", "").replace(".", ""))
    assert value is None or any(figure in text for figure in "0123456789½")
