"""What the rest of a page says about each field: its words, hand, columns and totals."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby

from eigendigit.base.errors import InputError
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.sums import sums_among
from eigendigit.reading.checking import Found
from eigendigit.reading.columns import Column, weigh_column
from eigendigit.reading.job import Job
from eigendigit.reading.totals import weigh_sums
from eigendigit.reading.words import find_words, is_loose_word
from eigendigit.recognition.hand import in_one_hand
from eigendigit.recognition.judging import Reading

_WORD = Reading(is_word=True)
_FEWEST = 3  # numbers in a column that is evidence, and odd ones in a row that is of its own kind


def in_context(found: Sequence[Found], job: Job) -> list[Found]:
    """A page's fields, which were each read alone, in the light of each other."""
    _check_lines_exist(found, job)
    readings = [at.reading for at in found]
    tables = _grouped(range(len(found)), [at.table or 0 for at in found])
    loose = tables.pop(0, [])
    apart = {i for table in tables.values() for i in _mark_words(found, table, readings, job)}
    for i in loose if tables else ():
        readings[i] = _WORD if is_loose_word(found[i]) else readings[i]
    _weigh_digits(found, readings, job)
    for table in tables.values():
        _weigh_columns(found, [i for i in table if i not in apart], readings, job)
    if not tables and len({len(list(line)) for _, line in groupby(at.row for at in found)}) == 1:
        _weigh_columns(found, loose, readings, job)  # lines of one length are a list
    sums = sums_among(found, readings, job.totals, job.decimal)
    readings = weigh_sums(readings, sums, job.decimal)
    return [
        at if reading is at.reading else replace(at, reading=reading)
        for at, reading in zip(found, readings, strict=True)
    ]


def _check_lines_exist(found: Sequence[Found], job: Job) -> None:
    """A rule or a total that nothing is held to would pass for one that everything keeps."""
    placed = [at for at in found if at.table or (at.seen and job.layout != "table")]
    asked = [("a rule for", "column", column) for column in job.rules if column]
    asked += [("a total with", total.line, total.furthest) for total in job.totals]
    for what, line, number in asked if placed else ():
        if number > (count := max(getattr(at, line) for at in placed)):
            plural = "s" * (count > 1)
            raise InputError(f"there is {what} {line} {number}, but only {count} {line}{plural}")


def _mark_words(
    found: Sequence[Found], table: list[int], readings: list[Reading], job: Job
) -> set[int]:
    """Change the readings of a table's words. Returns the cells that belong to no column."""
    words, among_words, headings = find_words({i: found[i] for i in table}, job.rules)
    for i in words:
        readings[i] = _WORD
    for i in among_words | headings:  # a column's rule is not for its heading
        if (seen := found[i].seen) and job.rule_of(found[i].column):
            readings[i] = reduce(Reading.doubted, found[i].of_place, job.reader.judge(seen))
        readings[i] = readings[i].doubted(Doubt.AMONG_WORDS if i in among_words else None)
    return among_words | headings


def _weigh_digits(found: Sequence[Found], readings: list[Reading], job: Job) -> None:
    seen = {i: at.seen for i, at in enumerate(found) if at.seen and _is_open(readings[i])}
    rules = [job.rule_of(found[i].column) for i in seen]
    weighed = in_one_hand([readings[i] for i in seen], [s.evidence for s in seen.values()], rules)
    for i, reading in zip(seen, weighed, strict=True):
        readings[i] = reading


def _is_open(reading: Reading) -> bool:
    """Whether it is a number that may be weighed. One that breaks its rule is shown as written."""
    return bool(reading.text and reading.chance) and Doubt.RULE not in reading.doubts


def _weigh_columns(
    found: Sequence[Found], cells: list[int], readings: list[Reading], job: Job
) -> None:
    """Weigh each number against its column or, in a row of years or totals, against its row."""
    numbers = [i for i in cells if _is_open(readings[i])]
    columns = _grouped(numbers, [found[i].column for i in numbers])
    rows = _grouped(numbers, [found[i].row for i in numbers])
    lines = _rows_apart(rows.values(), columns.values(), readings)
    apart = {i for row in lines for i in row}
    lines += [[i for i in column if i not in apart] for column in columns.values()]
    for line in lines:
        if len(line) >= _FEWEST:
            rules = [job.rule_of(found[i].column) for i in line]
            weighed = weigh_column([readings[i] for i in line], rules)
            for i, reading in zip(line, weighed, strict=True):
                readings[i] = reading


def _rows_apart(
    rows: Iterable[list[int]], columns: Iterable[list[int]], readings: list[Reading]
) -> list[list[int]]:
    """The rows that are mostly odd in their columns: at the top, or elsewhere by size alone."""
    odd, unlike = set[int](), set[int]()
    for cells in columns:
        column = Column([readings[i] for i in cells])
        odd.update(i for i in cells if column.is_rare(readings[i]))
        unlike.update(i for i in cells if not column.has_usual_ending(readings[i]))

    def is_most(row: list[int], cells: Collection[int]) -> bool:
        return sum(i in cells for i in row) >= max(_FEWEST, len(row) / 2)

    apart, at_top, sized = [], True, odd - unlike
    for row in rows:
        if is_most(row, odd if at_top else sized):
            apart.append(row)
        elif len(row) >= _FEWEST and not is_most(row, odd | unlike):
            at_top = False
    return apart


def _grouped(members: Iterable[int], keys: Iterable[int]) -> dict[int, list[int]]:
    groups = defaultdict(list)
    for member, key in zip(members, keys, strict=True):
        groups[key].append(member)
    return groups
