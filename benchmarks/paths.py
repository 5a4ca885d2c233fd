"""Every feature through every interface: one item, the usual size, and ten times that.

    python -m benchmarks.paths [classifiers] [commands] [formats] [reading] [teaching] [web]

With no names it runs them all.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

import eigendigit as ed
from benchmarks.harness import DATA, peak_memory, seconds, system, table
from eigendigit.base.arrays import Array

COMMAND = sys.executable, "-m", "eigendigit"
METHODS = {
    "subspace": ed.SubspaceClassifier,
    "least squares": ed.LeastSquaresClassifier,
    "random features": lambda: make_pipeline(ed.RandomReLUFeatures(), ed.LeastSquaresClassifier()),
    "kernel": ed.KernelClassifier,
    "digit": ed.DigitClassifier,
}


def short(time: float) -> str:
    return f"{time:.2f} s" if time > 0.0995 else f"{time * 1e3:.2g} ms"


def inputs() -> dict[str, tuple[Array, Array]]:
    data = ed.load_dataset(DATA / "mnist")
    x, y = data.images[:6000], data.labels[:6000]
    large = np.pad(x[:1000].repeat(4, axis=1).repeat(4, axis=2), ((0, 0), (8, 8), (8, 8)))
    return {
        "6,000 images": (x, y),
        "60,000 images": (data.images, data.labels),
        "6,000, float64, Fortran order": (np.asfortranarray(x.reshape(6000, -1) / 255), y),
        "1,000 of 128×128": (large, y[:1000]),
        "6,000 pairs, 100 classes": (np.dstack([x, x[::-1]]), 10 * y + y[::-1]),
    }


def classifier_rows() -> Iterator[tuple[str, ...]]:
    ones = []
    for name, (x, y) in inputs().items():
        cells = []
        for make in METHODS.values():
            model = make()
            fit, predict = (
                seconds(partial(model.fit, x, y), 1),
                seconds(partial(model.predict, x), 1),
            )
            cells.append(f"{short(fit)} / {short(predict)}")
            if len(ones) < len(METHODS):
                ones.append(f"– / {short(seconds(partial(model.predict, x[:1]), 50))}")
        matrix = x.reshape(len(x), -1).astype(np.float64)
        matrix = matrix if len(matrix) > matrix.shape[1] else matrix.T
        yield name, *cells, short(seconds(partial(np.matmul, matrix.T, matrix), 1))
    yield "One image", *ones, "–"


def classifiers() -> None:
    table(("Fit / predict", *METHODS, "Floor: one float64 Gram matrix"), classifier_rows())


def commands() -> None:
    with tempfile.TemporaryDirectory() as place:
        model, mnist = Path(place) / "model", DATA / "mnist"
        lines = {
            "Floor: `python -c pass`": [sys.executable, "-c", "pass"],
            "Floor: importing NumPy and Numba": [sys.executable, "-c", "import numba"],
            "`--help`": [*COMMAND, "--help"],
            "`train` MNIST, subspace": [
                *COMMAND,
                "train",
                mnist,
                "-o",
                model,
                "--method",
                "subspace",
            ],
            "`evaluate` MNIST, subspace": [*COMMAND, "evaluate", model, mnist],
            "`train` MNIST": [*COMMAND, "train", mnist, "-o", model],
            "`evaluate` MNIST": [*COMMAND, "evaluate", model, mnist],
            "`predict` MNIST": [*COMMAND, "predict", model, mnist],
            "`export`": [*COMMAND, "export", model, "-o", Path(place) / "model.onnx"],
        }
        runs = ((name, min(peak_memory(line) for _ in range(2))) for name, line in lines.items())
        rows = ((name, short(took), f"{peak / 1e6:.0f} MB") for name, (took, peak) in runs)
        table(("Command", "Time", "Peak memory"), rows)


def others(*lines: str) -> None:
    for line in lines:
        subprocess.run([sys.executable, "-m", *f"benchmarks.{line}".split()], check=True)


PARTS = {
    "classifiers": classifiers,
    "commands": commands,
    "formats": partial(others, "loading", "loading study"),
    "reading": partial(others, "reading_speed"),
    "teaching": partial(others, "teaching"),
    "web": partial(others, "web"),
}

if __name__ == "__main__":
    print(system())
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
