"""Running `eigendigit read`: following the pages, stopping cleanly, and writing the results."""

import os
import signal
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import typer

from eigendigit.base.errors import InputError
from eigendigit.base.files import atomic_write
from eigendigit.base.outputs import check_output
from eigendigit.base.progress import report
from eigendigit.cli.console import notice, showing_progress
from eigendigit.cli.outputs import RESULTS

if TYPE_CHECKING:
    from eigendigit.export.folders import OverlayFolder
    from eigendigit.fields.field import Field
    from eigendigit.reading.job import Job, Render
    from eigendigit.reading.results import Page

_ENDINGS = {".txt": "text", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".xlsx": "xlsx"}


class Outputs(NamedTuple):
    """What the options ask to have written. Without a `file`, the results are printed."""

    file: Path | None
    format: str
    stack: bool
    overlay: Path | None
    debug: Path | None
    force: bool


def read_files(
    files: list[str], job: "Job", outputs: Outputs, used: list[Path], scheduler: str | None
) -> None:
    """Read files and folders. `used` are the files behind the job, which no output may replace."""
    from eigendigit.data.inputs import find_inputs
    from eigendigit.reading.read import processes_for, read_pages

    inputs = list(find_inputs(files))
    used = used + [Path(source) for _, source in inputs if isinstance(source, str | Path)]
    if outputs.file:
        check_output(outputs.file, RESULTS[outputs.format], used, outputs.force)
    render, folders = _drawing(outputs.overlay, outputs.debug, job.layout, used)
    batch = _Batch(len(inputs), folders)
    pages = read_pages(inputs, replace(job, render=render), processes_for(inputs), scheduler)
    with closing(batch.follow(pages)) as fields, batch.catching_stops():
        _write(fields, outputs.file, outputs.format, job.layout, outputs.stack, batch)
    batch.conclude(outputs.file)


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


def choose_format(asked: str | None, output: Path | None) -> str:
    by_ending = _ENDINGS.get(output.suffix.lower()) if output else "text"
    if output and asked and by_ending not in (None, "text", asked):
        raise InputError(f"--format {asked} does not match the ending of {output}.")
    chosen = asked or by_ending
    if chosen is None:
        raise InputError(f"End {output} in .xlsx, .csv, .jsonl or .txt, or give --format.")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown here. Name a file with -o.")
    return str(chosen)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
