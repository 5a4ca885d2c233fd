import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigendigit import InputError
from eigendigit.fields.pattern import matches
from eigendigit.fields.rules import Rule

# The same pattern in this notation and as a regular expression.
ATOMS = st.sampled_from(
    [("#", "[0-9]"), (r"\d", "[0-9]"), ("1", "1"), (".", r"\."), ("-", "-"), ("[0-1,]", "[01,]")]
)
REPEATS = st.sampled_from(["", "", "?", "*", "+", "{2}", "{0,2}", "{2,}", "{9}"])


def _sequences(parts):
    repeated = st.builds(lambda part, times: (part[0] + times, part[1] + times), parts, REPEATS)
    return st.lists(repeated, min_size=1, max_size=3).map(lambda x: tuple(map("".join, zip(*x))))  # noqa: B905


GROUPS = st.builds(
    lambda a, b: (f"({a[0]}|{b[0]})", f"({a[1]}|{b[1]})"), _sequences(ATOMS), _sequences(ATOMS)
)


@settings(max_examples=200)
@given(_sequences(ATOMS | GROUPS), st.lists(st.text("0117.,-", max_size=4), min_size=8, max_size=8))
def test_patterns_agree_with_regular_expressions(pair, texts):
    for text in texts:
        assert matches(pair[0], text) == bool(re.fullmatch(pair[1], text))


@settings(max_examples=300)
@given(st.text(r"#d\019-.,[](){}|?*+^$ x", max_size=10))
def test_any_text_is_a_pattern_or_gets_a_clear_error(pattern):
    try:
        rule = Rule(pattern)
    except InputError as error:
        assert repr(pattern) in str(error)  # noqa: PT017
    else:
        assert rule.objection("?") == f"does not fit the pattern {pattern}"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("", "empty"),
        ("(#", "never closed"),
        ("#)", "has no"),
        ("{2}", "nothing to repeat"),
        ("#{3,1}", "not a count"),
        ("[5-1]", "no digit or mark"),
        ("ddd", "no digit or mark"),
        ("(" * 11 + "#" + ")" * 11, "deep"),
        ("#" * 201, "at most 200"),
    ],
)
def test_a_bad_pattern_names_its_fault(pattern, cause):
    with pytest.raises(InputError, match=cause):
        Rule(pattern)


def test_a_pattern_that_would_backtrack_for_ever_still_answers():
    pattern = "(" * 9 + "#*" + "){0,999}" * 9 + "-"
    assert not matches(pattern, "1" * 30)
    assert matches(pattern, "1" * 30 + "-")


@pytest.mark.parametrize(
    ("text", "bounds", "inside"),
    [
        ("10", (0, 10), True),
        ("10.5", (0, 10), False),
        ("7,5", (7, 8), True),
        ("-0.4", (0, None), False),
        ("007", (None, 7), True),
        ("1.250", (1000, 2000), True),
        ("1.250,5", (1250, 1251), True),
        ("1.25", (100, 2000), False),
        ("1-2", (-9, 99), False),
    ],
)
def test_ranges(text, bounds, inside):
    assert (Rule(range=bounds).objection(text) == "") == inside


def test_allowed_values_are_text_and_survive_pickling():
    rule = pickle.loads(pickle.dumps(Rule(allowed=[" 007", 12])))
    assert [rule.objection(text) == "" for text in ("007", "7", "12")] == [True, False, True]


@pytest.mark.parametrize(
    "options",
    [
        {"range": (5, 1)},
        {"range": (0, float("nan"))},
        {"range": "15"},
        {"allowed": []},
        {"allowed": "123"},
        {"allowed": ["Ann"]},
        {"pattern": 5},
    ],
)
def test_impossible_rules_are_refused(options):
    with pytest.raises(InputError):
        Rule(**options)
