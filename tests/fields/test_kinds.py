from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit.fields.form import FormField
from eigendigit.fields.kinds import objection, steering_of, value_of


def field(kind, **more):
    return FormField("x", (0, 0, 90, 30), kind, **more)


@pytest.mark.parametrize(
    ("place", "text", "value", "objected"),
    [
        (field("integer"), "007", 7, ""),
        (field("integer"), "1.250", 1250, ""),
        (field("integer"), "1.5", None, "not a whole number"),
        (field("integer", allowed=("7", "9")), "07", 7, ""),
        (field("integer", range=(1, None)), "0", 0, "not at least 1"),
        (field("decimal"), "1½", 1.5, ""),
        (field("decimal"), "16.461", 16.461, ""),
        (field("decimal"), "1,250", None, "it may mean 1.25 or 1250"),
        (field("decimal", range=(100, 9000)), "1,250", 1250, ""),
        (field("decimal", allowed=("0.5", "1")), "½", 0.5, ""),
        (field("decimal"), "3/4", None, "not a number"),
        (field("id"), "007", "007", ""),
        (field("id", allowed=("007",)), "7", "7", "not on the roster"),
        (field("id", pattern="###"), "12", "12", "does not fit the pattern ###"),
        (field("id", luhn=True), "79927398713", "79927398713", ""),
        (field("id", luhn=True), "79927398731", "79927398731", "its check digit is wrong"),
        (field("date", order="dmy"), "5/12/23", "2023-12-05", ""),
        (field("date", order="mdy"), "5.12.1955", "1955-05-12", ""),
        (field("date", order="dmy"), "010180", "1980-01-01", ""),
        (field("date", order="dmy"), "2023-10-19", "2023-10-19", ""),
        (field("date", order="dmy"), "29/02/2023", None, "not a real date"),
        (field("date"), "19/10/2023", "2023-10-19", ""),
        (field("date"), "01/02/2024", None, "it may mean 2024-01-02 or 2024-02-01"),
        (field("time"), "8.05", "08:05", ""),
        (field("time"), "1605", "16:05", ""),
        (field("time"), "16:05:30", "16:05:30", ""),
        (field("time"), "16:60", None, "not a real time"),
        (
            field("time", range=("08:00", "18:00")),
            "7:59",
            "07:59",
            "outside the range 08:00 to 18:00",
        ),
        (field("time", required=True), "", None, "it is required, but blank"),
    ],
)
def test_what_a_text_means(place, text, value, objected):
    assert (value_of(place, text), objection(place, text)) == (value, objected)
    assert objected or steering_of(place).automaton.matches(text)


def test_the_users_decimal_mark_settles_thousands():
    assert value_of(field("decimal"), "1.250", "comma") == 1250
    assert objection(field("decimal"), "1,250", "comma") == ""


@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)), st.sampled_from(["", "/", ".", "-"]))
def test_every_date_is_steered_to_and_means_itself(day, mark):
    for order in ("dmy", "mdy", "ymd"):
        text = day.strftime(mark.join(f"%{part}" for part in order.replace("y", "Y")))
        assert value_of(field("date", order=order), text) == day.isoformat()
        assert steering_of(field("date", order=order)).automaton.matches(text)


@given(st.text("0123456789", min_size=2, max_size=16))
def test_luhn_agrees_with_its_definition(text):
    doubled = "".join(str(int(digit) * (1 + at % 2)) for at, digit in enumerate(text[::-1]))
    valid = sum(map(int, doubled)) % 10 == 0
    assert steering_of(field("id", luhn=True)).automaton.matches(text) == valid
