"""What a user can say about a source when its content leaves a question open."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike

MOST_SIDE = 4096


@dataclass(frozen=True)
class Options:
    """None means: work it out from the content, or stop and ask."""

    label_column: str | None = None
    image_axis: str | None = None
    shape: tuple[int, int] | None = None
    transpose: bool | None = None
    images: str | None = None
    labels: str | None = None
    index_base: int | None = None

    @classmethod
    def checked(
        cls,
        *,
        label_column: str | None = None,
        image_axis: str | None = None,
        shape: Sequence[int] | str | None = None,
        transpose: bool | None = None,
        images: PathLike | None = None,
        labels: PathLike | None = None,
        index_base: int | None = None,
    ) -> "Options":
        if index_base not in (None, 0, 1):
            raise InputError(f"index_base must be 0 or 1, not {index_base!r}.")
        return cls(
            one_of("label_column", label_column, "first", "last", "none"),
            one_of("image_axis", image_axis, "first", "last"),
            None if shape is None else _shape(shape),
            transpose,
            None if images is None else os.fspath(images),
            None if labels is None else os.fspath(labels),
            index_base,
        )


def one_of(name: str, value: str | None, *choices: str) -> str | None:
    if value is not None and value not in choices:
        raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
    return None if value is None else str(value)


def _shape(shape: Sequence[int] | str) -> tuple[int, int]:
    sides = re.fullmatch(r"[(\[]?\s*(\d{1,9})\s*[xX×,]\s*(\d{1,9})\s*[)\]]?", str(_plain(shape)))
    if not sides or not all(1 <= int(side) <= MOST_SIDE for side in sides.groups()):
        raise InputError(
            f"The shape must be a height and a width from 1 to {MOST_SIDE}, such as 28x28, "
            f"not {shape!r}."
        )
    return int(sides[1]), int(sides[2])


def _plain(shape: object) -> object:
    return "x".join(map(str, shape)) if isinstance(shape, tuple | list) else shape
