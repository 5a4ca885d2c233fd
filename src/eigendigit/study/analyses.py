"""The analyses that the textbook exercises ask for. Each is computed when first wanted."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigendigit.base.arrays import Array, check_amount, check_count, flat
from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.memory import require_memory
from eigendigit.base.progress import report
from eigendigit.datasets.batches import in_memory
from eigendigit.datasets.options import one_of
from eigendigit.datasets.split import Dataset
from eigendigit.estimators.kernel import DigitClassifier
from eigendigit.estimators.textbook import LeastSquaresClassifier, SubspaceClassifier
from eigendigit.models.levels import Levels
from eigendigit.models.metrics import Confusion
from eigendigit.models.neighbours import ClassMeans, NearestNeighbour
from eigendigit.models.steps import MinMax
from eigendigit.models.tangents import TangentDistance
from eigendigit.study.material import SEED, gather, places_in_class
from eigendigit.study.sweeps import (
    USUAL_RANKS,
    FeatureSweep,
    cross_validate_ranks,
    sweep_random_features,
)

FEWER_VECTORS = (1, 2, 3, 4)
REBUILT_RANKS = (1, 2, 5, 10, 20)
MARGINS = (0, 0.002, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
FEATURE_SHARES = (0, 0.05, 0.1, 0.25, 0.5, 1)


@dataclass(frozen=True)
class Result:
    """A fitted model, how it did on the test images, and how long it took."""

    model: Any
    predicted: Array
    test: Confusion
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True)
class RankSweep:
    """Entry i is for rank i + 1. Of equally good ranks, the lowest is the best."""

    train: list[Confusion]
    test: list[Confusion]
    cross_validated: Array

    @property
    def tried(self) -> range:
        return range(1, len(self.test) + 1)

    @property
    def best_on_test(self) -> int:
        return self.best_on_test_up_to(len(self.test))

    def best_on_test_up_to(self, rank: int) -> int:
        return self.tried[np.argmax([confusion.accuracy for confusion in self.test[:rank]])]

    @property
    def best_by_cross_validation(self) -> int:
        return self.tried[self.cross_validated.argmax()]


@dataclass(frozen=True)
class Margin:
    margin: float
    early: int  # test images that the first stage answers
    accuracy: float
    work_saved: float  # the share of dot products, against the full bases alone


class Study:
    """Every analysis of one data set. `tables` and `figures` show them, and `write_report` all.

    >>> Study("digits").subspace.test.accuracy > 0.9
    True

    source, test: what `load_dataset` takes or returns. `options` go to `load_dataset`.
    train_size: a count or a share, to divide a source that has one split. The default is 0.7.
    scale: "minmax" maps each pixel's training range to [−1, 1] for the textbook methods.
    rank, margin: of the subspace classifier and its first stage.
    digit: the class to tell from the rest by least squares. The default is the first.
    features: how many random features.
    max_side: larger images are averaged down to this many pixels a side.
    """

    def __init__(
        self,
        source: PathLike | Dataset,
        *,
        test: PathLike | Dataset | None = None,
        train_size: float | None = None,
        scale: str = "none",
        rank: int = 15,
        margin: float = 0.1,
        digit: object = None,
        features: int = 1000,
        max_side: int = 32,
        **options: Any,
    ) -> None:
        for name, count in (("rank", rank), ("features", features), ("max_side", max_side)):
            check_count(name, count)
        check_amount("margin", margin)
        self.scale = one_of("scale", scale, "none", "minmax")
        self.rank, self.margin, self.features = rank, margin, features
        self.material = gather(source, test, train_size, **options).shrunk(max_side)
        self.train, self.test = self.material.train, self.material.test
        self.shape = self.train.images.shape[1:]
        self.classes: list[Any] = np.unique(self.train.labels).tolist()
        named = [label for label in self.classes if digit is None or str(label) == str(digit)]
        if not named:
            raise InputError(f"There is no class {digit}. The classes are {self.classes}.")
        self.digit = named[0]
        self.x_train, self.x_test = flat(self.train.images), flat(self.test.images)
        if (levels := Levels.of(self.x_train)) and (objection := levels.objection(self.x_test)):
            raise InputError(f"The test images do not suit the training images. {objection}")
        width = self.x_train.shape[1] + features
        held = min(len(self.train), width)  # few rows are kept as they are, in place of sums
        require_memory(48 * held * width, f"Least squares on {width:,} pixels and random features")
        if self.scale == "minmax":
            scaler = MinMax.fit(in_memory(self.x_train, self.train.labels))
            self.x_train, self.x_test = map(scaler.transform, (self.x_train, self.x_test))

    def on_training_set(self, result: Result) -> Confusion:
        """For the least-squares and subspace results."""
        labels = self._targets(self.train.labels, result.model.classes_.dtype.kind == "b")
        return self._confusion(labels, result.model.predict(self.x_train))

    @cached_property
    def bases(self) -> SubspaceClassifier:
        """The classifier whose vectors and singular values the figures show."""
        return SubspaceClassifier(USUAL_RANKS).fit(self.x_train, self.train.labels)

    @cached_property
    def ranks(self) -> RankSweep:
        folded = cross_validate_ranks(self.x_train, self.train.labels)
        model, tried = self.bases, range(1, len(folded) + 1)
        if len(tried) > USUAL_RANKS:
            model = SubspaceClassifier(len(tried)).fit(self.x_train, self.train.labels)

        def judge(x: Array, labels: Array) -> list[Confusion]:
            return [Confusion.of(labels, each) for each in model.model_.predict_ranks(x, tried)]

        train, test = judge(self.x_train, self.train.labels), judge(self.x_test, self.test.labels)
        return RankSweep(train, test, folded)

    @cached_property
    def subspace(self) -> Result:
        return self._run(SubspaceClassifier(self.rank))

    @cached_property
    def easiest_first(self) -> list[tuple[Any, float]]:
        """(class, recall) at the chosen rank, for the classes that are in both sets."""
        test = self.subspace.test
        scored = zip(test.classes.tolist(), test.recall.tolist(), test.support, strict=True)
        known = [(label, recall) for label, recall, n in scored if n and label in self.classes]
        return sorted(known, key=lambda pair: -pair[1])

    @cached_property
    def hardest(self) -> list[tuple[Any, float]]:
        """Up to three classes with mistakes, the worst first."""
        return [pair for pair in self.easiest_first[::-1][:3] if pair[1] < 1]

    @cached_property
    def mistakes(self) -> tuple[Array, Array]:
        """The wrong test images at the chosen rank, classes taking turns, and their residuals."""
        wrong = np.flatnonzero(self.subspace.predicted != self.test.labels)
        wrong = wrong[np.argsort(places_in_class(self.test.labels[wrong]), kind="stable")]
        return wrong, self.subspace.model.residuals(self.x_test)[wrong]

    def energy(self, vectors: int) -> Array:
        """For each class, the share of Σσ² that its first singular values hold."""
        squares = [values**2 for values in self.bases.singular_values_]
        return np.array([each[:vectors].sum() / each.sum() if len(each) else 0 for each in squares])

    def rebuilt(self, index: int = 0) -> tuple[Array, Array]:
        """A training image from `REBUILT_RANKS` vectors of its class, and their residuals."""
        image = self.x_train[index].astype(np.float64)
        basis = self.bases.bases_[self.classes.index(self.train.labels[index])]
        images = np.stack([basis[:, :k] @ (image @ basis[:, :k]) for k in REBUILT_RANKS])
        residuals = np.linalg.norm(images - image, axis=1) / (np.linalg.norm(image) or 1)
        return images.reshape(-1, *self.shape), residuals

    @cached_property
    def steepest(self) -> Any:
        """The class whose spectrum falls fastest: its first four vectors hold the most."""
        return self.classes[self.energy(max(FEWER_VECTORS)).argmax()]

    @cached_property
    def fewer_vectors(self) -> dict[int, Result]:
        ranks = ({self.steepest: count} for count in FEWER_VECTORS)
        results = (self._run(SubspaceClassifier(self.rank, each)) for each in ranks)
        return dict(zip(FEWER_VECTORS, results, strict=True))

    @cached_property
    def two_stages(self) -> Result:
        return self._run(SubspaceClassifier(self.rank, early_exit=self.margin))

    @cached_property
    def left_early(self) -> Array:
        return np.asarray(self.two_stages.model.left_early(self.x_test))

    @cached_property
    def margins(self) -> list[Margin]:
        full = self.subspace.model.model_
        first_stage = np.count_nonzero(full.ranks) / max(full.ranks.sum(), 1)

        def with_margin(margin: float) -> Margin:
            model = replace(full, method=replace(full.method, early_exit=margin))
            early = model.left_early(self.x_test)
            accuracy = np.mean(model.predict(self.x_test) == self.test.labels)
            # Every image pays for the first stage, and those that stay pay in full as well.
            return Margin(margin, int(early.sum()), float(accuracy), early.mean() - first_stage)

        return [with_margin(margin) for margin in sorted({*MARGINS, self.margin})]

    @cached_property
    def one_against_rest(self) -> Result:
        return self._run(LeastSquaresClassifier(alpha=0), binary=True)

    @cached_property
    def least_squares(self) -> Result:
        return self._run(LeastSquaresClassifier(alpha=0))

    @cached_property
    def feature_sweep(self) -> FeatureSweep:
        counts = sorted({round(share * self.features) for share in FEATURE_SHARES})
        train, test = (self.x_train, self.train.labels), (self.x_test, self.test.labels)
        return sweep_random_features(train, test, counts)

    @cached_property
    def random_features(self) -> Result:
        return self._judge(self.feature_sweep.model, self.x_test, self.feature_sweep.fit_seconds)

    @cached_property
    def random_features_with_ridge(self) -> Result:
        sweep = self.feature_sweep
        return self._judge(sweep.with_ridge, self.x_test, sweep.ridge_seconds)

    @cached_property
    def class_means(self) -> Result:
        return self._by_distance(ClassMeans, "Averaging the classes")

    @cached_property
    def nearest_neighbour(self) -> Result:
        return self._by_distance(NearestNeighbour, "Finding nearest neighbours")

    @cached_property
    def tangent_distance(self) -> Result:
        return self._by_distance(TangentDistance, "Measuring tangent distances")

    @cached_property
    def digit_classifier(self) -> Result:
        """On the images as they are: it does its own normalising."""
        report("Fitting DigitClassifier")
        few = self.train[np.unique(self.train.labels, return_index=True)[1][:2]]
        DigitClassifier().fit(few.images, few.labels).predict(few.images)  # compile it, untimed
        start = time.perf_counter()
        model = DigitClassifier(random_state=SEED).fit(self.train.images, self.train.labels)
        return self._judge(model, self.test.images, time.perf_counter() - start)

    def _by_distance(self, method: Any, step: str) -> Result:
        report(step)
        images, labels = self.x_train.reshape(-1, *self.shape), self.train.labels
        method.fit(images[:2], labels[:2]).predict(images[:2])  # compile it, untimed
        start = time.perf_counter()
        model = method.fit(images, labels)
        return self._judge(model, self.x_test, time.perf_counter() - start)

    def _run(self, estimator: Any, binary: bool = False) -> Result:
        start = time.perf_counter()
        estimator.fit(self.x_train, self._targets(self.train.labels, binary))
        return self._judge(estimator, self.x_test, time.perf_counter() - start, binary)

    def _judge(self, model: Any, x: Array, fit_seconds: float, binary: bool = False) -> Result:
        start = time.perf_counter()
        predicted = model.predict(x)
        seconds = time.perf_counter() - start
        confusion = self._confusion(self._targets(self.test.labels, binary), predicted)
        return Result(model, predicted, confusion, fit_seconds, seconds)

    def _targets(self, labels: Array, binary: bool) -> Array:
        return np.asarray(labels == self.digit) if binary else labels

    def _confusion(self, labels: Array, predicted: Array) -> Confusion:
        confusion = Confusion.of(labels, predicted)
        if labels.dtype.kind != "b":
            return confusion
        names = np.where(confusion.classes[::-1], str(self.digit), f"not {self.digit}")
        return Confusion(names, confusion.counts[::-1, ::-1])
