"""Saving the drawings of each page in a folder."""

from collections.abc import Callable, Mapping
from pathlib import Path, PurePath

from eigendigit.base.files import atomic_write
from eigendigit.data.inputs import OVERLAY_ENDING
from eigendigit.reading.results import Page


class OverlayFolder:
    """Saves each page's drawings under names that no other page of the run, and no input, has.

    `drawings` gives a page's JPEG files, each under a label for its name, which may be empty.
    """

    def __init__(
        self, folder: Path, inputs: list[Path], drawings: Callable[[Page], Mapping[str, bytes]]
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._drawings = folder, drawings
        self._taken = {path.resolve().name.casefold() for path in inputs}

    def save(self, page: Page) -> None:
        stem = PurePath(page.file).stem.encode()[:200].decode(errors="ignore")
        stem += f".page{page.number}" if page.count_in_file > 1 else ""
        drawings = self._drawings(page)
        endings = [f".{label}" * bool(label) + OVERLAY_ENDING for label in drawings]
        name, copy = stem, 1
        while any((name + ending).casefold() in self._taken for ending in endings):
            copy += 1
            name = f"{stem}-{copy}"
        for ending, content in zip(endings, drawings.values(), strict=True):
            self._taken.add((name + ending).casefold())
            with atomic_write(self._folder / (name + ending)) as scratch:
                scratch.write_bytes(content)
