"""A study's tables. Each shows itself in a notebook and in the report, and saves as CSV."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np

from eigendigit.base.files import PathLike
from eigendigit.base.spreadsheet import write_csv
from eigendigit.models.metrics import Confusion
from eigendigit.study.analyses import Result, Study
from eigendigit.study.page import templates
from eigendigit.study.sweeps import USUAL_RANKS

TEXT, COUNT, SHARE, SCORE, VALUE = "", ",", ".2%", ".4f", ",.2f"
GALLERY = 12


@dataclass(frozen=True)
class Table:
    """`formats` has a format specification for each column; the last stands for any further."""

    header: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    formats: Sequence[str] = (TEXT, COUNT)
    marks: dict[tuple[int, int], str] = field(default_factory=dict)  # (row, column): a CSS class
    shown: int | None = None  # rows on screen; the CSV has all

    def cells(self) -> list[list[str]]:
        last = len(self.formats) - 1
        return [
            ["" if v is None else format(v, self.formats[min(i, last)]) for i, v in enumerate(row)]
            for row in self.rows[: self.shown]
        ]

    def save(self, path: PathLike) -> None:
        rows = (
            [float(f"{v:.12g}") if isinstance(v, float) else v for v in row] for row in self.rows
        )
        write_csv(path, self.header, rows)

    def __str__(self) -> str:
        lines = [list(map(str, self.header)), *self.cells()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)

    def _repr_html_(self) -> str:
        return templates().get_template("table.html").render(table=self)


def class_counts(study: Study) -> Table:
    classes = np.union1d(study.train.labels, study.test.labels).tolist()
    parts = study.train.labels, study.test.labels
    rows = [[label, *(int((labels == label).sum()) for labels in parts)] for label in classes]
    return Table(["Class", "Training", "Test"], [*rows, ["All", *map(len, parts)]])


def ranks(study: Study) -> Table:
    sweep = study.ranks
    rows = [
        [rank, train.accuracy, folded, test.accuracy, _right(test), *_macro(test)]
        for rank, train, folded, test in zip(
            sweep.tried, sweep.train, sweep.cross_validated.tolist(), sweep.test, strict=True
        )
    ]
    header = ["Rank", "Training accuracy", "Cross-validated accuracy", "Test accuracy"]
    header += ["Test images right", "Macro precision", "Macro recall", "Macro F1"]
    best = {(int(row), column): "best" for column, row in enumerate(np.argmax(rows, 0)) if column}
    return Table(header, rows, [TEXT, SHARE, SHARE, SHARE, COUNT, SCORE], best)


def per_class(confusion: Confusion) -> Table:
    columns = (confusion.classes, confusion.support, np.diag(confusion.counts))
    scores = (confusion.precision, confusion.recall, confusion.f1)
    rows: list[Sequence[Any]] = list(zip(*(c.tolist() for c in columns + scores), strict=True))
    rows.append(
        ["All (macro)", int(confusion.support.sum()), _right(confusion), *_macro(confusion)]
    )
    header = ["Class", "Images", "Right", "Precision", "Recall", "F1"]
    return Table(header, rows, [TEXT, COUNT, COUNT, SCORE])


def confusion_matrix(confusion: Confusion) -> Table:
    """A row for each true class, and a column for each answer."""
    labels, counts = confusion.classes.tolist(), confusion.counts
    wrong = counts * (1 - np.eye(len(counts), dtype=int))
    depth = np.ceil(3 * wrong / max(wrong.max(), 1)).astype(int)
    marks = {(i, j + 1): f"wrong{level}" for (i, j), level in np.ndenumerate(depth)}
    marks |= {(i, i + 1): "right" for i in range(len(counts))}
    rows = [[label, *row] for label, row in zip(labels, counts.tolist(), strict=True)]
    return Table(["True \\ read", *labels], rows, marks=marks)


def mistakes(study: Study) -> Table:
    """Each wrong test image, by its place in its file, with its residual for every class."""
    wrong, residuals = study.mistakes
    about = (study.test.numbers[wrong], study.test.labels[wrong], study.subspace.predicted[wrong])
    rows = [[*a, *r] for *a, r in zip(*(c.tolist() for c in (*about, residuals)), strict=True)]
    marks = {}
    for place, (_, true, read, *_) in enumerate(rows[:GALLERY]):
        marks[place, 3 + study.classes.index(read)] = "wrong2"
        if true in study.classes:
            marks[place, 3 + study.classes.index(true)] = "right"
    header = ["Image", "True", "Read", *study.classes]
    return Table(header, rows, [TEXT, TEXT, TEXT, ".3f"], marks, GALLERY)


def singular_values(study: Study) -> Table:
    columns = zip_longest(*(values.tolist() for values in study.bases.singular_values_))
    rows = [[number, *values] for number, values in enumerate(columns, 1)]
    return Table(["Vector", *study.classes], rows, [TEXT, VALUE], shown=USUAL_RANKS)


def fewer_vectors(study: Study) -> Table:
    def row(vectors: int, result: Result) -> list[Any]:
        own = (study.test.labels == study.steepest) & (result.predicted == study.steepest)
        return [vectors, int(own.sum()), _right(result.test), result.test.accuracy]

    results = [*study.fewer_vectors.items(), (study.rank, study.subspace)]
    header = [f"Vectors for class {study.steepest}", "Its images right", "All right", "Accuracy"]
    return Table(header, [row(*pair) for pair in results], [TEXT, COUNT, COUNT, SHARE])


def early_exits(study: Study) -> Table:
    true, read, early = study.test.labels, study.two_stages.predicted, study.left_early

    def row(label: Any, is_read: Any, is_true: Any) -> list[Any]:
        counts = early & is_read, early & is_read & (read != true), is_true, early & is_true
        return [label, *(int(count.sum()) for count in counts)]

    classes, every = study.two_stages.test.classes.tolist(), np.ones(len(true), bool)
    rows = [*(row(c, read == c, true == c) for c in classes), row("All", every, every)]
    return Table(
        ["Class", "Left early as it", "Wrongly", "Its images", "Of which left early"], rows
    )


def margins(study: Study) -> Table:
    rows = [[each.margin, each.early, each.work_saved, each.accuracy] for each in study.margins]
    chosen = {(place, 0): "best" for place, row in enumerate(rows) if row[0] == study.margin}
    header = ["Margin", "Left early", "Work saved", "Accuracy"]
    return Table(header, rows, ["g", COUNT, ".1%", SHARE], chosen)


def random_features(study: Study) -> Table:
    sweep = study.feature_sweep
    rows = [
        [count, 1 - train.accuracy, 1 - test.accuracy]
        for count, train, test in zip(sweep.counts, sweep.train, sweep.test, strict=True)
    ]
    return Table(["Random features", "Training error", "Test error"], rows, [COUNT, SHARE])


def methods(study: Study) -> Table:
    features = f"Least squares, {study.features:,} random features"
    results = {
        "Class means": study.class_means,
        "Nearest neighbour": study.nearest_neighbour,
        "Tangent distance": study.tangent_distance,
        f"Subspaces, rank {study.rank}": study.subspace,
        f"Subspaces, two stages, margin {study.margin:g}": study.two_stages,
        "Least squares": study.least_squares,
        features: study.random_features,
        f"{features}, chosen ridge": study.random_features_with_ridge,
        "DigitClassifier": study.digit_classifier,
    }
    rows: list[list[Any]] = [
        [name, 1 - r.test.accuracy, r.test.errors, r.fit_seconds, 1000 * r.predict_seconds]
        for name, r in results.items()
    ]
    best = np.argmin([row[1:] for row in rows], axis=0)
    marks = {(int(row), column): "best" for column, row in enumerate(best, 1)}
    header = ["Method", "Test error", "Errors", "Fit (s)", "Predicting the test set (ms)"]
    return Table(header, rows, [TEXT, SHARE, COUNT, VALUE, ",.1f"], marks)


def _right(confusion: Confusion) -> int:
    return int(np.trace(confusion.counts))


def _macro(confusion: Confusion) -> list[float]:
    return [float(each.mean()) for each in (confusion.precision, confusion.recall, confusion.f1)]
