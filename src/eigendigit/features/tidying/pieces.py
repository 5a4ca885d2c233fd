"""Kernels that clear the pieces of ink that are no part of a crop's digit."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.features.tidying.ruling import SMALL_DIGIT, box_of

_SCRAP = 0.2  # of the digit's ink
_LONG_EDGE = 0.25  # of the crop: so long a piece at its edge is the part of a line that shows
_SMALLEST_DIGIT = 0.3  # of the crop: a smaller piece may lie inside the digit
_OUTER = 0.02  # the mean centrality of ink that keeps to the crop's outer eighth
_LONGER = 1.5  # than the digit is large: no part of it, such as the bar of a 5
_DASHES = 4  # with the digit, more pieces than a broken stroke leaves
_FEW, _SCATTERED = 8, 0.15  # more pieces, with this share of the digit's central ink, are noise
_FLAT = 0.25  # of its length: the most that a wavy or slanting underline rises
_VISIBLE, _STRONG = 0.06, 0.4  # of the strongest ink: a notebook's ruling lies between
_FAR, _NEAR = (
    2.2,
    0.15,
)  # of the strong ink's size: how far such ruling runs, and the digit's fringe
_TOP, _BOTTOM, _LEFT, _RIGHT, _MASS, _CENTRAL = range(6)  # what is known of each piece


@kernel
def _label(ink: Array) -> tuple[Array, Array]:
    """Each pixel's piece, from 1 up, and a row of facts for each piece."""
    height, width = ink.shape
    pieces, queue = np.zeros((height, width), np.int32), np.empty((ink.size, 2), np.int32)
    facts, count = np.zeros(((height + 1) * (width + 1) // 4 + 1, 6)), 0
    for top in range(height):
        for left in range(width):
            if ink[top, left] <= 0 or pieces[top, left]:
                continue
            count, done, found = count + 1, 0, 1
            queue[0, 0], queue[0, 1], pieces[top, left] = top, left, count
            piece = facts[count]
            piece[_TOP], piece[_LEFT] = top, left
            while done < found:
                y, x, done = queue[done, 0], queue[done, 1], done + 1
                piece[_BOTTOM], piece[_RIGHT] = (
                    max(piece[_BOTTOM], y + 1),
                    max(piece[_RIGHT], x + 1),
                )
                piece[_LEFT], piece[_MASS] = min(piece[_LEFT], x), piece[_MASS] + ink[y, x]
                central = 16 * y * (height - 1 - y) * x * (width - 1 - x) / (height * width) ** 2
                piece[_CENTRAL] += ink[y, x] * central**4
                for v in range(max(y - 1, 0), min(y + 2, height)):
                    for u in range(max(x - 1, 0), min(x + 2, width)):
                        if ink[v, u] > 0 and not pieces[v, u]:
                            queue[found, 0], queue[found, 1], pieces[v, u] = v, u, count
                            found += 1
    return pieces, facts[: count + 1]


@kernel
def _at_edge(piece: Array, height: int, width: int) -> bool:
    return not (piece[_TOP] and piece[_LEFT] and piece[_BOTTOM] < height and piece[_RIGHT] < width)


@kernel
def _is_line(piece: Array, digit: Array, height: int, width: int) -> bool:
    """Whether it lies along the crop's edge, round the digit or under it, straight or not."""
    tall, wide = piece[_BOTTOM] - piece[_TOP], piece[_RIGHT] - piece[_LEFT]
    size = max(digit[_BOTTOM] - digit[_TOP], digit[_RIGHT] - digit[_LEFT])
    if _at_edge(digit, height, width) or size < min(
        _SMALLEST_DIGIT * min(height, width), SMALL_DIGIT
    ):
        return False
    if wide >= _LONGER * size and tall <= _FLAT * wide:
        return True
    if _at_edge(piece, height, width) and max(tall / height, wide / width) >= _LONG_EDGE:
        return bool(piece[_CENTRAL] <= _OUTER * piece[_MASS])
    if piece[_LEFT] > digit[_LEFT] + 1 or piece[_RIGHT] < digit[_RIGHT] - 1:
        return False
    around = piece[_TOP] < digit[_TOP] and piece[_BOTTOM] > digit[_BOTTOM]
    under = piece[_BOTTOM] > digit[_BOTTOM] and tall <= _FLAT * wide and wide >= 0.75 * size
    return bool(around or under)


@kernel
def clear_faint_ruling(ink: Array) -> bool:
    """If faint ink runs far past the strong ink, clear it outside that. Says whether it did."""
    (top, bottom, left, right), faint = box_of(ink, _STRONG), box_of(ink, _VISIBLE)
    size = max(bottom - top, right - left)
    if size < SMALL_DIGIT or max(faint[1] - faint[0], faint[3] - faint[2]) < _FAR * size:
        return False
    near = _NEAR * size
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] *= top - near <= y < bottom + near and left - near <= x < right + near
    return True


@kernel
def clear_pieces(ink: Array) -> int:
    """Clear the lines and scraps round the most central piece. Gives how many lines there were.

    Where scraps are much of the ink, they stay: noise must not be trimmed to look like a digit.
    """
    (pieces, facts), (height, width) = _label(ink), ink.shape
    main, lines, kept = 0, 0, np.ones(len(facts), np.bool_)
    for i in range(1, len(facts)):
        main = i if facts[i, _CENTRAL] >= facts[main, _CENTRAL] else main
    rest = facts[0]  # all the other pieces as one, as the dashes of a line are
    rest[_TOP], rest[_LEFT] = height, width
    for i in range(1, len(facts)):
        for fact in range(6 if i != main else 0):
            old, new = rest[fact], facts[i, fact]
            first = fact in (_TOP, _LEFT)
            rest[fact] = old + new if fact >= _MASS else min(old, new) if first else max(old, new)
    flat = rest[_BOTTOM] - rest[_TOP] <= _FLAT * (rest[_RIGHT] - rest[_LEFT])
    if len(facts) > _DASHES and flat and _is_line(rest, facts[main], height, width):
        lines += 1
    elif len(facts) > _FEW and rest[_CENTRAL] > _SCATTERED * facts[main, _CENTRAL]:
        return 0
    for i in range(1, len(facts)):
        line = i != main and _is_line(facts[i], facts[main], height, width)
        scrap = _at_edge(facts[i], height, width) or facts[i, _MASS] < _SCRAP * facts[main, _MASS]
        kept[i], lines = i == main or not (line or scrap), lines + line
    for y in range(height):
        for x in range(width):
            ink[y, x] *= kept[pieces[y, x]]
    return lines
