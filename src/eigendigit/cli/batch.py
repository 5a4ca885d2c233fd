"""Running `eigendigit read`: following the pages, stopping cleanly, and writing the results."""

import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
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
from eigendigit.cli.stopping import GRACE_SECONDS, Stop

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
    render, folders = _drawing(outputs, job.layout, used)
    pages = read_pages(inputs, replace(job, render=render), processes_for(inputs), scheduler)
    stop = Stop()
    batch = _Batch([item.name for item in inputs], folders, stop, is_printed=not outputs.file)
    try:
        with stop.listening(), closing(pages), batch.display:  # workers end after the saving
            _write(batch.follow(pages), outputs, job, batch)
    except KeyboardInterrupt:
        raise typer.Exit(128 + (stop.signal or signal.SIGINT)) from None
    batch.conclude(outputs.file)


def _drawing(
    outputs: Outputs, layout: str, inputs: list[Path]
) -> "tuple[Render | None, list[OverlayFolder]]":
    """What the job must make of each page for --overlay and --debug, and where that is saved."""
    from eigendigit.export.folders import OverlayFolder
    from eigendigit.export.overlay import draw_overlay, overlay_images
    from eigendigit.reading.job import render_all

    renders: list[Render] = []
    folders = []
    if outputs.overlay:
        renders.append(draw_overlay)
        folders.append(OverlayFolder(outputs.overlay, inputs, overlay_images, outputs.force))
    if outputs.debug:
        from eigendigit.export.debug import keep_picture, stage_images

        renders.append(keep_picture)
        stages = partial(stage_images, layout=layout)
        folders.append(OverlayFolder(outputs.debug, inputs, stages, outputs.force))
    return partial(render_all, renders) if renders else None, folders


class _Batch:
    """Follows a run of pages, and ends it early but cleanly, so that what is read gets written."""

    def __init__(
        self, files: list[str], overlays: "list[OverlayFolder]", stop: Stop, is_printed: bool
    ) -> None:
        self._files, self._overlays, self._stop = files, overlays, stop
        # Saving a file is never broken off. Printing may be, since its reader can stall for ever.
        self._patience_in_writing = GRACE_SECONDS if is_printed else None
        self.display = ExitStack()
        self._pages = self._files_begun = 0
        self._last: Page | None = None
        self._statuses: Counter[str] = Counter()
        self._failure: BaseException | None = None

    @property
    def has_results(self) -> bool:
        return self._statuses.total() > self._statuses["error"]

    def follow(self, pages: "Iterator[Page]") -> "Iterator[list[Field]]":
        """Each page's fields, and then an error field if any page is left unread."""
        try:
            for page in pages:
                self._stop.patience = self._patience_in_writing
                self._count(page)
                yield page.fields
                for folder in self._overlays:
                    folder.save(page)
                if self._stop.signal:
                    break
                self._stop.patience = GRACE_SECONDS
        except (Exception, KeyboardInterrupt) as error:
            if not self._pages:
                raise
            self._failure = error
        self._stop.patience = self._patience_in_writing
        if unread := self._unread():
            yield unread.fields

    def _count(self, page: "Page") -> None:
        if not self._pages and max(len(self._files), page.count_in_file) > 1:
            self.display.enter_context(showing_progress())
        self._pages, self._last = self._pages + 1, page
        self._files_begun += page.number == 1
        self._statuses.update(field.status for field in page.fields)
        done = self._files_begun - 1 + page.number / page.count_in_file
        report(f"Read {_counted(self._pages, 'page')}", done, len(self._files))
        if page.error:
            where = f", page {page.number}" if page.count_in_file > 1 else ""
            notice(f"Error: cannot read {page.file}{where}: {page.error.removesuffix('.')}.")

    def _unread(self) -> "Page | None":
        """The first page that was not reached, as an error that says how much is missing."""
        from eigendigit.reading.results import failed

        last, files = self._last, self._files[self._files_begun :]
        if last and last.number < last.count_in_file:
            file, number = last.file, last.number + 1
            missing = f"this file from page {number} of {last.count_in_file}"
        elif files:
            file, number, missing = files.pop(0), 1, "this file"
        else:
            return None
        missing += f" and the {_counted(len(files), 'file')} after it" if files else ""
        return failed(file, number, number, f"incomplete: reading stopped before {missing}")

    def conclude(self, output: Path | None) -> None:
        unread = self._unread()
        if output or self._pages > 1 or unread:
            counts = ", ".join(f"{count:,} {kind}" for kind, count in self._statuses.most_common())
            begin = "Stopped after" if unread else "Read"
            saved = f" Wrote {output}{', marked as incomplete' * bool(unread)}." if output else ""
            notice(f"{begin} {_counted(self._pages, 'page')}: {counts}.{saved}")
        if self._stop.signal and unread:
            raise typer.Exit(128 + self._stop.signal)
        if self._failure:
            raise self._failure
        if self._statuses["error"]:
            raise typer.Exit(1)


def _write(fields: "Iterator[list[Field]]", outputs: Outputs, job: "Job", batch: _Batch) -> None:
    from eigendigit.export.rows import write_pages
    from eigendigit.export.terminal import describe

    output, texts = outputs.file, partial(describe, fields, job.layout, forms=job.forms)
    with ExitStack() as opened:
        stream = sys.stdout.buffer
        if output:
            stream = opened.enter_context(opened.enter_context(atomic_write(output)).open("wb"))
        if outputs.format != "text":
            write_pages(stream, fields, outputs.format, outputs.stack, forms=job.forms)
        elif output or not sys.stdout.isatty():
            stream.writelines(text.encode() for text in texts(colour=False))
        else:
            for text in texts(colour=not os.environ.get("NO_COLOR")):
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
