"""Connected pieces as runs of pixels. Ink is sparse, so this beats labelling pixel by pixel."""

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel

ROW, START, STOP, PIECE = range(4)  # the columns of a table of runs


def runs_of(mask: Bytes) -> tuple[int, Array]:
    """The count of 8-connected pieces, the background included, and their runs row by row.

    The pieces are numbered as by `cv2.connectedComponents`: from 1, in bands of two rows.
    """
    runs, firsts = _joined(np.ascontiguousarray(mask))
    numbers = np.empty(len(firsts), np.int32)
    numbers[np.argsort(firsts)] = np.arange(1, len(firsts) + 1)
    runs[:, PIECE] = numbers[runs[:, PIECE]]
    return len(firsts) + 1, runs


def pieces_of(mask: Bytes) -> tuple[Array, Array]:
    """Each pixel's piece, and each piece's left, top, width, height and area. Row 0 is unused."""
    count, runs = runs_of(mask)
    return _drawn(runs, count, *mask.shape)


@kernel
def _drawn(runs: Array, count: int, height: int, width: int) -> tuple[Array, Array]:
    labels, stats = np.zeros((height, width), np.int32), np.zeros((count, 5), np.int32)
    stats[1:, 0], stats[1:, 1] = width, height
    for i in range(len(runs)):
        row, start, stop, piece = runs[i, ROW], runs[i, START], runs[i, STOP], runs[i, PIECE]
        for x in range(start, stop):
            labels[row, x] = piece
        stats[piece, 0], stats[piece, 1] = min(stats[piece, 0], start), min(stats[piece, 1], row)
        stats[piece, 2], stats[piece, 3] = max(stats[piece, 2], stop), row + 1
        stats[piece, 4] += stop - start
    for piece in range(count):
        stats[piece, 2] -= stats[piece, 0]
        stats[piece, 3] -= stats[piece, 1]
    return labels, stats


@kernel
def _ends(mask: Array) -> Array:
    """Where runs start and stop, as flat places in a mask that has one more column."""
    height, width = mask.shape
    inked, changes = np.zeros(width + 2, np.uint8), np.zeros(8 * (width // 8 + 1), np.uint8)
    words, count = changes.view(np.uint64), 0
    ends = np.empty(16 * (height + len(changes)), np.int64)
    for y in range(height):
        if count + len(changes) >= len(ends):
            ends = np.concatenate((ends, ends))
        for x in range(width):
            inked[x + 1] = mask[y, x] != 0
        for x in range(width + 1):
            changes[x] = inked[x] ^ inked[x + 1]
        for word in range(len(words)):
            if words[word]:
                for step in range(8):  # with no branch, since the place cannot be foreseen
                    ends[np.uint64(count)] = y * (width + 1) + 8 * word + step
                    count += changes[8 * word + step]
    return ends[:count]


@kernel
def _joined(mask: Array) -> tuple[Array, Array]:
    """The runs with their pieces in any order, and where each piece starts in its first band."""
    ends, stride = _ends(mask), mask.shape[1] + 1
    count = len(ends) // 2
    runs, parent = np.empty((count, 4), np.int32), np.empty(count, np.int32)
    row = above = 0
    for i in range(count):
        start, stop = ends[2 * i], ends[2 * i + 1]
        while start >= (row + 1) * stride:
            row += 1
        runs[i, ROW], runs[i, START], runs[i, STOP] = row, start - row * stride, stop - row * stride
        while ends[2 * above + 1] < start - stride:
            above += 1
        parent[i] = root = i
        for j in range(above, i):
            if ends[2 * j] > stop - stride:
                break
            other = j
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            parent[max(root, other)] = min(root, other)
            root = min(root, other)
    firsts, pieces = np.empty(count, np.int64), 0
    for i in range(count):  # a parent comes before its children
        place = runs[i, ROW] // 2 * stride + runs[i, START]
        if parent[i] == i:
            runs[i, PIECE], firsts[pieces] = pieces, place
            pieces += 1
        else:
            runs[i, PIECE] = piece = runs[parent[i], PIECE]
            firsts[piece] = min(firsts[piece], place)
    return runs, firsts[:pieces]
