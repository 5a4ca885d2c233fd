"""Verdicts on frames that are written by hand, so that the odds are known."""

from dataclasses import replace

import numpy as np
import pytest

from eigendigit.fields.doubts import Doubt
from eigendigit.fields.rules import Rule
from eigendigit.recognition.blending import Evidence, weigh
from eigendigit.recognition.judging import judge
from eigendigit.recognition.storage import load_reader


def judged(*symbols, rule=None, second=None):
    """Each symbol is a character, or {character: chance} with the rest for the blank."""
    reader = load_reader()
    known = reader.line.symbols
    frames = [f for one in symbols for f in ({one: 1} if isinstance(one, str) else one, {})]
    rows = np.array([[frame.get(symbol, 0) for symbol in known] for frame in frames], np.float32)
    grey = np.random.default_rng(0).integers(0, 256, (40, 8 * len(frames)), np.uint8)
    look = replace(
        reader.line.look([grey])[0],
        chances=np.column_stack([1 - rows.sum(axis=1), rows]),
        extent=np.tile([5, 0.1, 0.9], (len(frames), 1)),
    )
    evidence = Evidence((look,), second or {})
    return judge(evidence, weigh(evidence, reader.calibration), reader.calibration, rule)


def test_a_rule_settles_a_doubt_in_the_likelier_texts_favour():
    unsure = "4", {"1": 0.8, "7": 0.2}
    assert judged(*unsure).doubts == (Doubt.DIGIT,)
    assert judged(*unsure).rivals[0].text == "47"
    reading = judged(*unsure, rule=Rule(range=(0, 45)))
    assert (reading.text, reading.doubts) == ("41", ())


@pytest.mark.parametrize(
    ("symbols", "rule"),
    [
        (["4", {"7": 0.8, "1": 0.2}], Rule(range=(0, 45))),
        ([{"-": 0.8}, "5"], Rule(range=(0, 10))),
        (["7", {".": 0.8}, "5"], Rule("#+")),
        ([{"?": 0.8, "7": 0.2}], Rule(range=(0, 10))),
        ([{"?": 0.4, "7": 0.6}], Rule(range=(0, 10))),
        ([{"1": 0.2}], Rule(allowed=["1"])),
    ],
)
def test_a_rule_never_makes_an_unlikely_text_ok(symbols, rule):
    assert judged(*symbols, rule=rule).doubts


@pytest.mark.parametrize("rule", [None, Rule("#[.,]###"), Rule(allowed=["1.250", "1,250"])])
def test_a_mark_that_may_mean_thousands_is_in_doubt(rule):
    reading = judged("1", {".": 0.55, ",": 0.45}, *"250", rule=rule)
    assert (reading.text, reading.doubts, reading.rivals[0].text) == (
        "1.250",
        (Doubt.MARK,),
        "1,250",
    )
    assert reading.chance == pytest.approx(0.55, abs=0.01)


def test_a_point_or_a_comma_before_one_digit_means_the_same():
    reading = judged("7", {".": 0.45, ",": 0.55}, "5")
    assert (reading.text, reading.doubts) == ("7,5", ())
    assert judged("7", {".": 0.45, ",": 0.55}, "5", rule=Rule("#.#")).text == "7.5"


def test_a_possible_closing_dash_is_a_doubt_unless_a_point_is_before_it():
    assert judged(*"24", {"-": 0.45}).doubts == (Doubt.CLOSING_DASH,)
    assert judged(*"24.-").doubts == ()


def test_the_second_opinion_breaks_a_tie_but_abstains_on_a_slash():
    assert judged("4", {"1": 0.6, "7": 0.4}, second={"47": 0.95}).text == "47"
    assert judged("9", {"/": 0.9, "1": 0.1}, *"50", second={"9150": 0.99}).text == "9/50"
