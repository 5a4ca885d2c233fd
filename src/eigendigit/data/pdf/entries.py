"""What a page's dictionary says and PDFium does not pass on. Few pages need it, so it is lazy."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, BinaryIO

_SILENCE = logging.NullHandler()


class Entries:
    """PDFium opens files that pypdf cannot. For those, each answer is the format's default."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    @cached_property
    def _pages(self) -> Any:
        from pypdf import PdfReader

        logging.getLogger("pypdf").addHandler(_SILENCE)  # it reports each repair that it makes
        with suppress(Exception):
            return PdfReader(self._stream).pages
        return []

    def user_unit(self, index: int) -> float:
        """The length of the page's unit, in points."""
        with suppress(Exception):
            return max(float(self._pages[index].user_unit), 0) or 1
        return 1

    def image(self, index: int, size: tuple[int, int]) -> Any:
        """The dictionary of the page's image with this width and height. It is empty if unknown."""
        with suppress(Exception):
            for entry in _outside_objects(self._pages[index], set()):
                if entry and "/Width" in entry and (entry["/Width"], entry["/Height"]) == size:
                    return {key: entry[key] for key in entry}
        return {}

    def has_lost_object(self, index: int) -> bool:
        """Whether the page refers to an image or a drawing that the file does not hold."""
        with suppress(Exception):
            return None in _outside_objects(self._pages[index], set())
        return False


def _outside_objects(holder: Any, seen: set[int]) -> Iterator[Any]:
    """The XObjects of a page, and of the forms among them. None stands for a missing one."""
    if id(holder) in seen or "/Resources" not in holder or "/XObject" not in holder["/Resources"]:
        return
    seen.add(id(holder))
    for reference in holder["/Resources"]["/XObject"].values():
        entry = reference.get_object()
        yield entry if isinstance(entry, dict) else None
        if isinstance(entry, dict):
            yield from _outside_objects(entry, seen)
