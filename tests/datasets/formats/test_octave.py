"""The texts are laid out as Octave 10's `save` writes them."""

import numpy as np
import pytest

from eigendigit import InputError, load_dataset
from tests.datasets.samples import as_text, assert_holds, digits, rows_of, write

IMAGES, LABELS = digits(30)
HEAD = "# Created by Octave 10.3.0, Mon Jan 04 19:21:09 2027 UTC <a@b>\n"


def matrix(name, table):
    size = f"# rows: {len(table)}\n# columns: {table.shape[1]}\n"
    return f"# name: {name}\n# type: matrix\n{size} " + as_text(table, " ") + "\n\n"


def stack(name, array):
    size = f"# ndims: {array.ndim}\n {' '.join(map(str, array.shape))}\n"
    return f"# name: {name}\n# type: uint8 matrix\n{size}" + as_text(array.T.reshape(-1, 1)) + "\n"


def sparse(name, table):
    entries = [(row + 1, column + 1, table[row, column]) for column, row in np.argwhere(table.T)]
    size = f"# nnz: {len(entries)}\n# rows: {len(table)}\n# columns: {table.shape[1]}\n"
    return f"# name: {name}\n# type: sparse matrix\n{size}" + as_text(entries, " ")


def structure(name, *fields):
    size = f"# ndims: 2\n 1 1\n# length: {len(fields)}\n"
    return f"# name: {name}\n# type: scalar struct\n{size}" + "".join(fields)


X, Y = matrix("X", rows_of(IMAGES)), matrix("y", LABELS[:, None])
OTHERS = (
    "# name: note\n# type: sq_string\n# elements: 1\n# length: 5\nhello\n\n\n"
    "# name: n\n# type: scalar\n30\n\n\n"
    "# name: c\n# type: cell\n# rows: 1\n# columns: 1\n" + matrix("<cell-element>", np.eye(4))
)


@pytest.mark.parametrize(
    "images",
    [X, stack("X", rows_of(IMAGES)), stack("X", np.dstack(IMAGES)), sparse("X", rows_of(IMAGES))],
    ids=["matrix", "integers", "stack", "sparse"],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_every_kind_of_matrix(tmp_path, images, end):
    text = (HEAD + images + OTHERS + Y).replace("\n", end)
    assert_holds(write(tmp_path / "a.mat", text), IMAGES, LABELS)


def test_structures(tmp_path):
    test = structure("test", matrix("X", rows_of(IMAGES[:5]) / 4), matrix("y", LABELS[None, :5]))
    path = write(tmp_path / "a.mat", HEAD + structure("set", test, structure("train", X, Y)))
    assert_holds(path, IMAGES, LABELS)
    assert_holds(path, IMAGES[:5] / 4, LABELS[:5], "test")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD + X[:900], "cut short"),
        (HEAD + X.replace(" 15 ", " x ", 1), "damaged"),
        (HEAD + X.replace("rows: 30", "rows: 9999999999"), "damaged"),
        (b"Octave-1-L\0\1\0", "Save it with -v7"),
    ],
    ids=range(4),
)
def test_faults(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(write(tmp_path / "a.mat", content))
