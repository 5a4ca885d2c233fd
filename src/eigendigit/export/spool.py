"""A batch kept on disk, for outputs whose first row depends on the last page."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from eigendigit.export.findings import Survey
from eigendigit.fields.field import Field
from eigendigit.fields.form import Form


class Spool:
    """Pages that can be gone through again and again, one pass at a time, in flat memory.

    Attributes:
        survey: Of all the pages. They come back with its duplicate IDs flagged.
        names: The fields of each form, in order.
    """

    def __init__(
        self, file: IO[bytes], pages: Iterable[Sequence[Field]], forms: Sequence[Form]
    ) -> None:
        self._file, self._count = file, 0
        self.survey = Survey(forms)
        self.names = {form.name: dict.fromkeys(one.name for one in form.fields) for form in forms}
        for fields in self.survey.watch(pages):
            pickle.dump(fields, file)
            self._count += 1
            for field in fields:
                if field.name:
                    self.names.setdefault(field.form or "", {})[field.name] = None

    def __iter__(self) -> Iterator[list[Field]]:
        self._file.seek(0)
        return (self.survey.flag_duplicates(pickle.load(self._file)) for _ in range(self._count))


@contextmanager
def spooled(pages: Iterable[Sequence[Field]], forms: Sequence[Form]) -> Iterator[Spool]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file, pages, forms)
