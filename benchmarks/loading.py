"""Loading each data format, and the study, at one item, the usual size and ten times that.

python -m benchmarks.loading          the formats, against the library that is usual for each
python -m benchmarks.loading study    the whole study command
"""

import gzip
import io
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow
import xlsxwriter
from PIL import Image
from pyarrow import parquet
from scipy.io import arff, loadmat, savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import eigendigit as ed
from benchmarks.harness import DATA, seconds, system, table, timed
from eigendigit.base.arrays import Array

USUAL = 6000


def rows(images: Array, labels: Array) -> Array:
    return np.column_stack([labels, images.reshape(len(images), -1)]).astype(np.uint8)


def save_idx(path: Path, images: Array, _: Array) -> None:
    content = struct.pack(">4I", 0x803, *images.shape) + images.tobytes()
    path.write_bytes(gzip.compress(content, 1) if path.suffix == ".gz" else content)


def save_csv(path: Path, images: Array, labels: Array, scale: int | None = None) -> None:
    words = [f"{value / scale:.4g}" if scale else str(value) for value in range(256)]
    with path.open("w") as file:
        for label, *pixels in map(bytes, rows(images, labels)):
            print(label, ",".join([words[pixel] for pixel in pixels]), sep=",", file=file)


def save_arff(path: Path, images: Array, labels: Array) -> None:
    save_csv(path, images, labels)
    pixels = "".join(f"@attribute pixel{number} real\n" for number in range(images[0].size))
    head = f"@relation mnist\n@attribute class {{0,1,2,3,4,5,6,7,8,9}}\n{pixels}@data\n"
    path.write_text(head + path.read_text())


def save_parquet(path: Path, images: Array, labels: Array) -> None:
    def encoded(image: Array) -> dict[str, bytes]:
        Image.fromarray(image).save(content := io.BytesIO(), "PNG")
        return {"bytes": content.getvalue()}

    parquet.write_table(pyarrow.table({"image": [*map(encoded, images)], "label": labels}), path)


def read_parquet(path: Path) -> object:
    cells = parquet.read_table(path)["image"].to_pylist()
    return [np.asarray(Image.open(io.BytesIO(cell["bytes"]))) for cell in cells]


def save_hdf5(path: Path, images: Array, labels: Array) -> None:
    with h5py.File(path, "w") as file:
        file["images"], file["labels"] = images, labels


def read_hdf5(path: Path) -> object:
    with h5py.File(path) as file:
        return file["images"][()]


def save_xlsx(path: Path, images: Array, labels: Array) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows(images, labels).tolist()):
            sheet.write_row(number, 0, row)


def save_pictures(path: Path, images: Array, labels: Array) -> None:
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (path / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path / str(label) / f"{number}.png")


Save, Read = Callable[[Path, Array, Array], object], Callable[[Path], object]
PANDAS = "pandas.read_csv", lambda path: pd.read_csv(path, header=None)
FORMATS: dict[str, tuple[str, int, Save, str, Read]] = {
    "IDX": ("a", USUAL, save_idx, "numpy.fromfile", lambda path: np.fromfile(path, np.uint8)),
    "IDX, gzipped": ("a.gz", USUAL, save_idx, "gzip", lambda p: gzip.decompress(p.read_bytes())),
    "CSV": ("a.csv", USUAL, save_csv, *PANDAS),
    "CSV of fractions": ("a.csv", USUAL, lambda p, x, y: save_csv(p, x, y, 255), *PANDAS),
    ".npy": ("a.npy", USUAL, lambda p, x, _: np.save(p, x), "numpy.load", np.load),
    ".npz": (
        "a.npz",
        USUAL,
        lambda p, x, y: np.savez_compressed(p, images=x, labels=y),
        "numpy.load",
        lambda path: dict(np.load(path)),
    ),
    ".mat, images in columns": (
        "a.mat",
        USUAL,
        lambda p, x, y: savemat(p, {"azip": x.reshape(len(x), -1).T, "dzip": y}),
        "scipy.io.loadmat",
        loadmat,
    ),
    "HDF5": ("a.h5", USUAL, save_hdf5, "h5py", read_hdf5),
    "ARFF": ("a.arff", USUAL // 6, save_arff, "scipy.io.arff", arff.loadarff),
    "Parquet of PNG": ("a.parquet", USUAL // 2, save_parquet, "pyarrow, Pillow", read_parquet),
    "LIBSVM": (
        "a",
        USUAL // 2,
        lambda p, x, y: dump_svmlight_file(x.reshape(len(x), -1) / 1, y, str(p), zero_based=False),
        "load_svmlight_file",
        lambda path: load_svmlight_file(path)[0].toarray(),
    ),
    ".xlsx": (
        "a.xlsx",
        USUAL // 30,
        save_xlsx,
        "pandas, with calamine",
        lambda path: pd.read_excel(path, header=None, engine="calamine"),
    ),
    "Folders of PNG": (
        "a",
        USUAL // 10,
        save_pictures,
        "Pillow",
        lambda path: [np.asarray(Image.open(file)) for file in path.glob("*/*.png")],
    ),
}


def time_formats(mnist: ed.Dataset) -> Iterator[list[object]]:
    for name, (file, usual, save, peer, read) in FORMATS.items():
        times = []
        for count in (1, usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                path, images = Path(folder, file), mnist.images[:count]
                save(path, images, mnist.labels[:count])
                assert ed.load_dataset(path).images.shape == images.shape
                times.append(seconds(lambda path=path: ed.load_dataset(path), 1))
                theirs = seconds(lambda path=path, read=read: read(path), 1)
        cells = [f"{1000 * each:,.1f}" for each in times]
        yield [name, f"{usual:,}", *cells, peer, f"{times[-1] / theirs:.2f}"]


def time_studies(mnist: ed.Dataset) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        sources = {"zipdata": DATA / "zipdata"}
        for count in (20, 7000):
            source = sources[f"{count:,} MNIST images"] = Path(folder, f"{count}.npz")
            np.savez(source, images=mnist.images[:count], labels=mnist.labels[:count])
        for name, source in {**sources, "MNIST, all 70,000": DATA / "mnist"}.items():
            line = [sys.executable, "-m", "eigendigit", "study", source, "-o", Path(folder, "out")]
            _, taken = timed(
                lambda line=line: subprocess.run(line, check=True, capture_output=True)
            )
            yield [name, f"{taken:.1f}"]


def main() -> None:
    print(system())
    mnist = ed.load_dataset(DATA / "mnist")
    if sys.argv[1:] == ["study"]:
        table(["Source", "Seconds, with start-up"], time_studies(mnist))
    else:
        header = [
            "Format",
            "n",
            "1 image (ms)",
            "n (ms)",
            "10 n (ms)",
            "Peer",
            "Time ÷ peer at 10 n",
        ]
        table(header, time_formats(mnist))


if __name__ == "__main__":
    main()
