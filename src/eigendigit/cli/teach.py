"""eigendigit teach"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from eigendigit.base.errors import InputError
from eigendigit.base.outputs import check_output
from eigendigit.cli.console import notice, showing_progress
from eigendigit.cli.outputs import READER, ForceOption

_LISTED = 10


def teach(
    labels: Annotated[
        Path,
        typer.Argument(
            metavar="LABELS.csv",
            help="Columns file and text: a picture of one number, and what it says.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write the new reader.")],
    model: Annotated[
        Path | None, typer.Option(help="A taught reader to go on from.  [default: the bundled one]")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Adapt the reader to your own handwriting and paper."""
    from eigendigit.datasets.labels_file import read_labels_file
    from eigendigit.reading import teaching
    from eigendigit.recognition.storage import BUNDLED

    rows = read_labels_file(labels)
    check_output(output, READER, [labels, model or BUNDLED, *(row.path for row in rows)], force)
    if len(rows) > teaching.MAX_EXAMPLES:
        raise InputError(
            f"{labels} has {len(rows):,} rows. Teaching takes at most {teaching.MAX_EXAMPLES:,}."
        )

    try:
        with showing_progress():
            result = teaching.teach(((row.path, row.text) for row in rows), model)
    except teaching.ExampleError as error:
        raise InputError(f"{labels}, row {rows[error.index].row}: {error.cause}.") from error
    result.reader.save(output)

    unread, doubted = ([rows[i].row for i in part] for part in (result.unread, result.doubted))
    _mention(unread, "the text is no number, or no writing was found")
    _mention(doubted, "the text does not seem to match the picture")
    print(f"Read rightly, of those of the {result.count:,} examples that were held back:")
    print(f"  before teaching  {result.before:6.1%}\n  after teaching   {result.after:6.1%}")
    if not (result.before or result.after):
        print("No text matches its picture, so nothing was changed. Have the rows slipped?")
    elif result.after < result.before:
        print("The result is no better, so only the confidence was changed.")
    elif not result.better:
        print("The result is no better on these examples. Those that it misreads teach it most.")
    notice(f"Wrote {output}. Use it with: eigendigit read --model {output} FILE")


def _mention(rows: Sequence[int], cause: str) -> None:
    if rows:
        more = f" and {len(rows) - _LISTED:,} more" if len(rows) > _LISTED else ""
        listed = ", ".join(map(str, rows[:_LISTED]))
        notice(f"Left out row{'s' * (len(rows) > 1)} {listed}{more}: {cause}.")
