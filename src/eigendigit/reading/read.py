"""The one reading path, which the library, the command and the web page share."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any

from eigendigit.base.files import PathLike
from eigendigit.base.threads import map_ordered
from eigendigit.data.inputs import Input, Pending, find_inputs, pending_pages
from eigendigit.fields.field import Field
from eigendigit.fields.rules import Bounds, Rule
from eigendigit.reading.job import Job, rules_of
from eigendigit.reading.pipeline import Page, read_batch
from eigendigit.recognition.reader import Reader

# A batch ends at this many pages or pixels. Crops share the model's call, and the pixels bound
# the memory. Other layouts batch their own fields, so a page of usual size goes alone.
_CROP_BATCH, _PAGE_BATCH = (32, 4_000_000), (8, 500_000)
_GROWTH = 0.25  # a batch's pages, as a share of those before it, so that first results come early


def read(
    source: Any,
    layout: str = "page",
    model: PathLike | Reader | None = None,
    pattern: str | None = None,
    *,
    range: Bounds | None = None,
    allowed: Iterable[str | int] | PathLike | None = None,
    columns: Mapping[int, Rule] | None = None,
) -> Iterator[Field]:
    """Read the handwritten numbers in photos, scans and PDFs.

    >>> for field in ed.read("page.jpg"):
    ...     print(field.text, field.status)

    Pages are read as the fields are asked for, a few ahead and on every core, so memory stays
    flat. A file or page that cannot be read gives a field with the status "error".

    Args:
        source: A file, a folder, a file's bytes, an array or a Pillow image, or a list of them.
        layout: "page" finds lines of numbers, "number" takes each image as one number, and
            "table" finds ruled grids.
        model: A file that `eigendigit teach` wrote. None is the bundled model.
        pattern: What each number looks like, such as "#####".
        range: The lowest and highest value to expect.
        allowed: The values to expect, or a text file or spreadsheet that lists them.
        columns: A `Rule` for some columns, counted from 1, in place of the three above.
    """
    job = Job.of(layout, rules_of(pattern, range, allowed, columns), model)
    pages = read_pages(find_inputs(source), job)
    return (found for page in pages for found in page.fields)


def read_pages(inputs: Iterable[Input], job: Job) -> Generator[Page, None, None]:
    """Read every page of the inputs, in order."""
    waiting = (page for item in inputs for page in pending_pages(item))
    try:
        batches = in_batches(waiting, job.layout)
        first = list(islice(batches, 2))
        if len(first) == 1:  # keep the cores for the work inside this page
            yield from read_batch(first.pop(), job)
        else:
            for pages in map_ordered(partial(read_batch, job=job), chain(first, batches)):
                yield from pages
    finally:
        waiting.close()


def in_batches(pages: Iterable[Pending], layout: str) -> Iterator[list[Pending]]:
    """Runs of pages to read together: single pages at first, then longer runs of small ones."""
    most_pages, most_pixels = _CROP_BATCH if layout == "number" else _PAGE_BATCH
    batch: list[Pending] = []
    given = pixels = 0
    for page in pages:
        batch.append(page)
        pixels += most_pixels if page.pixels is None else page.pixels
        if pixels >= most_pixels or len(batch) >= min(most_pages, _GROWTH * given):
            yield batch
            batch, given, pixels = [], given + len(batch), 0
    if batch:
        yield batch
