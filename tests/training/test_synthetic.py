import numpy as np
import pytest

import eigendigit as ed
from eigendigit.fields.alphabet import ALPHABET, is_usual
from eigendigit.recognition.symbols import NO_FIGURES
from training.synthetic import hands, marks
from training.synthetic.dice import Dice
from training.synthetic.photo import random_crop


@pytest.fixture(scope="module")
def crops():
    """Synthetic crops, twice from one seed, in hands that need no scans and no fonts."""
    dice, drawn = Dice(0), hands.drawn_hands(20)
    signs = {sign: [marks.mark(dice, sign)] for sign in "+/"} | {"k": [marks.letter(dice, "A")]}
    one = [drawn[0] | signs]
    every = hands.Hands(
        drawn, drawn, drawn, drawn, drawn, one[0], one, one, [(np.eye(40, dtype="u1") * 255, "?")]
    )
    return [[random_crop(every, dice) for _ in range(600)] for dice in (Dice(1), Dice(1))]


def test_a_seed_gives_the_same_crops(crops):
    for first, second in zip(*crops, strict=True):
        assert first.label == second.label
        assert np.array_equal(first.grey, second.grey)


def test_every_symbol_is_drawn_and_has_its_place(crops):
    assert set("".join(crop.label for crop in crops[0])) == set(ALPHABET + NO_FIGURES)
    for crop in crops[0]:
        assert set(crop.label) - {"?"} <= {symbol for symbol, _, _ in crop.spans}


def test_the_labels_say_what_is_drawn(crops):
    numbers = [crop for crop in crops[0] if is_usual(crop.label)][:200]
    fields = ed.read([crop.grey for crop in numbers], "number")
    assert np.mean([f.text == crop.label for f, crop in zip(fields, numbers, strict=True)]) > 0.75
