"""The files that were uploaded, each under the hash of its content."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from eigendigit.base.files import atomic_write
from eigendigit.base.scratch import scratch_folder


class Originals:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    def path(self, sha256: str) -> Path:
        return self._folder / sha256

    @contextmanager
    def receiving(self, stream: IO[bytes]) -> Iterator[tuple[str, Path]]:
        """A stream's hash, and a copy on disk that lasts for the block unless `keep` takes it."""
        with scratch_folder(self._folder) as scratch:
            copy = scratch / "upload"
            with atomic_write(copy) as part, part.open("w+b") as written:
                shutil.copyfileobj(stream, written)
                written.seek(0)
                sha256 = hashlib.file_digest(written, "sha256").hexdigest()
            yield sha256, copy

    def keep(self, sha256: str, copy: Path) -> None:
        if not self.path(sha256).exists():
            copy.replace(self.path(sha256))
