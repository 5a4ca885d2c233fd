"""Training past memory, on distorted MNIST digits sorted by class, and what a cluster would send.

It writes 5.2 GB of synthetic images to the temporary folder, and removes them.
"""

import json
import pickle
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

import eigendigit as ed
from benchmarks.harness import DATA, peak_memory, system, table
from eigendigit.base.arrays import Array
from eigendigit.base.threads import map_ordered
from eigendigit.datasets.batches import Batch, S, labelled
from eigendigit.models.digit import DigitSettings
from eigendigit.models.digit_fit import DigitFit
from eigendigit.models.least_squares import LeastSquaresMethod
from eigendigit.models.subspace import SubspaceMethod

COMMAND = sys.executable, "-m", "eigendigit"
GROUP = 4  # images that share one distortion, as the channels of one picture


def distorted(images: Array, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    out = np.empty_like(images)
    for start in range(0, len(images), GROUP):
        linear = np.eye(2) + 0.06 * rng.standard_normal((2, 2))
        matrix = np.column_stack([linear, 13.5 - linear @ [13.5, 13.5] + rng.normal(0, 0.7, 2)])
        group = cv2.warpAffine(images[start : start + GROUP].transpose(1, 2, 0), matrix, (28, 28))
        out[start : start + GROUP] = group.reshape(28, 28, -1).transpose(2, 0, 1)
    return out


def write_idx(folder: Path, images: Array, labels: Array, copies: int) -> None:
    folder.mkdir()
    count, ordered = len(images) * copies, np.repeat(np.sort(labels), copies).astype(np.uint8)
    (folder / "train-labels-idx1-ubyte").write_bytes(
        struct.pack(">2I", 2049, count) + ordered.tobytes()
    )
    with (folder / "train-images-idx3-ubyte").open("wb") as file:
        file.write(struct.pack(">4I", 2051, count, 28, 28))
        for digit in range(10):
            own, seeds = images[labels == digit], range(digit * copies, (digit + 1) * copies)
            file.writelines(map_ordered(lambda seed, own=own: distorted(own, seed).data, seeds))


def past_memory(images: Array, labels: Array) -> Iterator[tuple[object, ...]]:
    with tempfile.TemporaryDirectory() as name:
        place, model = Path(name), Path(name) / "model"
        for copies in (10, 100):
            write_idx(place / str(copies), images, labels, copies)
        for method in ("digit", "least-squares", "subspace"):
            cells, times = [], []
            for copies in (10, 100):
                line = *COMMAND, "train", place / str(copies), "-o", model, "--method", method
                took, peak = peak_memory(line)
                report = subprocess.check_output(
                    [*COMMAND, "evaluate", model, DATA / "mnist", "--json"]
                )
                cells.append(
                    f"{took:.1f} s, {peak / 1e6:.0f} MB, {json.loads(report)['errors']} errors"
                )
                times.append(took)
            yield f"`train --method {method}`", *cells, f"{times[1] / times[0]:.1f}"
        runs = [peak_memory([*COMMAND, "predict", model, place / c]) for c in ("10", "100")]
        cells = [f"{took:.1f} s, {peak / 1e6:.0f} MB" for took, peak in runs]
        yield "`predict`, subspace", *cells, f"{runs[1][0] / runs[0][0]:.1f}"


class Weighed:
    """One partition, which notes the pickled size of each summary that it would send."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.sent = batch, []

    def fold(self, step: str, summarise: Callable[[Batch], S], merge: object) -> S:
        summary = summarise(self.batch)
        self.sent.append(f"{step.lower()} {len(pickle.dumps(summary)) / 1e6:.1f} MB")
        return summary


def traffic(images: Array, labels: Array) -> Iterator[tuple[str, str]]:
    fits = {
        "least squares": LeastSquaresMethod().fit,
        "subspace": SubspaceMethod().fit,
        "digit": lambda batches: DigitFit.of(DigitSettings(), batches),
    }
    for name, fit in fits.items():
        fit(partition := Weighed(labelled(images, labels)))
        yield name, ", ".join(partition.sent)


def main() -> None:
    data = ed.load_dataset(DATA / "mnist")
    print(system())
    table(("Method", "Sent for a partition, by pass"), traffic(data.images, data.labels))
    header = "Command", "600,000 images", "6,000,000 images", "Time ratio"
    table(header, past_memory(data.images, data.labels))


if __name__ == "__main__":
    main()
