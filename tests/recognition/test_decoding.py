import itertools
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit.fields.rules import Rule
from eigendigit.recognition.decoding import search


def every_path(chances, symbols):
    """CTC by its definition: each text's chance, summed over all the paths that spell it."""
    texts = Counter()
    for path in itertools.product(range(len(symbols) + 1), repeat=len(chances)):
        text = "".join(symbols[k - 1] for k, _ in itertools.groupby(path) if k)
        texts[text] += chances[range(len(path)), path].prod()
    return texts


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_the_best_text_and_its_chance_are_those_of_all_paths(seed, frames):
    chances = np.random.default_rng(seed).dirichlet([0.12] * 3, frames)
    truth, found = every_path(chances, "12"), search(chances, "12")
    best = max(found, key=found.get)
    assert found[best] == pytest.approx(max(truth.values()), abs=0.01)
    assert all(chance <= truth[text] + 1e-6 for text, chance in found.items())


@given(st.integers(0, 10**6), st.sampled_from(["1+", "##", "(12|21)2?", "2#*1"]))
def test_an_automaton_leads_to_the_best_text_that_it_accepts(seed, pattern):
    chances = np.random.default_rng(seed).dirichlet([0.7] * 3, 4)
    fits = re.compile(pattern.replace("#", r"\d")).fullmatch
    truth = {text: chance for text, chance in every_path(chances, "12").items() if fits(text)}
    found = search(chances, "12", Rule(pattern).automaton)
    assert all(map(fits, found))
    assert max(found.values()) == pytest.approx(max(truth.values()), rel=0.02)


def frames(*spec):
    """Each frame as {symbol: chance}. The blank has the rest."""
    rows = [[frame.get(symbol, 0) for symbol in "0123456789.-"] for frame in spec]
    return np.array([[1 - sum(row), *row] for row in rows]), "0123456789.-"


def test_a_roster_finds_an_id_that_is_far_down_the_free_ranking():
    chances, symbols = frames(*[{"1": 0.6, "7": 0.4}, {}] * 8)
    roster = Rule(allowed=["77777777", *map(str, range(20_000_000, 20_050_000))])
    assert "77777777" not in search(chances, symbols)
    assert search(chances, symbols, roster.automaton) == {"77777777": pytest.approx(0.4**8)}


@pytest.mark.parametrize("automaton", [None, Rule("##").automaton])
def test_closing_marks_add_to_the_number_that_they_close(automaton):
    chances, symbols = frames({"1": 1}, {"2": 1}, {".": 0.5}, {"-": 0.5})
    assert search(chances, symbols, automaton) == {"12": pytest.approx(1)}
