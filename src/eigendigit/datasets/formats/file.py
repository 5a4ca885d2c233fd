"""A file's bytes, whether it is plain, compressed or inside a zip archive."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from eigendigit.base.errors import InputError

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE: tuple[type[Exception], ...] = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
_DAMAGE += (NotImplementedError, UnicodeDecodeError)  # from a zip file's directory
_MOST_DEFLATION = 1032  # no deflate stream unpacks to more than this many times its size


@dataclass(frozen=True)
class File:
    path: Path
    member: str | None = None  # its name inside the zip archive at `path`

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open for reading, unpacked. Compression is known by content, since browsers undo it."""
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            try:
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(stream))
                    if archive.getinfo(self.member).flag_bits & 1:
                        raise InputError(f"{self.path} has a password. Unpack it first.")
                    stream = stack.enter_context(archive.open(self.member))
                start = stream.read(6)
                stream.seek(0)
                for magic, unpack in _UNPACKERS.items():
                    if start.startswith(magic):
                        stream = stack.enter_context(unpack(stream))
                yield stream
            except _DAMAGE as error:
                raise InputError(f"{self} is damaged or cut short: {error}.") from error

    def start(self, size: int = 4096) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def is_plain(self) -> bool:
        """Whether the bytes lie on disk as they are, so that seeking is cheap."""
        with self.path.open("rb") as stream:
            return not self.member and not stream.read(6).startswith(tuple(_UNPACKERS))

    def most_bytes(self) -> float:
        """An upper bound on the unpacked size that needs no unpacking."""
        size = self.path.stat().st_size
        if self.is_plain():
            return size
        with self.open() as stream:
            if self.member and isinstance(stream, zipfile.ZipExtFile):
                with zipfile.ZipFile(self.path) as archive:
                    return archive.getinfo(self.member).file_size
            deflated = isinstance(stream, gzip.GzipFile) and not self.member
        return size * _MOST_DEFLATION if deflated else float("inf")

    def members(self) -> list["File"]:
        """The files inside this zip archive."""
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            names = [name for name in archive.namelist() if name[-1:] not in ("", "/")]
        return [File(self.path, name) for name in names]
