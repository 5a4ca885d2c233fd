"""What teaching on a set's even rows does for its odd rows, and to the European digits."""

from collections.abc import Iterator

import eigendigit as ed
from benchmarks.harness import system, table, timed
from benchmarks.reading_accuracy import COLUMNS, examples, score
from eigendigit.data.pictures import load_picture


def rows() -> Iterator[list[object]]:
    european = examples("european-digits")
    untaught = score(european)[1]
    for name in ("cheque-amounts", "register-cells"):
        lessons, held_out = examples(name, development=True), examples(name)
        yield [name, 0, "", *score(held_out), untaught]
        for pairs in (lessons[:: len(lessons) // 20][:20], lessons):
            pictures = ((load_picture(path), text) for path, text in pairs)
            result, taken = timed(lambda pictures=pictures: ed.teach(pictures))
            figures = *score(held_out, result.reader), score(european, result.reader)[1]
            yield [name, len(pairs), f"{taken:.0f} s", *figures]


if __name__ == "__main__":
    print(system())
    table(["Set", "Taught on", "Time", *COLUMNS, "European digits right"], rows())
