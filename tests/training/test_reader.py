import numpy as np

from eigendigit.recognition.reader import Reader
from training.second.build import Plan, calibrate, choose_replay, examples, fit_scorer
from training.second.fields import Hands, _number


def test_a_small_reader_is_built_from_pen_strokes_alone():
    hands, rng = Hands([], [], {}, fonts=0), np.random.default_rng(0)
    plan = Plan(first_chunks=1, dimensions=40, rough=120, guide=150, fine=400)
    fields = [_number(hands, rng, struck=False) for _ in range(600)]
    scorer = fit_scorer(iter([examples(fields[100:], rng)]), plan)
    reader = Reader(scorer, calibrate(scorer, fields[50:100]), choose_replay(scorer, fields[:9], 9))
    readings = reader.read([field.ink for field in fields[:50]])
    assert sum(r.text == field.text for r, field in zip(readings, fields, strict=False)) > 25
