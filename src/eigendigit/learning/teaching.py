"""Adapting the reader to a user's own hands and paper, from pictures and their text alone.

>>> result = teach([(picture, "1250"), ...])
>>> result.reader.save("mine.safetensors")
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.progress import report
from eigendigit.base.threads import map_ordered
from eigendigit.learning.correcting import Corrector
from eigendigit.learning.lessons import align, vary
from eigendigit.page.layouts.crop import field_ink
from eigendigit.recognition.candidates import Lattice, lattice_of
from eigendigit.recognition.confidence import Calibration, fit_logistic, is_number
from eigendigit.recognition.reader import Reader, load_reader
from eigendigit.recognition.scorer import Scorer
from eigendigit.recognition.spelling import Spelling, digits_of, spell

MIN_EXAMPLES, MAX_EXAMPLES = 5, 20_000

_FOLDS = 4
_COPIES, _MOST_COPIES = 8, 5000  # varied copies of each example, and of all together
_STRAIN = 12.0  # a text whose path is this much worse than the best is taken for a wrong label
_NUMBER = re.compile(r"[-.,0-9]*[0-9][-.,0-9]*")


@dataclass(frozen=True)
class TeachResult:
    """`before` and `after` are the shares of examples read rightly while they were held back."""

    reader: Reader
    before: float
    after: float
    count: int  # examples given
    unread: tuple[int, ...]  # indices of those with no writing found, or no number for a text
    doubted: tuple[int, ...]  # and of those whose text does not seem to match the ink

    @property
    def better(self) -> bool:
        return self.after > self.before


@dataclass(frozen=True, eq=False)
class _Example:
    index: int
    text: str
    ink: Array
    lattice: Lattice


def clean_text(text: str) -> str | None:
    """A label as the reader would spell it, or None if it is no number."""
    text = re.sub(r"[\s'’]", "", text).replace("−", "-").replace("–", "-")
    return text.rstrip("-.,") if _NUMBER.fullmatch(text) else None


def teach(
    examples: Iterable[tuple[Array, str]], base: PathLike | Reader | None = None
) -> TeachResult:
    """Teach `base`, or the bundled reader, from (picture of one field, its text) pairs.

    Every example is read once by a reader taught on the other three quarters. That gives the
    accuracy after teaching and the new calibration. If it is worse than before, the result keeps
    the weights of `base`.
    """
    reader = load_reader(base)
    usable, unread = _prepare(examples)
    count = len(usable) + len(unread)
    if len(usable) < MIN_EXAMPLES:
        raise InputError(
            f"Teaching needs at least {MIN_EXAMPLES} pictures of numbers with their text, but only "
            f"{len(usable)} of {count} can be used."
        )
    x, labels, owners, doubted = _lessons(usable, reader.scorer)
    corrector = Corrector(reader.scorer, reader.replay, x, labels)
    before = _spellings(reader.scorer, usable)
    after, folds = list(before), _folds(usable)
    for fold in range(_FOLDS):
        report("Checking on held-back examples", fold, _FOLDS)
        held = np.flatnonzero(folds == fold)
        scorer = corrector.corrected(folds[owners] != fold)
        for i, spelling in zip(held, _spellings(scorer, [usable[i] for i in held]), strict=True):
            after[i] = spelling
    was, now = _right(before, usable), _right(after, usable)

    report("Learning from all examples")
    spellings, right, everything = before, was, np.ones(len(x), bool)
    if now.sum() >= was.sum():
        spellings, right = after, now
        reader = replace(
            reader, scorer=corrector.corrected(everything), replay=corrector.remembered(everything)
        )
    reader = replace(reader, calibration=_recalibrate(reader.calibration, spellings, right))
    doubted = [usable[i].index for i in doubted if not now[i]]
    shares = float(was.sum() / count), float(now.sum() / count)
    return TeachResult(reader, *shares, count, tuple(unread), tuple(doubted))


def _prepare(examples: Iterable[tuple[Array, str]]) -> tuple[list[_Example], list[int]]:
    def prepare(job: tuple[int, tuple[Array, str]]) -> _Example | int:
        index, (picture, label) = job
        if index >= MAX_EXAMPLES:
            raise InputError(f"Teaching takes at most {MAX_EXAMPLES:,} examples at a time.")
        if not isinstance(label, str):
            raise InputError(f"The text of example {index} is {label!r}. Give it as a string.")
        text, ink = clean_text(label), field_ink(picture)
        lattice = lattice_of(ink)
        return _Example(index, text, ink, lattice) if text and lattice else index

    prepared = []
    for found in map_ordered(prepare, enumerate(examples)):
        prepared.append(found)
        report("Finding the ink", len(prepared))
    usable = [found for found in prepared if isinstance(found, _Example)]
    return usable, [found for found in prepared if isinstance(found, int)]


def _lessons(examples: list[_Example], scorer: Scorer) -> tuple[Array, Array, Array, list[int]]:
    """Projected rows, their classes and their examples; and the examples that fit too badly."""
    copies = min(_COPIES, _MOST_COPIES // len(examples))

    def study(place: int) -> list[tuple[Array, Array, float]]:
        example, rng = examples[place], np.random.default_rng(place)
        height = example.lattice.line.height
        varied = (lattice_of(vary(example.ink, height, rng)) for _ in range(copies))
        lattices = [example.lattice, *filter(None, varied)]
        return [
            (scorer.project(lattice.features[lesson.rows]), lesson.labels, lesson.strain)
            for lattice, margins in zip(lattices, scorer.margins(lattices), strict=True)
            if (lesson := align(lattice, margins, example.text))
        ]

    studied = []
    for lessons in map_ordered(study, range(len(examples))):
        studied.append(lessons)
        report("Matching the texts to the ink", len(studied), len(examples))
    strains = np.array([np.median([s for *_, s in found]) if found else 1e9 for found in studied])
    # Writing unlike anything known strains every example, and must still be learnt.
    limit = max(_STRAIN, min(2.5 * float(np.median(strains)), 1e8))
    parts = [
        (x, labels, np.full(len(x), place))
        for place in np.flatnonzero(strains <= limit)
        for x, labels, strain in studied[place]
        if strain <= 1.5 * limit
    ]
    if not parts:
        raise InputError("No text matches its picture. Each picture must show one number.")
    x, labels, owners = (np.concatenate(part) for part in zip(*parts, strict=True))
    return x, labels, owners, np.flatnonzero(strains > limit).tolist()


def _folds(examples: list[_Example]) -> Array:
    """Each example's quarter. Copies of one picture share theirs, or they would vouch for it."""
    keys = [hashlib.blake2b(example.ink.tobytes()).hexdigest() for example in examples]
    return np.asarray(np.unique(keys, return_inverse=True)[1] % _FOLDS)


def _spellings(scorer: Scorer, examples: list[_Example]) -> list[Spelling]:
    lattices = (example.lattice for example in examples)
    return list(map_ordered(lambda one: spell(one, scorer.margins([one])[0]), lattices))


def _right(spellings: list[Spelling], examples: list[_Example]) -> Array:
    """Whether the digits agree, and the marks too where the text gives any."""
    return np.array(
        [
            is_number(spelling) and example.text in (spelling.text, digits_of(spelling.text))
            for spelling, example in zip(spellings, examples, strict=True)
        ]
    )


def _recalibrate(old: Calibration, spellings: list[Spelling], right: Array) -> Calibration:
    """Move the digits' regression as far as the held-back readings justify."""
    numbers = np.array([is_number(spelling) for spelling in spellings])
    evidence = np.array([spelling.evidence for spelling in spellings])[numbers]
    stiffness = np.diag([12.0, 1500, 300, 30, 300, 300, 40, 60, 30, 30])
    return replace(old, digits=fit_logistic(evidence, right[numbers], old.digits, stiffness))
