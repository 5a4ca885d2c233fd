"""Building the kernel reader. `python -m training.reader --second` runs this."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.gate.sets import DEVELOPMENT_WRITERS
from eigendigit.base.arrays import Array
from eigendigit.datasets.load import load_dataset
from eigendigit.fields.alphabet import figures_of
from eigendigit.learning.calibrating import fit_logistic
from eigendigit.models.kernel import Stage
from eigendigit.recognition.second.candidates import Lattice, lattice_of
from eigendigit.recognition.second.classes import DASH, NOTHING, SYMBOLS
from eigendigit.recognition.second.reader import KernelReader
from eigendigit.recognition.second.scorer import Scorer
from eigendigit.recognition.second.spelling import EVIDENCE, MARK_EVIDENCE, spell
from training.second.fields import NOISE, OTHER, Field, Hands, random_field
from training.second.fitting import fit_machine, hard_rows, margins_of, signs_of
from training.second.labels import UNSURE, label_candidates
from training.second.metric import learn_projection
from training.second.shapes import Hand, hand_of, symbol_hands
from training.sources import european_inks

_MNIST_HELD_BACK = 5000
_CHUNK = 5000  # fields from one seed


@dataclass(frozen=True)
class Plan:
    fields: int = 70_000
    first_chunks: int = 4  # those that the projection and the rough machine learn from
    dimensions: int = 128
    rough: int = 400
    guide: int = 1200
    fine: int = 3000
    checks: int = 6000  # synthetic fields for the calibration


@dataclass(frozen=True)
class Writers:
    """Hands for synthetic fields, and scanned digits as they were written."""

    hands: Hands
    scans: list[Field]


def load_writers(data: Path) -> tuple[Writers, Writers]:
    """Those to train on, and those to calibrate on."""
    mnist, european = load_dataset(data / "mnist"), european_inks(data)
    digits, signs = symbol_hands(data)
    texts, cut = [str(label) for label in mnist.labels], -_MNIST_HELD_BACK

    def writers(
        names: list[str], others: list[tuple[Hand, float]], share: float, fonts: float
    ) -> Writers:
        hands = others + [(hand_of(*european[name]), share / len(names)) for name in names]
        scans = [
            Field(ink, np.ones_like(ink), NOISE + text, text)
            for name in names
            for ink, text in zip(*european[name], strict=True)
        ]
        return Writers(Hands(*map(list, zip(*hands, strict=True)), signs, fonts), scans)

    trained = [name for name in european if name not in DEVELOPMENT_WRITERS]
    american, unseen = (hand_of(mnist.images[rows], texts[rows]) for rows in np.s_[:cut, cut:])
    return (
        writers(trained, [(american, 0.3), (digits, 0.02)], 0.25, 0.09),
        writers(list(DEVELOPMENT_WRITERS), [(unseen, 0.5)], 0.5, 0),
    )


def examples(fields: list[Field], rng: np.random.Generator) -> tuple[Array, Array]:
    """The features and classes of the fields' candidates, with the plain misses thinned out."""
    features, classes = [], []
    for field in fields:
        if lattice := lattice_of(field.ink):
            labels = label_candidates(field, lattice)
            drawn = rng.random(len(labels)) < np.where(lattice.sizes < 1.7, 0.6, 0.25)
            kept = (labels != UNSURE) & ((labels != NOTHING) | drawn)
            features.append(lattice.features[kept].astype(np.float16))
            classes.append(labels[kept].astype(np.uint8))
    return np.concatenate(features), np.concatenate(classes)


def chunks(writers: Writers, count: int) -> Iterator[tuple[Array, Array]]:
    for seed in range(count // _CHUNK):
        _say(f"Writing fields: {seed * _CHUNK:,} of {count:,}")
        rng = np.random.default_rng(seed)
        yield examples([random_field(writers.hands, rng) for _ in range(_CHUNK)], rng)
    yield examples(writers.scans, np.random.default_rng(0))


def fit_scorer(source: Iterator[tuple[Array, Array]], plan: Plan) -> Scorer:
    rng = np.random.default_rng(0)
    first = [next(source) for _ in range(plan.first_chunks)]
    features, labels = map(np.concatenate, zip(*first, strict=True))
    _say("Learning the projection")
    mean, projection = learn_projection(features, labels, plan.dimensions, 2 * plan.rough, rng)
    x = (features - mean) @ projection
    margins = np.zeros((len(x), NOTHING), np.float32)
    machines = []
    for size in (plan.rough, plan.guide, plan.rough):  # each chooses the next one's centres
        centres = hard_rows(labels, margins, size, rng)
        machines.append(fit_machine(x, labels, margins, centres, 0.02, 3))
        margins = margins_of(machines[-1], x)
    _, guide, rough = machines

    kept = []
    for features, labels in (chunk for part in (first, source) for chunk in part):
        x = (features - mean) @ projection
        margins = margins_of(guide, x)
        matters = (signs_of(labels) * margins).min(axis=1) < 1.15
        matters |= rng.random(len(x)) < np.where(labels == NOTHING, 0.1, 0.3)
        kept.append((x[matters], labels[matters], margins[matters]))
    x, labels, margins = map(np.concatenate, zip(*kept, strict=True))
    _say(f"Solving for {plan.fine:,} centres on {len(x):,} candidates")
    return Scorer(
        *(
            replace(stage, expansion=replace(stage.expansion, origin=mean, axes=projection))
            for stage in (rough, fit_fine(x, labels, margins, plan, rng))
        )
    )


def fit_fine(
    x: Array, labels: Array, margins: Array, plan: Plan, rng: np.random.Generator
) -> Stage:
    """A blend of two machines on the same centres, one of which sees only whole characters.

    The first spends most of its strength on telling characters from fragments. The second spends
    all of it on telling them from each other, and has a say in the digits.
    """
    chosen, whole = hard_rows(labels, margins, plan.fine, rng), labels != NOTHING
    every = fit_machine(x, labels, margins, chosen, 0.015)
    rows = np.concatenate([chosen, np.setdiff1d(np.flatnonzero(whole), chosen)])
    x, labels, chosen = x[rows], labels[rows], np.arange(len(chosen))
    apart = fit_machine(x, labels, margins_of(every, x), chosen, 0.02, rounds=2)
    share = np.where(np.arange(NOTHING) < DASH, np.float32(0.25), np.float32(0))
    weights = every.weights + share * (apart.weights - every.weights)
    return Stage(
        every.expansion, weights, every.intercept + share * (apart.intercept - every.intercept)
    )


def fresh_fields(writers: Writers, count: int) -> list[Field]:
    rng = np.random.default_rng(1 << 20)
    return [*writers.scans, *(random_field(writers.hands, rng) for _ in range(count))]


def calibrate(scorer: Scorer, fields: list[Field]) -> KernelReader:
    digits, marks = [], []
    for field in fields:
        lookalike = not field.text and OTHER not in field.kinds  # such as SOS: nobody could tell
        if not lookalike and (lattice := lattice_of(field.ink)):
            spelling = spell(lattice, scorer.margins([lattice])[0])
            if spelling.is_number:
                text = spelling.text.replace(OTHER, "")
                right = figures_of(text) == figures_of(field.text)
                digits.append([*spelling.evidence, right])
                if right and _marks_show(field, lattice):
                    marks.append([*spelling.mark_evidence, text == field.text])
    fits = (
        fit_logistic(rows[:, :-1], rows[:, -1], np.zeros(size), np.eye(size))
        for rows, size in ((np.array(digits), EVIDENCE), (np.array(marks), MARK_EVIDENCE))
    )
    return KernelReader(scorer, *fits)


def _marks_show(field: Field, lattice: Lattice) -> bool:
    """Whether every mark stands apart. Nobody could read one that has sunk into a digit."""
    marks = {SYMBOLS.index(mark) for mark in field.text if not mark.isdigit()}
    return not marks or marks <= set(label_candidates(field, lattice).tolist())


def _say(step: str) -> None:
    print(step, file=sys.stderr, flush=True)


def build(data: Path, plan: Plan) -> KernelReader:
    training, checking = load_writers(data)
    scorer = fit_scorer(chunks(training, plan.fields), plan)
    _say("Calibrating")
    return calibrate(scorer, fresh_fields(checking, plan.checks))
