"""Labels as one column for each class, with a 1 in the column of each row's own."""

import os
import re
from collections.abc import Sequence

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.datasets.names import as_labels


def are_one_hot(block: Array) -> Array:
    """For each row, whether it holds one 1, and otherwise only 0 or only −1."""
    rest = np.maximum((block == 0).sum(axis=1), (block == -1).sum(axis=1))
    return np.asarray(((block == 1).sum(axis=1) == 1) & (rest == block.shape[1] - 1))


def classes_named(header: Sequence[str], hot: slice) -> Array | None:
    """The classes of `hot` columns named like label_1, is_a or plain 7: their names' own ends.

    None if the names say nothing, or only go on counting the columns, as col_784 after col_783.
    """
    shared = os.path.commonprefix(names := header[hot])  # noqa: RUF071  # these are no paths
    named = re.fullmatch(r"(.*[\W_]|label|class|digit)[^\W_]*", shared, re.IGNORECASE)
    prefix = named[1] if named else ""
    classes = as_labels([name.removeprefix(prefix) for name in names])
    if not names or classes.dtype.kind == "U":
        return classes if named else None
    before, after = header[: hot.start][-1:], header[hot.stop :][:1]
    counts_on = f"{prefix}{classes[0] - 1}" in before or f"{prefix}{classes[-1] + 1}" in after
    return None if counts_on else classes
