"""Which cells of a table hold words: its headings, and its columns of names, grades or remarks.

One cell cannot say. A scrawled number looks like a word and must be checked, and a grade B looks
like an 8 and must not be `ok`. So the row or the column decides what is likely there.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import dropwhile
from typing import NamedTuple

from eigendigit.fields.alphabet import DIGITS
from eigendigit.reading.checking import Found
from eigendigit.recognition.symbols import OTHER

_FEWEST, _FEWEST_FURTHER_DOWN = 2, 3  # words in a line of words; and in a row below some numbers
_PLAIN = 1 / 3  # of such a line's words, the share with no figure: 5kg and 7% are numbers
_LETTERS = frozenset("0158")  # as the grades O, I, S and B read: in a column, half a vote each
_ERRS = 0.02  # the least chance that the reader takes a word for a number, or the reverse
_WORD_ODDS = 2  # at which a cell of such a line is a word. With less, a person must look
_MOST_ODDS = 12  # that a line gives, so that a clear number is no word however long the line is
_COUNTING, _COUNTING_ALONE = 3, 5  # headings such as 1, 2, 3, beside a word and without one
_IN_STEP = 2 / 3  # the share of such headings that are read right
_SURE = 0.9  # the chance of letters alone that is enough outside a table, where no line helps


class Words(NamedTuple):
    """Sets of a table's cells, as indices."""

    words: set[int]
    among_words: set[int]  # they read as numbers, where words are expected
    headings: set[int]  # numbers that name their columns


def is_loose_word(found: Found) -> bool:
    return _lettering(found, 0) > _SURE


def find_words(cells: Mapping[int, Found], numeric: Container[int | None]) -> Words:
    """The words of one table. The columns in `numeric` are known to hold numbers."""
    table = _Table({i: cell for i, cell in cells.items() if cell.seen})
    table.take_columns(numeric)
    table.take_headings()
    table.take_further_rows()
    return table.found


def _lettering(found: Found, figures: int) -> float:
    """The chance that its ink is letters, with at most so many figures: Zoe may read as 7oe."""
    shares = found.seen.verdict.shares if found.seen else {}
    return sum(
        share
        for text, share in shares.items()
        if OTHER in text and sum(map(text.count, DIGITS)) <= figures
    )


class _Table:
    """The cells that have ink. A dash or a cross is neither word nor number, and has no vote."""

    def __init__(self, cells: Mapping[int, Found]) -> None:
        self.found = Words(set(), set(), set())
        self._cells, self._taken = cells, set[int]()
        chances = {i: (_lettering(at, 0), _lettering(at, 1)) for i, at in cells.items()}
        self._wordiness = {i: sum(pair) / 2 for i, pair in chances.items()}
        self._plain = {i for i, (plain, _) in chances.items() if plain > 0.5}
        self._lettered = {i for i, (_, lettered) in chances.items() if lettered > 0.5}
        self._numbers = {i for i, at in cells.items() if at.reading.text} - self._lettered
        rows, self._columns = defaultdict(set), defaultdict(set)
        for i, cell in cells.items():
            rows[cell.row].add(i)
            self._columns[cell.column].add(i)
        self._rows = [rows[number] for number in sorted(rows)]

    def take_columns(self, numeric: Container[int | None]) -> None:
        """The rows above the first number have no vote: they would outvote a short column."""
        body = set[int]().union(*dropwhile(self._numbers.isdisjoint, self._rows))
        for number, column in self._columns.items():
            alike = sum(self._cells[i].reading.text in _LETTERS for i in column & self._numbers)
            if number not in numeric and self._holds_words(column & body, _FEWEST, alike / 2):
                self._take(column)

    def take_headings(self) -> None:
        """The rows at the top that name the other columns, and any sparse ones above those."""
        names = set(self._taken)
        width = sum(not column & names for column in self._columns.values())
        above, first, is_named = set[int](), True, False
        for whole in self._rows:
            if not (row := whole - names):
                continue
            if is_named and whole & names:  # a name under the heading of the names
                break
            if first:
                fewest = _FEWEST_FURTHER_DOWN if above & self._numbers else min(_FEWEST, width)
                is_heading = self._holds_words(row, fewest, 0.5)  # a tie is enough
            else:
                is_heading = self._holds_words(row, _FEWEST) and not self._has_sure_number(row)
            if counting := self._counting(row, bool(above)):
                self._take_counting(row, counting)
            elif is_heading:
                self._take(row)
            elif first and len(row) < width / 2:
                above |= row
                continue
            else:
                break
            self.found.words.update(above & self._plain)
            self.found.among_words.update(above - self._plain)
            self._taken |= above
            first, is_named = False, is_named or bool(whole & names)

    def take_further_rows(self) -> None:
        """Headings that come again. Among numbers, a word with a figure may be a correction."""
        for row in [whole - self._taken for whole in self._rows]:
            words = row & self._plain
            others = {i for i in row - words if i in self._numbers or i in self._lettered}
            is_most = len(words) >= max(_FEWEST_FURTHER_DOWN, len(others) + 1)
            if is_most and not self._has_sure_number(row):
                self._take(row - others)
                self.found.among_words.update(others)

    def _holds_words(self, line: set[int], fewest: int, lead: float = 0) -> bool:
        words, numbers = len(line & self._lettered), len(line & self._numbers)
        is_plain = len(line & self._plain) >= _PLAIN * words
        return words >= fewest and words + lead > numbers and is_plain

    def _has_sure_number(self, row: Iterable[int]) -> bool:
        return any(i in self._numbers and not self._cells[i].reading.doubts for i in row)

    def _take(self, line: set[int]) -> None:
        """Part a line of words into those, and the cells that may be numbers all the same."""
        prior = min((len(line & self._lettered) + 1) / (len(line & self._numbers) + 1), _MOST_ODDS)
        for i in line:
            odds = prior * (self._wordiness[i] + _ERRS) / (1 - self._wordiness[i] + _ERRS)
            is_word = odds > _WORD_ODDS or not (i in self._numbers or i in self._lettered)
            (self.found.words if is_word else self.found.among_words).add(i)
        self._taken |= line

    def _counting(self, row: set[int], is_under_a_title: bool) -> set[int]:
        """The cells that count up, if they make the row a heading. Marks may run 11, 12, 13 too."""
        texts = {i: text for i in row if (text := self._cells[i].reading.text).isdecimal()}
        steps = defaultdict(set)
        for i, text in texts.items():
            steps[int(text) - self._cells[i].column].add(i)
        counting: set[int] = max(steps.values(), key=len, default=set())
        may_head = is_under_a_title or any(int(texts[i]) == 1 for i in counting)
        fewest = _COUNTING if row & self._plain else _COUNTING_ALONE if may_head else math.inf
        return (
            counting if len(counting) >= max(fewest, _IN_STEP * len(row & self._numbers)) else set()
        )

    def _take_counting(self, row: set[int], counting: set[int]) -> None:
        """Q1, Q2 and Q3 read as 01, 02 and 03. Padded numbers would come to a 10."""
        is_lettered = all(self._cells[i].reading.text[0] == "0" for i in counting)
        (self.found.words if is_lettered else self.found.headings).update(counting)
        self.found.words.update(row - counting - self._numbers)
        self.found.among_words.update(row & self._numbers - counting)
        self._taken |= row
