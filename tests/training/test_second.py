import numpy as np

from training.second.build import Plan, calibrate, examples, fit_scorer
from training.second.fields import Hands, _number


def test_a_small_reader_is_built_from_pen_strokes_alone():
    hands, rng = Hands([], [], {}, fonts=0), np.random.default_rng(0)
    plan = Plan(first_chunks=1, dimensions=40, rough=120, guide=150, fine=400)
    fields = [_number(hands, rng, struck=False) for _ in range(600)]
    scorer = fit_scorer(iter([examples(fields[100:], rng)]), plan)
    opinions = calibrate(scorer, fields[50:100]).read([field.ink for field in fields[:50]])
    texts = [max(opinion, key=opinion.get, default="") for opinion in opinions]
    assert sum(text == field.text for text, field in zip(texts, fields, strict=False)) > 25
