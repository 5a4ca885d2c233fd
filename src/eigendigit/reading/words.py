"""Which cells of a table hold words: its headings, and its columns of names, grades or remarks.

One cell cannot say. A scrawled number looks like a word and must be checked, and a grade B looks
like an 8 and must not be `ok`. So the row or the column decides what is likely there.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from eigendigit.fields.alphabet import figures_of
from eigendigit.reading.checking import Found
from eigendigit.recognition.symbols import OTHER

_MAJORITY = 0.5  # of a line's cells with words or numbers: more words make it a line of words
_FEWEST, _FEWEST_FURTHER_DOWN = 2, 3  # words in such a line; and in a row below the first numbers
_ERRS = 0.02  # the least chance that the reader takes a word for a number, or the reverse
_WORD_ODDS = 2  # at which a cell of such a line is a word. With less, a person must look
_COUNTING = 3  # headings such as 1, 2, 3: fewer may follow each other by chance
_SURE = 0.9  # the wordiness that is enough outside a table, where no line helps


class Words(NamedTuple):
    """Sets of a table's cells, as indices."""

    words: set[int]
    among_words: set[int]  # they read as numbers, where words are expected
    headings: set[int]  # numbers that name their columns


def wordiness(found: Found) -> float:
    """The chance that its ink is letters, with no more than one of them taken for a figure."""
    shares = found.seen.verdict.shares if found.seen else {}
    return sum(p for text, p in shares.items() if OTHER in text and len(figures_of(text)) < 2)


def is_loose_word(found: Found) -> bool:
    return wordiness(found) > _SURE


def find_words(cells: Mapping[int, Found], numeric: Container[int | None]) -> Words:
    """The words of one table. The columns in `numeric` are known to hold numbers."""
    inked = {i: wordiness(cell) for i, cell in cells.items() if cell.seen}
    # A dash or a cross says nothing about what its line holds.
    votes = {i: p > 0.5 for i, p in inked.items() if p > 0.5 or cells[i].reading.text}
    rows, columns = defaultdict(list), defaultdict(list)
    for i in inked:
        rows[cells[i].row].append(i)
        columns[cells[i].column].append(i)
    found = Words(set(), set(), set())

    def untaken(line: Iterable[int]) -> list[int]:
        return [i for i in line if i not in found.words and i not in found.among_words]

    def take(line: Iterable[int], fewest: int) -> bool:
        line = untaken(line)
        words, numbers = (sum(votes.get(i) is kind for i in line) for kind in (True, False))
        if words < fewest or words <= _MAJORITY * (words + numbers):
            return False
        prior = (words + 1) / (numbers + 1)
        for i in line:
            odds = prior * (inked[i] + _ERRS) / (1 - inked[i] + _ERRS)
            (found.words if odds > _WORD_ODDS or i not in votes else found.among_words).add(i)
        return True

    for row in rows.values():  # headings would outvote a short column's numbers
        if any(votes.get(i) is False for i in row) or not take(row, _FEWEST):
            break
    for number, column in columns.items():
        if number not in numeric:
            take(column, _FEWEST)
    others = {cells[i].column for i in untaken(inked)}
    at_top = True
    for row in map(untaken, rows.values()):
        numbers = [i for i in row if votes.get(i) is False]
        if at_top and len(numbers) < len(row) and _counts(cells[i] for i in numbers):
            found.headings.update(numbers)
            found.words.update(set(row) - set(numbers))
        elif row and not take(row, min(_FEWEST, len(others)) if at_top else _FEWEST_FURTHER_DOWN):
            at_top = False
    return found


def _counts(cells: Iterable[Found]) -> bool:
    texts = [cell.reading.text for cell in cells]
    whole = len(texts) >= _COUNTING and all(text.isdecimal() for text in texts)
    return whole and all(int(b) - int(a) == 1 for a, b in pairwise(texts))
