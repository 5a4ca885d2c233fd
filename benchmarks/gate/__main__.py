"""Score the reader on every labelled set of real paper."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.gate import floors, peer, sets
from benchmarks.gate.failures import write_sheets
from benchmarks.gate.measure import outcomes
from benchmarks.gate.scoring import COLUMNS, Score, cells, score
from benchmarks.harness import table


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.gate", description=__doc__)
    add = parser.add_argument
    add("sets", nargs="*", metavar="SET", help=f"all by default: {', '.join(sets.NAMES)}")
    add("--half", choices=sets.HALVES, default="development")
    add("--sample", type=int, metavar="N", help="at most N pictures of a set, evenly spaced")
    add("--model", type=Path, metavar="FILE", help="a reader other than the bundled one")
    add("--failures", type=Path, metavar="FOLDER", help="write contact sheets of the failures")
    add("--peer", action="store_true", help="also score RapidOCR on the crops")
    add("--json", action="store_true", help="print the counts as JSON")
    add("--raise-floors", action="store_true", help="tighten CI's floors to the bundled reader")
    options = parser.parse_args()
    if unknown := set(options.sets) - set(sets.NAMES):
        parser.error(f"there is no set {min(unknown)}; choose from {', '.join(sets.NAMES)}")
    if options.sample is not None and options.sample < 1:
        parser.error("a sample has at least one picture")
    if options.raise_floors and (options.model or options.sample or options.half != "development"):
        parser.error("the floors are for the bundled reader, on their own sample")
    options.sets = options.sets or sets.NAMES
    return options


def results(options: argparse.Namespace) -> Iterator[tuple[str, Score, float | None]]:
    """Each set's name and score, and the share that the peer reads rightly."""
    for name in options.sets:
        found = outcomes(name, options.half, options.sample, options.model)
        if options.failures:
            write_sheets(found, options.failures, name)
        compare = options.peer and name in sets.CROPS
        share = peer.share_right(name, options.half, options.sample) if compare else None
        yield name, score(found), share


def main() -> None:
    options = parse()
    if options.raise_floors:
        short = [f"{name}, {line}" for name in options.sets for line in floors.raise_floor(name)]
        sys.exit("\n".join(short) or 0)
    elif options.json:
        counts = {name: {**s._asdict(), "peer": share} for name, s, share in results(options)}
        print(json.dumps(counts, indent=2))
    else:
        header = ["Set", *COLUMNS, *(["RapidOCR right"] if options.peer else [])]
        rows = (
            [name, *cells(total), "" if share is None else f"{share:.1%}"][: len(header)]
            for name, total, share in results(options)
        )
        table(header, rows)


main()
