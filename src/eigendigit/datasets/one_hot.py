"""Labels as one column for each class, with a 1 in the column of each row's own."""

import os
import re
from collections.abc import Sequence

import numpy as np

from eigendigit.base.arrays import Array


def are_one_hot(block: Array) -> Array:
    """For each row, whether it holds one 1, and otherwise only 0 or only −1."""
    rest = np.maximum((block == 0).sum(axis=1), (block == -1).sum(axis=1))
    return np.asarray(((block == 1).sum(axis=1) == 1) & (rest == block.shape[1] - 1))


def classes_named(header: Sequence[str]) -> Array | None:
    """The classes of columns named like label_1, label_2 or is_a, is_b: their names' own ends."""
    shared = os.path.commonprefix(header)  # noqa: RUF071  # these are no paths
    prefix = re.fullmatch(r"(.*[\W_]|label|class|digit)[^\W_]*", shared, re.IGNORECASE)
    if not prefix:
        return None
    ends = [name[len(prefix[1]) :] for name in header]
    numbers = all(re.fullmatch(r"0|[1-9][0-9]{0,17}", end) for end in ends)
    return np.array(list(map(int, ends)) if numbers else ends)
