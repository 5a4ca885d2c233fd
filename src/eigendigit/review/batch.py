"""Reading the files that are waiting, on threads that belong to no request."""

import sqlite3
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from itertools import chain, islice

from eigendigit.base.errors import InputError
from eigendigit.base.threads import map_ordered, thread_count
from eigendigit.data.inputs import Input, pending_pages
from eigendigit.reading.batches import in_batches
from eigendigit.reading.job import Job
from eigendigit.reading.pipeline import read_batch
from eigendigit.reading.results import Page
from eigendigit.review.database import Database
from eigendigit.review.files import Files, StoredFile
from eigendigit.review.notices import catching_notices

_MOST_FILES = 4  # at a time: a long file takes every core by itself
_PAUSE = 2.0  # seconds before the store is tried again, as when the disk is full


class Batch:
    def __init__(self, db: Database, files: Files, job_of: Callable[[int | None], Job]) -> None:
        """`job_of` takes the id of some settings."""
        self._db, self._files, self._job_of = db, files, job_of
        self._closed = threading.Event()
        self.trouble = ""  # why nothing can be stored, which therefore cannot be stored either
        files.recover()
        count = min(thread_count(), _MOST_FILES)
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(count)]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Stop after the pages in hand. The next start goes on from there."""
        self._closed.set()
        self._db.wake()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        file = None
        while not self._closed.is_set():
            try:
                if file:
                    self._files.end(file, self.trouble)
                    file = None
                self._db.wait_until(lambda: self._closed.is_set() or self._files.next_waiting())
                if not self._closed.is_set() and (file := self._files.claim()):
                    self.trouble = ""
                    self._read(file)
                file = None
            except sqlite3.Error as error:
                self.trouble = f"A page could not be stored: {error}."
                self._closed.wait(_PAUSE)

    def _read(self, file: StoredFile) -> None:
        cause = "It has fewer pages than it had."
        try:
            with catching_notices() as notices, closing(self._pages(file)) as pages:
                for page in pages:
                    if not self._files.save(file, page, notices) or self._closed.is_set():
                        return
        except sqlite3.Error:
            raise
        except Exception as error:  # one file must not end the thread
            cause = str(error) if isinstance(error, InputError) else f"Reading failed: {error!r}"
        self._files.end(file, cause)  # which does nothing if its last page has ended the turn

    def _pages(self, file: StoredFile) -> Generator[Page, None, None]:
        job = self._job_of(file.settings_id)
        item = Input(file.name, self._files.originals.path(file.sha256))
        with closing(page for page in pending_pages(item, file.done)) as pending:
            first = list(islice(pending, 1))
            spread = map_ordered if first and first[0].count_in_file > 1 else map
            batches = in_batches(chain(first, pending), job.layout)
            for pages in spread(partial(read_batch, job=job), batches):
                yield from pages
