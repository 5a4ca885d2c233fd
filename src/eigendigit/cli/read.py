"""eigendigit read"""

import os
import signal
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigendigit.base.errors import InputError
from eigendigit.base.files import atomic_write, check_output
from eigendigit.base.progress import report
from eigendigit.cli.console import notice, showing_progress

if TYPE_CHECKING:
    from eigendigit.export.folders import OverlayFolder
    from eigendigit.fields.field import Field
    from eigendigit.reading.job import Render
    from eigendigit.reading.results import Page

Layout = StrEnum("Layout", "page number table")
DecimalMark = StrEnum("DecimalMark", "point comma")
Format = StrEnum("Format", "text jsonl csv xlsx")
_ENDINGS = {".txt": "text", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".xlsx": "xlsx"}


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
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Write to this file.")
    ] = None,
    format_: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="[default: by the ending of -o]"),
    ] = None,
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
    chosen = _choose_format(format_, output)
    if stack and (chosen, layout) != ("xlsx", "table"):
        raise InputError("--stack needs --layout table, and an .xlsx output.")

    from eigendigit.cli.compiling import announce_compiling
    from eigendigit.data.inputs import find_inputs
    from eigendigit.fields.rule_options import parse_rules
    from eigendigit.fields.sums import parse_totals
    from eigendigit.reading.job import Job
    from eigendigit.reading.read import processes_for, read_pages

    announce_compiling()
    used = [model] if model else []
    rules = parse_rules(pattern or [], range_ or [], allowed or [], lambda a: _values(a, used))
    inputs = list(find_inputs(files))
    used += [Path(source) for _, source in inputs if isinstance(source, str | Path)]
    if output:
        check_output(output, used)
    totals = parse_totals(total_row, total_column)
    job = Job.of(layout.value, rules, model, totals=totals, decimal=decimal and decimal.value)
    render, folders = _drawing(overlay, debug, job.layout, used)
    batch = _Batch(len(inputs), folders)
    pages = read_pages(inputs, replace(job, render=render), processes_for(inputs), scheduler)
    with closing(batch.follow(pages)) as fields, batch.catching_stops():
        _write(fields, output, chosen, layout.value, stack, batch)
    batch.conclude(output)


def _drawing(
    overlay: Path | None, debug: Path | None, layout: str, inputs: list[Path]
) -> "tuple[Render | None, list[OverlayFolder]]":
    """What the job must make of each page for these two options, and where that is saved."""
    from eigendigit.export.folders import OverlayFolder
    from eigendigit.export.overlay import draw_overlay, overlay_images
    from eigendigit.reading.job import render_all

    renders: list[Render] = []
    folders = []
    if overlay:
        renders.append(draw_overlay)
        folders.append(OverlayFolder(overlay, inputs, overlay_images))
    if debug:
        from eigendigit.export.debug import keep_picture, stage_images

        renders.append(keep_picture)
        folders.append(OverlayFolder(debug, inputs, partial(stage_images, layout=layout)))
    return partial(render_all, renders) if renders else None, folders


class _Batch:
    """Follows a run of pages, and ends it early but cleanly, so that what is read gets written."""

    def __init__(self, files: int, overlays: "list[OverlayFolder]") -> None:
        self.files, self.overlays = files, overlays
        self.pages = 0
        self.statuses: Counter[str] = Counter()
        self.signal: int | None = None
        self.failure: Exception | None = None

    @property
    def has_results(self) -> bool:
        return self.pages > self.statuses["error"]

    @contextmanager
    def catching_stops(self) -> Iterator[None]:
        def stop(number: int, _: object) -> None:
            if self.signal or not self.pages:
                raise KeyboardInterrupt
            self.signal = number

        before = {kind: signal.signal(kind, stop) for kind in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for kind, handler in before.items():
                signal.signal(kind, handler)

    def follow(self, pages: "Generator[Page, None, None]") -> "Generator[list[Field], None, None]":
        files_begun = 0
        with ExitStack() as stack, closing(pages):
            try:
                for page in pages:
                    if not self.pages and max(self.files, page.count_in_file) > 1:
                        stack.enter_context(showing_progress())
                    files_begun += page.number == 1
                    self._count(page, files_begun - 1 + page.number / page.count_in_file)
                    yield page.fields
                    for folder in self.overlays:
                        folder.save(page)
                    if self.signal:
                        return
            except (InputError, OSError) as error:
                if not self.pages:
                    raise
                self.failure = error

    def _count(self, page: "Page", files_done: float) -> None:
        self.pages += 1
        self.statuses.update(field.status for field in page.fields)
        report(f"Read {_counted(self.pages, 'page')}", files_done, self.files)
        if page.error:
            where = f", page {page.number}" if page.count_in_file > 1 else ""
            notice(f"Error: cannot read {page.file}{where}: {page.error}.")

    def conclude(self, output: Path | None) -> None:
        if output or self.pages > 1 or self.signal:
            counts = ", ".join(
                f"{count:,} {status}" for status, count in self.statuses.most_common()
            )
            begin = "Stopped after" if self.signal or self.failure else "Read"
            saved = f" Wrote {output}." if output else ""
            notice(f"{begin} {_counted(self.pages, 'page')}: {counts}.{saved}")
        if self.failure:
            raise self.failure
        if self.signal or self.statuses["error"]:
            raise typer.Exit(128 + self.signal if self.signal else 1)


def _write(
    fields: "Iterator[list[Field]]",
    output: Path | None,
    format_: str,
    layout: str,
    stack: bool,
    batch: _Batch,
) -> None:
    from eigendigit.export.rows import write_pages
    from eigendigit.export.terminal import describe

    with ExitStack() as opened:
        stream = sys.stdout.buffer
        if output:
            stream = opened.enter_context(opened.enter_context(atomic_write(output)).open("wb"))
        if format_ != "text":
            write_pages(stream, fields, format_, stack)
        elif output or not sys.stdout.isatty():
            stream.writelines(text.encode() for text in describe(fields, layout, colour=False))
        else:
            for text in describe(fields, layout, colour=not os.environ.get("NO_COLOR")):
                # A progress bar takes over sys.stderr, and keeps what is printed there above it.
                is_beside_bar = sys.stderr is not sys.__stderr__
                print(text, end="", file=sys.stderr if is_beside_bar else sys.stdout, flush=True)
        stream.flush()
        if output and output.is_file() and output.stat().st_size and not batch.has_results:
            raise InputError(f"Nothing could be read, so {output} is left as it was.")


def _choose_format(asked: str | None, output: Path | None) -> str:
    by_ending = _ENDINGS.get(output.suffix.lower()) if output else "text"
    if output and asked and by_ending not in (None, "text", asked):
        raise InputError(f"--format {asked} does not match the ending of {output}.")
    chosen = asked or by_ending
    if chosen is None:
        raise InputError(f"End {output} in .xlsx, .csv, .jsonl or .txt, or give --format.")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown here. Name a file with -o.")
    return str(chosen)


def _values(argument: str, used: list[Path]) -> list[str]:
    """The values of --allowed: typed out, or in FILE, or in FILE:COLUMN."""
    from eigendigit.fields.roster import read_roster
    from eigendigit.fields.rule_options import roster_named, split_values

    if not (roster := roster_named(argument)):
        return split_values(argument)
    used.append(Path(roster[0]))
    return read_roster(*roster)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
