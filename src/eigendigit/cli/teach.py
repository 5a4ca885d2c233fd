"""eigendigit teach"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from eigendigit.base.errors import InputError
from eigendigit.base.files import check_output
from eigendigit.cli.console import notice, showing_progress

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
) -> None:
    """Adapt the reader to your own handwriting and paper."""
    from eigendigit.base.arrays import Array
    from eigendigit.data.pictures import load_picture
    from eigendigit.datasets.labels_file import Labelled, read_labels_file
    from eigendigit.learning import teaching
    from eigendigit.recognition.reader import BUNDLED, load_reader

    rows = read_labels_file(labels)
    check_output(output, [labels, model or BUNDLED, *(row.path for row in rows)])
    if len(rows) > teaching.MAX_EXAMPLES:
        raise InputError(
            f"{labels} has {len(rows):,} rows. Teaching takes at most {teaching.MAX_EXAMPLES:,}."
        )

    def example(row: Labelled) -> tuple[Array, str]:
        try:
            return load_picture(row.path), row.text
        except InputError as error:
            raise InputError(f"{labels}, row {row.row}: {error}") from error

    with showing_progress():
        result = teaching.teach(map(example, rows), load_reader(model))
    result.reader.save(output)

    unread, doubted = ([rows[i].row for i in part] for part in (result.unread, result.doubted))
    _mention(unread, "the text is no number, or no writing was found")
    _mention(doubted, "the text does not seem to match the picture")
    print(f"Read rightly, of {result.count:,} examples, each while it was held back:")
    print(f"  before teaching  {result.before:6.1%}\n  after teaching   {result.after:6.1%}")
    if result.after < result.before:
        print("The result is no better, so only the confidence was changed.")
    elif not result.better:
        print("The result is no better on these examples. Those that it misreads teach it most.")
    notice(f"Wrote {output}. Use it with: eigendigit read --model {output} FILE")


def _mention(rows: Sequence[int], cause: str) -> None:
    if rows:
        more = f" and {len(rows) - _LISTED:,} more" if len(rows) > _LISTED else ""
        listed = ", ".join(map(str, rows[:_LISTED]))
        notice(f"Left out row{'s' * (len(rows) > 1)} {listed}{more}: {cause}.")
