"""What teaching on a set's even rows does for its odd rows, and to the European digits."""

from collections.abc import Iterator

import eigendigit as ed
from benchmarks.gate import sets
from benchmarks.gate.measure import outcomes
from benchmarks.gate.scoring import COLUMNS, cells, score
from benchmarks.harness import system, table, timed
from eigendigit.data.pictures import load_picture


def figures(name: str, model: object = None) -> list[object]:
    european = cells(score(outcomes("european-digits", "test", model=model)))
    return [*cells(score(outcomes(name, "test", model=model))), european[COLUMNS.index("Right")]]


def rows() -> Iterator[list[object]]:
    for name in ("cheque-amounts", "register-cells"):
        lessons = sets.crops(name, "development")
        yield [name, 0, "", *figures(name)]
        for pairs in (sets.sample(lessons, 20), lessons):
            pictures = ((load_picture(path), text) for path, text in pairs)
            result, taken = timed(lambda pictures=pictures: ed.teach(pictures))
            yield [name, len(pairs), f"{taken:.0f} s", *figures(name, result.reader)]


if __name__ == "__main__":
    print(system())
    table(["Set", "Taught on", "Time", *COLUMNS, "European digits right"], rows())
