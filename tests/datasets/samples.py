"""Small data sets, and writers for them that share no code with the readers."""

import gzip
import struct
from functools import cache

import numpy as np
from sklearn.datasets import load_digits

from eigendigit import load_dataset


@cache
def digits(count=40, start=3, side=8):
    """Real handwriting as bytes. Above 8×8 it is enlarged and has a blank border, like MNIST."""
    data = load_digits()
    images = (15 * data.images[start : start + count]).astype(np.uint8)
    if side > 8:
        images = images.repeat(side // 10, axis=1).repeat(side // 10, axis=2)
        margin = (side - images.shape[1]) // 2
        images = np.pad(images, ((0, 0), (margin, margin), (margin, margin)))
    return images, data.target[start : start + count]


def rows_of(images, labels=None, last=False):
    flat = images.reshape(len(images), -1)
    return flat if labels is None else np.column_stack([flat, labels] if last else [labels, flat])


def as_text(table, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in np.asarray(table).tolist())


def idx_bytes(array):
    code = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}[array.dtype.str[1:]]
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def write(path, content):
    content = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
    return path


def write_mnist(folder, train, test, mark="-", suffix=".gz", names=("train", "t10k")):
    for name, (images, labels) in zip(names, (train, test), strict=True):
        write(folder / f"{name}-images{mark}idx3-ubyte{suffix}", idx_bytes(images))
        write(folder / f"{name}-labels{mark}idx1-ubyte{suffix}", idx_bytes(labels.astype("u1")))
    return folder


def assert_holds(source, images, labels, /, split="train", **options):
    data = load_dataset(source, split, **options)
    assert data.images.shape == images.shape
    np.testing.assert_array_equal(data.images, images)
    assert (None if data.labels is None else data.labels.tolist()) == (
        None if labels is None else list(labels)
    )
    return data
