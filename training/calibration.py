"""Setting the bundled reader's confidence on the development halves of the real sets."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.gate import sets
from benchmarks.gate.scoring import is_right
from eigendigit.data.inputs import find_inputs, pending_pages
from eigendigit.fields.alphabet import COMMA, DIGITS, POINT, SLASH, figures_of
from eigendigit.fields.rules import Rule
from eigendigit.learning.calibrating import recalibrated
from eigendigit.reading.batches import in_batches
from eigendigit.reading.job import Job
from eigendigit.reading.pipeline import read_scans
from eigendigit.recognition.blending import CLUES, Calibration, Sure, Verdict, weigh
from eigendigit.recognition.judging import NUDGED, OK
from eigendigit.recognition.network import Network
from eigendigit.recognition.reader import Reader
from eigendigit.recognition.symbols import NO_FIGURES

# Chosen on the development halves, for accuracy and speed. `calibrate` fits the weights.
START = Calibration(0.6, (1e-4, 0.001), 0.3, Sure(7.0, 6.0, 1.0), np.eye(CLUES)[1])

# Added to these symbols' log odds. Real points are fainter than ours, and real digits odder.
LEANINGS = {DIGITS: 0.4, POINT + COMMA: 0.1, SLASH: 0.2, NO_FIGURES: -0.5}

# The shares of labels that are wrong, as far as the sure readings that they contradict show.
WRONG_LABELS = dict.fromkeys(sets.CROPS, 0.001) | {
    "clinic-cells": 0.004,
    "cheque-amounts": 0.01,
    "register-cells": 0.01,
}
_WITH_RULES = 0.3  # the weight of a reading under a rule
_USUAL_SET = 600  # fields: a larger set counts only by the square root of its size
_STIFFNESS = np.full(CLUES, 1.0)
_ROUNDS = 6  # of guessing which labels are wrong


class Trial(NamedTuple):
    name: str  # of its set
    verdict: Verdict
    right: bool
    ruled: bool
    count: float


def leaning(network: Network, symbols: str) -> Network:
    bias = network.bias.copy()
    for some, odds in LEANINGS.items():
        bias[[1 + symbols.index(symbol) for symbol in some]] += odds
    return replace(network, bias=bias)


def calibrate(reader: Reader) -> Calibration:
    """Fit on all the sets. Print how each fares under a fit that leaves it out."""
    trials = [trial for name in sets.CROPS for trial in trials_of(name, reader)]
    for name in sets.CROPS:
        without = fit(reader.calibration, [trial for trial in trials if trial.name != name])
        for ruled in (False, True):
            own = [trial for trial in trials if (trial.name, trial.ruled) == (name, ruled)]
            ok = [t.right for t in own if t.verdict.is_plain and t.verdict.chance(without) >= OK]
            sure = f"{len(ok) / len(own):.1%} sure, {ok.count(False)} of {len(ok)} wrong"
            print(f"{name}{', with rules' * ruled}, left out: {sure}", file=sys.stderr)
    return fit(reader.calibration, trials)


def fit(start: Calibration, trials: list[Trial]) -> Calibration:
    """A reading that its label contradicts counts as right, as far as the label may be wrong."""
    verdicts, counts = [trial.verdict for trial in trials], [trial.count for trial in trials]
    agreed = np.array([trial.right for trial in trials])
    noise = np.array([WRONG_LABELS[trial.name] for trial in trials])
    right = agreed * 1.0
    for _ in range(_ROUNDS):
        fitted = recalibrated(start, verdicts, right, _STIFFNESS, counts)
        chances = np.array([verdict.chance(fitted) for verdict in verdicts])
        right = np.where(agreed, 1, noise * chances / (noise * chances + 1 - chances))
    return fitted


def trials_of(name: str, reader: Reader) -> Iterator[Trial]:
    """Each crop's verdict with no rule, and with one that its label keeps."""
    paths, labels = zip(*sets.crops(name, "development"), strict=True)
    job, count = Job.of("number", None, reader), min((_USUAL_SET / len(paths)) ** 0.5, 1)
    pages = (page for item in find_inputs(paths) for page in pending_pages(item))
    read = (
        found[0] for batch in in_batches(pages, "number") for _, found in read_scans(batch, job)
    )
    listed = Rule(allowed=labels)
    for place, (found, label) in enumerate(zip(read, labels, strict=True)):
        if found.seen:
            rule = listed if place % 2 else _pattern_of(label)
            ruled = weigh(found.seen.evidence, reader.calibration, rule)
            yield Trial(
                name, found.seen.verdict, _agrees(name, found.seen.verdict, label), False, count
            )
            if ruled.steered <= NUDGED and rule.automaton.matches(ruled.text):
                yield Trial(name, ruled, _agrees(name, ruled, label), True, _WITH_RULES * count)


def _agrees(name: str, verdict: Verdict, label: str) -> bool:
    return is_right(name, verdict.text.replace(COMMA, POINT), label.replace(COMMA, POINT))


def _pattern_of(label: str) -> Rule:
    """Its number of digits, and its marks. Cheques' labels leave out the point of a thousand."""
    pattern = re.sub(r"[.,]", "[.,]", re.sub(r"\d", "#", label))
    return Rule(
        f"{pattern[:-3]}.?###" if len(label) > 3 and label == figures_of(label) else pattern
    )
