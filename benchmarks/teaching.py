"""What teaching on a set's development half does for its test half, and to the European digits."""

from collections.abc import Iterator

import eigendigit as ed
from benchmarks.gate import sets
from benchmarks.gate.measure import outcomes
from benchmarks.gate.scoring import COLUMNS, cells, score
from benchmarks.harness import system, table, timed

LESSONS = {"clinic-cells": (20, 300, 3000), "cheque-amounts": (302,), "register-cells": (640,)}
_SHOWN = COLUMNS[:4]


def figures(name: str, model: object) -> list[object]:
    own, european = (
        cells(score(outcomes(n, "test", model=model))) for n in (name, "european-digits")
    )
    return [*own[: len(_SHOWN)], european[COLUMNS.index("Right")]]


def rows() -> Iterator[list[object]]:
    for name, counts in LESSONS.items():
        for count in counts:
            pairs = sets.sample(sets.crops(name, "development"), count)
            result, taken = timed(lambda pairs=pairs: ed.teach(pairs))
            yield [name, f"{len(pairs):,}", f"{taken:.0f} s", *figures(name, result.reader)]


if __name__ == "__main__":
    print(system())
    table(["Set", "Taught on", "Time", *_SHOWN, "European digits right"], rows())
