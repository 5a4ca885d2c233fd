"""Saving the drawings of each page in a folder."""

import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path, PurePath

from eigendigit.base.files import atomic_write
from eigendigit.base.outputs import Kind, check_folder, head, is_free_for
from eigendigit.data.inputs import OVERLAY_ENDING
from eigendigit.reading.results import Page

_COMMENT = b"\xff\xfe"  # the JPEG marker of a segment that viewers pass over


class OverlayFolder:
    """Saves each page's drawings where they replace nothing but earlier drawings of that page.

    `drawings` gives a page's JPEG files, each under a label for its name, which may be empty. With
    `force` they replace any file but an input, or another drawing of this run.
    """

    def __init__(
        self,
        folder: Path,
        inputs: list[Path],
        drawings: Callable[[Page], Mapping[str, bytes]],
        force: bool = False,
    ) -> None:
        check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._drawings, self._force = folder, drawings, force
        self._taken = {path.resolve().name.casefold() for path in inputs}
        self._copies: dict[str, int] = {}  # the last number that was given to each stem

    def save(self, page: Page) -> None:
        if not (drawings := self._drawings(page)):
            return
        stem = PurePath(page.file).stem.encode()[:200].decode(errors="ignore")
        stem += f".page{page.number}" if page.count_in_file > 1 else ""
        endings = [f".{label}" * bool(label) + OVERLAY_ENDING for label in drawings]
        mark = _mark(page)
        names = self._free_names(stem, endings, mark)
        for name, content in zip(names, drawings.values(), strict=True):
            self._taken.add(name.casefold())
            with atomic_write(self._folder / name) as scratch:
                scratch.write_bytes(_with_comment(content, mark))

    def _free_names(self, stem: str, endings: list[str], mark: bytes) -> list[str]:
        own = Kind("read", "a drawing", (".jpg",), lambda path: self._force or mark in head(path))
        while True:
            copy = self._copies[stem] = self._copies.get(stem, 0) + 1
            names = [stem + f"-{copy}" * (copy > 1) + ending for ending in endings]
            if all(
                name.casefold() not in self._taken and is_free_for(self._folder / name, own)
                for name in names
            ):
                return names


def _mark(page: Page) -> bytes:
    """Says which page a drawing shows, without giving away where its file is kept."""
    source = repr((os.path.realpath(page.file), page.number)).encode()
    return f"eigendigit {hashlib.sha256(source).hexdigest()[:32]}".encode()


def _with_comment(jpeg: bytes, text: bytes) -> bytes:
    """The comment follows the first segment, since JFIF's header must come first."""
    end = 4 + int.from_bytes(jpeg[4:6])
    return jpeg[:end] + _COMMENT + (len(text) + 2).to_bytes(2) + text + jpeg[end:]
