"""eigendigit read: the options, and the job that they describe."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eigendigit.base.errors import InputError
from eigendigit.cli.batch import Outputs, choose_format, read_files
from eigendigit.cli.outputs import ForceOption

Layout = StrEnum("Layout", "page number table")
DecimalMark = StrEnum("DecimalMark", "point comma")
Format = StrEnum("Format", "text jsonl csv xlsx")


def read(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Photos, scans, PDFs, or folders of them."),
    ],
    layout: Annotated[
        Layout,
        typer.Option(
            case_sensitive=False, help="Lines of numbers, one number an image, or ruled tables."
        ),
    ] = Layout.page,
    form: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FORM.toml", help="The form that the pages are copies of. Repeatable."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Write to this file.")
    ] = None,
    format_: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="[default: by the ending of -o]"),
    ] = None,
    force: ForceOption = False,
    stack: Annotated[
        bool, typer.Option("--stack", help="In .xlsx, put like tables together in one sheet.")
    ] = False,
    overlay: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Draw what was found on each page.")
    ] = None,
    debug: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Draw each stage of finding the numbers.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model that `teach` wrote.")] = None,
    pattern: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="What numbers look like: '#####' is five digits."),
    ] = None,
    range_: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="LOW..HIGH", help="The values to expect, such as 0..100."),
    ] = None,
    allowed: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="The values to expect: 12,15,18 or FILE or FILE:COLUMN."),
    ] = None,
    total_row: Annotated[
        list[str] | None,
        typer.Option(metavar="ROW", help="The row that adds up each column: last, 14 or 14=2-13."),
    ] = None,
    total_column: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The column that adds up each row: last, 7 or 7=2-6."),
    ] = None,
    decimal: Annotated[
        DecimalMark | None,
        typer.Option(case_sensitive=False, help="The decimal mark, where 1.250 is ambiguous."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster.")
    ] = None,
) -> None:
    """Read the handwritten numbers in photos, scans and PDFs.

    To give columns a rule of their own, put their numbers first, and repeat the option:
    --allowed 1=roster.csv --range 2-5=0..10 --range 6=0..40
    """
    chosen = choose_format(format_, output)
    if stack and (chosen, layout) != ("xlsx", "table"):
        raise InputError("--stack needs --layout table, and an .xlsx output.")
    if debug and form:
        raise InputError("--debug draws the stages of a layout. For a form, use --overlay.")

    from eigendigit.cli.compiling import announce_compiling
    from eigendigit.fields.rule_options import parse_rules
    from eigendigit.fields.sums import parse_totals
    from eigendigit.reading.job import Job

    announce_compiling()
    used = [model] if model else []
    rules = parse_rules(pattern or [], range_ or [], allowed or [], lambda a: _values(a, used))
    totals = parse_totals(total_row, total_column)
    mark = decimal and decimal.value
    job = Job.of(layout.value, rules, model, totals=totals, decimal=mark, forms=form)
    used += [file for one in job.forms for file in one.files]
    read_files(files, job, Outputs(output, chosen, stack, overlay, debug, force), used, scheduler)


def _values(argument: str, used: list[Path]) -> list[str]:
    """The values of --allowed: typed out, or in FILE, or in FILE:COLUMN."""
    from eigendigit.fields.roster import read_roster
    from eigendigit.fields.rule_options import roster_named, split_values

    if not (roster := roster_named(argument)):
        return split_values(argument)
    used.append(Path(roster[0]))
    return read_roster(*roster)
