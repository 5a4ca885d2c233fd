import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigendigit import InputError
from eigendigit.fields.alphabet import ALPHABET
from eigendigit.fields.rules import Rule


def matches(pattern, text):
    return not Rule(pattern).objection(text)


def walk(rule, text):
    """The state after a text, or None, as a decoder would find it."""
    state = rule.automaton.start
    for character in text:
        state = state and rule.automaton.step(state, character)
    return state


def accepted(rule, text):
    state = walk(rule, text)
    return state is not None and rule.automaton.accepts(state)


def texts_of(characters, longest):
    return ["".join(t) for length in range(longest + 1) for t in product(characters, repeat=length)]


# The same pattern in this notation and as a regular expression.
ATOMS = st.sampled_from(
    [("#", "[0-9]"), (r"\d", "[0-9]"), ("1", "1"), (".", r"\."), ("-", "-"), ("[0-1,]", "[01,]")]
) | st.sampled_from([(r"\+", r"\+"), ("[+½]", "[+½]")])
REPEATS = st.sampled_from(["", "", "?", "*", "+", "{2}", "{0,2}", "{2,}", "{9}"])


def _sequences(parts):
    repeated = st.builds(lambda part, times: (part[0] + times, part[1] + times), parts, REPEATS)
    return st.lists(repeated, min_size=1, max_size=3).map(lambda x: tuple(map("".join, zip(*x))))  # noqa: B905


GROUPS = st.builds(
    lambda a, b: (f"({a[0]}|{b[0]})", f"({a[1]}|{b[1]})"), _sequences(ATOMS), _sequences(ATOMS)
)


@settings(max_examples=200)
@given(
    _sequences(ATOMS | GROUPS), st.lists(st.text("0117.,-+½", max_size=4), min_size=8, max_size=8)
)
def test_patterns_agree_with_regular_expressions(pair, texts):
    for text in texts:
        assert matches(pair[0], text) == bool(re.fullmatch(pair[1], text))


@settings(max_examples=100)
@given(_sequences(ATOMS | GROUPS))
def test_a_patterns_automaton_agrees_on_every_short_text(pair):
    rule = Rule(pair[0])
    for text in texts_of("17.+", 3):
        assert accepted(rule, text) == bool(re.fullmatch(pair[1], text))


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("#{1,2}/50", "9/50", "9150"),
        ("##:##", "14:34", "14.34"),
        ("#?½?", "1½", "½1"),
        ("+?#+", "+43", "43+"),
        ("(+|-)#", "+4", "4"),
        ("#++", "65+", "65"),
        ("[-+]#", "-4", ",4"),
    ],
)
def test_signs_in_patterns(pattern, good, bad):
    assert matches(pattern, good)
    assert not matches(pattern, bad)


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


def test_nested_counts_do_not_multiply():
    pattern = "(#|" * 9 + "1#" + "){20}" * 9
    assert [length for length in range(41) if matches(pattern, "1" * length)] == [20, 39]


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
        ("+4.3", (4.3, 4.3), True),
        (".5", (0.5, 1), True),
        ("1½", (1.5, 2), True),
        ("½", (0, 0.4), False),
        ("-½", (-1, 0), True),
        ("9/50", (0, None), False),
        ("1000", (500, None), True),
        ("5", (float("-inf"), sys.float_info.max), True),
        ("123456789012345678", (123456789012345678, 123456789012345678), True),
    ],
)
def test_ranges(text, bounds, inside):
    assert (Rule(range=bounds).objection(text) == "") == inside


def values(text):
    """The numbers that a text may mean, by float arithmetic."""
    plain = re.fullmatch(r"[-+]?(\d+|\d*[.,]\d+|\d*½)", text)
    grouped = re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+|½)?", text)
    spellings = [text] * bool(plain) + ([text.replace(grouped[1], "")] if grouped else [])
    return [float(spelling.replace(",", ".").replace("½", ".5")) for spelling in spellings]


NUMBERS = st.from_regex(r"[-+]?[0159]{0,4}([.,][0159]{3})?([.,][0159]{1,2}|½)?", fullmatch=True)
ENDS = st.none() | NUMBERS.map(values).filter(bool).map(max)


@settings(max_examples=200)
@given(ENDS, ENDS, st.lists(NUMBERS | st.text(ALPHABET, max_size=5), min_size=10, max_size=10))
def test_ranges_agree_with_arithmetic(low, high, texts):
    if low is None and high is None:
        low = 0
    if low is not None and high is not None:
        low, high = sorted([low, high])
    rule = Rule(range=(low, high))
    near = [f"{end + off:.3f}" for end in (low, high) if end for off in (-0.001, 0, 0.001)]
    for text in [*texts, *near, *texts_of("-019.½", 3)]:
        inside = any(
            (low is None or low <= v) and (high is None or v <= high) for v in values(text)
        )
        assert accepted(rule, text) == (not rule.objection(text)) == inside, text


@pytest.mark.parametrize(
    ("rule", "open_ended", "hopeless"),
    [
        (Rule(range=(10, 20)), ["", "+", "0", "1", "19.", "20.0"], ["-", "3", "9", "21", "20.1"]),
        (Rule(range=(1000, 2000)), ["1.", "1,25", "15"], ["3", "2.1", "1/"]),
        (Rule("##:##"), ["1", "14:"], [":", "143", "14:345"]),
        (Rule(allowed=["1041", "9/50"]), ["10", "9/"], ["11", "91", "10411", "99"]),
        (Rule("##", (0, 50), ["07", "7", "70"]), ["0"], ["70", "1"]),
    ],
)
def test_hopeless_beginnings_are_cut_off(rule, open_ended, hopeless):
    assert all(walk(rule, text) for text in open_ended)
    assert not any(walk(rule, text) for text in hopeless)


def test_a_rule_accepts_what_all_its_parts_accept():
    rule = Rule("#+", (5, 60), ["3", "7", "7.5", "55", "57", "75"])
    for text in texts_of("357.", 3):
        assert accepted(rule, text) == (not rule.objection(text)) == (text in ("7", "55", "57"))
    assert accepted(Rule(), "1/2")


def test_a_range_has_few_states():
    rule = Rule(range=(0, 75_000))
    assert len({walk(rule, str(number)) for number in range(0, 100_000, 7)}) < 50


def test_threads_share_one_automaton():
    rule, texts = Rule("#+", (0, 500), range(0, 100_000, 3)), [str(n) for n in range(1000)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            walks = list(pool.map(lambda _: [walk(rule, text) for text in texts], range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert walks == [walks[0]] * 4
    assert [text for text in texts if accepted(rule, text)] == texts[:501:3]


def test_a_used_rule_can_be_pickled():
    rule = Rule("#+", (0, 20))
    assert accepted(rule, "12")
    copy = pickle.loads(pickle.dumps(rule))
    assert copy == rule
    assert accepted(copy, "12")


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
