"""The one reading path, which the library, the command and the web page share."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any, Literal

import cv2

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.parallel import map_on
from eigendigit.base.threads import on_threads, serial_blas, thread_count, with_serial_blas
from eigendigit.data.inputs import Input, find_inputs, pending_pages
from eigendigit.fields.field import Field
from eigendigit.fields.form_file import Forms
from eigendigit.fields.rules import Bounds, Rule
from eigendigit.fields.sums import Lines, parse_totals
from eigendigit.reading.batches import in_batches
from eigendigit.reading.form_checks import with_duplicates_flagged
from eigendigit.reading.job import Job, rules_of
from eigendigit.reading.pipeline import read_batch
from eigendigit.reading.results import Page
from eigendigit.recognition.reader import Reader

_MOST_PROCESSES = 16  # about as many as one process can feed
_FILES_A_PROCESS = 200  # fewer do not repay the second that it takes to start


def read(
    source: Any,
    layout: str = "page",
    model: PathLike | Reader | None = None,
    pattern: str | None = None,
    *,
    form: Forms = None,
    range: Bounds | None = None,
    allowed: Iterable[str | int] | PathLike | None = None,
    columns: Mapping[int, Rule] | None = None,
    total_row: Lines = None,
    total_column: Lines = None,
    decimal: Literal["point", "comma"] | None = None,
    workers: Literal["threads", "processes"] = "threads",
    scheduler: str | None = None,
) -> Iterator[Field]:
    """Read the handwritten numbers in photos, scans and PDFs.

    >>> for field in ed.read("page.jpg"):
    ...     print(field.text, field.status)

    Pages are read as the fields are asked for, a few batches ahead and on every core, so memory
    stays flat. A file or page that cannot be read gives a field with the status "error".

    Args:
        source: A file, a folder, a file's bytes, an array or a Pillow image, or a list of them.
        layout: "page" finds lines of numbers, "number" takes each image as one number, and
            "table" finds ruled grids.
        model: A file that `eigendigit teach` wrote. None is the bundled model.
        pattern: What each number looks like, such as "#####".
        form: A form file, or several. Each page is then a copy of one, and gives its fields by
            name. The file takes the place of the layout, rules and totals.
        range: The lowest and highest value to expect.
        allowed: The values to expect, or a text file or spreadsheet that lists them.
            "FILE:COLUMN" names one of its columns.
        columns: A `Rule` for some columns, counted from 1, in place of the three above.
        total_row: The row of each table that adds up its columns: 14, "last", or "14=2-13" to
            name the rows that it adds. A list gives several.
        total_column: The same for a column that adds up each row.
        decimal: The decimal mark, for a text such as 1.250 whose column does not settle it.
        workers: "processes" is quicker for thousands of small crops. Each worker imports your
            script, so that must do its reading under `if __name__ == "__main__":`.
        scheduler: The address of a Dask cluster to read on, in place of this computer.
    """
    rules, totals = (
        rules_of(pattern, range, allowed, columns),
        parse_totals(total_row, total_column),
    )
    job = Job.of(layout, rules, model, totals=totals, decimal=decimal, forms=form)
    if workers not in ("threads", "processes"):
        raise InputError(f'`workers` is "threads" or "processes", not {workers!r}.')
    processes = min(thread_count(), _MOST_PROCESSES) if workers == "processes" else 1
    pages = read_pages(find_inputs(source), job, processes, scheduler)
    return (found for page in pages for found in page.fields)


def read_pages(
    inputs: Iterable[Input], job: Job, processes: int = 1, scheduler: str | None = None
) -> Generator[Page, None, None]:
    """Read every page of the inputs, in order: on threads, several processes or a cluster."""
    for form in job.forms:  # a picture that is of no use is one error, and not one a page
        from eigendigit.reading.forms import template_of  # slow to import

        template_of(form)
    if scheduler:
        from eigendigit.reading.cluster import read_on_cluster

        batches = read_on_cluster(scheduler, inputs, job)
    else:
        batches = _read_here(inputs, job, processes)
    with closing(batches):
        yield from with_duplicates_flagged(chain.from_iterable(batches), job.forms)


def processes_for(inputs: Sequence[Input]) -> int:
    """How many processes these inputs are worth. A small crop spends much of its time in Python."""
    if any(item.name.lower().endswith((".pdf", ".tif", ".tiff")) for item in inputs):
        return 1  # the pages of a long file would travel as pixels
    return max(1, min(thread_count(), len(inputs) // _FILES_A_PROCESS, _MOST_PROCESSES))


def _read_here(
    inputs: Iterable[Input], job: Job, processes: int
) -> Generator[list[Page], None, None]:
    with closing(page for item in inputs for page in pending_pages(item)) as waiting:
        batches = in_batches(waiting, job.layout)
        first = list(islice(batches, 2))
        if len(first) == 1:  # keep the cores for the work inside this page
            with serial_blas():  # whose idle threads would spin on them
                pages = read_batch(first.pop(), job)
            yield pages
        elif processes > 1:
            from eigendigit.base.processes import on_processes

            workers = on_processes(partial(read_batch, job=job), processes, _one_opencv_thread)
            yield from map_on(workers, chain(first, batches))
        else:
            workers = on_threads(partial(read_batch, job=job))
            yield from with_serial_blas(map_on(workers, chain(first, batches)))


def _one_opencv_thread() -> None:
    cv2.setNumThreads(1)
