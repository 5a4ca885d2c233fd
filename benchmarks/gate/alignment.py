"""Which field of a page answers which label, when rows or columns may be missing or extra."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np

import eigendigit as ed
from benchmarks.gate.scoring import ILLEGIBLE, NO_NUMBER

Pairs = list[tuple[int, int]]
Row = Sequence[ed.Field]

# What any pair is worth, where equal texts are worth 1: a wholly misread field is then wrong,
# rather than one missed and one invented.
_ANY_PAIR = 0.05


def align(truth: Sequence[Sequence[str]], fields: Row) -> dict[tuple[int, int], ed.Field]:
    """The field for each label that has one, by the label's row and column counted from 0.

    Rows are paired in order, so that their texts are most alike, and so are the fields within
    them. In a table all rows then share one pairing of the columns, so a number that has slipped
    into the next column is wrong.
    """
    by_row = defaultdict(list)
    for field in sorted(fields, key=lambda f: (f.table or 0, f.row, f.column)):
        by_row[field.table, field.row].append(field)
    rows = list(by_row.values())

    def pair_rows(pair_cells: Callable[[Sequence[str], Row], Pairs]) -> Pairs:
        def worth(labels: Sequence[str], row: Row) -> float:
            return sum(_likeness(labels[i], row[j].text) for i, j in pair_cells(labels, row))

        return _best_pairs(np.array([[worth(labels, row) for row in rows] for labels in truth]))

    def freely(labels: Sequence[str], row: Row) -> Pairs:
        return _best_pairs(_likenesses(labels, row))

    size = max(map(len, truth)), max((field.column for field in fields), default=0)
    votes: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(size))
    for i, j in pair_rows(freely):
        if table := rows[j][0].table:
            places = [field.column - 1 for field in rows[j]]
            votes[table][: len(truth[i]), places] += _likenesses(truth[i], rows[j])
    columns = {table: _best_pairs(worth) for table, worth in votes.items()}

    def by_columns(labels: Sequence[str], row: Row) -> Pairs:
        if row[0].table is None:
            return freely(labels, row)
        places = {field.column - 1: place for place, field in enumerate(row)}
        shared = columns.get(row[0].table, [])
        return [(i, places[j]) for i, j in shared if i < len(labels) and j in places]

    return {
        (i, label): rows[j][place]
        for i, j in pair_rows(by_columns)
        for label, place in by_columns(truth[i], rows[j])
    }


def _likenesses(labels: Sequence[str], row: Row) -> np.ndarray:
    return np.array([[_likeness(label, field.text) for field in row] for label in labels])


@lru_cache(100_000)
def _likeness(label: str, text: str) -> float:
    if label in (ILLEGIBLE, NO_NUMBER):
        return _ANY_PAIR
    return _ANY_PAIR + SequenceMatcher(None, label, text).ratio()


def _best_pairs(worth: np.ndarray) -> Pairs:
    """The pairs (row, column), rising in both, of the greatest total (Needleman and Wunsch)."""
    best = np.zeros((worth.shape[0] + 1, worth.shape[1] + 1))
    for i, row in enumerate(worth):
        best[i + 1, 1:] = np.maximum.accumulate(np.maximum(best[i, 1:], best[i, :-1] + row))
    pairs, (i, j) = [], worth.shape
    while i and j:
        if best[i, j] == best[i - 1, j]:
            i -= 1
        elif best[i, j] == best[i, j - 1]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]
