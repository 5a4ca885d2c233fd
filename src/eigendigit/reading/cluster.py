"""Reading on a Dask cluster. Files and model travel as bytes, so no disk need be shared."""

import os
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from eigendigit.base.cluster import connect, on_cluster, share
from eigendigit.base.errors import InputError
from eigendigit.base.parallel import map_on
from eigendigit.data.inputs import Input, note_further_frames, pending_pages
from eigendigit.data.pictures import explained, open_document
from eigendigit.reading.batches import in_batches
from eigendigit.reading.job import Job
from eigendigit.reading.pipeline import read_batch
from eigendigit.reading.results import Page, failed

_PAGES_A_TASK = 8

# A file's name, content and count of pages, and where a run of those starts and stops
_Part = tuple[str, Any, int, int, int]


def read_on_cluster(
    address: str, inputs: Iterable[Input], job: Job
) -> Generator[list[Page], None, None]:
    """The pages of the inputs, in order, a few at a time."""
    with connect(address, as_default=False) as client:
        workers = on_cluster(client, partial(_read_part, job=job), _lost)
        yield from map_on(workers, _parts(client, inputs))


def _parts(client: Any, inputs: Iterable[Input]) -> Iterator[_Part]:
    for name, source in inputs:
        try:
            content, count = _load(name, source)
        except InputError as error:
            content, count = error, 1
        if count > _PAGES_A_TASK:
            content = share(client, content)
        for start in range(0, count, _PAGES_A_TASK):
            yield name, content, count, start, min(start + _PAGES_A_TASK, count)


def _load(name: str, source: Any) -> tuple[Any, int]:
    if isinstance(source, InputError):
        raise source
    with open_document(source) as document:
        note_further_frames(name, document)  # here, since nobody sees a worker's notices
        with explained():
            content = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else source
        return content, max(document.count, 1)


def _read_part(part: _Part, job: Job) -> list[Page]:
    name, content, _, start, stop = part
    batches = in_batches(pending_pages(Input(name, content), start, stop), job.layout)
    return [page for batch in batches for page in read_batch(batch, job)]


def _lost(part: _Part) -> list[Page]:
    name, _, count, start, stop = part
    reason = "the workers that tried it died"
    return [failed(name, index + 1, count, reason) for index in range(start, stop)]
