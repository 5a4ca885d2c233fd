"""A study's figures. They need no pyplot, and show themselves in a notebook.

Many small images are drawn as one sheet on one set of axes, which is ten times faster than
giving each its own.
"""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from eigendigit.base.arrays import Array
from eigendigit.models.metrics import Confusion
from eigendigit.study import tables
from eigendigit.study.analyses import REBUILT_RANKS, Study

MOST_DRAWN_CLASSES = 20
DPI = 150
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#9aa0a6"

_PLAIN: dict[str, Any] = {"parse_math": False}  # so that a label with $ in it stays text


class Plot(Figure):
    def png(self) -> bytes:
        with io.BytesIO() as content, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show such labels
            self.savefig(content, format="png", dpi=DPI, facecolor="white")
            return content.getvalue()

    _repr_png_ = png


def samples(study: Study) -> Plot:
    """The first training images of each class."""
    classes = _drawn(study)
    return _examples(study, classes, 15, [_short(label) for label in classes])


def ranks(study: Study) -> Plot:
    sweep = study.ranks
    figure, axes = _chart("Rank", "Accuracy")
    test = [confusion.accuracy for confusion in sweep.test]
    curves = (
        ("Training", [confusion.accuracy for confusion in sweep.train], GREY, None),
        ("Cross-validated", sweep.cross_validated, ORANGE, sweep.best_by_cross_validation),
        ("Test", test, BLUE, sweep.best_on_test),
    )
    for name, accuracy, colour, best in curves:
        label = f"{name}: best at rank {best}" if best else name
        axes.plot(sweep.tried, accuracy, ".-", color=colour, label=label)
        if best:
            axes.plot(best, accuracy[best - 1], "o", color=colour, markersize=12, fillstyle="none")
    axes.xaxis.set_major_locator(MaxNLocator(21, integer=True, steps=[1, 2, 5, 10]))
    axes.set_xlim(0.3, len(sweep.tried) + 0.7)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return figure


def confusion_matrix(confusion: Confusion) -> Plot:
    """Right answers in green, and mistakes in shades of orange."""
    counts, size = confusion.counts, len(confusion.counts)
    figure = Plot((5.4, 5))
    axes = figure.add_axes((0.14, 0.11, 0.8, 0.86))
    wrong = np.ma.masked_array(counts, np.eye(size, dtype=bool))
    shades = colormaps["Oranges"].with_extremes(bad="#cdebdf", under="white")
    axes.imshow(wrong, cmap=shades, vmin=0.5, vmax=1.6 * max(wrong.filled(0).max(), 1))
    if size <= MOST_DRAWN_CLASSES:
        for row, column in np.argwhere(counts):
            text = str(counts[row, column])
            axes.text(column, row, text, ha="center", va="center", size=min(9, 100 / size))
    places = range(0, size, -(-size // MOST_DRAWN_CLASSES))
    names = [_short(confusion.classes[place], 5) for place in places]
    axes.set_xticks(places, names, size=8, **_PLAIN)
    axes.set_yticks(places, names, size=8, **_PLAIN)
    axes.set(xlabel="Read as", ylabel="True class")
    return figure


def hardest(study: Study) -> Plot:
    """Twenty training images of each of the hardest classes."""
    classes = [label for label, _ in study.hardest]
    return _examples(study, classes, 20, [_short(label) for label in classes])


def mistakes(study: Study) -> Plot:
    """Some wrong test images, each beside its residuals. Of many classes, the nearest ten."""
    wrong, residuals = (each[: tables.GALLERY] for each in study.mistakes)
    across, wide, high = 3, 3.2, 1.35
    down = max(1, -(-len(wrong) // across))
    figure = Plot((across * wide, down * high))
    axes = figure.add_axes((0, 0, 1, 1))
    style, top = _ink(study), residuals.max(initial=1e-9)
    tall, broad = 0.9 * np.array(study.shape) / max(study.shape)
    for place, (index, values) in enumerate(zip(wrong, residuals, strict=True)):
        x, y = place % across * wide + 0.1, (down - 1 - place // across) * high + 0.2
        true, read = study.test.labels[index], study.subspace.predicted[index]
        axes.imshow(study.test.images[index], extent=(x, x + broad, y, y + tall), **style)
        title = f"Image {study.test.numbers[index]}: {_short(true)}, read as {_short(read)}"
        axes.text(x, y + 0.96, title, size=9, **_PLAIN)
        shown = np.sort(np.argsort(values * [label != true for label in study.classes])[:10])
        labels, lefts = [study.classes[code] for code in shown], x + 1.1 + 0.19 * np.arange(10)
        colours = [RED if label == read else GREEN if label == true else GREY for label in labels]
        axes.vlines(lefts[: len(shown)], y, y + 0.88 * values[shown] / top, colours, linewidth=10)
        for left, label in zip(lefts, labels, strict=False):
            axes.text(left, y - 0.03, str(label)[:2], size=7, ha="center", va="top", **_PLAIN)
    axes.set(xlim=(0, across * wide), ylim=(0, down * high))
    axes.set_axis_off()
    return figure


def singular_values(study: Study) -> Plot:
    figure, axes = _chart("Vector", "Singular value")
    axes.set_position((0.14, 0.13, 0.72, 0.83))
    spectra = dict(zip(study.classes, study.bases.singular_values_, strict=True))
    lines = []
    for place, label in enumerate(_drawn(study)):
        values, width = spectra[label][:40], 2.5 if label == study.steepest else 1.2
        style = "-" if place < 10 else "--"
        lines += axes.plot(np.arange(len(values)) + 1, values, style, linewidth=width)
    if any(map(len, spectra.values())):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.yaxis.set_minor_formatter(lambda x, _: f"{x:,g}" * (f"{x:e}"[0] in "25"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    names = [_short(label, 6) for label in _drawn(study)]
    legend = figure.legend(lines, names, loc="center right", frameon=False, fontsize=8)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def bases(study: Study) -> Plot:
    """Each class's first ten singular vectors: red is positive, and blue negative."""
    classes, vectors = _drawn(study), dict(zip(study.classes, study.bases.bases_, strict=True))
    rows = []
    for label in classes:  # signs are arbitrary: take those that make one of its images positive
        image, basis = study.x_train[(study.train.labels == label).argmax()], vectors[label][:, :10]
        rows.append([_signed(v, study) for v in (basis * np.where(image @ basis < 0, -1, 1)).T])
    columns = [f"u{number}" for number in range(1, 11)]
    return _sheet(rows, study.shape, _SIGNED, [_short(label) for label in classes], columns)


def rebuilt(study: Study, index: int = 0) -> Plot:
    """One training image from more and more vectors of its class, with the relative residual."""
    images, residuals = study.rebuilt(index)
    original = study.x_train[index].reshape(study.shape)
    pairs = zip(REBUILT_RANKS, residuals, strict=True)
    titles = [f"{k} vector{'s' * (k > 1)}\nresidual {left:.2f}" for k, left in pairs]
    style = _ink(study) | {"vmin": float(original.min()), "vmax": float(original.max())}
    label = _short(study.train.labels[index])
    return _sheet([[*images, original]], study.shape, style, [label], [*titles, "original"], 1.3)


def margins(study: Study) -> Plot:
    figure, axes = _chart("Work saved", "Test accuracy")
    points = {each.margin: (each.work_saved, each.accuracy) for each in study.margins}
    axes.plot(*zip(*points.values(), strict=True), ".-", color=BLUE, label="Two stages, by margin")
    axes.plot(*points[study.margin], "o", color=BLUE, markersize=12, fillstyle="none")
    axes.axhline(study.subspace.test.accuracy, color=GREY, linestyle="--", label="One stage")
    written = np.inf
    for margin, point in points.items():
        if written - point[0] > 0.07:  # else the numbers would overlap
            written = point[0]
            axes.annotate(f"{margin:g}", point, (-3, -16), textcoords="offset points", ha="right")
    axes.margins(0.08, 0.1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="lower left")
    return figure


def weights(study: Study) -> Plot:
    """The least-squares weights of each class against the rest: red speaks for it, blue against."""
    found = study.least_squares.model.model_.weights.T
    by_class = dict(zip(study.classes, found, strict=True))
    # A pixel that is hardly ever inked can take a huge weight, which would leave the rest white.
    spread = study.x_train[:5000].std(axis=0)
    busy = spread >= spread.max() / 4
    classes = _drawn(study)[:10]
    plain = [_signed(by_class[label], study, busy) for label in classes]
    effect = [_signed(by_class[label] * spread, study, busy) for label in classes]
    names = ["weight", "× spread"]
    return _sheet([plain, effect], study.shape, _SIGNED, names, [_short(c) for c in classes], 0.85)


def random_features(study: Study) -> Plot:
    sweep = study.feature_sweep
    figure, axes = _chart("Random features", "Error")
    for name, results, colour in (("Training", sweep.train, GREY), ("Test", sweep.test, BLUE)):
        axes.plot(sweep.counts, [1 - r.accuracy for r in results], ".-", color=colour, label=name)
    ridged = 1 - study.random_features_with_ridge.test.accuracy
    axes.plot(study.features, ridged, "D", color=GREEN, label="Test, with the chosen ridge")
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return figure


def methods(study: Study) -> Plot:
    names, errors, _, fits, predictions = zip(*tables.methods(study).rows, strict=True)
    figure = Plot((10.8, 3.6))
    panels = (
        ("Test error", errors, ".2%"),
        ("Fit (s)", fits, ",.2f"),
        ("Predicting the test set (ms)", predictions, ",.1f"),
    )
    for place, (title, values, form) in enumerate(panels):
        axes = figure.add_axes((0.37 + 0.21 * place, 0.03, 0.19, 0.88))
        bars = axes.barh(range(len(names)), values, color=BLUE)
        axes.bar_label(bars, [format(value, form) for value in values], padding=3, size=9)
        axes.set(xticks=[], xlim=(0, 1.4 * max(values) or 1), ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
        axes.tick_params(left=False, labelleft=place == 0)
        axes.set_title(title, loc="left", size=10)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


_SIGNED: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -1, "vmax": 1, "interpolation": "nearest"}


def _signed(values: Array, study: Study, telling: Array | slice = slice(None)) -> Array:
    """An image of `values`, scaled so that the largest of the `telling` ones is ±1."""
    return np.asarray(values / (np.abs(values[telling]).max() or 1)).reshape(study.shape)


def _ink(study: Study) -> dict[str, Any]:
    """Colours that draw dark ink on light paper, whichever way round the values are stored."""
    some = study.train.images[:500]
    low, high = float(some.min()), float(some.max())
    light_paper = np.median(some) > some.mean()
    shades = "gray" if light_paper else "gray_r"
    return {"cmap": shades, "vmin": low, "vmax": high, "interpolation": "nearest"}


def _drawn(study: Study) -> list[Any]:
    """The classes that fit in a figure, always with the one whose spectrum is steepest."""
    if study.steepest in (classes := study.classes[:MOST_DRAWN_CLASSES]):
        return classes
    return [*classes[:-1], study.steepest]


def _short(label: object, length: int = 9) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= length else text[: length - 1] + "…"


def _chart(x: str, y: str) -> tuple[Plot, Axes]:
    figure = Plot((7.2, 4))
    axes = figure.add_axes((0.12, 0.13, 0.85, 0.83), xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8eaed")
    return figure, axes


def _examples(study: Study, classes: Sequence[Any], count: int, names: Sequence[str]) -> Plot:
    chosen = (np.flatnonzero(study.train.labels == label)[:count] for label in classes)
    rows = [list(study.train.images[places]) for places in chosen]
    return _sheet(rows, study.shape, _ink(study), names, cell=min(0.55, 8.6 / count))


def _sheet(
    rows: Sequence[Sequence[Array]],
    shape: tuple[int, ...],
    style: dict[str, Any],
    row_names: Sequence[str],
    column_names: Sequence[str] = (),
    cell: float = 0.6,
) -> Plot:
    """Rows of images, each about `cell` inches, with gaps between them."""
    gap = max(1, max(shape) // 14)
    high, wide = shape[0] + gap, shape[1] + gap
    down, across = max(len(rows), 1), max(1, len(column_names), *map(len, rows))
    sheet = np.full((down * high + gap, across * wide + gap), np.nan)
    for i, row in enumerate(rows):
        for j, image in enumerate(row):
            sheet[i * high + gap : (i + 1) * high, j * wide + gap : (j + 1) * wide] = image
    height, width = np.array(sheet.shape) * cell / max(high, wide)
    left = 0.2 + 0.085 * max(map(len, row_names), default=0)
    top = 0.1 + 0.18 * max((name.count("\n") + 1 for name in column_names), default=0)
    figure = Plot((left + width, top + height))
    axes = figure.add_axes(
        (left / (left + width), 0, width / (left + width), height / (top + height))
    )
    shades = colormaps[style["cmap"]].with_extremes(bad=GREY if style is _SIGNED else "#dadce0")
    axes.imshow(sheet, **style).set_cmap(shades)
    for i, name in enumerate(row_names):
        axes.text(-0.5, (i + 0.5) * high, name + " ", ha="right", va="center", **_PLAIN)
    for j, name in enumerate(column_names):
        axes.text(
            (j + 0.5) * wide, -0.5 - gap / 2, name, ha="center", va="bottom", size=9, **_PLAIN
        )
    axes.set_axis_off()
    return figure
