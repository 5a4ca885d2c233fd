"""eigendigit study"""

from pathlib import Path
from typing import Annotated

import typer

from eigendigit.cli.console import showing_progress
from eigendigit.cli.outputs import ForceOption
from eigendigit.cli.source import Scale, SourceArgument, SourceOptions, with_source_options


@with_source_options
def study(
    source: SourceArgument,
    options: SourceOptions,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the report.")
    ],
    test: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Test on this, and train on all the rest.")
    ] = None,
    train_size: Annotated[
        float | None,
        typer.Option(help="A count or a share, for a source with one split.  [default: 0.7]"),
    ] = None,
    scale: Annotated[
        Scale, typer.Option(help="minmax maps each pixel's training range to [-1, 1].")
    ] = Scale.none,
    rank: Annotated[int, typer.Option(min=1, help="The rank to look at in detail.")] = 15,
    margin: Annotated[float, typer.Option(min=0, help="The first stage's margin.")] = 0.1,
    digit: Annotated[
        str | None, typer.Option(help="The class to tell from the rest.  [default: the first]")
    ] = None,
    features: Annotated[int, typer.Option(min=1, help="How many random features.")] = 1000,
    max_side: Annotated[int, typer.Option(min=2, help="Shrink larger images to this.")] = 32,
    force: ForceOption = False,
) -> None:
    """Analyse a data set by every textbook method, and write a report."""
    from eigendigit.study.analyses import Study
    from eigendigit.study.report import check_report, write_report

    check_report(output, force=force)
    with showing_progress():
        analyses = Study(
            source,
            test=test,
            train_size=train_size,
            scale=scale,
            rank=rank,
            margin=margin,
            digit=digit,
            features=features,
            max_side=max_side,
            **options,
        )
        page = write_report(analyses, output, force=force)
    print(page)
