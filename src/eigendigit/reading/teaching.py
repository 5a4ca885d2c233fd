"""Adapting the reader to a user's own hands and paper, from pictures and their text alone.

>>> result = teach([("crops/1.jpg", "1250"), ...])
>>> result.reader.save("mine.safetensors")
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigendigit.base.arrays import Bytes
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.progress import report
from eigendigit.base.threads import map_ordered
from eigendigit.data.inputs import Pending, find_inputs, pending_pages
from eigendigit.learning.calibrating import recalibrated
from eigendigit.learning.ctc import Label, align
from eigendigit.learning.labels import agrees, spellings_of, unsaid_marks
from eigendigit.learning.last_layer import refit_last_layer
from eigendigit.learning.layers import line_reader
from eigendigit.learning.lessons import Lesson
from eigendigit.learning.tuning import averaged, tune
from eigendigit.reading.batches import in_batches
from eigendigit.reading.job import Job
from eigendigit.reading.pipeline import read_scans
from eigendigit.recognition.blending import Verdict, weigh
from eigendigit.recognition.network import Network
from eigendigit.recognition.reader import Reader, Seen
from eigendigit.recognition.strips import strip_of
from eigendigit.recognition.symbols import OTHER

MIN_EXAMPLES, MAX_EXAMPLES = 5, 20_000

_FOLDS, _FEW_FOLDS = 4, 2  # readers that are taught side by side: on few examples, and on many
_MANY = 1200  # examples, from which each of those readers has only a sample held back
_HELD = 400  # examples in that sample
_PASSES = 14  # through the examples, as far as the next line allows
_COLUMNS = 20_000, 2_200_000  # of strips that all the readers together are tuned on, least and most
_FITTED, _FITTED_REPLAY = (
    900,
    500,
)  # lessons and replay strips that the last layer is first solved on
_CLOSER = 3  # one example in so many also teaches its closer look
_FRAMED = 6.0  # strain below which the closer look can be trusted to hold the whole number
_STRAIN = 25.0  # −log of a label's chance, above which it is taken for wrong
_STRAIN_OVER_USUAL = 2.5  # times the median: writing unlike anything known strains every label
_STIFFNESS = np.array([2, 40, 40, 8, 8, 2, 30, 30, 4, 8])  # of the calibration's weights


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


class ExampleError(InputError):
    """One example cannot be used. `index` counts from 0, and `cause` is a clause."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(f"Example {index}: {cause}.")
        self.index, self.cause = index, cause


@dataclass(frozen=True, eq=False)
class _Example:
    index: int
    seen: Seen  # by the reader that is taught
    label: Label
    strain: float

    @property
    def grey(self) -> Bytes:
        return self.seen.verdict.look.grey

    def lessons(self) -> Iterator[Lesson]:
        look = self.seen.verdict.look
        yield Lesson(look.strip, self.label)
        if self.index % _CLOSER == 0 and self.strain < _FRAMED:
            yield Lesson(strip_of(look.closer()), self.label)


def teach(
    examples: Iterable[tuple[Any, Any]],
    base: PathLike | Reader | None = None,
    *,
    known: Collection[int] = (),
) -> TeachResult:
    """Teach `base`, or the bundled reader, from (picture of one field, its text) pairs.

    A picture is anything with one page that `read` takes. A few readers are taught, each with some
    examples held back. Reading those gives the accuracy after teaching and the new calibration.
    The result is the mean of those readers; or, if they read worse, it keeps the weights of `base`.

    `known` has the indices of the examples that `base` was taught. They are taught again, but not
    held back: `base` has them by heart, so they would flatter both the scores and the confidence.
    """
    job = Job.of("number", None, base)
    reader = job.reader
    usable, count, unsaid = _examples(examples, job)
    if len(usable) < MIN_EXAMPLES:
        raise InputError(
            f"Teaching needs at least {MIN_EXAMPLES} pictures of numbers with their text, but only "
            f"{len(usable)} of {count} can be used."
        )
    limit = max(_STRAIN, _STRAIN_OVER_USUAL * float(np.median([one.strain for one in usable])))
    trusted = [  # a reading with forms that the reader does not know cannot tell against a label
        one
        for one in usable
        if np.isfinite(one.strain) and (one.strain <= limit or OTHER in one.seen.verdict.text)
    ]
    if not trusted:
        raise InputError("No text matches its picture. Each picture must show one number.")
    if not (fresh := [one for one in usable if one.index not in known]):
        raise InputError("None of the new examples shows a number, so there is nothing to learn.")

    folds = _folds(fresh)
    networks = []
    after: dict[_Example, Verdict] = {}
    for network, held_back in map_ordered(lambda held: _try(reader, trusted, held, folds), folds):
        networks.append(network)
        after |= held_back
        report("Learning, and checking on held-back examples", len(networks), len(folds))
    verdicts = [one.seen.verdict for one in after], list(after.values())
    was, now = (
        [agrees(v.text, one.label.text, unsaid) for one, v in zip(after, some, strict=True)]
        for some in verdicts
    )
    gained = sum(now) >= max(sum(was), 1)
    if gained:
        reader = _with_network(reader, averaged(networks))
    calibration = reader.calibration
    if any(was + now):  # else the labels are likelier at fault than every reading
        judged = zip(verdicts[gained], (was, now)[gained], strict=True)
        plain = [pair for pair in judged if set(pair[0].text).isdisjoint(unsaid)]
        calibration = recalibrated(
            calibration, [v for v, _ in plain], [r for _, r in plain], _STIFFNESS
        )
    read_rightly = {one for one, right in zip(after, now, strict=True) if right}
    scale = len(fresh) / (count - len(known)) / len(after)
    return TeachResult(
        replace(reader, calibration=calibration),
        sum(was) * scale,
        sum(now) * scale,
        count,
        tuple(sorted(set(range(count)) - {one.index for one in usable})),
        tuple(sorted(one.index for one in set(usable) - set(trusted) - read_rightly)),
    )


def _examples(pairs: Iterable[tuple[Any, Any]], job: Job) -> tuple[list[_Example], int, str]:
    """Those with writing and a number; how many there were; and the marks that labels leave out."""
    spellings: list[list[str]] = []

    def pages() -> Iterator[Pending]:
        for index, (picture, label) in enumerate(pairs):
            if index >= MAX_EXAMPLES:
                raise InputError(f"Teaching takes at most {MAX_EXAMPLES:,} examples at a time.")
            try:
                spellings.append(spellings_of(label))
                items = find_inputs(iter([picture]))
                page, *more = (page for item in items for page in pending_pages(item))
                if more:
                    raise InputError(f"{page.file} has several pages, and needs to show one number")
            except InputError as error:
                raise ExampleError(index, str(error).rstrip(".")) from error
            yield page._replace(number=index)

    def see(batch: Sequence[Pending]) -> list[Seen | None]:
        try:
            return [found[0].seen for _, found in read_scans(batch, job)]
        except InputError as error:
            if len(batch) > 1:
                return [one for page in batch for one in see([page])]
            raise ExampleError(batch[0].number, f"cannot read {batch[0].file}: {error}") from error

    seen: list[Seen | None] = []
    for some in map_ordered(see, in_batches(pages(), job.layout)):
        seen += some
        report("Reading the pictures", len(seen))
    line, unsaid = job.reader.line, unsaid_marks([texts[-1] for texts in spellings if texts])
    tries = [
        (index, one, Label.typed(text, line.symbols, unsaid))
        for index, (one, texts) in enumerate(zip(seen, spellings, strict=True))
        for text in texts
        if one and set(text) <= set(line.symbols)
    ]
    best: dict[int, _Example] = {}
    for index, one, label in tries:
        strain = float(align(one.verdict.look.chances[None], [label])[0][0])
        if index not in best or strain < best[index].strain:
            best[index] = _Example(index, one, label, strain)
    return list(best.values()), len(seen), unsaid


def _folds(examples: list[_Example]) -> list[list[_Example]]:
    """Those to hold back from each reader. Copies go together, or would vouch for each other."""
    keys = [hashlib.blake2b(one.seen.verdict.look.strip.tobytes()).digest() for one in examples]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    many = len(examples) >= _MANY
    parts = max(len(examples) // _HELD, _FOLDS) if many else _FOLDS
    return [
        [one for one, key in zip(examples, keys, strict=True) if ranks[key] % parts == fold]
        for fold in range(_FEW_FOLDS if many else _FOLDS)
    ]


def _try(
    reader: Reader, trusted: list[_Example], held: list[_Example], folds: list[list[_Example]]
) -> tuple[Network, dict[_Example, Verdict]]:
    """A network taught without the held-back examples, and its verdicts on them."""
    network, kept_out = reader.line.network, set(held)
    if lessons := [lesson for one in trusted if one not in kept_out for lesson in one.lessons()]:
        replay = list(map(Lesson, reader.replay.each()))
        columns = _PASSES * sum(lesson.strip.shape[1] for lesson in lessons) * len(folds)
        columns = min(max(columns, _COLUMNS[0]), _COLUMNS[1]) // len(folds)
        network = refit_last_layer(network, lessons[:_FITTED], replay[:_FITTED_REPLAY])
        network = tune(network, lessons, replay, columns, seed=len(held))
    taught = _with_network(reader, network)
    looked = taught.look_closer(taught.glance([one.grey for one in held]))
    return network, {
        one: new.verdict
        if new.sure
        else weigh(replace(new.evidence, second=one.seen.evidence.second), taught.calibration)
        for one, new in zip(held, looked, strict=True)
    }


def _with_network(reader: Reader, network: Network) -> Reader:
    return replace(reader, line=line_reader(reader.line.symbols, network, reader.replay.each()))
