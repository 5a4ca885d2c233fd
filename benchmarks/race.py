"""DigitClassifier against a tuned CNN and scikit-learn's kernel methods. Draws docs/race.png."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import eigendigit as ed
from benchmarks import cnn
from benchmarks.harness import DATA, peak_memory, seconds, system, table, timed
from benchmarks.spoiling import SPOILERS, spoiled
from eigendigit.base.arrays import Array, flat
from eigendigit.base.threads import thread_count
from eigendigit.models.metrics import calibration_error, error_after_rejecting

SEEDS = 0, 1, 2
Predict = Callable[[Array], Array]
Split = tuple[Array, Array, Array, Array]


@dataclass
class Result:
    name: str
    errors: list[int]
    fit: float
    many: float
    one: float


def load(name: str) -> Split:
    if name == "MNIST test, 7,000/3,000":
        _, _, x, y = load("mnist")
        return x[:7000], y[:7000], x[7000:], y[7000:]
    if name in ("persian", "bangla"):
        parts = [np.load(DATA / f"other-scripts/{name}_{split}.npz") for split in ("train", "test")]
        return tuple(part[key] for part in parts for key in ("images", "labels"))
    train, test = (ed.load_dataset(DATA / name, split) for split in ("train", "test"))
    return train.images, train.labels, test.images, test.labels


def ours(effort: str) -> Callable[[Array, Array, int], Predict]:
    return lambda x, y, seed: ed.DigitClassifier(effort, seed).fit(x, y).model_.predict


def pixels(x: Array) -> Array:
    return flat(x).astype(np.float32) / 255


def svc(x: Array, y: Array, seed: int) -> Predict:
    """On 50 principal components, where it is both faster and more accurate than on pixels."""
    model = make_pipeline(PCA(50, random_state=seed), SVC(C=10, cache_size=2000)).fit(pixels(x), y)

    def predict(images: Array) -> Array:
        if len(images) == 1:
            return model.predict(pixels(images))
        parts = np.array_split(pixels(images), thread_count())
        return np.concatenate(Parallel(-1, "threading")(map(delayed(model.predict), parts)))

    return predict


def nystroem(x: Array, y: Array, seed: int) -> Predict:
    features = Nystroem(gamma=0.025, n_components=3000, random_state=seed)
    model = make_pipeline(PCA(50, random_state=seed), features, RidgeClassifier(0.01))
    model.fit(pixels(x), y)
    return lambda images: model.predict(pixels(images))


def network(epochs: int) -> Callable[[Array, Array, int], object]:
    return lambda x, y, seed: cnn.train(x, y, epochs, seed)


def quickest(net: object, images: Array) -> tuple[Predict, Predict]:
    """The network's quickest servers here: of many images, and of one."""
    servers = dict(cnn.servers(net))
    many = min(servers, key=lambda name: seconds(partial(servers[name], images[:4000]), 5))
    one = min(servers, key=lambda name: seconds(partial(servers[name], images[:1]), 50))
    print(f"The CNN is served by {many}; one image by {one.partition(',')[0]}.")
    return servers[many], servers[one]


def run(name: str, fit: Callable, data: Split, seeds: tuple[int, ...]) -> Result:
    x, y, test, truth = data
    fit(x[:3000], y[:3000], 0)
    models, times = zip(*(timed(partial(fit, x, y, seed)) for seed in seeds), strict=True)
    if name.startswith("CNN"):  # its weights do not change its speed, so one of them is timed
        predictors = [next(cnn.servers(model))[1] for model in models]
        *racing, alone = quickest(models[0], test)
    else:
        predictors, racing, alone = models, models, models[0]
    errors = [int((predict(test) != truth).sum()) for predict in predictors]
    many = median(seconds(partial(each, test), 9 if len(seeds) > 1 else 1) for each in racing)
    one = seconds(lambda: [alone(test[i : i + 1]) for i in range(500)]) / 500
    return Result(name, errors, median(times), many, one)


def race() -> None:
    data = load("mnist")
    results = [
        run("eigendigit, fast", ours("fast"), data, SEEDS),
        run("eigendigit, best", ours("best"), data, SEEDS),
        run("CNN", network(4), data, SEEDS),
        run("CNN, one epoch", network(1), data, SEEDS[:1]),
        run("PCA + SVC", svc, data, SEEDS[:1]),
        run("PCA + Nystroem + ridge", nystroem, data, SEEDS[:1]),
    ]
    peer = results[2]
    table(
        ("Method", "Errors in 10,000", "Mean", "Fit", "Predict 10,000", "Predict one"),
        (
            (
                r.name,
                ", ".join(map(str, r.errors)),
                f"{mean(r.errors) / 10_000:.2%}",
                f"{r.fit:.1f} s ({peer.fit / r.fit:.1f}x)",
                f"{r.many * 1e3:,.0f} ms ({peer.many / r.many:.2g}x)",
                f"{r.one * 1e6:,.0f} µs ({peer.one / r.one:.2g}x)",
            )
            for r in results
        ),
    )
    plot(results)


def plot(results: list[Result]) -> None:
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for r in results:
        colour, place = "C0" if "eigen" in r.name else "0.35", (r.fit, mean(r.errors) / 100)
        axes.plot(*place, "o", color=colour)
        offset = 0, -14 if "eigen" in r.name else 7
        axes.annotate(r.name, place, offset, textcoords="offset points", color=colour, ha="center")
    axes.set(
        xscale="log", xlim=(0.3, 100), xlabel="Training time (s)", ylabel="MNIST test error (%)"
    )
    axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
    axes.set_xticks(ticks := [0.5, 1, 2, 5, 10, 20, 50, 100], map(str, ticks))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(Path(__file__).parents[1] / "docs/race.png", dpi=130)


def other_sets() -> Iterator[tuple[object, ...]]:
    for name in ("usps", "zipdata", "MNIST test, 7,000/3,000", "persian", "bangla"):
        x, y, test, truth = load(name)
        cells = []
        for fit, seeds in ((ours("fast"), SEEDS), (ours("best"), SEEDS), (svc, SEEDS[:1])):
            errors = [int((fit(x, y, seed)(test) != truth).sum()) for seed in seeds]
            cells.append(f"{', '.join(map(str, errors))} ({mean(errors) / len(test):.2%})")
        yield name, f"{len(test):,}", *cells


def confidence() -> Iterator[tuple[object, ...]]:
    for name in ("mnist", "usps"):
        x, y, test, truth = load(name)
        figures = []
        for seed in SEEDS:
            chances = ed.DigitClassifier(random_state=seed).fit(x, y).predict_proba(test)
            right, sure = chances.argmax(axis=1) == truth, chances.max(axis=1)
            figures.append(
                (calibration_error(right, sure), error_after_rejecting(right, sure, 0.02))
            )
        yield name, *(f"{figure:.2%}" for figure in np.mean(figures, axis=0))


def crops() -> Iterator[tuple[object, ...]]:
    x, y, test, truth = load("mnist")
    model = ed.DigitClassifier().fit(x, y).model_
    for kind in SPOILERS:
        cells = []
        for shape in ((28, 28), (56, 64)):
            images = spoiled(test[:2000], kind, shape)
            shares = (
                np.mean(replace(model, tidies=tidies).predict(images) == truth[:2000])
                for tidies in (True, False)
            )
            each = seconds(partial(model.predict, images)) / len(images)
            cells += ["{:.1%} ({:.1%})".format(*shares), f"{each * 1e6:.2g} µs"]
        yield kind, *cells


def costs() -> None:
    script = (
        "import time; from eigendigit.features.warm_up import warm_up; t = time.perf_counter();"
        "warm_up(); print(time.perf_counter() - t)"
    )
    with tempfile.TemporaryDirectory() as cache:
        line = [
            sys.executable,
            "-c",
            f"import os; os.environ['NUMBA_CACHE_DIR']={cache!r};{script}",
        ]
        first, later = (float(subprocess.check_output(line)) for _ in range(2))
    start = f"import eigendigit as ed; d = ed.load_dataset({str(DATA / 'mnist')!r});"
    fit = "ed.DigitClassifier().fit(d.images, d.labels)"
    _, peak = peak_memory([sys.executable, "-c", start + fit])
    print(f"\nCompiling the kernels takes {first:.1f} s; later processes load for {later:.1f} s.")
    print(f"A process that loads MNIST and fits it peaks at {peak / 1e6:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["mnist", "others", "crops"])
    only = parser.parse_args().only
    print(system())
    if only in (None, "mnist"):
        race()
    if only in (None, "others"):
        table(("Data", "Test images", "fast", "best", "PCA + SVC"), other_sets())
        table(("Data", "Calibration error", "Error after rejecting 2%"), confidence())
        costs()
    if only in (None, "crops"):
        table(("Crop", "28×28", "Time", "56×64", "Time"), crops())


if __name__ == "__main__":
    main()
